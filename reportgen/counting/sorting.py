"""Rows sorted once, from which a tally can be read at any few scores without visiting the rest."""

import numpy as np

from reportgen.counting import tally as measures
from reportgen.counting.blocks import columns_of, each_block
from reportgen.counting.ordering import in_order
from reportgen.counting.tally import NEGATIVES, POSITIVES, REACH, ByClass, Sums, Tally, squared
from reportgen.sample import Flags, Floats, Integers, Sample


class SortedRows:
    """One model's rows, best first. A *place* is a row's number in that order."""

    def __init__(self, sample: Sample, model: int, high_is_best: bool, *, keep_order: bool = False) -> None:
        self.high_is_best = high_is_best
        scores = sample.scores[model]
        positive = sample.positive[model] if sample.positive else np.ones(len(scores), dtype=bool)
        # Keys ascend from the best row. Subtracting from zero also turns -0.0 into 0.0.
        self.keys = 0.0 - scores if high_is_best else scores + 0.0
        self._running: dict[str, Floats] = {}
        self.weight: Floats | None = None
        only_counts = sample.weight is None and sample.amount is None and sample.treated is None
        if only_counts and not keep_order:
            # Two plain sorts are several times faster than one that carries the labels along.
            self.positive_keys = self.keys[np.flatnonzero(positive)] if sample.positive else self.keys
            self.keys.sort()
            if self.positive_keys is not self.keys:
                self.positive_keys.sort()
            return
        order, self.keys = in_order(self.keys)
        positive = positive.take(order)
        self.positive_places = np.flatnonzero(positive)
        self.positive_keys = self.keys[self.positive_places]
        if keep_order:
            self.order = order
        if not only_counts:
            self._accumulate_measures(sample, order, positive)

    def _accumulate_measures(self, sample: Sample, order: Integers, positive: Flags) -> None:
        kinds = {POSITIVES: positive, NEGATIVES: ~positive}
        if sample.treated is not None:
            treated = sample.treated[order]
            cells = (treated & positive, treated & ~positive, ~treated & positive, ~treated & ~positive)
            kinds |= dict(zip(measures.ARMS, cells, strict=True))
        self.weight = None if sample.weight is None else sample.weight[order]
        self.positive_weight = None if self.weight is None else self.weight[self.positive_places]
        squares = None if sample.weight_squared is None else sample.weight_squared[order]
        for kind, rows in kinds.items():
            self._accumulate(kind, rows.astype(float) if self.weight is None else rows * self.weight)
            if squares is not None:
                self._accumulate(squared(kind), rows * squares)
        if sample.amount is not None and sample.amount_squared is not None:
            for name, amounts in ((str, sample.amount[order]), (squared, sample.amount_squared[order])):
                if sample.negatives_have_amounts:
                    self._accumulate(name(measures.NEGATIVE_AMOUNT), amounts * ~positive)
                    amounts *= positive
                self._accumulate(name(measures.AMOUNT), amounts)

    def _accumulate(self, measure: str, values: Floats) -> None:
        self._running[measure] = np.cumsum(values, out=values)

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def sums(self) -> Sums:
        return {name: float(each[0]) for name, each in self._through(np.array([len(self) - 1])).items()}

    @property
    def totals(self) -> ByClass:
        return ByClass.of(self.sums)

    def _through(self, ends: Integers) -> dict[str, Floats]:
        """The running totals at ascending places that each end a tie."""
        if self._running:
            return {measure: totals[ends] for measure, totals in self._running.items()}
        keys = self.keys[ends]
        before, through = self.positive_keys.searchsorted(keys[[0, -1]], side="right")
        among = self.positive_keys[before:through]
        if len(keys) > len(among):  # search for the fewer among the more
            steps = np.bincount(np.searchsorted(keys, among), minlength=len(keys))
            positives = np.cumsum(steps, dtype=float)
        else:
            positives = np.searchsorted(among, keys, side="right").astype(float)
        positives += before
        negatives = ends + 1.0
        negatives -= positives
        return {POSITIVES: positives, NEGATIVES: negatives}

    def end_of_tie(self, places: Integers) -> Integers:
        return np.searchsorted(self.keys, self.keys[places], side="right") - 1

    def locate(self, positions: Floats, weights: ByClass) -> Integers:
        """A place in the tie that each position falls in, found by bisection."""
        reached = positions - REACH * np.dot(self.totals, weights)
        if self.weight is None and weights == measures.AS_COUNTED:
            return np.asarray(np.clip(np.ceil(reached) - 1, 0, len(self) - 1), dtype=np.intp)
        order = np.argsort(reached)
        low = np.zeros(len(reached), dtype=np.intp)
        high = np.full(len(reached), len(self) - 1)
        while np.any(low < high):
            middle = (low + high) // 2
            running = self._through(self.end_of_tie(middle))
            contacts = running[POSITIVES] * weights.positive + running[NEGATIVES] * weights.negative
            short = contacts < reached[order]
            low, high = np.where(short, np.minimum(middle + 1, high), low), np.where(short, high, middle)
        return low[np.argsort(order)]

    def last_passing(self, thresholds: Floats) -> Integers:
        return np.searchsorted(self.keys, self._flipped(thresholds), side="right") - 1

    def around(self, places: Integers) -> Integers:
        """The ends of the ties at, before and after these places, and of the first and last tie."""
        places = np.clip(np.concatenate((places, [0, len(self) - 1])), 0, len(self) - 1)
        ends = self.end_of_tie(places)
        before = np.searchsorted(self.keys, self.keys[places]) - 1
        after = self.end_of_tie(np.minimum(ends + 1, len(self) - 1))
        return distinct(before[before >= 0], ends, after)

    def is_end_of_tie(self) -> Flags:
        ends = np.ones(len(self), dtype=bool)
        np.not_equal(self.keys[1:], self.keys[:-1], out=ends[:-1])
        return ends

    def around_positives(self) -> Flags:
        """Marks the ends of the ties that hold a positive, and of those just before them.

        What lies between is runs of negatives, over which every curve is straight. So a tally read at
        these places gives the same AUC, KS and hull as the whole one, from far fewer rows.
        """
        marked = np.zeros(len(self), dtype=bool)

        def mark(rows: slice) -> None:
            keys = self.positive_keys[rows]
            starts = np.searchsorted(self.keys, keys)
            ends = starts.copy()
            tied = np.flatnonzero(self.keys.take(starts + 1, mode="clip") == keys)
            ends[tied] = self.end_of_tie(starts[tied])
            marked[ends] = marked[starts - 1] = True

        each_block(len(self.positive_keys), mark)
        marked[-1] = True
        return marked

    def tally(self, ends: Integers) -> Tally:
        """The tally at these places, which must ascend and each end a tie."""
        is_every_row = len(ends) == len(self) and bool(self._running)  # then those totals need no copy

        def work(rows: slice) -> dict[str, Floats]:
            scores, following = (self._flipped(self.keys.take(ends[rows] + by, mode="clip")) for by in (0, 1))
            return {
                "scores": scores,
                "following": following,
                **({} if is_every_row else self._through(ends[rows])),
            }

        running = columns_of(len(ends), work) | (self._running if is_every_row else {})
        scores, following = running.pop("scores"), running.pop("following")
        if ends[-1] == len(self) - 1:
            following[-1] = np.nan
        return Tally(scores, following, running, self.high_is_best)

    def score_sums(self, thresholds: Floats) -> dict[str, Floats]:
        """Running weighted sums of the scores in each class, which calibration needs."""
        cuts = self._flipped(thresholds)

        def running(keys: Floats, weight: Floats | None) -> Floats:
            counts = np.searchsorted(keys, cuts, side="right")
            pieces = np.split(keys if weight is None else keys * weight, counts[:-1])
            return self._flipped(np.cumsum([piece.sum() for piece in pieces]))

        of_all = running(self.keys, self.weight)
        of_positives = running(self.positive_keys, None if self.weight is None else self.positive_weight)
        return {measures.POSITIVE_SCORES: of_positives, measures.NEGATIVE_SCORES: of_all - of_positives}

    def score_squares(self) -> ByClass:
        """The weighted sums of squared scores in each class."""

        def total(keys: Floats, weight: Floats | None) -> float:
            return float(np.einsum("i,i", keys, keys if weight is None else keys * weight))

        of_positives = total(self.positive_keys, None if self.weight is None else self.positive_weight)
        return ByClass(of_positives, total(self.keys, self.weight) - of_positives)

    def _flipped(self, values: Floats) -> Floats:
        """Scores as keys, or keys as scores."""
        return 0.0 - values if self.high_is_best else values


def distinct(*row_numbers: Integers) -> Integers:
    """The union, in order."""
    return np.unique(np.concatenate(row_numbers).astype(np.intp))
