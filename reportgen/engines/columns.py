"""The columns that the options name, as texts and as doubles, whatever types the engine holds them in."""

from collections.abc import Mapping
from dataclasses import dataclass

from reportgen.engines import sql
from reportgen.engines.engine import Engine, Given, Kind
from reportgen.engines.numerals import check_written, example_of, form_of, value_of
from reportgen.reading.plan import Plan
from reportgen.reading.roles.names import find_column
from reportgen.reading.values.dates import TIME_OF_DAY
from reportgen.reading.values.spelling import text_of


@dataclass(frozen=True)
class Columns:
    """By the user's name for each, its column in `table`. An empty text is '', and an empty number NULL."""

    table: str
    texts: Mapping[str, str]
    numbers: Mapping[str, str]
    kinds: Mapping[str, Kind]

    def spelt(self, name: str, text: str) -> str:
        """An engine's text for a typed cell, as reading in memory spells it."""
        kind = self.kinds[name] if text else "text"
        if kind == "float":
            return text_of(float(text))
        if kind == "timestamp":
            return text.removesuffix("+00").removesuffix(" 00:00:00")
        return text.title() if kind == "boolean" else text


def read_columns(engine: Engine, given: Given, plan: Plan) -> Columns:
    settings, text_names, number_names = plan.settings, plan.wanted.texts, plan.wanted.numbers
    places = {name: find_column(given.header, name, "the report") for name in text_names + number_names}
    kinds = {name: given.kinds[place] for name, place in places.items()}
    texts = {name: f"text{places[name]}" for name in text_names}
    numbers = {name: f"number{places[name]}" for name in number_names}

    formulas, forms = {}, {}
    for name, column in texts.items():
        is_date = name == plan.wanted.dates and settings.date_format is None
        formulas[column] = _as_text(f"c{places[name]}", kinds[name], is_date)
    for name, column in numbers.items():
        cell, form = f"c{places[name]}", f"{column}_form"
        formulas[column] = value_of(cell, kinds[name], settings.decimal)
        if formula := form_of(cell, kinds[name], settings.decimal):
            forms[form] = formula
            formulas |= {form: form, f"{column}_example": example_of(cell, form)}
    cells = {f"c{place}": f"c{place}" for place in places.values()}
    rows = f"({sql.select(cells | forms)} FROM {given.table(sorted(set(places.values())))})"
    query = f"{sql.select(formulas)} FROM {rows}"
    is_parsed = any(kinds[name] == "text" for name in numbers)
    table = f"({query})" if given.is_stored and not is_parsed else engine.keep(query)
    for name, column in numbers.items():
        if f"{column}_form" in forms:
            check_written(engine, table, column, name, given, settings)
    return Columns(table, texts, numbers, kinds)


def _as_text(column: str, kind: Kind, is_date: bool) -> str:
    if is_date and kind == "timestamp":
        column = f"CAST({column} AS DATE)"
    text = f"COALESCE(CAST({column} AS TEXT), '')"
    return f"REGEXP_REPLACE({text}, {sql.text(TIME_OF_DAY)}, ' ')" if is_date and kind == "text" else text
