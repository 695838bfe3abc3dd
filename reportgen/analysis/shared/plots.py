"""The charts that several sheets share. One ranking is drawn with its interval; several are overlaid."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.analysis.shared.columns import padded
from reportgen.analysis.shared.intervals import band, whiskers
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Constant, Expr, RowRange
from reportgen.formulas.formats import ONE_DECIMAL, WHOLE, WHOLE_PERCENT, Format
from reportgen.formulas.functions import when
from reportgen.formulas.text import joined
from reportgen.report.charts import Axis, Chart, Interval, Series
from reportgen.workings.at_depth import AtDepth
from reportgen.workings.confusion import cumulative_lift
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study
from reportgen.workings.words import Words

MOST_CURVES = 4
FEW_THRESHOLDS = 25
IN_THE_DATA, ON_NEW_ROWS = "In this data", "On new rows"


def depth_axis(words: Words) -> Axis:
    return Axis(f"Depth: share of {words.rows} selected", WHOLE_PERCENT, 0, 1)


def close_up_axis(study: Study) -> Axis:
    decimals = 1 if study.lead.stop.depth.value >= 0.002 else 3
    return Axis(f"Depth: the top of the {study.words.rows}, close up", Format(decimals, percent=True), 0)


def gain_axis(title: str, series: Sequence[Series]) -> Axis:
    """Negative amounts can take a gain outside 0 to 100%."""
    is_bounded = all(np.all(np.abs(each.y.value - 0.5) < 0.5 + 1e-9) for each in series)
    return Axis(title, WHOLE_PERCENT, 0, 1) if is_bounded else Axis(title, WHOLE_PERCENT)


def past_origin(column: Expr) -> Expr:
    return RowRange(column, slice(1, len(column.value)))


def in_batches(rankings: Sequence[Ranking]) -> list[Sequence[Ranking]]:
    return [rankings[start : start + MOST_CURVES] for start in range(0, len(rankings), MOST_CURVES)]


def uncrowded(*series: Series) -> tuple[Series, ...]:
    """Reference lines come last, and give way where a chart would have too many lines."""
    lines = [each for each in series if each.style != "point"]
    return tuple(each for each in series if not any(each is extra for extra in lines[MOST_CURVES:]))


def name_or(ranking: Ranking, rankings: Sequence[Ranking], alone: str) -> str:
    return ranking.name if len(rankings) > 1 else alone


def bin_axis(ranking: Ranking) -> Axis:
    return Axis(f"Bin, {ranking.objective.action.top} first", WHOLE)


def cut_at_each_depth(ranking: Ranking, grid: AtDepth[Column] | None = None) -> Expr:
    """For a tooltip: the group that each depth of the grid falls in, or the rule that reaches it."""
    position, groups = (grid or ranking.grid).position, ranking.curve.counts.groups
    words = position.after(ranking.rule if groups is None else groups.added)
    if groups is None and (prefix := ranking.objective.action.rule_prefix):
        words = joined(prefix, words)
    return when(ranking.grid.depth > 0, words, "")


def _title(title: str, study: Study, rankings: Sequence[Ranking]) -> str:
    """One model's splits, among several models, need its name."""
    is_one_of_several = len(study.rankings) > 1 and len({each.number for each in rankings}) == 1
    return f"{title}: {rankings[0].model_name}" if is_one_of_several else title


def gain_chart(study: Study, rankings: Sequence[Ranking]) -> Chart:
    words, first = study.words, rankings[0]
    alone = IN_THE_DATA if study.cross_validation else "Gain"
    series = [
        Series(
            name_or(ranking, rankings, alone),
            ranking.grid.depth,
            ranking.grid.gain,
            colour=colour,
            hover=cut_at_each_depth(ranking),
        )
        for colour, ranking in enumerate(rankings)
    ]
    if len(rankings) == 1:
        interval = band(first.topic("Curves"), first.grid.gain, first.bootstrap.gain_band, first.same_data)
        series = [replace(series[0], interval=interval)]
        table = first.curve.confusion
        if table is not None and len(first.curve) <= FEW_THRESHOLDS:
            series.append(Series("Thresholds", past_origin(table.support), past_origin(table.tpr), "point"))
    if study.cross_validation:
        series.append(Series(ON_NEW_ROWS, first.grid.depth, study.cross_validation.gains, colour=1))
    series.append(Series("Random", first.lines.depth, first.lines.depth, "baseline"))
    if study.has_responses and not study.has_classes:  # each class has a perfect line of its own
        series.append(Series("Perfect", first.lines.depth, first.lines.perfect, "ideal"))
    return Chart(
        _title("Gain", study, rankings),
        f"The share of {words.gained} captured against the share of {words.rows} selected, "
        f"{study.objective.action.top} first.",
        depth_axis(words),
        gain_axis(f"Share of {words.gained} captured", series),
        uncrowded(*series),
    )


def lift_chart(study: Study, rankings: Sequence[Ranking]) -> Chart:
    first, outcome = rankings[0], study.lead.curve.outcome
    alone = IN_THE_DATA if study.cross_validation else "Cumulative lift"
    series = [
        Series(
            name_or(ranking, rankings, alone),
            past_origin(ranking.grid.depth),
            past_origin(ranking.grid.lift),
            colour=colour,
            hover=past_origin(cut_at_each_depth(ranking)),
        )
        for colour, ranking in enumerate(rankings)
    ]
    if len(rankings) == 1:
        bounds = [
            cumulative_lift(Constant(gain), first.grid.depth).value for gain in first.bootstrap.gain_band
        ]
        edges = band(first.topic("Curves"), first.grid.lift, bounds, first.same_data)
        series = [replace(series[0], interval=Interval(past_origin(edges.low), past_origin(edges.high)))]
    if study.cross_validation:
        lifts = past_origin(study.cross_validation.lifts)
        series.append(Series(ON_NEW_ROWS, past_origin(first.grid.depth), lifts, colour=1))
    series.append(Series("Random", first.lines.depth, first.lines.no_lift, "baseline"))
    return Chart(
        _title("Cumulative lift", study, rankings),
        "How many times better than random picking the selection is, at each depth.",
        depth_axis(study.words),
        Axis(f"Times {outcome.average}", ONE_DECIMAL, outcome.lowest_lift),
        uncrowded(*series),
    )


def bin_lift_chart(rankings: Sequence[Ranking]) -> Chart:
    numbers = max((ranking.bins.number for ranking in rankings), key=len)
    series = [
        Series(name_or(ranking, rankings, "Bin lift"), numbers, ranking.bins.gains.bin_lift, "bars", colour)
        for colour, ranking in enumerate(rankings)
    ]
    first = rankings[0]
    if len(rankings) == 1 and first.curve.confusion is not None:
        base_rate = first.curve.totals.base_rate.value
        interval = [padded(rate / base_rate, len(numbers)) for rate in first.bin_rates.wilson()]
        bars = whiskers(first.topic("Bin lift"), first.bins.gains.bin_lift, interval, first.same_data)
        series = [replace(series[0], interval=bars)]
    return Chart(
        "Bin lift",
        "Each bin's own rate as a multiple of the overall rate. Bin 1 holds the best scores.",
        bin_axis(rankings[0]),
        Axis("Times the overall rate", ONE_DECIMAL),
        tuple(series),
        by_category=True,
    )
