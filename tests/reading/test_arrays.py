import numpy as np
import pandas as pd
import polars as pl
import pytest

from reportgen import build
from reportgen.errors import InputError
from reportgen.reading.arrays import read_arrays

SCORES = [0.9, 0.4, 0.2]


@pytest.mark.parametrize(
    "make", [list, np.array, pd.Series, pl.Series, lambda cells: np.array(cells)[:, None]]
)
@pytest.mark.parametrize("labels", [[1, 0, 1], [True, False, True], [1.0, 0.0, 1.0], ["Yes", "no", "y"]])
def test_containers_and_labels(make, labels):
    sample = read_arrays(make(labels), make(SCORES), make([1, 2, 3]))
    assert (sample.positive[0].tolist(), sample.scores[0].tolist()) == ([True, False, True], SCORES)
    assert (sample.weight.tolist(), sample.weight_squared.tolist()) == ([1, 2, 3], [1, 4, 9])


def test_clean_scores_are_not_copied():
    scores = np.array(SCORES)
    assert read_arrays(np.array([1, 0, 1]), scores).scores[0] is scores


@pytest.mark.parametrize(
    ("labels", "positive", "score"),
    [([1, 0], None, 0.8), ([1, 0], 0, 0.2), (["stay", "churn"], "churn", 0.2), ([10, 9], 10, 0.8)],
)
def test_predict_proba_columns_follow_the_sorted_classes(labels, positive, score):
    assert read_arrays(labels, [[0.2, 0.8], [0.6, 0.4]], pos_label=positive).scores[0][0] == score


@pytest.mark.parametrize(
    ("labels", "scores"),
    [
        ([1, 0, None], SCORES),
        ([1, 0, np.nan], SCORES),
        (pd.array([True, False, pd.NA]), SCORES),
        (pl.Series(["yes", "no", None]), SCORES),
        ([1, 0, 1], [0.9, 0.4, None]),
        ([1, 0, 1], np.ma.array(SCORES, mask=[0, 0, 1])),
    ],
)
def test_missing_rows_are_left_out_with_a_warning(labels, scores):
    with pytest.warns(UserWarning, match="1 row left out"):
        assert read_arrays(labels, scores).scores[0].tolist() == SCORES[:2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2, 2], SCORES), "pos_label"),
        (([1, 0, 7], SCORES), "Row 3 of y_true"),
        (([0, 0, 0], SCORES), "only one class"),
        (([1, 0, 0], SCORES, [0, 1, 1]), "only one class"),
        (([1, 0, 0], SCORES, [1, -1, 1]), "Row 2 of sample_weight"),
        (([1, 0], SCORES), "2 values and y_score has 3"),
        (([1, 0], [0.1, np.inf]), "Row 2 of y_score"),
        (([1, 0], [0.1, "high"]), "Row 2 of y_score"),
        (([1, 0], [2**60, 2**60 + 1]), "too large"),
        (([1, 0], np.ones((2, 3))), "shape"),
        (([], []), "empty"),
    ],
)
def test_bad_arrays(arguments, message):
    with pytest.raises(InputError, match=message):
        read_arrays(*arguments)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    ("labels", "positive", "titles"),
    [
        (["bad", "good"], "bad", ["good", "bad"]),
        (["bad", "good"], "bad", ["P(Good)", "P(Bad)"]),
        (["churn", "no churn"], "churn", ["p_no_churn", "p_churn"]),
        (["good", "bad"], "good", ["p0", "p1"]),
        ([True, False], None, ["prob_no", "prob_yes"]),
        ([0, 1], 0, ["1", "0"]),
        ([2, 1], 2, ["0", "1"]),
    ],
)
def test_named_probability_columns_go_by_their_names(frame, labels, positive, titles):
    scores = frame(dict(zip(titles, [[0.1, 0.8], [0.9, 0.2]], strict=True)))
    assert read_arrays(labels, scores, pos_label=positive).scores[0].tolist() == [0.9, 0.2]


def test_probability_columns_named_after_neither_class_are_refused():
    with pytest.raises(InputError, match="neither is named after the positive class '1'"):
        read_arrays([1, 0], pd.DataFrame({"bad": [0.9, 0.2], "good": [0.1, 0.8]}))


def test_series_with_one_index_in_two_orders_are_refused():
    labels, scores = pd.Series([1, 0, 0], index=[7, 8, 9]), pd.Series([0.9, 0.1, 0.5], index=[7, 8, 9])
    with pytest.raises(InputError, match=r"y_score.reindex\(y_true.index\)"):
        read_arrays(labels, scores.sort_values())
    with pytest.raises(InputError, match="sample_weight"):
        read_arrays(labels, scores, scores.sort_values())
    for options in ({"score": scores.sort_values()}, {"score": scores, "weight": scores.sort_values()}):
        with pytest.raises(InputError, match="different orders"):
            build(label=labels, **options)
    assert read_arrays(labels, scores.reset_index(drop=True)).scores[0].tolist() == [0.9, 0.1, 0.5]
