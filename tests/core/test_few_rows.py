"""A handful of rows proves nothing, however neatly they fall."""

import numpy as np
import pytest

from tests.support.samples import codes, first, report_of, text_of


def perfect_against_constant(positives, negatives, **options):
    y = np.repeat([1, 0], [positives, negatives])
    data = {"y": y, "s": np.linspace(1, 0, len(y)), "flat": np.ones(len(y))}
    return report_of(data, score=["s", "flat"], **options)


@pytest.mark.parametrize("options", [{}, {"cost": 1, "value": 5}, {"capacity": 2}])
@pytest.mark.parametrize("rows", [(2, 4), (1, 5), (9, 300), (300, 4)])
def test_few_rows_cannot_tell_two_models_apart(rows, options):
    report = perfect_against_constant(*rows, **options)
    assert "better_model" not in codes(report)
    assert "too few rows to tell" in text_of(report, "too_close_to_call")
    pair = first(report, "comparison")
    assert pair[["p_value", "auc_difference_low", "gain_difference_low"]].isna().all()
    assert "is better" not in pair.verdict + pair.verdict_at_stop


def test_a_perfect_score_on_enough_rows_wins_but_is_not_certain():
    report = perfect_against_constant(10, 10)
    # Of the 184,756 ways to place 10 positives among 20 rows, two are as extreme.
    assert first(report, "comparison").p_value == pytest.approx(2 / 184_756, rel=0.5)
    assert "better_model" in codes(report)


def test_a_few_ids_with_many_rows_are_still_few():
    y = np.tile([1, 1, 0, 0, 0, 0], 12)
    data = {"y": y, "s": y, "flat": y * 0, "who": np.tile(range(6), 12), "m": np.repeat(range(1, 13), 6)}
    assert "better_model" not in codes(report_of(data, score=["s", "flat"], id="who", period="m"))


@pytest.mark.parametrize("over", ["split", "period"])
def test_six_rows_show_no_decay(over):
    names = ["train", "test"] if over == "split" else [1, 2]
    data = {"y": [1, 1, 0, 0, 0, 0] * 2, "s": [6, 5, 4, 3, 2, 1] + [3] * 6, "part": np.repeat(names, 6)}
    assert not {"overfit", "ranking_decay"} & set(codes(report_of(data, **{over: "part"})))
