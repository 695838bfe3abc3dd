"""Redraws a tally's counts for the bootstrap, and deals them into folds for cross-validation."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from reportgen.core.sorting import CLUSTER, POSITIVE, WEIGHT, RowArrays, SortedChunk, sums_by
from reportgen.core.statistics import ALPHA, placements
from reportgen.core.tally import (
    AMOUNT,
    AMOUNT_OF,
    ARM_PREFIXES,
    ARMS,
    EXTRA_AMOUNT,
    EXTRA_RESPONSES,
    NEGATIVE_AMOUNT,
    NEGATIVES,
    POSITIVES,
    ByClass,
    Tally,
    extra_curves,
    judged_qini,
    squared,
)
from reportgen.dataset import Floats, Integers

# Variances where ids repeat.
# The rows of one id are not independent, so a variance must come from sums by id. Ids are put into a fixed
# number of buckets to keep those sums small. Buckets are as independent as ids are, so this adds a little
# noise to a variance and no bias.

BUCKETS = 2048


@dataclass(frozen=True)
class ClusterSums:
    """This holds sums with a column for each bucket of ids."""

    # Each measure has a row for each slice of the ranking, starting with the slice numbered `first`.
    cells: Mapping[str, Floats]
    placements: Floats  # These weighted sums have a row for the positives and one for the negatives.
    first: int = 0

    def influence(self) -> Floats:
        """Return how much each bucket raises or lowers the AUC."""
        counts = np.array([self.cells[name].sum(axis=0) for name in (POSITIVES, NEGATIVES)])
        totals = counts.sum(axis=1, keepdims=True)
        with np.errstate(invalid="ignore", divide="ignore"):
            auc = self.placements[0].sum() / totals[0]
            return np.asarray(((self.placements - auc * counts) / totals).sum(axis=0))


def auc_variance(influence: Floats) -> float:
    """Return the variance of one AUC, or of a difference. With one row for each id, it is DeLong's."""
    buckets = len(influence)
    return float(np.square(influence).sum()) * buckets / (buckets - 1) if buckets > 1 else math.nan


def placed_rows(chunk: SortedChunk) -> Floats:
    """Return each row's placement: the share of the other class that it is rightly ranked against."""
    bounds, corners, positives = chunk.bounds, chunk.corners, chunk.positive_places
    if not all(ByClass.of(bounds.totals)):
        return np.zeros(len(chunk))
    beats, beaten = placements(chunk.tally(corners), bounds.before, bounds.totals)
    placed = np.repeat(beaten, sizes := np.diff(corners, prepend=-1))
    # Without ties each positive is a corner.
    untied = chunk.scores == len(chunk)
    placed[positives] = beats[chunk.rows[POSITIVE][corners]] if untied else np.repeat(beats, sizes)[positives]
    return placed


def slice_of_rows(chunk: SortedChunk, last_keys: Floats) -> Integers:
    """Return the slice that each row is in, given the last key of each slice."""
    sizes = np.diff(np.searchsorted(chunk.keys, last_keys, side="right"), prepend=0)
    return np.repeat(np.arange(len(last_keys), dtype=np.int16), sizes)


def cluster_sums(last_keys: Floats, chunk: SortedChunk) -> ClusterSums:
    return sums_by_cluster(chunk.rows, placed_rows(chunk), slice_of_rows(chunk, last_keys))


def sums_by_cluster(rows: RowArrays, placed: Floats, slices: Integers) -> ClusterSums:
    bucket, first = _buckets(rows[CLUSTER]), int(slices.min())
    span = int(slices.max()) - first + 1
    sums = sums_by(rows, (slices - first).astype(np.intp) * BUCKETS + bucket, span * BUCKETS)
    squares = set(map(squared, sums))
    weighted = placed * rows[WEIGHT] if WEIGHT in rows else placed
    return ClusterSums(
        {measure: each.reshape(span, BUCKETS) for measure, each in sums.items() if measure not in squares},
        np.bincount(bucket + BUCKETS * ~rows[POSITIVE], weighted, 2 * BUCKETS)
        .astype(float)
        .reshape(2, BUCKETS),
        first,
    )


def _buckets(codes: Integers) -> Integers:
    """Return each id's bucket. The first ids get one each, and the rest are hashed, as neighbours may be
    alike.
    """
    wide = codes.astype(np.int64).view(np.uint64)
    mixed = wide * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(32)
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    return np.where(wide < BUCKETS, wide, (mixed >> np.uint64(32)) % np.uint64(BUCKETS)).astype(np.intp)


def added_clusters(pieces: Iterable[ClusterSums], slices: int) -> ClusterSums:
    cells: dict[str, Floats] = {}
    placed = np.zeros((2, BUCKETS))
    for piece in pieces:
        placed += piece.placements
        for measure, sums in piece.cells.items():
            if measure not in cells:
                cells[measure] = np.zeros((slices, BUCKETS))
            cells[measure][piece.first : piece.first + len(sums)] += sums
    return ClusterSums(cells, placed)


def merged_clusters(pieces: Iterable[ClusterSums], slices: int) -> ClusterSums:
    """Add up the whole ranking's sums, and drop the empty buckets."""
    whole = added_clusters(pieces, slices)
    filled = np.flatnonzero((whole.cells[POSITIVES] + whole.cells[NEGATIVES]).any(axis=0))
    return ClusterSums(
        {name: each[:, filled] for name, each in whole.cells.items()}, whole.placements[:, filled]
    )


# This bootstrap redraws a tally's counts in place of its rows, so its cost does not grow with the rows.
# Giving every row a Poisson(1) multiplicity makes a slice of n rows a Poisson(n) count.

DRAWS = 1000
SEED = 20_240_229


@dataclass(frozen=True)
class Draws:
    """Each array holds running totals with a row per draw, scaled to the sample's own size."""

    depth: Floats
    responses: Floats
    amount: Floats | None = None
    qini: Floats | None = None

    def at(self, curve: Floats, depths: Floats) -> Floats:
        """Read each draw's curve at the same depths."""
        # Laid end to end, all the draws are one curve, and need one call.
        shift = 2.0 * np.arange(len(curve))[:, None]
        x = np.hstack((shift, self.depth + shift))
        y = np.hstack((np.zeros_like(shift), curve))
        return np.interp(depths + shift, x.ravel(), y.ravel())

    def share_at(self, curve: Floats, depths: Floats) -> Floats:
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.at(curve, depths) / curve[:, -1:]


def redraw_cells(cells: Mapping[str, Floats]) -> dict[str, Floats]:
    """Draw new sums for the same cells, with a row per draw."""
    generator = np.random.default_rng(SEED)
    drawn = {}
    for measure in ARMS if ARMS[0] in cells else (POSITIVES, NEGATIVES):
        sums = cells[measure]
        rows = effective_rows(sums, cells.get(squared(measure), sums))
        counts = generator.poisson(rows, (DRAWS, len(rows)))
        drawn[measure] = counts * _ratio(sums, rows)
        if (amount := AMOUNT_OF.get(measure, "")) in cells:
            # Part of a cell's variance is how many rows it has, and the rest is how much each brings.
            each = _ratio(cells[amount], rows)
            scatter = np.maximum(_ratio(cells[squared(amount)], rows) - each**2, 0)
            noise = generator.standard_normal(counts.shape)
            drawn[amount] = counts * each + np.sqrt(counts * scatter) * noise
    return drawn


def redraw_clusters(cells: Mapping[str, Floats]) -> dict[str, Floats]:
    """Draw new sums for the same slices, with a row per draw. A cluster is drawn with all of its rows."""
    return {measure: (sums @ _times_drawn()[: sums.shape[1]]).T for measure, sums in cells.items()}


@cache
def _times_drawn() -> Floats:
    return np.random.default_rng(SEED).poisson(1, (BUCKETS, DRAWS)).astype(float)


def effective_rows(sums: Floats, squares: Floats) -> Floats:
    # Rounded, so that the order and the scale of the weights cannot steer the generator.
    return np.round(_ratio(sums**2, squares), 5)


def accumulate(drawn: Mapping[str, Floats], size: float, weights: ByClass, base_rate: float | None) -> Draws:
    """Turn drawn slices, best first, into curves. With a true base rate, every draw is reweighted to it."""
    running = {measure: np.cumsum(sums, axis=1) for measure, sums in drawn.items()}
    if ARMS[0] in running:
        contacts = np.sum([running[arm] for arm in ARMS], axis=0)
        scale = _ratio(size, contacts[:, -1:])
        extra = {name: each * scale for name, each in extra_curves(running).items()}
        return Draws(
            _depth(contacts), extra[EXTRA_RESPONSES], extra.get(EXTRA_AMOUNT), judged_qini(running) * scale
        )
    positives, negatives = running[POSITIVES], running[NEGATIVES]
    per_positive, per_negative = np.array(weights)[:, None, None]
    if base_rate is not None:
        per_positive = _ratio(base_rate, positives[:, -1:])
        per_negative = _ratio(1 - base_rate, negatives[:, -1:])
    contacts = positives * per_positive + negatives * per_negative
    scale = per_positive * _ratio(size, contacts[:, -1:])
    amount = running[AMOUNT] * scale if AMOUNT in running else None
    if amount is not None and NEGATIVE_AMOUNT in running:
        amount += running[NEGATIVE_AMOUNT] * (per_negative * _ratio(size, contacts[:, -1:]))
    return Draws(_depth(contacts), positives * scale, amount)


def redraw(tally: Tally, weights: ByClass, base_rate: float | None = None) -> Draws:
    if tally.clusters is None:
        drawn = redraw_cells({measure: tally.steps(measure) for measure in tally.running})
    else:
        drawn = redraw_clusters(tally.clusters)
    return accumulate(drawn, float(np.dot(tally.totals, weights)), weights, base_rate)


def percentile_interval(drawn: Floats) -> tuple[Floats, Floats]:
    """Return the middle 95% of each column's draws, leaving out the draws in which it is undefined."""
    ordered = np.sort(np.where(np.isfinite(drawn), drawn, np.nan), axis=0)
    last = np.maximum(np.isfinite(ordered).sum(axis=0) - 1, 0)
    trimmed = np.floor(last * ALPHA / 2).astype(np.intp)
    columns = np.arange(ordered.shape[1])
    return ordered[trimmed, columns], ordered[last - trimmed, columns]


def large_amounts(slices: Tally, weights: ByClass) -> Floats:
    """Estimate the largest amount in each slice, with a row for each class that has amounts.

    A tally keeps only sums. The sum of squares over the sum is close to the largest amount when one amount
    dwarfs the others, which is the case that matters.
    """
    rows = []
    for name, weight in zip((POSITIVES, NEGATIVES), weights, strict=True):
        if (amount := AMOUNT_OF[name]) in slices:
            sums, squares = slices.steps(amount), np.abs(slices.steps(squared(amount)))
            most = np.sqrt(squares)  # This limit matters when gains and losses cancel in the sum.
            rows.append(np.clip(_ratio(squares, sums), -most, most) * weight)
    return np.array(rows)


def _depth(contacts: Floats) -> Floats:
    return _ratio(contacts, contacts[:, -1:])


def _ratio(top: Floats | float, bottom: Floats) -> Floats:
    """Divide, and return 0 where the divisor is 0."""
    return np.asarray(top / np.where(bottom == 0, np.inf, bottom))


# Folds for cross-validation, which are dealt from counts and need no rows

FOLDS = 5
MOST_DEALT = 5e8  # numpy cannot deal a billion rows; past this, one dealt row stands for several
TREATED, CONTROL = ARM_PREFIXES  # before a measure's name, as in "treated_amount"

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
