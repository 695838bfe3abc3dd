"""Checks ids for repeats, and joins the outcomes by id, inside an engine."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from reportgen.engines import sql
from reportgen.engines.bringing import RowsNeededError
from reportgen.engines.engine import Engine, EngineTable, Kind
from reportgen.errors import blaming
from reportgen.options.settings import Settings
from reportgen.reading.joining import ids
from reportgen.reading.joining.outcomes_file import (
    REMEDY_FOR_REPEATS,
    OutcomesFile,
    near_miss_error,
    no_match_error,
)
from reportgen.reading.roles.names import find_column
from reportgen.reading.values.spelling import fold
from reportgen.sample import Join


def id_text(cell: str, kind: Kind) -> str:
    """Write the SQL that tidies an id in the same way as `ids.id_texts`."""
    text = f"CAST({cell} AS TEXT)"
    if kind == "integer":
        return text
    if kind == "float":
        whole = f"CAST(TRY_CAST({cell} AS BIGINT) AS TEXT)"
        return f"CASE WHEN ISNAN({cell}) THEN NULL WHEN {cell} = FLOOR({cell}) THEN {whole} ELSE {text} END"
    visible = f"REGEXP_REPLACE({text}, {sql.text(ids.INVISIBLE)}, '', 'g')"
    tidied = f"TRIM(REGEXP_REPLACE({visible}, {sql.text(ids.SPACES)}, ' ', 'g'))"
    return f"""CASE
        WHEN LENGTH({text}) > 6 AND REGEXP_MATCHES({text}, '^[A-Za-z0-9_-]+$') THEN {text}
        WHEN {tidied} IN ({sql.texts(ids.NO_ID_WORDS)}) THEN NULL
        WHEN REGEXP_MATCHES({tidied}, '{ids.WHOLE_WITH_DECIMALS}') THEN REGEXP_REPLACE({tidied}, '[.]0+$', '')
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
        remedy = ids.remedy_for_repeats(settings.period)
        raise ids.repeats_error(name, count, _examples(engine, refused), remedy)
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
    query = f"SELECT DISTINCT id_text FROM {table} WHERE id_text IS NOT NULL ORDER BY 1 LIMIT {ids.EXAMPLES}"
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
    known = file.cells.rows.in_use & (file.ids.keys != ids.NO_ID)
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
