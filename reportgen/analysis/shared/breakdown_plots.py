"""This module draws a figure in each segment or period, with a series for each model."""

from collections.abc import Sequence

import numpy as np

from reportgen.analysis.shared.breakdown import Breakdown
from reportgen.analysis.shared.intervals import whiskers
from reportgen.formulas.cells import CellGroup, Column
from reportgen.formulas.formats import ONE_DECIMAL, TEXT, WHOLE, for_rates
from reportgen.formulas.functions import statistic, total_at
from reportgen.formulas.text import plain
from reportgen.report.charts import Axis, Chart, Series, Style

LONGEST_NAME = 20
MOST_SERIES = 4
Figure = tuple[Column, Column, Column]  # with its interval


def auc_by_part(title: str, breakdowns: Sequence[Breakdown], style: Style) -> list[Chart]:
    figures = [breakdown.auc for breakdown in breakdowns]
    lowest = min(np.nanmin(np.append(low.value, 0.5)) for _, low, _ in figures)
    return _by_part(
        title,
        breakdowns,
        figures,
        style,
        Axis("AUC (0.5 is random, 1 is perfect)", ONE_DECIMAL, np.floor(lowest * 10) / 10, 1),
    )


def lift_by_part(
    title: str, breakdowns: Sequence[Breakdown], figures: Sequence[Figure], style: Style
) -> list[Chart]:
    return _by_part(title, breakdowns, figures, style, Axis(figures[0][0].label, ONE_DECIMAL, 0))


def at_cutoff_by_part(title: str, breakdown: Breakdown, figure: Column, style: Style) -> list[Chart]:
    shown = np.flatnonzero(np.isfinite(figure.value)).tolist()
    if not shown:
        return []
    cell_group = CellGroup(title)
    names = cell_group.typed(breakdown.name.label, _shortened([breakdown.values[row] for row in shown]), TEXT)
    values = cell_group.column(
        figure.label,
        total_at(figure, cell_group.typed("Its number", np.add(shown, 1.0), WHOLE)),
        figure.format,
    )
    if figure.format.percent:
        axis = Axis(figure.label, for_rates(values.value.max()), 0)
    else:  # a floor hides a loss that an edit brings, but without one, similar bars start far above 0
        axis = Axis(
            figure.label, figure.format, 0 if values.value.min() > 0.75 * values.value.max() else None
        )
    return [figure_by_part(title, names, values, axis, style)]


def figure_by_part(title: str, names: Column, values: Column, axis: Axis, style: Style) -> Chart:
    series = Series(values.label, names, values, style)
    return Chart(title, f"{title}.", Axis(names.label, TEXT), axis, (series,), by_category=True)


def _shortened(names: list[str]) -> list[str]:
    """Shorten long names by dropping the words that they all start or end with."""
    if len(names) > 1 and max(map(len, names)) > LONGEST_NAME:
        words = [name.split() for name in names]
        for end in (0, -1):
            while all(len(each) > 1 and each[end] == words[0][end] for each in words):
                for each in words:
                    del each[end]
        names = [" ".join(each) for each in words]
    return [plain(name, LONGEST_NAME) for name in names]


def _by_part(
    title: str, breakdowns: Sequence[Breakdown], figures: Sequence[Figure], style: Style, axis: Axis
) -> list[Chart]:
    """Draw the segments or periods that have a figure. The others are left off, because a spreadsheet
    would draw them as zero.
    """
    breakdowns, figures = breakdowns[:MOST_SERIES], figures[:MOST_SERIES]
    first = breakdowns[0]
    shown = np.flatnonzero(np.all([np.isfinite(figure[0].value) for figure in figures], axis=0)).tolist()
    if not shown:
        return []
    cell_group = CellGroup(title)
    names = cell_group.typed(first.name.label, _shortened([first.values[row] for row in shown]), TEXT)
    series = []
    for colour, (breakdown, (figure, low, high)) in enumerate(zip(breakdowns, figures, strict=True)):
        name = breakdown.ranking.model_name if len(breakdowns) > 1 else figure.label
        values = cell_group.column(name, statistic(figure.value[shown], breakdown.same_data), figure.format)
        reach = whiskers(values, (low.value[shown], high.value[shown]), breakdown.same_data)
        series.append(Series(name, names, values, style, colour, reach))
    return [
        Chart(
            title,
            f"{title}, with 95% intervals.",
            Axis(first.name.label, TEXT),
            axis,
            tuple(series),
            by_category=True,
        )
    ]
