"""A score of grades works with a contact list and with outcomes in a second file."""

import pytest

import reportgen

SCORED = {"id": list(range(8)), "grade": list("AAABBBCC")}
OUTCOMES = {"id": list(range(8)), "y": [1, 1, 0, 1, 0, 0, 0, 0]}
GRADED = {"label": "y", "score": "grade", "order": "A,B,C", "threshold": "B"}


def test_grades_select_from_a_list(save):
    path = save("name,grade\nAnn,C\nBob,A\nCy,B\nDi,C\n")
    report = reportgen.build(SCORED | OUTCOMES, **GRADED, contacts=path)
    lines = report.contacts.files["-contacts.csv"].decode().splitlines()
    assert [line.split(",")[0] for line in lines[1:]] == ["Bob", "Cy"]


def test_grades_are_joined_to_their_outcomes():
    report = reportgen.build(SCORED, **GRADED, id="id", outcomes=OUTCOMES)
    assert report.tables["bins"]["positives"].tolist() == [2, 1, 0]
    assert report.tables["summary"].loc[0, "auc"] == pytest.approx(0.8)
