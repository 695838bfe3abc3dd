"""Grows a tree of groups: it sorts each column's values into slots, and makes the best split first."""

import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from reportgen.core.group_counts import Measure
from reportgen.core.resampling import SEED
from reportgen.core.sorting import in_order
from reportgen.dataset import Categories, Column, Dates, Flags, Floats, Integers, Sample
from reportgen.features.groups.rules import (
    Among,
    Between,
    Condition,
    Region,
    keys_of,
    merged,
    missing_codes_of,
    without_codes,
)
from reportgen.reading.values.edges import round_edges

# Turns rows into the shuffled cases that a search works on. A row with a count of 3 is three cases.
# The order depends only on what the cases hold. So a fold stays the same when the rows are sorted
# differently, or when equal rows come as one row with a count.

MOST_CASES = 150_000
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_BLOCK = 1 << 15  # rows that are hashed within the processor's cache


def responded(sample: Sample) -> Flags:
    """Flag the positives. Without a label, the rows that have an amount stand in for them."""
    if sample.positive:
        return sample.positive[0]
    assert sample.amount is not None
    return np.asarray(sample.amount != 0)


def rows_in(sample: Sample) -> int:
    """Return the number of rows. Rows that have no outcome yet are counted by their periods."""
    return len(responded(sample) if sample.period is None else sample.period.codes)


def weights_of(sample: Sample) -> Floats:
    return np.ones(rows_in(sample)) if sample.weight is None else sample.weight


def cases_per_row(sample: Sample) -> Floats:
    """Return how many cases each row stands for, ignoring sampling weights."""
    if sample.weight is None:
        return np.ones(rows_in(sample))
    if sample.weight_squared is None:
        return sample.weight
    return np.round(sample.weight**2 / np.where(sample.weight_squared > 0, sample.weight_squared, 1))


def shuffled_cases(sample: Sample) -> Sample:
    """Return one row for each case, with the positives first.

    If there are too many cases, a sample is drawn and weighted so that it stands for all of them.
    """
    counts, positive = cases_per_row(sample), responded(sample)
    order = in_order(_case_hashes(sample, counts))[0]
    by_class = order[positive[order]], order[~positive[order]]
    totals = [float(counts[rows].sum()) for rows in by_class]
    generator, drawn, stands_for = np.random.default_rng(SEED), [], []
    for rows, total, wanted in zip(
        by_class, totals, _class_sizes(totals[0], totals[1], MOST_CASES), strict=True
    ):
        evenly = (np.arange(wanted) + 0.5) * (total / max(wanted, 1))
        drawn.append(generator.permutation(rows[np.searchsorted(np.cumsum(counts[rows]), evenly)]))
        stands_for.append(np.full(wanted, total / max(wanted, 1)))
    rows = np.concatenate(drawn)
    cases, share = sample.picked(lambda values: values.take(rows)), np.concatenate(stands_for) / counts[rows]
    weight = share if cases.weight is None else cases.weight * share
    is_weighted = sample.weight_squared is not None or len(rows) < sum(totals)
    amount = None if cases.amount is None else cases.amount * share
    return replace(
        cases,
        weight=weight if is_weighted else None,
        weight_squared=weight**2 if is_weighted else None,
        amount=amount,
        amount_squared=None if amount is None else amount**2,
    )


def at_base_rate(cases: Sample, base_rate: float | None) -> Sample:
    """Return the cases with weights that give the positives this share, if one is given."""
    if base_rate is None:
        return cases
    positive, weight = responded(cases), weights_of(cases)
    counted = np.average(positive, weights=weight)
    factor = np.where(positive, base_rate, 1 - base_rate) / np.where(positive, counted, 1 - counted)
    amount = None if cases.amount is None else cases.amount * factor
    return replace(cases, weight=weight * factor, amount=amount)


def first_cases(positive: Flags, rows: Integers, most: int) -> Integers:
    """Return up to `most` of these shuffled rows, keeping as many of the rarer class as fit in half."""
    positives = int(np.count_nonzero(positive[rows]))
    of_positives, of_negatives = _class_sizes(positives, len(rows) - positives, most)
    return np.append(rows[:of_positives], rows[positives : positives + of_negatives])


def _class_sizes(positives: float, negatives: float, most: int) -> tuple[int, int]:
    """Return how many positives and how many negatives to keep, if there is room for `most` cases."""
    of_positives = int(min(positives, max(most // 2, most - negatives)))
    return of_positives, int(min(negatives, most - of_positives))


def _case_hashes(sample: Sample, counts: Floats) -> Floats:
    """Return a hash of each row's columns, id, arm, sampling weight and amount."""
    parts = [each.astype(float) for each in (sample.cluster, sample.treated) if each is not None]
    for measure in (sample.weight if sample.weight_squared is not None else None, sample.amount):
        if measure is not None:  # per case, free of its unit, and without the digits that division disturbs
            each = measure / np.maximum(counts, 1)
            parts.append((each / (np.abs(each).max() or 1)).astype(np.float32).astype(float))
    return row_hashes(sample, parts)


def row_hashes(sample: Sample, extra: Sequence[Floats] = ()) -> Floats:
    """Return a number for each row that is the same wherever the columns and the `extra` arrays are."""
    parts = []
    for _, column in sorted(sample.columns.items()):
        if isinstance(column, Categories):
            sums = [zlib.crc32(key.encode(errors="replace")) for key in keys_of(column.values)]
            parts.append(np.array(sums, float).take(column.codes))
        else:
            parts.append(column.values)
    parts += extra
    mixed = np.zeros(rows_in(sample), np.uint64)
    for start in range(0, len(mixed), _BLOCK):
        block = mixed[start : start + _BLOCK]
        for part in parts:
            block += np.fmax(part[start : start + _BLOCK], -np.inf).view(np.uint64)  # NaN has many spellings
            block ^= block >> np.uint64(32)
            block *= _HASH_MULTIPLIER
    return (mixed >> np.uint64(11)).astype(float)


# Sorts the values of each column into a few numbered slots, like the bars of a histogram.
# A search then only has to add up counts by slot. Slot 0 holds the empty cells. In a column of
# numbers, each code for no value has a slot of its own, after those of the bands.

RARE = 20  # categories with fewer cases share one slot
MOST_CATEGORIES = 120
MOST_SEARCHED = 60_000  # cases that one tree is grown on
EMPTY_SLOT, RARE_SLOT = 0, 1

Edges = Mapping[str, Sequence[float]]  # the user's own, by column


@dataclass(frozen=True)
class NumberSlots:
    column: str
    edges: Floats
    roundness: Floats
    codes: tuple[float, ...] = ()

    def __len__(self) -> int:
        return self.first_code + len(self.codes)

    @property
    def first_code(self) -> int:
        """Return the slot that follows the bands."""
        return len(self.edges) + 2

    def of(self, values: Floats) -> NDArray[np.uint8]:
        # For so few edges, a pass for each is several times faster than a binary search for each row.
        slots: NDArray[np.uint8] = (~np.isnan(values)).view(np.uint8)
        for edge in self.edges:
            slots += (values >= edge).view(np.uint8)
        for slot, code in enumerate(self.codes, self.first_code):
            slots = np.where(values == code, np.array(slot, np.min_scalar_type(slot)), slots)
        return slots

    def sides(self, left: Flags) -> tuple[Condition, Condition]:
        """Return the condition for the slots on the left, and the condition for the others."""
        edge = float([-math.inf, *self.edges, math.inf][np.count_nonzero(left[1 : self.first_code])])
        empty = bool(left[EMPTY_SLOT])
        on_left = frozenset(code for slot, code in enumerate(self.codes, self.first_code) if left[slot])
        on_right = frozenset(self.codes) - on_left
        return (
            Between(self.column, -math.inf, edge, empty, on_left, on_right),
            Between(self.column, edge, math.inf, not empty, on_right, on_left),
        )


@dataclass(frozen=True)
class CategorySlots:
    column: str
    keys: tuple[str, ...]  # of the slots after the empty and the rare one

    def __len__(self) -> int:
        return len(self.keys) + 2

    def sides(self, left: Flags) -> tuple[Condition, Condition]:
        """Return the conditions for both sides. The side with the rare categories takes new ones too."""
        listed = np.flatnonzero(left[: len(self)] != left[RARE_SLOT])
        keys = frozenset(self.keys[slot - 2] if slot else "" for slot in listed)
        return Among(self.column, keys, bool(left[RARE_SLOT])), Among(self.column, keys, not left[RARE_SLOT])


@dataclass(frozen=True)
class Slotted:
    """Holds some cases, with the slot of each case in each column."""

    columns: tuple[NumberSlots | CategorySlots, ...]
    slots: NDArray[np.uint8]  # a row for each column
    positive: Flags
    outcome: Floats  # its mean in a group is the measure that groups are ranked by
    weight: Floats | None
    treated: Flags | None = None
    dispersion: float = 1.0  # the outcome's variance, over that of a yes or no with the same mean

    @classmethod
    def of(cls, cases: Sample, edges: Edges) -> "Slotted":
        """Put shuffled cases into slots. Their outcome is 1 for a positive and 0 for a negative."""
        positive = responded(cases)
        rows = first_cases(positive, np.arange(len(positive)), MOST_SEARCHED)
        columns, slots = zip(
            *(_slotted(name, column, rows, edges) for name, column in cases.columns.items()), strict=True
        )
        return cls(columns, np.array(slots), positive, positive.astype(float), weights_of(cases))

    def __len__(self) -> int:
        return len(self.positive)

    @cached_property
    def width(self) -> int:
        return max(map(len, self.columns))

    @cached_property
    def is_ordered(self) -> Flags:
        return np.array([isinstance(each, NumberSlots) for each in self.columns])

    @cached_property
    def is_code(self) -> Flags:
        """Flag the slots that hold a code for no value, with a row for each column."""
        flags = np.zeros((len(self.columns), self.width), np.bool_)
        for row, each in zip(flags, self.columns, strict=True):
            if isinstance(each, NumberSlots):
                row[each.first_code : len(each)] = True
        return flags

    @cached_property
    def coded_columns(self) -> list[int]:
        return [int(at) for at in np.flatnonzero(self.is_code.any(axis=1))]

    @cached_property
    def weights(self) -> Floats:
        return np.ones(len(self)) if self.weight is None else self.weight

    def take(self, rows: Integers) -> "Slotted":
        weight = None if self.weight is None else self.weight[rows]
        treated = None if self.treated is None else self.treated[rows]
        slots = self.slots.take(rows, axis=1)
        return Slotted(self.columns, slots, self.positive[rows], self.outcome[rows], weight, treated)

    def with_columns(self, places: Sequence[int]) -> "Slotted":
        return replace(self, columns=tuple(self.columns[at] for at in places), slots=self.slots[list(places)])

    def searched_rows(self, rows: Integers | None = None) -> Integers:
        """Return as many of these rows, or of all, as a tree is grown on."""
        return first_cases(self.positive, np.arange(len(self)) if rows is None else rows, MOST_SEARCHED)

    def weights_for_all(self, rows: Integers) -> Floats:
        """Return weights with which these rows stand for all the cases of their class."""
        positive, weight = self.positive[rows], self.weights[rows]
        scale = np.bincount(self.positive, self.weights, 2) / np.bincount(positive, weight, 2).clip(1e-300)
        return np.asarray(weight * scale[positive * 1])

    def for_fitting(self, *, is_rate: bool, rows: Integers | None = None) -> "Slotted":
        """Return the rows that a tree is grown on, with weights that average 1.

        An amount or an uplift is rescaled to lie between 0 and 1, so that the search for a rate serves it
        too.
        """
        rows = self.searched_rows(rows)
        cases, weight = self.take(rows), self.weights_for_all(rows)
        if is_rate:  # weighting a whole class leaves the order of the rates as it is
            by_class = np.bincount(cases.positive, weight) / np.bincount(cases.positive).clip(1)
            cases = replace(cases, weight=weight / by_class[cases.positive * 1])
        else:
            cases = replace(cases, weight=weight / weight.mean()).rescaled()
        return replace(cases, weight=None) if np.allclose(cases.weights, 1) else cases

    def rescaled(self) -> "Slotted":
        """Return the cases with their outcome moved to run from 0 to 1."""
        outcome = (self.outcome - self.outcome.min()) / (np.ptp(self.outcome) or 1)
        mean = np.average(outcome, weights=self.weights)
        if not 0 < mean < 1:
            return replace(self, outcome=outcome)
        variance = np.square(self.weights * (outcome - mean)).sum() / self.weights.sum()
        return replace(self, outcome=outcome, dispersion=float(variance / (mean * (1 - mean))))

    def sums(self, measures: Sequence[Floats | None], rows: Integers | None = None) -> Floats:
        """Sum each measure by column and slot. A measure of None counts the cases."""
        width, slots = self.width, self.slots if rows is None else self.slots.take(rows, axis=1)
        measures = [each if each is None or rows is None else each.take(rows) for each in measures]
        if slots.shape[1] > 2000:
            by_column = [
                [np.bincount(each, measure, width) for measure in measures] for each in map(np.intp, slots)
            ]
            return np.array(by_column, float).swapaxes(0, 1)
        # For few cases the calls cost more than the sums, so all columns go in one.
        cells, size = (slots + np.arange(len(slots))[:, None] * width).T.ravel(), len(slots) * width
        sums = [
            np.bincount(cells, each if each is None else each.repeat(len(slots)), size) for each in measures
        ]
        return np.array(sums, float).reshape(len(measures), len(slots), width)

    def outcome_sums(self) -> Floats:
        """Sum the outcome, and count the cases, by column and slot."""
        return self.sums([self.outcome * self.weights, self.weight])


def _slotted(
    name: str, column: Column, rows: Integers, edges: Edges
) -> tuple[NumberSlots | CategorySlots, NDArray[np.uint8]]:
    if isinstance(column, Categories):
        keys = keys_of(column.values)
        cases = np.bincount(column.codes.take(rows), minlength=len(keys))
        commonest = np.argsort(-cases, kind="stable")[:MOST_CATEGORIES]
        least = min(RARE, len(rows) / 20)
        kept = sorted(code for code in commonest.tolist() if cases[code] >= least and keys[code])
        slot = np.array([RARE_SLOT if key else EMPTY_SLOT for key in keys], np.uint8)
        slot[kept] = np.arange(len(kept)) + 2
        return CategorySlots(name, tuple(keys[code] for code in kept)), slot.take(column.codes)
    values = without_codes(replace(column, values=column.values.take(rows)))
    if edges.get(name):
        slots = NumberSlots(name, np.array(edges[name]), np.zeros(len(edges[name])))
    else:
        bands = int(np.clip(len(rows) // 60, 32, 80))
        slots = NumberSlots(name, *round_edges(values, bands, dates=isinstance(column, Dates), tails=True))
    slots = replace(slots, codes=missing_codes_of(column))
    return slots, slots.of(column.values)


# Finds the best way to split some cases in two, from their histograms.

SMALLEST_GROUP = 30
MOST_COLUMNS = 40  # that one tree may choose from
_SMALLEST_ARM = 0.25  # of the smallest group
_SMOOTHING = 10  # cases at the parent's rate, added to a category before the categories are put in order
# What a cut that is a digit rounder may give up: a share of the gain, and a log-likelihood too small to tell.
_ROUNDER_SHARE, _ROUNDER_GAIN = 0.002, 0.6


@dataclass(frozen=True)
class Split:
    column: int
    left: Flags  # for each slot
    gain: float


def smallest_group_for(cases: int) -> int:
    """Return the fewest cases that a group may have. A small table is allowed smaller groups."""
    return min(SMALLEST_GROUP, max(cases // 8, 5))


def log_likelihood(positives: Floats, cases: Floats) -> Floats:
    rate = (positives / np.maximum(cases, 1e-12)).clip(1e-12, 1 - 1e-12)
    return np.asarray(positives * np.log(rate) + (cases - positives) * np.log(1 - rate))


def gains_of(positives: Floats, cases: Floats) -> Floats:
    """Return the log-likelihood gained by a cut after each slot, from running totals on the last axis."""
    all_positives, all_cases = positives[..., -1:], cases[..., -1:]
    sides = log_likelihood(positives, cases) + log_likelihood(all_positives - positives, all_cases - cases)
    return sides - log_likelihood(all_positives, all_cases)


def best_round_cut(gains: Floats, roundness: Floats) -> int:
    """Return the place of the best cut, or of a rounder one that is nearly as good."""
    price = _ROUNDER_GAIN + _ROUNDER_SHARE * max(gains.max(), 0)
    return int(np.argmax(gains + price * roundness.clip(roundness.max() - 3)))


def slot_orders(slotted: Slotted, positives: Floats, cases: Floats) -> tuple[Integers, Integers]:
    """Return the orders of slots in which to try every cut, and the column of each order.

    Numbers keep their order, once with empty cells first and once with them last. Categories go by rate.
    A column with codes for no value has more orders, so that each code can go to either side.
    """
    in_turn, ordered = np.arange(cases.shape[1]), slotted.is_ordered
    rates = (positives + _SMOOTHING * positives[0].sum() / cases[0].sum()) / (cases + _SMOOTHING)
    orders = np.tile(in_turn, (len(cases), 1))
    orders[~ordered] = np.argsort(rates[~ordered], axis=1, kind="stable")
    gappy = np.flatnonzero(ordered & (cases[:, EMPTY_SLOT] > 1e-9))
    empty_last = np.tile((in_turn + 1) % len(in_turn), (len(gappy), 1))
    every: list[Integers] = [orders, empty_last]
    columns = [np.arange(len(cases)), gappy]
    for column in slotted.coded_columns:
        if (is_code := slotted.is_code[column] & (cases[column] > 1e-9)).any():
            every.append(_orders_with_codes(np.flatnonzero(is_code), rates[column]))
            columns.append(np.full(len(every[-1]), column))
    return np.vstack(every), np.concatenate(columns)


def _orders_with_codes(codes: Integers, rates: Floats) -> Integers:
    """Return orders that put some of the codes and the empty slot before the bands, and the rest after.

    Those with the lower rates stay together, and they are tried on both sides.
    """
    apart = sorted([EMPTY_SLOT, *codes.tolist()], key=rates.__getitem__)
    bands = [slot for slot in range(len(rates)) if slot not in apart]
    return np.array(
        [[*each[:at], *bands, *each[at:]] for each in (apart, apart[::-1]) for at in range(len(apart) + 1)]
    )


def telling_columns(cases: Slotted) -> list[int]:
    """Return the places of the columns that say the most by themselves, or of all if they are few."""
    if len(cases.columns) <= MOST_COLUMNS:
        return list(range(len(cases.columns)))
    outcome, weight = cases.outcome_sums()
    orders, columns = slot_orders(cases, outcome, weight)
    gains = gains_of(*(each[columns[:, None], orders].cumsum(axis=1) for each in (outcome, weight)))
    best = np.zeros(len(cases.columns))
    np.maximum.at(best, columns, gains.max(axis=1) / cases.dispersion)
    # Categories are put in order by their outcome, which on noise gains about a third for each of them.
    best -= np.where(cases.is_ordered, 0, np.count_nonzero(weight, axis=1) / 3 - 2).clip(0)
    return sorted(np.argsort(-best, kind="stable")[:MOST_COLUMNS].tolist())


def measures_to_sum(cases: Slotted, outcome: Floats) -> list[Floats | None]:
    """Return what `best_split` needs the sums of.

    That is the outcome and the weights, then their squares if they differ, then the rows of each arm.
    """
    squares = [] if cases.weight is None else [cases.weight**2]
    arms = [] if cases.treated is None else [arm.astype(float) for arm in (cases.treated, ~cases.treated)]
    return [outcome * cases.weights, cases.weight, *squares, *arms]


def best_split(cases: Slotted, sums: Floats, allowed: Flags, smallest: float) -> Split | None:
    """Return the best split, or None if no split gains anything."""
    ordered, filled = cases.is_ordered, sums[1] > 1e-9
    orders, columns = slot_orders(cases, sums[0], sums[1])
    running = sums[:, columns[:, None], orders].cumsum(axis=2)
    is_large = allowed[columns, None]
    for side in (running, running[..., -1:] - running):
        effective = side[1] if cases.weight is None else side[1] ** 2 / side[2].clip(1e-9)
        is_large = is_large & (effective >= smallest - 1e-6)
        if cases.treated is not None:
            is_large &= np.minimum(side[-2], side[-1]) >= _SMALLEST_ARM * smallest
    # A column with more ways to be cut finds more by luck.
    ways = filled.sum(axis=1).clip(2) - 1
    luck = np.where(ordered, 0.1 * np.log(ways), 0.07 * (ways - 1))
    gains = gains_of(running[0], running[1]) / cases.dispersion - luck[columns, None]
    gains = np.where(is_large, gains, -np.inf)
    best, cut = divmod(int(gains.argmax()), gains.shape[1])
    if gains[best, cut] <= 0:
        return None
    column, slots = int(columns[best]), cases.columns[columns[best]]
    if isinstance(slots, NumberSlots):
        # Parting empty cells or codes from all the numbers needs no edge, which is as round as can be.
        before = int((orders[best] == 1).argmax())  # slots before the first band
        roundness = np.pad(
            slots.roundness, (before, 1), constant_values=max(slots.roundness, default=0) + 0.1
        )
        cut = best_round_cut(gains[best, : len(roundness)], roundness) if cut < len(roundness) else cut
    left = np.zeros(cases.width, np.bool_)
    left[orders[best, : cut + 1]] = True
    # What no case here has had goes with the larger side.
    unseen = ~filled[column]
    if ordered[column]:
        unseen[1:] &= cases.is_code[column, 1:]
    left[unseen] = 2 * running[1, best, cut] >= running[1, best, -1]
    if unseen[EMPTY_SLOT] and not ordered[column]:
        left[EMPTY_SLOT] = left[RARE_SLOT]
    return Split(column, left, float(gains[best, cut]))


# Works out the outcome that a tree is grown on, and smooths it.
# Deep in a tree few cases are left, and the best split of their outcomes is mostly luck. An additive model
# sees every case for every column, so blending its estimate into the outcome steers those splits. It has no
# say in a group's rate, amount or uplift, which are counted.

BLEND = 0.7
FADES_OUT_AT = 20_000  # cases; with so many, the outcomes are steady enough by themselves
_ROUNDS, _LEARNING_RATE, _RIDGE = 20, 0.6, 3.0
_ROUNDS_FOR_UPLIFT = 5  # of the model of what cases do in either arm, which only has to be rough
_LARGEST_AMOUNT = 0.99  # the quantile at which amounts are capped, so that no split chases a few large ones


def with_outcome(slotted: Slotted, cases: Sample, measure: Measure) -> Slotted:
    """Give each case an outcome whose mean in a group estimates that group's score."""
    if measure.of_amount:
        assert cases.amount is not None
        amount = cases.amount / slotted.weights
        cap = np.quantile(np.abs(amount[amount != 0]), _LARGEST_AMOUNT, method="lower") if amount.any() else 0
        slotted = replace(slotted, outcome=amount.clip(-cap, cap) * (-1 if measure.lowest_first else 1))
    if measure.is_uplift:
        assert cases.treated is not None
        slotted = replace(slotted, outcome=_uplift_of_each(slotted, cases.treated), treated=cases.treated)
    return slotted


def _uplift_of_each(cases: Slotted, treated: Flags) -> Floats:
    """Return the transformed outcome: positive for a treated case, negative for a control case.

    What such a case does in either arm is taken off first. That leaves the mean as it is, with less noise.
    """
    share = np.average(treated, weights=cases.weights)
    if not 0 < share < 1:
        return np.zeros(len(cases))
    scaled = replace(cases, weight=cases.weights / cases.weights.mean()).rescaled()
    usual = _additive_estimate(scaled.with_columns(telling_columns(scaled)), _ROUNDS_FOR_UPLIFT)
    surprise = (scaled.outcome - usual) * np.ptp(cases.outcome)
    return np.asarray(surprise * (treated - share) / (share * (1 - share)))


def smoothed_outcome(cases: Slotted) -> Floats:
    """Return each case's outcome, blended with an additive model's estimate if the cases are few."""
    blend = BLEND * min(1.0, 2 - 2 * len(cases) / FADES_OUT_AT)
    if blend <= 0:
        return cases.outcome
    return blend * _additive_estimate(cases, _ROUNDS) + (1 - blend) * cases.outcome


def _additive_estimate(cases: Slotted, rounds: int) -> Floats:
    """Estimate each case's outcome, which runs from 0 to 1, by logistic boosting.

    Each round takes one step in every column that shows more than noise.
    """
    if not np.ptp(cases.outcome):
        return cases.outcome
    weight, ordered = cases.weights / cases.dispersion, cases.is_ordered
    is_code, is_band = cases.is_code, ~cases.is_code[ordered, 1:]
    cells = cases.slots + np.arange(len(cases.slots))[:, None] * cases.width
    rate = np.average(cases.outcome, weights=weight)
    log_odds = np.full(len(cases), np.log(rate / (1 - rate)))
    for _ in range(rounds):
        estimate = _logistic(log_odds)
        slope, curve = weight * (cases.outcome - estimate), weight * estimate * (1 - estimate)
        shift = slope.sum() / curve.sum()
        slope -= shift * curve
        slopes, curves = cases.sums([slope, curve])
        steps = slopes / (curves + _RIDGE)
        of_codes = steps[is_code]
        steps[ordered, 1:] = _one_cut(slopes[ordered, 1:] * is_band, curves[ordered, 1:] * is_band)
        steps[is_code] = of_codes
        by_chance = np.where(
            ordered,
            np.log2(np.count_nonzero(curves, axis=1).clip(2)) + 1,
            2 * (curves / (curves + _RIDGE)).sum(axis=1) - 1,
        ).clip(1)
        trust = (1 - by_chance / 4 / (steps * slopes).sum(axis=1).clip(1e-9)).clip(0)
        if not trust.any():
            break
        step = (steps * trust[:, None]).take(cells).sum(axis=0)
        step -= (step * curve).sum() / curve.sum()
        # Columns that say the same would each take the whole step, so its length is found for all together.
        length = min((step * slope).sum() / max((step**2 * curve).sum(), 1e-12), 1.5)
        log_odds += shift + _LEARNING_RATE * length * step
    return _logistic(log_odds)


def _one_cut(slopes: Floats, curves: Floats) -> Floats:
    slope, curve = slopes.cumsum(axis=1), curves.cumsum(axis=1)
    other_slope, other_curve = slope[:, -1:] - slope, curve[:, -1:] - curve
    below, above = slope / (curve + _RIDGE), other_slope / (other_curve + _RIDGE)
    cut = (below * slope + above * other_slope).argmax(axis=1)[:, None]
    is_below = np.arange(slopes.shape[1]) <= cut
    return np.where(is_below, np.take_along_axis(below, cut, 1), np.take_along_axis(above, cut, 1))


def _logistic(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds.clip(-15, 15))))


# Grows a tree with the best split first, so that its first splits are also the best smaller tree.

MOST_CONDITIONS = 5

# Node 0 is everyone, and split k of a node makes the nodes 2k + 1 and 2k + 2.
Splits = list[tuple[int, Split]]


@dataclass(frozen=True)
class Tree:
    forks: tuple[tuple[int, Condition, Condition], ...] = ()

    @classmethod
    def of(cls, cases: Slotted, splits: Splits) -> "Tree":
        return cls(tuple((node, *cases.columns[each.column].sides(each.left)) for node, each in splits))

    def __len__(self) -> int:
        return len(self.forks) + 1

    def _paths(self) -> dict[int, tuple[int, ...]]:
        """Return the nodes on the way down to each node. A node comes before those under it, left first."""
        paths: dict[int, tuple[int, ...]] = {0: ()}
        for number, (node, *_) in enumerate(self.forks):
            paths |= {child: (*paths[node], child) for child in (2 * number + 1, 2 * number + 2)}
        return dict(sorted(paths.items(), key=lambda item: item[1]))

    def _leaves(self) -> dict[int, tuple[int, ...]]:
        parents = {node for node, *_ in self.forks}
        return {node: path for node, path in self._paths().items() if node not in parents}

    def _conditions(self, path: tuple[int, ...]) -> list[Condition]:
        sides = [side for _, *both in self.forks for side in both]
        return [sides[node - 1] for node in path]

    @property
    def regions(self) -> list[Region]:
        return [merged(self._conditions(path)) for path in self._leaves().values()]

    def branches(self) -> Iterator[tuple[int, Region, tuple[int, ...]]]:
        """Yield each node's depth, its condition on the column that was split last, and its groups."""
        leaves = self._leaves().values()
        for path in self._paths().values():
            conditions = self._conditions(path)
            own = merged(each for each in conditions if each.column == conditions[-1].column)
            yield len(path), own, tuple(at for at, leaf in enumerate(leaves) if leaf[: len(path)] == path)

    def place(self, columns: Mapping[str, Column], rows: int) -> Integers:
        members: dict[int, Integers] = {0: np.arange(rows)}
        for number, (node, left, _) in enumerate(self.forks):
            here = members.pop(node)
            goes_left = left.holds(columns[left.column], here)
            members |= {2 * number + 1: here.compress(goes_left), 2 * number + 2: here.compress(~goes_left)}
        places = np.zeros(rows, np.int16)
        for place, leaf in enumerate(self._leaves()):
            places[members[leaf]] = place
        return places


@dataclass(frozen=True)
class _Leaf:
    rows: Integers
    sums: Floats
    columns: frozenset[int]  # those that its rule names
    split: Split | None

    @property
    def priority(self) -> float:
        """Return how much this leaf's split would improve the ranking. Larger leaves reorder more cases."""
        return 0.0 if self.split is None else self.split.gain * len(self.rows) ** 0.5


def grow(cases: Slotted, most_groups: int, smallest: float) -> Splits:
    """Split the most promising leaf again and again, until there are enough groups or no split gains."""
    telling = telling_columns(cases)
    cases = cases.with_columns(telling)
    measures = measures_to_sum(cases, smoothed_outcome(cases))

    def leaf(rows: Integers, sums: Floats, columns: frozenset[int]) -> _Leaf:
        allowed = np.full(len(cases.columns), len(columns) < MOST_CONDITIONS)
        allowed[list(columns)] = True
        can_split = len(rows) >= 2 * smallest and np.ptp(cases.outcome.take(rows)) > 0
        return _Leaf(rows, sums, columns, best_split(cases, sums, allowed, smallest) if can_split else None)

    leaves = {0: leaf(np.arange(len(cases)), cases.sums(measures), frozenset())}
    splits: Splits = []
    while len(leaves) < most_groups:
        node = max(leaves, key=lambda each: leaves[each].priority)
        parent = leaves.pop(node)
        if parent.split is None:
            break
        sides = _sides(cases, parent.rows, parent.split)
        smaller = min(sides, key=len)
        counted = cases.sums(measures, smaller)
        for child, rows in enumerate(sides, 2 * len(splits) + 1):
            sums = counted if rows is smaller else parent.sums - counted
            leaves[child] = leaf(rows, sums, parent.columns | {parent.split.column})
        splits.append((node, parent.split))
    return [(node, replace(split, column=telling[split.column])) for node, split in splits]


def leaves_of(cases: Slotted, splits: Splits) -> Integers:
    """Return the node that each case ends in."""
    members: dict[int, Integers] = {0: np.arange(len(cases))}
    for number, (node, split) in enumerate(splits):
        members[2 * number + 1], members[2 * number + 2] = _sides(cases, members.pop(node), split)
    leaves = np.zeros(len(cases), np.intp)
    for node, rows in members.items():
        leaves[rows] = node
    return leaves


def groups_by_size(splits: Splits, most_groups: int) -> Integers:
    """Return the node that holds each leaf, with a row for each number of groups from 1 up."""
    groups = np.tile(np.arange(2 * len(splits) + 1), (most_groups, 1))
    for number, (node, _) in reversed(list(enumerate(splits))):
        smaller = groups[: number + 1]
        smaller[smaller > 2 * number] = node
    return groups


def _sides(cases: Slotted, rows: Integers, split: Split) -> tuple[Integers, Integers]:
    goes_left = split.left.take(cases.slots[split.column].take(rows))
    return rows.compress(goes_left), rows.compress(~goes_left)
