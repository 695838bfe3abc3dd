"""What an analysis hands in, and the small pieces that analyses build it from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from reportgen.formulas.cells import Cell, Column, Placed, Topic
from reportgen.formulas.expression import Constant, Expr, Stack, Typed, as_expression
from reportgen.formulas.formats import TEXT, Format
from reportgen.formulas.functions import fixed, greater, or_else, when
from reportgen.formulas.text import plain, say
from reportgen.report.blocks import DOCUMENTS, Medium, Sentence, remark
from reportgen.report.charts import Chart, Interval
from reportgen.report.description import Finding, Section
from reportgen.report.records import Records
from reportgen.sample import Floats
from reportgen.workings.ranking import Ranking

MOST_FINDINGS = 12  # on the summary; About has the rest


@dataclass(frozen=True)
class LiveFinding:
    finding: Finding
    while_true: Expr | None  # what must be unedited for it to hold
    is_verdict: bool = False  # a note that answers the reader's question, and so stands under the headline
    on_summary: bool = True  # False where the report says it in a better place
    about: Ranking | None = None


@dataclass(frozen=True)
class Contribution:
    sections: Sequence[Section] = ()
    records: Sequence[Records] = ()
    findings: Sequence[LiveFinding] = ()
    sentences: Sequence[Sentence] = ()  # for the summary
    background: Sequence[Sentence] = ()  # for the summary, after its tiles
    qualifier: Expr | None = None  # why the headline cannot promise its pooled result; empty while it can
    charts: Sequence[Chart] = ()  # for the summary
    checks: Sequence[Cell] = ()  # for About
    definitions: Sequence[tuple[str, str]] = ()  # for About


def found(
    code: str, level: Literal["warning", "note"], text: str, ranking: Ranking, while_true: Expr | None = None
) -> LiveFinding:
    """A finding about one ranking, which is named where there are several."""
    return LiveFinding(
        Finding(
            code, level, f"{text} (For {plain(ranking.model.name, 40)}.)" if "model" in ranking.keys else text
        ),
        ranking.same_data if while_true is None else while_true,
        about=ranking,
    )


def finding_sentence(each: LiveFinding) -> Sentence:
    """The terminal prints findings by themselves, so that warnings can go to standard error."""
    finding = each.finding
    text = Constant(f"Warning: {finding.text}" if finding.level == "warning" else finding.text)
    live = (
        text
        if each.while_true is None
        else fixed(text, each.while_true, f"the check “{finding.code.replace('_', ' ')}”")
    )
    return Sentence(live, "warning" if finding.level == "warning" else "body", media=DOCUMENTS | {"email"})


def base_rate_remark(ranking: Ranking, media: frozenset[Medium] = DOCUMENTS) -> Iterator[Sentence]:
    """To stand under a table of lifts."""
    if ranking.curve.confusion is not None:
        rate = ranking.curve.totals.base_rate
        yield remark(say("A lift of 1 is the base rate, {rate}.", rate=rate.format.spell(rate)), media)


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
    return Column(title, Stack([as_expression(figure(item)) for item in items]), format, key)


def interval_columns(
    key: str | None, interval: Iterable[Any], while_true: Expr, format: Format, title: str = "95%"
) -> tuple[Column, Column]:
    """Two columns to stand right after their figure."""

    def bound(side: str, values: Any) -> Column:
        content = fixed(np.asarray(values, dtype=float), while_true)
        return Column(f"{title} {side}", content, format, key and f"{key}_{side}")

    low, high = interval
    return bound("low", low), bound("high", high)


def interval_text(interval: Iterable[Any], format: Format, while_true: Expr) -> Expr:
    low, high = (float(np.ravel(bound)[0]) for bound in interval)
    if np.isnan(low):
        return as_expression("Too few rows for an interval")
    return fixed(f"95% interval {format.show(low)} to {format.show(high)}", while_true, "the interval")


def band(topic: Topic, figure: Placed, bounds: Sequence[Floats], while_true: Expr) -> Interval:
    """Once outdated it closes onto the figure, because a chart would draw a remark as zero."""

    def edge(side: str, values: Floats) -> Column:
        content = when(
            while_true, Constant(np.round(np.where(np.isnan(values), figure.value, values), 6)), figure
        )
        return topic.column(f"{figure.label}, band {side}", content, figure.format)

    return Interval(edge("from", bounds[0]), edge("to", bounds[1]))


def whiskers(topic: Topic, figure: Column, bounds: Sequence[Floats], while_true: Expr) -> Interval:
    edges = band(topic, figure, bounds, while_true)
    reaches = {"below": figure - edges.low, "above": edges.high - figure}
    margins = tuple(
        topic.column(f"Reach {side}", or_else(greater(reach, 0), 0), figure.format)
        for side, reach in reaches.items()
    )
    return replace(edges, margins=margins)


def padded(values: Floats, rows: int) -> Floats:
    """Figures of the bins that hold rows, stretched over the bins that an edit might fill."""
    return np.append(values, np.full(rows - len(values), np.nan))
