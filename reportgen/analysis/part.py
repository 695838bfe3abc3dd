"""What an analysis hands in, and the small pieces that analyses build it from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from reportgen.report.blocks import DOCUMENTS, Sentence
from reportgen.report.cells import Cell, Column, Topic
from reportgen.report.charts import Chart
from reportgen.report.description import Finding, Section
from reportgen.report.expression import Constant, Expr, Stack, Typed, lift
from reportgen.report.formats import TEXT, Format
from reportgen.report.functions import fixed
from reportgen.report.records import Records
from reportgen.report.text import plain
from reportgen.sample import Floats
from reportgen.workings.view import View

MOST_FINDINGS = 12  # on the summary; About has the rest


@dataclass(frozen=True)
class Noted:
    finding: Finding
    while_true: Expr | None  # what must be unedited for it to hold


@dataclass(frozen=True)
class Part:
    sections: Sequence[Section] = ()
    records: Sequence[Records] = ()
    findings: Sequence[Noted] = ()
    sentences: Sequence[Sentence] = ()  # for the summary
    charts: Sequence[Chart] = ()  # for the summary
    checks: Sequence[Cell] = ()  # for About
    definitions: Sequence[tuple[str, str]] = ()  # for About


def found(code: str, level: Literal["warning", "note"], text: str, view: View) -> Noted:
    """A finding about one ranking, which is named where there are several."""
    return Noted(Finding(code, level, f"{view.name}: {text}" if view.keys else text), view.same_data)


def finding_sentence(noted: Noted) -> Sentence:
    """The terminal prints findings by themselves, so that warnings can go to standard error."""
    finding = noted.finding
    text = Constant(f"Warning: {finding.text}" if finding.level == "warning" else finding.text)
    live = text if noted.while_true is None else fixed(text, noted.while_true)
    return Sentence(live, "warning" if finding.level == "warning" else "body", media=DOCUMENTS | {"email"})


def labels(title: str, values: Sequence[str], key: str | None = None) -> Column:
    return Column(title, Typed([plain(value) for value in values]), TEXT, key)


def across(
    title: str,
    items: Sequence[Any],
    figure: Callable[[Any], Expr | float],
    format: Format,
    key: str | None = None,
) -> Column:
    """A column with a row for each ranking, pair or part."""
    return Column(title, Stack([lift(figure(item)) for item in items]), format, key)


def interval_columns(
    title: str, key: str | None, interval: Sequence[Any], while_true: Expr, format: Format
) -> tuple[Column, Column]:
    def bound(side: str, values: Any) -> Column:
        content = fixed(np.asarray(values, dtype=float), while_true)
        return Column(f"{title}, 95% {side}", content, format, key and f"{key}_{side}")

    return bound("low", interval[0]), bound("high", interval[1])


def interval_text(interval: Sequence[Any], format: Format, while_true: Expr) -> Expr:
    low, high = (float(np.ravel(bound)[0]) for bound in interval)
    if np.isnan(low):
        return lift("Too few rows for an interval")
    return fixed(f"95% interval {format.show(low)} to {format.show(high)}", while_true)


def margins(
    topic: Topic, figure: Column, interval: Sequence[Floats], while_true: Expr
) -> tuple[Column, Column]:
    """How far an interval reaches from a figure, for a chart. Once outdated it is text, and is not drawn."""

    def side(name: str, reach: Floats) -> Column:
        reach = np.round(np.maximum(np.nan_to_num(reach), 0), 6)
        return topic.column(f"{figure.label}, 95% margin {name}", fixed(reach, while_true), figure.format)

    return side("below", figure.value - interval[0]), side("above", interval[1] - figure.value)


def padded(values: Floats, rows: int) -> Floats:
    """Figures of the bins that hold rows, stretched over the bins that an edit might fill."""
    return np.append(values, np.full(rows - len(values), np.nan))
