"""Decides which rows are used, accounts for those that are left out, and assembles the clean columns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from reportgen import limits
from reportgen.dataset import (
    Categories,
    Dataset,
    Flags,
    Floats,
    Labelled,
    Model,
    Origin,
    Roles,
    Sample,
    Scoring,
)
from reportgen.errors import InputError, quoted
from reportgen.options.settings import Settings
from reportgen.reading.column_requests import (
    Banding,
    Cells,
    Confidence,
    CountFromRate,
    Derivation,
    Grading,
    derivations,
)
from reportgen.reading.role_columns import (
    LabelledModels,
    Measured,
    check_both_sides,
    check_count,
    check_measures,
    choose_references,
    count_columns,
    measured,
    misdated_without_label,
    read_arms,
    read_categories,
    read_outcomes,
    read_periods,
    with_ready_bands,
)
from reportgen.reading.values.dates import has_time
from reportgen.reading.values.labels import is_no_label
from reportgen.reading.values.row_tracking import RowFilter
from reportgen.reading.values.spelling import fold, is_missing

# Counts the cases and positives in the rows that are left out, overall and in each period or split.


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
    rows: RowFilter  # the rows without a score are still in use here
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


# Leaves out the rows that lack a label, a score or something else that the report needs.

_NO_OUTCOMES = (
    "Check that --label names the right column. If the outcomes are not in yet, put these rows in one file "
    "with earlier rows that have outcomes, and give --period. The report then compares new scores with old."
)


def required_numbers(models: Sequence[Model], settings: Settings) -> dict[str, str]:
    """Map each column of numbers that a row must fill to the word for it, such as "score"."""
    required = {model.score_column: "score" for model in models if model.score_column}
    if settings.amount and not settings.label and settings.positives is None:
        required.setdefault(settings.amount, "amount")
    return required


def mark_unlabelled(cells: Cells, labels: Sequence[str], positive: str | None) -> None:
    """Set `cells.rows.unlabelled` to the rows in which any of the label columns is empty."""
    for name in labels:
        empty = cells.texts[name].where(lambda text: is_no_label(text, positive))
        cells.rows.unlabelled = empty if cells.rows.unlabelled is None else empty | cells.rows.unlabelled


def leave_out_incomplete(
    cells: Cells, outcomes: LabelledModels, cases: Cases, settings: Settings, *, is_workbook: bool
) -> RowFilter:
    """Leave out the incomplete rows. Return a filter of the rows that lack at most a label."""
    rows = cells.rows

    def leave_out(flags: Flags, noun: str, column: str) -> None:
        if flags.any():
            rows.leave_out(
                flags, f"no {noun} in {quoted(column)}", labelled=cases.labelled(flags & rows.in_use)
            )

    if rows.excused is not None:
        for name, flags in outcomes.unlabelled.items():
            rows.leave_out(flags & rows.excused, f"no label in {quoted(name)}")
    for name, noun in required_numbers(outcomes.models, settings).items():
        leave_out(np.isnan(cells.numbers[name].values), noun, name)
    for column, noun in ((settings.split, "split"), (settings.period, "period")):
        if column is not None:
            leave_out(cells.texts[column].where(is_missing), noun, column)
    scored = rows.copy()
    for name, flags in outcomes.unlabelled.items():
        rows.leave_out(flags, f"no label in {quoted(name)}")
    if not rows.used:
        reasons = "; ".join(f"{left_out.reason} ({left_out.rows:,})" for left_out in rows.left_out)
        remedy = _NO_OUTCOMES if scored.used else "Check that these are the right columns."
        if is_workbook:
            remedy += (
                " If the cells hold formulas, open and save the workbook so that their values are stored."
            )
        raise InputError(f"Every row was left out: {reasons}. {remedy}")
    return scored


# Describes which columns to read, and which models to make of them.


@dataclass(frozen=True)
class RequestedColumns:
    """Lists the columns to take from one file by their role, with the user's answers about its rows."""

    labels: tuple[str, ...] = ()
    positive: str | None = None
    categories: tuple[str, ...] = ()
    dates: str | None = None  # a category whose time of day is dropped
    scores: tuple[str, ...] = ()
    counts: tuple[str, ...] = ()
    weight: str | None = None
    amount: str | None = None
    derivations: tuple[Derivation, ...] = ()
    totals: str | None = None
    blank_labels: str | None = None
    groups: tuple[str, ...] = ()  # those of the categories that are ranked

    @property
    def texts(self) -> list[str]:
        """List the columns to read as text, as the file holds them before any column is derived."""
        sources = [each.predicted for each in self.derivations if isinstance(each, Confidence)]
        names = [*self.labels, *self.categories, *self.derived(Grading), *sources]
        return _distinct(names, without=self.derived(Banding))

    @property
    def numbers(self) -> list[str]:
        names = [*self.scores, *self.counts, self.weight, self.amount, *self.derived(Banding)]
        return _distinct(names, without=self.derived(Grading))

    def derived(self, kind: type[Derivation]) -> list[str]:
        return [each.column for each in self.derivations if isinstance(each, kind)]

    def without(self, columns: Sequence[str]) -> "RequestedColumns":
        """Return a copy without the labels and the amount that come from another file."""
        labels = tuple(_distinct(self.labels, columns))
        return replace(self, labels=labels, amount=None if self.amount in columns else self.amount)

    def is_whole(self, name: str) -> bool:
        return name in self.counts and name not in self.derived(CountFromRate)


def _distinct(names: Iterable[str | None], without: Sequence[str] = ()) -> list[str]:
    return [name for name in dict.fromkeys(names) if name is not None and name not in without]


@dataclass(frozen=True)
class Plan:
    settings: Settings  # with inferred columns filled in, and every column spelt as the data spells it
    models: tuple[Model, ...]  # their positive class is still as the user gave it

    @property
    def wanted(self) -> RequestedColumns:
        settings = self.settings
        categories = _distinct([*settings.group_by, settings.split, settings.segment, settings.treatment])
        keeps_time = has_time(settings.date_format) or settings.period in (*categories, *settings.label)
        return RequestedColumns(
            labels=settings.label,
            positive=settings.positive,
            categories=tuple(_distinct([*categories, settings.period])),
            dates=None if keeps_time else settings.period,
            scores=tuple(_distinct(model.score_column for model in self.models)),
            counts=tuple(count_columns(settings)),
            weight=settings.weight,
            amount=settings.amount,
            derivations=tuple(derivations(settings)),
            totals=settings.totals,
            blank_labels=settings.blank_labels,
            groups=settings.group_by,
        )


# Decides which rows are used, and gives each its class, arm, split and period.
# An engine uses this too. It passes one entry for each kind of row that these rules treat alike.


@dataclass(frozen=True)
class Assigned:
    """The table with its roles assigned. Each array has an entry for every row, even one left out."""

    origin: Origin
    models: tuple[Model, ...]
    roles: Roles
    every_row: Sample  # without counts, weights or amounts, which are in `measures`
    measures: Measured
    placed: RowFilter  # the rows that have a label, or have a period and await their outcome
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
