import pytest

from reportgen.errors import InputError
from tests.reading.support import scored


def periods(texts, **options):
    columns = {"y": [0, 1] * len(texts), "s": [0.5] * 2 * len(texts), "t": texts * 2}
    return list(scored(columns, period="t", **options).sample.period.values)


@pytest.mark.parametrize(
    "texts",
    [
        ["2024-03-04", "2023-12-31"],
        ["2024-03-04T10:30:00Z", "2023-12-31 23:59:59.5+01:00"],
        ["04/03/2024", "31/12/2023"],
        ["3/4/2024 1:05 PM", "12/31/2023 11:00 AM"],
        ["04.03.24", "31.12.23"],
        ["Monday, March 4th, 2024", "31-Dec-23"],
        ["04MAR2024:10:30:00", "31DEC2023:00:00:00"],
        ["Mar-24", "Dec-23"],
        ["März 2024", "Dez. 2023"],
        ["03/2024", "12/2023"],
        ["2024M03", "2023M12"],
        [202403, 202312],
        [20240304, 20231231],
        [45355, 45291.5],
    ],
)
def test_spellings_of_a_date(texts):
    assert periods(texts) == ["2023-12", "2024-03"]


@pytest.mark.parametrize(
    ("texts", "unit", "names"),
    [
        (["2024-01-31", "2024-12-30"], "week", ["2024-W05", "2025-W01"]),
        (["2024-01-31", "2024-02-01"], "day", ["2024-01-31", "2024-02-01"]),
        (["2024-01-31", "2024-03", "2024-Q2"], "quarter", ["2024-Q1", "2024-Q2"]),
        (["2024-01-31", "2023-03"], "year", ["2023", "2024"]),
        (["Q1 2024", "2023Q4", "2Q24"], "month", ["2023-Q4", "2024-Q1", "2024-Q2"]),
        (["2024-W10", "2024-W9"], "month", ["2024-W09", "2024-W10"]),
        (["oct", "feb", "FEB", "feb", "may"], "month", ["feb", "may", "oct"]),
        ([10, 2, 1], "month", ["1", "2", "10"]),
        (["wave 10", "wave 9"], "month", ["wave 9", "wave 10"]),
        (["2024-H1", "2023-H2"], "month", ["2023-H2", "2024-H1"]),
        ([2024, 2023], "month", ["2023", "2024"]),
    ],
)
def test_units_and_order(texts, unit, names):
    assert periods(texts, period_unit=unit) == names


@pytest.mark.parametrize("texts", [["24-03-04", "24-03-15"], ["15-Mar", "20-Apr"]])
def test_a_day_is_not_taken_for_a_year(texts):
    with pytest.raises(InputError, match="--date-format"):
        periods(texts)


def test_a_date_format_need_not_mention_the_time():
    for date_format in ("%d/%m/%Y", "%d/%m/%Y %H:%M"):
        assert periods(["01/02/2024 10:30"], date_format=date_format) == ["2024-02"]


def test_day_and_month_are_never_guessed():
    texts = ["01/02/2024", "01/03/2024"]
    with pytest.raises(InputError, match=r"Row 1, column 't'.*--date-format"):
        periods(texts)
    assert periods(texts, date_format="%d/%m/%Y") == ["2024-02", "2024-03"]
    assert periods(texts, date_format="%m/%d/%Y") == ["2024-01"]


@pytest.mark.parametrize(
    ("texts", "options"),
    [
        (["2024-01-05", "soon"], {}),
        (["2024-01-05", "2024-02-30"], {}),
        (["2024-01", "2024-Q2"], {}),
        (["1.2.2024", "x"], {"date_format": "%d.%m.%Y"}),
    ],
)
def test_an_unreadable_period_names_its_row(texts, options):
    with pytest.raises(InputError, match="Row 2, column 't'"):
        periods(texts, **options)
