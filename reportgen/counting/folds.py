"""Deals counts into folds for cross-validation, without needing the rows behind them."""

from collections.abc import Iterator, Mapping

import numpy as np

from reportgen.counting.resampling import SEED, effective_rows
from reportgen.counting.tally import AMOUNT_OF, ARMS, NEGATIVES, POSITIVES, Tally, squared
from reportgen.sample import Floats, Integers

FOLDS = 5
MOST_DEALT = 5e8  # numpy cannot deal a billion rows; past this, one dealt row stands for several
TREATED, CONTROL = "treated_", "control_"  # before a measure's name, as in "treated_amount"

Sums = Mapping[str, Floats]


def arm_sums(sums: Sums, arm: str) -> Sums:
    """Return the sums of the TREATED or the CONTROL rows, under the usual names, such as POSITIVES."""
    return {name.removeprefix(arm): each for name, each in sums.items() if name.startswith(arm)}


def folds_of(sums: Sums, repeat: int = 0) -> Iterator[tuple[Sums, Sums]]:
    """Yield each fold's training and held-out sums per group. Each `repeat` deals the rows differently."""
    return training_and_held_out(_deal_rows(sums, repeat))


def training_and_held_out(by_fold: Sums) -> Iterator[tuple[Sums, Sums]]:
    """Yield the sums of the other folds and of the fold itself, from arrays that have a row for each fold."""
    for fold in range(FOLDS):
        yield (
            {measure: np.delete(each, fold, axis=0).sum(axis=0) for measure, each in by_fold.items()},
            {measure: each[fold] for measure, each in by_fold.items()},
        )


def held_out_sums(tally: Tally, repeat: int = 0) -> Iterator[Sums]:
    """Yield each fold's part of every step of a tally. Each `repeat` deals the rows differently.

    Where ids repeat, all the rows of one id go to one fold. Sums by id are kept only for the resampling
    slices, so the tally should then be `TallyAndStatistics.slices`, or some of its rows.
    """
    if tally.clusters is None:
        by_fold = _deal_rows(steps_of(tally), repeat)
    else:
        by_fold = _deal_clusters(tally, tally.clusters, repeat)
    return (held_out for _, held_out in training_and_held_out(by_fold))


def steps_of(tally: Tally) -> Sums:
    """Return what each row of a tally adds to each of its running totals."""
    return {measure: tally.steps(measure) for measure in tally.running}


def cluster_folds(positives: Floats, negatives: Floats, repeat: int = 0) -> Integers:
    """Return a fold for each cluster of rows, so that clusters with either class are spread evenly."""
    shuffled = np.random.default_rng(SEED + repeat).permutation(len(positives))
    classes = np.sign(positives) - np.sign(negatives)  # 1: only positives, 0: both, -1: only negatives
    folds = np.empty(len(positives), np.intp)
    folds[shuffled[np.argsort(classes[shuffled], kind="stable")]] = np.arange(len(positives)) % FOLDS
    return folds


def _deal_clusters(tally: Tally, clusters: Sums, repeat: int) -> dict[str, Floats]:
    """Deal whole clusters into folds, and return each measure's steps with a row for each fold."""
    folds = cluster_folds(clusters[POSITIVES].sum(axis=0), clusters[NEGATIVES].sum(axis=0), repeat)
    slice_ends = np.append(0, (clusters[POSITIVES] + clusters[NEGATIVES]).sum(axis=1).cumsum())

    def steps(by_slice: Floats) -> Floats:
        running = np.interp(tally.contacts(), slice_ends, np.append(0, by_slice.cumsum()))
        return np.asarray(np.diff(running, prepend=0.0))

    dealt = {
        measure: np.array([steps(sums[:, folds == fold].sum(axis=1)) for fold in range(FOLDS)])
        for measure, sums in clusters.items()
    }
    for measure in (POSITIVES, NEGATIVES, *ARMS):
        if squared(measure) in tally:
            shares = dealt[measure] / np.maximum(tally.steps(measure), 1e-300)
            dealt[squared(measure)] = tally.steps(squared(measure)) * shares.clip(0, 1)
    return dealt


def _deal_rows(sums: Sums, repeat: int) -> dict[str, Floats]:
    """Deal the counted rows into folds at random, and return each measure with a row for each fold."""
    generator = np.random.default_rng(SEED + repeat)
    if ARMS[0] not in sums:
        return _deal_classes(generator, sums)
    arms = {arm: _deal_classes(generator, arm_sums(sums, arm)) for arm in (TREATED, CONTROL)}
    dealt = {arm + name: each for arm, by_fold in arms.items() for name, each in by_fold.items()}
    return dealt | {name: each + arms[CONTROL][name] for name, each in arms[TREATED].items()}


def _deal_classes(generator: np.random.Generator, sums: Sums) -> dict[str, Floats]:
    dealt: dict[str, Floats] = {}
    for measure in (POSITIVES, NEGATIVES):
        rows = effective_rows(sums[measure], sums.get(squared(measure), sums[measure]))
        shares = _shares(generator, rows)
        amount = AMOUNT_OF[measure]
        names = (measure, squared(measure), amount, squared(amount))
        dealt |= {each: sums[each] * shares for each in names if each in sums}
        if squared(amount) in sums:
            # Rows differ in what they bring, so a fold's amount is not just its share of the sum.
            per_row = np.maximum(rows, 1e-300)
            scatter = np.maximum(sums[squared(amount)] - sums[amount] ** 2 / per_row, 0)
            noise = np.sqrt(shares * scatter) * generator.standard_normal(shares.shape)
            dealt[amount] += noise - shares * noise.sum(axis=0)
    return dealt


def _shares(generator: np.random.Generator, rows: Floats) -> Floats:
    """Deal rows at random into folds of equal size, and return each fold's share of each group."""
    rows = rows * min(1, MOST_DEALT / max(rows.sum(), 1))
    whole = np.where(rows > 0, np.maximum(np.round(rows), 1), 0).astype(np.int64)
    left, hands = whole.copy(), []
    for folds_left in range(FOLDS, 0, -1):
        hands.append(generator.multivariate_hypergeometric(left, int(left.sum()) // folds_left))
        left -= hands[-1]
    return np.array(hands) / np.maximum(whole, 1)
