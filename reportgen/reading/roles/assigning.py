"""Decides which rows are used, and gives each its class, arm, split and period.

An engine uses this too. It passes one entry for each kind of row that these rules treat alike.
"""

from dataclasses import dataclass, replace

import numpy as np

from reportgen import limits
from reportgen.options.settings import Settings
from reportgen.reading.cells import Cells
from reportgen.reading.plan import Plan
from reportgen.reading.roles.accounts import Cases, Coverage
from reportgen.reading.roles.bands import with_ready_bands
from reportgen.reading.roles.categories import (
    check_count,
    misdated_without_label,
    read_arms,
    read_categories,
    read_periods,
)
from reportgen.reading.roles.completeness import leave_out_incomplete
from reportgen.reading.roles.measures import Measured, check_measures, measured
from reportgen.reading.roles.outcomes import check_both_sides, read_outcomes
from reportgen.reading.roles.references import choose_references
from reportgen.reading.values.rows import RowFilter
from reportgen.sample import Categories, Dataset, Flags, Model, Origin, Roles, Sample


@dataclass(frozen=True)
class Assigned:
    """The table with its roles assigned. Each array has an entry for every row, even one left out."""

    origin: Origin
    models: tuple[Model, ...]
    roles: Roles
    every_row: Sample  # without its measures
    measures: Measured
    placed: RowFilter  # labelled, or else awaiting an outcome in a period
    labelled: Flags
    empty_labels: dict[str, int]
    settings: Settings

    def dataset(self) -> Dataset:
        awaiting = self.placed.in_use & ~self.labelled
        sample = self.measures.labelled(self.every_row, self.labelled, len(self.models))
        pending = self.measures.unlabelled(self.every_row, awaiting) if awaiting.any() else None
        dataset = Dataset(self.origin, self.models, self.roles, sample, pending)
        check_both_sides(dataset, self.empty_labels, self.settings)
        return dataset


def assign_roles(cells: Cells, plan: Plan, name: str, sheet: str | None = None) -> Assigned:
    rows, settings = cells.rows, plan.settings
    if settings.missing:
        coded = {name: cells.numbers[name].without(settings.missing) for name in plan.wanted.scores}
        cells = replace(cells, numbers={**cells.numbers, **coded})
    treated, arms = None, {}
    if settings.treatment is not None:
        treated, arms["treated"], arms["control"] = read_arms(cells.texts[settings.treatment], rows, settings)
    outcomes = read_outcomes(plan.models, cells.texts, rows, settings)
    cases, candidates = Cases(cells, outcomes, settings), rows.copy()
    scored = leave_out_incomplete(cells, outcomes, cases, settings, is_workbook=sheet is not None)
    placed = rows if settings.period is None else scored
    check_measures(cells.numbers, placed, settings)
    if settings.period is not None:  # a row with no label stays for the checks only if its cells are good
        if placed.excused is not None:
            placed.leave_out(placed.excused, "")
        placed.leave_out(misdated_without_label(cells.texts[settings.period], placed, settings), "")

    split = _splits(cells, placed, settings)
    period = None if settings.period is None else read_periods(cells.texts[settings.period], placed, settings)
    roles = choose_references(split.values if split else (), period.values if period else (), settings)
    measures = measured(cells, outcomes.positive, settings)
    coverage = Coverage(cases, plan.wanted.scores, candidates, scored.in_use, rows.in_use)
    origin = Origin(
        name,
        sha256=None,
        rows_read=rows.used + sum(reason.rows for reason in rows.left_out),
        rows_used=rows.used,
        overall=coverage.overall(),
        left_out=tuple(rows.left_out),
        sheet=sheet,
        amount_of_negatives=measures.ignored_amount,
        scoring=coverage.by("period", period) + coverage.by("split", split),
        labelled=cases.labelled(rows.in_use) if rows.left_out else None,
    )
    scores = tuple(
        cells.numbers[model.score_column].values if model.score_column else np.zeros(len(rows.in_use))
        for model in plan.models
        if model.score_column or treated is not None
    )
    every_row = Sample(scores, outcomes.positive, treated=treated, split=split, period=period)
    empty_labels = {column: rows.count(flags) for column, flags in outcomes.unlabelled.items()}
    roles = replace(roles, **arms)
    return Assigned(
        origin,
        with_ready_bands(outcomes.models, cells, settings),
        roles,
        every_row,
        measures,
        placed,
        rows.in_use,
        empty_labels,
        settings,
    )


def _splits(cells: Cells, rows: RowFilter, settings: Settings) -> Categories | None:
    if settings.split is None:
        return None
    found = read_categories(cells.texts[settings.split], rows)
    check_count(len(found.values), limits.SPLITS, settings.split, "split", "Name a column with fewer values.")
    return found
