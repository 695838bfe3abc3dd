"""The checks of a table in DuckDB are those of the same table in memory."""

import pytest

import reportgen
from tests.reading.engines.comparing import PRICED, assert_same_report

CASES = {
    "missing scores and outcomes": {
        "score": "gappy",
        "label": "known",
        "period": "day",
        "watch": "spend,region",
    },
    "splits, bands and a true rate": {
        "split": "part",
        "edges": "0.1,0.3,2",
        "base_rate": 0.05,
        "weight": "weight",
    },
    "grades": {"score": "grade", "order": "c,a,b", "label": "churned", "period": "day", "segment": "region"},
}


@pytest.mark.parametrize("name", CASES)
def test_the_same_checks(name, table, relation):
    assert_same_report(relation(table), table, **PRICED | CASES[name])


def test_the_same_comparison_with_an_earlier_report(table, relation, tmp_path):
    reportgen.build(table[:2000], **PRICED).to_excel(earlier := tmp_path / "last.xlsx")
    assert_same_report(relation(table), table, **PRICED, previous=earlier)
