"""The plan for a list of new rows: how many of them pass, and what to expect of those."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.counting.folds import steps_of
from reportgen.counting.ordering import in_order
from reportgen.counting.resampling import SEED
from reportgen.counting.tally import REACH, Tally
from reportgen.formulas.cells import Cell, Column, Topic
from reportgen.formulas.expression import Constant, Expr, Typed
from reportgen.formulas.formats import TEXT, WHOLE, for_counts
from reportgen.formulas.functions import fixed, floor, last, lesser, or_else, when
from reportgen.frozen import frozen
from reportgen.sample import Flags, Floats, Integers
from reportgen.workings.at_depth import AtDepth
from reportgen.workings.confusion import Made
from reportgen.workings.curve import Curve, Position
from reportgen.workings.decision.audience import Cut, by_count, rows_passing
from reportgen.workings.decision.objective import Objective
from reportgen.workings.inputs import as_run
from reportgen.workings.outcomes.outcome import Readout
from reportgen.workings.rules import Rules
from reportgen.workings.selection import Selection, summed


@frozen
class ListScores:
    """One model's scores of the list's rows."""

    of_each_row: Floats  # in the file's order, NaN where there is none
    scores: Floats  # best first
    high_is_best: bool
    is_single_precision: bool

    @classmethod
    def ranked(cls, scores: Floats, data: Tally) -> "ListScores":
        rising = np.sort(scores)[: np.count_nonzero(~np.isnan(scores))]
        is_single = any(
            np.array_equal(_single(each[:99]), each[:99]) and np.array_equal(_single(each), each)
            for each in (data.scores, rising)
        )
        return cls(scores, rising[::-1] if data.high_is_best else rising, data.high_is_best, is_single)

    def __len__(self) -> int:
        return len(self.scores)

    def best_rows(self, count: int) -> Integers:
        """Best first. Ties go in seeded random order, the same for any count: a file's own is rarely fair."""
        scores, worst = self.of_each_row, self.scores[max(count - 1, 0)]
        rows = np.flatnonzero(scores >= worst if self.high_is_best else scores <= worst)
        luck = np.random.default_rng(SEED).random(len(scores), np.float32)[rows]
        rows = rows[in_order(luck.astype(float))[0]]
        return rows[in_order(scores[rows], self.high_is_best)[0][:count]]

    def passing(self, thresholds: Floats) -> Integers:
        """Where either side holds float32 scores, 0.7 in one is 0.69999999 in the other, yet the same."""
        rising, cuts = self.scores[::-1] if self.high_is_best else self.scores, thresholds
        if self.is_single_precision:
            rising, cuts = _single(rising), _single(cuts)
        if self.high_is_best:
            return len(self) - np.searchsorted(rising, cuts)
        return np.searchsorted(rising, cuts, side="right")

    def beside(self, data: Tally) -> tuple[Floats, Floats]:
        """For each threshold, the last score in or the first out, of the data and the list together."""
        passing = np.append(self.passing(data.scores[:-1]), len(self))
        last_in, first_out = (
            np.where((at >= 0) & (at < len(self)), self.scores[np.clip(at, 0, len(self) - 1)], np.nan)
            for at in (passing - 1, passing)
        )
        worse, better = (np.fmin, np.fmax) if self.high_is_best else (np.fmax, np.fmin)
        return worse(data.scores, last_in), better(data.following, first_out)


def _single(scores: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return scores.astype(np.float32).astype(float)


class ListPlan:
    """The threshold comes from the data, and the limits then cut the list."""

    is_list = True

    def __init__(
        self,
        curve: Curve,
        objective: Objective,
        listed: ListScores,
        slices: Tally,
        rules: Rules | None,
        topic: Topic,
        same_data: Expr,
    ) -> None:
        self._same_data = same_data
        self._curve, self._objective, self._rules, self._topic, self.listed = (
            curve,
            objective,
            rules,
            topic,
            listed,
        )
        contacts, scores = curve.contacts.value, curve.counts.threshold.value
        passing = np.where(np.isnan(scores), 0, listed.passing(np.nan_to_num(scores)))
        passing = np.where(contacts >= contacts[-1] * (1 - REACH), len(listed), passing).astype(float)
        self.running = _expected(curve, slices, passing)
        figures = (self.running.rows, self.running.responses, self.running.amount)
        self.columns = tuple(each for each in figures if isinstance(each, Column))
        self.size = topic.cell("Rows on the list", self.running.whole.rows, WHOLE, "list_size")
        self.scale: Expr = Constant(1)
        most = topic.cell("Most that the limits allow", objective.most_of(self.size), WHOLE)
        self.rows_allowed: Expr = self._in_data("the limits", most)
        self.rows_searched: Expr = curve.totals.rows
        at_depth = floor(objective.inputs.depth_in_use * self.size * (1 + REACH))
        self.rows_at_depth: Expr = self._in_data(
            "the depth", topic.cell("List rows at the depth", at_depth, WHOLE)
        )

    def _in_data(self, name: str, count: Expr) -> Cell:
        """The deepest place in the data that no more than so many of the list reach."""
        contacts = self._curve.contacts
        beyond = Position(self.running.rows, Topic(f"{self._topic.title}: {name}").cell, count + 0.5)
        share = (count - beyond.before(self.running.rows)) / beyond.across(self.running.rows)
        rows = beyond.before(contacts) + lesser(1, or_else(share, 1)) * beyond.across(contacts)
        return self._topic.cell(f"Rows of the data within {name}", rows, self._curve.count)

    def rows_passing(self, threshold: Expr) -> Expr:
        of_data = rows_passing(self._curve, threshold)
        if not self._objective.target.is_threshold.value:
            return of_data
        count = float(self.listed.passing(np.array([threshold.value]))[0])
        return when(as_run(threshold), self._in_data("the threshold", Constant(count)), of_data)

    def locate(self, topic: Topic, rows: Expr) -> Position[Cell]:
        return Position(self._curve.contacts, topic.cell, rows)

    def selected(self, position: Position[Made]) -> Expr:
        return floor(position.read(self.running.rows) + 0.5)

    def held_back(self, position: Position[Made]) -> Expr:
        return floor(self.selected(position) * self._objective.hold_back + 0.5)

    def control_group(self, position: Position[Cell]) -> Flags:
        """For each row selected, best first, whether it is held back."""
        selected, held_back = (round(count(position).value) for count in (self.selected, self.held_back))
        drawn = np.random.default_rng(SEED).choice(selected, held_back, replace=False)
        return np.isin(np.arange(selected), drawn)

    def selection(self, position: Position[Made]) -> Selection:
        """Without the control group, which costs nothing and is not acted on."""
        selection = replace(self.running.each(position.read), rows=self.selected(position))
        selection = selection.each(lambda figure: fixed(figure, self._same_data))
        if not self._objective.hold_back:
            return selection
        rows = selection.rows - self.held_back(position)
        return replace(selection.each(lambda figure: figure * or_else(rows / selection.rows, 0)), rows=rows)

    def readouts(self, position: Position[Cell]) -> Iterator[Readout]:
        yield Readout("list_size", "On the list", self.size, WHOLE, "Those with a score.")
        if self._objective.hold_back:
            yield Readout("selected", "Selected", self.selected(position), WHOLE)
            note = "A random control group, in a file of its own."
            yield Readout("held_back", "Held back", self.held_back(position), WHOLE, note)

    def profits_along(self, grid: AtDepth[Column], topic: Topic) -> Expr:
        count = topic.column("Rows of the list", grid.depth * self.size, WHOLE)
        selection = self.running.each(Position(self.running.rows, topic.column, count).read)
        return self._objective.profit(selection.each(lambda figure: figure * (1 - self._objective.hold_back)))

    def cut(self, position: Position[Cell], rule: Column) -> Cut:
        selected = self.selected(position)
        if self._rules is None:  # groups: every step is one tie
            tied = position.across(self.running.rows)
            taken = selected - position.before(self.running.rows)
            return Cut(position.after(rule), position.after(self._curve.counts.threshold), tied, taken)
        scores, count = self.listed.scores, int(selected.value)
        score = scores[max(count - 1, 0)]
        ties = np.flatnonzero(scores == score)
        following = np.append(scores[ties[-1] + 1 : ties[-1] + 2], np.nan)[:1]
        splits = ties[-1] >= count
        same = self._topic.cell("The list is cut where it was", as_run(selected), TEXT)
        return Cut(
            when(same, self._rules.at(np.array([score]), following)[0], by_count(self._objective, selected)),
            when(same, float(score), position.after(self._curve.counts.threshold)),
            when(same, len(ties) * float(splits), 0),
            when(same, float((count - ties[0]) * splits), 0),
        )


def _expected(curve: Curve, slices: Tally, passing: Floats) -> Selection:
    """Running totals of the list. Each of its rows is credited with the rate of the data around its score."""
    sums = {measure: Constant(each) for measure, each in summed(steps_of(slices)).items()}
    smooth, contacts = Selection.of_counts(sums, curve.totals), curve.contacts.value
    has_rows = np.flatnonzero(np.diff(contacts) > 0)

    def expected(label: str, running: Expr) -> Column:
        steps = np.diff(np.interp(contacts, smooth.rows.value, running.value))[has_rows]
        rates = np.interp(np.arange(len(contacts) - 1), has_rows, steps / np.diff(contacts)[has_rows])
        content = Typed(np.append(0.0, np.cumsum(rates * np.diff(passing))))
        return Column(label, content, for_counts(content.value), on_page=False)

    running = Selection(
        Column("Rows of the list", Typed(passing), WHOLE, on_page=False),
        expected("Responses to expect of them", smooth.responses),
        None if smooth.amount is None else expected("Amount to expect of them", smooth.amount),
    )
    return running.within(running.each(last))
