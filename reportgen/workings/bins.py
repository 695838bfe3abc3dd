"""Cutting a ranking into bins, and the bin table."""

from dataclasses import replace

import numpy as np

from reportgen.counting.tally import REACH
from reportgen.formulas.cells import Column, Topic
from reportgen.formulas.expression import Constant, Expr, Typed
from reportgen.formulas.formats import LIFT, PERCENT, WHOLE, Format, for_counts
from reportgen.formulas.functions import (
    above,
    count_below,
    find,
    floor,
    is_number,
    lesser,
    look_up,
    running_total,
    step,
    total,
    when,
)
from reportgen.sample import Floats
from reportgen.workings.confusion import cumulative_lift
from reportgen.workings.curve import Curve
from reportgen.workings.words import capital


class Cutter:
    """How this run cuts: how many bins, by whole rows or by weight, and what happens to ties."""

    def __init__(self, bins: int, *, weighted: bool, keep_ties: bool = False, true_rate: Expr | None = None):
        self.bins, self.weighted, self.keep_ties, self.true_rate = bins, weighted, keep_ties, true_rate

    def how_many(self, rows: Expr) -> int:
        by_weight = self.weighted or (self.true_rate is not None and is_number(self.true_rate).value)
        return self.bins if by_weight else max(min(self.bins, round(rows.value)), 1)

    def edges(self, number: Expr, bins: Expr, rows: Expr) -> Expr:
        """Where each bin ends, before ties are considered."""
        by_weight = rows * number / bins
        if self.weighted:
            return by_weight
        size = floor(rows / bins)
        by_rows = number * size + lesser(number, rows - bins * size)  # the first bins take the leftover
        return by_rows if self.true_rate is None else when(is_number(self.true_rate), by_weight, by_rows)

    def positions(self, rows: Expr) -> Floats:
        bins = self.how_many(rows)
        return np.asarray(self.edges(Constant(np.arange(1.0, bins + 1)), Constant(bins), rows).value)


class Bins:
    def __init__(
        self,
        curve: Curve,
        cutter: Cutter,
        topic: Topic,
        money: Format = WHOLE,
        nouns: tuple[str, str] = ("rows", "positives"),
    ) -> None:
        self.curve, self._topic = curve, topic
        self._titles = {"Rows": capital(nouns[0]), "Positives": capital(nouns[1])}
        self.edge = self._edges(cutter)
        self.end = curve.along(topic, self.edge)
        self.real_rows = np.isfinite(self.edge.value)
        self.money_columns: tuple[Column, ...] = ()  # beside responses, a table of their own
        self.totals: dict[Column, Expr] = {}
        scores, threshold = curve.counts.threshold.format, curve.counts.threshold
        start = above(self.edge) + self.edge * REACH
        first_row = topic.column("First threshold row", count_below(curve.contacts, start) + 1, WHOLE)
        # MIN would skip the dash of an empty bin; multiplying fails on it, and so passes it on.
        self.score_from = _column("Score from", look_up(threshold, lesser(first_row * 1, len(curve))), scores)
        self.score_to = _column("Score to", self.end.after(threshold), scores)
        self.rows = self.summed("Rows", self.edge)
        self.depth = _column("Depth", self.edge / curve.totals.rows, PERCENT)
        self.columns: tuple[Column, ...] = (self.number, self.score_from, self.score_to, self.rows)
        if curve.confusion is not None:
            self._add_responses(curve.confusion.tp)
        else:
            self.columns += (self.depth,)
        if curve.amount is not None and curve.totals.amount is not None:
            self._add_amounts(curve.amount, curve.totals.amount, money)

    def _edges(self, cutter: Cutter) -> Column:
        topic, curve = self._topic, self.curve
        count = cutter.how_many(curve.totals.rows)
        bins = topic.cell("Bins asked for", Typed(count), WHOLE, "bin_count")
        self.number = Column("Bin", Typed(np.arange(1, count + 1)), WHOLE, "bin")
        if not cutter.keep_ties:
            return topic.column(
                "Rows so far", cutter.edges(self.number, bins, curve.totals.rows), curve.count
            )
        moving = Topic(f"{topic.title}, moved to the end of their ties")
        number = moving.typed("Bin asked for", self.number.value, WHOLE)
        asked = moving.column("Edge asked for", cutter.edges(number, bins, curve.totals.rows), curve.count)
        end = moving.column("End of its tie", curve.along(moving, asked).after(curve.contacts), curve.count)
        is_new = moving.column("Starts a new bin", when(end > above(end), 1, 0), WHOLE)
        becomes = moving.column("Bin it becomes", running_total(is_new), WHOLE)
        # An edit can fill bins that are empty now, but never more than there are thresholds.
        self.number = Column("Bin", Typed(np.arange(1, min(count, len(curve) - 1) + 1)), WHOLE, "bin")
        return topic.column("Rows so far", look_up(end, find(self.number, becomes)), curve.count)

    def so_far(self, label: str, running: Column) -> Column:
        return self._topic.column(f"{label} so far", self.end.read(running), running.format)

    def summed(self, label: str, so_far: Column, format: Format | None = None) -> Column:
        """A column of what each bin holds, with its total."""
        held = step(so_far)
        column = _column(label, held, format or for_counts(held.value))
        column = replace(column, label=self._titles.get(label, label))
        self.totals[column] = total(column)
        return column

    def _add_responses(self, tp: Column) -> None:
        totals = self.curve.totals
        so_far = self.so_far("Positives", tp)
        self.positives = self.summed("Positives", so_far)
        self.rate = _column("Rate", self.positives / self.rows, totals.base_rate.format)
        self.bin_lift = _column("Bin lift", self.rate / totals.base_rate, LIFT, bar=True)
        self.gain = _column("Gain", so_far / totals.positives, PERCENT, bar=True)
        self.cumulative_lift = _column("Cumulative lift", cumulative_lift(self.gain, self.depth), LIFT)
        self.totals[self.rate] = totals.base_rate
        self.columns += (
            self.positives,
            self.rate,
            self.bin_lift,
            self.depth,
            self.gain,
            self.cumulative_lift,
        )

    def _add_amounts(self, running: Column, whole: Expr, money: Format) -> None:
        so_far = self.so_far("Amount", running)
        amount = self.summed("Amount", so_far, money)
        per_row = whole / self.curve.totals.rows
        bin_lift = _column("Amount bin lift", amount / self.rows / per_row, LIFT, bar=True)
        gain = _column("Amount gain", so_far / whole, PERCENT, bar=True)
        lift = cumulative_lift(gain, self.depth)
        lift_column = Column("Cumulative amount lift", lift, LIFT, "amount_lift")
        if self.curve.confusion is not None:
            self.money_columns = (amount, bin_lift, gain, lift_column)
        else:
            self.columns += (amount, bin_lift, gain, lift_column)
            self.bin_lift, self.gain, self.cumulative_lift = bin_lift, gain, lift_column


def _column(label: str, content: Expr, format: Format, *, bar: bool = False) -> Column:
    key = label.lower().replace(" ", "_")
    return Column(label, content, format, key, shading="bar" if bar else None)
