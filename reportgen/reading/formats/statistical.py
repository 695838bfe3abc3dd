"""SAS, SPSS and Stata files."""

import math
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import polars as pl
import pyreadstat

from reportgen.errors import quoted
from reportgen.options.file_options import FileOptions
from reportgen.reading.formats.files import File
from reportgen.reading.formats.frames import as_series
from reportgen.reading.formats.table import RawChunk, RawTable, as_text
from reportgen.reading.values.spelling import text_of

_READERS: dict[str, Any] = {
    "sas": pyreadstat.read_sas7bdat,
    "sas_transport": pyreadstat.read_xport,
    "spss": pyreadstat.read_sav,
    "stata": pyreadstat.read_dta,
}
# Stata counts these from 1960: how many make a year, and how one is written.
_STATA_PERIODS = {
    "%tm": (12, "{}-{:02}"),
    "%tq": (4, "{}-Q{}"),
    "%th": (2, "{}-H{}"),
    "%tw": (52, "{}-W{:02}"),
}


def statistical_table(file: File, kind: str, options: FileOptions) -> RawTable:
    def read(**wishes: Any) -> tuple[Any, Any]:
        with file.seekable() as stream:
            try:
                return _READERS[kind](stream, encoding=options.encoding, output_format="dict", **wishes)  # type: ignore[no-any-return]
            except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
                raise options.error(
                    "encoding",
                    f"{quoted(file.name)} cannot be read as a SAS, SPSS or Stata file: {error}. Export it "
                    f"again, or if its letters are the cause, give {options.flag('encoding')}.",
                ) from None

    header = tuple(read(metadataonly=True)[1].column_names)

    def chunks(needed: Collection[int], floats: Collection[int]) -> Iterator[RawChunk]:
        names = {place: header[place] for place in sorted(needed)}
        cells, about = read(usecols=list(names.values()))
        columns = [
            _labelled(as_series(place, cells[name]), _labels(name, cells.pop(name), about))
            for place, name in names.items()
        ]
        yield RawChunk(pl.DataFrame(columns))

    return RawTable(header, 1, chunks, has_blank_rows=False)


def _labels(name: str, codes: Collection[Any], about: Any) -> Mapping[Any, str] | None:
    period = _STATA_PERIODS.get((about.original_variable_types.get(name) or "").replace("-", "")[:3])
    if period is None:
        return about.variable_value_labels.get(name)  # type: ignore[no-any-return]
    in_a_year, form = period
    known = (code for code in set(codes) if code is not None and math.isfinite(code))
    return {code: form.format(1960 + int(code // in_a_year), int(code % in_a_year) + 1) for code in known}


def _labelled(codes: pl.Series, labels: Mapping[Any, str] | None) -> pl.Series:
    """A code counts as its label among categories, and as its number where numbers are wanted."""
    if not labels:
        return codes
    texts = as_text(codes).replace({text_of(code): label for code, label in labels.items()})
    if not codes.dtype.is_numeric():
        return texts
    return pl.DataFrame({"number": codes.cast(pl.Float64), "text": texts}).to_struct(codes.name)
