"""Charts of a figure in each segment or period, with a series for each model."""

from collections.abc import Sequence

import numpy as np

from reportgen.analysis.facets import Parts
from reportgen.analysis.part import margins
from reportgen.analysis.plots import MOST_CURVES
from reportgen.report.cells import Column, Topic
from reportgen.report.charts import Axis, Chart, Series, Style
from reportgen.report.expression import Rows, Stack
from reportgen.report.formats import TEXT, Format
from reportgen.report.text import plain

Figure = tuple[Column, Column, Column]  # with its interval


def by_part(
    title: str, all_parts: Sequence[Parts], figures: Sequence[Figure], style: Style, format: Format
) -> list[Chart]:
    """Parts with no figure are left off, because a spreadsheet would draw them as zero."""
    all_parts, figures = all_parts[:MOST_CURVES], figures[:MOST_CURVES]
    first = all_parts[0]
    shown = np.flatnonzero(np.all([np.isfinite(figure[0].value) for figure in figures], axis=0)).tolist()
    if not shown:
        return []
    topic = Topic(title)
    names = topic.typed(first.name.label, [plain(first.values[row], 24) for row in shown], TEXT)
    series = []
    for colour, (parts, (figure, low, high)) in enumerate(zip(all_parts, figures, strict=True)):
        name = plain(parts.view.model.name, 40) if len(all_parts) > 1 else figure.label
        values = topic.column(name, Stack([Rows(figure, row) for row in shown]), figure.format)
        whiskers = margins(topic, values, (low.value[shown], high.value[shown]), parts.same_data)
        series.append(Series(name, names, values, style, colour, whiskers))
    return [
        Chart(
            title,
            f"{title}, with 95% intervals.",
            Axis(first.name.label, TEXT),
            Axis(figures[0][0].label, format, 0 if style == "bars" else None),
            tuple(series),
            by_category=True,
        )
    ]
