"""The grouped chain: counts, probability, rank, and the running totals down that ranking."""

from collections.abc import Sequence

import numpy as np

from reportgen.counting.folds import Sums
from reportgen.counting.group_counts import GroupCounts
from reportgen.counting.tally import AMOUNT, NEGATIVE_AMOUNT, NEGATIVES, POSITIVES, Tally
from reportgen.formulas.cells import Cell, Column, Entry, Topic
from reportgen.formulas.expression import UNDEFINED, Expr, Typed
from reportgen.formulas.formats import TEXT, WHOLE, for_counts, for_rates
from reportgen.formulas.functions import (
    all_of,
    any_of,
    count_below,
    count_numbers,
    find,
    greater,
    is_number,
    lesser,
    look_up,
    rank_from_top,
    rounded,
    times_seen,
    total,
    total_up_to,
    when,
)
from reportgen.formulas.text import joined, plain
from reportgen.workings.counts import LABELS, Counts, GroupSteps, step_column, threshold_column
from reportgen.workings.grouped.names import GroupNames
from reportgen.workings.inputs import same_counts
from reportgen.workings.totals import Totals, totals_of

LIVE_GROUPS = 1000  # past this, re-ranking after each edit would keep the reader waiting
SPARE_ROWS = 3
LONGEST_RULE = 2000
TOPIC = Topic("Order of the groups")


def probability_of(positives: Expr, negatives: Expr, totals: Totals) -> Expr:
    weighted = totals.weighted(POSITIVES, positives)
    # Rounding makes equal fractions equal floats, so that Python and the sheet see the same ties.
    return rounded(weighted / (weighted + totals.weighted(NEGATIVES, negatives)), 12)


def unseen_probability(totals: Totals) -> Expr:
    return rounded(totals.base_rate, 12)


class GroupChain:
    """Probabilities come from the training split alone. Without a split, that is every row.

    Each column ends with a few spare rows, for groups that the reader adds. `is_real` marks the others.
    """

    def __init__(self, counts: GroupCounts, training: str | None, true_rate: Cell, weighted: bool) -> None:
        groups = len(counts.keys)
        self.source, self.training, self.is_live = counts, training, groups <= LIVE_GROUPS
        rows = groups + SPARE_ROWS * self.is_live
        self.number = Column("No.", Typed(np.arange(1.0, rows + 1)), WHOLE, on_page=False)
        self.is_real = self.number.value <= groups
        self.labels, self.name = _names(counts, self.number)
        self.typed = {
            split: _typed(counts.by_split[split], split, split == training, rows, weighted)
            for split in sorted(counts.by_split, key=lambda split: split != training)
        }
        self.totals = {
            split: totals_of(
                Topic("Totals" if split is None else f"Totals: {plain(split, 60)}"),
                {measure: total(column) for measure, column in columns.items()},
                true_rate,
            )
            for split, columns in self.typed.items()
        }
        self.counts = [column for columns in self.typed.values() for column in columns.values()]
        self.same_counts = same_counts(Topic("Groups"), self.number, self.counts)

        totals, (positives, negatives, *_) = self.totals[training], self.typed[training].values()
        whole = for_counts(positives.value, negatives.value)
        self.rows = Column(of_split("Rows", training), positives + negatives, whole, "rows")
        probability = probability_of(positives, negatives, totals)
        if training is not None:
            exists = any_of(self.number <= groups, *(each > 0 for each in self.counts))
            probability = when(all_of(self.rows <= 0, exists), unseen_probability(totals), probability)
        rate = for_rates(totals.base_rate.value)
        self.probability = ranked = Column("Probability", probability, rate, "probability", shading="bar")
        # Each place's score. The last serves groups that the data never had.
        unseen = unseen_probability(totals).value
        self.scores = np.nan_to_num(np.append(ranked.value[:groups], unseen), nan=unseen)

        self.ranked_groups = TOPIC.cell("Groups with a probability", count_numbers(ranked), WHOLE)
        rank = when(is_number(ranked), rank_from_top(ranked), self.ranked_groups + 1)  # empty groups last
        self.rank = Column("Rank", self._live(rank), WHOLE, "rank")
        self.position = TOPIC.column("Position", self._live(self.rank + times_seen(self.rank) - 1), WHOLE)
        self.number_at = TOPIC.column(
            "Group at each position", self._live(find(self.number, self.position)), WHOLE
        )
        self.ranked_rank, self.ranked_probability = self.in_order(self.rank), self.in_order(ranked)
        ranked_name = when(
            self.number <= greater(groups, self.ranked_groups), look_up(self.name, self.number_at), ""
        )
        self.names = GroupNames(Column("Group", ranked_name, TEXT), self.ranked_groups, counts.rules)

    def _live(self, content: Expr) -> Expr:
        return content if self.is_live else Typed(content.value)

    def in_order(self, column: Column) -> Column:
        """A column of the groups, from the highest probability down."""
        return Column(column.label, look_up(column, self.number_at), column.format, shading=column.shading)

    def counts_of(self, split: str | None, tally: Tally) -> Counts:
        """A row for each group while they are live, and otherwise for each row of the thinned tally."""
        if self.is_live:
            step = last_rank = step_column(len(self.number))
        else:
            step = step_column(len(tally))
            descending = self.ranked_probability.value
            ranks = np.searchsorted(-descending, -tally.scores) + 1.0
            last_rank = Column("Down to rank", Typed(np.append(0.0, ranks)), WHOLE, on_page=False)
        probability = look_up(self.ranked_probability, greater(last_rank, 1))
        running = {name: total_up_to(self.rank, last_rank, each) for name, each in self.typed[split].items()}
        selected = running[POSITIVES].value + running[NEGATIVES].value
        topic = Topic(of_split("Groups at each threshold", split))
        reached = lesser(count_below(self.ranked_rank, last_rank + 1), self.ranked_groups)
        groups = topic.column("Groups selected", self._live(reached), WHOLE)
        return Counts(
            step,
            threshold_column(when(last_rank > 0, probability, UNDEFINED)),
            running,
            self.totals[split],
            real_rows=np.diff(selected, prepend=0.0) > 0,
            groups=GroupSteps(
                last_rank,
                groups,
                Column("Group added", self.names.added(groups), TEXT, "group_added"),
                topic.column("Rule", self.names.of_best(groups), TEXT),
                topic.column("Rule for the others", self.names.of_rest(groups), TEXT),
            ),
        )


def typed_texts(label: str, texts: Sequence[str], rows: int, entry: Entry | None = None) -> Column:
    return Column(label, Typed([*texts, *[""] * (rows - len(texts))]), TEXT, entry=entry)


def _names(counts: GroupCounts, number: Column) -> tuple[tuple[Column, ...], Column]:
    """The columns that tell the groups apart, and each group in words."""
    rows, entry = len(number), Entry("Type a name.")
    rules = [plain(rule, LONGEST_RULE) for rule in counts.rules]
    labels = tuple(
        typed_texts(plain(name, 60), [plain(key[index]) for key in counts.keys], rows, entry)
        for index, name in enumerate(counts.columns)
    )
    topic = Topic("Names of the groups")
    if labels:
        rule = topic.column("As it was run", typed_texts("", rules, rows).content, TEXT)
    else:
        labels = (rule := typed_texts("Group", rules, rows, entry),)
    if rows == len(rules):
        return labels, rule
    added = joined("the added group", *(piece for label in labels for piece in (" ", label)))
    return labels, topic.column("Name", when(number <= len(rules), rule, added), TEXT)


def _typed(sums: Sums, split: str | None, is_training: bool, rows: int, weighted: bool) -> dict[str, Column]:
    count = Entry(f"Type a {'' if weighted else 'whole '}number of 0 or more.", whole=not weighted)
    return {
        measure: Column(
            of_split(LABELS[measure], split),
            Typed(np.pad(sums[measure], (0, rows - len(sums[measure])))),
            for_counts(sums[measure]),
            measure if is_training else f"{measure}_{split}",
            entry=count if measure in (POSITIVES, NEGATIVES) else Entry("Type a number.", least=-1e15),
        )
        for measure in (POSITIVES, NEGATIVES, AMOUNT, NEGATIVE_AMOUNT)
        if measure in sums
    }


def of_split(label: str, split: str | None) -> str:
    return label if split is None else f"{label} ({plain(split, 60)})"


def is_live(groups: GroupChain | None) -> bool:
    return groups is not None and groups.is_live
