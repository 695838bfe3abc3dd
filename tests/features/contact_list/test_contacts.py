"""The contact list."""

import csv
import io
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from reportgen import InputError
from reportgen.features.contact_list.plan import ListScores
from tests.support import office
from tests.support.gallery import noise
from tests.support.samples import (
    EXAMPLES,
    codes,
    first,
    from_counts,
    front_charts,
    grouped,
    report_of,
    scored,
    text_of,
)

# At a cost of 1 and a value of 4, scores of 0.5 and more pay.
PAST = from_counts((0.9, 30, 20), (0.5, 15, 35), (0.1, 5, 95))
PRICES = {"cost": 1, "value": 4}


@pytest.fixture
def listing(tmp_path):
    def write(text):
        (tmp_path / "new.csv").write_text(text, encoding="utf-8")
        return tmp_path / "new.csv"

    return write


def rows_of(report, delimiter=","):
    return list(
        csv.reader(io.StringIO(report.contacts.csv.decode("utf-8-sig"), newline=""), delimiter=delimiter)
    )


def test_rows_that_pass_come_best_first_and_as_they_were(listing):
    path = listing('id,s,note\n007,0.50,"a, b"\n008,0.49,x\n009,0.95,NA\n010,,gone\n011,0.6,\n')
    report = report_of(PAST, contacts=path, bins=2, **PRICES)
    assert rows_of(report) == [
        ["id", "s", "note", "rank", "bin", "expected_rate"],
        ["009", "0.95", "NA", "1", "1", "0.6"],
        ["011", "0.6", "", "2", "1", "0.3"],
        ["007", "0.50", "a, b", "3", "2", "0.3"],
    ]
    assert "3 of 4 rows: those with s >= 0.5." in report.contacts.message
    assert "1 row left out" in report.contacts.message


def test_a_limit_cuts_the_list_not_the_threshold(listing):
    path = listing("s\n" + "0.5\n" * 3 + "0.2\n")
    assert report_of(PAST, contacts=path, capacity=10, **PRICES).contacts.counts["selected"] == 3
    assert (
        report_of(PAST, contacts=path, budget=2.5, population=1e6, **PRICES).contacts.counts["selected"] == 2
    )
    assert rows_of(report_of(PAST, contacts=path, cost=9, value=4)) == [["s", "rank", "bin", "expected_rate"]]


def test_ties_are_taken_at_random_but_repeatably(listing):
    path = listing("id,s\n" + "".join(f"{at},0.7\n" for at in range(100)))
    report, again = (report_of(PAST, contacts=path, depth=0.29) for _ in range(2))
    taken = [int(row[0]) for row in rows_of(report)[1:]]
    assert len(taken) == 29 and 35 < sum(taken) / 29 < 65 and rows_of(again) == rows_of(report)
    assert "Of the 100 tied at the cutoff, 29 were taken" in report.contacts.message


def test_low_scores_first(listing):
    past = from_counts((500, 30, 20), (600, 15, 35), (700, 5, 95))
    report = report_of(past, direction="low", contacts=listing("s\n650\n600\n480\n"), **PRICES)
    assert [row[0] for row in rows_of(report)] == ["s", "480", "600"]


def test_formulas_are_disarmed_and_counted(listing):
    path = listing("=head;s;rank\n=1+1;0,9;-5\n@x;0,8;-1,5\n+44 20 79;0,7;-\n-2+A3;0,6;é\n")
    report = report_of(PAST, contacts=path, depth=1)
    header, *rows = rows_of(report, ";")
    assert header == ["'=head", "s", "rank", "contact_rank", "bin", "expected_rate"]
    assert [row[-1] for row in rows] == ["0,6", "0,3", "0,3", "0,3"]
    assert [row[0] for row in rows] == ["'=1+1", "'@x", "+44 20 79", "'-2+A3"]
    assert [row[2] for row in rows] == ["-5", "-1,5", "-", "é"]
    assert report.contacts.counts["cells_guarded"] == 4


def test_groups_and_unseen_groups(listing):
    counts = {"a": (30, 20), "b": (5, 45)}
    report = grouped(counts, contacts=listing("g\nb\n A \nnew\n"), depth=1)
    assert [row[0] for row in rows_of(report)[1:]] == [" A ", "new", "b"]
    assert report.contacts.counts["unseen_group_rows"] == 1
    assert len(rows_of(grouped(counts, contacts=listing("g\nb\na\nnew\n"), **PRICES))) == 2


def test_advice_not_to_act_gives_an_empty_list_and_says_why(listing):
    report = noise(contacts=listing("g\n" + "\n".join(map(str, range(500)))), cost=1, value=5)
    assert report.headline.startswith("Contact nobody: ") and "luck" in report.headline
    assert report.contacts.message == f"The contact list is empty. {report.headline}"
    assert len(rows_of(report)) == 1
    assert first(report, "decision")[["contacts", "profit", "profit_expected"]].tolist() == [0, 0, 0]


@pytest.mark.parametrize("limit", [{"capacity": 200}, {"budget": 200}, {"budget": 200.5, "capacity": 300}])
def test_the_control_group_uses_up_no_capacity_or_budget(limit, listing):
    path = scores_file(listing, np.linspace(0.5, 0.9, 1000))
    report = report_of(PAST, contacts=path, hold_back="10%", **limit, **PRICES)
    assert first(report, "decision")[["contacts", "spend", "held_back"]].tolist() == [200, 200, 22]
    assert len(rows_of(report)) == 1 + 200
    assert len(report.contacts.files["-control.csv"].splitlines()) == 1 + 22


def test_the_profit_curve_of_a_list_leaves_out_the_control_group(listing):
    path = scores_file(listing, [0.9] * 100 + [0.5] * 100 + [0.1] * 200)
    report = report_of(PAST, contacts=path, hold_back="10%", **PRICES)
    curve = next(chart for chart in front_charts(report) if "Profit" in chart.y.title).series[0]
    # The three scores earn 1.4, 0.2 and -0.8 a row, and nine in ten of their rows are contacted.
    assert np.unique(curve.y.value.round(6)) == pytest.approx([0, 126, 144])


def test_a_returned_workbook_drives_the_list(run):
    columns = (
        EXAMPLES / "campaign.csv",
        "--label",
        "responded",
        "--score",
        "old_model",
        "--score",
        "new_model",
    )
    run(*columns, "--max-thresholds", 2, "--out", "sent")
    typed = {"cost_per_contact": 2, "value_per_response": 30, "budget": 100, "chosen_model": "new_model"}
    office.edited("sent.xlsx", "returned.xlsx", **typed)
    result = run(
        *columns, "--settings", "returned.xlsx", "--contacts", EXAMPLES / "prospects.csv", "--out", "r"
    )
    assert "The contact list has 50 of 2,000 rows" in result.stdout
    with (EXAMPLES / "prospects.csv").open() as file:
        best = sorted((row["new_model"] for row in csv.DictReader(file)), key=float, reverse=True)[:50]
    assert [line.split(",")[2] for line in Path("r-contacts.csv").read_text().splitlines()[1:]] == best


def test_scores_on_another_scale(listing):
    with pytest.raises(InputError, match="on the same scale"):
        report_of(PAST, contacts=listing("s\n10\n50\n90\n"), **PRICES)
    report = report_of(PAST, contacts=listing("s\n0.001\n0.005\n"), **PRICES)
    assert "0% of the list passes, against 50% of the data" in text_of(report, "list_differs")
    assert report.headline == "Contact nobody: no row on the list passes the cutoff."


def scores_file(listing, scores):
    return listing("id,s\n" + "".join(f"{at},{score}\n" for at, score in enumerate(scores)))


@pytest.mark.parametrize(
    "options",
    [
        {"cost": 5, "value": 60, "budget": 5000},
        {"cost": 1, "value": 8},
        {"cost": 1, "value": 8, "depth": 0.0731},
        {"capacity": 123},
        {"min_recall": 0.55},
        {"threshold": 1.2345},
    ],
)
def test_the_report_is_the_plan_for_the_list(options, listing):
    data, new = scored(6000), scored(9000, base_rate=0.2, seed=1)["s"]
    report = report_of(data, contacts=scores_file(listing, new), max_thresholds=50, **options)
    plan, listed = first(report, "decision"), np.array([float(row[1]) for row in rows_of(report)[1:]])
    assert plan.contacts == len(listed) == (new >= float(plan.rule.removeprefix("s >= "))).sum()
    assert report.headline.startswith(f"Contact {len(listed):,} of the 9,000 rows on the list")
    chances = 1 / (1 + 9 * np.exp(0.5 - listed))  # by Bayes' rule, at the data's base rate
    assert plan.positives == pytest.approx(chances.sum(), rel=0.15)
    if "budget" in options:
        assert (plan.contacts, plan.spend) == (1000, 5000) and "The budget is 5,000" in repr(report)


@pytest.mark.parametrize("single_in", ["data", "list"])
def test_float32_scores_keep_the_tie_at_the_cutoff(single_in, listing):
    scores = np.array([0.9] * 50 + [0.7] * 50 + [0.1] * 100)
    single = scores.astype(np.float32).astype(float)
    for threshold in (0.7, 0.3):  # one rounds down as a float32, the other up
        past, new = (
            np.where(scores == 0.7, np.float32(threshold) if each is single else threshold, each)
            for each in ((single, scores) if single_in == "data" else (scores, single))
        )
        report = report_of({"y": PAST["y"], "s": past}, contacts=scores_file(listing, new), **PRICES)
        assert report.contacts.counts["selected"] == 100
        assert (new >= float(first(report, "decision").rule.removeprefix("s >= "))).sum() == 100


def test_a_random_control_group_goes_to_a_file_of_its_own(listing):
    path = scores_file(listing, np.linspace(0.5, 0.9, 1000))
    report, again = (report_of(PAST, contacts=path, hold_back="10%", **PRICES) for _ in range(2))
    contacts, control = (
        [int(line.split(",")[0]) for line in report.contacts.files[name].decode().splitlines()[1:]]
        for name in ("-contacts.csv", "-control.csv")
    )
    assert sorted(contacts + control) == list(range(1000)) and len(control) == 100
    assert 420 < np.mean(control) < 580 and again.contacts.files == report.contacts.files
    assert first(report, "decision").spend == 900 and "a difference of 13.5 percentage points" in repr(report)


def test_under_approve_the_list_says_that_it_holds_the_declined(listing):
    report = report_of(PAST, contacts=listing("s\n0.9\n0.2\n0.6\n"), good_profit=1, bad_loss=4)
    assert [(row[0], row[-2]) for row in rows_of(report)] == [
        ("s", "decision"),
        ("0.9", "decline"),
        ("0.6", "decline"),
    ]
    assert report.headline.startswith("Approve 1 of the 3 rows on the list")


def test_models_are_compared_in_the_data_because_a_cold_list_flatters_the_noisier(listing):
    random = np.random.default_rng(0)

    def people(rows, shift):
        merit = random.normal(shift, 1, rows)
        y = random.random(rows) < 1 / (1 + np.exp(2.6 - 1.2 * merit))
        return {"y": y, "old": merit + random.normal(0, 1.5, rows), "new": merit}

    cold = people(3000, -1)
    path = listing("old,new\n" + "".join(f"{a},{b}\n" for a, b in zip(cold["old"], cold["new"], strict=True)))
    report = report_of(people(8000, 0), score=["old", "new"], contacts=path, depth=0.3, cost=2, value=30)
    assert "Ranked by new" in report.headline and "curves_cross" not in codes(report)


def test_a_target_that_the_list_misses_is_said_first(listing):
    options = {"action": "approve", "max_bad_rate": 0.14}
    riskier = report_of(PAST, contacts=listing("s\n" + "0.5\n" * 9 + "0.1\n"), **options)
    assert text_of(riskier, "target_not_met") == (
        "This cutoff gives a bad rate of 14% or less only in the data. On the list, expect 27.5%, so set a "
        "stricter target."
    )
    assert riskier.headline.startswith("This cutoff")
    assert "target_not_met" not in codes(report_of(PAST, contacts=listing("s\n0.5\n0.1\n0.1\n"), **options))


@pytest.mark.parametrize("high_is_best", [True, False])
def test_a_shorter_list_is_the_start_of_a_longer_one(high_is_best):
    scores = np.random.default_rng(3).choice([np.nan, -1.5, 0, 0.25, 7], 500)
    listed = ListScores.ranked(scores, SimpleNamespace(scores=np.array([0.1]), high_is_best=high_is_best))
    everyone = listed.best_rows(len(listed))
    assert scores[everyone].tolist() == sorted(scores[~np.isnan(scores)], reverse=high_is_best)
    assert len(set(everyone)) == len(everyone) and (np.diff(everyone[:50]) < 0).any()
    for count in (0, 1, 50, 251):
        assert listed.best_rows(count).tolist() == everyone[:count].tolist()
