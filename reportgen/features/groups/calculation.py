"""Works out each group's probability and rank, and the running totals down that ranking."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.core.group_counts import GroupCounts, Measure, sums_by_split
from reportgen.core.inputs import UNCHANGED, Words, capital
from reportgen.core.outcomes import Arm
from reportgen.core.ranking import RankedGroups
from reportgen.core.resampling import Sums
from reportgen.core.tally import AMOUNT, AMOUNT_OF, ARMS, NEGATIVE_AMOUNT, NEGATIVES, POSITIVES, Tally
from reportgen.core.thresholds import (
    ThresholdCounts,
    Totals,
    amount_among,
    counts_of,
    label_of,
    step_column,
    totals_of,
)
from reportgen.dataset import Dataset, EditedCounts, Floats, Groups, Integers, Sample, TypedCounts
from reportgen.errors import InputError, listed, quoted
from reportgen.formulas.cells import Cell, CellGroup, Column, Entry
from reportgen.formulas.expression import TRUE, UNDEFINED, Constant, Expr, Typed, never_zero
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

# This is the grouped calculation: each group's counts, its score and rank, and the totals down that
# ranking.
# A group's score is its positive rate, its amount per row, or the uplift in either.

LIVE_GROUPS = 1000  # past this, ranking the groups again after each edit would keep the reader waiting
SPARE_ROWS = 3
LONGEST_RULE = 2000
LONGEST_LIVE_NAME = 150  # characters of fixed text in the formula that names a group
BLANK_WHOLE = WHOLE.saying("")
_BY_CLASS = (POSITIVES, NEGATIVES, AMOUNT, NEGATIVE_AMOUNT)


def adjusted_sums(sums: Sums, totals: Totals) -> Sums:
    """Return sums per group with the weights that give the true base rate, if one is given."""
    return {
        name: totals.weighted(name, Constant(each)).value if name in _BY_CLASS else each
        for name, each in sums.items()
    }


def decimals_for(measure: Measure, sums: Sums) -> int:
    """Return the decimals that leave a score 12 digits.

    Rounding makes equal fractions equal floats, so that Python and the sheet see the same ties.
    """
    largest = np.abs(np.nan_to_num(measure.per_row(sums))).max()
    return 12 - math.ceil(math.log10(largest)) if measure.of_amount and largest else 12


class GroupTable:
    """This is the table of groups. Scores come from the training rows, which without a split are all rows.

    Each column ends with a few spare rows, for groups that the reader adds. `is_real` marks the others.
    With a contact list, `places` holds the group of each of its rows.
    """

    def __init__(
        self,
        counts: GroupCounts,
        training: str | None,
        true_rate: Cell | None,
        words: Words,
        is_labelled: bool,
        places: Integers | None = None,
    ) -> None:
        groups = len(counts.keys)
        self.source, self.training, self.is_live = counts, training, groups <= LIVE_GROUPS
        self.measure, self.is_labelled = counts.measure, is_labelled
        self._true_rate, rows = true_rate, groups + SPARE_ROWS * self.is_live
        self.is_real = np.arange(rows) < groups
        self.labels, self.name = _names(counts, rows, self.is_live)
        sides = (ARMS if self.measure.is_uplift else (POSITIVES, NEGATIVES))[:: 1 if is_labelled else 2]
        self.typed = {
            split: self._typed(split, sides, words)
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
        self.row_counts = {split: [each[side] for side in sides] for split, each in self.typed.items()}
        self.format = for_rates(self.totals[training].base_rate.value)  # of the score
        if self.measure.of_amount:
            self.format = Format(2, prefix=words.currency)
        self._count = replace(
            for_counts(*(each.value for each in self.row_counts[training])), hides_zero=True
        )

        self.arms = [
            Arm.of(name, self.typed[training], self._count, self._count)
            for name in (("treated", "control") if self.measure.is_uplift else ())
        ]
        self.rows, *others = [arm.rows for arm in self.arms] or self.row_counts[training]
        if others:
            content = self.rows + others[0]
            self.rows = Column(of_split("Rows", training), content, self._count, "rows", name="group_rows")
        self.working: list[Column] = []  # the columns that lead from the counts to the score
        score, self.average = self._uplift() if self.arms else self._per_row()
        self.score = ranked = self._score(score)
        # The last of these scores serves groups that the data never had.
        unseen = self._as_score(self.average).value
        self.scores: Floats = np.nan_to_num(np.append(ranked.value[:groups], unseen), nan=unseen)

        self.ranked_groups = CellGroup("Totals").cell(
            "Groups that have rows", count_numbers(ranked), WHOLE, "group_count"
        )
        rank = when(is_number(ranked), rank_from_top(ranked), UNDEFINED)
        self.rank = Column("Rank", self._live(rank), BLANK_WHOLE, "rank", name="group_rank")
        # Groups that tie share a rank, but each needs a row of its own in the ranking.
        step = when(is_number(self.rank), self.rank + equals_above(self.rank), UNDEFINED)
        self.step = Column("Step", self._live(step), BLANK_WHOLE, name="group_step", on_page=False)
        self.same_counts = self._same_counts() if self.is_live else TRUE
        self.listed = None
        if places is not None:
            on_the_list = np.where(self.is_real, np.bincount(places[places >= 0], minlength=rows), np.nan)
            self.listed = Column("On the list", Typed(on_the_list), BLANK_WHOLE, "list_rows")

    def _live(self, content: Expr) -> Expr:
        return content if self.is_live else Typed(content.value)

    def _typed(self, split: str | None, sides: Sequence[str], words: Words) -> dict[str, Column]:
        """Return the columns that a reader can type into: the counts, and then any amounts."""
        sums, is_training = self.source.by_split[split], split == self.training
        whole = not words.weighted
        entries = dict.fromkeys(sides, Entry(f"Type a {'whole ' * whole}number of 0 or more.", whole=whole))
        amounts = (AMOUNT_OF[side] for side in sides if AMOUNT_OF[side] in sums)
        entries |= dict.fromkeys(amounts, Entry("Type a number.", least=-1e15))
        columns = {}
        for measure, entry in entries.items():
            label = label_of(measure, sums, labelled=self.is_labelled)
            key = measure if measure.endswith(NEGATIVE_AMOUNT) else label.lower().replace(" ", "_")
            columns[measure] = Column(
                of_split(label, split),
                Typed(np.pad(sums[measure], (0, len(self.is_real) - len(sums[measure])))),
                for_counts(sums[measure]),
                key if is_training else f"{key}_{split}",
                entry=entry if self.is_live else None,
                name=f"{'group' if is_training else 'holdout'}_{measure if self.is_labelled else key}",
            )
        return columns

    def _per_row(self) -> tuple[Expr, Expr]:
        """Return the positive rate or the amount per row, of each group and of all together."""
        totals, typed = self.totals[self.training], self.typed[self.training]
        sums: Mapping[str, Expr] = {name: totals.weighted(name, each) for name, each in typed.items()}
        gained, rows = amount_among(sums) if self.measure.of_amount else sums[POSITIVES], self.rows
        assert gained is not None
        noun = "Amount" if self.measure.of_amount else "Positives"
        if totals.weights is not None:
            count = Format(1, hides_zero=True)
            gained = Column(f"{noun}, adjusted", gained, count)
            positives = sums[POSITIVES] if self.measure.of_amount else gained
            rows = Column("Rows, adjusted", positives + sums[NEGATIVES], count)
            self.working += [gained, rows]
        elif not isinstance(gained, Column):
            gained = Column("Amount in all", gained, replace(typed[AMOUNT].format, hides_zero=True))
            self.working.append(gained)
        if not self.measure.of_amount:
            return gained / rows, totals.base_rate
        assert totals.amount is not None
        average = totals.amount / totals.rows
        return gained / rows, totals.cell_group.cell("Amount per row", average, self.format, "average_amount")

    def _uplift(self) -> tuple[Expr, Expr]:
        """Return the treated figure less the control figure, of each group and of all together."""
        cell_group, figure = (
            self.totals[self.training].cell_group,
            "amount per row" if self.measure.of_amount else "rate",
        )
        own, overall = [], []
        for name, arm in zip(("Treated", "Control"), self.arms, strict=True):
            gained = arm.amount if self.measure.of_amount else arm.positives
            assert gained is not None
            content = when(arm.rows > 0, gained / arm.rows, UNDEFINED)
            own.append(Column(f"{name} {figure}", content, self.format.saying("")))
            of_all = total(gained) / never_zero(total(arm.rows))
            overall.append(cell_group.cell(f"{name} {figure} of all the groups", of_all, self.format))
        self.working += [each for arm in self.arms for each in arm.columns if each not in self.counts] + own
        average = cell_group.cell(
            "Uplift of all the groups", overall[0] - overall[1], self.format, "average_uplift"
        )
        return own[0] - own[1], average

    def _as_score(self, figure: Expr) -> Expr:
        decimals = decimals_for(self.measure, self.source.by_split[self.training])
        return rounded(0 - figure if self.measure.lowest_first else figure, decimals)

    def _score(self, figure: Expr) -> Column:
        """Return each group's score. A group that lacks an arm or any training rows gets the score of all
        the rows.
        """
        has_figure = all_of(*(arm.rows > 0 for arm in self.arms)) if self.arms else self.rows > 0
        elsewhere = [each for counts in list(self.row_counts.values())[1:] for each in counts]
        otherwise: Expr = UNDEFINED
        if rows := [*([self.rows] if self.arms else []), *elsewhere]:
            otherwise = when(sum(rows, start=Constant(0)) > 0, self._as_score(self.average), UNDEFINED)
        name = self.measure.score_name
        return Column(
            capital(name),
            when(has_figure, self._as_score(figure), otherwise),
            self.format.saying(""),
            name=f"group_{name.replace(' ', '_')}",
            shading="bar",
        )

    def per_row(self, sums: Sums) -> Floats:
        """Return the rate, amount per row or uplift of any sums of training rows, as they were run."""
        return self.measure.per_row(adjusted_sums(sums, self.totals[self.training]))

    def _same_counts(self) -> Cell:
        """Test whether the counts are still as they were run, by a checksum of each column."""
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
            counts = counts_of(tally, cell_group, self._true_rate, money, labelled=self.is_labelled)
            return replace(counts, are_groups=True)
        step = step_column(len(self.is_real))
        is_spare = step > self.ranked_groups
        running = {
            measure: when(is_spare, UNDEFINED, total_up_to(self.rank, step, column))
            for measure, column in self.typed[split].items()
        }
        selected = sum(each.value for name, each in running.items() if name not in AMOUNT_OF.values())
        threshold = when(is_spare, UNDEFINED, self.at_steps(self.score, step))
        return ThresholdCounts(
            step,
            Column("Threshold", threshold, self.score.format, "threshold"),
            running,
            replace(self.totals[split], last_step=self.ranked_groups),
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


def of_split(label: str, split: str | None) -> str:
    return label if split is None else f"{label} ({plain(split, 60)})"


def is_live(groups: GroupTable | None) -> bool:
    return groups is not None and groups.is_live


# This part names the groups that each step of the ranking selects.

MOST_NAMED = 12
MOST_SHORTENED = 64  # found groups; with more, shortening the rule of every step would take too long
ROOM = 600  # characters, which is about as much of a rule as anyone reads


def groups_selected(group_table: GroupTable, thresholds: Floats) -> list[int]:
    """Count the groups that each threshold selects. A spare row selects them all."""
    descending = group_table.score.value[group_table.in_rank_order][: int(group_table.ranked_groups.value)]
    return list(np.searchsorted(-descending, -thresholds, side="right").tolist())


def rules_in_words(group_table: GroupTable, thresholds: Floats, of_the_rest: bool) -> list[str]:
    """Name the groups that each threshold selects, best first, or else all the others, last first.

    Found groups are merged into the shortest rule that picks the same rows.
    """
    names = group_table.name.value[group_table.in_rank_order][: int(group_table.ranked_groups.value)].tolist()
    most = int(np.clip(ROOM / np.median(list(map(len, names))), 1, MOST_NAMED))
    first = (names[::-1] if of_the_rest else names)[:most]
    order = group_table.in_rank_order[: len(names)].tolist()[:: -1 if of_the_rest else 1]

    def naming(count: int) -> str:
        if count and group_table.source.searched is not None and len(names) <= MOST_SHORTENED:
            words = group_table.source.shortest_rule(order[:count]).words
            if len(words) <= LONGEST_RULE:
                return plain(words, LONGEST_RULE)
        more = f"; or {count - most} more, as listed under Groups" if count > most else ""
        return "; or ".join(first[:count]) + more if count else "nobody"

    return [
        naming(len(names) - count if of_the_rest else count)
        for count in groups_selected(group_table, thresholds)
    ]


def groups_added(group_table: RankedGroups, thresholds: Floats) -> list[str]:
    """Name the group that each threshold adds, and say how many come with it."""
    assert isinstance(group_table, GroupTable)
    names, counts = (
        group_table.name.value[group_table.in_rank_order],
        groups_selected(group_table, thresholds),
    )
    return [
        ""
        if count == before
        else names[before] + (f"; and {count - before - 1} more" if count > before + 1 else "")
        for before, count in zip([0, *counts], counts, strict=False)
    ]


# Puts the counts that were edited in a returned workbook in place of the data's own.

Key = tuple[str, ...]
# With these, figures rest on single rows, which edited totals say nothing about.
NEED_ROWS = (
    *("find_groups", "band", "min_group", "weight", "amount"),
    *("treatment", "segment", "period", "watch"),
)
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
