import numpy as np

from tests.figures import money
from tests.figures.cases import AMOUNTS, CORRECTED, RESPONSES, SCORED, UNPRICED, UPLIFT, WEIGHTED
from tests.figures.columns.bins import gain_intervals
from tests.figures.expecting import column_oracle

USUAL = (0.01, 0.02, 0.05, 0.1, 0.2)


def readouts(case, ranked, depth):
    top, size = ranked.top(depth), money.size(case, ranked)
    scale = size / ranked.everyone.rows
    figures = {"depth": depth, "contacts": depth * size}
    if "cost" in case.options:
        figures["profit"] = money.profit_at(case, ranked, depth)
    if ranked.treated is not None:
        extra = money.along(ranked, depth, money.responses)
        gain = extra / ranked.everyone.extra_responses
        return figures | {"extra_responses": extra * scale, "uplift": extra / top.rows, "gain": gain}
    figures |= {"gain": top.gain, "cumulative_lift": top.lift}
    if not ranked.labelled:
        return figures | {"amount": top.amount * scale}
    return figures | {"positives": top.positives * scale, "rate": top.rate}


def chosen(case):
    return case.options.get("depth", 0.1)


def usual(case, row):
    return USUAL[case.rows_of("depths", model=row.get("model")).index(row)]


@column_oracle("depths", *RESPONSES, AMOUNTS, UPLIFT)
def at_usual_depths(case, row):
    return readouts(case, case.ranked(row), usual(case, row))


@column_oracle("depths", SCORED, WEIGHTED, AMOUNTS)
def usual_intervals(case, row):
    """Above 5% there are so few rows that a bootstrap's bounds move in large steps."""
    intervals = gain_intervals(case.ranked(row).top(usual(case, row)))
    return {name: intervals[name] for name in ("gain_low", "gain_high") if usual(case, row) >= 0.05}


@column_oracle("chosen_depth", *RESPONSES, AMOUNTS, UPLIFT)
def at_chosen_depth(case, row):
    return readouts(case, case.ranked(row), chosen(case))


@column_oracle("chosen_depth", SCORED, UNPRICED, WEIGHTED, CORRECTED, AMOUNTS)
def chosen_intervals(case, row):
    return gain_intervals(case.ranked(row).top(chosen(case)))


@column_oracle("chosen_depth", *RESPONSES)
def confusion(case, row):
    ranked = case.ranked(row)
    return ranked.top(chosen(case)).matrix | {"lift_below_2_at": lift_runs_out(ranked)}


def lift_runs_out(ranked):
    """By halving the step after the last threshold whose lift is 2 or more."""
    enough = [step.depth for step in ranked.steps if step.lift >= 2]
    if not enough:
        return np.nan
    low, high = enough[-1], min(step.depth for step in ranked.steps if step.depth > enough[-1])
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if ranked.top(middle).lift >= 2 else (low, middle)
    return low
