"""Draws the curves that several features share: gain, lift, profit and bad rate, with the cutoff marked."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from reportgen.core.curve import Points
from reportgen.core.inputs import capital
from reportgen.core.ranking import Ranking
from reportgen.core.study import Study
from reportgen.core.thinning import WHOLE_PERCENTS
from reportgen.core.thresholds import Level, Selection, cumulative_lift
from reportgen.features.columns import band, padded, whiskers
from reportgen.features.groups.calculation import groups_added
from reportgen.formulas.cells import CellGroup, Column
from reportgen.formulas.expression import FALSE, UNDEFINED, Constant, Expr, RowRange
from reportgen.formulas.formats import ONE_DECIMAL, PERCENT, WHOLE, WHOLE_PERCENT, Format
from reportgen.formulas.functions import all_of, is_number, look_up, not_, ratio, statistic, when
from reportgen.formulas.text import joined, say
from reportgen.report.blocks import Axis, Chart, Interval, Series
from reportgen.report.colours import shading_colour

MOST_CURVES = 4
FEW_THRESHOLDS = 40  # up to so many, each one gets a marker
ORANGE, GREEN, PINK, PURPLE, GREY = 1, 2, 3, 6, 7
OFF_THE_CHART = -1  # a share to the left of every axis
EVERY_POINT, PAST_THE_ORIGIN, BEFORE_THE_END = slice(None), slice(1, None), slice(None, -1)
PointsOf = Callable[[Ranking], Points]


def share_axis(study: Study, is_list: bool = False) -> Axis:
    """Return the axis of the share that is acted on. For a lender, that is the share approved."""
    action = study.objective.action
    whole = "the list" if is_list else study.words.rows
    return Axis(f"Share of {whole} {action.acted_done}", WHOLE_PERCENT, 0, 1)


def _draws_the_list(ranking: Ranking, points: Points) -> bool:
    return ranking.listed is not None and points is not ranking.data_points


def gain_axis(title: str, series: Sequence[Series]) -> Axis:
    """Return an axis from 0 to 100%, unless negative amounts take the gain outside that range."""
    is_bounded = all(np.all(np.abs(each.y.value - 0.5) < 0.5 + 1e-9) for each in series)
    return Axis(title, WHOLE_PERCENT, 0, 1) if is_bounded else Axis(title, WHOLE_PERCENT)


def in_batches(rankings: Sequence[Ranking]) -> list[Sequence[Ranking]]:
    return [rankings[start : start + MOST_CURVES] for start in range(0, len(rankings), MOST_CURVES)]


def uncrowded(*series: Series) -> tuple[Series, ...]:
    """Keep at most four lines on a chart. The reference lines come last, so they are dropped first."""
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


def tooltips(ranking: Ranking, step: Expr, selection: Selection, splits_a_step: Expr = FALSE) -> Expr:
    """Name the threshold that each point stands for, with its TP and FP, as in "score ≥ 0.4: TP 9, FP 6"."""
    action = ranking.objective.action
    if ranking.groups is None:
        words = joined(action.rule_prefix, look_up(ranking.rule, step))
    else:
        words = joined(
            when(splits_a_step, "", f"{action.done} down to "), look_up(_groups_added(ranking), step)
        )
    words = joined(when(splits_a_step, "part of the way to ", ""), words)
    if ranking.curve.confusion is not None:
        tp, fp = WHOLE.spell(selection.responses), WHOLE.spell(selection.others)
        words = say("{words}: TP {tp}, FP {fp}", words=words, tp=tp, fp=fp)
    return when(selection.rows > 0, words, "")


def _groups_added(ranking: Ranking) -> Expr:
    assert ranking.groups is not None
    return Constant(np.array(groups_added(ranking.groups, ranking.curve.counts.threshold.value), object))


def _rows_drawn(ranking: Ranking, points: Points, rows: slice) -> slice:
    """Leave out the points at either end where a rate would be 0 / 0. A list can have several."""
    if ranking.is_live:  # an edit to the counts can fill them
        return rows
    if rows == PAST_THE_ORIGIN:
        return slice(int(np.argmax(points.selection.rows.value > 0)) or 1, None)
    if rows == BEFORE_THE_END:
        return slice(None, int(np.argmax(points.depth.value > 1 - 1e-9)) or -1)
    return rows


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
            points.tooltips = tooltips(ranking, points.step, points.selection, points.splits_a_step)
        x: Expr
        y: Expr
        x, y, hover = shares_along(ranking, points), height(ranking, points), points.tooltips
        if rows != EVERY_POINT:
            x, y, hover = (RowRange(each, _rows_drawn(ranking, points, rows)) for each in (x, y, hover))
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
    """Add the model's name to the title of a chart that shows one model among several."""
    is_one_of_several = len(study.rankings) > 1 and len({each.number for each in rankings}) == 1
    return f"{title}: {rankings[0].model_name}" if is_one_of_several else title


def _has_band(rankings: Sequence[Ranking], points: Points) -> bool:
    return len(rankings) == 1 and not _draws_the_list(rankings[0], points)


def _held_out(
    study: Study, points: Points, height: Callable[[Expr, Expr], Expr], rows: slice
) -> list[Series]:
    """Draw what the groups give next time. The workbook leaves it out, as no formula can update it."""
    folds, lead = study.cross_validation, study.lead
    if folds is None or points is not lead.data_points or not folds.ranking_flatters:
        return []
    depth, cell_group = Constant(WHOLE_PERCENTS), CellGroup("")
    x = 1 - depth if study.objective.action.rule_names_the_rest else depth
    y = statistic(height(Constant(folds.gains), depth), lead.same_data)
    x, y = (RowRange(cell_group.column("", each), rows) for each in (x, y))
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
    reached = f"{words.gained} {action.reached}"
    return Chart(
        _title(f"{capital(reached)} (gain)", study, rankings),
        f"This shows the share of {reached}, against the share of {words.rows} {action.acted_done}.",
        share_axis(study, _draws_the_list(first, points)),
        gain_axis(f"Share of {reached}", series),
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
        rows = _rows_drawn(first, points, PAST_THE_ORIGIN)
        interval = Interval(RowRange(edges.low, rows), RowRange(edges.high, rows))
        series = [replace(series[0], interval=interval)]
    series += _held_out(study, points, cumulative_lift, PAST_THE_ORIGIN)
    is_close_up = study.close_ups is not None and points is study.close_ups.get(first)
    if not is_close_up:
        series.append(Series("At random", reference_shares(first), first.lines.no_lift, "baseline"))
    title, multiple = "How much better than random", "Times better than picking at random"
    if study.objective.action.rule_names_the_rest:
        title, multiple = "How much riskier the declined are", "Times riskier than average"
    return Chart(
        _title(f"{title} (lift)", study, rankings),
        f"This shows the lift at each share of the {study.words.rows} {study.objective.action.acted_done}.",
        _close_up_axis(study) if is_close_up else share_axis(study, _draws_the_list(first, points)),
        Axis(multiple, ONE_DECIMAL, outcome.lowest_lift),
        uncrowded(*series),
    )


def _close_up_axis(study: Study) -> Axis:
    format, axis = Format(1 if study.lead.cutoff.depth.value >= 0.002 else 3, percent=True), share_axis(study)
    return Axis(f"{axis.title}, close up", format, 0)


def profit_chart(study: Study, rankings: Sequence[Ranking], points_of: PointsOf = in_the_data) -> Chart:
    """Draw the profit at each share, and any lower figure to plan on. Without prices, it lies at zero."""
    objective, first = study.objective, rankings[0]
    name, money = capital(first.curve.outcome.extra + objective.action.earning), first.money

    def profits(ranking: Ranking, points: Points) -> Column:
        scale = (ranking.trial if points is ranking.data_points else ranking.cutoff).audience.scale
        profit = objective.prices.profit(points.selection, points.cell_group) * scale
        return points.column(name, when(objective.priced, profit, 0), money)

    series, points = curves(rankings, points_of, profits, name), points_of(first)
    is_close_up = study.close_ups is not None and points is study.close_ups.get(first)
    if objective.priced.value and _has_band(rankings, points) and not is_close_up:
        bounds = first.bootstrap.profit_band(points.depth.value, first.trial.audience.scale)
        series = [replace(series[0], interval=band(profits(first, points), bounds, first.same_decision))]
    lead = study.lead
    title = _title(
        name if objective.priced.value else f"{name}, at the prices that you type", study, rankings
    )
    shows_the_decision = lead in rankings and (lead.listed is None or _draws_the_list(lead, points_of(lead)))
    if shows_the_decision and lead.lucky_profit is not None:
        title += ": this run's peak was only luck"
    if shows_the_decision and study.outlook(lead).profit_is_lower:
        series.append(_to_plan_on(study))
    return Chart(
        title,
        f"This shows the {name.lower()} at each share {objective.action.acted_done}.",
        _close_up_axis(study) if is_close_up else share_axis(study, _draws_the_list(first, points)),
        Axis(name, money),
        tuple(series),
    )


def _to_plan_on(study: Study) -> Series:
    """Mark the profit to expect next time. It belongs to this run's inputs, so an edit removes it."""
    lead, as_run, cell_group = study.lead, study.same_decision, CellGroup("The cutoff on the charts")
    share = statistic(study.objective.action.acted_on(lead.cutoff.selection).depth)
    x = cell_group.cell("Share for the profit to plan on", when(as_run, share, OFF_THE_CHART), PERCENT)
    y = cell_group.cell("Profit to plan on", when(as_run, study.outlook(lead).profit, UNDEFINED), lead.money)
    return Series("Plan on this", x, y, "point", PURPLE)


def _plain_chart(
    study: Study,
    rankings: Sequence[Ranking],
    title: str,
    axis: Axis,
    figure: Level,
    rows: slice,
    *,
    is_total: bool = False,
) -> Chart:
    """Draw one figure at each share. A total is scaled to the population, as the cutoff's marker is."""

    def height(ranking: Ranking, points: Points) -> Column:
        scale = ranking.audience.scale if is_total else 1
        return points.column(axis.title, figure(points.selection) * scale, axis.format)

    across = share_axis(study, rankings[0].listed is not None)
    description = f"This shows the {axis.title.lower()} at each {across.title[0].lower()}{across.title[1:]}."
    series = curves(rankings, on_the_decision, height, title, rows)
    return Chart(_title(title, study, rankings), description, across, axis, tuple(series))


def decision_charts(study: Study) -> list[Chart]:
    """Return the charts that carry the cutoff, with the most telling first."""
    charts = reach_charts(study)
    charts.insert(
        min(1, len(charts)) if study.objective.priced.value else len(charts), marked_profit_chart(study)
    )
    return charts


def _near_the_cutoff(study: Study) -> PointsOf:
    return on_the_decision if study.close_ups is None else study.close_ups.__getitem__


def reach_charts(study: Study) -> list[Chart]:
    """Return the charts of what the cutoff reaches: gain and lift, and for a lender first the bad rate."""
    outcome, objective, rankings = study.lead.curve.outcome, study.objective, drawn_rankings(study)
    charts: list[tuple[Chart, Level]] = []
    if objective.action.rule_names_the_rest and study.has_responses:
        axis = Axis("Bad rate of those approved", replace(outcome.totals.base_rate.format, decimals=1), 0)
        chart = _plain_chart(study, rankings, "Bad rate", axis, lambda top: _bad_rate(top, 0), BEFORE_THE_END)
        charts.append((chart, _bad_rate))
    if outcome.has_lift:
        charts.append((gain_chart(study, rankings, on_the_decision), outcome.gain))
        lift = lift_chart(study, rankings, _near_the_cutoff(study))
        charts.append((lift, lambda top: ratio(outcome.gain(top), top.depth)))
    elif outcome.amount is not None:
        each = Axis("Amount per row", replace(outcome.money, decimals=max(outcome.money.decimals, 1)))

        def per_row(top: Selection, of_nobody: Expr | float = UNDEFINED) -> Expr:
            return ratio(outcome.sought(top), top.rows, of_nobody)

        axis = Axis(f"Amount of those {objective.action.done}", outcome.money)
        chart = _plain_chart(study, rankings, "Amount", axis, outcome.sought, EVERY_POINT, is_total=True)
        charts.append((chart, outcome.sought))
        chart = _plain_chart(study, rankings, each.title, each, lambda top: per_row(top, 0), PAST_THE_ORIGIN)
        charts.append((chart, per_row))
    return [with_cutoff(study, chart, figure) for chart, figure in charts]


def marked_profit_chart(study: Study) -> Chart:
    objective, cell_group = study.objective, CellGroup("The cutoff on the charts")
    return with_cutoff(
        study,
        profit_chart(study, drawn_rankings(study), _near_the_cutoff(study)),
        lambda top: when(objective.priced, objective.prices.profit(top, cell_group), 0),
    )


def drawn_rankings(study: Study) -> Sequence[Ranking]:
    """Return the models that the decision's charts draw. On a list, those are the ones that scored it."""
    alike = [each for each in study.rankings if (each.listed is None) == (study.lead.listed is None)]
    return alike if len(alike) <= MOST_CURVES else (study.lead,)


def _bad_rate(top: Selection, of_nobody: Expr | float = UNDEFINED) -> Expr:
    return ratio(top.rest.responses, top.rest.rows, of_nobody)


def with_cutoff(study: Study, chart: Chart, height: Level) -> Chart:
    """Mark the cutoff on a chart and, on the page, any share that the reader tries."""
    objective, cell_group = study.objective, CellGroup("The cutoff on the charts")
    is_picked = len(drawn_rankings(study)) == len(study.rankings)
    at_cutoff = study.selection if is_picked else study.lead.cutoff.selection
    x = (
        study.share_acted_on
        if is_picked
        else cell_group.cell("Share", objective.action.acted_on(at_cutoff).depth, PERCENT)
    )
    y = cell_group.cell(chart.y.title, height(at_cutoff), chart.y.format)
    accent = study.settings.accent
    has_warm_curve = shading_colour(accent) != accent or any(each.colour == ORANGE for each in chart.series)
    rule = study.rule if is_picked else study.lead.cutoff_rule.rule
    series = [
        Series(
            "The cutoff",
            x,
            y,
            "point",
            GREY if has_warm_curve else ORANGE,
            hover=joined(objective.action.rule_prefix, rule),
            # Selecting nobody has no rate or lift, and a spreadsheet would draw that as zero.
            in_workbook=bool(np.isfinite(y.value)),
        )
    ]
    if study.lead.listed is None and is_picked:
        is_tried = all_of(is_number(study.inputs.depth), not_(objective.by_depth))
        place = (objective.action.acted_on(study.tried).depth, height(study.tried))
        x, y = (cell_group.cell("", when(is_tried, each, UNDEFINED)) for each in place)
        series.append(Series("The share you tried", x, y, "point", PINK, in_workbook=False))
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
        f"This shows each {noun.lower()}'s own rate, as a multiple of the overall rate.",
        bin_axis(first),
        Axis("Times the overall rate", ONE_DECIMAL),
        tuple(series),
        by_category=True,
    )
