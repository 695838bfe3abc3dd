"""Cuts a ranking into deciles, other equal bins or the user's own bands, and works out what each holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from reportgen.core.curve import ThresholdTable
from reportgen.core.inputs import capital
from reportgen.core.tally import ByClass, Tally
from reportgen.core.thresholds import cumulative_lift
from reportgen.dataset import Floats, Model
from reportgen.formulas.cells import UNPLACED, CellGroup, Column
from reportgen.formulas.expression import UNDEFINED, Constant, Expr, Typed, never_zero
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
from reportgen.formulas.functions import (
    above,
    absolute,
    count_below,
    find,
    floor,
    is_number,
    lesser,
    look_up,
    running_total,
    step,
    total,
    total_at,
    when,
)
from reportgen.formulas.text import plain
from reportgen.options.settings import Settings

# Where the bins end


@dataclass(frozen=True)
class Bands:
    """These are the user's own bands, best first. Each keeps its place even when it is empty."""

    names: tuple[str, ...]
    thresholds: Floats  # what selects everything down to each band but the last
    high_is_best: bool

    @classmethod
    def between(cls, edges: Sequence[float], high_is_best: bool) -> "Bands":
        """Make the bands between these scores. A band includes its lower edge."""
        rising = np.sort(edges)
        written = [f"{edge:.15g}" for edge in rising]
        inner = (f"{low} to under {high}" for low, high in pairwise(written))
        names = (f"under {written[0]}", *inner, f"{written[-1]} and over")
        if high_is_best:
            return cls(names[::-1], rising[::-1], True)
        return cls(names, np.nextafter(rising, -np.inf), False)

    @classmethod
    def one_for_each(cls, scores: Sequence[float], grades: Sequence[str], high_is_best: bool) -> "Bands":
        best_first = np.array(sorted(scores, reverse=high_is_best), dtype=float)
        return cls(tuple(grades or (f"{score:.15g}" for score in best_first)), best_first[:-1], high_is_best)

    def last_rows(self, scores: Floats) -> Floats:
        """Count the scores in each band or before it. The scores must stand best first."""
        sign = -1 if self.high_is_best else 1
        passing = np.searchsorted(sign * scores, sign * self.thresholds, side="right")
        return np.append(passing, len(scores)).astype(float)


@dataclass(frozen=True)
class Binning:
    """This divides a ranking into `bands` or else into equal bins, by whole rows or by weight."""

    bins: int
    weighted: bool
    keep_ties: bool = False
    true_rate: Expr | None = None
    bands: Bands | None = None

    @property
    def thresholds(self) -> Floats:
        """Return the scores that a thinned tally must keep, besides those at the `positions`."""
        return np.empty(0) if self.bands is None else self.bands.thresholds

    def positions(self, rows: Expr) -> Floats:
        """Return where equal bins end, before ties are considered."""
        if self.bands is not None:
            return np.empty(0)
        bins = self._how_many(rows)
        return np.asarray(self._equal_edges(Constant(np.arange(1.0, bins + 1)), Constant(bins), rows).value)

    def ends_in(self, tally: Tally, weights: ByClass) -> Floats:
        """Return the rows down to each bin's end. The tally must have been asked to keep those places."""
        contacts = np.append(0.0, tally.contacts(weights))
        if self.bands is None:
            return self.positions(Constant(contacts[-1]))
        return contacts[self.bands.last_rows(tally.scores).astype(np.intp)]

    def edges(self, curve: ThresholdTable, cell_group: CellGroup) -> tuple[Column, Column, Expr | None]:
        """Return each bin's number, the rows down to its end, and whether ties have left it empty."""
        if self.bands is not None:
            last_rows = self.bands.last_rows(curve.counts.threshold.value)
            end = total_at(curve.contacts, cell_group.typed("Last step", last_rows, WHOLE))
            return (
                _numbers(len(last_rows), "Band no."),
                cell_group.column("Rows so far", end, curve.count),
                None,
            )
        rows, count = curve.totals.rows, self._how_many(curve.totals.rows)
        bins = cell_group.cell("Bins asked for", Typed(count), WHOLE, "bin_count")
        if not self.keep_ties:
            number = _numbers(count, "Decile" if count == 10 else "Bin")
            edges = self._equal_edges(
                cell_group.numbers(number.label, count, "bin_no"), bins, rows, cell_group
            )
            return number, cell_group.column("Rows so far", edges, curve.count), None
        moving = CellGroup(f"{cell_group.title}, moved to the end of their ties", cell_group.suffix)
        asked_for = moving.numbers("Bin asked for", count)
        asked = moving.column(
            "Edge asked for", self._equal_edges(asked_for, bins, rows, cell_group), curve.count
        )
        end = moving.column("End of its tie", curve.at(moving, asked).after(curve.contacts), curve.count)
        is_new = moving.column("Starts a new bin", when(end > above(end), 1, 0), WHOLE)
        becomes = moving.column("Bin it becomes", running_total(is_new), WHOLE, "bins_filled")
        # An edit can fill bins that are empty now, but never more than there are thresholds.
        number = _numbers(min(count, len(curve)), "Bin")
        own, filled = (
            cell_group.numbers("Bin", len(number), "bin_no"),
            cell_group.cell("Bins that hold rows", total(is_new), WHOLE),
        )
        edges = look_up(end, find(lesser(own, filled), becomes))
        return number, cell_group.column("Rows so far", edges, curve.count), number > filled

    def _how_many(self, rows: Expr) -> int:
        by_weight = self.weighted or (self.true_rate is not None and is_number(self.true_rate).value)
        return self.bins if by_weight else max(min(self.bins, round(rows.value)), 1)

    def _equal_edges(self, number: Expr, bins: Expr, rows: Expr, cell_group: CellGroup = UNPLACED) -> Expr:
        by_weight = rows * number / bins
        if self.weighted:
            return by_weight
        size = cell_group.figure("Rows in each bin, at least", floor(rows / bins), WHOLE, "bin_size")
        leftover = cell_group.figure(
            "Rows left over, for the first bins", rows - bins * size, WHOLE, "leftover"
        )
        by_rows = number * size + lesser(number, leftover)
        return by_rows if self.true_rate is None else when(is_number(self.true_rate), by_weight, by_rows)


def binning_for(settings: Settings, model: Model, true_rate: Expr | None) -> Binning:
    high_is_best, bands = model.direction != "low", None
    if settings.edges:
        bands = Bands.between(settings.edges, high_is_best)
    elif model.band_scores:
        bands = Bands.one_for_each(model.band_scores, model.grades, high_is_best)
    bins = settings.bins if bands is None else len(bands.names)
    return Binning(bins, bool(settings.weight), settings.ties == "keep", true_rate, bands)


def _numbers(bins: int, label: str) -> Column:
    return Column(label, Typed(np.arange(1, bins + 1)), WHOLE, "bin", is_key=True)


# What each bin holds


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
    """This holds the columns of the decile table, which has one row for each bin."""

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
        negatives = self.edge - self.positives_so_far
        if self._bands is not None:  # the names of their columns are too long to share one formula
            negatives = self._cell_group.column("Negatives so far", negatives, self.curve.count)
        return negatives / self.curve.totals.negatives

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
