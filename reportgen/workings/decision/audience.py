"""A cutoff is applied to an audience. Without a list, that is rows like those in the data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from reportgen.formulas.cells import CellGroup, Column
from reportgen.formulas.expression import Constant, Expr, never_zero
from reportgen.formulas.formats import PRECISE, TEXT, WHOLE
from reportgen.formulas.functions import all_of, any_of, count_below, greater, largest, lesser, total_at, when
from reportgen.workings.curve import Position, ThresholdTable
from reportgen.workings.decision.objective import Objective
from reportgen.workings.decision.search import Search
from reportgen.workings.outcomes.outcome import NamedFigure
from reportgen.workings.selection import Selection


@dataclass(frozen=True)
class Placement:
    """This says where a cutoff lies, in the data and among the rows that it is applied to."""

    search: Search
    position: Position  # in the data
    in_data: Selection
    own_position: Position  # among the audience's rows
    selection: Selection  # of the audience's rows, without any control group
    is_limited: Expr  # whether the budget or the capacity keeps it from going further


@dataclass(frozen=True)
class RuleAndTies:
    """This holds a cutoff's rule, and the rows that tie at its last score if it takes only some of them."""

    rule: Expr
    threshold: Expr
    tied: Expr
    tied_taken: Expr


class Audience(Protocol):
    is_list: bool
    columns: tuple[Column, ...]  # for the threshold table
    running: Selection  # the audience's running totals at each threshold, before `scale`
    scale: Expr  # how many of the audience one row of `running` stands for

    def place(self, cell_group: CellGroup, profits: Column, at_threshold: Expr, vetoed: Expr) -> Placement:
        """Find the cutoff. `at_threshold` is the rows of the data that a given threshold selects."""

    def locate(self, cell_group: CellGroup, rows: Expr) -> Position: ...

    def readouts(self, placement: Placement) -> Iterator[NamedFigure]: ...

    def cut(self, cell_group: CellGroup, placement: Placement, rule: Expr) -> RuleAndTies:
        """Describe the cutoff. `rule` is that of the step in which it lies."""


class Population:
    """This audience is the rows of the data, scaled to a population if one was given."""

    is_list = False
    columns: tuple[Column, ...] = ()

    def __init__(
        self, curve: ThresholdTable, objective: Objective, cell_group: CellGroup, size: Expr | None = None
    ) -> None:
        self._curve, self._objective, self.running, rows = (
            curve,
            objective,
            curve.selection,
            curve.totals.rows,
        )
        self.scale: Expr = Constant(1)
        size = objective.size_for(rows) if size is None else size
        if size is not rows:
            size = never_zero(
                cell_group.figure("Rows that the cutoff is applied to", size, WHOLE, "applied_to")
            )
            self.scale = never_zero(
                cell_group.cell("Of those, per row in the data", size / rows, PRECISE, "scale")
            )
        most = objective.most_of(size, cell_group) / self.scale
        self.rows_allowed = cell_group.figure(
            "The same, in rows of the data", most, curve.count, "rows_allowed"
        )
        self._size = size

    def place(self, cell_group: CellGroup, profits: Column, at_threshold: Expr, vetoed: Expr) -> Placement:
        curve, objective = self._curve, self._objective
        everyone, rounding = curve.totals.rows, curve.totals.rounding
        asked = when(objective.by_depth, self._rows_at_the_share(cell_group), everyone)
        asked = when(objective.target.is_threshold, at_threshold, asked)
        asked = cell_group.cell("Rows that the inputs ask for", asked, curve.count, "rows_asked")
        most = cell_group.cell(
            "Most rows to select", lesser(self.rows_allowed, asked), curve.count, "most_rows"
        )
        search = Search(curve, objective, cell_group, profits, self.scale, most)
        cutoff = CellGroup(cell_group.title.replace("Finding the", "The"), cell_group.suffix)
        rows = when(vetoed, objective.rows_for_nobody(everyone), search.rows)
        rows = cutoff.cell("Rows selected", rows, curve.count, "cutoff_rows")
        position = curve.at(cutoff, rows, "cutoff")
        in_data = position.select(curve.selection).placed(cutoff, curve.count, "cutoff")
        selection = in_data
        if not isinstance(self.scale, Constant):
            scaled = CellGroup(f"{cutoff.title}, scaled to the population", cell_group.suffix)
            selection = in_data.each(lambda figure: figure * self.scale).placed(scaled, curve.count, "scaled")
            whole = curve.selection.whole.each(lambda figure: figure * self.scale)
            whole = Selection(self._size, never_zero(whole.responses), whole.amount)
            selection = selection.within(
                whole.placed(
                    CellGroup(f"{scaled.title}: everyone", cell_group.suffix), curve.count, "population"
                )
            )
        is_at_limit = all_of(rows >= search.most_rows - rounding, self.rows_allowed <= asked + rounding)
        is_at_limit = cutoff.cell("It lies at the limit", is_at_limit, TEXT, "at_limit")
        binds = all_of(
            self.rows_allowed < everyone - rounding,
            any_of(is_at_limit, cutoff.figure("Going further would pay", search.pays_to_go_further())),
        )
        is_limited = cutoff.cell("The budget or capacity holds it back", binds, TEXT, "is_limited")
        return Placement(search, position, in_data, position, selection, is_limited)

    def _rows_at_the_share(self, cell_group: CellGroup) -> Expr:
        """Return the rows in the top share. Where nothing was asked, they end at a whole group."""
        curve, objective = self._curve, self._objective
        rows = objective.inputs.depth_in_use * curve.totals.rows
        if not curve.counts.are_groups:
            return rows
        first: Expr = Constant(1)
        if curve.counts.may_add_nobody:
            first = cell_group.cell(
                "First step that selects anyone",
                count_below(curve.contacts, curve.totals.rounding) + 1,
                WHOLE,
            )
        groups = cell_group.cell(
            "Whole groups within the top share", greater(first, curve.steps_within(rows)), WHOLE
        )
        content = when(objective.decides, rows, total_at(curve.contacts, groups))
        return cell_group.cell("Rows in the top share", content, curve.count)

    def locate(self, cell_group: CellGroup, rows: Expr) -> Position:
        return self._curve.roughly_at(cell_group, rows)

    def readouts(self, placement: Placement) -> Iterator[NamedFigure]:
        yield from ()

    def cut(self, cell_group: CellGroup, placement: Placement, rule: Expr) -> RuleAndTies:
        curve, position = self._curve, placement.position
        tied = when(position.splits_a_step, position.across(curve.contacts), 0)
        tied = cell_group.cell(
            "Rows that tie at the cutoff, if it splits them", tied, curve.count, "tied_rows"
        )
        tied = cell_group.figure("The same, scaled", tied * self.scale, WHOLE)
        return RuleAndTies(rule, position.after(curve.counts.threshold), tied, tied * position.share)


def rows_passing(curve: ThresholdTable, threshold: Expr) -> Expr:
    """Return how many rows have a score at the threshold or better."""
    scores = curve.counts.threshold
    return largest(curve.contacts, scores >= threshold if curve.counts.high_is_best else scores <= threshold)
