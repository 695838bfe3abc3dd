"""Finds the best way to split some cases in two, from their histograms."""

from dataclasses import dataclass

import numpy as np

from reportgen.grouping.slots import EMPTY_SLOT, RARE_SLOT, NumberSlots, Slotted
from reportgen.sample import Flags, Floats, Integers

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


def slot_orders(positives: Floats, cases: Floats, ordered: Flags) -> tuple[Integers, Integers]:
    """Return the orders of slots in which to try every cut, and the column of each order.

    Numbers keep their order, once with empty cells first and once with them last. Categories go by rate.
    """
    in_turn = np.arange(cases.shape[1])
    rates = (positives + _SMOOTHING * positives[0].sum() / cases[0].sum()) / (cases + _SMOOTHING)
    orders = np.tile(in_turn, (len(cases), 1))
    orders[~ordered] = np.argsort(rates[~ordered], axis=1, kind="stable")
    gappy = np.flatnonzero(ordered & (cases[:, EMPTY_SLOT] > 1e-9))
    empty_last = np.tile((in_turn + 1) % len(in_turn), (len(gappy), 1))
    return np.vstack((orders, empty_last)), np.append(np.arange(len(cases)), gappy)


def telling_columns(cases: Slotted) -> list[int]:
    """Return the places of the columns that say the most by themselves, or of all if they are few."""
    if len(cases.columns) <= MOST_COLUMNS:
        return list(range(len(cases.columns)))
    outcome, weight = cases.outcome_sums()
    orders, columns = slot_orders(outcome, weight, cases.is_ordered)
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
    orders, columns = slot_orders(sums[0], sums[1], ordered)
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
        # Parting the empty cells from all the others needs no edge, which is as round as can be.
        roundness = np.pad(slots.roundness, 1, constant_values=max(slots.roundness, default=0) + 0.1)
        roundness = roundness[int(orders[best, 0] != EMPTY_SLOT) :]
        cut = best_round_cut(gains[best, : len(roundness)], roundness) if cut < len(roundness) else cut
    left = np.zeros(cases.width, np.bool_)
    left[orders[best, : cut + 1]] = True
    # What no case here has had goes with the larger side.
    unseen = ~filled[column]
    unseen[1:] &= not ordered[column]
    left[unseen] = 2 * running[1, best, cut] >= running[1, best, -1]
    if unseen[EMPTY_SLOT] and not ordered[column]:
        left[EMPTY_SLOT] = left[RARE_SLOT]
    return Split(column, left, float(gains[best, cut]))
