"""What the rows that are not used would have brought: their positives, and the periods that they thin."""

from collections.abc import Iterator, Mapping, Sequence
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
    """Counts are expanded, and sampling weights ignored."""

    cells: Cells
    outcomes: LabelledModels
    settings: Settings

    def per_row(self) -> Floats | None:
        """None where each is one."""
        settings = self.settings
        names = [settings.positives, settings.negatives] if settings.negatives else [settings.total]
        counts = [self._sums(name) for name in (*names, settings.count) if name is not None]
        return sum(counts[1:], counts[0]) if counts else self.cells.rows.sizes

    def labelled(self, flags: Flags) -> Labelled | None:
        """None unless there is one outcome to count."""
        settings, per_row = self.settings, self.per_row()

        def cases(among: Flags) -> int:
            return int(np.count_nonzero(among) if per_row is None else per_row.sum(where=among))

        if settings.positives is not None:
            return Labelled(cases(flags), int(self._sums(settings.positives).sum(where=flags)))
        if len(settings.label) != 1 or settings.class_scores:
            return None
        known = flags & ~self.outcomes.unlabelled[settings.label[0]]
        return Labelled(cases(known), cases(known & self.outcomes.positive[0]))

    def _sums(self, name: str) -> Floats:
        return np.nan_to_num(self.cells.summed(name), posinf=0, neginf=0)


def scoring(
    cells: Cells,
    scores: Sequence[str],
    rows: RowFilter,
    cases: Cases,
    facets: Mapping[str, Categories | None],
) -> tuple[Scoring, ...]:
    """`rows` still has those without a score in use, and the `facets` are those of the scored rows."""
    found: list[Scoring] = []
    for facet, scored in facets.items():
        if scored is not None:
            parts = _with_unscored(cells, facet, scored, rows, cases.settings)
            unscored = {name: np.isnan(cells.numbers[name].values) for name in scores}
            found += _counted(facet, parts, rows.in_use, unscored, cases.per_row())
    return tuple(found)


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


def _counted(
    facet: str, parts: Categories, in_use: Flags, unscored: Mapping[str, Flags], cases: Floats | None
) -> Iterator[Scoring]:
    def per_part(flags: Flags) -> list[int]:
        flags = flags & in_use & (parts.codes >= 0)
        counts = np.bincount(parts.codes[flags], None if cases is None else cases[flags], len(parts.values))
        return [int(count) for count in counts]

    totals, missing = per_part(in_use), {name: per_part(flags) for name, flags in unscored.items()}
    for place, value in enumerate(parts.values):
        yield Scoring(facet, value, totals[place], {name: each[place] for name, each in missing.items()})
