"""The markers, the profit, and the charts of an action or a list."""

import numpy as np

from tests.figures import money
from tests.figures.cases import (
    AMOUNTS,
    CORRECTED,
    GROUPS,
    GROUPS_BY_AMOUNT,
    GROUPS_BY_UPLIFT,
    HELD_OUT_GROUPS,
    IN_MONEY,
    LIMITED,
    MODELS,
    PRICES,
    SCORED,
    UNPRICED,
    UPLIFT,
    WEIGHTED,
    case,
)
from tests.figures.charts.curves import DIAGONAL, GAIN, LIFT, RESPONSES, along, by_name, curve_of, line
from tests.figures.columns.actions import (
    APPROVE,
    FOLLOW_UP,
    LISTED,
    ON_THE_LIST,
    REVIEW,
    SHALLOW,
    SIGNED,
    cut_of,
)
from tests.figures.expecting import Categories, Curve, Path, bootstrap_interval, chart_oracle
from tests.figures.ranked import wilson

TRIED = case("tried", depth=0.4, **PRICES)


def cutoff_of(case):
    """Without prices, it is at the share that was typed."""
    if case in (APPROVE, REVIEW):
        return case.lead.first(float(cut_of(case).rows))
    return (
        money.best_stop(case, case.lead) if "cost" in case.options else case.lead.top(case.options["depth"])
    )


def markers(case, height):
    """`height` is a function of the depth. A share that was tried is marked unless it is the cutoff."""
    depth, tried = cutoff_of(case).depth, [case.options["depth"]] if case is TRIED else []
    return {
        "The cutoff": line(case, (depth, height(depth))),
        "The share you tried": line(case, *((each, height(each)) for each in tried)),
    }


def to_plan_on(case, share):
    """The figure comes from the public table, which has an oracle of its own."""
    (row,) = (row for row in case.tables["decision"] if row["chosen"])
    is_lower = row["profit_expected"] < row["profit"] - 0.05 * abs(row["profit"])
    return {"Plan on this": Path([(share, row["profit_expected"])] * is_lower)}


@chart_oracle(GAIN, *RESPONSES, AMOUNTS)
def on_the_gain(case, chart):
    return markers(case, lambda depth: case.lead.top(depth).gain)


@chart_oracle(LIFT, *RESPONSES, AMOUNTS)
def on_the_lift(case, chart):
    return markers(case, lambda depth: case.lead.top(depth).lift)


@chart_oracle(GAIN, TRIED)
def with_a_share_tried(case, chart):
    return on_the_gain(case, chart) | {
        "Gain": curve_of(case, case.lead, "gain"),
        "At random": DIAGONAL,
        "Perfect": Path([(0, 0), (case.lead.everyone.rate, 1), (1, 1)]),
    }


@chart_oracle("Extra .* from contacting", UPLIFT, GROUPS_BY_UPLIFT)
def extra_responses(case, chart):
    def extra(depth):
        return money.along(case.lead, depth, money.responses)

    at_random = Path([(0, 0), (1, case.lead.everyone.extra_responses)])
    curve = along(case, extra, start=0.005, corners=[step.depth for step in case.lead.steps])
    return {"Extra positives": curve, "At random": at_random} | markers(case, extra)


@chart_oracle(
    "Profit", SCORED, WEIGHTED, CORRECTED, LIMITED, IN_MONEY, AMOUNTS, MODELS, GROUPS, HELD_OUT_GROUPS, TRIED
)
@chart_oracle("Profit", GROUPS_BY_AMOUNT)
@chart_oracle("Extra profit", UPLIFT, GROUPS_BY_UPLIFT)
def profit(case, chart):
    def curve(ranked):
        depths = [0, *(step.depth for step in ranked.steps)]
        profits = money.profit_at(case, ranked, depths)
        return along(
            case,
            lambda depth: np.interp(depth, depths, profits),
            lambda depth: money.profit_interval(case, ranked, depth),
            start=0.005,
            corners=depths,
        )

    drawn = {each.name for each in chart.series} | {chart.title}
    curves = {name: curve(ranked) for name, ranked in by_name(case, chart.title).items() if name in drawn}
    return (
        curves
        | markers(case, curves.get("new, test", curves[chart.title]).y)
        | to_plan_on(case, cutoff_of(case).depth)
    )


@chart_oracle("Saving", REVIEW)
@chart_oracle("Profit", APPROVE)
def by_the_prices_of_the_action(case, chart):
    def earned(top):
        if case is REVIEW:
            return 5 * top.positives - 2 * top.negatives
        return 2 * top.matrix["tn"] - 7 * top.matrix["fn"]

    def height(depth):
        return earned(case.lead.top(depth))

    curve = along(case, height, lambda depth: bootstrap_interval(earned(case.lead.redrawn.top(depth))), 0.005)
    marked = markers(case, height)
    return {chart.title: curve} | marked | to_plan_on(case, marked["The cutoff"].points[0][0])


@chart_oracle("(Profit|Saving|Extra profit), at the prices that you type", UNPRICED)
def until_there_are_prices(case, chart):
    return {"Profit": along(case, lambda _: 0)} | markers(case, lambda _: 0)


@chart_oracle("Bad rate", APPROVE)
def bad_rate(case, chart):
    def height(depth):
        return case.lead.top(depth).matrix["fn"] / ((1 - depth) * len(case.lead.y))

    return {"Bad rate": Curve(lambda share: height(1 - share))} | markers(case, height)


@chart_oracle("Amount|Amount per row", SIGNED, GROUPS_BY_AMOUNT)
def amount(case, chart):
    def height(depth):
        top = case.lead.top(depth)
        return top.amount if chart.title == "Amount" else top.amount / top.rows

    corners = [step.depth for step in case.lead.steps]
    start = max(corners[0], 0.02)  # Selecting nobody has no amount per row.
    return {chart.title: Curve(height, span=(start, 1), corners=corners)} | markers(case, height)


@chart_oracle(f"{GAIN}|{LIFT}|Profit", LISTED)
def on_the_list(case, chart):
    """Each row gets the rate of its score in the data. A fifth of those selected are held back."""
    rates = [case.lead.y[case.lead.score == score].mean() for score in np.sort(ON_THE_LIST)[::-1]]
    running, size = np.cumsum([0, *rates]), len(ON_THE_LIST)

    def responses(share):
        return 0.8 * np.interp(share * size / 0.8, np.arange(size + 1), running)

    name = "Profit" if chart.title == "Profit" else "Gain" if "gain" in chart.title else "Lift"
    height = {
        "Profit": lambda share: 7 * responses(share) - 2 * share * size,
        "Gain": lambda share: responses(share) / running[-1],
        "Lift": lambda share: responses(share) / running[-1] / share,
    }[name]
    return {
        name: Curve(height, span=(0.2, 0.8)),
        "At random": DIAGONAL if name == "Gain" else Path([(0, 1), (1, 1)]),
        "The cutoff": Path([(200 / size, height(200 / size))]),
    } | (to_plan_on(case, 200 / size) if name == "Profit" else {})


@chart_oracle("Contacted and control", FOLLOW_UP)
def arms(case, chart):
    rows = {
        name: case.data["bought"][case.data["arm"] == arm]
        for name, arm in (("Contacted", "offer"), ("Control", "none"))
    }
    rates = {name: each.mean() for name, each in rows.items()}
    return {"Rate": Categories(rates, {name: wilson(rates[name], len(rows[name])) for name in rows})}


@chart_oracle(f"{LIFT}|Profit", SHALLOW)
def close_up(case, chart):
    def height(depth):
        top = case.lead.top(depth)
        return money.profit(case, top) if chart.title == "Profit" else top.lift

    assert max(chart.series[0].xs) < 0.07
    depth, is_profit = cutoff_of(case).depth, chart.title == "Profit"
    interval = None if is_profit else curve_of(case, case.lead, "lift").interval
    curve = {"Profit" if is_profit else "Lift": Curve(height, interval, (0.001, 4 * depth))}
    return curve | markers(case, height) | (to_plan_on(case, depth) if is_profit else {})
