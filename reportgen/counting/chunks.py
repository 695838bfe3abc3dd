"""This module counts one chunk of sorted rows.

Memory and the engines only sort rows into chunks, so they all share this counting code.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Protocol, TypeVar

import numpy as np

from reportgen.counting.chunk_bounds import ChunkBounds
from reportgen.counting.request import Plan, Request
from reportgen.counting.rows import (
    KEY,
    POSITIVE,
    SIGNED_AMOUNT,
    TREATED,
    WEIGHT,
    RowArrays,
    are_plain_counts,
    flipped,
    steps_of,
    taken,
)
from reportgen.counting.tally import AS_COUNTED, NEGATIVES, POSITIVES, ByClass, Tally, distinct
from reportgen.sample import Flags, Floats, Integers

Result = TypeVar("Result")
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


def requests_of(ranked: SortedChunks, plan: Plan) -> dict[int, Request]:
    """Return the request that the plan makes for each part, given that part's totals."""
    totals = {bounds.part: bounds.totals for bounds in ranked.chunk_bounds}
    return {part: plan(sums) for part, sums in totals.items()}


def by_part(ranked: SortedChunks, results: Iterable[tuple[int, Result]]) -> dict[int, list[Result]]:
    """Collect the results of numbered chunks into a list for each part."""
    parts: dict[int, list[Result]] = {}
    for number, result in results:
        parts.setdefault(ranked.chunk_bounds[number].part, []).append(result)
    return parts
