"""Segments and periods."""

from statistics import NormalDist

import numpy as np

from tests.figures import money
from tests.figures.cases import MONITORED, PRICES, case
from tests.figures.columns.summary import quality
from tests.figures.expecting import Near, bootstrap_interval, bounds, column_oracle
from tests.figures.ranked import Selection

CORRECTED_PARTS = case("corrected parts", segment="region", period="month", base_rate=0.2, bins=5, **PRICES)


def part_of(case, row, facet):
    """Which rows are in a segment or period, and their own ranking."""
    inside = case.column(facet) == row[facet]
    assert {each[facet] for each in case.tables[f"{facet}s"]} == set(case.column(facet))
    return inside, case.ranked(row).only(inside)


def lift_at(part, depth, name):
    return {name: part.top(depth).lift, **bounds(name, bootstrap_interval(part.redrawn.top(depth).lift))}


@column_oracle("segments", MONITORED, CORRECTED_PARTS)
def within_segment(case, row):
    _, part = part_of(case, row, "segment")
    note = "small" if min(part.y.sum(), (1 - part.y).sum()) < 30 else ""
    return {"segment": row["segment"], "note": note, **quality(part), **lift_at(part, 0.1, "cumulative_lift")}


def selected_columns(taken):
    return {
        "selected": taken.rows,
        "selected_positives": taken.positives,
        "selected_rate": taken.rate,
        "selected_depth": taken.depth,
        "selected_gain": taken.gain,
        "selected_cumulative_lift": taken.lift,
    }


@column_oracle("segments", MONITORED, CORRECTED_PARTS)
def under_one_cutoff(case, row):
    inside, part = part_of(case, row, "segment")
    return selected_columns(Selection(part, money.best_stop(case, case.ranked(row)).share[inside]))


@column_oracle("periods", MONITORED, CORRECTED_PARTS)
def within_period(case, row):
    inside, part = part_of(case, row, "period")
    decile = part.edges(10)[1] / part.everyone.rows
    period = sorted(set(case.column("period")))[case.tables["periods"].index(row)]
    return {
        "period": period,
        "rows_scored": inside.sum(),
        **quality(part),
        **lift_at(part, decile, "top_decile_lift"),
    }


@column_oracle("periods", MONITORED)
def stability(case, row):
    periods = sorted(set(case.column("period")))
    reference, now = (
        part_of(case, {"period": period}, "period")[1] for period in (periods[0], row["period"])
    )
    lowest = [reference.first(end).last_score for end in reference.edges(case.bins, keep_ties=True)[1:-1]]
    old, new = (np.diff([0, *(part.passing(edge).depth for edge in lowest), 1]) for part in (reference, now))
    critical = chi_squared_quantile(0.01 / (len(periods) - 1), len(lowest))
    noise = (1 / len(reference.y) + 1 / len(now.y)) * critical
    is_reference = row["period"] == periods[0]
    return {
        "psi": np.sum((new - old) * np.log(new / old)),
        "psi_noise": None if is_reference else Near(noise, noise / 50),
    }


def chi_squared_quantile(tail, freedom):
    """Wilson and Hilferty's cube."""
    spread = 2 / (9 * freedom)
    return freedom * (1 - spread + NormalDist().inv_cdf(1 - tail) * np.sqrt(spread)) ** 3


@column_oracle("period_bins", MONITORED, CORRECTED_PARTS)
def heat_map(case, row):
    period, number = divmod(case.tables["period_bins"].index(row), case.bins)
    name = sorted(set(case.column("period")))[period]
    _, part = part_of(case, {"period": name}, "period")
    return {
        "period": name,
        "bin": number + 1,
        "bin_lift": part.bin(number + 1, case.bins).rate / part.everyone.rate,
    }
