"""Seeded tables, and the check that an engine's report is the one made in memory."""

import numpy as np
import pandas as pd
import pytest

import reportgen


def scored_table(rows=6_000, seed=1):
    generator = np.random.default_rng(seed)
    signal = generator.normal(size=rows)
    score = 1 / (1 + np.exp(1.5 - signal))
    bought = generator.random(rows) < score
    day = np.datetime64("2024-01-01") + generator.integers(0, 120, rows).astype("timedelta64[D]")
    count = generator.integers(0, 5, rows)
    return pd.DataFrame(
        {
            "bought": bought.astype(int),
            "known": np.where((day > np.datetime64("2024-04-01")) | (signal > 2.5), np.nan, bought),
            "churned": generator.random(rows) < 0.3 + 0.1 * np.tanh(signal),
            "grade": np.where(bought, "a", generator.choice(["b", "c"], rows)),
            "score": score,
            "risk": -signal,
            "rounded": score.round(1),
            "mostly_tied": np.where(generator.random(rows) < 0.7, 0.25, score),
            "wild": np.sinh(signal * 150),
            "gappy": np.where(generator.random(rows) < 0.05, np.nan, score),
            "weight": generator.gamma(2, size=rows) * (generator.random(rows) > 0.02),
            "count": count,
            "events": generator.binomial(count, score),
            "spend": generator.normal(40, 30, rows),
            "part": generator.choice(["train", "test"], rows),
            "region": generator.choice(["NA", "007", " north", "North", "", "o'hare\\"], rows),
            "band": np.digitize(signal, [-1, 0, 0.5, 1.5]),
            "arm": generator.choice(["treated", "control"], rows),
            "day": day.astype("datetime64[us]"),
            "account": pd.Series(month := day.astype("datetime64[M]").astype(int)).groupby(month).cumcount(),
        }
    )


PLAIN = {"label": "bought", "score": "score", "max_thresholds": 300}
PRICED = PLAIN | {"cost": 1, "value": 4}
GROUPED = {"label": "bought", "group_by": ["region", "band"]}
CASES = {
    "plain": PLAIN,
    "priced": PRICED,
    "limited": PRICED | {"capacity": 700, "bins": 7},
    "limited within a tie": PRICED | {"score": "mostly_tied", "value": 9, "budget": 2_000},
    "few scores": PRICED | {"score": "rounded", "ties": "keep"},
    "outliers": PRICED | {"score": "wild"},
    "low is best": PRICED | {"score": "risk", "direction": "low"},
    "missing scores": PLAIN | {"score": "gappy", "label": "known"},
    "weights": PRICED | {"weight": "weight", "count": "count"},
    "base rate": PRICED | {"base_rate": 0.05, "value": 30, "population": 50_000},
    "amounts": PLAIN | {"amount": "spend", "cost": 9, "weight": "weight"},
    "amounts alone": {"score": "score", "amount": "spend", "cost": 40, "max_thresholds": 300},
    "ready counts": {"score": "score", "positives": "events", "total": "count", "amount": "spend"},
    "split and segments": PRICED | {"split": "part", "segment": "region"},
    "periods": PLAIN | {"label": "known", "period": "day", "weight": "weight", "score": "mostly_tied"},
    "uplift": PRICED | {"treatment": "arm", "value": 50},
    "classes": {"label": "grade", "class_scores": ["a=score", "b=risk"]},
    "labels": {"label": ["bought", "churned"], "score": ["score", "rounded"]},
    "two models": PRICED | {"score": ["score", "mostly_tied"], "split": "part"},
    "three weighted models": PLAIN
    | {
        "score": ["rounded", "gappy", "wild"],
        "weight": "weight",
        "amount": "spend",
        "cost": 9,
        "base_rate": 0.1,
    },
    "models on ready counts": {"score": ["score", "rounded"], "positives": "events", "total": "count"},
    "repeated ids": PRICED
    | {"score": ["score", "mostly_tied"], "id": "account", "period": "day", "weight": "weight"},
    "groups": GROUPED | {"cost": 1, "value": 4, "min_group": 100},
    "groups of counts": {"group_by": ["band"], "positives": "events", "total": "count", "amount": "spend"},
    "groups with everything": GROUPED
    | {"label": "known", "weight": "weight", "amount": "spend"}
    | {"split": "part", "segment": "churned", "period": "day"},
}


def assert_same_report(data, table, **options):
    ours, expected = (reportgen.build(each, **options).to_dict() for each in (data, table))
    assert_same(ours, expected)


def assert_same(ours, expected):
    assert ours["headline"] == expected["headline"]
    assert ours["tables"].keys() == expected["tables"].keys()
    for name, rows in expected["tables"].items():
        assert len(ours["tables"][name]) == len(rows), name
        for our_row, row in zip(ours["tables"][name], rows, strict=True):
            assert our_row == {key: _nearly(key, value) for key, value in row.items()}, name
    assert [each["code"] for each in ours["findings"]] == [each["code"] for each in expected["findings"]]
    assert _accounts(ours["input"]) == _accounts(expected["input"])


def _nearly(key, value):
    # Resampling takes the square root of the amounts' scatter, and so of its rounding.
    tolerance = 1e-6 if key in ("profit_low", "profit_high") else 1e-9
    return pytest.approx(value, rel=tolerance, abs=1e-9) if isinstance(value, float) else value


def _accounts(facts):
    left_out = [(each["reason"], each["rows"]) for each in facts["left_out"]]
    ignored = round(facts["amount_of_negatives"], 4)
    return facts["rows_read"], facts["rows_used"], left_out, ignored, facts["models"]
