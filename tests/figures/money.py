"""What contacting some rows earns, and where a search through every threshold stops."""

from functools import cache

import numpy as np

from tests.figures.expecting import near_interval


def size(case, ranked):
    """How many rows the campaign is for."""
    return case.options.get("population", ranked.everyone.rows)


def along(ranked, depth, figure):
    """A figure of the thresholds, read straight between them. It is 0 where it is undefined."""
    values = [0, *(np.nan_to_num(figure(step)) for step in ranked.steps)]
    return np.interp(depth, [0, *(step.depth for step in ranked.steps)], values)


def responses(selection):
    return selection.positives if selection.of.treated is None else np.nan_to_num(selection.extra_responses)


def profit(case, selection, rows=None):
    """`rows` is the campaign's size, which a bootstrap draw must be given."""
    prices = case.options
    earned = responses(selection) * prices["value"] if "value" in prices else selection.amount
    scale = (rows or size(case, selection.of)) / selection.of.everyone.rows
    return (earned - prices["cost"] * selection.rows) * scale


def profit_at(case, ranked, depth):
    return along(ranked, depth, lambda step: profit(case, step))


def drawn_profits(case, ranked, depth):
    return profit(case, ranked.redrawn.top(depth), size(case, ranked))


def profit_interval(case, ranked, depth):
    """A bootstrap's interval. Where amounts make the profit, it allows for seven more large ones.

    A large amount is the highest sum of squares over sum among the scores selected.
    """
    low, middle, high = np.nanpercentile(drawn_profits(case, ranked, depth), [2.5, 50, 97.5])
    if "value" not in case.options and ranked.treated is None:
        scores = set(ranked.score[ranked.top(depth).share > 1e-9])
        tied = [ranked.amounts[ranked.score == score] for score in scores]
        largest = max(each @ each / each.sum() for each in tied if each.any())
        high = middle + np.hypot(high - middle, 7 * largest)
    return near_interval(low, high)


@cache
def best_stop(case, ranked):
    most = case.options.get("budget", np.inf) // case.options["cost"] if "budget" in case.options else np.inf
    most = min(most, case.options.get("capacity", np.inf)) * ranked.everyone.rows / size(case, ranked)
    allowed = [step if step.rows <= most else ranked.first(most) for step in ranked.steps]
    return max([ranked.first(0), *allowed], key=lambda selection: round(profit(case, selection), 7))
