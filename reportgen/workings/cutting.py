"""This module finds where a ranking's bins end: at equal parts of it, or at the user's own bands."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from reportgen.counting.tally import ByClass, Tally
from reportgen.formulas.cells import UNPLACED, CellGroup, Column
from reportgen.formulas.expression import Constant, Expr, Typed
from reportgen.formulas.formats import WHOLE
from reportgen.formulas.functions import (
    above,
    find,
    floor,
    is_number,
    lesser,
    look_up,
    running_total,
    total,
    total_at,
    when,
)
from reportgen.options.settings import Settings
from reportgen.sample import Floats, Model
from reportgen.workings.curve import ThresholdTable


@dataclass(frozen=True)
class Bands:
    """These are the user's own bands, best first. Each keeps its place even when it is empty."""

    names: tuple[str, ...]
    thresholds: Floats  # what selects everything down to each band but the last
    high_is_best: bool

    @classmethod
    def between(cls, edges: Sequence[float], high_is_best: bool) -> "Bands":
        """A band includes its lower edge."""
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
    """A cutter divides a ranking into `bands` or else into equal bins, by whole rows or by weight."""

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
