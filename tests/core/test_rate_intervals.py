"""The rates at the cutoff come with intervals, and a target says how far off it may be next time."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import binomtest

from tests.support.samples import first, from_counts, report_of, tiles_of

ROWS = from_counts((2, 60, 140), (1, 24, 776))
APPROVE = {"action": "approve", "threshold": 2}
BOUNDS = ["rate_low", "rate_high", "bad_rate_low", "bad_rate_high"]


def wilson(positives, rows):
    return list(binomtest(positives, rows).proportion_ci(method="wilson"))


def bounds_of(data, **options):
    return first(report_of(data, **APPROVE, **options), "decision")[BOUNDS].tolist()


def test_the_intervals_are_wilsons_and_stand_on_their_tiles():
    assert bounds_of(ROWS) == approx(wilson(60, 200) + wilson(24, 800))
    assert tiles_of(report_of(ROWS, **APPROVE))[1].note.value == "Likely between 2.0% and 4.4%."
    reviewed = report_of(ROWS, action="review", threshold=2)
    assert tiles_of(reviewed)[1].note.value == "Likely between 24.1% and 36.7%."


def test_large_weights_and_a_population_add_no_evidence():
    assert bounds_of(ROWS | {"w": np.full(1000, 37.5)}, weight="w", population=1e6) == approx(bounds_of(ROWS))


def test_copies_of_one_id_add_no_evidence():
    months = np.repeat([f"2026-0{month}" for month in range(1, 7)], 1000)
    data = {"y": ROWS["y"] * 6, "s": ROWS["s"] * 6, "id": list(range(1000)) * 6, "month": months}
    assert bounds_of(data, id="id", period="month") == approx(bounds_of(ROWS), rel=0.01)


def test_under_a_true_base_rate_the_intervals_match_fresh_samples():
    random = np.random.default_rng(0)
    tpr, fpr = (random.binomial(rows, share, 20_000) / rows for rows, share in ((400, 0.6), (600, 0.1)))
    precision = 0.02 * tpr / (0.02 * tpr + 0.98 * fpr)
    bad_rate = 0.02 * (1 - tpr) / (0.02 * (1 - tpr) + 0.98 * (1 - fpr))
    expected = np.percentile([precision, bad_rate], [2.5, 97.5], axis=1).T.ravel()
    assert bounds_of(from_counts((2, 240, 60), (1, 160, 540)), base_rate=0.02) == approx(expected, rel=0.03)


@pytest.mark.parametrize("hold_back", [None, 0.2])
def test_on_a_list_the_interval_matches_fresh_samples_and_fresh_outcomes(hold_back, tmp_path):
    pd.DataFrame({"s": [3] * 100 + [2] * 900 + [1] * 500}).to_csv(tmp_path / "list.csv", index=False)
    data = from_counts((3, 400, 400), (2, 60, 140), (1, 24, 776))
    row = first(report_of(data, threshold=2, contacts=tmp_path / "list.csv", hold_back=hold_back), "decision")
    random, contacted = np.random.default_rng(0), np.array([100, 900]) * (1 - (hold_back or 0))
    rates = random.beta([400, 60], [400, 140], (20_000, 2))
    found = random.binomial(contacted.astype(int), rates).sum(axis=1) / contacted.sum()
    assert [row.rate_low, row.rate_high] == approx(np.percentile(found, [2.5, 97.5]), abs=0.007)


@pytest.mark.parametrize(
    ("options", "name", "counts", "verdict"),
    [
        ({"action": "approve", "max_bad_rate": 0.03}, "bad rate", (12, 400), "3% may be missed"),
        ({"action": "approve", "max_bad_rate": 0.08}, "bad rate", (12, 400), "8% should be met"),
        ({"min_precision": 0.25}, "hit rate", (30, 100), "25% may be missed"),
        ({"min_recall": 0.5}, "share caught", (30, 42), "50% should be met"),
        ({"max_fpr": 0.16}, "false alarm rate", (70, 458), "16% may be missed"),
    ],
)
def test_a_target_says_how_far_off_it_may_be(options, name, counts, verdict):
    """The next batch varies as much as this one did, which is like having half the rows."""
    low, high = (f"{100 * each:.1f}".removesuffix(".0") for each in wilson(*counts))
    text = f"Next time, the {name} is likely to be between {low}% and {high}%, so the target of {verdict}."
    assert text in repr(report_of(ROWS, **options))
