"""This module works out what each bin of a ranking holds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.formulas.cells import CellGroup, Column
from reportgen.formulas.expression import UNDEFINED, Expr, Typed, never_zero
from reportgen.formulas.formats import (
    LIFT,
    PERCENT,
    STATISTIC,
    TEXT,
    WHOLE,
    Format,
    for_counts,
    telling_apart,
)
from reportgen.formulas.functions import above, absolute, count_below, lesser, look_up, step, total, when
from reportgen.formulas.text import plain
from reportgen.workings.confusion import cumulative_lift
from reportgen.workings.curve import ThresholdTable
from reportgen.workings.cutting import Binning
from reportgen.workings.words import capital


@dataclass(frozen=True)
class Gains:
    """These columns show how the positives, or an amount, are spread over the bins."""

    held: Column
    bin_lift: Column
    gain: Column
    cumulative_lift: Column

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.held, self.bin_lift, self.gain, self.cumulative_lift


class Bins:
    def __init__(
        self,
        curve: ThresholdTable,
        binning: Binning,
        cell_group: CellGroup,
        money: Format = WHOLE,
        nouns: tuple[str, str] = ("rows", "positives"),
    ) -> None:
        self.curve, self._bands, self._cell_group, self._money = curve, binning.bands, cell_group, money
        self._positive_noun = nouns[1]
        self.number, self.edge, self.is_spare = binning.edges(curve, cell_group)
        self._may_be_empty = binning.bands is not None or self.is_spare is not None
        self.noun = self.number.label.split()[0]  # Decile, Bin or Band
        self.end = curve.at(cell_group, self.edge)
        self.real_rows = np.ones(len(self.edge), bool) if self.is_spare is None else ~self.is_spare.value
        self.rows = _held(capital(nouns[0]), self.edge, "rows")
        if not (binning.bands or curve.counts.are_groups):
            never_zero(self.rows)
        self.depth = Column("Share so far", self.edge / curve.totals.rows, PERCENT, "depth")

    def so_far(self, running: Column) -> Column:
        """Return a running column of the curve at the end of each bin."""
        return self._cell_group.column(f"{running.label} so far", self.end.read(running), running.format)

    def held(self, running: Column, key: str | None) -> Column:
        """Return what each bin adds to a running column of the curve."""
        return _held(running.label, self.so_far(running), key)

    @cached_property
    def band(self) -> Column | None:
        """Return the names of the user's own bands."""
        if self._bands is None:
            return None
        return Column("Band", Typed([plain(name, 60) for name in self._bands.names]), TEXT, "band")

    def labels_again(self) -> tuple[Column, ...]:
        """Return the first columns of any further table that has a row for each bin."""
        labels = (self.number,) if self.band is None else (self.number, self.band)
        return tuple(Column(each.label, each, each.format, each.key, is_key=each.is_key) for each in labels)

    @cached_property
    def scores(self) -> tuple[Column, Column]:
        """Return each bin's best score and its last."""
        curve, threshold = self.curve, self.curve.counts.threshold
        start = self._cell_group.column("Rows before it", above(self.edge), curve.count)
        first = count_below(curve.contacts, start + curve.totals.rounding) + 1
        first = self._cell_group.column(
            "First step", lesser(first, len(curve)) if self._may_be_empty else first, WHOLE
        )
        best, last = look_up(threshold, first), self.end.after(threshold)
        if self._bands is not None:
            best, last = (when(self.rows > 0, score, UNDEFINED) for score in (best, last))
        format = telling_apart(last.value[self.real_rows], threshold.format)
        return Column("Score from", best, format, "score_from"), Column("Score to", last, format, "score_to")

    @cached_property
    def positives_so_far(self) -> Column:
        assert self.curve.confusion is not None
        tp = self.curve.confusion.tp
        return self._cell_group.column("Positives so far", self.end.read(tp), tp.format)

    @cached_property
    def positives(self) -> Column:
        return _held(capital(self._positive_noun), self.positives_so_far, "positives")

    @cached_property
    def rate(self) -> Column:
        return Column("Rate", self.positives / self.rows, self.curve.totals.base_rate.format, "rate")

    @cached_property
    def responses(self) -> Gains | None:
        if self.curve.confusion is None:
            return None
        totals = self.curve.totals
        gain = Column("Gain", self.positives_so_far / totals.positives, PERCENT, "gain", shading="bar")
        return Gains(
            self.positives,
            Column(f"{self.noun} lift", self.rate / totals.base_rate, LIFT, "bin_lift", shading="bar"),
            gain,
            Column("Cumulative lift", cumulative_lift(gain, self.depth), LIFT, "cumulative_lift"),
        )

    @cached_property
    def fpr(self) -> Expr:
        return (self.edge - self.positives_so_far) / self.curve.totals.negatives

    @cached_property
    def ks(self) -> Column:
        return Column("KS", absolute(self.gains.gain - self.fpr), STATISTIC, "ks", shading="bar")

    @cached_property
    def amounts(self) -> Gains | None:
        if (running := self.curve.amount) is None:
            return None
        so_far = self.so_far(running)
        held = replace(_held("Amount", so_far, "amount"), format=self._money)
        share, depth = self.curve.outcome.share_of_amount, self.rows / self.curve.totals.rows
        gain = Column("Amount gain", share(so_far), PERCENT, "amount_gain", shading="bar")
        return Gains(
            held,
            Column(
                f"Amount {self.noun.lower()} lift",
                cumulative_lift(share(held), depth),
                LIFT,
                "amount_bin_lift",
                shading="bar",
            ),
            gain,
            Column("Cumulative amount lift", cumulative_lift(gain, self.depth), LIFT, "amount_lift"),
        )

    @property
    def gains(self) -> Gains:
        """Return how the positives are spread over the bins or, without a label, the amount."""
        gains = self.responses or self.amounts
        assert gains is not None
        return gains

    @property
    def columns(self) -> tuple[Column, ...]:
        """Return the table's columns. Where there is also a label, amounts get a table of their own."""
        first = (self.number, *([] if self.band is None else [self.band]), *self.scores, self.rows)
        if (gains := self.responses) is None:
            return *first, self.depth, *(self.amounts.columns if self.amounts else ())
        return *first, gains.held, self.rate, gains.bin_lift, self.depth, gains.gain, gains.cumulative_lift

    @cached_property
    def totals(self) -> dict[Column, Expr]:
        summed = [self.rows, *(gains.held for gains in (self.responses, self.amounts) if gains)]
        rate = {self.rate: self.curve.totals.base_rate} if self.responses else {}
        return {column: total(column) for column in summed} | rate


def _held(label: str, so_far: Column, key: str | None) -> Column:
    held = step(so_far)
    return Column(label, held, for_counts(held.value), key)
