"""The scorers agree with the report, and work inside scikit-learn."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.tree import DecisionTreeClassifier

from reportgen import InputError, gain_score, lift_score, profit_score
from reportgen.core import sorting as chunks
from tests.support.samples import first, report_of, scored


@pytest.mark.parametrize("chunk_rows", [64, chunks.CHUNK_ROWS])
@pytest.mark.parametrize("decimals", [None, 0])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("direction", ["high", "low"])
def test_each_scorer_gives_the_figure_in_the_report(
    monkeypatch, chunk_rows, decimals, is_weighted, direction
):
    data = scored(900, separation=1 if direction == "high" else -1, decimals=decimals)
    weights = np.random.default_rng(1).integers(0, 5, 900) / 3 if is_weighted else None
    shared = {"sample_weight": weights, "direction": direction}
    top, priced = report_of(data, depth=0.137, **shared), report_of(data, cost=1, value=7, **shared)
    monkeypatch.setattr(chunks, "CHUNK_ROWS", chunk_rows)
    y, s, expected = data["y"], data["s"], first(top, "chosen_depth")
    assert gain_score(y, s, depth=0.137, **shared) == pytest.approx(expected.gain)
    assert lift_score(y, s, depth="13.7%", **shared) == pytest.approx(expected.cumulative_lift)
    assert profit_score(y, s, cost=1, value=7, **shared) == pytest.approx(first(priced, "decision").profit)


def test_by_hand():
    y, s = [1, 0, 1, 0, 0], [3, 2, 2, 2, 1]
    assert gain_score(y, s, depth=0.4) == pytest.approx((1 + 1 / 3) / 2)  # one of the three tied rows
    assert gain_score(y, s, depth=1) == 1
    assert profit_score(y, s, cost=1, value=2) == 1  # the tie costs 3 and earns 2
    assert profit_score(y, s, cost=3, value=2) == 0
    assert type(lift_score(y, s)) is type(profit_score(y, s, cost=1, value=9)) is float


@pytest.mark.parametrize("wrap", [np.array, pd.Series, lambda cells: pd.Series(cells, dtype="string")])
def test_text_labels_with_a_gap_or_a_third_class(wrap):
    assert gain_score(wrap(["b", "a", "c", "a"]), [4, 3, 2, 1], depth=0.5, pos_label="a") == 0.5
    with pytest.warns(UserWarning, match="1 row left out"):
        assert gain_score(wrap([None, "a", "b"]), [4, 3, 2], depth=0.5, pos_label="a") == 1


@pytest.mark.parametrize(
    ("scorer", "options", "message"),
    [
        (gain_score, {"depth": 10}, "depth= needs a share"),
        (lift_score, {"depth": 0}, "depth= needs a share"),
        (profit_score, {"cost": -1, "value": 1}, "cost= needs a number"),
        (profit_score, {"cost": 1, "value": None}, "value= needs a number"),
    ],
)
def test_bad_numbers_are_refused(scorer, options, message):
    with pytest.raises(InputError, match=message):
        scorer([1, 0], [2, 1], **options)


@pytest.fixture
def churn():
    random = np.random.default_rng(0)
    x = random.normal(size=(600, 2))
    return x, np.where(x[:, 0] + random.normal(size=600) > 1, "churn", "stay"), random.random(600) + 0.1


@pytest.mark.parametrize("method", ["predict_proba", "decision_function"])
def test_cross_validate_with_text_labels_weights_and_two_jobs(churn, method):
    x, y, weights = churn
    shared = {"response_method": method, "pos_label": "churn"}
    with sklearn.config_context(enable_metadata_routing=True):
        scoring = {
            "gain": make_scorer(gain_score, depth=0.2, **shared).set_score_request(sample_weight=True),
            "profit": make_scorer(profit_score, cost=1, value=3, **shared).set_score_request(
                sample_weight=True
            ),
        }
        model, folds = LogisticRegression().set_fit_request(sample_weight=False), list(KFold(2).split(x))
        found = cross_validate(
            model, x, y, scoring=scoring, cv=folds, n_jobs=2, params={"sample_weight": weights}
        )
    for fold, (train, test) in enumerate(folds):
        scores = LogisticRegression().fit(x[train], y[train]).predict_proba(x[test])[:, 0]
        data = {"y": y[test] == "churn", "s": scores}
        report = report_of(data, sample_weight=weights[test], cost=1, value=3)
        assert found["test_gain"][fold] == pytest.approx(report.tables["bins"].gain[1])
        assert found["test_profit"][fold] == pytest.approx(first(report, "decision").profit)


def test_a_grid_search_picks_the_model_that_ranks(churn):
    x, y, _ = churn
    scoring = make_scorer(lift_score, response_method="predict_proba", pos_label="churn")
    trees = {"min_samples_leaf": [600, 40]}  # the first cannot split at all
    search = GridSearchCV(DecisionTreeClassifier(), trees, scoring=scoring, error_score="raise").fit(x, y)
    assert search.best_params_ == {"min_samples_leaf": 40}
    assert search.cv_results_["mean_test_score"][0] == pytest.approx(1)


def test_a_scorer_imports_no_large_library():
    script = "import sys, reportgen; reportgen.lift_score([1, 0], [2, 1]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"sklearn", "matplotlib", "pandas", "polars"} & set(loaded.stdout.split())
