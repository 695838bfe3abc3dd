"""Reads SAS, SPSS and Stata files."""

import math
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import polars as pl
import pyreadstat

from reportgen.errors import quoted
from reportgen.options.combinations import FileOptions
from reportgen.reading.formats.files import File
from reportgen.reading.formats.frames import as_series
from reportgen.reading.formats.table import RawChunk, RawTable, as_text
from reportgen.reading.values.spelling import text_of

Labels = Mapping[Any, str]  # by code

_READERS: dict[str, Any] = {
    "sas": pyreadstat.read_sas7bdat,
    "sas_transport": pyreadstat.read_xport,
    "spss": pyreadstat.read_sav,
    "stata": pyreadstat.read_dta,
}
_BUILT_IN = re.compile(r"\$?(F|CHAR)?|BEST|Z|COMMA|DOLLAR|PERCENT|DATE(TIME)?|[DMY]{6}|MONYY")
# Stata counts these from 1960: how many make a year, and how one is written.
_STATA_PERIODS = {
    "%tm": (12, "{}-{:02}"),
    "%tq": (4, "{}-Q{}"),
    "%th": (2, "{}-H{}"),
    "%tw": (52, "{}-W{:02}"),
}


def statistical_table(file: File, kind: str, options: FileOptions) -> RawTable:
    def read(**arguments: Any) -> tuple[Any, Any]:
        with file.seekable() as stream, _explaining_errors(file.name, options):
            return _READERS[kind](stream, encoding=options.encoding, output_format="dict", **arguments)  # type: ignore[no-any-return]

    header = tuple(read(metadataonly=True)[1].column_names)

    def chunks(needed: Collection[int], floats: Collection[int]) -> Iterator[RawChunk]:
        names = {place: header[place] for place in sorted(needed)}
        cells, about = read(usecols=list(names.values()))
        has_own = any(not _BUILT_IN.fullmatch(_format_of(name, about)) for name in names.values())
        formats = _catalog(file, options) if has_own and kind.startswith("sas") else {}
        columns = [
            _labelled(as_series(place, cells[name]), _labels(name, cells.pop(name), about, formats))
            for place, name in names.items()
        ]
        yield RawChunk(pl.DataFrame(columns))

    return RawTable(header, 1, chunks, has_blank_rows=False)


@contextmanager
def _explaining_errors(name: str, options: FileOptions) -> Iterator[None]:
    try:
        yield
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        raise options.error(
            "encoding",
            f"{quoted(name)} cannot be read as a SAS, SPSS or Stata file: {error}. Export it again. If "
            f"the problem is with accented or non-Latin letters, give {options.flag('encoding')}.",
        ) from None


def _catalog(file: File, options: FileOptions) -> Mapping[str, Labels]:
    """Read the value labels of each SAS format from the catalog file beside the data."""
    for path in file.beside("{stem}.sas7bcat", "formats.sas7bcat")[:1]:
        with _explaining_errors(path.name, options):
            formats = pyreadstat.read_sas7bcat(path, encoding=options.encoding, output_format="dict")[1]
        return {name.upper(): labels for name, labels in formats.value_labels.items()}
    return {}


def _format_of(name: str, about: Any) -> str:
    return str(about.original_variable_types.get(name) or "").upper().rstrip(".0123456789")


def _labels(name: str, codes: Collection[Any], about: Any, formats: Mapping[str, Labels]) -> Labels | None:
    shown_as = about.original_variable_types.get(name) or ""
    period = _STATA_PERIODS.get(shown_as.replace("-", "")[:3])
    if period is None:
        return about.variable_value_labels.get(name) or formats.get(_format_of(name, about))
    in_a_year, form = period
    known = (code for code in set(codes) if code is not None and math.isfinite(code))
    return {code: form.format(1960 + int(code // in_a_year), int(code % in_a_year) + 1) for code in known}


def _labelled(codes: pl.Series, labels: Labels | None) -> pl.Series:
    """Pair each code with its label, so that it can be read either as a category or as a number."""
    if not labels:
        return codes
    texts = as_text(codes).replace({text_of(code): label for code, label in labels.items()})
    if not codes.dtype.is_numeric():
        return texts
    return pl.DataFrame({"number": codes.cast(pl.Float64), "text": texts}).to_struct(codes.name)
