"""The charts that carry the stop as a marked point."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from reportgen.analysis.shared import plots
from reportgen.formulas.cells import Column, Topic
from reportgen.formulas.expression import Expr, RowRange
from reportgen.formulas.formats import ONE_DECIMAL, TEXT, WHOLE_PERCENT
from reportgen.formulas.functions import or_else
from reportgen.report.charts import Axis, Chart, Series
from reportgen.workings.at_depth import AtDepth
from reportgen.workings.ranking import Ranking
from reportgen.workings.selection import Selection
from reportgen.workings.study import Study

Figure = Callable[[Ranking, Selection], Expr]
Grids = Mapping[Ranking, AtDepth[Column]]
ORANGE, GREY = 1, 7
EVERY_DEPTH, PAST_THE_ORIGIN, BEFORE_THE_END = slice(0, 101), slice(1, 101), slice(0, 100)


def leading_charts(study: Study) -> list[Chart]:
    """Most telling first."""
    outcome, words = study.lead.curve.outcome, study.words
    depth = plots.depth_axis(words)
    if not outcome.has_lift:
        money = outcome.money
        amount = _chart(study, "Amount", depth, Axis("Amount selected", money), _depth, _gained, EVERY_DEPTH)
        each = Axis("Amount per row selected", replace(money, decimals=max(money.decimals, 1)))
        return [amount, _chart(study, "Amount each", depth, each, _depth, _per_row, PAST_THE_ORIGIN)]
    if len(study.rankings) <= plots.MOST_CURVES:
        gain, lift = plots.gain_chart(study, study.rankings), plots.lift_chart(study, study.rankings)
        charts = [_marked(study, gain, _depth, _gain), _marked(study, lift, _depth, _lift)]
        if study.close_ups is not None:
            charts[1] = _chart(
                study,
                lift.title,
                plots.close_up_axis(study),
                lift.y,
                _depth,
                _lift,
                PAST_THE_ORIGIN,
                study.close_ups,
            )
    else:
        gains, lifts = (
            Axis(f"Share of {words.gained} captured", WHOLE_PERCENT),
            Axis("Times the average", ONE_DECIMAL),
        )
        charts = [
            _chart(study, "Gain", depth, gains, _depth, _gain, EVERY_DEPTH),
            _chart(study, "Cumulative lift", depth, lifts, _depth, _lift, PAST_THE_ORIGIN),
        ]
    if study.objective.action.rule_names_the_rest and study.has_responses:
        rate = replace(outcome.totals.base_rate.format, decimals=1)
        axes = Axis("Approval rate", WHOLE_PERCENT, 0, 1), Axis("Bad rate of the approved", rate, 0)
        charts.insert(0, _chart(study, "Strategy curve", *axes, _approved, _bad_rate, BEFORE_THE_END))
    return charts


def _depth(_: Ranking, selection: Selection) -> Expr:
    return selection.depth


def _gain(ranking: Ranking, selection: Selection) -> Expr:
    return ranking.curve.outcome.gain(selection)


def _lift(ranking: Ranking, selection: Selection) -> Expr:
    return or_else(ranking.curve.outcome.lift(selection), 1)


def _gained(ranking: Ranking, selection: Selection) -> Expr:
    return ranking.curve.outcome.gained(selection)


def _per_row(ranking: Ranking, selection: Selection) -> Expr:
    return _gained(ranking, selection) / selection.rows


def _approved(_: Ranking, selection: Selection) -> Expr:
    return selection.rest.depth


def _bad_rate(_: Ranking, selection: Selection) -> Expr:
    return selection.rest.rate


def _chart(
    study: Study,
    title: str,
    across: Axis,
    up: Axis,
    x: Figure,
    y: Figure,
    rows: slice,
    grids: Grids | None = None,
) -> Chart:
    """A line for each ranking, or where they are too many, for the one that is picked."""

    def grid(ranking: Ranking) -> AtDepth[Column]:
        return ranking.grid if grids is None else grids[ranking]

    def column(ranking: Ranking, axis: Axis, figure: Figure) -> Expr:
        outlook, of = study.outlook(ranking), partial(figure, ranking)
        content = outlook.curve_to_draw(of, of(grid(ranking).selection), outlook.selection_is_held_out)
        return ranking.topic("Curves").column(axis.title, or_else(content * 1, 0), axis.format)

    def picked(axis: Axis, figure: Figure) -> Expr:
        content = study.chosen(axis.title, lambda ranking: column(ranking, axis, figure))
        return Topic("Curves of the choice").column(axis.title, content, axis.format)

    def line(name: str, xs: Expr, ys: Expr, cuts: Expr, colour: int = 0) -> Series:
        return Series(name, RowRange(xs, rows), RowRange(ys, rows), colour=colour, hover=RowRange(cuts, rows))

    if len(study.rankings) > plots.MOST_CURVES:
        series = [line(title, picked(across, x), picked(up, y), picked_words(study, plots.cut_at_each_depth))]
    else:
        series = [
            line(
                plots.name_or(each, study.rankings, title),
                column(each, across, x),
                column(each, up, y),
                plots.cut_at_each_depth(each, grid(each)),
                colour,
            )
            for colour, each in enumerate(study.rankings)
        ]
    description = f"{up.title} against {across.title[0].lower()}{across.title[1:]}."
    return _marked(study, Chart(title, description, across, up, tuple(series)), x, y)


def picked_words(study: Study, words: Callable[[Ranking], Expr]) -> Expr:
    return study.chosen("Tooltip", words, TEXT)


def _marked(study: Study, chart: Chart, x: Figure, y: Figure) -> Chart:
    def at_the_stop(figure: Figure) -> Callable[[Ranking], Expr]:
        return lambda ranking: figure(ranking, study.outlook(ranking).in_data)

    return with_point(study, chart, at_the_stop(x), at_the_stop(y))


def with_point(study: Study, chart: Chart, *place: Callable[[Ranking], Expr]) -> Chart:
    topic = Topic(f"The stop on the chart “{chart.title}”")
    x, y = (
        topic.cell(axis.title, or_else(study.chosen(axis.title, figure) * 1, 0), axis.format)
        for axis, figure in zip((chart.x, chart.y), place, strict=True)
    )
    colour = GREY if any(each.colour == ORANGE for each in chart.series) else ORANGE
    marker = Series(
        "The stop", x, y, "point", colour, hover=picked_words(study, lambda each: each.cutoff.rule)
    )
    return replace(
        chart, description=f"{chart.description} The stop is marked.", series=(*chart.series, marker)
    )
