import io
import tempfile
import zipfile

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen import InputError
from reportgen.counting import memory
from reportgen.engines import hull
from reportgen.engines.engine import FEW_ROWS
from reportgen.outputs import files
from reportgen.pipeline import build_from, settings_from
from tests.engines.comparing import CASES, PLAIN, PRICED, assert_same, assert_same_report, scored_table


@pytest.fixture
def queries(duckdb, monkeypatch):
    """Each query that is run, and its result."""
    from reportgen.engines.duck import DuckEngine

    fetch, seen = DuckEngine.fetch, []

    def recording(engine, query):
        seen.append((query, fetch(engine, query)))
        return seen[-1][1]

    monkeypatch.setattr(DuckEngine, "fetch", recording)
    return seen


@pytest.mark.parametrize("case", CASES)
def test_report_equals_the_one_in_memory(relation, table, case, small_steps):
    assert_same_report(relation(table), table, **CASES[case])


@pytest.mark.parametrize("rows", [2, 3, 25, 1_001])
def test_tiny_tables(relation, rows):
    table = scored_table(rows).assign(bought=np.arange(rows) % 2)
    assert_same_report(relation(table), table, **PRICED, segment="region", capacity=1)


def test_a_large_table_comes_back_as_a_few_exact_rows(relation, queries, monkeypatch):
    monkeypatch.setattr(memory, "EVERY_SCORE_UP_TO", 10**6)  # or memory keeps other rows
    table = scored_table(200_000)[["bought", "score", "region"]]
    assert_same_report(
        relation(table), table, label="bought", score="score", segment="region", cost=1, value=4
    )
    assert max(len(column) for _, result in queries for column in result.values()) <= FEW_ROWS


@pytest.mark.parametrize("score", ["mostly_tied", "wild", "clustered"])
def test_no_band_is_huge(relation, table, score, queries, small_steps):
    table = table.assign(clustered=table["band"] * 1e6 + table["score"] * 1e-4)
    reportgen.build(relation(table), label="bought", score=score)
    sizes = next(result["size"] for _, result in queries if "band" in result)
    assert len(sizes) > 3
    assert max(sizes) < 1_000


def test_a_hull_with_too_many_vertices_is_bounded_and_this_stop_is_still_exact(
    relation, monkeypatch, small_steps
):
    monkeypatch.setattr(hull, "MOST_VERTICES", 300)
    worth = np.random.default_rng(2).gamma(2, 10, 20_000)
    table = pd.DataFrame({"score": worth, "spend": worth})  # every row is a vertex
    settings = settings_from({"score": "score", "amount": "spend", "cost": 21.5, "max_thresholds": 50})
    built = build_from(relation(table), settings)
    view = built.study.lead
    assert view.stop.profit.value == pytest.approx(np.maximum(worth - 21.5, 0).sum(), rel=1e-12)
    assert view.stop.rows.value == (worth > 21.5).sum()
    bound = view.counted.statistics.hull_shortfall
    assert 0 < bound < 1e-3
    decision = zipfile.ZipFile(io.BytesIO(files.workbook(built.description))).read("xl/worksheets/sheet2.xml")
    assert f"by at most {bound * 100:.2g}%".encode() in decision
    for cost in np.linspace(1, 90, 200):
        kept = (view.tally.running["amount"] - cost * view.tally.contacts()).max()
        assert np.maximum(worth - cost, 0).sum() - kept <= bound * worth.sum() * (1 + 1e-9)


def test_a_noisy_hull_is_exact(relation, table, small_steps):
    view = build_from(relation(table), settings_from(PRICED)).study.lead
    assert view.counted.statistics.hull_shortfall == 0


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
    assert "private" not in (tmp_path / "report.html").read_text() + ours.to_json()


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
