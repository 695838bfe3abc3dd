"""This module gives the slides the finished analyses, so that nothing is counted again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.analysis.overview.summary import FirstScreen
from reportgen.analysis.shared.breakdown_plots import figure_by_part
from reportgen.analysis.shared.columns import labels
from reportgen.analysis.shared.contribution import Contribution
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Constant, Typed
from reportgen.formulas.formats import Format
from reportgen.formulas.text import plain
from reportgen.report.blocks import Block, Charts, Sentence
from reportgen.report.charts import Axis, Chart, Style
from reportgen.report.description import Description, Finding
from reportgen.report.records import public_tables
from reportgen.workings.study import Study

PublicRows = Sequence[Mapping[str, Any]]
MOST_BARS = 12


@dataclass(frozen=True)
class SlideSources:
    study: Study
    description: Description
    front: FirstScreen
    parts: Sequence[Contribution]

    @cached_property
    def _tables(self) -> Mapping[str, PublicRows]:
        return public_tables(self.description.records, np.nan)

    def rows(self, table: str, across: str = "") -> PublicRows:
        """Return a public table's rows for the ranking that decides, whatever their key `across` is."""
        keys = {key: value for key, value in self.study.lead.keys.items() if key != across}
        rows = self._tables.get(table, ())
        return [row for row in rows if all(row.get(key, value) == value for key, value in keys.items())]

    @property
    def has_drifted(self) -> bool:
        """Test whether a check has failed, so that the headline promises no result."""
        return any(part.qualifier is not None and part.qualifier.value for part in self.parts)

    def sentences(self, table: str) -> list[Sentence]:
        """Return what the analysis behind a public table says on the summary. Some may be empty."""
        parts = [part for part in self.parts if any(records.table == table for records in part.records)]
        return [sentence for part in parts for sentence in part.sentences]

    def warnings(self, *, of_the_decision: bool) -> list[str]:
        """Return the warnings about the data and the chosen model, or else those about other models."""
        chosen = {each.text for each in self.findings(of_the_decision=of_the_decision)}
        return list(dict.fromkeys(text for text in self.description.warnings if text in chosen))

    def findings(self, *, of_the_decision: bool) -> list[Finding]:
        lead = self.study.lead.number
        return [
            each.finding
            for part in self.parts
            for each in part.findings
            if (each.about is None or each.about.number == lead) == of_the_decision
        ]

    def found(self, *codes: str) -> list[str]:
        return [finding.text for finding in self.description.findings if finding.code in codes]

    @property
    def charts(self) -> tuple[Chart, ...]:
        return next(block for block in self.summary if isinstance(block, Charts)).charts

    @property
    def summary(self) -> Sequence[Block]:
        """Return the summary as the mail has it, since a mail has no inputs either."""
        return self.description.sections[0].blocks_for("email")


def said(text: str) -> Sentence:
    return Sentence(Constant(text))


def uncluttered(chart: Chart) -> Chart:
    """Return the chart without its "Perfect" line, which a slide has no room to explain."""
    return replace(chart, series=tuple(series for series in chart.series if series.style != "ideal"))


def row_of_charts(charts: list[Chart]) -> tuple[Block, ...]:
    """Put two charts side by side, or only the first if one has so many bars that it needs the width."""
    crowded = any(chart.by_category and len(chart.series[0].x.value) > MOST_BARS for chart in charts)
    return (Charts(tuple(map(uncluttered, charts[: 1 if crowded else 2]))),) if charts else ()


def column_of(rows: PublicRows, key: str, label: str, format: Format) -> Column:
    values = [row[key] for row in rows]
    return labels(label, values) if format.is_text else Column(label, Typed(np.array(values, float)), format)


def chart_by(facet: str, rows: PublicRows, key: str, axis: Axis, style: Style) -> list[Chart]:
    """Draw one figure for each segment or period that has it. If none has, there is no chart."""
    rows = [row for row in rows if np.isfinite(row.get(key, np.nan))]
    if not rows:
        return []
    names = labels(facet.capitalize(), [plain(row[facet], 24) for row in rows])
    values = column_of(rows, key, axis.title, axis.format)
    return [figure_by_part(f"{axis.title}, by {facet}", names, values, axis, style)]
