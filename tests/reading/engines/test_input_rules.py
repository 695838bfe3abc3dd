"""An engine takes, leaves out and refuses what reading in memory does."""

import re

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen import InputError
from tests.reading.engines.comparing import PLAIN, assert_same_report

BASE = {"y": [1, 0, 1, 0], "s": [0.9, 0.7, 0.4, 0.2]}
SCORED = {"label": "y", "score": "s"}
COUNTED = {"score": "s", "positives": "p", "total": "t"}


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"s": [0.9, np.inf, 0.4, 0.2]}, SCORED),
        ({"s": ["0.9", "high", "0.4", "0.2"]}, SCORED),
        ({"s": ["0.9", "-Infinity", "0.4", "0.2"]}, SCORED),
        ({"s": [np.nan] * 4}, SCORED),
        ({"y": ["yes", "no", "maybe", "no"]}, SCORED),
        ({"y": ["a", "b", "a", "b"]}, SCORED),
        ({"y": [1, 1, None, 1]}, SCORED),
        ({}, SCORED | {"score": "z"}),
        ({"w": [1, -2.5, 1, 1]}, SCORED | {"weight": "w"}),
        ({"w": [1, None, 1, 1]}, SCORED | {"weight": "w"}),
        ({"w": [1, 1e60, 1, 1]}, SCORED | {"weight": "w"}),
        ({"w": [0, 1, 0, 1]}, SCORED | {"weight": "w"}),
        ({"w": [1, 2.5, 1, 1]}, SCORED | {"count": "w"}),
        ({"a": [5, 0, None, None]}, SCORED | {"amount": "a"}),
        ({"p": [1, 9, 1, 1], "t": [4, 4, 4, 4]}, COUNTED),
        ({"p": [4, 2, 1, 1], "t": [4, 2, 1, 1]}, COUNTED),
        ({"part": ["train", "train", "train", "test"]}, SCORED | {"split": "part"}),
        ({"day": ["03/04/2024", "03/04/2024", "03/04/2024", "03/04/2024"]}, SCORED | {"period": "day"}),
    ],
)
def test_bad_input_gets_the_same_message(relation, columns, options):
    table, messages = pd.DataFrame(BASE | columns), []
    for data in (table, relation(table)):
        with pytest.raises(InputError) as raised:
            reportgen.build(data, **options)
        messages.append(re.sub(r"^Row \d+, column", "Column", raised.value.message))
    assert messages[0] == messages[1]


def test_labels_fold_and_missing_words_are_left_out(relation):
    table = pd.DataFrame(
        {
            "y": [" Yes", "yes", "NO ", "no", "N/A", None, "YES", "no"],
            "s": ["0.9", " 8e-1 ", ".7", "-0", "0.5", "0.4", "NaN", "0"],
            "day": ["2024-01-05T10:00:00", "2024-02-05 11:00", "2024-01-09", "2024-02-01"] * 2,
        }
    )
    assert_same_report(relation(table), table, **SCORED, period="day")


def test_integers_that_doubles_would_merge_are_refused(relation):
    with pytest.raises(InputError, match="too large to be told apart"):
        reportgen.build(relation(pd.DataFrame(BASE | {"s": 2**60 + np.arange(4)})), **SCORED)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (300, {"score": "s", "segment": "id"}, "limit for --segment is 200"),
        (6_000, {"score": "s", "segment": "id"}, "limit for --segment is 200"),
        (300, {"score": "s", "split": "id"}, "limit for --split is 5"),
        (300, {"group_by": "id"}, "looks like an identifier"),
        (120_000, {"group_by": "id"}, "limit of 50,000"),
        (60_000, {"score": "s", "period": "id"}, "60,000 combinations"),
    ],
)
def test_limits(duckdb, rows, options, message):
    query = f"SELECT range AS id, range % 2 AS y, range / 7 AS s FROM range({rows})"
    with pytest.raises(InputError) as raised:
        reportgen.build(query=query, label="y", **options)
    assert message in raised.value.message


@pytest.mark.parametrize(
    ("options", "flag"),
    [
        ({"sheet": "Data"}, "--sheet"),
        ({"encoding": "cp1252"}, "--encoding"),
        ({"separator": ";"}, "--separator"),
        ({"header_row": 2}, "--header-row"),
        ({"engine": "memory"}, "--engine"),
        ({"query": "SELECT 1"}, "--query"),
    ],
)
def test_options_that_cannot_be_served_are_refused_by_name(relation, table, options, flag):
    with pytest.raises(InputError) as raised:
        reportgen.build(relation(table), **PLAIN | options)
    assert flag in raised.value.message


def test_columns_are_inferred_though_the_rows_are_sorted_by_the_label(relation, table):
    ordered = table.sort_values("bought")
    model = reportgen.build(relation(ordered[["bought", "score", "part"]])).input["models"][0]
    assert (model["label_column"], model["score_column"]) == ("bought", "score")
    with pytest.raises(InputError, match="Several columns could be the label"):
        reportgen.build(relation(ordered[["bought", "score", "churned"]]))


@pytest.mark.parametrize(
    "options",
    [
        PLAIN | {"amount": "risk", "action": "approve"},
        {"score": "score", "positives": "events", "total": "count", "amount": "risk", "action": "approve"},
        {"label": "bought", "group_by": "band", "amount": "risk", "action": "approve"},
        {"label": "bought", "score": "grade", "order": "a,c,b"},
        {"label": "bought", "treatment": "arm"},
        {"label": "bought", "features": "risk,region"},
        {"label": "bought", "group_by": "spend", "band": "spend=20,50"},
        PLAIN | {"score": "gappy", "period": "day", "watch": "spend,region,known"},
        PLAIN | {"split": "part", "watch": "day"},
    ],
)
def test_derived_and_further_columns(relation, table, options):
    assert_same_report(relation(table), table, **options)


def test_what_needs_the_rows_has_a_limit(relation, table, monkeypatch):
    monkeypatch.setattr("reportgen.limits.CELLS_FROM_ENGINE", 3_000)
    with pytest.raises(
        InputError, match="needs the rows in memory, and DuckDB hands over at most 1,000 rows"
    ):
        reportgen.build(relation(table), label="bought", features="risk,region")


def test_a_total_among_many_counts_is_found(relation, table):
    counts = table[["score", "events", "count"]]
    with_total = pd.concat([counts, counts.sum().to_frame().T.assign(score=np.nan)])
    report = reportgen.build(relation(with_total), score="score", positives="events", total="count")
    assert [each["reason"] for each in report.input["left_out"]] == ["a totals row"]


def test_a_confidence_is_asked_about(relation, table):
    chance = table["score"]
    saved = table[["bought"]].assign(
        predicted=(chance > 0.5).astype(int), score=np.maximum(chance, 1 - chance)
    )
    with pytest.raises(InputError, match="predicted"):
        reportgen.build(relation(saved), **PLAIN)
    assert_same_report(relation(saved), saved, **PLAIN, predicted="predicted")
