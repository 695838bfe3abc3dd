"""Counts the cases and positives in the rows that are left out, overall and in each period or split."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from reportgen.errors import InputError
from reportgen.options.settings import Settings
from reportgen.reading.cells import Cells
from reportgen.reading.roles.categories import read_periods
from reportgen.reading.roles.outcomes import LabelledModels
from reportgen.reading.values.rows import RowFilter
from reportgen.reading.values.spelling import fold, is_missing
from reportgen.sample import Categories, Flags, Floats, Labelled, Scoring


@dataclass(frozen=True)
class Cases:
    """Counts the cases in a table. A row with a count stands for that many, and weights are ignored."""

    cells: Cells
    outcomes: LabelledModels
    settings: Settings

    def per_row(self) -> Floats | None:
        """Return the number of cases in each row, or None if each row is one case."""
        settings = self.settings
        names = [settings.positives, settings.negatives] if settings.negatives else [settings.total]
        counts = [self._sums(name) for name in (*names, settings.count) if name is not None]
        return sum(counts[1:], counts[0]) if counts else self.cells.rows.sizes

    def labelled(self, flags: Flags) -> Labelled | None:
        """Count the labelled cases and positives in these rows. Return None unless there is one outcome."""
        settings, per_row = self.settings, self.per_row()
        if settings.positives is not None:
            return Labelled(_count(flags, per_row), int(self._sums(settings.positives).sum(where=flags)))
        if len(settings.label) != 1 or settings.class_scores:
            return None
        known = flags & ~self.outcomes.unlabelled[settings.label[0]]
        return Labelled(_count(known, per_row), _count(known & self.outcomes.positive[0], per_row))

    def _sums(self, name: str) -> Floats:
        return np.nan_to_num(self.cells.summed(name), posinf=0, neginf=0).clip(0)


@dataclass(frozen=True)
class Coverage:
    """Counts how many rows have a score, and how many of those also have a label."""

    cases: Cases
    scores: Sequence[str]
    rows: RowFilter  # still has those without a score in use
    scored: Flags
    labelled: Flags

    def overall(self) -> Scoring:
        per_row = self.cases.per_row()
        return next(self._count_by_part("all", ("",), lambda flags: [_count(flags, per_row)]))

    def by(self, facet: str, scored: Categories | None) -> tuple[Scoring, ...]:
        """Count the rows of each period or split. `scored` gives the period or split of the scored rows."""
        if scored is None:
            return ()
        parts = _with_unscored(self.cases.cells, facet, scored, self.rows, self.cases.settings)
        per_row = self.cases.per_row()

        def per_part(flags: Flags) -> list[int]:
            flags = flags & (parts.codes >= 0)
            sizes = None if per_row is None else per_row[flags]
            return [int(count) for count in np.bincount(parts.codes[flags], sizes, len(parts.values))]

        return tuple(self._count_by_part(facet, parts.values, per_part))

    def _count_by_part(
        self, facet: str, values: Sequence[str], count: Callable[[Flags], list[int]]
    ) -> Iterator[Scoring]:
        numbers, in_use = self.cases.cells.numbers, self.rows.in_use
        missing = {name: count(in_use & np.isnan(numbers[name].values)) for name in self.scores}
        totals, scored, labelled = map(count, (in_use, self.scored, self.labelled))
        for place, value in enumerate(values):
            unscored = {name: each[place] for name, each in missing.items()}
            yield Scoring(facet, value, totals[place], unscored, labelled[place] / max(scored[place], 1))


def _count(flags: Flags, per_row: Floats | None) -> int:
    return int(np.count_nonzero(flags) if per_row is None else per_row.sum(where=flags))


def _with_unscored(
    cells: Cells, facet: str, scored: Categories, rows: RowFilter, settings: Settings
) -> Categories:
    column = cells.texts[getattr(settings, facet)]
    dated = rows.copy()
    dated.leave_out(column.where(is_missing), "")
    if not (dated.in_use & (scored.codes < 0)).any():
        return scored
    if facet == "period":
        with suppress(InputError):  # a row with no score is no reason to refuse the data
            return read_periods(column, dated, settings)
    places = {fold(value): place for place, value in enumerate(scored.values)}
    by_name = column.recoded({text: places.get(fold(text), -1) for text in column.texts})
    return Categories(np.where(scored.codes < 0, by_name, scored.codes), scored.values)
