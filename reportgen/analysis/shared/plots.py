"""The curves that several sheets share: gain, lift, profit and bad rate, with the cutoff marked on them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from reportgen.analysis.shared.columns import padded
from reportgen.analysis.shared.intervals import band, whiskers
from reportgen.counting.thinning import WHOLE_PERCENTS
from reportgen.formulas.cells import Column, Topic
from reportgen.formulas.expression import UNDEFINED, Constant, Expr, RowRange
from reportgen.formulas.formats import ONE_DECIMAL, PERCENT, WHOLE, WHOLE_PERCENT, Format
from reportgen.formulas.functions import all_of, fixed, is_number, look_up, not_, ratio, when
from reportgen.formulas.text import joined, say
from reportgen.report.charts import Axis, Chart, Interval, Series
from reportgen.workings.confusion import cumulative_lift
from reportgen.workings.points import Points
from reportgen.workings.ranking import Ranking
from reportgen.workings.selection import Level, Selection
from reportgen.workings.study import Study
from reportgen.workings.words import capital

MOST_CURVES = 4
FEW_THRESHOLDS = 40  # up to so many, each one gets a marker
ORANGE, GREEN, GREY = 1, 2, 7
EVERY_POINT, PAST_THE_ORIGIN, BEFORE_THE_END = slice(None), slice(1, None), slice(None, -1)
PointsOf = Callable[[Ranking], Points]


def share_axis(study: Study) -> Axis:
    action = study.objective.action
    return Axis(f"Share of {study.words.rows} {action.acted_done}", WHOLE_PERCENT, 0, 1)


def gain_axis(title: str, series: Sequence[Series]) -> Axis:
    """Negative amounts can take a gain outside 0 to 100%."""
    is_bounded = all(np.all(np.abs(each.y.value - 0.5) < 0.5 + 1e-9) for each in series)
    return Axis(title, WHOLE_PERCENT, 0, 1) if is_bounded else Axis(title, WHOLE_PERCENT)


def in_batches(rankings: Sequence[Ranking]) -> list[Sequence[Ranking]]:
    return [rankings[start : start + MOST_CURVES] for start in range(0, len(rankings), MOST_CURVES)]


def uncrowded(*series: Series) -> tuple[Series, ...]:
    """Reference lines come last, and give way where a chart would have too many lines."""
    lines = [each for each in series if each.style != "point"]
    return tuple(each for each in series if not any(each is extra for extra in lines[MOST_CURVES:]))


def name_or(ranking: Ranking, rankings: Sequence[Ranking], alone: str) -> str:
    return ranking.name if len(rankings) > 1 else alone


def bin_axis(ranking: Ranking) -> Axis:
    return Axis(f"{ranking.bins.noun}, {ranking.objective.action.top} first", WHOLE)


def shares_along(ranking: Ranking, points: Points) -> Column:
    """Return the share that is acted on at each point. For a lender, that is the share approved."""
    if ranking.objective.action.rule_names_the_rest:
        return points.column("Share approved", 1 - points.depth, PERCENT)
    return points.depth


def reference_shares(ranking: Ranking) -> Column:
    return ranking.lines.rest if ranking.objective.action.rule_names_the_rest else ranking.lines.depth


def tooltips(ranking: Ranking, step: Expr, selection: Selection) -> Expr:
    """Name the threshold that each point stands for, with its TP and FP."""
    words = look_up(ranking.rule if ranking.groups is None else _groups_added(ranking), step)
    words = joined(ranking.objective.action.rule_prefix if ranking.groups is None else "down to ", words)
    if ranking.curve.confusion is not None:
        tp, fp = WHOLE.spell(selection.responses), WHOLE.spell(selection.others)
        words = say("{words}: TP {tp}, FP {fp}", words=words, tp=tp, fp=fp)
    return when(selection.rows > 0, words, "")


def _groups_added(ranking: Ranking) -> Expr:
    from reportgen.workings.grouped.names import groups_added

    assert ranking.groups is not None
    return Constant(np.array(groups_added(ranking.groups, ranking.curve.counts.threshold.value), object))


def curves(
    rankings: Sequence[Ranking],
    points_of: PointsOf,
    height: Callable[[Ranking, Points], Column],
    alone: str,
    rows: slice = EVERY_POINT,
) -> list[Series]:
    """Make a line for each ranking, with a marker on each threshold where there are few."""
    lines = []
    for colour, ranking in enumerate(rankings):
        points = points_of(ranking)
        has_few = points.are_thresholds and len(ranking.curve) <= FEW_THRESHOLDS
        if points.tooltips is None:
            points.tooltips = tooltips(ranking, points.step, points.selection)
        x: Expr
        y: Expr
        x, y, hover = shares_along(ranking, points), height(ranking, points), points.tooltips
        if rows != EVERY_POINT:
            x, y, hover = (RowRange(each, rows) for each in (x, y, hover))
        lines.append(
            Series(
                name_or(ranking, rankings, alone), x, y, "dots" if has_few else "curve", colour, hover=hover
            )
        )
    return lines


def on_the_decision(ranking: Ranking) -> Points:
    return ranking.points


def in_the_data(ranking: Ranking) -> Points:
    return ranking.data_points


def _title(title: str, study: Study, rankings: Sequence[Ranking]) -> str:
    """A chart of one model, among several, needs its name."""
    is_one_of_several = len(study.rankings) > 1 and len({each.number for each in rankings}) == 1
    return f"{title}: {rankings[0].model_name}" if is_one_of_several else title


def _has_band(rankings: Sequence[Ranking], points: Points) -> bool:
    return len(rankings) == 1 and (rankings[0].listed is None or points is rankings[0].data_points)


def _held_out(
    study: Study, points: Points, height: Callable[[Expr, Expr], Expr], rows: slice
) -> list[Series]:
    """Draw what the groups give next time. That is a statistic, so the workbook's live charts leave it
    out.
    """
    folds, lead = study.cross_validation, study.lead
    if folds is None or points is not lead.data_points or not folds.ranking_flatters:
        return []
    depth, topic = Constant(WHOLE_PERCENTS), Topic("")
    x = 1 - depth if study.objective.action.rule_names_the_rest else depth
    y = fixed(height(Constant(folds.gains), depth), lead.same_data)
    x, y = (RowRange(topic.column("", each), rows) for each in (x, y))
    return [Series("To expect next time", x, y, colour=GREEN, in_workbook=False)]


def gain_chart(study: Study, rankings: Sequence[Ranking], points_of: PointsOf = in_the_data) -> Chart:
    words, first, action = study.words, rankings[0], study.objective.action
    points = points_of(first)
    series = curves(rankings, points_of, lambda _, each: each.gain, "Gain")
    if _has_band(rankings, points):
        bounds = first.bootstrap.gain_interval(points.depth.value)
        series = [replace(series[0], interval=band(points.gain, bounds, first.same_data))]
    series += _held_out(study, points, lambda gain, _: gain, EVERY_POINT)
    series.append(Series("At random", reference_shares(first), first.lines.depth, "baseline"))
    # Each class would have a perfect line of its own, and a list has no known outcomes.
    if study.has_responses and not study.has_classes and points is first.data_points:
        series.append(Series("Perfect", reference_shares(first), first.lines.perfect, "ideal"))
    return Chart(
        _title("Gain", study, rankings),
        f"The share of {words.gained} {action.reached}, against the share of {words.rows} "
        f"{action.acted_done}.",
        share_axis(study),
        gain_axis(f"Share of {words.gained} {action.reached}", series),
        uncrowded(*series),
    )


def lift_chart(study: Study, rankings: Sequence[Ranking], points_of: PointsOf = in_the_data) -> Chart:
    first, outcome = rankings[0], study.lead.curve.outcome
    points = points_of(first)
    series = curves(rankings, points_of, lambda _, each: each.lift, "Lift", PAST_THE_ORIGIN)
    if _has_band(rankings, points):
        depth = Constant(points.depth.value)
        bounds = [
            cumulative_lift(Constant(gain), depth).value
            for gain in first.bootstrap.gain_interval(depth.value)
        ]
        edges = band(points.lift, bounds, first.same_data)
        interval = Interval(RowRange(edges.low, PAST_THE_ORIGIN), RowRange(edges.high, PAST_THE_ORIGIN))
        series = [replace(series[0], interval=interval)]
    series += _held_out(study, points, cumulative_lift, PAST_THE_ORIGIN)
    is_close_up = study.close_ups is not None and points is study.close_ups.get(first)
    if not is_close_up:
        series.append(Series("At random", reference_shares(first), first.lines.no_lift, "baseline"))
    approves = study.objective.action.rule_names_the_rest
    title = "How many times riskier the declined are" if approves else "Times better than random"
    return Chart(
        _title("Lift", study, rankings),
        f"{title}, at each share of the {study.words.rows} {study.objective.action.acted_done}.",
        _close_up_axis(study) if is_close_up else share_axis(study),
        Axis(title, ONE_DECIMAL, outcome.lowest_lift),
        uncrowded(*series),
    )


def _close_up_axis(study: Study) -> Axis:
    format, axis = Format(1 if study.lead.stop.depth.value >= 0.002 else 3, percent=True), share_axis(study)
    return Axis(f"{axis.title}, close up", format, 0)


def profit_chart(study: Study, rankings: Sequence[Ranking], points_of: PointsOf = in_the_data) -> Chart:
    """Until prices are typed, its line lies at zero."""
    objective, first = study.objective, rankings[0]
    name, money = capital(first.curve.outcome.extra + objective.action.earning), first.money

    def profits(ranking: Ranking, points: Points) -> Column:
        scale = (ranking.trial if points is ranking.data_points else ranking.stop).audience.scale
        profit = objective.prices.profit(points.selection, points.topic) * scale
        return points.column(name, when(objective.priced, profit, 0), money)

    series, points = curves(rankings, points_of, profits, name), points_of(first)
    is_close_up = study.close_ups is not None and points is study.close_ups.get(first)
    if objective.priced.value and _has_band(rankings, points) and not is_close_up:
        bounds = first.bootstrap.profit_band(points.depth.value, first.trial.audience.scale)
        series = [replace(series[0], interval=band(profits(first, points), bounds, first.same_decision))]
    return Chart(
        _title(name if objective.priced.value else f"{name}, at the prices that you type", study, rankings),
        f"The {name.lower()} at each share of the {study.words.rows} {objective.action.acted_done}.",
        _close_up_axis(study) if is_close_up else share_axis(study),
        Axis(name, money),
        tuple(series),
    )


def _plain_chart(
    study: Study, rankings: Sequence[Ranking], title: str, axis: Axis, figure: Level, rows: slice
) -> Chart:
    def height(_: Ranking, points: Points) -> Column:
        return points.column(axis.title, figure(points.selection), axis.format)

    across = share_axis(study)
    description = f"{axis.title}, against the {across.title[0].lower()}{across.title[1:]}."
    series = curves(rankings, on_the_decision, height, title, rows)
    return Chart(_title(title, study, rankings), description, across, axis, tuple(series))


def decision_charts(study: Study) -> list[Chart]:
    """Return the charts that carry the cutoff, with the most telling first."""
    outcome, objective, rankings = study.lead.curve.outcome, study.objective, drawn_rankings(study)
    near: PointsOf = on_the_decision if study.close_ups is None else study.close_ups.__getitem__
    charts: list[tuple[Chart, Level]] = []
    if objective.action.rule_names_the_rest and study.has_responses:
        axis = Axis("Bad rate of those approved", replace(outcome.totals.base_rate.format, decimals=1), 0)
        charts.append((_plain_chart(study, rankings, "Bad rate", axis, _bad_rate, BEFORE_THE_END), _bad_rate))
    if outcome.has_lift:
        charts.append((gain_chart(study, rankings, on_the_decision), outcome.gain))
        charts.append((lift_chart(study, rankings, near), lambda top: ratio(outcome.gain(top), top.depth, 1)))
    elif outcome.amount is not None:
        each = Axis("Amount per row", replace(outcome.money, decimals=max(outcome.money.decimals, 1)))

        def per_row(top: Selection) -> Expr:
            return ratio(outcome.gained(top), top.rows, 0)

        axis = Axis(f"Amount of those {objective.action.done}", outcome.money)
        charts.append(
            (_plain_chart(study, rankings, "Amount", axis, outcome.gained, EVERY_POINT), outcome.gained)
        )
        charts.append((_plain_chart(study, rankings, each.title, each, per_row, PAST_THE_ORIGIN), per_row))
    marked = [with_cutoff(study, chart, figure) for chart, figure in charts]
    marked.insert(min(1, len(marked)) if objective.priced.value else len(marked), marked_profit_chart(study))
    return marked


def marked_profit_chart(study: Study) -> Chart:
    """Where part of the profit was luck, the figure to plan on is marked too."""
    objective, lead = study.objective, study.lead
    near: PointsOf = on_the_decision if study.close_ups is None else study.close_ups.__getitem__
    topic = Topic("The cutoff on the charts")
    chart = with_cutoff(
        study,
        profit_chart(study, drawn_rankings(study), near),
        lambda top: when(objective.priced, objective.prices.profit(top, topic), 0),
    )
    if not study.outlook(lead).profit_is_lower:
        return chart
    share = objective.action.acted_on(lead.stop.selection).depth
    x = topic.cell("Share at this run's cutoff", fixed(share), PERCENT)
    y = topic.cell(
        "Profit to plan on, as it was run", fixed(study.outlook(lead).profit, study.same_decision), lead.money
    )
    return replace(chart, series=(*chart.series, Series("Plan on this", x, y, "point", GREEN)))


def drawn_rankings(study: Study) -> Sequence[Ranking]:
    return study.rankings if len(study.rankings) <= MOST_CURVES else (study.lead,)


def _bad_rate(top: Selection) -> Expr:
    return ratio(top.rest.responses, top.rest.rows, 0)


def with_cutoff(study: Study, chart: Chart, height: Level) -> Chart:
    """Mark the cutoff on a chart and, on the page, any share that the reader tries."""
    objective, topic = study.objective, Topic("The cutoff on the charts")
    is_picked = len(drawn_rankings(study)) == len(study.rankings)
    at_cutoff = study.selection if is_picked else study.lead.stop.selection
    x = (
        study.share_acted_on
        if is_picked
        else topic.cell("Share", objective.action.acted_on(at_cutoff).depth, PERCENT)
    )
    y = topic.cell(chart.y.title, height(at_cutoff), chart.y.format)
    colour = GREY if any(each.colour == ORANGE for each in chart.series) else ORANGE
    series = [
        Series("The cutoff", x, y, "point", colour, hover=study.rule if is_picked else study.lead.cutoff.rule)
    ]
    if study.lead.listed is None and is_picked:
        is_tried = all_of(is_number(study.inputs.depth), not_(objective.by_depth))
        place = (objective.action.acted_on(study.tried).depth, height(study.tried))
        x, y = (topic.cell("", when(is_tried, each, UNDEFINED)) for each in place)
        series.append(Series("The share you tried", x, y, "point", 3, in_workbook=False))
    return replace(
        chart, description=f"{chart.description} The cutoff is marked.", series=(*chart.series, *series)
    )


def bin_lift_chart(rankings: Sequence[Ranking]) -> Chart:
    first, noun = rankings[0], rankings[0].bins.noun
    numbers = max((ranking.bins.number for ranking in rankings), key=len)
    series = [
        Series(
            name_or(ranking, rankings, f"{noun} lift"), numbers, ranking.bins.gains.bin_lift, "bars", colour
        )
        for colour, ranking in enumerate(rankings)
    ]
    if len(rankings) == 1 and first.curve.confusion is not None:
        base_rate = first.curve.totals.base_rate.value
        interval = [padded(rate / base_rate, len(numbers)) for rate in first.bin_rates.wilson()]
        series = [replace(series[0], interval=whiskers(first.bins.gains.bin_lift, interval, first.same_data))]
    return Chart(
        f"{noun} lift",
        f"Each {noun.lower()}'s own rate, as a multiple of the overall rate.",
        bin_axis(first),
        Axis("Times the overall rate", ONE_DECIMAL),
        tuple(series),
        by_category=True,
    )
