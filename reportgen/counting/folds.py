"""Stratified folds of group counts, for cross-validation without the rows."""

from collections.abc import Iterator, Mapping

import numpy as np

from reportgen.counting.resampling import SEED, effective_rows
from reportgen.counting.tally import AMOUNT, NEGATIVES, POSITIVES, squared
from reportgen.sample import Floats

FOLDS = 5
MOST_DEALT = 5e8  # numpy cannot deal a billion rows; past this, one dealt row stands for several

Sums = Mapping[str, Floats]


def folds_of(sums: Sums) -> Iterator[tuple[Sums, Sums]]:
    """Each fold's training and held-out sums per group."""
    generator = np.random.default_rng(SEED)
    shares = {}
    for measure in (POSITIVES, NEGATIVES):
        rows = effective_rows(sums[measure], sums.get(squared(measure), sums[measure]))
        rows = rows * min(1, MOST_DEALT / rows.sum())
        whole = np.where(rows > 0, np.maximum(np.round(rows), 1), 0).astype(np.int64)
        left, dealt = whole.copy(), []
        for folds_left in range(FOLDS, 0, -1):
            dealt.append(generator.multivariate_hypergeometric(left, int(left.sum()) // folds_left))
            left -= dealt[-1]
        shares[measure] = np.array(dealt) / np.maximum(whole, 1)
    followers = {AMOUNT: POSITIVES, squared(POSITIVES): POSITIVES, squared(NEGATIVES): NEGATIVES}
    shares |= {measure: shares[leader] for measure, leader in followers.items() if measure in sums}
    for fold in range(FOLDS):
        yield (
            {measure: sums[measure] * (1 - share[fold]) for measure, share in shares.items()},
            {measure: sums[measure] * share[fold] for measure, share in shares.items()},
        )
