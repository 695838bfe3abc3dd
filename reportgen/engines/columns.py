"""Selects the columns that the options name in an engine, and casts them to text or to doubles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from reportgen.engines import sql
from reportgen.engines.engine import Engine, EngineTable, Kind
from reportgen.engines.ids import id_text
from reportgen.engines.numerals import (
    check_number_formats,
    example_of,
    form_of,
    infinite_if_unreadable,
    value_of,
)
from reportgen.reading.plan import Plan
from reportgen.reading.roles.labels import is_no_label
from reportgen.reading.roles.names import find_column
from reportgen.reading.values.dates import TIME_OF_DAY
from reportgen.reading.values.numbers import float32_twins
from reportgen.reading.values.spelling import MISSING, text_of
from reportgen.reading.wishes import Float32Matching

IS_HEADER = "is_header"
_BOM = "\ufeff"


@dataclass(frozen=True)
class Columns:
    """Maps each of the user's column names to its column in `table`.

    An empty text is '', and an empty number is NULL.
    """

    table: str
    texts: Mapping[str, str]
    numbers: Mapping[str, str]
    kinds: Mapping[str, Kind]
    merged: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # a watched column's values

    def spelt(self, name: str, text: str) -> str:
        """Convert the engine's text for a cell to the text that the in-memory reader would give."""
        text = self._as_read(name, text)
        return self.merged.get(name, {}).get(text, text)

    def _as_read(self, name: str, text: str) -> str:
        kind = self.kinds[name] if text else "text"
        if kind == "float":
            return text_of(float(text))
        if kind == "timestamp":
            return text.removesuffix("+00").removesuffix(" 00:00:00")
        return text.title() if kind == "boolean" else text


def read_columns(
    engine: Engine, given: EngineTable, plan: Plan, watched: tuple[list[str], list[str]]
) -> Columns:
    """Select and cast the columns in use. `watched` names the --watch columns of text, then of numbers."""
    settings, wanted = plan.settings, plan.wanted
    text_names, number_names = wanted.texts + watched[0], wanted.numbers + watched[1]
    names = [*text_names, *number_names, *filter(None, [settings.id])]
    places = {name: find_column(given.header, name, "the report") for name in names}
    kinds = {name: given.kinds[place] for name, place in places.items()}
    texts = {name: f"text{places[name]}" for name in text_names}
    numbers = {name: f"number{places[name]}" for name in number_names}

    is_header = _repeats_the_header(given, {name: places[name] for name in (*wanted.texts, *wanted.numbers)})
    cells = {f"c{place}": given.cell(place) for place in places.values()}
    formulas, forms = {IS_HEADER: IS_HEADER}, {}
    for name, column in texts.items():
        is_date = name == wanted.dates and settings.date_format is None
        formulas[column] = _as_text(f"c{places[name]}", kinds[name], is_date)
    for name, column in numbers.items():
        cell, form = f"c{places[name]}", f"{column}_form"
        cells[column], formulas[column] = value_of(cell, kinds[name], settings.decimal), column
        if formula := form_of(cell, column, kinds[name], settings.decimal):
            forms[form] = f"CASE WHEN {IS_HEADER} THEN 0 ELSE {formula} END"
            formulas[column] = infinite_if_unreadable(column, form)
            formulas |= {form: form, f"{column}_example": example_of(cell, form)}
    for each in wanted.derivations:
        if isinstance(each, Float32Matching) and each.column in numbers:
            column = numbers[each.column]
            formulas[column] = sql.replaced(formulas[column], float32_twins(each.typed))
    for column in (numbers[name] for name in wanted.scores if name in numbers and settings.missing):
        codes = ", ".join(map(sql.number, settings.missing or ()))
        formulas[column] = f"CASE WHEN {formulas[column]} IN ({codes}) THEN NULL ELSE {formulas[column]} END"
    if settings.id is not None:
        formulas["id_text"] = id_text(f"c{places[settings.id]}", kinds[settings.id])
    rows = f"({sql.select(cells | {IS_HEADER: is_header})} FROM {given.table(sorted(set(places.values())))})"
    query = (
        f"{sql.select(formulas)} FROM ({sql.select(forms)}, * FROM {rows})"
        if forms
        else f"{sql.select(formulas)} FROM {rows}"
    )
    is_parsed = any(kinds[name] == "text" for name in numbers)
    table = f"({query})" if given.is_stored and not is_parsed else engine.keep(query)
    has_label = _has_labels([texts[name] for name in settings.label], settings.positive)
    for name, column in numbers.items():
        if f"{column}_form" in forms:
            check_number_formats(engine, f"{table} WHERE {has_label}", column, name, given, settings)
    return Columns(table, texts, numbers, kinds)


def _has_labels(columns: Sequence[str], positive: str | None) -> str:
    """Write the condition that none of these label columns is empty."""
    empty = sql.texts(word for word in sorted(MISSING) if is_no_label(word, positive))
    return " AND ".join(["TRUE", *(f"LOWER(TRIM({column})) NOT IN ({empty})" for column in columns)])


def _repeats_the_header(given: EngineTable, places: Mapping[str, int]) -> str:
    """Write the condition that a row repeats the header, as happens when exports are joined end to end."""
    if len(places) < 2 or any(given.kinds[place] != "text" for place in places.values()):
        return "FALSE"
    tests = [
        f"LOWER(TRIM(CAST(c{place} AS TEXT))) IN ({sql.texts([name.lower(), _BOM + name.lower()])})"
        for name, place in places.items()
    ]
    return f"CASE WHEN {' AND '.join(tests)} THEN TRUE ELSE FALSE END"


def _as_text(column: str, kind: Kind, is_date: bool) -> str:
    if is_date and kind == "timestamp":
        column = f"CAST({column} AS DATE)"
    text = f"COALESCE(CAST({column} AS TEXT), '')"
    return f"REGEXP_REPLACE({text}, {sql.text(TIME_OF_DAY)}, ' ')" if is_date and kind == "text" else text
