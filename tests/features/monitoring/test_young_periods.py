"""Periods whose outcomes are not in yet stay out of the decision, but their scores are still checked."""

import duckdb
import numpy as np
import polars as pl
import pytest
from pytest import approx

import reportgen
from tests.support.samples import codes, first, text_of

APPROVING = {"label": "y", "score": "s", "period": "month", "good_profit": 100, "bad_loss": 1000}


def months(young, rows=4000, intercept=3):
    """Six months. In the last few, only the bads have their outcome filled in."""
    random, month = np.random.default_rng(0), np.repeat(range(1, 7), rows)
    s = 1 / (1 + np.exp(intercept - random.normal(size=len(month))))
    data = pl.DataFrame({"s": s, "y": (random.random(len(s)) < s).astype(int), "month": month})
    return data.with_columns(
        y=pl.when((pl.col("month") <= 6 - young) | (pl.col("y") == 1)).then("y"),
        band=(pl.col("s") * 10).floor().cast(int),
        amount=pl.col("s") * 900,
        weight=pl.Series(random.uniform(0.5, 2, len(s))),
    )


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
@pytest.mark.parametrize(
    ("young", "intercept", "options"),
    [
        (2, 3, {}),
        (4, 3, {"weight": "weight", "watch": "amount", "segment": "band"}),
        (2, 3, {"score": None, "group_by": "band"}),
        (1, -1, {"bad_loss": 100}),  # most outcomes are in, but every one of them is a bad
    ],
)
def test_young_periods_do_not_set_the_cutoff(young, intercept, options, engine):
    data = months(young, intercept=intercept)
    mature = data.filter(pl.col("month") <= 6 - young)
    source = duckdb.from_arrow(data.to_arrow()) if engine == "duckdb" else data
    report, expected = (reportgen.build(each, **APPROVING | options) for each in (source, mature))
    figures = ["approval_rate", "bad_rate", "profit"]
    assert first(report, "decision")[figures].tolist() == approx(
        first(expected, "decision")[figures].tolist()
    )
    assert first(report, "summary").base_rate == approx(first(expected, "summary").base_rate)
    assert (report.input["rows_used"], report.input["rows_left_out"]) == (len(mature), young * 4000)
    assert "do not count towards the cutoff" in text_of(report, "rows_left_out")
    assert "drift" not in codes(report)
    if "weight" not in options:
        assert report.tables["periods"].rows_scored.tolist() == [4000] * 6


def test_a_holdout_that_is_all_young_is_refused_with_the_cause():
    data = months(2).with_columns(
        part=pl.when(pl.col("month") > 4).then(pl.lit("test")).otherwise(pl.lit("train"))
    )
    data = data.with_columns(y=pl.when(pl.col("s") < 0.005).then(0).otherwise("y"))
    with pytest.raises(reportgen.InputError, match="still missing in periods '5' and '6'"):
        reportgen.build(data, **APPROVING, split="part")
