"""Stratified folds of counts, for cross-validation without the rows."""

from collections.abc import Iterator, Mapping

import numpy as np

from reportgen.counting.resampling import SEED, effective_rows
from reportgen.counting.tally import AMOUNT_OF, ARMS, NEGATIVES, POSITIVES, Tally, squared
from reportgen.sample import Floats

FOLDS = 5
MOST_DEALT = 5e8  # numpy cannot deal a billion rows; past this, one dealt row stands for several

Sums = Mapping[str, Floats]


def folds_of(sums: Sums) -> Iterator[tuple[Sums, Sums]]:
    """Each fold's training and held-out sums per group."""
    dealt = _dealt(sums)
    for fold in range(FOLDS):
        yield (
            {measure: np.delete(each, fold, axis=0).sum(axis=0) for measure, each in dealt.items()},
            {measure: each[fold] for measure, each in dealt.items()},
        )


def held_out_sums(tally: Tally) -> Iterator[Sums]:
    """Each fold's share of every step of a tally."""
    return (held_out for _, held_out in folds_of(steps_of(tally)))


def steps_of(tally: Tally) -> Sums:
    return {measure: tally.steps(measure) for measure in tally.running}


def _dealt(sums: Sums) -> dict[str, Floats]:
    """Each measure, with a row per fold."""
    generator = np.random.default_rng(SEED)
    dealt: dict[str, Floats] = {}
    for measure in ARMS if ARMS[0] in sums else (POSITIVES, NEGATIVES):
        rows = effective_rows(sums[measure], sums.get(squared(measure), sums[measure]))
        shares = _shares(generator, rows)
        amount = AMOUNT_OF.get(measure, "")
        dealt |= {each: sums[each] * shares for each in (measure, squared(measure), amount) if each in sums}
        if squared(amount) in sums:
            # Rows differ in what they bring, so a fold's amount is not just its share of the sum.
            per_row = np.maximum(rows, 1e-300)
            scatter = np.maximum(sums[squared(amount)] - sums[amount] ** 2 / per_row, 0)
            noise = np.sqrt(shares * scatter) * generator.standard_normal(shares.shape)
            dealt[amount] += noise - shares * noise.sum(axis=0)
    if ARMS[0] in sums:
        dealt |= {POSITIVES: dealt[ARMS[0]] + dealt[ARMS[2]], NEGATIVES: dealt[ARMS[1]] + dealt[ARMS[3]]}
    return dealt


def _shares(generator: np.random.Generator, rows: Floats) -> Floats:
    rows = rows * min(1, MOST_DEALT / max(rows.sum(), 1))
    whole = np.where(rows > 0, np.maximum(np.round(rows), 1), 0).astype(np.int64)
    left, hands = whole.copy(), []
    for folds_left in range(FOLDS, 0, -1):
        hands.append(generator.multivariate_hypergeometric(left, int(left.sum()) // folds_left))
        left -= hands[-1]
    return np.array(hands) / np.maximum(whole, 1)
