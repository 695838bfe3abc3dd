"""The marked stop, and the charts of an action."""

import numpy as np

from tests.figures import money
from tests.figures.cases import (
    AMOUNTS,
    CORRECTED,
    GROUPS,
    IN_MONEY,
    LIMITED,
    MODELS,
    SCORED,
    UNPRICED,
    UPLIFT,
)
from tests.figures.columns.actions import APPROVE, FOLLOW_UP, REVIEW, SHALLOW, SIGNED, cut_of
from tests.figures.expecting import Categories, Curve, Path, bootstrap_interval, chart_oracle
from tests.figures.ranked import wilson

MEASURED = (SCORED, UNPRICED, CORRECTED, LIMITED, MODELS, AMOUNTS)


def stop_of(case):
    """Without prices, the chosen depth."""
    return (
        money.best_stop(case, case.lead) if "cost" in case.options else case.lead.top(case.options["depth"])
    )


def honest_gain(case, depth):
    """From the public table, which has an oracle of its own."""
    rows = case.tables["cross_validation"]
    return np.interp(depth, *zip(*((row["depth"], row["gain_cross_validated"]) for row in rows), strict=True))


def gain_at_the_stop(case):
    return honest_gain(case, stop_of(case).depth) if case is GROUPS else stop_of(case).gain


@chart_oracle("Gain", *MEASURED, GROUPS)
def on_the_gain(case, chart):
    return {"The stop": Path([(stop_of(case).depth, gain_at_the_stop(case))])}


@chart_oracle("Cumulative lift", *MEASURED, GROUPS)
def on_the_lift(case, chart):
    return {"The stop": Path([(stop_of(case).depth, gain_at_the_stop(case) / stop_of(case).depth)])}


@chart_oracle("Qini", UPLIFT)
def on_the_qini(case, chart):
    stop = stop_of(case)
    return {"The stop": Path([(stop.depth, stop.qini)])}


@chart_oracle("Profit", SCORED, CORRECTED, LIMITED, IN_MONEY, AMOUNTS, MODELS, GROUPS, UPLIFT)
def profit(case, chart):
    def curve(ranked):
        depths = [0, *(step.depth for step in ranked.steps)]
        profits = money.profit_at(case, ranked, depths)
        return Curve(
            lambda depth: np.interp(depth, depths, profits),
            lambda depth: bootstrap_interval(money.drawn_profits(case, ranked, depth)),
        )

    (row,) = (row for row in case.tables["decision"] if row["chosen"])
    measured = money.profit(case, stop_of(case))
    leading = row["profit_expected"] if row["profit_expected"] < 0.95 * measured else measured
    curves = {"Profit": curve(case.lead)} | {
        f"{name}, test": curve(case.ranked({"model": name})) for name in case.models
    }
    if case is GROUPS:
        everyone = case.lead.everyone
        curves["Profit"] = Curve(
            lambda depth: 7 * honest_gain(case, depth) * everyone.positives - 2 * depth * everyone.rows
        )
    return curves | {"The stop": Path([(stop_of(case).depth, leading)])}


@chart_oracle("Saving", REVIEW)
def saving(case, chart):
    def saved(selection):
        return 5 * selection.positives - 2 * selection.negatives

    (row,) = case.tables["decision"]
    leading = row["profit_expected"] if row["profit_expected"] < 0.95 * row["profit"] else row["profit"]
    return {
        "Saving": Curve(
            lambda depth: saved(case.lead.top(depth)),
            lambda depth: bootstrap_interval(saved(case.lead.redrawn.top(depth))),
        ),
        "The stop": Path([(float(cut_of(case).rows) / len(case.lead.y), leading)]),
    }


@chart_oracle("What each depth brings", UNPRICED)
def until_there_are_prices(case, chart):
    stop = stop_of(case)
    return {
        "Profit": Curve(lambda depth: case.lead.top(depth).positives),
        "The stop": Path([(stop.depth, stop.positives)]),
    }


@chart_oracle("Strategy curve", APPROVE)
def strategy(case, chart):
    def bad_rate(approval_rate):
        return case.lead.top(1 - approval_rate).matrix["fn"] / (approval_rate * len(case.lead.y))

    cut = cut_of(case)
    stop = (float(cut.fn + cut.tn) / len(case.lead.y), float(cut.rate("max_bad_rate")))
    return {"Strategy curve": Curve(bad_rate), "The stop": Path([stop])}


@chart_oracle("Amount", SIGNED)
def amount(case, chart):
    stop = stop_of(case)
    return {
        "Amount": Curve(lambda depth: case.lead.top(depth).amount),
        "The stop": Path([(stop.depth, stop.amount)]),
    }


@chart_oracle("Amount each", SIGNED)
def amount_each(case, chart):
    def each(depth):
        return case.lead.top(depth).amount / case.lead.top(depth).rows

    return {"Amount each": Curve(each), "The stop": Path([(stop_of(case).depth, each(stop_of(case).depth))])}


@chart_oracle("Contacted and control", FOLLOW_UP)
def arms(case, chart):
    rows = {
        name: case.data["bought"][case.data["arm"] == arm]
        for name, arm in (("Contacted", "offer"), ("Control", "none"))
    }
    rates = {name: each.mean() for name, each in rows.items()}
    return {"Rate": Categories(rates, {name: wilson(rates[name], len(rows[name])) for name in rows})}


@chart_oracle("Cumulative lift|Profit", SHALLOW)
def close_up(case, chart):
    def height(depth):
        top = case.lead.top(depth)
        return money.profit(case, top) if chart.title == "Profit" else top.lift

    assert max(chart.series[0].xs) < 0.07
    stop = stop_of(case)
    return {
        chart.title: Curve(height, span=(0.001, 4 * stop.depth)),
        "The stop": Path([(stop.depth, height(stop.depth))]),
    }
