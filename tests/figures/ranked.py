"""The definitions, worked row by row with no sorting and no tally. Nothing here imports reportgen.

Weights may have a leading axis of bootstrap draws. Every figure then comes out once per draw.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

Z = NormalDist().inv_cdf(0.975)
DRAWS = 600


def ratio(above, below):
    with np.errstate(all="ignore"):
        return np.where(np.abs(below) > 1e-12, np.divide(above, below), np.nan)[()]


def wilson(rate, rows):
    centre = rate + Z**2 / (2 * rows)
    margin = Z * np.sqrt(max(rate * (1 - rate), 0) / rows + Z**2 / (4 * rows**2))
    return (centre - margin) / (1 + Z**2 / rows), (centre + margin) / (1 + Z**2 / rows)


@dataclass(frozen=True, eq=False)
class Ranked:
    y: np.ndarray
    score: np.ndarray
    counted: np.ndarray  # each row's weight, before any true base rate
    amounts: np.ndarray | None = None
    treated: np.ndarray | None = None
    sign: int = 1  # -1 where low scores are best
    true_rate: float | None = None
    by_weight: bool = False  # bins are cut at equal weight, not at whole rows
    labelled: bool = True

    @cached_property
    def weight(self):
        if self.true_rate is None:
            return self.counted
        rate = ((self.counted @ self.y) / self.counted.sum(axis=-1))[..., None]
        return self.counted * np.where(self.y, self.true_rate / rate, (1 - self.true_rate) / (1 - rate))

    @cached_property
    def redrawn(self):
        """A plain bootstrap of the rows. Rankings of the same rows get the same draws, so they pair."""
        size = len(self.y)
        times = np.random.default_rng(11).multinomial(size, np.full(size, 1 / size), DRAWS)
        return replace(self, counted=self.counted * times)

    def only(self, keep):
        """A segment or period, which keeps the class weights of the whole."""
        parts = {name: getattr(self, name) for name in ("y", "score", "amounts", "treated")}
        kept = {name: values[keep] for name, values in parts.items() if values is not None}
        return replace(self, **kept, counted=self.weight[keep], true_rate=None)

    @cached_property
    def thresholds(self):
        return sorted(set(self.score.tolist()), key=lambda score: -self.sign * score)

    @cached_property
    def _ahead_and_level(self):
        """For each row, the weight that ranks above it and the weight that ties with it."""
        distinct, which = np.unique(self.sign * self.score, return_inverse=True)
        merit = (self.sign * self.score)[:, None]
        return [
            (self.weight @ each.astype(float))[..., which] for each in (merit > distinct, merit == distinct)
        ]

    @cached_property
    def everyone(self):
        return Selection(self, np.ones(len(self.y)))

    def first(self, rows):
        ahead, level = self._ahead_and_level
        wanted = np.asarray(rows, dtype=float)[..., None]
        return Selection(self, np.clip((wanted - ahead) / np.maximum(level, 1e-300), 0, 1))

    def top(self, depth):
        return self.first(depth * self.everyone.rows)

    def passing(self, threshold):
        return Selection(self, (self.sign * self.score >= self.sign * threshold - 1e-12).astype(float))

    @cached_property
    def steps(self):
        """What each threshold selects, best first."""
        return [self.passing(threshold) for threshold in self.thresholds]

    def edges(self, bins, keep_ties=False):
        rows = self.everyone.rows
        ends = rows * np.arange(1, bins + 1) / bins
        if not self.by_weight:
            ends = np.cumsum([round(rows) // bins + (number < round(rows) % bins) for number in range(bins)])
        if keep_ties:
            ends = sorted({self.passing(self.first(end).last_score).rows for end in ends})
        return [0, *ends]

    def bin(self, number, bins, keep_ties=False):
        start, end = self.edges(bins, keep_ties)[int(number) - 1 : int(number) + 1]
        return Selection(self, self.first(end).share - self.first(start).share)

    @cached_property
    def placements(self):
        """Each positive's share of negatives below it, and each negative's share of positives above it."""
        merit, positive = self.sign * self.score, self.y == 1
        wins = (np.sign(merit[positive][:, None] - merit[~positive]) + 1) / 2
        ours, theirs = self.class_shares
        return wins @ theirs, ours @ wins

    @property
    def class_shares(self):
        return [self.weight[self.y == label] / self.weight[self.y == label].sum() for label in (1, 0)]

    @property
    def auc(self):
        return self.placements[0] @ self.class_shares[0]

    def delong_error(self, other=None):
        """The standard error of the AUC, or of its difference from another ranking's on the same rows."""
        variance = 0
        for side, share in enumerate(self.class_shares):
            values = self.placements[side] - (0 if other is None else other.placements[side])
            variance += np.sum(share**2 * (values - values @ share) ** 2) / (1 - np.sum(share**2))
        return np.sqrt(variance)

    @property
    def ks(self):
        return max(abs(step.tpr - step.fpr) for step in self.steps)

    @property
    def average_precision(self):
        rises = np.diff([0, *(step.tpr for step in self.steps)])
        return rises @ [step.rate for step in self.steps]


@dataclass(frozen=True, eq=False)
class Selection:
    """Some rows of a ranking. `share` is how much of each is taken, which is a fraction inside a tie."""

    of: Ranked
    share: np.ndarray

    @cached_property
    def _taken(self):
        return self.share * self.of.weight

    def total(self, values):
        return self._taken @ np.asarray(values, dtype=float)

    @cached_property
    def rows(self):
        return self._taken.sum(axis=-1)

    @cached_property
    def positives(self):
        return self.total(self.of.y)

    @property
    def negatives(self):
        return self.rows - self.positives

    @property
    def amount(self):
        return self.total(self.of.amounts * self.of.y if self.of.labelled else self.of.amounts)

    @property
    def effective_rows(self):
        """As many unweighted rows as would give the rate the same variance."""
        if not 0 < self.rate < 1:
            return self.rows**2 / self.total(self.of.weight)
        variance = self.total(self.of.weight * (self.of.y - self.rate) ** 2) / self.rows**2
        return self.rate * (1 - self.rate) / variance

    @property
    def scores(self):
        """Best first."""
        return sorted(self.of.score[self.share > 1e-9].tolist(), key=lambda score: -self.of.sign * score)

    @property
    def last_score(self):
        return self.scores[-1]

    @property
    def depth(self):
        return self.rows / self.of.everyone.rows

    @property
    def rate(self):
        return ratio(self.positives, self.rows)

    @property
    def tpr(self):
        return ratio(self.positives, self.of.everyone.positives)

    @property
    def fpr(self):
        return ratio(self.negatives, self.of.everyone.negatives)

    @property
    def amount_gain(self):
        return self.amount / self.of.everyone.amount

    @property
    def gain(self):
        return self.tpr if self.of.labelled else self.amount_gain

    @property
    def lift(self):
        return ratio(self.gain, self.depth)

    @property
    def matrix(self):
        everyone = self.of.everyone
        missed = {"fn": everyone.positives - self.positives, "tn": everyone.negatives - self.negatives}
        return {"tp": self.positives, "fp": self.negatives, **missed}

    def arm(self, treated):
        return Selection(self.of, self.share * (self.of.treated == treated))

    @property
    def qini(self):
        treated, control = self.arm(True), self.arm(False)
        return treated.positives - control.rate * treated.rows

    @property
    def extra_responses(self):
        return self.qini * ratio(self.rows, self.arm(True).rows)
