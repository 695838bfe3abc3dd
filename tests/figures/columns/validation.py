"""The validator's table, and the tests of calibration."""

import numpy as np
from scipy.stats import beta

from tests.figures.cases import CLASSES, CORRECTED, MODELS, RESPONSES, SCORED, WEIGHTED
from tests.figures.columns.bins import bin_of
from tests.figures.expecting import column_oracle
from tests.figures.ranked import ratio

CALIBRATED = (SCORED, WEIGHTED, CORRECTED, MODELS, CLASSES)


@column_oracle("bins", *RESPONSES)
def odds_and_ks(case, row):
    inside, so_far = bin_of(case, row)
    return {
        "negatives": inside.negatives,
        "odds": ratio(inside.negatives, inside.positives),
        "fpr": so_far.fpr,
        "ks": abs(so_far.tpr - so_far.fpr),
    }


def ks_peak(ranked):
    return next(step for step in ranked.steps if abs(step.tpr - step.fpr) > ranked.ks - 1e-12)


@column_oracle("summary", *RESPONSES)
def ks_threshold(case, row):
    return {"ks_threshold": ks_peak(case.ranked(row)).last_score}


def corrected(ranked):
    """Bayes' rule: the odds are multiplied by the true odds over the sample's."""
    sampled, true = ranked.y.mean(), ranked.true_rate
    odds = ranked.score / (1 - ranked.score) * (true / (1 - true)) / (sampled / (1 - sampled))
    return odds / (1 + odds)


def tested(selection):
    ranked = selection.of
    readings = [ranked.score, *([corrected(ranked)] if ranked.true_rate else [])]
    nearest = min(readings, key=lambda each: abs(ranked.everyone.total(each - ranked.y)))
    expected, rows = selection.total(nearest), selection.effective_rows
    below = beta.cdf(
        expected / selection.rows, selection.rate * rows + 0.5, (1 - selection.rate) * rows + 0.5
    )
    return {"expected_positives": expected, "jeffreys_p": below}


@column_oracle("summary", *CALIBRATED)
def overall(case, row):
    return {} if row.get("split") == "train" else tested(case.ranked(row).everyone)


@column_oracle("calibration", *CALIBRATED)
def by_bin(case, row):
    inside, _ = bin_of(case, row)
    peers = case.rows_of("calibration", model=row.get("model"))
    below = np.array([tested(bin_of(case, each)[0])["jeffreys_p"] for each in peers])
    both_sides, mine = 2 * np.minimum(below, 1 - below), peers.index(row)
    # Holm's steps: each smaller p-value must pass too, against the number of bins still untested.
    fails = all(p * np.sum(both_sides >= p) < 0.05 for p in both_sides if p <= both_sides[mine])
    verdict = "Fits" if not fails else "Too low" if below[mine] < 0.5 else "Too high"
    figures = {"positives": inside.positives, "verdict": verdict, **tested(inside)}
    if inside.of.true_rate:
        figures["predicted_corrected"] = inside.total(corrected(inside.of)) / inside.rows
    return figures
