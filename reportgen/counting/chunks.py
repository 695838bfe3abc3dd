"""A ranking as chunks of sorted rows. Memory and the engines only sort; all counting is done on a chunk."""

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
_WAYS = 16


class SortedChunk:
    """Whole ties, best first. A *place* is a row's number in the chunk, and an *end* the last place of a tie.

    A tie too long to hold is a chunk by itself and comes in pieces, each of which tallies as the whole tie.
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
        """How many are distinct."""
        return int(np.count_nonzero(self.is_end))

    @cached_property
    def ends(self) -> Integers:
        return np.flatnonzero(self.is_end)

    @cached_property
    def positive_places(self) -> Integers:
        return np.flatnonzero(self.rows[POSITIVE])

    @cached_property
    def corners(self) -> Integers:
        """The first and last end, those of the ties that hold a positive, and those just before them.

        What lies between is runs of negatives, over which every curve is straight. So a tally of the corners
        gives the same AUC, KS and hull as the whole one, from far fewer rows.
        """
        if TREATED in self.rows or SIGNED_AMOUNT in self.rows:  # these move with every negative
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
        """From the chunk's start: the positives' measures after each positive, and the rest at each place."""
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
        """The rows of the whole ranking's tally at these ends, which must ascend."""
        bounds, running = self.bounds, self._running_at(ends)
        for measure, last in self._running_at(np.array([len(self) - 1])).items():
            # Sums in another order round otherwise, and a total must not seem to move at the edge of a chunk.
            is_complete = running[measure] == last
            running[measure] += bounds.before[measure]
            np.copyto(running[measure], bounds.after[measure], where=is_complete)
        following = self.keys.take(ends + 1, mode="clip")
        if ends[-1] == len(self) - 1:
            following[-1] = bounds.next_key
        scores, following = (flipped(keys, bounds.high_is_best) for keys in (self.keys.take(ends), following))
        return Tally(scores, following, running, bounds.high_is_best)

    def locate(self, positions: Floats, weights: ByClass) -> Integers:
        """A place in the tie that each position falls in, for the positions that fall in this chunk."""
        reached = self.bounds.reaching(positions, weights)
        if not len(reached) or (WEIGHT not in self.rows and weights == AS_COUNTED):
            return np.asarray(np.ceil(reached) - 1, dtype=np.intp)
        # Each round narrows the search to one of so many spans, for every position at once.
        low, span = np.zeros(len(reached), np.intp), len(self)
        while span > 1:
            span = -(-span // _WAYS)
            probes = np.minimum(low[:, None] + span * np.arange(1, _WAYS) - 1, len(self) - 1)
            running = self._running_at(probes.ravel())
            contacts = running[POSITIVES] * weights.positive + running[NEGATIVES] * weights.negative
            low += span * (contacts.reshape(probes.shape) < reached[:, None]).sum(axis=1)
        return low

    def last_passing(self, thresholds: Floats) -> Integers:
        return np.searchsorted(self.keys, self.bounds.keys_among(thresholds), side="right") - 1

    def around(self, places: Integers) -> Integers:
        """The ends of the ties at, before and after these places, and the chunk's first and last."""
        places = np.clip(np.concatenate((places, [0, len(self) - 1])), 0, len(self) - 1)
        ends = self._end_of_tie(places)
        before = np.searchsorted(self.keys, self.keys[places]) - 1
        return distinct(before[before >= 0], ends, self._end_of_tie(np.minimum(ends + 1, len(self) - 1)))

    def _end_of_tie(self, places: Integers) -> Integers:
        return np.searchsorted(self.keys, self.keys[places], side="right") - 1


class Ranked(Protocol):
    """Sorted rows, wherever they lie. Chunks go by their place in `chunk_bounds`: by part and key."""

    @property
    def chunk_bounds(self) -> Sequence[ChunkBounds]: ...

    def each(self, work: Mapping[int, Callable[[SortedChunk], Result]]) -> Iterator[tuple[int, Result]]:
        """Does each chunk's work where its rows are, once for each piece. The results come in order."""


def requests_of(ranked: Ranked, plan: Plan) -> dict[int, Request]:
    totals = {bounds.part: bounds.totals for bounds in ranked.chunk_bounds}
    return {part: plan(sums) for part, sums in totals.items()}


def by_part(ranked: Ranked, results: Iterable[tuple[int, Result]]) -> dict[int, list[Result]]:
    parts: dict[int, list[Result]] = {}
    for number, result in results:
        parts.setdefault(ranked.chunk_bounds[number].part, []).append(result)
    return parts
