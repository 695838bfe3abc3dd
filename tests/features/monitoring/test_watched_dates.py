"""A watched column of dates is named in dates."""

import numpy as np
import pytest

from tests.support.samples import report_of, scored, text_of

DAYS = (np.datetime64("2024-01-01") + np.arange(100)).astype(str).tolist()


@pytest.mark.parametrize(
    ("before", "after", "band"),
    [
        (DAYS, DAYS[:50] + DAYS[-1:] * 50, "2024-03-31 or later"),
        (DAYS, DAYS[:50] + DAYS[:1] * 50, "before 2024-01-11"),
        (DAYS, DAYS[:50] + DAYS[12:13] * 50, "2024-01-11 to 2024-01-20"),
        (DAYS[:2] * 50, DAYS[:1] * 50 + DAYS[2:4] * 25, "2024-01-02"),
    ],
)
def test_the_band_that_moved_is_named_by_its_days(before, after, band):
    data = scored(2000) | {"m": np.repeat([1, 2], 1000), "d": before * 10 + after * 10}
    assert f"it is {band} for" in text_of(report_of(data, period="m", watch="d"), "input_shift")


def test_the_date_format_needs_no_period():
    data = scored(600) | {"part": ["train", "test"] * 300, "d": ["01/04/2024", "01/05/2024"] * 300}
    report = report_of(data, split="part", watch="d", date_format="%d/%m/%Y")
    assert "it is 2024-04-01 for" in text_of(report, "input_shift")
