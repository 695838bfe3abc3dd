"""Defines the tally: the distinct scores, best first, with running totals of measures that add up."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from reportgen.dataset import Flags, Floats, Integers

# Without a label every row counts as a positive, so that amounts are always sums over positives.
POSITIVES, NEGATIVES = "positives", "negatives"
AMOUNT, NEGATIVE_AMOUNT = "amount", "negative_amount"  # AMOUNT covers only the positives.
AMOUNT_OF = {POSITIVES: AMOUNT, NEGATIVES: NEGATIVE_AMOUNT}
POSITIVE_SCORES, NEGATIVE_SCORES = "positive_scores", "negative_scores"
# These are the sums of the scores after they are adjusted to the true base rate.
CORRECTED_POSITIVE_SCORES, CORRECTED_NEGATIVE_SCORES = (
    "corrected_positive_scores",
    "corrected_negative_scores",
)
TREATED_POSITIVES, TREATED_NEGATIVES = "treated_positives", "treated_negatives"
CONTROL_POSITIVES, CONTROL_NEGATIVES = "control_positives", "control_negatives"
ARMS = (TREATED_POSITIVES, TREATED_NEGATIVES, CONTROL_POSITIVES, CONTROL_NEGATIVES)
# With a treatment, each arm has every measure under its own prefix, such as "treated_amount".
ARM_PREFIXES = ("treated_", "control_")
AMOUNT_OF |= {arm + side: arm + amount for arm in ARM_PREFIXES for side, amount in AMOUNT_OF.items()}
# These are worked out from the arms, and are never stored.
EXTRA_RESPONSES, EXTRA_AMOUNT = "extra_responses", "extra_amount"

# A sum of weights this close to a position, relative to the total, has reached it.
REACH = 1e-12

Sums = Mapping[str, float]  # This holds each measure's total, before any class weights.


def squared(measure: str) -> str:
    return f"{measure}_squared"


class ByClass(NamedTuple):
    """This holds one number for the positives and one for the negatives, such as their totals or weights."""

    positive: float = 1.0
    negative: float = 1.0

    @classmethod
    def of(cls, sums: Sums) -> "ByClass":
        return cls(sums[POSITIVES], sums[NEGATIVES])


AS_COUNTED = ByClass()


class NotKeptError(AssertionError):
    """An analysis read between the rows of a thinned table, where it would get a figure that is not exact."""

    def __init__(self) -> None:
        super().__init__("Thinning dropped the rows that this needs. Ask for them in the analysis's `needs`.")


def is_inside_step(share: ArrayLike) -> Flags:
    """Return whether each share lies clearly between 0 and 1, allowing for the rounding of class weights."""
    return np.atleast_1d(np.abs(np.subtract(share, 0.5)) < 0.5 - 1e-4)


@dataclass(frozen=True)
class Tally:
    """Each row holds the totals of everything scored at or better than its score.

    Dropping rows therefore thins a tally, and leaves every other row exact.
    """

    scores: Floats
    following: Floats  # This is the next distinct score in the data, kept or not. The last is NaN.
    running: Mapping[str, Floats]
    high_is_best: bool = True
    # If ids repeat, each measure is summed here with a row for each slice and a column for each cluster.
    clusters: Mapping[str, Floats] | None = None
    _contacts: dict[ByClass, Floats] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.scores)

    def __contains__(self, measure: str) -> bool:
        return measure in self.running

    def total(self, measure: str) -> float:
        return float(self.running[measure][-1])

    @property
    def totals(self) -> ByClass:
        return ByClass(self.total(POSITIVES), self.total(NEGATIVES))

    @property
    def sums(self) -> Sums:
        return {measure: self.total(measure) for measure in self.running}

    def steps(self, measure: str) -> Floats:
        """Return what each row adds to the running total of a measure."""
        return np.diff(self.running[measure], prepend=0.0)

    def from_origin(self, measure: str) -> Floats:
        return np.concatenate(([0.0], self.running[measure]))

    def squares(self, measure: str) -> str:
        """Name the measure that holds a count's squared weights. Without weights, that is the count."""
        return squared(measure) if squared(measure) in self else measure

    def effective(self, measure: str) -> float:
        """Return how many unweighted rows a weighted total is worth, by Kish's formula."""
        squares = self.total(self.squares(measure))
        return self.total(measure) ** 2 / squares if squares else 0.0

    def contacts(self, weights: ByClass = AS_COUNTED) -> Floats:
        """Return the running total of positives and negatives together, after these class weights."""
        if weights not in self._contacts:
            positives, negatives = self.running[POSITIVES], self.running[NEGATIVES]
            if weights != AS_COUNTED:
                positives, negatives = positives * weights.positive, negatives * weights.negative
            self._contacts[weights] = positives + negatives
        return self._contacts[weights]

    @property
    def merged(self) -> Flags:
        """Return whether each row stands for several scores, because thinning dropped rows before it."""
        return np.concatenate(([False], self.following[:-1] != self.scores[1:]))

    def take(self, rows: Integers | slice) -> "Tally":
        running = {measure: totals[rows] for measure, totals in self.running.items()}
        return Tally(self.scores[rows], self.following[rows], running, self.high_is_best, self.clusters)

    def locate(self, positions: ArrayLike, weights: ByClass = AS_COUNTED) -> Integers:
        """Return the row in which each position falls. A position is a number of contacts from the top."""
        contacts = self.contacts(weights)
        reached = np.asarray(positions) - REACH * contacts[-1]
        return np.searchsorted(contacts[:-1], np.atleast_1d(reached))

    def between(self, measure: str, edges: Floats, weights: ByClass = AS_COUNTED) -> Floats:
        """Return a measure's sum in each bin. Rows that tie across an edge are shared in proportion."""
        contacts, rows = np.concatenate(([0.0], self.contacts(weights))), self.locate(edges, weights)
        if (self.merged[rows] & is_inside_step((edges - contacts[rows]) / np.diff(contacts)[rows])).any():
            raise NotKeptError
        return np.diff(np.interp(edges, contacts, self.from_origin(measure)), prepend=0.0)

    def passing(self, thresholds: ArrayLike) -> Integers:
        """Return how many of the tally's rows each threshold selects."""
        if self.high_is_best:  # Numpy would copy the reversed scores to search them.
            return len(self) - np.array(
                [bisect_left(self.scores[::-1], each) for each in np.ravel(thresholds)], np.intp
            )
        return np.searchsorted(self.scores, np.ravel(thresholds), side="right")

    def at(self, measure: str, thresholds: ArrayLike) -> Floats:
        """Return a measure's total over everything that each threshold selects."""
        rows, sign = self.passing(thresholds), 1 if self.high_is_best else -1
        if (sign * np.append(np.nan, self.following)[rows] >= sign * np.ravel(thresholds)).any():
            raise NotKeptError
        return self.from_origin(measure)[rows]


def joined(tallies: Sequence[Tally]) -> Tally:
    """Join consecutive pieces of one tally, keeping the measures that all of them have."""
    measures = [measure for measure in tallies[0].running if all(measure in each for each in tallies)]
    return Tally(
        np.concatenate([each.scores for each in tallies]),
        np.concatenate([each.following for each in tallies]),
        {measure: np.concatenate([each.running[measure] for each in tallies]) for measure in measures},
        tallies[0].high_is_best,
    )


def distinct(*row_numbers: Integers) -> Integers:
    """Return the distinct numbers of all the arrays, in ascending order."""
    ordered = np.sort(np.concatenate(row_numbers).astype(np.intp))
    return ordered.compress(np.diff(ordered, prepend=ordered[:1] - 1) != 0)


def ranges(starts: Integers, stops: Integers) -> Integers:
    """Return `range(start, stop)` for each start and stop, joined into one array."""
    sizes = stops - starts
    return np.asarray(np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum()))


# Uplift, from the counts of a treated arm and a control arm.
# It uses only arithmetic operators, so the same functions serve arrays and cell formulas.


class Arithmetic(Protocol):
    def __add__(self, other: Self, /) -> Self: ...
    def __sub__(self, other: Self, /) -> Self: ...
    def __mul__(self, other: Self, /) -> Self: ...
    def __truediv__(self, other: Self, /) -> Self: ...


Number = TypeVar("Number", bound=Arithmetic)


def qini(treated_positives: Number, treated: Number, control_positives: Number, control: Number) -> Number:
    """Return Radcliffe's Qini value, which is the number of extra responses among the treated rows."""
    return treated_positives - control_positives * treated / control


def extra_responses(qini_value: Number, treated: Number, control: Number) -> Number:
    """Return the extra responses to expect if every selected row were contacted."""
    return qini_value * (treated + control) / treated


def has_arm_amounts(measures: Mapping[str, object]) -> bool:
    return AMOUNT_OF[ARMS[0]] in measures


def qini_curves(running: Mapping[str, Floats], of_amount: bool) -> tuple[Floats, Floats]:
    """Return the Qini curve, and the extra responses or amount, which is 0 until both arms have a row."""
    treated, control = (running[ARMS[at]] + running[ARMS[at + 1]] for at in (0, 2))
    of_treated, of_control = (
        running[AMOUNT_OF[ARMS[at]]] + running.get(AMOUNT_OF[ARMS[at + 1]], 0)
        if of_amount
        else running[ARMS[at]]
        for at in (0, 2)
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        value: Floats = qini(of_treated, treated, of_control, control)
        extra: Floats = extra_responses(value, treated, control)
    value[control == 0] = 0
    extra[(control == 0) | (treated == 0)] = 0
    return value, extra


def judged_qini(running: Mapping[str, Floats]) -> Floats:
    """Return the Qini curve that a ranking is judged by: that of the amounts, if there are any."""
    return qini_curves(running, has_arm_amounts(running))[0]


def extra_curves(running: Mapping[str, Floats]) -> dict[str, Floats]:
    """Return the running extra responses and, if there are amounts, the running extra amount."""
    names = (EXTRA_RESPONSES, EXTRA_AMOUNT) if has_arm_amounts(running) else (EXTRA_RESPONSES,)
    return {name: qini_curves(running, name == EXTRA_AMOUNT)[1] for name in names}
