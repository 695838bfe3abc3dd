"""The charts that several sheets share. One ranking is drawn with its interval; several are overlaid."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.analysis.shared.contribution import band, padded, whiskers
from reportgen.counting.thinning import WHOLE_PERCENTS
from reportgen.formulas.expression import Constant, Expr, RowRange
from reportgen.formulas.formats import ONE_DECIMAL, TEXT, WHOLE, WHOLE_PERCENT
from reportgen.formulas.functions import all_of, or_else
from reportgen.report.charts import Axis, Chart, Interval, Series
from reportgen.report.colours import FURTHER_COLOURS
from reportgen.workings.confusion import cumulative_lift
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study
from reportgen.workings.words import Words

MOST_CURVES = len(FURTHER_COLOURS) + 1
FEW_THRESHOLDS = 25


def depth_axis(words: Words) -> Axis:
    return Axis(f"Depth: share of {words.rows} selected", WHOLE_PERCENT, 0, 1)


def gain_axis(title: str, series: Sequence[Series]) -> Axis:
    """Negative amounts can take a gain outside 0 to 100%."""
    is_bounded = all(np.all(np.abs(each.y.value - 0.5) < 0.5 + 1e-9) for each in series)
    return Axis(title, WHOLE_PERCENT, 0, 1) if is_bounded else Axis(title, WHOLE_PERCENT)


def past_origin(column: Expr) -> Expr:
    return RowRange(column, slice(1, len(column.value)))


def in_batches(rankings: Sequence[Ranking]) -> list[Sequence[Ranking]]:
    return [rankings[start : start + MOST_CURVES] for start in range(0, len(rankings), MOST_CURVES)]


def name_or(ranking: Ranking, rankings: Sequence[Ranking], alone: str) -> str:
    return ranking.name if len(rankings) > 1 else alone


def gain_chart(study: Study, rankings: Sequence[Ranking]) -> Chart:
    words, first = study.words, rankings[0]
    alone = "In-sample" if study.cross_validation else "Gain"
    series = [
        Series(name_or(ranking, rankings, alone), ranking.grid.depth, ranking.grid.gain, colour=colour)
        for colour, ranking in enumerate(rankings)
    ]
    if len(rankings) == 1:
        interval = band(first.topic("Curves"), first.grid.gain, first.gain_band, first.same_data)
        series = [replace(series[0], interval=interval)]
        table = first.curve.confusion
        if table is not None and len(first.curve) <= FEW_THRESHOLDS:
            series.append(Series("Thresholds", past_origin(table.support), past_origin(table.tpr), "point"))
    if study.cross_validation:
        series.append(Series("Cross-validated", first.grid.depth, study.cross_validation.gains, colour=1))
    series.append(Series("Random", first.lines.depth, first.lines.depth, "baseline"))
    if study.has_responses and not study.has_classes:  # each class has a perfect line of its own
        series.append(Series("Perfect", first.lines.depth, first.lines.perfect, "ideal"))
    return Chart(
        "Gain",
        f"The share of {words.gained} captured against the share of {words.rows} selected, best first.",
        depth_axis(words),
        gain_axis(f"Share of {words.gained} captured", series),
        tuple(series),
    )


def lift_chart(study: Study, rankings: Sequence[Ranking]) -> Chart:
    first = rankings[0]
    alone = "In-sample" if study.cross_validation else "Cumulative lift"
    series = [
        Series(
            name_or(ranking, rankings, alone),
            past_origin(ranking.grid.depth),
            past_origin(ranking.grid.lift),
            colour=colour,
        )
        for colour, ranking in enumerate(rankings)
    ]
    if len(rankings) == 1:
        bounds = [cumulative_lift(Constant(gain), first.grid.depth).value for gain in first.gain_band]
        edges = band(first.topic("Curves"), first.grid.lift, bounds, first.same_data)
        series = [replace(series[0], interval=Interval(past_origin(edges.low), past_origin(edges.high)))]
    if study.cross_validation:
        lifts = past_origin(study.cross_validation.lifts)
        series.append(Series("Cross-validated", past_origin(first.grid.depth), lifts, colour=1))
    series.append(Series("Random", first.lines.depth, first.lines.no_lift, "baseline"))
    return Chart(
        "Cumulative lift",
        "How many times better than random picking the selection is, at each depth.",
        depth_axis(study.words),
        Axis(
            "Times the base rate" if study.has_responses else "Times the average",
            ONE_DECIMAL,
            0 if study.has_responses else None,
        ),
        tuple(series),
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
        Axis("Bin, best first", WHOLE),
        Axis("Times the overall rate", ONE_DECIMAL),
        tuple(series),
        by_category=True,
    )


def profit_axis(ranking: Ranking) -> Axis:
    """An empty chart runs from 0 to 1, which whole money would label 0, 1, 1."""
    return (
        Axis("Profit", ranking.money)
        if ranking.stop.priced.value
        else Axis("Profit, once prices are typed", TEXT)
    )


def profit_chart(study: Study) -> Chart:
    """The profit of whichever ranking is picked on the Decision sheet, with its best stop marked."""
    lead, rankings = study.lead, study.rankings
    topic, marker = lead.topic("Curves"), lead.topic("Marker on the profit chart")
    profit = lead.grid_profit
    if len(rankings) > 1:
        profit = topic.column(
            "Profit of the choice", study.chosen("Profit", lambda ranking: ranking.grid_profit), lead.money
        )
    interval = None
    if lead.stop.priced.value:
        same = lead.same_decision
        if len(rankings) > 1:
            same = all_of(same, study.inputs.model_number.equals(lead.number + 1))
        interval = band(topic, profit, lead.profit_interval(WHOLE_PERCENTS), same)
    depth = marker.cell(
        "Depth", or_else(study.chosen("Depth", lambda ranking: ranking.stop.depth) * 1, 0), WHOLE_PERCENT
    )
    best = marker.cell(
        "Profit", or_else(study.chosen("Profit", lambda ranking: ranking.stop.profit) * 1, 0), lead.money
    )
    series = [
        Series(
            "In-sample profit" if study.cross_validation else "Profit",
            lead.grid.depth,
            profit,
            interval=interval,
        )
    ]
    series.append(Series("Best stop", depth, best, "point", colour=1))
    return Chart(
        "Profit",
        "Profit at each depth of the ranking, with the best stop marked. It is flat until prices are typed.",
        depth_axis(study.words),
        profit_axis(lead),
        tuple(series),
    )


def profits_chart(study: Study, rankings: Sequence[Ranking]) -> Chart:
    return Chart(
        "Profit",
        "Each ranking's profit at each depth. It is flat until prices are typed on the Decision sheet.",
        depth_axis(study.words),
        profit_axis(rankings[0]),
        tuple(
            Series(ranking.name, ranking.grid.depth, ranking.grid_profit, colour=colour)
            for colour, ranking in enumerate(rankings)
        ),
    )
