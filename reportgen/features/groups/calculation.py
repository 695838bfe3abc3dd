"""Works out each group's probability and rank, and the running totals down that ranking."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.core.group_counts import GroupCounts, sums_by_split
from reportgen.core.inputs import UNCHANGED
from reportgen.core.ranking import RankedGroups
from reportgen.core.resampling import Sums
from reportgen.core.tally import AMOUNT, NEGATIVE_AMOUNT, NEGATIVES, POSITIVES, Tally
from reportgen.core.thresholds import LABELS, ThresholdCounts, Totals, counts_of, step_column, totals_of
from reportgen.dataset import Dataset, EditedCounts, Floats, Groups, Sample, TypedCounts
from reportgen.errors import InputError, listed, quoted
from reportgen.formulas.cells import Cell, CellGroup, Column, Entry
from reportgen.formulas.expression import TRUE, UNDEFINED, Constant, Expr, Typed
from reportgen.formulas.formats import TEXT, WHOLE, Format, for_counts, for_rates
from reportgen.formulas.functions import (
    all_of,
    count_numbers,
    equals_above,
    find,
    is_about,
    is_number,
    look_up,
    rank_from_top,
    rounded,
    sum_of_products,
    total,
    total_up_to,
    when,
)
from reportgen.formulas.text import joined, plain
from reportgen.options.parsing import flag_of
from reportgen.options.settings import Settings
from reportgen.options.stored_names import fingerprint_of

# The grouped calculation: each group's counts, its probability and rank, and the totals down that ranking.

LIVE_GROUPS = 1000  # past this, ranking the groups again after each edit would keep the reader waiting
SPARE_ROWS = 3
LONGEST_RULE = 2000
LONGEST_LIVE_NAME = 150  # characters of fixed text in the formula that names a group
BLANK_WHOLE = WHOLE.saying("")


def probability_of(positives: Expr, negatives: Expr, totals: Totals) -> Expr:
    weighted = totals.weighted(POSITIVES, positives)
    # Rounding makes equal fractions equal floats, so that Python and the sheet see the same ties.
    return rounded(weighted / (weighted + totals.weighted(NEGATIVES, negatives)), 12)


def unseen_probability(totals: Totals) -> Expr:
    return rounded(totals.base_rate, 12)


class GroupTable:
    """The table of groups. Probabilities come from the training rows, which without a split are all rows.

    Each column ends with a few spare rows, for groups that the reader adds. `is_real` marks the others.
    """

    def __init__(
        self, counts: GroupCounts, training: str | None, true_rate: Cell | None, weighted: bool
    ) -> None:
        groups = len(counts.keys)
        self.source, self.training, self.is_live = counts, training, groups <= LIVE_GROUPS
        self._true_rate, rows = true_rate, groups + SPARE_ROWS * self.is_live
        self.is_real = np.arange(rows) < groups
        self.labels, self.name = _names(counts, rows, self.is_live)
        self.typed = {
            split: _typed(counts.by_split[split], split, split == training, rows, weighted, self.is_live)
            for split in sorted(counts.by_split, key=lambda split: split != training)
        }
        self.totals = {
            split: totals_of(
                CellGroup(
                    "Totals" if split is None else f"Totals: {plain(split, 60)}",
                    f"_{number + 1}" * bool(number),
                ),
                {measure: total(column) for measure, column in columns.items()},
                true_rate,
            )
            for number, (split, columns) in enumerate(self.typed.items())
        }
        self.counts = [column for columns in self.typed.values() for column in columns.values()]
        positives, negatives, *_ = self.typed[training].values()
        whole = replace(for_counts(positives.value, negatives.value), hides_zero=True)
        self.rows = Column(
            of_split("Rows", training), positives + negatives, whole, "rows", name="group_rows"
        )
        self.adjusted: tuple[Column, ...] = ()
        self.probability = ranked = self._probability(positives, negatives)
        # Each group's score. The last one serves groups that the data never had.
        unseen = unseen_probability(self.totals[training]).value
        self.scores = np.nan_to_num(np.append(ranked.value[:groups], unseen), nan=unseen)

        self.ranked_groups = CellGroup("Totals").cell(
            "Groups that have rows", count_numbers(ranked), WHOLE, "group_count"
        )
        rank = when(is_number(ranked), rank_from_top(ranked), UNDEFINED)
        self.rank = Column("Rank", self._live(rank), BLANK_WHOLE, "rank", name="group_rank")
        # Groups that tie share a rank, but each needs a row of its own in the ranking.
        step = when(is_number(self.rank), self.rank + equals_above(self.rank), UNDEFINED)
        self.step = Column("Step", self._live(step), BLANK_WHOLE, name="group_step", on_page=False)
        self.same_counts = self._same_counts() if self.is_live else TRUE

    def _live(self, content: Expr) -> Expr:
        return content if self.is_live else Typed(content.value)

    def _probability(self, positives: Column, negatives: Column) -> Column:
        totals = self.totals[self.training]
        share: Expr = positives / self.rows
        if totals.weights is not None:
            count = Format(1, hides_zero=True)
            adjusted = Column("Positives, adjusted", totals.weighted(POSITIVES, positives), count)
            rows = Column("Rows, adjusted", adjusted + totals.weighted(NEGATIVES, negatives), count)
            self.adjusted, share = (adjusted, rows), adjusted / rows
        without_rows: Expr = UNDEFINED
        if self.training is not None:  # a group that only the holdout has gets the base rate
            others = [
                each[measure] for each in list(self.typed.values())[1:] for measure in (POSITIVES, NEGATIVES)
            ]
            without_rows = when(sum(others, start=Constant(0)) > 0, unseen_probability(totals), UNDEFINED)
        content = when(self.rows > 0, rounded(share, 12), without_rows)
        format = for_rates(totals.base_rate.value).saying("")
        return Column("Probability", content, format, "probability", name="group_probability", shading="bar")

    def _same_counts(self) -> Cell:
        """A checksum of each column changes when one count is edited, and when rows move between groups."""
        tests = []
        for column in self.counts:
            checksum = sum_of_products(column, column + self.rows)
            same = is_about(checksum, float(checksum.value))
            tests.append(UNCHANGED.cell(f"“{column.label}” is as it was run", same, TEXT))
        return UNCHANGED.cell("The counts are as they were run", all_of(*tests), TEXT, "same_counts")

    def at_steps(self, column: Column, steps: Expr) -> Expr:
        """Return what a column holds for the group at each step of the ranking."""
        return look_up(column, find(steps, self.step))

    @property
    def in_rank_order(self) -> np.ndarray:
        """Return the groups' places in this table, best first. Groups with no rows come last."""
        return np.argsort(self.step.value[self.is_real], kind="stable")

    def counts_of(
        self, split: str | None, tally: Tally, cell_group: CellGroup, money: Format
    ) -> ThresholdCounts:
        """Return a step for each group. Too many groups are thinned like scores, and keep their order."""
        if not self.is_live:
            return replace(counts_of(tally, cell_group, self._true_rate, money), are_groups=True)
        step = step_column(len(self.is_real))
        is_spare = step > self.ranked_groups
        running = {
            measure: when(is_spare, UNDEFINED, total_up_to(self.rank, step, column))
            for measure, column in self.typed[split].items()
        }
        selected = running[POSITIVES].value + running[NEGATIVES].value
        threshold = when(is_spare, UNDEFINED, self.at_steps(self.probability, step))
        return ThresholdCounts(
            step,
            Column("Threshold", threshold, self.probability.format, "threshold"),
            running,
            self.totals[split],
            real_rows=np.diff(selected, prepend=0.0) > 0,
            is_spare=is_spare,
            steps_in_use=self.ranked_groups,
            are_groups=True,
            may_add_nobody=self.training is not None,
        )


def _texts(label: str, texts: Sequence[str], rows: int, is_live: bool, name: str | None = None) -> Column:
    entry = Entry("Type a name.") if is_live else None
    return Column(label, Typed([*texts, *[""] * (rows - len(texts))]), TEXT, entry=entry, name=name)


def _names(counts: GroupCounts, rows: int, is_live: bool) -> tuple[tuple[Column, ...], Column]:
    """Return the columns that tell the groups apart, and each group's name.

    The name is a formula of those columns wherever that gives the same words, so that it follows an edit.
    """
    rules = [plain(rule, LONGEST_RULE) for rule in counts.rules]
    labels = tuple(
        _texts(plain(name, 60), [plain(key[index]) for key in counts.keys], rows, is_live)
        for index, name in enumerate(counts.columns)
    )
    if is_live and labels and sum(len(each.label) + 16 for each in labels) <= LONGEST_LIVE_NAME:
        links = ["", *[", "] * (len(labels) - 2), " and "][: len(labels)]
        words = joined(
            *(
                piece
                for link, each in zip(links, labels, strict=True)
                for piece in (f"{link}{each.label} is ", each)
            )
        )
        if words.value[: len(rules)].tolist() == rules:
            return labels, Column("Group", when(labels[0].equals(""), "", words), TEXT, name="group_name")
    return labels, _texts("Group", rules, rows, is_live, "group_name")


def _typed(
    sums: Sums, split: str | None, is_training: bool, rows: int, weighted: bool, is_live: bool
) -> dict[str, Column]:
    count = Entry(f"Type a {'' if weighted else 'whole '}number of 0 or more.", whole=not weighted)
    return {
        measure: Column(
            of_split(LABELS[measure], split),
            Typed(np.pad(sums[measure], (0, rows - len(sums[measure])))),
            for_counts(sums[measure]),
            measure if is_training else f"{measure}_{split}",
            entry=(count if measure in (POSITIVES, NEGATIVES) else Entry("Type a number.", least=-1e15))
            if is_live
            else None,
            name=f"{'group' if is_training else 'holdout'}_{measure}",
        )
        for measure in (POSITIVES, NEGATIVES, AMOUNT, NEGATIVE_AMOUNT)
        if measure in sums
    }


def of_split(label: str, split: str | None) -> str:
    return label if split is None else f"{label} ({plain(split, 60)})"


def is_live(groups: GroupTable | None) -> bool:
    return groups is not None and groups.is_live


# This module names the groups that each step of the ranking selects.

MOST_NAMED = 12
ROOM = 600  # characters, which is about as much of a rule as anyone reads


def groups_selected(chain: GroupTable, thresholds: Floats) -> list[int]:
    """Count the groups that each threshold selects. A spare row selects them all."""
    descending = chain.probability.value[chain.in_rank_order][: int(chain.ranked_groups.value)]
    return list(np.searchsorted(-descending, -thresholds, side="right").tolist())


def rules_in_words(chain: GroupTable, thresholds: Floats, of_the_rest: bool) -> list[str]:
    """Name the groups that each threshold selects, best first, or else all the others, last first."""
    names = chain.name.value[chain.in_rank_order][: int(chain.ranked_groups.value)].tolist()
    most = int(np.clip(ROOM / np.median(list(map(len, names))), 1, MOST_NAMED))
    first = (names[::-1] if of_the_rest else names)[:most]

    def naming(count: int) -> str:
        more = f"; or {count - most} more, as listed under Groups" if count > most else ""
        return "; or ".join(first[:count]) + more if count else "nobody"

    return [
        naming(len(names) - count if of_the_rest else count) for count in groups_selected(chain, thresholds)
    ]


def groups_added(chain: RankedGroups, thresholds: Floats) -> list[str]:
    """Name the group that each threshold adds, and say how many come with it."""
    assert isinstance(chain, GroupTable)
    names, counts = chain.name.value[chain.in_rank_order], groups_selected(chain, thresholds)
    return [
        ""
        if count == before
        else names[before] + (f"; and {count - before - 1} more" if count > before + 1 else "")
        for before, count in zip([0, *counts], counts, strict=False)
    ]


# Puts the counts that were edited in a returned workbook in place of the data's own.

Key = tuple[str, ...]
# With these, figures rest on single rows, which edited totals say nothing about.
NEED_ROWS = ("find_groups", "band", "min_group", "weight", "amount", "segment", "period", "watch")
NEED_NAMES = ("contacts", "previous")  # these match other rows to the groups by the data's own names


def recounted(data: Dataset, typed: TypedCounts, settings: Settings) -> Dataset:
    def refused(reason: str) -> InputError:
        message = f"In {quoted(typed.name)}, the counts on Groups were edited, but {reason}"
        return InputError(message, option="settings")

    if option := next((name for name in NEED_ROWS if getattr(settings, name)), None):
        raise refused(
            f"{flag_of(option)} needs the rows themselves. Change the data instead, or put the counts back."
        )
    groups = data.sample.groups
    assert groups is not None
    splits, counted = _counts_of(data, groups)
    shown = {tuple(plain(value).strip() for value in key): key for key in groups.keys}
    as_run = [[*names, *counts] for names, counts in zip(shown, counted.tolist(), strict=False)]
    if len(shown) < len(groups.keys) or fingerprint_of(as_run) != typed.as_run:
        raise refused("it was made from other data or other groups. Give the same again, or put them back.")

    try:
        edited = _by_name(typed.rows, len(groups.columns), counted.shape[1])
    except ValueError as fault:
        raise refused(str(fault)) from None
    missing = [", ".join(names) for names in shown if names not in edited]
    if missing and (option := next((name for name in NEED_NAMES if getattr(settings, name)), None)):
        raise refused(
            f"{listed(missing)} is no longer there, and {flag_of(option)} finds each group by its name. "
            "Put the name back, with counts of 0 if you want to drop the group."
        )
    kept = [names for names in shown if names in edited]
    new = [names for names in edited if names not in shown]
    counts = np.array([edited[names] for names in (*kept, *new)])
    if not np.all(counts.sum(axis=0)):
        raise refused("they no longer hold both positives and negatives.")
    before = counted[[names in edited for names in shown]]
    # A renamed group is both missing and new, and counts as one that was changed.
    changed = len(missing) + int(np.any(~np.isclose(counts[: len(kept)], before, 1e-9, 0), axis=1).sum())
    edits = EditedCounts(typed.name, changed, max(len(new) - len(missing), 0), typed.as_run)
    groups = replace(groups, keys=(*(shown[names] for names in kept), *new))
    sample = _sample_of(counts, groups, data.sample, splits)
    return replace(data, sample=sample, origin=replace(data.origin, edited_counts=edits))


def _counts_of(data: Dataset, groups: Groups) -> tuple[list[str | None], np.ndarray]:
    """Return a row for each group, with positives and negatives for each split, as on the sheet."""
    by_split = sums_by_split(data.sample, groups.codes, len(groups.keys))
    splits = sorted(by_split, key=lambda split: split != data.roles.training)
    return splits, np.transpose(
        [by_split[split][each] for split in splits for each in (POSITIVES, NEGATIVES)]
    )


def _by_name(rows: Sequence[Sequence[Any]], labels: int, counts: int) -> dict[Key, list[float]]:
    named: dict[Key, list[float]] = {}
    seen = set()
    for row in rows:
        names = tuple("" if each is None else str(each).strip() for each in row[:labels])
        numbers = [0 if each is None else each for each in row[labels:]]
        if not any(names) and not any(numbers):
            continue
        group = quoted(", ".join(names))
        if not all(names):
            raise ValueError(f"the group {group} lacks a name. Fill in each of its shaded cells.")
        if len(numbers) != counts:
            raise ValueError("a column was added or deleted there. Undo that.")
        if not all(type(each) in (int, float) and each >= 0 and each % 1 == 0 for each in numbers):
            raise ValueError(f"those of {group} are not all whole numbers of 0 or more.")
        if (folded := tuple(name.casefold() for name in names)) in seen:
            raise ValueError(f"the group {group} stands there twice. Add its counts up in one row.")
        seen.add(folded)
        named[names] = list(map(float, numbers))
    return named


def _sample_of(counts: np.ndarray, groups: Groups, read: Sample, splits: Sequence[str | None]) -> Sample:
    """Return a sample that has a row for each count other than 0."""
    group, column = np.nonzero(counts)
    split = None
    if read.split is not None:
        codes = np.array([read.split.values.index(str(each)) for each in splits])
        split = replace(read.split, codes=codes[column // 2])
    return Sample((), (column % 2 == 0,), replace(groups, codes=group), counts[group, column], split=split)
