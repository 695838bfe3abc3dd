"""Without --label, a column of counts is not taken for the label."""

import pytest

from reportgen import InputError
from tests.reading.support import read


@pytest.mark.parametrize(
    ("bads", "total", "baseline"),
    [
        ([30, 15, 5], [100, 100, 100], [1, 1, 1]),
        ([30, 15, 5], [101, 100, 100], [0.33, 0.67, 1]),
        ([30, 15, 5], [101, 100, 100], [1, 1, 1]),
        ([3, 2, 1], [101, 100, 99], [1, 1, 1]),
        ([7, 2, 2], [90, 100, 120], [0.33, 0.67, 1]),
        ([1, 1, 0], [100, 100, 100], [0.33, 0.67, 1]),
        ([30, 15, 5], [100, 100, 100], [1, 0, 0]),
    ],
)
def test_a_table_of_counts_is_recognised(bads, total, baseline):
    table = {"decile": [1, 2, 3], "baseline": baseline, "bads": bads, "total": total}
    with pytest.raises(InputError, match="--positives 'bads' --total 'total'"):
        read(table, score="decile")


def test_a_short_table_of_single_cases_keeps_its_label():
    table = {"decile": [1, 1, 2, 2], "visits": [2, 5, 3, 9], "total": [20, 70, 40, 10]}
    assert read(table | {"bad": [1, 0, 1, 0]}, score="decile").models[0].label_column == "bad"
    for name, values in (("state", ["won", "lost"]), ("class", [1, 2])):
        with pytest.raises(InputError, match="which value is positive"):
            read(table | {name: values * 2}, score="decile")
