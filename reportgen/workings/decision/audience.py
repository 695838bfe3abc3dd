"""A cutoff is applied to an audience. Without a list, that is rows like those in the data."""

from collections.abc import Iterator
from typing import Protocol

from reportgen.formulas.cells import Column, Topic
from reportgen.formulas.expression import Constant, Expr, never_zero
from reportgen.formulas.formats import PRECISE, TEXT, WHOLE
from reportgen.formulas.functions import all_of, any_of, count_below, greater, largest, lesser, total_at, when
from reportgen.frozen import frozen
from reportgen.workings.curve import Curve, Position
from reportgen.workings.decision.objective import Objective
from reportgen.workings.decision.search import Search
from reportgen.workings.outcomes.outcome import Readout
from reportgen.workings.selection import Selection


@frozen
class Placement:
    """This says where a cutoff lies, in the data and among the rows that it is applied to."""

    search: Search
    position: Position  # in the data
    in_data: Selection
    own_position: Position  # among the audience's rows
    selection: Selection  # of the audience's rows, without any control group
    is_limited: Expr  # whether the budget or the capacity keeps it from going further


@frozen
class Cut:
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

    def place(self, topic: Topic, profits: Column, at_threshold: Expr, vetoed: Expr) -> Placement:
        """Find the cutoff. `at_threshold` is the rows of the data that a given threshold selects."""

    def locate(self, topic: Topic, rows: Expr) -> Position: ...

    def readouts(self, placement: Placement) -> Iterator[Readout]: ...

    def cut(self, topic: Topic, placement: Placement, rule: Expr) -> Cut:
        """Describe the cutoff. `rule` is that of the step in which it lies."""


class Population:
    """This audience is the rows of the data, scaled to a population if one was given."""

    is_list = False
    columns: tuple[Column, ...] = ()

    def __init__(self, curve: Curve, objective: Objective, topic: Topic, size: Expr | None = None) -> None:
        self._curve, self._objective, self.running, rows = (
            curve,
            objective,
            curve.selection,
            curve.totals.rows,
        )
        self.scale: Expr = Constant(1)
        size = objective.size_for(rows) if size is None else size
        if size is not rows:
            size = never_zero(topic.figure("Rows that the cutoff is applied to", size, WHOLE, "applied_to"))
            self.scale = never_zero(
                topic.cell("Of those, per row in the data", size / rows, PRECISE, "scale")
            )
        most = objective.most_of(size, topic) / self.scale
        self.rows_allowed = topic.figure("The same, in rows of the data", most, curve.count, "rows_allowed")
        self._size = size

    def place(self, topic: Topic, profits: Column, at_threshold: Expr, vetoed: Expr) -> Placement:
        curve, objective = self._curve, self._objective
        everyone, rounding = curve.totals.rows, curve.totals.rounding
        asked = when(objective.by_depth, self._rows_at_the_share(topic), everyone)
        asked = when(objective.target.is_threshold, at_threshold, asked)
        asked = topic.cell("Rows that the inputs ask for", asked, curve.count, "rows_asked")
        most = topic.cell("Most rows to select", lesser(self.rows_allowed, asked), curve.count, "most_rows")
        search = Search(curve, objective, topic, profits, self.scale, most)
        cutoff = Topic(topic.title.replace("Finding the", "The"), topic.suffix)
        rows = when(vetoed, objective.rows_for_nobody(everyone), search.rows)
        rows = cutoff.cell("Rows selected", rows, curve.count, "cutoff_rows")
        position = curve.at(cutoff, rows, "cutoff")
        in_data = position.select(curve.selection).placed(cutoff, curve.count, "cutoff")
        selection = in_data
        if not isinstance(self.scale, Constant):
            scaled = Topic(f"{cutoff.title}, scaled to the population", topic.suffix)
            selection = in_data.each(lambda figure: figure * self.scale).placed(scaled, curve.count, "scaled")
            whole = curve.selection.whole.each(lambda figure: figure * self.scale)
            whole = Selection(self._size, never_zero(whole.responses), whole.amount)
            selection = selection.within(
                whole.placed(Topic(f"{scaled.title}: everyone", topic.suffix), curve.count, "population")
            )
        is_at_limit = all_of(rows >= search.most_rows - rounding, self.rows_allowed <= asked + rounding)
        is_at_limit = cutoff.cell("It lies at the limit", is_at_limit, TEXT, "at_limit")
        binds = all_of(
            self.rows_allowed < everyone - rounding,
            any_of(is_at_limit, cutoff.figure("Going further would pay", search.pays_to_go_further())),
        )
        is_limited = cutoff.cell("The budget or capacity holds it back", binds, TEXT, "is_limited")
        return Placement(search, position, in_data, position, selection, is_limited)

    def _rows_at_the_share(self, topic: Topic) -> Expr:
        """Return the rows in the top share. Where nothing was asked, they end at a whole group."""
        curve, objective = self._curve, self._objective
        rows = objective.inputs.depth_in_use * curve.totals.rows
        if not curve.counts.are_groups:
            return rows
        first: Expr = Constant(1)
        if curve.counts.may_add_nobody:
            first = topic.cell(
                "First step that selects anyone",
                count_below(curve.contacts, curve.totals.rounding) + 1,
                WHOLE,
            )
        groups = topic.cell(
            "Whole groups within the top share", greater(first, curve.steps_within(rows)), WHOLE
        )
        content = when(objective.decides, rows, total_at(curve.contacts, groups))
        return topic.cell("Rows in the top share", content, curve.count)

    def locate(self, topic: Topic, rows: Expr) -> Position:
        return self._curve.roughly_at(topic, rows)

    def readouts(self, placement: Placement) -> Iterator[Readout]:
        yield from ()

    def cut(self, topic: Topic, placement: Placement, rule: Expr) -> Cut:
        curve, position = self._curve, placement.position
        tied = when(position.splits_a_step, position.across(curve.contacts), 0)
        tied = topic.cell("Rows that tie at the cutoff, if it splits them", tied, curve.count, "tied_rows")
        tied = topic.figure("The same, scaled", tied * self.scale, WHOLE)
        return Cut(rule, position.after(curve.counts.threshold), tied, tied * position.share)


def rows_passing(curve: Curve, threshold: Expr) -> Expr:
    """Return how many rows have a score at the threshold or better."""
    scores = curve.counts.threshold
    return largest(curve.contacts, scores >= threshold if curve.counts.high_is_best else scores <= threshold)
