"""Do intervals and tests hold when the same accounts come back every month? Simulates from a known truth.

Run `python -m benchmarks.repeated_ids [RUNS]`.
"""

import sys
from functools import cache

import numpy as np

from benchmarks.timing import print_header, print_row
from reportgen.core.resampling import percentile_interval, redraw
from reportgen.core.sources import MemorySource
from reportgen.core.statistics import Z_95, Rates, auc_interval
from reportgen.core.tally import AS_COUNTED, POSITIVES
from reportgen.core.thinning import Request
from reportgen.dataset import Dataset, Model, Origin, Roles, Sample, Scoring

DEPTH = np.array([0.1])
FIGURES = ("A winner is named", "AUC", "Top-decile gain", "Decile rates", "Gain difference")


def panel(random, accounts, months):
    """Two equally good models. Each account keeps its scores and its risk, and each month is a new draw."""
    signal = random.normal(size=accounts)
    risk = 1 / (1 + np.exp(6 - 6 * signal))
    account = np.tile(np.arange(accounts), months)
    scores = tuple((signal + random.normal(size=accounts))[account] for _ in range(2))
    return account, scores, random.random(len(account)) < risk[account]


def source_of(scores, positive, cluster=None, **columns):
    models = tuple(Model(f"m{number}", f"m{number}", "y", "1") for number in range(len(scores)))
    sample, rows = Sample(scores, (positive,) * len(scores), cluster=cluster, **columns), len(positive)
    return MemorySource(
        Dataset(Origin("simulated", None, rows, rows, Scoring("all", "", rows, {})), models, Roles(), sample)
    )


def _ranked(source, model):
    edges = np.arange(1, 11) / 10 * source.origin.rows_used
    return source.rank(model, None, lambda _: Request(200, positions=edges, slices=150)), edges


@cache
def _truth():
    counted, edges = _ranked(source_of(*panel(np.random.default_rng(0), 4_000_000, 1)[1:]), 0)
    positives = counted.tally.between(POSITIVES, edges)
    return counted.statistics.auc, positives[0] / positives.sum(), positives / edges[0]


def outcomes(accounts, months, runs, *, by_id):
    """How often a winner is named, and how often each interval holds the truth."""
    random, (auc, gain, rates), found = np.random.default_rng([accounts, months]), _truth(), []
    for _ in range(runs):
        account, scores, positive = panel(random, accounts, months)
        source = source_of(scores, positive, account if by_id else None)
        (first, edges), (second, _) = _ranked(source, 0), _ranked(source, 1)
        paired = source.compare(None, AS_COUNTED, dict.fromkeys((0, 1), DEPTH[0]))
        lead = abs(first.statistics.auc - second.statistics.auc)
        gains = [
            each.share_at(each.responses, DEPTH)
            for each in (redraw(first.slices, AS_COUNTED), *paired.redraw(0, 1, len(account), None))
        ]
        intervals = (
            (auc, auc_interval(first.statistics.auc, first.statistics.auc_variance)),
            (gain, percentile_interval(gains[0])),
            (rates, Rates.of_bins(first.tally, edges).wilson()),
            (0, percentile_interval(gains[1] - gains[2])),
        )
        found.append(
            [lead > Z_95 * np.sqrt(paired.auc_difference_variance(0, 1))]
            + [np.mean((low <= truth) & (truth <= high)) for truth, (low, high) in intervals]
        )
    return np.mean(found, axis=0)


if __name__ == "__main__":
    print_header("Accounts x months", "With ids", *FIGURES)
    for shape in ((100, 12), (300, 12), (5000, 6)):
        for by_id in (False, True):
            shares = outcomes(*shape, int(sys.argv[1]) if sys.argv[1:] else 1000, by_id=by_id)
            print_row(
                "{:,} x {}".format(*shape), "yes" if by_id else "no", *(f"{each:.1%}" for each in shares)
            )
