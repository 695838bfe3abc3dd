"""The contact list."""

import csv
import io
from pathlib import Path

import pytest

from reportgen import InputError
from tests.support import office
from tests.support.gallery import noise
from tests.support.samples import EXAMPLES, from_counts, grouped, report_of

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
        ["id", "s", "note", "rank", "bin"],
        ["009", "0.95", "NA", "1", "1"],
        ["011", "0.6", "", "2", "1"],
        ["007", "0.50", "a, b", "3", "2"],
    ]
    assert "3 of 4 rows: those with s >= 0.5." in report.contacts.message
    assert "1 row left out" in report.contacts.message


def test_a_limit_cuts_the_list_not_the_threshold(listing):
    path = listing("s\n" + "0.5\n" * 3 + "0.2\n")
    assert report_of(PAST, contacts=path, capacity=10, **PRICES).contacts.counts["selected"] == 3
    assert (
        report_of(PAST, contacts=path, budget=2.5, population=1e6, **PRICES).contacts.counts["selected"] == 2
    )
    assert rows_of(report_of(PAST, contacts=path, cost=9, value=4)) == [["s", "rank", "bin"]]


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
    assert header == ["'=head", "s", "rank", "contact_rank", "bin"]
    assert [row[0] for row in rows] == ["'=1+1", "'@x", "+44 20 79", "'-2+A3"]
    assert [row[2] for row in rows] == ["-5", "-1,5", "-", "é"]
    assert report.contacts.counts["cells_guarded"] == 4


def test_groups_and_unseen_groups(listing):
    counts = {"a": (30, 20), "b": (5, 45)}
    report = grouped(counts, contacts=listing("g\nb\n A \nnew\n"), depth=1)
    assert [row[0] for row in rows_of(report)[1:]] == [" A ", "new", "b"]
    assert report.contacts.counts["unseen_group_rows"] == 1
    assert len(rows_of(grouped(counts, contacts=listing("g\nb\na\nnew\n"), **PRICES))) == 2


def test_a_flattering_ranking_is_said_to_be_first(listing):
    message = noise(contacts=listing("g\n1\n2\n"), cost=1, value=5).contacts.message
    assert message.startswith("Expect less than the in-sample figures") and "the profit -" in message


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
    message = report_of(PAST, contacts=listing("s\n0.001\n0.005\n"), **PRICES).contacts.message
    assert "0% of the list passes, against 50% of the data" in message
    message = report_of(PAST, contacts=listing("s\n10\n50\n90\n"), depth=1, **PRICES).contacts.message
    assert "the best stop is the top 50%" in message
