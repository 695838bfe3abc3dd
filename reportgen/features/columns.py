"""Defines the columns that several features' tables share, such as counts, rates and their intervals."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from reportgen.core.inputs import capital
from reportgen.core.outcomes import Arm
from reportgen.core.ranking import Ranking
from reportgen.core.sources import Source
from reportgen.core.statistics import uplift_interval
from reportgen.core.study import Study
from reportgen.core.tally import ARMS
from reportgen.core.thinning import Request
from reportgen.dataset import Floats
from reportgen.formulas.cells import Column, Placed
from reportgen.formulas.expression import Constant, Expr, Stack, Typed, as_expression
from reportgen.formulas.formats import (
    LIFT,
    PERCENT,
    STATISTIC,
    TEXT,
    Format,
    for_counts,
    for_rates,
    spell_share,
)
from reportgen.formulas.functions import all_of, statistic, when
from reportgen.formulas.text import joined, plain, say
from reportgen.report.blocks import (
    DOCUMENTS,
    EVERYWHERE,
    Axis,
    Block,
    Chart,
    Interval,
    Medium,
    Sentence,
    Series,
    Table,
    remark,
)

# This part turns intervals into what a chart draws: a band along a curve, or whiskers on bars.


def band(figure: Placed, bounds: Sequence[Floats], while_true: Expr) -> Interval:
    """Return the band around a curve on the page. After an edit it no longer holds, so it has no width."""

    def edge(side: str, values: Floats) -> Column:
        as_run = Constant(np.round(np.where(np.isnan(values), figure.value, values), 6))
        return Column(f"{figure.label}, {side}", when(while_true, as_run, figure), figure.format)

    return Interval(edge("low", bounds[0]), edge("high", bounds[1]))


def whiskers(figure: Column, bounds: Sequence[Floats], while_true: Expr) -> Interval:
    low, high = (np.round(np.where(np.isnan(each), figure.value, each), 6) for each in bounds)

    def column(label: str, values: np.ndarray) -> Column:
        return Column(f"{figure.label}, {label}", statistic(values, while_true), figure.format)

    reaches = {"reach below": figure.value - low, "reach above": high - figure.value}
    margins = tuple(column(label, np.fmax(reach, 0)) for label, reach in reaches.items())
    return Interval(column("low", low), column("high", high), margins)


# This part holds the small pieces that analyses build their tables from.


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
        content = statistic(np.asarray(values, dtype=float), while_true)
        return Column(f"{title} {side}", content, format, key and f"{key}_{side}")

    low, high = interval
    return bound("low", low), bound("high", high)


def likely_between(interval: Iterable[Any], format: Format) -> str:
    """Word a 95% interval for someone with no statistics. It is empty where there is none."""
    low, high = (float(np.ravel(bound)[0]) for bound in interval)
    return "" if np.isnan(low) else f"Likely between {format.show(low)} and {format.show(high)}."


def interval_text(interval: Iterable[Any], format: Format, while_true: Expr) -> Expr:
    return statistic(
        likely_between(interval, format) or "There are too few rows to say how sure it is.", while_true
    )


def padded(values: Floats, rows: int) -> Floats:
    """Extend the figures of the bins that hold rows over the bins that an edit might fill."""
    return np.append(values, np.full(rows - len(values), np.nan))


class UpliftColumns:
    """These columns compare the treated with the controls in each part, such as a segment, group or bin.

    `sums` has an entry for each part under names such as "treated_positives" and "control_amount_squared".
    The counts are typed in from it, unless `arms` gives the treated and the control columns. The
    intervals are statistics, so they always come from `sums`, and hold while `same_counts` does.
    """

    def __init__(
        self,
        ranking: Ranking,
        sums: Mapping[str, Floats],
        same_counts: Expr,
        arms: Sequence[Arm] | None = None,
    ) -> None:
        running, count = ranking.curve.counts.running, for_counts(*(sums[arm] for arm in ARMS))
        if arms is None:
            typed = {name: Typed(sums[name]) for name in running}
            arms = [Arm.of(name, typed, count, ranking.money) for name in ("treated", "control")]
        self.treated, self.control = arms
        self.rate: tuple[Column, ...] = ()  # This has both arms' rates, then the uplift and its interval.
        self.amount: tuple[Column, ...] = ()  # This has the same for the amount per row.
        if self.treated.positives is not None:
            self.rate = self._compared(
                "rate", "uplift", for_rates(ranking.curve.totals.base_rate.value), sums, same_counts
            )
        if self.treated.amount is not None:
            each = Format(2, prefix=ranking.words.currency)
            self.amount = self._compared("amount per row", "amount uplift", each, sums, same_counts)
        by_rate = ranking.groups is not None and not ranking.groups.measure.of_amount
        self.uplift, self.low, self.high = (self.rate if by_rate else self.amount or self.rate)[2:]
        self.could_be_zero = ~((self.low.value > 0) | (self.high.value < 0))
        marks = np.where(np.isnan(self.uplift.value), "", np.where(self.could_be_zero, "could be 0", ""))
        self.note = Column("Note", statistic(marks, same_counts), TEXT, "note")
        self.columns = (*self.treated.columns, *self.control.columns, *self.rate, *self.amount)

    def _compared(
        self, figure: str, title: str, format: Format, sums: Mapping[str, Floats], same_counts: Expr
    ) -> tuple[Column, ...]:
        of_amount, key, means = figure != "rate", title.replace(" ", "_"), []
        for name, arm in (("Treated", self.treated), ("Control", self.control)):
            total, label = arm.amount if of_amount else arm.positives, f"{name} {figure}"
            assert total is not None
            means.append(Column(label, total / arm.rows, format, label.lower().replace(" ", "_")))
        uplift = Column(title.capitalize(), means[0] - means[1], format.saying("not estimable"), key)
        interval = (padded(bound, len(uplift)) for bound in uplift_interval(sums, of_amount))
        return *means, uplift, *interval_columns(key, interval, same_counts, format)


def sums_by_segment(source: Source, ranking: Ranking) -> tuple[list[str], dict[str, Floats]]:
    """Return the names of the segments, and each measure's total in each of them."""
    parts = source.rank_parts(ranking.number, ranking.split, "segment", lambda _: Request(rows=2))
    totals = [each.tally.sums for each in parts.values()]
    return list(parts), {measure: np.array([each[measure] for each in totals]) for measure in totals[0]}


def uplift_chart(title: str, parts: Column, compared: UpliftColumns, same_counts: Expr) -> Chart:
    """Draw each part's uplift as a bar, with its interval."""
    uplift, reach = compared.uplift, (compared.low.value, compared.high.value)
    return Chart(
        title,
        f"Each bar shows the uplift of one {parts.label.lower()}, with a 95% interval.",
        Axis(parts.label, TEXT),
        Axis(uplift.label, compared.low.format),
        (Series(uplift.label, parts, uplift, "bars", interval=whiskers(uplift, reach, same_counts)),),
        by_category=True,
    )


# This part builds a table with a row for each ranking: for models, classes and splits alike.


def key_columns(study: Study, rankings: Sequence[Ranking]) -> list[Column]:
    titles = {"model": "Class" if study.settings.class_scores else "Label" if study.has_classes else "Model"}
    return [
        labels(titles.get(key, "Split"), [ranking.keys[key] for ranking in rankings])
        for key in rankings[0].keys
    ]


def quality_columns(rankings: Sequence[Ranking]) -> tuple[Column, ...]:
    intervals = list(zip(*(ranking.auc_interval for ranking in rankings), strict=True))
    same = all_of(*dict.fromkeys(ranking.same_counts for ranking in rankings))
    return (
        across("AUC", rankings, lambda ranking: ranking.quality.auc, STATISTIC, "auc"),
        *interval_columns(None, intervals, same, STATISTIC),
        across("Gini", rankings, lambda ranking: ranking.quality.gini, STATISTIC, "gini"),
        across("KS", rankings, lambda ranking: ranking.quality.ks, STATISTIC, "ks"),
    )


def side_by_side(study: Study, rankings: Sequence[Ranking]) -> tuple[Table, Block]:
    totals = [ranking.curve.totals for ranking in rankings]
    count = for_counts([each.positives.value for each in totals])
    profit = across(
        f"{capital(study.objective.action.earning)} at the cutoff",
        rankings,
        lambda ranking: ranking.cutoff.profit,
        study.lead.cutoff.money,
    )
    columns = (
        *key_columns(study, rankings),
        across(capital(study.words.rows), totals, lambda each: each.rows, count),
        across(capital(study.words.positives), totals, lambda each: each.positives, count),
        across(
            "Overall rate",
            totals,
            lambda each: each.base_rate,
            for_rates(min(each.base_rate.value for each in totals)),
        ),
        *quality_columns(rankings),
        across("Gain", rankings, lambda ranking: ranking.at_depth.gain, PERCENT, "gain"),
        across("Cumulative lift", rankings, lambda ranking: ranking.at_depth.lift, LIFT, "cumulative_lift"),
    )
    if len({each.split for each in rankings}) == 1:  # profits of splits of different sizes do not compare
        columns += (profit,)
    depth = spell_share(study.inputs.depth_in_use)
    return Table(columns, media=EVERYWHERE - {"email"}), remark(
        say(
            "Gain and cumulative lift are for the {end} {depth}.", end=study.objective.action.end, depth=depth
        )
    )
