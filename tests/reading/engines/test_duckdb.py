import io
import tempfile
from itertools import pairwise
from unittest import mock

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reportgen
from reportgen import InputError
from reportgen.core import counting as counter
from reportgen.core import sorting as chunks
from reportgen.core import thinning as hull
from reportgen.core.sorting import KEY
from reportgen.features.summary.decision import THINNED
from reportgen.outputs import saving as files
from reportgen.pipeline import build_from, settings_from
from reportgen.reading.engines.duckdb import whole_ties
from tests.reading.engines.comparing import (
    CASES,
    PLAIN,
    PRICED,
    assert_same,
    assert_same_report,
    scored_table,
)


@pytest.mark.parametrize("case", CASES)
def test_report_equals_the_one_in_memory(relation, table, case, small_steps):
    assert_same_report(relation(table), table, **CASES[case])


@pytest.mark.parametrize("rows", [2, 3, 25, 1_001])
def test_tiny_tables(relation, rows):
    table = scored_table(rows).assign(bought=np.arange(rows) % 2)
    assert_same_report(relation(table), table, **PRICED, segment="region", capacity=1)


def test_a_large_table_at_the_usual_size_of_chunk(relation):
    score = np.random.default_rng(5).random(600_000)
    table = pd.DataFrame({"bought": np.random.default_rng(6).random(len(score)) < score / 2, "score": score})
    assert_same_report(relation(table), table, label="bought", score="score", cost=1, value=4)


@given(st.lists(st.tuples(st.integers(1, 40), st.integers(1, 9)), min_size=1, max_size=20))
def test_a_chunk_is_short_and_splits_no_tie_but_one_that_fills_it(drawn):
    ties, batches = zip(*drawn, strict=True)
    keys = np.repeat(np.arange(len(ties), dtype=float), ties)
    stream = [{KEY: each} for each in np.split(keys, np.cumsum(np.resize(batches, len(keys)))) if len(each)]
    with mock.patch.object(chunks, "CHUNK_ROWS", 10):
        pieces = [rows[KEY] for rows in whole_ties(stream)]
    assert np.concatenate(pieces).tolist() == keys.tolist()
    assert max(map(len, pieces)) < 30
    for first, second in pairwise(pieces):
        assert first[-1] < second[0] or first[0] == second[-1]


def thinning_warning(built):
    """Return the formula that warns, after an edit, that a rerun may find a better cutoff."""
    sheet = openpyxl.load_workbook(io.BytesIO(files.workbook(built.description)), read_only=True).active
    (formula,) = (cell for row in sheet.values for cell in row if THINNED in str(cell))
    return formula


def test_a_hull_with_too_many_vertices_is_bounded_and_this_cutoff_is_still_exact(
    relation, monkeypatch, small_steps
):
    monkeypatch.setattr(hull, "MOST_VERTICES", 300)
    monkeypatch.setattr(counter, "VERTICES_IN_ALL", 0)
    monkeypatch.setattr(counter, "VERTICES_AT_LEAST", 20)
    worth = np.random.default_rng(2).gamma(2, 10, 20_000)
    table = pd.DataFrame({"score": worth, "spend": worth})  # every row is a vertex
    settings = settings_from({"score": "score", "amount": "spend", "cost": 21.5, "max_thresholds": 50})
    built = build_from(relation(table), settings)
    ranking = built.study.lead
    assert ranking.cutoff.profit.value == pytest.approx(np.maximum(worth - 21.5, 0).sum(), rel=1e-12)
    assert ranking.cutoff.rows.value == (worth > 21.5).sum()
    bound = ranking.counted.statistics.hull_shortfall
    assert 0 < bound < 1e-3
    assert thinning_warning(built).count("IF(") == 1  # any edit shows it
    for cost in np.linspace(1, 90, 200):
        kept = (ranking.tally.running["amount"] - cost * ranking.tally.contacts()).max()
        assert np.maximum(worth - cost, 0).sum() - kept <= bound * worth.sum() * (1 + 1e-9)


def test_a_noisy_hull_is_exact(relation, table, small_steps):
    built = build_from(relation(table), settings_from(PRICED))
    assert built.study.lead.counted.statistics.hull_shortfall == 0
    assert thinning_warning(built).count("IF(") == 2  # an edit to the prices alone does not show it


def test_awkward_column_names(relation, table):
    names = {"bought": 'did "buy"; --', "score": "a.b `c`", "region": "it's here"}
    renamed = table.rename(columns=names)
    options = {"label": names["bought"], "score": names["score"], "segment": names["region"]}
    assert_same_report(relation(renamed), renamed, **options)


def test_types_of_numbers_and_groups(duckdb, table):
    connection = duckdb.connect()
    connection.register("scored", table)
    typed = connection.sql(
        "SELECT bought = 1 AS bought, CAST(score AS DECIMAL(9, 4)) AS exact, CAST(score AS FLOAT) AS single, "
        "CAST(score * 100 AS INT) AS points, NULLIF(band, 2) / 2 AS half, day::DATE AS day FROM scored"
    )
    for score in ("exact", "single", "points"):
        assert_same_report(typed, typed.pl(), label="bought", score=score, segment="half", period="day")


def test_the_users_connection_is_left_as_it_was(duckdb, table):
    connection = duckdb.connect()
    connection.from_df(table).create("scored")

    def state():
        return [
            connection.sql(f"FROM duckdb_{what}()").fetchall() for what in ("settings", "tables", "views")
        ]

    before = state()
    assert reportgen.build(connection.table("scored"), **PLAIN).input["name"] == "a DuckDB relation"
    assert state() == before


def test_a_query_is_counted_but_never_shown(duckdb, table, tmp_path, run):
    table.to_parquet(tmp_path / "private.parquet")
    query = "SELECT bought, score FROM 'private.parquet' WHERE part = 'test';"
    ours = reportgen.build(query=query, max_thresholds=300)
    assert_same(ours.to_dict(), reportgen.build(table[table["part"] == "test"], **PLAIN).to_dict())
    assert run("--query", query).exit_code == 0
    assert "private" not in (tmp_path / "report.html").read_text(encoding="utf-8") + ours.to_json()


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT '\udcff'", "UTF-8"),
        ("SELEC 1", "syntax error"),
        ("SELECT * FROM nowhere", "nowhere"),
        ("SELECT 1; SELECT 2", "one SELECT"),
        ("CREATE TABLE t (a INT)", "one SELECT"),
        ("SELECT 1 AS bought, 0.5 AS score WHERE FALSE", "no rows"),
        ("SELECT CAST('x' || range AS INT) AS bought, 0.5 AS score FROM range(3)", "Conversion"),
    ],
)
def test_bad_queries(duckdb, query, message):
    with pytest.raises(InputError, match=message):
        reportgen.build(query=query, **PLAIN)


@pytest.mark.parametrize("label", ["bought", "region"])
def test_the_temporary_folder_is_removed(relation, table, tmp_path, monkeypatch, label):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    try:
        reportgen.build(relation(table), label=label, score="score")
    except InputError:
        assert label == "region"
    assert not list(tmp_path.iterdir())


def test_progress_rises_to_one(relation, table):
    shown = []
    build_from(relation(table), settings_from(CASES["split and segments"]), shown.append)
    assert shown == sorted(shown)
    assert shown[-1] == 1
    assert any(0.3 < each < 0.9 for each in shown)


@pytest.mark.parametrize(
    ("query", "extension"), [("FROM delta_scan('scores')", "delta"), ("SELECT ST_Point(1, 2)", "spatial")]
)
def test_a_missing_extension_is_named_with_the_line_that_installs_it(
    duckdb, query, extension, tmp_path, monkeypatch
):
    for home in ("HOME", "USERPROFILE"):  # where DuckDB keeps its extensions
        monkeypatch.setenv(home, str(tmp_path))
    with pytest.raises(InputError, match=rf"'{extension}' extension.*install_extension\('{extension}'\)\"$"):
        reportgen.build(query=query, **PLAIN)
