"""Chooses the reader for a source, and opens it as a table. A file's first bytes decide its format."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from reportgen.errors import InputError, quoted
from reportgen.options.combinations import FileOptions
from reportgen.reading.formats.delimited import delimited_table
from reportgen.reading.formats.files import File
from reportgen.reading.formats.frames import frame_table
from reportgen.reading.formats.table import RawTable

_SIGNATURES = re.compile(
    rb"(?P<workbook>PK\x03\x04|\xd0\xcf\x11\xe0)|(?P<parquet>PAR1\x15)|(?P<arrow>ARROW1\0)"
    rb"|(?P<sas>\0{12}\xc2\xea\x81\x60)|(?P<sas_transport>HEADER RECORD\*{7}LIB)|(?P<spss>\$FL[23]@)"
    rb"|(?P<stata><stata_dta>|[h-s][\x01\x02]\x01)"
)
_OTHER_SIGNATURES = {
    rb"%PDF": "a PDF document",
    rb"SQLite format": "an SQLite database",
    rb"\x28\xb5\x2f\xfd": "packed with zstd",
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]": "a 7z, RAR or tar archive",
    rb"\*\*COMPRESSED\*\*": "a SAS CPORT file, which only SAS can read",
    rb"RD[AX][23]\n|X\n\0\0": "in R's own format",
    rb"<\?xml": "an XML document",
    rb"<!doctype|<html": "a web page",
}
_JSON_OBJECTS = re.compile(rb'\s*(\[\s*)?\{\s*["}]')


def open_table(source: object, names: Sequence[str], options: FileOptions) -> tuple[RawTable, File | None]:
    """Open a file or frame. The wanted `names` help to find the sheet, the header and the separator."""
    if not isinstance(source, str | os.PathLike):
        return _with_options(object_table(source), options), None
    if "\0" in str(source) or "\n" in str(source):
        raise InputError(f"{quoted(source)} is not a path. Give a file's path, or a DataFrame.")
    file = File(source, options)
    return _with_options(_file_table(file, names, options), options), file


def _with_options(table: RawTable, options: FileOptions) -> RawTable:
    if options.range is not None and table.separator is None and table.sheet is None:
        raise options.error(
            "range",
            f"{options.flag('range')} is for workbooks and text files, and this is neither. Leave it out.",
        )
    return replace(table, options=options)


def _file_table(file: File, names: Sequence[str], options: FileOptions) -> RawTable:
    with file.opened() as stream:
        start = stream.read(512)
    known = _SIGNATURES.match(start)
    match known and known.lastgroup:
        case "workbook":
            from reportgen.reading.formats.workbooks import workbook_table

            return workbook_table(file, names, options)
        case "parquet" | "arrow" as kind:
            from reportgen.reading.formats.arrow import arrow_file_table, parquet_table

            return parquet_table(file) if kind == "parquet" else arrow_file_table(file)
        case str(kind):
            from reportgen.reading.formats.statistical import statistical_table

            return statistical_table(file, kind, options)
    for signature, other in _OTHER_SIGNATURES.items():
        if re.match(signature, start, re.IGNORECASE | re.DOTALL):
            raise InputError(f"{quoted(file.name)} is {other}. Save the data as CSV, xlsx or Parquet.")
    head = next(file.text_blocks(), b"")
    if _JSON_OBJECTS.match(head):
        from reportgen.reading.formats.delimited import json_table

        return json_table(file)
    return delimited_table(file, head, names, options)


def object_table(source: object) -> RawTable:
    if isinstance(source, RawTable):
        return source
    if (
        hasattr(source, "__arrow_c_stream__")
        and not isinstance(source, pl.DataFrame | pl.Series)
        and not hasattr(source, "iloc")
    ):
        from reportgen.reading.formats.arrow import arrow_table

        return arrow_table(source)
    return frame_table(source)


# Opens the data as a table, and gives it the name that the report will use.


@dataclass(frozen=True)
class Opened:
    table: RawTable
    name: str
    sha256: Callable[[], str | None] = lambda: None
    encoding: Callable[[], str | None] = lambda: None  # known once the file has been read


def open_source(source: object, names: Sequence[str], options: FileOptions) -> Opened:
    """Open a file or a frame. A table that an engine has already opened is returned as it is."""
    if isinstance(source, Opened):
        return source
    table, file = open_table(source, names, options)
    if file is not None:
        return Opened(table, file.name, file.start_hashing(), lambda: file.encoding)
    return Opened(table, "the columns given" if isinstance(source, Mapping) else "a DataFrame")
