from functools import cache

import pytest

from tests.figures.expecting import COLUMN_ORACLES, agrees, is_undefined, load
from tests.support.gallery import GALLERY, built

pytestmark = pytest.mark.xdist_group("figures")
load("columns")
CHECKS = [(oracle, case) for oracle in COLUMN_ORACLES for case in oracle.cases]


@cache
def answers(oracle, case):
    return [(row, oracle.work(case, row)) for row in case.tables[oracle.subject]]


@pytest.mark.parametrize(
    ("oracle", "case"), CHECKS, ids=[f"{each.subject}-{each.work.__name__}-{case}" for each, case in CHECKS]
)
def test_the_columns_hold_what_the_oracle_works_out(oracle, case):
    assert any(expected for _, expected in answers(oracle, case))
    wrong = [
        f"row {number}, {column}: {row.get(column, 'no such column')} is published, {value} expected"
        for number, (row, expected) in enumerate(answers(oracle, case))
        for column, value in expected.items()
        if column not in row or not agrees(row[column], value)
    ]
    assert not wrong, "\n".join(wrong[:20])


def test_every_public_column_has_an_oracle():
    checked = {
        (oracle.subject, column)
        for oracle, case in CHECKS
        for _, expected in answers(oracle, case)
        for column, value in expected.items()
        if not is_undefined(value)
    }
    reports = [*map(built, GALLERY), *{case.report for _, case in CHECKS}]
    published = {(table, column) for report in reports for table, column in figures_of(report)}
    assert not sorted(published - checked), "Add an oracle in tests/figures/columns/ for each of these."


def figures_of(report):
    """The columns, without those that only say which row it is and without the user's own."""
    for table, rows in report.to_dict()["tables"].items():
        columns = [column for column in next(iter(rows), ()) if column not in ("model", "split")]
        if table == "groups":
            counts = ("positives", "treated_positives", "treated", "rows")
            own = columns[: min(columns.index(each) for each in counts if each in columns)]
            columns = [column for column in columns if column not in own or column in ("rule", "condition")]
        yield from ((table, column) for column in columns)
