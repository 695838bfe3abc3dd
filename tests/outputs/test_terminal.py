"""What the terminal prints."""

import numpy as np

from tests.support.samples import report_of, scored, text_of


def test_the_leading_cause_of_a_drift_is_said_once():
    data = scored(4000) | {"m": np.repeat([1, 2], 2000)}
    report = report_of(data | {"s": data["s"] + data["m"]}, period="m", slides=True)
    cause = text_of(report, "score_shift")
    assert cause in text_of(report, "drift")
    assert str(report).count(cause[:25]) == 1
    assert sum(cause in block.text.value for block in report.description.slides[-1].blocks) == 1
