"""This module holds the small pieces that analyses build their tables from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Expr, Stack, Typed, as_expression
from reportgen.formulas.formats import TEXT, Format
from reportgen.formulas.functions import fixed, when
from reportgen.formulas.text import joined, plain, say
from reportgen.report.blocks import DOCUMENTS, Medium, Sentence, remark
from reportgen.sample import Floats
from reportgen.workings.ranking import Ranking


def base_rate_remark(ranking: Ranking, media: frozenset[Medium] = DOCUMENTS) -> Iterator[Sentence]:
    """Yield the remark that stands under a table of lifts."""
    if ranking.curve.confusion is not None:
        rate = ranking.curve.totals.base_rate
        text = say("A lift of 1 is the overall rate, {rate}.", rate=rate.format.spell(rate))
        yield remark(joined(text, adjustment_note(ranking)), media)


def adjustment_note(ranking: Ranking) -> Expr | str:
    """Return a sentence for a table whose counts are adjusted to a true rate. It is empty otherwise."""
    correction = ranking.curve.totals.correction
    adjusted = " The counts are adjusted to the rate in the population, so they differ from the data's own."
    return "" if correction is None else when(correction.applies, adjusted, "")


def labels(title: str, values: Sequence[str], key: str | None = None) -> Column:
    return Column(title, Typed([plain(value) for value in values]), TEXT, key)


def across(
    title: str,
    items: Sequence[Any],
    figure: Callable[[Any], Expr | float],
    format: Format,
    key: str | None = None,
) -> Column:
    """Return a column with a row for each ranking, pair or part."""
    return Column(title, Stack([as_expression(figure(item)) for item in items]), format, key)


def interval_columns(
    key: str | None, interval: Iterable[Any], while_true: Expr, format: Format, title: str = "95%"
) -> tuple[Column, Column]:
    """Return two columns to stand right after their figure."""

    def bound(side: str, values: Any) -> Column:
        content = fixed(np.asarray(values, dtype=float), while_true)
        return Column(f"{title} {side}", content, format, key and f"{key}_{side}")

    low, high = interval
    return bound("low", low), bound("high", high)


def likely_between(interval: Iterable[Any], format: Format) -> str:
    """Word a 95% interval for someone with no statistics. It is empty where there is none."""
    low, high = (float(np.ravel(bound)[0]) for bound in interval)
    return "" if np.isnan(low) else f"Likely between {format.show(low)} and {format.show(high)}."


def interval_text(interval: Iterable[Any], format: Format, while_true: Expr) -> Expr:
    return fixed(
        likely_between(interval, format) or "There are too few rows to say how sure it is.", while_true
    )


def padded(values: Floats, rows: int) -> Floats:
    """Extend the figures of the bins that hold rows over the bins that an edit might fill."""
    return np.append(values, np.full(rows - len(values), np.nan))
