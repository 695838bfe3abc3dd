"""Finds the best way to split some cases in two, from their histograms."""

import numpy as np

from reportgen.frozen import frozen
from reportgen.grouping.slots import EMPTY_SLOT, RARE_SLOT, NumberSlots, Slotted
from reportgen.sample import Flags, Floats, Integers

SMALLEST_GROUP = 30
_SMOOTHING = 10  # cases at the parent's rate, added to a category before the categories are put in order
# What a cut that is a digit rounder may give up: a share of the gain, and a log-likelihood too small to tell.
_ROUNDER_SHARE, _ROUNDER_GAIN = 0.002, 0.6


@frozen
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


def best_split(cases: Slotted, sums: Floats, allowed: Flags, smallest: float) -> Split | None:
    """Return the best split, or None if no split gains anything.

    `sums` holds the outcome, the weights and, if the weights differ, their squares.
    """
    ordered, filled = cases.is_ordered, sums[1] > 1e-9
    orders, columns = slot_orders(sums[0], sums[1], ordered)
    running = sums[:, columns[:, None], orders].cumsum(axis=2)
    is_large = allowed[columns, None]
    for side in (running, running[..., -1:] - running):
        effective = side[1] if len(side) == 2 else side[1] ** 2 / side[2].clip(1e-9)
        is_large = is_large & (effective >= smallest - 1e-6)
    # A column with more ways to be cut finds more by luck.
    ways = filled.sum(axis=1).clip(2) - 1
    luck = np.where(ordered, 0.1 * np.log(ways), 0.07 * (ways - 1))
    gains = np.where(is_large, gains_of(running[0], running[1]) - luck[columns, None], -np.inf)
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
