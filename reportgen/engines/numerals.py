"""Parses numbers inside an engine.

The engine parses only plain numbers. It sorts the cells by the form in which they are written, and one
example of each form is checked against the in-memory reader.
"""

import numpy as np
import polars as pl

from reportgen import limits
from reportgen.engines import sql
from reportgen.engines.choosing import UnservedError
from reportgen.engines.distinct_rows import DistinctRows
from reportgen.engines.engine import Engine, EngineTable, Kind
from reportgen.errors import quoted
from reportgen.options.file_options import file_options
from reportgen.options.settings import Settings
from reportgen.reading.roles.measures import count_columns
from reportgen.reading.values.numbers import NumberCollector, refuse_unreadable, settle
from reportgen.reading.values.numerals import NO_NUMBER_WORDS, THOUSANDS_OR_DECIMALS

# The forms of a text. Whether 1.200 is a thousand depends on its zeros, and on the forms beside it.
_EMPTY, _WHOLE, _DECIMALS, _DOUBTFUL, _DOUBTFUL_0, _DOUBTFUL_000, _HUGE, _OTHER = range(8)
_EXAMPLE_OF_FORM = {_EMPTY: "", _WHOLE: "1", _DECIMALS: "0.5"}


def value_of(column: str, kind: Kind, decimal: str | None) -> str:
    """Write the SQL that reads a cell as a double, or as NULL if it holds no number."""
    if kind == "float":
        return f"CASE WHEN NOT ISNAN({column}) THEN CAST({column} AS DOUBLE) END"
    if kind in ("boolean", "integer"):
        return f"CAST({column} AS DOUBLE)"
    text = _trimmed(column)  # of a decimal too, whose direct cast is not always the nearest double
    with_point = f"REPLACE({text}, ',', '.')" if decimal == "," else text
    return f"NULLIF(TRY_CAST({with_point} AS DOUBLE), {sql.number(np.nan)})"


def _trimmed(column: str) -> str:
    return f"TRIM(CAST({column} AS TEXT))"


def infinite_if_unreadable(value: str, form: str) -> str:
    """Write a cell that is no plain number as infinity, so that it differs from an empty cell."""
    return f"CASE WHEN {form} >= {_HUGE} THEN {sql.number(np.inf)} ELSE {value} END"


def example_of(column: str, form: str) -> str:
    """Write the SQL that keeps a cell's text only if its form is unusual and must be checked."""
    return f"CASE WHEN {form} > {_DECIMALS} THEN {_trimmed(column)} END"


def form_of(column: str, value: str, kind: Kind, decimal: str | None) -> str | None:
    """Write the SQL that gives a cell's form, or return None if the column's type cannot be misread."""
    text, cell = _trimmed(column), f"CAST({column} AS TEXT)"
    if kind in ("float", "boolean", "decimal"):
        return None
    if kind == "integer":
        return f"CASE WHEN ABS({value}) >= {limits.EXACT_INTEGER} THEN {_HUGE} ELSE {_WHOLE} END"
    mark = decimal or "."
    plain = f"^[+-]?([0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+)([eE][+-]?[0-9]+)?$"
    missing = sql.texts(NO_NUMBER_WORDS)
    doubtful = f"LENGTH({text}) < 9 AND REGEXP_MATCHES({text}, '{THOUSANDS_OR_DECIMALS}')"
    # Most cells are told by far cheaper tests: a whole number, or one whose mark cannot separate thousands.
    is_usual = f"ABS({value}) < {limits.EXACT_INTEGER} AND NOT CONTAINS({cell}, '_')"
    has_mark, other = f"CONTAINS({cell}, '{mark}')", "," if mark == "." else "."
    return f"""CASE
        WHEN {is_usual} AND {has_mark} AND (ABS({value}) < 1 OR ABS({value}) >= 1000) THEN {_DECIMALS}
        WHEN {is_usual} AND NOT {has_mark} AND NOT CONTAINS({cell}, '{other}') THEN {_WHOLE}
        WHEN {text} IS NULL THEN {_EMPTY}
        WHEN NOT REGEXP_MATCHES({text}, '{plain}') THEN
            CASE WHEN LOWER({text}) IN ({missing}) THEN {_EMPTY} ELSE {_OTHER} END
        WHEN {text} NOT LIKE '%{mark}%' THEN
            CASE WHEN ABS({value}) >= {limits.EXACT_INTEGER} AND LOWER({text}) NOT LIKE '%e%' THEN {_HUGE}
            ELSE {_WHOLE} END
        WHEN {doubtful} THEN
            CASE WHEN {text} LIKE '%000' THEN {_DOUBTFUL_000} WHEN {text} LIKE '%0' THEN {_DOUBTFUL_0}
            ELSE {_DOUBTFUL} END
        ELSE {_DECIMALS} END"""


def check_number_formats(
    engine: Engine, rows: str, column: str, name: str, given: EngineTable, settings: Settings
) -> None:
    found = engine.fetch(sql.grouped({"form": f"{column}_form"}, {"example": f"MIN({column}_example)"}, rows))
    examples = dict(sorted(zip(found["form"], found["example"], strict=True)))
    if _HUGE in examples:
        raise UnservedError(
            f"Column {quoted(name)}: {quoted(examples[_HUGE])} is too large to be told apart from the whole "
            "numbers next to it. Subtract a constant from the column, or use its ranks."
        )
    if _OTHER in examples:
        _read_in_memory([examples[_OTHER]], name, given, settings)  # refuses what is no number at all
        raise _not_plain_error(engine, examples[_OTHER], name)
    if settings.decimal is None and max(examples, default=_EMPTY) > _DECIMALS:
        texts = [example or _EXAMPLE_OF_FORM[form] for form, example in examples.items()]
        if _read_in_memory(texts, name, given, settings) != float(texts[-1]):
            raise _not_plain_error(engine, texts[-1], name)


def _read_in_memory(texts: list[str], name: str, given: EngineTable, settings: Settings) -> float:
    """Read these texts as one column with the in-memory reader, and return the last one's value."""
    collector, rows = NumberCollector(name, settings.decimal), DistinctRows(np.ones(len(texts), np.int64))
    collector.add(pl.Series(texts, dtype=pl.String))
    column, whole = collector.finish(), name in count_columns(settings)
    unreadable = settle(column, rows, file_options(settings), whole=whole, comma_file=given.separator == ",")
    refuse_unreadable(column, unreadable, rows, settings.decimal)
    return float(column.values[-1])


def _not_plain_error(engine: Engine, text: str, name: str) -> UnservedError:
    return UnservedError(
        f"Column {quoted(name)}: {engine.name} reads only plain numbers, with no thousands separator, "
        f"currency or percent sign, and would misread {quoted(text)}. Store the column as numbers, or "
        "read the file with --engine memory. If the column has decimal commas, give --decimal ,"
    )
