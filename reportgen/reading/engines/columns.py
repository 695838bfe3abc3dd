"""Selects and parses the columns in use inside an engine, and fetches rows when an option needs them."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from reportgen import limits
from reportgen.dataset import Categories, Dates, Flags, Integers, Join, Numbers
from reportgen.errors import InputError, blaming, quoted
from reportgen.options.combinations import FileOptions, file_options
from reportgen.options.settings import Settings
from reportgen.reading import joining, totals
from reportgen.reading.cleaning import named_as_running
from reportgen.reading.column_requests import (
    Banding,
    Confidence,
    CountFromRate,
    Float32Matching,
    find_column,
    named_columns,
)
from reportgen.reading.derived_columns import ExtraColumns, merged_categories
from reportgen.reading.engines import sql
from reportgen.reading.engines.choosing import UnservedError
from reportgen.reading.engines.engine import Engine, EngineTable, Kind
from reportgen.reading.formats.table import RawChunk, RawTable, column_from_cells
from reportgen.reading.joining import REMEDY_FOR_REPEATS, OutcomesFile, near_miss_error, no_match_error
from reportgen.reading.role_columns import count_columns
from reportgen.reading.roles import Plan
from reportgen.reading.totals import summed_columns
from reportgen.reading.values.dates import TIME_OF_DAY
from reportgen.reading.values.labels import is_no_label
from reportgen.reading.values.numbers import (
    NO_NUMBER_WORDS,
    THOUSANDS_OR_DECIMALS,
    NumberCollector,
    float32_twins,
    refuse_unreadable,
    settle,
)
from reportgen.reading.values.row_tracking import RowFilter
from reportgen.reading.values.spelling import MISSING, fold, text_of
from reportgen.reading.values.texts import TextColumn, too_many_texts

# Lets the in-memory reader's checks run on an engine's distinct rows, each of which stands for many.


class DistinctRows(RowFilter):
    """A row filter for an engine's distinct rows. They have no order, so its messages give no row numbers."""

    def __init__(self, sizes: Integers) -> None:
        super().__init__(np.ones(len(sizes), np.bool_), 1)
        self.sizes = sizes.astype(float)

    def _numbers(self, flags: Flags) -> tuple[int, ...]:
        return ()

    def error(self, place: int, column: str, problem: str, *, option: str | None = None) -> InputError:
        """Return an UnservedError, since the in-memory reader may find that the row is a total or a note."""
        return UnservedError(f"Column {quoted(column)}: {problem}", option=option, column=column)


@dataclass(frozen=True)
class DistinctTexts(TextColumn):
    sizes: Integers
    first_rows: Callable[[], Sequence[str]] = list  # returns the texts of the data's first rows

    @classmethod
    def of(cls, name: str, cells: Sequence[str], sizes: Integers) -> "DistinctTexts":
        places = {text: place for place, text in enumerate(sorted(set(cells)))}
        return cls(name, np.array([places[cell] for cell in cells], np.intp), list(places), sizes)

    def first_seen(self) -> list[str]:
        return list(dict.fromkeys(self.first_rows()))

    def found(self, flags: Flags) -> dict[str, int]:
        rows = np.bincount(self.codes[flags], self.sizes[flags], len(self.texts))
        return {text: int(count) for text, count in zip(self.texts, rows, strict=True) if count}


# Fetches an engine's rows into memory, for the options that need all the rows together or in order.

SEARCH_FOR_TOTALS = "Checking for totals rows (which --totals keep skips)"
FIRST_ROWS = 20_000
_OPTION_OF = {Banding: "--band", Confidence: "--predicted", CountFromRate: "--rate"}


class RowsNeededError(UnservedError):
    """Raised when the rows must be fetched into memory. The message names what needs them."""


def check_engine_can_count(engine: Engine, given: EngineTable, plan: Plan) -> None:
    """Raise RowsNeededError if an option needs the rows, or if a short table may hold totals."""
    settings, wanted = plan.settings, plan.wanted
    if settings.find_groups:
        raise RowsNeededError("--find-groups")
    if settings.blank_labels == "fill":
        raise RowsNeededError("--blank-labels fill")
    for derivation in wanted.derivations:
        if type(derivation) in _OPTION_OF:
            raise RowsNeededError(_OPTION_OF[type(derivation)])
    if named_as_running(wanted) or (
        summed_columns(wanted) and is_short(engine, given, totals.ALWAYS_SEARCHED)
    ):
        raise RowsNeededError(SEARCH_FOR_TOTALS)


def is_short(engine: Engine, given: EngineTable, most: int) -> bool:
    return engine.count(f"(SELECT c0 FROM {given.table([0])} LIMIT {most + 1})") <= most


def places_needed(engine: Engine, given: EngineTable, settings: Settings) -> list[int]:
    """Return the positions of the columns to fetch. That is all of them, unless the options name each one."""
    named = {fold(name) for name in (*named_columns(settings), *settings.watch, *settings.features)}
    # The word that marks a totals row may be in any column.
    most = limits.DISTINCT_TEXTS if count_columns(settings) else totals.ALWAYS_SEARCHED
    if (settings.find_groups and not settings.features) or is_short(engine, given, most):
        named = set(map(fold, given.header))
    return [place for place, name in enumerate(given.header) if fold(name) in named]


def check_size(engine: Engine, given: EngineTable, places: Sequence[int], purpose: str) -> None:
    most = limits.CELLS_FROM_ENGINE // len(places)
    if engine.count(f"(SELECT c{places[0]} FROM {given.table(places[:1])} LIMIT {most + 1})") > most:
        raise InputError(
            f"{purpose} needs the rows in memory, and {engine.name} hands over at most {most:,} rows of "
            f"{len(places):,} columns. Give a sample of the rows, or fewer columns."
        )


def first_rows(engine: Engine, given: EngineTable, settings: Settings) -> RawTable:
    return fetch_rows(engine, given, range(len(given.header)), file_options(settings), FIRST_ROWS)


def fetch_rows(
    engine: Engine, given: EngineTable, places: Sequence[int], options: FileOptions, most: int | None = None
) -> RawTable:
    """Return the engine's rows as a table for the in-memory reader.

    They are fetched once, on first use, because an engine may give them in another order each time.
    """
    frames: list[pl.DataFrame] = []

    def chunks(needed: Collection[int], floats: Collection[int]) -> Iterator[RawChunk]:
        if not frames:
            cells = sql.select({f"c{place}": given.cell(place) for place in places})
            query = f"{cells} FROM {given.table(places)}" + ("" if most is None else f" LIMIT {most}")
            frames.extend(batch.rename(lambda name: name[1:]) for batch in engine.batches(query))
        for frame in frames:
            yield RawChunk(
                frame.with_columns(pl.lit(None).alias(str(each)) for each in {*needed} - {*places})
            )

    return RawTable(given.header, 1, chunks, given.separator, has_blank_rows=False, options=options)


# Parses numbers inside an engine.
# The engine parses only plain numbers. It sorts the cells by the form in which they are written, and one
# example of each form is checked against the in-memory reader.

# The forms in which a number can be written. Whether 1.200 is over a thousand depends on the other cells.
_EMPTY, _WHOLE, _DECIMALS, _DOUBTFUL, _DOUBTFUL_0, _DOUBTFUL_000, _HUGE, _OTHER = range(8)
_EXAMPLE_OF_FORM = {_EMPTY: "", _WHOLE: "1", _DECIMALS: "0.5"}


def value_of(column: str, kind: Kind, decimal: str | None) -> str:
    """Write the SQL that reads a cell as a double, or as NULL if it holds no number."""
    if kind == "float":
        return f"CASE WHEN NOT ISNAN({column}) THEN CAST({column} AS DOUBLE) END"
    if kind in ("boolean", "integer"):
        return f"CAST({column} AS DOUBLE)"
    text = _trimmed(column)  # a decimal is read as text too, since a direct cast can miss the nearest double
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
    # Cheaper tests come first. Most cells are whole numbers, or have a mark that cannot separate thousands.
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


# Checks ids for repeats, and joins the outcomes by id, inside an engine.


def id_text(cell: str, kind: Kind) -> str:
    """Write the SQL that tidies an id in the same way as `joining.id_texts`."""
    text = f"CAST({cell} AS TEXT)"
    if kind == "integer":
        return text
    if kind == "float":
        whole = f"CAST(TRY_CAST({cell} AS BIGINT) AS TEXT)"
        return f"CASE WHEN ISNAN({cell}) THEN NULL WHEN {cell} = FLOOR({cell}) THEN {whole} ELSE {text} END"
    visible = f"REGEXP_REPLACE({text}, {sql.text(joining.INVISIBLE)}, '', 'g')"
    tidied = f"TRIM(REGEXP_REPLACE({visible}, {sql.text(joining.SPACES)}, ' ', 'g'))"
    return f"""CASE
        WHEN LENGTH({text}) > 6 AND REGEXP_MATCHES({text}, '^[A-Za-z0-9_-]+$') THEN {text}
        WHEN {tidied} IN ({sql.texts(joining.NO_ID_WORDS)}) THEN NULL
        WHEN REGEXP_MATCHES({tidied}, '{joining.WHOLE_WITH_DECIMALS}')
            THEN REGEXP_REPLACE({tidied}, '[.]0+$', '')
        ELSE {tidied} END"""


def ids_repeat(engine: Engine, table: str, name: str, period: str | None, settings: Settings) -> bool:
    """Tell whether any id has labelled rows on several dates. Raise an error for any other repeat.

    `table` has the column `id_text`, and `period` is its column of dates.
    """

    def repeats(keys: str, rows: str = "TRUE") -> str:
        grouped = f"FROM {table} WHERE id_text IS NOT NULL AND {rows} GROUP BY {keys}"
        return f"(SELECT id_text {grouped} HAVING COUNT(*) > 1)"

    refused = (
        f"(SELECT DISTINCT id_text FROM {repeats('id_text' if period is None else f'id_text, {period}')})"
    )
    if count := engine.count(refused):
        remedy = joining.remedy_for_repeats(settings.period)
        raise joining.repeats_error(name, count, _examples(engine, refused), remedy)
    return period is not None and engine.count(repeats("id_text", "is_labelled")) > 0


def with_clusters(engine: Engine, table: str) -> str:
    """Add a number for each id. The in-memory reader numbers them alike, so the intervals agree."""
    if engine.count(f"{table} WHERE id_text IS NULL AND is_labelled"):
        raise RowsNeededError("An --id column that has both repeated and empty ids")
    number = "ROW_NUMBER() OVER (ORDER BY TRY_CAST(id_text AS BIGINT) NULLS LAST, id_text) - 1"
    distinct = f"(SELECT DISTINCT id_text FROM {table} WHERE is_labelled)"
    codes = engine.keep(f"SELECT id_text, {number} AS cluster_code FROM {distinct}")
    return f"(SELECT r.*, c.cluster_code FROM {table} r LEFT JOIN {codes} c ON r.id_text = c.id_text)"


def _examples(engine: Engine, table: str) -> list[str]:
    query = (
        f"SELECT DISTINCT id_text FROM {table} WHERE id_text IS NOT NULL ORDER BY 1 LIMIT {joining.EXAMPLES}"
    )
    return engine.fetch(query)["id_text"]


def with_outcomes(
    engine: Engine, given: EngineTable, file: OutcomesFile, settings: Settings
) -> tuple[EngineTable, Join]:
    """Join the outcomes to the data. Their columns go at the end, and hide any with the same names."""
    if settings.period in file.cells.texts:
        raise RowsNeededError("Matching outcomes by both --id and --period")
    with blaming("--outcomes"):
        file.ids.refuse_repeats(file.cells.rows.in_use, REMEDY_FOR_REPEATS)
    width, place = len(given.header), find_column(given.header, settings.id or "", "--id")
    listed = _send_outcomes(engine, file, width)
    unlisted = [sql.text(text) for text in file.labels.values()]
    unlisted += ["0" if file.unlisted_are_negative else "NULL"] * (file.amount is not None)

    def keyed(places: Sequence[int]) -> str:
        own = given.table(sorted({place, *(each for each in places if each < width)}))
        return f"(SELECT *, {id_text(f'c{place}', given.kinds[place])} AS id_text FROM {own})"

    def table(places: Sequence[int]) -> str:
        cells = {f"c{each}": f"d.c{each}" for each in places if each < width}
        for each, default in enumerate(unlisted, width):
            cells[f"c{each}"] = (
                f"CASE WHEN o.id_text IS NULL AND d.id_text IS NOT NULL THEN {default} ELSE o.c{each} END"
            )
        return f"({sql.select(cells)} FROM {keyed(places)} d LEFT JOIN {listed} o ON d.id_text = o.id_text)"

    hidden = set(map(fold, file.columns))
    header = (*("" if fold(name) in hidden else name for name in given.header), *file.columns)
    kinds: list[Kind] = ["text" if name in file.labels else "float" for name in file.columns]
    joined = replace(given, header=header, kinds=(*given.kinds, *kinds), table=table, is_stored=False)
    return joined, _count_matches(engine, keyed(()), listed, file)


def _send_outcomes(engine: Engine, file: OutcomesFile, first_place: int) -> str:
    known = file.cells.rows.in_use & (file.ids.keys != joining.NO_ID)
    if not known.any():
        raise no_match_error(file.ids.name, [], [])
    columns = [
        np.array(file.cells.texts[name].texts, object)[file.cells.texts[name].codes] for name in file.labels
    ]
    columns += [file.cells.numbers[file.amount].values] if file.amount else []
    cells = {f"c{place}": column[known] for place, column in enumerate(columns, first_place)}
    return engine.send({"id_text": pl.concat(file.ids.texts(known)).to_numpy(), **cells})


def _count_matches(engine: Engine, data: str, listed: str, file: OutcomesFile) -> Join:
    sums = {"size": "COUNT(*)", "matched": "COUNT(o.id_text)", "met": "COUNT(DISTINCT o.id_text)"}
    found = engine.fetch(f"{sql.select(sums)} FROM {data} d LEFT JOIN {listed} o ON d.id_text = o.id_text")
    size, matched, met = (found[name][0] for name in sums)
    join = file.joined(matched, size - matched, file.cells.rows.used - met)

    def unmatched(table: str, other: str) -> str:
        loose = "REGEXP_REPLACE(LOWER(a.id_text), '^0+', '')"
        rows = f"{table} a ANTI JOIN {other} b ON a.id_text = b.id_text"
        return f"(SELECT a.id_text, {loose} AS loose FROM {rows})"

    if join.only_in_data and join.only_in_outcomes:
        both = f"{unmatched(data, listed)} d JOIN {unmatched(listed, data)} o ON d.loose = o.loose"
        near = engine.fetch(f"SELECT d.id_text AS ours, o.id_text AS theirs FROM {both} ORDER BY 1 LIMIT 1")
        if near["ours"]:
            raise near_miss_error(file.ids.name, near["ours"][0], near["theirs"][0])
    if not matched:
        raise no_match_error(file.ids.name, _examples(engine, data), _examples(engine, listed))
    return join


# Selects the columns that the options name in an engine, and casts them to text or to doubles.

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


# Samples an engine's table, so that the label and the score can be guessed without fetching it all.

_FIRST_ROWS = 1_000
_FEW_VALUES = 60


def sampled_table(engine: Engine, given: EngineTable) -> RawTable:
    """Return the first rows, and then every value of the columns that have few values.

    The second part is needed because the rows may be sorted by the label.
    """

    def chunks(needed: Collection[int], floats: Collection[int]) -> Iterator[RawChunk]:
        if not needed:
            return
        table = given.table(sorted(needed))
        texts = {f"c{place}": f"CAST(c{place} AS TEXT)" for place in needed}
        found = engine.fetch(f"{sql.select(texts)} FROM {table} LIMIT {_FIRST_ROWS}")
        first = {place: found[f"c{place}"] for place in needed}
        yield _chunk(first)
        if any(len(cells) == _FIRST_ROWS for cells in first.values()):
            few = {place for place, cells in first.items() if len(set(cells)) <= _FEW_VALUES}
            yield _chunk({place: _values(engine, table, place) if place in few else [] for place in needed})

    return RawTable(given.header, 1, chunks, has_blank_rows=False)


def _values(engine: Engine, table: str, place: int) -> list[str | None]:
    """Return up to ten cells of each value, which is enough to tell a class from a typing mistake."""
    query = sql.grouped({"cell": f"CAST(c{place} AS TEXT)"}, {"size": "COUNT(*)"}, table)
    found = engine.fetch(f"{query} LIMIT {_FEW_VALUES}")
    return [cell for cell, size in zip(*found.values(), strict=True) for _ in range(min(size, 10))]


def _chunk(columns: dict[int, list[str | None]]) -> RawChunk:
    rows = max(map(len, columns.values()))
    padded = {place: cells + [None] * (rows - len(cells)) for place, cells in columns.items()}
    return RawChunk(pl.DataFrame([column_from_cells(place, cells) for place, cells in padded.items()]))


# Reads the --watch columns in an engine. The first rows decide whether each holds text or numbers.


def watched_columns(engine: Engine, given: EngineTable, settings: Settings) -> tuple[list[str], list[str]]:
    """Return the names of the watched columns that hold text, and of those that hold numbers."""
    if not settings.watch:
        return [], []
    places = sorted({find_column(given.header, name, "--watch") for name in settings.watch})
    table = fetch_rows(engine, given, places, file_options(settings), FIRST_ROWS)
    further, rows = ExtraColumns(table, settings), 0
    for chunk in table.chunks(places, ()):
        rows += chunk.frame.height
        for reader in further.readers:
            reader.add(chunk.frame.get_column(str(reader.place)))
    columns = further.finish(RowFilter(np.ones(rows, np.bool_), 1))[0]
    # Rows are often in time order, so a column with nothing in it yet may hold anything later.
    if any(
        isinstance(each, Dates) or (isinstance(each, Numbers) and np.isnan(each.values).all())
        for each in columns.values()
    ):
        raise RowsNeededError("Using --watch on dates, or on a column whose first rows are empty,")
    texts = [name for name, each in columns.items() if isinstance(each, Categories)]
    return texts, [name for name in columns if name not in texts]


def merged_texts(engine: Engine, table: str, columns: Columns, name: str) -> dict[str, str]:
    """Map each spelling in a column to the value that it stands for, or to "" if it means empty."""
    query = sql.grouped({"cell": columns.texts[name]}, {"size": "COUNT(*)"}, table)
    found = engine.fetch(f"{query} LIMIT {limits.DISTINCT_TEXTS + 1}")
    if len(found["cell"]) > limits.DISTINCT_TEXTS:
        raise too_many_texts(name)
    sizes = {columns.spelt(name, cell): size for cell, size in zip(*found.values(), strict=True)}
    values, places, empty = merged_categories(sizes)
    return {text: "" if place == empty else values[place] for text, place in places.items()}
