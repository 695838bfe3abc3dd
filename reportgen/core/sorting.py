"""Sorts rows by their scores, and hands them on in chunks that hold whole ties."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby, pairwise
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from reportgen.core.tally import (
    AMOUNT,
    AMOUNT_OF,
    ARM_PREFIXES,
    AS_COUNTED,
    NEGATIVES,
    POSITIVES,
    REACH,
    ByClass,
    Sums,
    Tally,
    distinct,
    ranges,
    squared,
)
from reportgen.core.thinning import Request, RequestPlan
from reportgen.dataset import Flags, Floats, Integers, Sample

# Working on long columns in blocks, in several threads.
# Intermediate results for one block take little memory and stay in the processor's cache.

Task = TypeVar("Task")
Result = TypeVar("Result")
BLOCK_ROWS = 1 << 16
BLOCKS_WORTH_THREADS = 16


def in_parallel(work: Callable[[Task], Result], tasks: Sequence[Task], rows: int) -> Iterator[Result]:
    """Do the work for each task, and yield the results in the order of the tasks.

    Threads are used only if `rows`, the total over all the tasks, is large enough to repay them.
    """
    if rows <= BLOCKS_WORTH_THREADS * BLOCK_ROWS or len(tasks) < 2:
        yield from map(work, tasks)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        yield from pool.map(work, tasks)


def each_block(rows: int, work: Callable[[slice], Result]) -> list[Result]:
    """Call `work` with each block of row numbers, and return the results in order."""
    blocks = [slice(start, min(start + BLOCK_ROWS, rows)) for start in range(0, max(rows, 1), BLOCK_ROWS)]
    return list(in_parallel(work, blocks, rows))


# The columns that counting needs, and their sums

RowArrays = Mapping[str, NDArray[Any]]

KEY = "sort_key"  # The best score has the lowest key.
POSITIVE, TREATED = "positive", "treated"
WEIGHT = "weight"  # This column is absent if each row counts once.
SIGNED_AMOUNT = "signed_amount"  # This replaces AMOUNT if negatives have amounts too.
CLUSTER = "cluster"
ADDITIVE = tuple(name(column) for column in (WEIGHT, AMOUNT, SIGNED_AMOUNT) for name in (str, squared))


def rows_of(sample: Sample) -> RowArrays:
    """Return the sample's columns, except for the sort key. The label is the first model's."""
    amount = SIGNED_AMOUNT if sample.negatives_have_amounts else AMOUNT
    columns = {
        POSITIVE: sample.positive[0] if sample.positive else np.ones(len(sample.scores[0]), dtype=bool),
        TREATED: sample.treated,
        WEIGHT: sample.weight,
        squared(WEIGHT): sample.weight_squared,
        amount: sample.amount,
        squared(amount): sample.amount_squared,
        CLUSTER: sample.cluster,
    }
    return {name: values for name, values in columns.items() if values is not None}


def flipped(values: Floats, high_is_best: bool) -> Floats:
    """Turn scores into ascending sort keys, or keys back into scores. Either way, -0.0 becomes 0.0."""
    return 0.0 - values if high_is_best else values + 0.0


def taken(rows: RowArrays, places: slice | Integers) -> dict[str, NDArray[Any]]:
    """Return the rows at these places."""
    if isinstance(places, slice):
        return {name: values[places] for name, values in rows.items()}
    return {name: values.take(places) for name, values in rows.items()}


def are_plain_counts(rows: RowArrays) -> bool:
    """Return whether the rows have no weights, amounts or arms."""
    return rows.keys().isdisjoint((TREATED, *ADDITIVE))


def steps_of(rows: RowArrays, *, of_class: bool) -> dict[str, Floats]:
    """Return what each row adds to each measure of the positives or, if `of_class` is false, of the
    negatives.
    """
    count = POSITIVES if of_class else NEGATIVES
    belongs = rows[POSITIVE] if of_class else ~rows[POSITIVE]
    steps = {count: belongs * rows[WEIGHT] if WEIGHT in rows else belongs.astype(float)}
    if squared(WEIGHT) in rows:
        steps[squared(count)] = belongs * rows[squared(WEIGHT)]
    amount = AMOUNT if of_class and AMOUNT in rows else SIGNED_AMOUNT
    if amount in rows:
        steps[AMOUNT_OF[count]] = belongs * rows[amount]
        steps[squared(AMOUNT_OF[count])] = belongs * rows[squared(amount)]
    if TREATED in rows:
        arms = zip(ARM_PREFIXES, (rows[TREATED], ~rows[TREATED]), strict=True)
        steps |= {arm + name: each * is_in_arm for arm, is_in_arm in arms for name, each in steps.items()}
    return steps


def _every_step(rows: RowArrays) -> dict[str, Floats]:
    return steps_of(rows, of_class=True) | steps_of(rows, of_class=False)


def sums_of(rows: RowArrays) -> Sums:
    """Return each measure's total over the rows."""
    if are_plain_counts(rows):
        positives = float(np.count_nonzero(rows[POSITIVE]))
        return {POSITIVES: positives, NEGATIVES: len(rows[POSITIVE]) - positives}
    return {measure: float(steps.sum()) for measure, steps in _every_step(rows).items()}


def sums_by(rows: RowArrays, cell: Integers, cells: int) -> dict[str, Floats]:
    """Return each measure's sum in each cell, given the number of the cell that each row is in."""
    flags = [name for name in (POSITIVE, TREATED) if name in rows]
    kinds = np.arange(cells << len(flags))
    kind = cell.astype(np.min_scalar_type(-len(kinds)))
    for name in flags:
        kind <<= 1
        kind |= rows[name]
    merged: dict[str, NDArray[Any]] = {name: kinds >> bit & 1 == 1 for bit, name in enumerate(flags[::-1])}
    for name in {WEIGHT} | rows.keys() & set(ADDITIVE):
        merged[name] = np.bincount(kind, rows.get(name), len(kinds)).astype(float)
    return {measure: steps.reshape(cells, -1).sum(axis=1) for measure, steps in _every_step(merged).items()}


# A stable sort that is several times faster than `numpy.argsort(kind="stable")`

MAGNITUDE = np.iinfo(np.int64).max  # This mask has every bit of a float except its sign.


def in_order(scores: Floats, high_is_best: bool = False) -> tuple[Integers, Floats]:
    """Return the row numbers from the best score to the worst, and their sort keys. Ties keep their order.

    Sorting values is far faster than argsort, so each row's number is stored in the last bits of its key
    before sorting. The few rows whose keys differed only in those bits are then sorted again.
    """
    row_mask = (1 << max(len(scores) - 1, 1).bit_length()) - 1
    order, keys = np.empty(len(scores), np.int64), np.empty(len(scores))

    def leading_bits(some_keys: Floats) -> Integers:
        bits = some_keys.view(np.int64) >> 63  # A negative key's other bits count down, so they are inverted.
        bits &= MAGNITUDE
        bits ^= some_keys.view(np.int64)
        bits &= ~row_mask
        return bits

    def pack(block: slice) -> None:
        bits = leading_bits(flipped(scores[block], high_is_best))
        np.bitwise_or(bits, np.arange(block.start, block.stop), out=order[block])

    def unpack(block: slice) -> None:
        order[block] &= row_mask
        keys[block] = flipped(scores.take(order[block]), high_is_best)

    def sort_near_ties(span: slice) -> None:
        some_keys, rows = keys[span], order[span]
        falls = np.flatnonzero(some_keys[1:] < some_keys[:-1])
        if len(falls):
            bits = leading_bits(some_keys)
            out_of_order = distinct(bits[falls])
            starts, ends = (np.searchsorted(bits, out_of_order, side) for side in ("left", "right"))
            places = ranges(starts, ends)
            corrected = places[np.argsort(some_keys[places], kind="stable")]
            rows[places], some_keys[places] = rows[corrected], some_keys[corrected]

    each_block(len(scores), pack)
    order.sort()
    # Each span ends where the leading bits change, so it can be corrected by itself.
    edges = distinct(np.searchsorted(order, order[::BLOCK_ROWS] & ~row_mask), np.array([len(order)]))
    each_block(len(scores), unpack)
    list(in_parallel(sort_near_ties, [slice(*pair) for pair in pairwise(edges)], len(scores)))
    return order, keys


# Where each chunk starts and ends in its ranking


@dataclass(frozen=True)
class Extent:
    """This describes one sorted chunk. Each part, such as a segment, is ranked by itself."""

    part: int
    first_key: float
    rows: int
    sums: Sums


@dataclass(frozen=True)
class ChunkBounds:
    """This holds a chunk's range of keys, and the running totals before it and after it."""

    part: int
    first_key: float
    rows: int
    next_key: float  # This is NaN for the last chunk.
    before: Sums
    after: Sums
    totals: Sums
    high_is_best: bool

    @property
    def is_first(self) -> bool:
        return not any(self.before.values())

    @property
    def is_last(self) -> bool:
        return math.isnan(self.next_key)

    def reaching(self, positions: Floats, weights: ByClass) -> Floats:
        """Return the positions that lie in this chunk, as numbers of contacts from the chunk's start."""
        start, end, everyone = (
            np.dot(ByClass.of(sums), weights) for sums in (self.before, self.after, self.totals)
        )
        reached = positions - REACH * everyone
        return np.asarray(reached[(reached > start) & (reached <= end)] - start)

    def keys_positives_among(self, thresholds: Floats) -> Floats:
        """Return the sort keys of the thresholds whose last selected row is in this chunk."""
        keys = flipped(thresholds, self.high_is_best)
        return keys[(keys >= self.first_key) & ~(keys >= self.next_key)]


def bounds_of(extents: Sequence[Extent], high_is_best: bool) -> list[ChunkBounds]:
    """Return each chunk's bounds, by adding up the sums of the chunks before it in the same part."""
    chunk_bounds = []
    for part, group in groupby(extents, lambda extent: extent.part):
        chunks = list(group)
        keys = [*(chunk.first_key for chunk in chunks), math.nan]
        nothing: Sums = dict.fromkeys(chunks[0].sums, 0.0)
        running = list(accumulate((chunk.sums for chunk in chunks), added, initial=nothing))
        chunk_bounds += [
            ChunkBounds(
                part,
                keys[at],
                chunk.rows,
                keys[at + 1],
                running[at],
                running[at + 1],
                running[-1],
                high_is_best,
            )
            for at, chunk in enumerate(chunks)
        ]
    return chunk_bounds


def added(first: Sums, second: Sums) -> Sums:
    return {measure: first[measure] + second[measure] for measure in first}


# Counting one chunk.
# Memory and the engines only sort rows into chunks, so they all share this counting code.

CHUNK_ROWS = 1 << 18
_SPANS_PER_ROUND = 16


class SortedChunk:
    """A chunk holds consecutive rows of a ranking, best first, and never splits rows that share a score.

    A *place* is a row's number in the chunk. An *end* is the last place of the rows that share a score. If
    too many rows share a score to fit in memory, they form a chunk that arrives in pieces. Each piece then
    gives the tally of the whole chunk.
    """

    def __init__(self, rows: RowArrays, bounds: ChunkBounds) -> None:
        self.rows, self.bounds = rows, bounds
        self.keys: Floats = rows[KEY]

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def is_end(self) -> Flags:
        is_end = np.ones(len(self), dtype=bool)
        np.not_equal(self.keys[1:], self.keys[:-1], out=is_end[:-1])
        return is_end

    @cached_property
    def scores(self) -> int:
        """Return the number of distinct scores."""
        return int(np.count_nonzero(self.is_end))

    @cached_property
    def ends(self) -> Integers:
        return np.flatnonzero(self.is_end)

    @cached_property
    def positive_places(self) -> Integers:
        return np.flatnonzero(self.rows[POSITIVE])

    @cached_property
    def corners(self) -> Integers:
        """Return the ends at which a curve can bend.

        These are the first end, the last end, and the ends on both sides of each score that has a positive.
        Only negatives lie between them, and every curve is straight there. A tally of the corners therefore
        gives the same AUC, KS and hull as the full tally, from far fewer rows.
        """
        if TREATED in self.rows or SIGNED_AMOUNT in self.rows:  # Negatives bend these curves too.
            return self.ends
        holds = self.rows[POSITIVE]
        if self.scores < len(self):
            holds = np.diff(np.cumsum(holds, dtype=np.int32)[self.ends], prepend=0) > 0
        is_corner = holds.copy()
        is_corner[:-1] |= holds[1:]
        is_corner[[0, -1]] = True
        corners = np.flatnonzero(is_corner)
        return corners if self.scores == len(self) else self.ends[corners]

    @cached_property
    def _running(self) -> tuple[dict[str, Floats], dict[str, Floats]]:
        """Return running totals from the chunk's start, first of the positives and then of the negatives.

        The first has an entry after each positive row, and the second has one after every row.
        """
        of_positives = steps_of(taken(self.rows, self.positive_places), of_class=True)
        return (
            {measure: np.cumsum(np.append(0.0, steps)) for measure, steps in of_positives.items()},
            {
                measure: np.cumsum(steps, out=steps)
                for measure, steps in steps_of(self.rows, of_class=False).items()
            },
        )

    def _running_at(self, places: Integers) -> dict[str, Floats]:
        positives: Integers
        if len(places) * 32 < len(self):
            positives = np.searchsorted(self.positive_places, places, side="right")
        else:
            positives = np.cumsum(self.rows[POSITIVE], dtype=np.int32).take(places)
        if are_plain_counts(self.rows):
            return {POSITIVES: positives.astype(float), NEGATIVES: places + 1.0 - positives}
        running = taken(self._running[0], positives) | taken(self._running[1], places)
        return {measure: running[measure] for measure in self.bounds.totals}

    def tally(self, ends: Integers) -> Tally:
        """Return the rows of the whole ranking's tally at these ends, which must be in ascending order."""
        bounds, running = self.bounds, self._running_at(ends)
        for measure, last in self._running_at(np.array([len(self) - 1])).items():
            # Adding in another order rounds differently, so the chunk's own totals are used at its end.
            is_complete = running[measure] == last
            running[measure] += bounds.before[measure]
            np.copyto(running[measure], bounds.after[measure], where=is_complete)
        following = self.keys.take(ends + 1, mode="clip")
        if ends[-1] == len(self) - 1:
            following[-1] = bounds.next_key
        scores, following = (flipped(keys, bounds.high_is_best) for keys in (self.keys.take(ends), following))
        return Tally(scores, following, running, bounds.high_is_best)

    def locate(self, positions: Floats, weights: ByClass) -> Integers:
        """For each position that falls in this chunk, return a place that has its score."""
        reached = self.bounds.reaching(positions, weights)
        if not len(reached) or (WEIGHT not in self.rows and weights == AS_COUNTED):
            return np.asarray(np.ceil(reached) - 1, dtype=np.intp)
        # Each round narrows the search to one of several spans, for every position at once.
        low, span = np.zeros(len(reached), np.intp), len(self)
        while span > 1:
            span = -(-span // _SPANS_PER_ROUND)
            probes = np.minimum(low[:, None] + span * np.arange(1, _SPANS_PER_ROUND) - 1, len(self) - 1)
            running = self._running_at(probes.ravel())
            contacts = running[POSITIVES] * weights.positive + running[NEGATIVES] * weights.negative
            low += span * (contacts.reshape(probes.shape) < reached[:, None]).sum(axis=1)
        return low

    def last_passing(self, thresholds: Floats) -> Integers:
        """Return the last place that each threshold selects, for the thresholds that end in this chunk."""
        return np.searchsorted(self.keys, self.bounds.keys_positives_among(thresholds), side="right") - 1

    def around(self, places: Integers) -> Integers:
        """Return the end at each place, the ends before and after it, and the chunk's first and last end."""
        places = np.clip(np.concatenate((places, [0, len(self) - 1])), 0, len(self) - 1)
        ends = self._end_of_tie(places)
        before = np.searchsorted(self.keys, self.keys[places]) - 1
        return distinct(before[before >= 0], ends, self._end_of_tie(np.minimum(ends + 1, len(self) - 1)))

    def _end_of_tie(self, places: Integers) -> Integers:
        return np.searchsorted(self.keys, self.keys[places], side="right") - 1


class SortedChunks(Protocol):
    """This gives access to sorted rows, in memory or in an engine.

    Chunks are numbered as in `chunk_bounds`, which is ordered by part and then by key.
    """

    @property
    def chunk_bounds(self) -> Sequence[ChunkBounds]: ...

    def each(self, work: Mapping[int, Callable[[SortedChunk], Result]]) -> Iterator[tuple[int, Result]]:
        """Run each chunk's function on each of its pieces, and yield the results in order."""


def requests_of(ranked: SortedChunks, plan: RequestPlan) -> dict[int, Request]:
    """Return the request that the plan makes for each part, given that part's totals."""
    totals = {bounds.part: bounds.totals for bounds in ranked.chunk_bounds}
    return {part: plan(sums) for part, sums in totals.items()}


def by_part(ranked: SortedChunks, results: Iterable[tuple[int, Result]]) -> dict[int, list[Result]]:
    """Collect the results of numbered chunks into a list for each part."""
    parts: dict[int, list[Result]] = {}
    for number, result in results:
        parts.setdefault(ranked.chunk_bounds[number].part, []).append(result)
    return parts


# Sorting columns in memory

ROW = "row"  # This column holds each row's number before sorting.


class SortedColumns(Protocol):
    """This gives access to rows in sorted order. A span must not split rows that share a score."""

    def rows(self, span: slice) -> RowArrays: ...

    def sums(self, span: slice) -> Sums: ...

    def key(self, place: int) -> float: ...

    def after_tie(self, place: int) -> int: ...


def sorted_columns(scores: Floats, rows: RowArrays, high_is_best: bool, numbered: bool) -> SortedColumns:
    """Sort the rows. If they have nothing but a label, a faster method that needs less memory is used."""
    if numbered or rows.keys() != {POSITIVE}:
        return _AnyColumns(scores, rows, high_is_best, numbered)
    return _LabelsOnly(scores, rows[POSITIVE], high_is_best)


class _SortedKeys:
    _keys: Floats

    def key(self, place: int) -> float:
        return float(self._keys[place])

    def after_tie(self, place: int) -> int:
        return int(np.searchsorted(self._keys, self._keys[place], side="right"))


class _AnyColumns(_SortedKeys):
    """This puts any columns in the order of their keys."""

    def __init__(self, scores: Floats, rows: RowArrays, high_is_best: bool, numbered: bool) -> None:
        order, self._keys = in_order(scores, high_is_best)
        self._columns = taken(rows, order) | {KEY: self._keys}
        if numbered:
            self._columns[ROW] = order

    def rows(self, span: slice) -> RowArrays:
        return taken(self._columns, span)

    def sums(self, span: slice) -> Sums:
        return sums_of(self.rows(span))


class _LabelsOnly(_SortedKeys):
    """This sorts all the keys, and then the keys of the positives, which together give each row's label."""

    def __init__(self, scores: Floats, positive: Flags, high_is_best: bool) -> None:
        self._keys = flipped(scores, high_is_best)
        self._positive_keys = np.sort(self._keys[np.flatnonzero(positive)])
        self._keys.sort()

    def _positives_among(self, keys: Floats) -> Floats:
        found = self._positive_keys
        return found[found.searchsorted(keys[0]) : found.searchsorted(keys[-1], side="right")]

    def rows(self, span: slice) -> RowArrays:
        keys = self._keys[span]
        among, positive = self._positives_among(keys), np.zeros(len(keys), dtype=bool)
        earlier = np.arange(len(among))
        # Positives in one tie take its first places, one after another.
        positive[np.maximum.accumulate(np.searchsorted(keys, among) - earlier) + earlier] = True
        return {KEY: keys, POSITIVE: positive}

    def sums(self, span: slice) -> Sums:
        positives = float(len(self._positives_among(self._keys[span])))
        return {POSITIVES: positives, NEGATIVES: span.stop - span.start - positives}


# Cutting sorted rows into chunks


@dataclass(frozen=True)
class SortedRows:
    chunk_bounds: list[ChunkBounds]
    spans: list[slice]
    read: Callable[[slice], RowArrays]

    def each(self, work: Mapping[int, Callable[[SortedChunk], Result]]) -> Iterator[tuple[int, Result]]:
        def done(number: int) -> tuple[int, Result]:
            return number, work[number](SortedChunk(self.read(self.spans[number]), self.chunk_bounds[number]))

        return in_parallel(done, sorted(work), sum(self.chunk_bounds[number].rows for number in work))


def sort_rows(scores: Floats, rows: RowArrays, high_is_best: bool, *, numbered: bool = False) -> SortedRows:
    """Sort the rows by score. If `numbered`, the column ROW holds each row's number before sorting."""
    columns, edges = sorted_columns(scores, rows, high_is_best, numbered), [0]
    while edges[-1] < len(scores):
        edges.append(columns.after_tie(min(edges[-1] + CHUNK_ROWS, len(scores)) - 1))
    spans = [slice(*pair) for pair in pairwise(edges)]

    def extent(span: slice) -> Extent:
        return Extent(0, columns.key(span.start), span.stop - span.start, columns.sums(span))

    return SortedRows(
        bounds_of(list(in_parallel(extent, spans, len(scores))), high_is_best), spans, columns.rows
    )
