"""Chooses the reader for a source. A file's first bytes decide, whatever its extension says."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from reportgen.errors import InputError, quoted
from reportgen.options.file_options import FileOptions
from reportgen.reading.formats.delimited import delimited_table
from reportgen.reading.formats.files import File
from reportgen.reading.formats.frames import frame_table, parquet_table
from reportgen.reading.formats.table import RawTable

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_SIGNATURES = {
    b"%PDF": "a PDF document",
    b"SQLite format": "an SQLite database",
    b"ARROW1": "an Arrow file",
    b"BZh9": "packed with bzip2",
    b"\xfd7zXZ": "packed with xz",
    b"\x28\xb5\x2f\xfd": "packed with zstd",
    b"<?xml": "an XML document",
    b"<!doctype": "a web page",
    b"<html": "a web page",
}
_JSON_OBJECTS = re.compile(rb'\s*(\[\s*)?\{\s*["}]')


def open_table(source: object, names: Sequence[str], options: FileOptions) -> tuple[RawTable, File | None]:
    """`names` are the columns wanted, which help to find the sheet, the header and the separator."""
    if not isinstance(source, str | os.PathLike):
        return replace(frame_table(source), options=options), None
    if "\0" in str(source) or "\n" in str(source):
        raise InputError(f"{quoted(source)} is not a path. Give a file's path, or a DataFrame.")
    file = File(source)
    return replace(_file_table(file, names, options), options=options), file


def _file_table(file: File, names: Sequence[str], options: FileOptions) -> RawTable:
    with file.opened() as stream:
        start = stream.read(16)
    if start.startswith(_WORKBOOK_SIGNATURES):
        from reportgen.reading.formats.workbooks import workbook_table

        return workbook_table(file, names, options)
    if start.startswith(b"PAR1\x15"):
        return parquet_table(file)
    for signature, kind in _OTHER_SIGNATURES.items():
        if start.lower().startswith(signature.lower()):
            raise InputError(f"{quoted(file.name)} is {kind}. Save the data as CSV, xlsx or Parquet.")
    head = next(file.text_blocks(options), b"")
    if _JSON_OBJECTS.match(head):
        from reportgen.reading.formats.json_lines import json_table

        return json_table(file, options)
    return delimited_table(file, head, names, options)
