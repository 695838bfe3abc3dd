"""NaN scores, float32 scores and rows with no label give one answer, wherever the rows come from."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

import reportgen

SCORED = {"label": "y", "score": "s"}
FROM_PARQUET = ["parquet", "engine", "query", "relation"]


@pytest.fixture
def build_from(duckdb, tmp_path):
    def build_from(source, columns, row_group_size=None, **options):
        path = tmp_path / "scores.parquet"
        parquet.write_table(pa.table(columns), path, row_group_size=row_group_size)
        if source == "arrays":
            return reportgen.build(**options | {"label": columns["y"], "score": columns["s"]})
        data = {
            "parquet": lambda: {"data": path},
            "engine": lambda: {"data": path, "engine": "duckdb"},
            "query": lambda: {"query": f"SELECT * FROM '{path}'"},
            "relation": lambda: {"data": duckdb.read_parquet(str(path))},
            "pandas": lambda: {"data": pd.DataFrame(columns)},
            "nullable": lambda: {"data": pd.DataFrame(columns).astype({"s": "Float32"})},
            "widened": lambda: {"data": pd.DataFrame(columns).astype({"s": float})},
            "polars": lambda: {"data": pl.DataFrame(columns)},
        }[source]()
        return reportgen.build(**data, **options)

    return build_from


@pytest.mark.parametrize("source", FROM_PARQUET)
@pytest.mark.parametrize(("kind", "row_group_size"), [(float, None), (np.float32, None), (float, 7)])
def test_a_nan_score_is_left_out(build_from, source, kind, row_group_size):
    scores = np.array([np.nan, 0.9, 0.8, 0.7, 0.6, 0.3, 0.2, np.nan], kind)
    report = build_from(source, {"s": scores, "y": [0, 1, 1, 0, 1, 0, 0, 0]}, row_group_size, **SCORED)
    assert report.input["rows_used"] == 6
    assert report.tables["summary"].loc[0, "auc"] == pytest.approx(8 / 9)


@pytest.mark.parametrize("source", FROM_PARQUET)
def test_a_nan_amount_or_label_is_empty(build_from, source):
    columns = {"s": [5, 4, 3, 2, 1], "y": np.array([1, 0, 1, 0, np.nan]), "a": np.array([7, np.nan, 2, 0, 1])}
    report = build_from(source, columns, **SCORED, amount="a", cost=1)
    assert (report.input["rows_used"], report.tables["decision"].loc[0, "profit"]) == (4, 6)


@pytest.mark.parametrize("source", [*FROM_PARQUET, "pandas", "nullable", "widened", "polars", "arrays"])
@pytest.mark.parametrize(("tie", "direction", "sign"), [(0.7, "high", ">="), (0.3, "low", "<=")])
def test_a_threshold_selects_the_float32_scores_that_equal_it(build_from, source, tie, direction, sign):
    columns = {"s": np.array([0.9, tie, tie, 0.2], np.float32), "y": np.array([1, 1, 0, 0])}
    decision = build_from(source, columns, **SCORED, threshold=tie, direction=direction).tables["decision"]
    assert decision.loc[0, "contacts"] == 3
    assert decision.loc[0, "rule"].endswith(f" {sign} {tie}")


@pytest.mark.parametrize("threshold", [np.float32(0.3), float(np.float32(0.3)), "0.3"])
def test_a_threshold_may_be_copied_from_the_float32_scores(threshold):
    scores = np.array([0.9, 0.3, 0.3, 0.2], np.float32)
    report = reportgen.build(label=[1, 1, 0, 0], score=scores, threshold=threshold)
    assert report.tables["decision"].loc[0, "contacts"] == 3


def test_a_threshold_just_above_a_score_still_leaves_it_out():
    report = reportgen.build(label=[1, 1, 0, 0], score=[600, 580, 580, 500], threshold=580.00001)
    assert report.tables["decision"].loc[0, "contacts"] == 1


@pytest.mark.parametrize("source", ["parquet", "engine"])
def test_a_band_includes_the_float32_scores_on_its_lower_edge(build_from, source):
    columns = {"s": np.array([0.9, 0.7, 0.7, 0.2], np.float32), "y": [1, 1, 0, 0]}
    assert build_from(source, columns, **SCORED, edges="0.7,0.9").tables["bins"]["rows"].tolist() == [1, 2, 1]
    groups = build_from(source, columns, label="y", group_by="s", band="s=0.7").tables["groups"]
    assert dict(zip(groups["s"], groups["rows"], strict=True)) == {"0.7 or over": 3, "under 0.7": 1}


def test_a_float32_confidence_meets_the_threshold_from_either_class():
    data = {"s": np.array([0.9, 0.7, 0.3, 0.8], np.float32), "y": [1, 1, 0, 0], "guess": [1, 1, 0, 0]}
    report = reportgen.build(data, **SCORED, predicted="guess", threshold=0.7)
    assert report.tables["decision"].loc[0, "contacts"] == 3


@pytest.mark.parametrize("cell", ["above 9", "inf", "0,5", "12%"])
@pytest.mark.parametrize("options", [{}, {"period": "month", "threshold": 0.7}])
def test_an_engine_leaves_out_a_row_with_no_label_whatever_its_score(relation, cell, options):
    table = pd.DataFrame({"s": [cell, "0.9", "0.7", "0.4", "0.2"], "y": ["N/A", "1", "0", "1", "0"]})
    left_out = reportgen.build(relation(table.assign(month=[2, 1, 1, 2, 2])), **SCORED | options).input[
        "left_out"
    ]
    assert [(each["reason"], each["rows"]) for each in left_out] == [("no label in 'y'", 1)]
