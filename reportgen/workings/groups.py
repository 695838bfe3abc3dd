"""The grouped chain: counts, probability, rank, and the running totals down that ranking."""

import numpy as np

from reportgen.counting.grouping import GroupCounts
from reportgen.counting.tally import AMOUNT, NEGATIVES, POSITIVES, Tally
from reportgen.formulas.cells import Cell, Column, Entry, Topic
from reportgen.formulas.expression import UNDEFINED, Expr, Typed
from reportgen.formulas.formats import PRECISE, TEXT, WHOLE, Format, for_counts
from reportgen.formulas.functions import (
    count_numbers,
    find,
    greater,
    is_number,
    look_up,
    rank_from_top,
    rounded,
    times_seen,
    total,
    total_up_to,
    when,
)
from reportgen.formulas.text import plain
from reportgen.workings.counts import Counts, step_column, threshold_column
from reportgen.workings.inputs import same_counts
from reportgen.workings.totals import Totals, totals_of

LIVE_GROUPS = 1000  # past this, re-ranking after each edit would keep the reader waiting


def probability_of(positives: Expr, negatives: Expr, totals: Totals) -> Expr:
    weighted = totals.weighted(POSITIVES, positives)
    # Rounding makes equal fractions equal floats, so that Python and the sheet see the same ties.
    return rounded(weighted / (weighted + totals.weighted(NEGATIVES, negatives)), 12)


def unseen_probability(totals: Totals) -> Expr:
    return rounded(totals.base_rate, 12)


class GroupChain:
    """Probabilities come from the training split alone. Without a split, that is every row."""

    def __init__(self, counts: GroupCounts, training: str | None, true_rate: Cell, weighted: bool) -> None:
        self.source, self.training = counts, training
        self.is_live = len(counts.keys) <= LIVE_GROUPS
        self.number = Column("No.", Typed(np.arange(1.0, len(counts.keys) + 1)), WHOLE, on_page=False)
        self.labels = tuple(
            Column(plain(name, 60), Typed([plain(key[index]) for key in counts.keys]), TEXT)
            for index, name in enumerate(counts.columns)
        )
        splits = sorted(counts.by_split, key=lambda split: split != training)
        self.typed = {split: self._typed(split, weighted) for split in splits}
        self.totals = {
            split: totals_of(
                Topic("Totals" if split is None else f"Totals: {plain(split, 60)}"),
                {measure: total(column) for measure, column in columns.items()},
                true_rate,
            )
            for split, columns in self.typed.items()
        }
        every_count = [column for columns in self.typed.values() for column in columns.values()]
        self.same_counts = same_counts(Topic("Groups"), self.number, every_count)
        self._rank()

    def _typed(self, split: str | None, weighted: bool) -> dict[str, Column]:
        sums = self.source.by_split[split]
        entry = Entry(f"Type a {'' if weighted else 'whole '}number of 0 or more.", whole=not weighted)
        entries = {POSITIVES: entry, NEGATIVES: entry, AMOUNT: Entry("Type a number.", least=-1e15)}
        return {
            measure: Column(
                measure.capitalize() if split is None else f"{measure.capitalize()} ({plain(split, 60)})",
                Typed(sums[measure]),
                for_counts(sums[measure]),
                measure if split == self.training else f"{measure}_{split}",
                entry=entries[measure],
            )
            for measure in entries
            if measure in sums
        }

    def _rank(self) -> None:
        fitted, totals = self.typed[self.training], self.totals[self.training]
        positives, negatives = fitted[POSITIVES], fitted[NEGATIVES]
        rows_label = positives.label.replace("Positives", "Rows", 1)
        self.rows = Column(
            rows_label, positives + negatives, for_counts(positives.value, negatives.value), "rows"
        )
        probability = probability_of(positives, negatives, totals)
        if self.training is not None:
            probability = when(self.rows > 0, probability, unseen_probability(totals))
        decimals = PRECISE if totals.base_rate.value >= 0.005 else Format(6)
        self.probability = Column("Probability", probability, decimals, "probability", shading="bar")
        ranked = self.probability
        rank = when(is_number(ranked), rank_from_top(ranked), count_numbers(ranked) + 1)  # empty groups last
        self.rank = Column("Rank", self._live(rank), WHOLE, "rank")
        position = self.rank + times_seen(self.rank) - 1
        self.position = Column("Position", self._live(position), WHOLE, on_page=False)
        self.place = Column("Position", Typed(self.number.value), WHOLE, on_page=False)
        self.number_at = Column(
            "Group no.", self._live(find(self.place, self.position)), WHOLE, on_page=False
        )
        self.ranked_probability = self.in_order(self.probability)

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
        return Counts(
            step,
            threshold_column(when(last_rank > 0, probability, UNDEFINED)),
            running,
            self.totals[split],
            real_rows=np.diff(selected, prepend=0.0) > 0,
            last_rank=last_rank,
        )
