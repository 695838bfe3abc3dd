"""Charts of a figure in each segment or period, with a series for each model."""

from collections.abc import Sequence

import numpy as np

from reportgen.analysis.facets import Parts
from reportgen.analysis.part import whiskers
from reportgen.analysis.plots import MOST_CURVES
from reportgen.report.cells import Column, Topic
from reportgen.report.charts import Axis, Chart, Series, Style
from reportgen.report.expression import Rows, Stack
from reportgen.report.formats import ONE_DECIMAL, TEXT
from reportgen.report.text import plain

LONGEST_NAME = 20
Figure = tuple[Column, Column, Column]  # with its interval


def auc_by_part(title: str, all_parts: Sequence[Parts], style: Style) -> list[Chart]:
    figures = [parts.auc for parts in all_parts]
    lowest = min(np.nanmin(np.append(low.value, 0.5)) for _, low, _ in figures)
    return _by_part(title, all_parts, figures, style, Axis("AUC", ONE_DECIMAL, np.floor(lowest * 10) / 10, 1))


def lift_by_part(
    title: str, all_parts: Sequence[Parts], figures: Sequence[Figure], style: Style
) -> list[Chart]:
    return _by_part(title, all_parts, figures, style, Axis(figures[0][0].label, ONE_DECIMAL, 0))


def _shortened(names: list[str]) -> list[str]:
    """Long names lose the words that they all start or end with, which tell none from another."""
    if len(names) > 1 and max(map(len, names)) > LONGEST_NAME:
        words = [name.split() for name in names]
        for end in (0, -1):
            while all(len(each) > 1 and each[end] == words[0][end] for each in words):
                for each in words:
                    del each[end]
        names = [" ".join(each) for each in words]
    return [plain(name, LONGEST_NAME) for name in names]


def _by_part(
    title: str, all_parts: Sequence[Parts], figures: Sequence[Figure], style: Style, axis: Axis
) -> list[Chart]:
    """Parts with no figure are left off, because a spreadsheet would draw them as zero."""
    all_parts, figures = all_parts[:MOST_CURVES], figures[:MOST_CURVES]
    first = all_parts[0]
    shown = np.flatnonzero(np.all([np.isfinite(figure[0].value) for figure in figures], axis=0)).tolist()
    if not shown:
        return []
    topic = Topic(title)
    names = topic.typed(first.name.label, _shortened([first.values[row] for row in shown]), TEXT)
    series = []
    for colour, (parts, (figure, low, high)) in enumerate(zip(all_parts, figures, strict=True)):
        name = plain(parts.view.model.name, 40) if len(all_parts) > 1 else figure.label
        values = topic.column(name, Stack([Rows(figure, row) for row in shown]), figure.format)
        reach = whiskers(topic, values, (low.value[shown], high.value[shown]), parts.same_data)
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
