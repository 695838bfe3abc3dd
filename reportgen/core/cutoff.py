"""Finds the best cutoff, applies it to the rows that it is for, and words it as a rule."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from reportgen.core.curve import Position, ThresholdTable, crossing
from reportgen.core.objective import RATES, Objective
from reportgen.core.outcomes import NamedFigure
from reportgen.core.thinning import NEAR_BEST
from reportgen.core.thresholds import Selection
from reportgen.dataset import Floats, Model
from reportgen.formulas.cells import CellGroup, Column, ColumnsBeside
from reportgen.formulas.expression import FALSE, TRUE, UNDEFINED, Constant, Expr, never_zero
from reportgen.formulas.formats import PERCENT, PRECISE, TEXT, WHOLE, Format, spell_exactly
from reportgen.formulas.functions import (
    all_of,
    any_of,
    count_below,
    greater,
    is_number,
    largest,
    lesser,
    not_,
    ratio,
    smallest,
    total_at,
    when,
)
from reportgen.formulas.text import joined, plain

# Writing a threshold as a rule, with the fewest digits that select the same rows

MOST_DECIMALS = 17


def shortest_cutoffs(scores: Floats, following: Floats, high_is_best: bool) -> list[str]:
    """For each score, return a short number that it passes and the following score does not."""
    sign = 1.0 if high_is_best else -1.0
    passing, failing = sign * scores, np.where(np.isnan(following), -np.inf, sign * following)
    written = [""] * len(scores)
    open_rows = np.flatnonzero(np.abs(scores) < 1e15)
    for decimals in range(MOST_DECIMALS):
        scale = 10.0**decimals
        digits = np.round(passing[open_rows] * scale)
        digits -= digits / scale > passing[open_rows]
        cutoff = digits / scale
        fits = (cutoff > failing[open_rows]) & (cutoff <= passing[open_rows]) & (np.abs(digits) < 1e15)
        for row, number in zip(open_rows[fits].tolist(), (sign * cutoff[fits] + 0.0).tolist(), strict=True):
            written[row] = f"{number:.{decimals}f}"
        open_rows = open_rows[~fits]
    return [text or repr(score) for text, score in zip(written, scores.tolist(), strict=True)]


@dataclass(frozen=True)
class Rules:
    """This writes one model's rules, either for the rows that are selected or for all the others."""

    model: Model
    names_the_rest: bool

    def at(self, scores: Floats, following: Floats) -> list[str]:
        if self.model.grades:
            return [self._of_grades(int(score)) for score in scores]
        cutoffs = shortest_cutoffs(scores, following, self.model.direction != "low")
        return [self._start + cutoff for cutoff in cutoffs]

    def at_level(self, level: Expr) -> Expr:
        """Write the rule for a typed threshold, keeping its digits as they are."""
        return joined(self._start, spell_exactly(level))

    @property
    def _name(self) -> str:
        return plain(self.model.score_column or "score", 1000)

    @property
    def _start(self) -> str:
        comparisons = ("<=", ">") if self.model.direction == "low" else (">=", "<")
        return f"{self._name} {comparisons[self.names_the_rest]} "

    def _of_grades(self, score: int) -> str:
        """Name the grades that a score selects. Grades stand best first, and the last of them scores 1."""
        grades, end = [plain(grade, 40) for grade in self.model.grades], len(self.model.grades) + 1 - score
        *first, final = (grades[end:] if self.names_the_rest else grades[:end]) or ["none of them"]
        return f"{self._name} is {', '.join(first)}{' or ' if first else ''}{final}"


# Finding the allowed threshold with the highest profit

DRAW = 1e-12  # figures this close, for their size, are equal


class Search:
    """Finds the best cutoff: how many rows to select, within the limits.

    The candidates are nobody, each threshold that fits, and the limit itself, which can split rows that tie.
    Of equal profits, the fewest rows win. A target that cannot be met gives way to the nearest level that
    can.
    """

    def __init__(
        self,
        curve: ThresholdTable,
        objective: Objective,
        cell_group: CellGroup,
        profits: Column,
        scale: Expr,
        most_rows: Expr,
    ) -> None:
        self._curve, self._objective, self._cell_group = curve, objective, cell_group
        self._profits, self._scale, self._money = profits, scale, profits.format
        self.most_rows = curve.real_cutoff(cell_group, most_rows)
        self._last_step = cell_group.cell(
            "Last step that fits", curve.steps_within(self.most_rows), WHOLE, "last_step"
        )
        at_limit = CellGroup(f"{cell_group.title}, at the limit", cell_group.suffix)
        position = curve.at(at_limit, self.most_rows, "limit")
        self._at_limit = position.select(curve.selection).placed(at_limit, curve.count, "limit")

        self.columns: tuple[Column, ...] = ()  # for the threshold table
        self.shortfall: Expr = Constant(0)  # below 0 where the target cannot be met
        self._allowed = curve.counts.step <= self._last_step
        self._meets_target = self._nobody_is_allowed = self._limit_is_allowed = TRUE
        if objective.target.rate_cells:
            self._add_target()

    def _add_target(self) -> None:
        curve, target, cell_group = self._curve, self._objective.target, self._cell_group
        by_step = ColumnsBeside(cell_group.suffix)
        margins = Column(
            "Margin over the target",
            target.margin(curve.selection, by_step),
            PERCENT,
            name="step_margin" + cell_group.suffix,
            on_page=False,
        )
        at_limit = cell_group.cell(
            "Margin over the target at the limit",
            target.margin(self._at_limit, cell_group),
            PERCENT,
            "limit_margin",
        )
        shortfall = when(target.is_rate, lesser(0, self._widest_margin(margins, at_limit)), 0)
        self.shortfall = cell_group.cell(
            "Shortfall, if the target cannot be met", shortfall, PERCENT, "shortfall"
        )
        enough = cell_group.cell("Margin that is enough", self.shortfall - DRAW, PERCENT, "least_margin")
        self._meets_target = margins >= enough
        is_allowed = when(all_of(self._allowed, self._meets_target), 1, 0)
        allowed = Column("Allowed", is_allowed, WHOLE, name="step_allowed" + cell_group.suffix, on_page=False)
        self.columns, self._allowed = (*by_step.made, margins, allowed), allowed.equals(1)
        self._limit_is_allowed = at_limit >= enough
        nobody = target.allows_nobody(curve.selection.whole, enough)
        self._nobody_is_allowed = cell_group.figure(
            "Selecting nobody meets the target", nobody, TEXT, "nobody_allowed"
        )

    def _widest_margin(self, margins: Column, at_limit: Expr) -> Expr:
        """Return the best margin within the limit, leaving out cutoffs whose rate is a share of no rows."""
        curve, cell_group, target = self._curve, self._cell_group, self._objective.target
        steps, first, final = curve.counts.step, Constant(1), self._last_step
        limit_counts: Expr = TRUE
        if (bad_rate := target.rate_cells.get("max_bad_rate")) is not None:
            some_are_left = cell_group.cell(
                "Most rows that leave some approved",
                curve.totals.rows - 2 * curve.totals.rounding,
                curve.count,
                "nearly_all",
            )
            content = when(is_number(bad_rate), lesser(final, curve.steps_within(some_are_left)), final)
            final = cell_group.cell("Last step that has a rate", content, WHOLE, "last_rated")
            limit_counts = any_of(not_(is_number(bad_rate)), self.most_rows < some_are_left)
        has_rate = steps <= final
        if curve.counts.may_add_nobody:
            has_rate = has_rate * (curve.contacts > 0)
        listed = cell_group.cell(
            "Widest margin at a threshold", when(final >= first, largest(margins, has_rate), -1), PERCENT
        )
        widest = greater(listed, when(limit_counts, at_limit, -1))
        if bad_rate is not None:  # approving everyone has a bad rate too
            everyone = when(is_number(bad_rate), bad_rate - curve.totals.base_rate, -1)
            widest = greater(
                listed,
                when(cell_group.figure("Some are approved at the limit", limit_counts), at_limit, -1),
                cell_group.cell("Margin if everyone is approved", everyone, PERCENT),
            )
        return cell_group.cell("Widest margin", widest, PERCENT)

    def _profit(self, selection: Selection) -> Expr:
        return self._objective.prices.profit(selection, self._cell_group) * self._scale

    def _priced_cell(self, label: str, content: Expr, format: Format, name: str) -> Expr:
        return self._cell_group.cell(label, when(self._objective.priced, content, 0), format, name)

    @cached_property
    def noise(self) -> Expr:
        """Return the difference between two profits that rounding alone can make."""
        prices, profits = self._objective.prices, self._profits
        largest_profit = greater(largest(profits), 0 - smallest(profits))
        size: Expr = self._cell_group.cell(
            "Largest profit or loss", largest_profit, self._money, "profit_size"
        )
        if prices.cells:
            size = size + prices.cells[0] * self._curve.totals.rows * self._scale
        return self._priced_cell("Profits this close count as equal", size / 1e12, PRECISE, "profit_rounding")

    @cached_property
    def _best_listed(self) -> tuple[Expr, Expr]:
        """Return the step with the highest profit, which is 0 for nobody, and that profit."""
        steps, profits, money = self._curve.counts.step, self._profits, self._money
        top = self._cell_group.cell(
            "Highest profit at a threshold", largest(profits, self._allowed), money, "top_profit"
        )
        enough = self._cell_group.cell(
            "Highest profit, less rounding error", top - self.noise, money, "near_top"
        )
        first = smallest(steps, self._allowed * (profits >= enough))
        first = self._priced_cell("First step with that profit", first, WHOLE, "top_step")
        of_nobody = self._profit(self._curve.selection.nobody)
        if not isinstance(of_nobody, Constant):
            label = f"Profit if nobody is {self._objective.action.done}"
            of_nobody = self._priced_cell(label, of_nobody, money, "nobody_profit")
        step = when(all_of(self._nobody_is_allowed, of_nobody >= enough), 0, first)
        step = self._cell_group.cell("Best step, or 0 for nobody", step, WHOLE, "best_step")
        return step, self._cell_group.cell(
            "Its profit", when(step > 0, top, of_nobody), money, "best_step_profit"
        )

    @cached_property
    def _limit_profit(self) -> Expr:
        return self._priced_cell(
            "Profit at the limit", self._profit(self._at_limit), self._money, "limit_profit"
        )

    @cached_property
    def best_profit(self) -> Expr:
        """Return the highest profit within the limit."""
        return greater(self._best_listed[1], self._limit_profit)

    @cached_property
    def rows(self) -> Expr:
        """Return the number of rows above the best cutoff."""
        curve, cell_group, (step, profit) = self._curve, self._cell_group, self._best_listed
        earns_more = self._limit_profit > profit + self.noise
        if self._objective.target.rate_cells:
            earns_more = cell_group.cell(
                "The limit earns more than any threshold", earns_more, TEXT, "limit_pays"
            )
        none_is_allowed = all_of(step.equals(0), not_(self._nobody_is_allowed))
        wins = all_of(self._limit_is_allowed, any_of(earns_more, none_is_allowed))
        wins = cell_group.cell("It is better to go right up to the limit", wins, TEXT, "use_limit")
        by_profit = when(wins, self.most_rows, total_at(curve.contacts, step))
        by_profit = cell_group.cell("Rows with the best profit", by_profit, curve.count, "best_rows")
        return when(self._objective.by_profit, by_profit, self._rows_without_prices())

    def _rows_without_prices(self) -> Expr:
        """Select as many rows as are allowed or, for a recall or a bad rate, as few as meet the target."""
        curve, cell_group, target = self._curve, self._cell_group, self._objective.target
        if not target.rate_cells:
            return self.most_rows
        deepest = when(self._limit_is_allowed, self.most_rows, largest(curve.contacts, self._allowed))
        rows: Expr = cell_group.cell("Most rows that meet the target", deepest, curve.count, "deepest_rows")
        if not all(RATES[option].goes_deepest for option in target.rate_cells):
            step = cell_group.cell(
                "First step that is allowed", smallest(curve.counts.step, self._allowed), WHOLE
            )
            first = when(
                self._nobody_is_allowed, 0, when(step > 0, total_at(curve.contacts, step), self.most_rows)
            )
            first = cell_group.cell("Fewest rows that meet the target", first, curve.count, "fewest_rows")
            rows = when(target.stops_first, first, rows)
        return rows

    @property
    def allowed_rows(self) -> tuple[float, float]:
        """Return the fewest and the most rows that a threshold which is allowed selects, in this run."""
        rows = self._curve.contacts.value[self._allowed.value]
        fewest = 0.0 if self._nobody_is_allowed.value or not len(rows) else float(np.nanmin(rows))
        return fewest, float(np.nanmax(rows, initial=0))

    def pays_to_go_further(self) -> Expr:
        """Test whether a threshold beyond the limit would earn more."""
        unlimited = self._cell_group.cell(
            "Highest profit with no limit",
            largest(self._profits, self._meets_target),
            self._money,
            "free_profit",
        )
        return all_of(self._objective.by_profit, unlimited > self._best_listed[1] + self.noise)


# The audience, which is the rows that a cutoff is applied to: a list, or else rows like those in the data


@dataclass(frozen=True)
class CutoffPlace:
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
    """These are the rows that a cutoff is applied to. See `Population`, and `ListPlan` for a list."""

    is_list: bool
    columns: tuple[Column, ...]  # for the threshold table
    running: Selection  # the audience's running totals at each threshold, before `scale`
    scale: Expr  # how many of the audience one row of `running` stands for

    def place(self, cell_group: CellGroup, profits: Column, at_threshold: Expr, vetoed: Expr) -> CutoffPlace:
        """Find the cutoff. `at_threshold` is the rows of the data that a given threshold selects."""

    def locate(self, cell_group: CellGroup, rows: Expr) -> Position: ...

    def readouts(self, placement: CutoffPlace) -> Iterator[NamedFigure]: ...

    def cut(self, cell_group: CellGroup, placement: CutoffPlace, rule: Expr) -> RuleAndTies:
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
            "That limit, in rows of the data", most, curve.count, "rows_allowed"
        )
        self._size = size

    def place(self, cell_group: CellGroup, profits: Column, at_threshold: Expr, vetoed: Expr) -> CutoffPlace:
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
        rows = cutoff.cell(f"Rows {objective.action.done}", rows, curve.count, "cutoff_rows")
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
        return CutoffPlace(search, position, in_data, position, selection, is_limited)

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

    def readouts(self, placement: CutoffPlace) -> Iterator[NamedFigure]:
        yield from ()

    def cut(self, cell_group: CellGroup, placement: CutoffPlace, rule: Expr) -> RuleAndTies:
        curve, position = self._curve, placement.position
        tied = when(position.splits_a_step, position.across(curve.contacts), 0)
        tied = cell_group.cell(
            "Rows that tie at the cutoff, if it splits them", tied, curve.count, "tied_rows"
        )
        tied = cell_group.figure("Tied rows, scaled to the population", tied * self.scale, WHOLE)
        return RuleAndTies(rule, position.after(curve.counts.threshold), tied, tied * position.share)


def rows_passing(curve: ThresholdTable, threshold: Expr) -> Expr:
    """Return how many rows have a score at the threshold or better."""
    scores = curve.counts.threshold
    return largest(curve.contacts, scores >= threshold if curve.counts.high_is_best else scores <= threshold)


# The cutoff that the report describes


class Cutoff:
    """This is where the cutoff lies, and what it earns.

    `rows`, `depth`, `position` and `in_data` describe the data, and `selection` and `profit` the audience.
    `at_threshold` is the rows of the data that a given threshold selects. While `vetoed` holds, nobody is
    acted on, because the best profit is only luck.
    """

    def __init__(
        self,
        curve: ThresholdTable,
        objective: Objective,
        audience: Audience,
        cell_group: CellGroup,
        money: Format,
        at_threshold: Expr = UNDEFINED,
        vetoed: Expr = FALSE,
    ) -> None:
        self.curve, self.objective, self.audience, self.money = curve, objective, audience, money
        self._cell_group = CellGroup(cell_group.title.replace("Finding the", "The"), cell_group.suffix)
        self.priced, self._at_threshold, self.vetoed = objective.priced, at_threshold, vetoed
        parts = ColumnsBeside(cell_group.suffix)
        profits = objective.if_priced(objective.prices.profit(curve.selection, parts) * audience.scale)
        self.profits = Column("Profit", profits, money, name="step_profit" + cell_group.suffix)
        self.placement = placement = audience.place(cell_group, self.profits, at_threshold, vetoed)
        self.search, self.position, self.is_limited = (
            placement.search,
            placement.position,
            placement.is_limited,
        )
        self.in_data, self.selection, self.rows = (
            placement.in_data,
            placement.selection,
            placement.in_data.rows,
        )
        self.depth = self._cell_group.cell("Share of the data", self.in_data.depth, PERCENT)
        profit = objective.if_priced(objective.prices.profit(self.selection, self._cell_group))
        self.profit = self._cell_group.cell("Profit", profit, money, "cutoff_profit")
        self.columns = (*parts.made, self.profits, *self.search.columns)  # for the threshold table

    @cached_property
    def per_data_row(self) -> Expr:
        """Return how many of the audience each row that is acted on in the data stands for."""
        acted_on = self.objective.action.acted_on
        return ratio(acted_on(self.selection).rows, acted_on(self.in_data).rows, self.audience.scale)

    @cached_property
    def margin(self) -> Expr:
        """Return by how much a target on a rate is beaten. It is below 0 where the target is missed."""
        margin = self._cell_group.figure(
            "Margin over the target", self.objective.target.margin(self.in_data, self._cell_group), PERCENT
        )
        return self._cell_group.figure(
            "Margin achieved", when(self.rows > 0, margin, self.search.shortfall), PERCENT
        )

    @cached_property
    def misses_target(self) -> Expr:
        target, rounding = self.objective.target, self.curve.totals.rounding
        cut_short = all_of(self.is_limited, self.rows < self._at_threshold - rounding)
        misses = when(target.is_threshold, cut_short, self.margin < -DRAW)
        return self._cell_group.figure("The target is not met", misses, TEXT, "misses_target")

    @property
    def basis(self) -> str:
        """Name what sets the cutoff in this run, as the `decision` table does."""
        objective = self.objective
        if objective.target.option or objective.by_profit.value:
            return objective.target.option or "profit"
        by_share = objective.by_depth.value and not self.is_limited.value
        return "depth" if by_share else str(objective.limit_that_binds().value)

    @cached_property
    def merit(self) -> Expr:
        """Return what rankings are compared by. Any cutoff that meets the target beats any that misses it."""
        gained = self.curve.outcome.gained(self.selection)
        unpriced = when(self.objective.target.stops_first, 0 - self.selection.rows, gained)
        merit = self._cell_group.figure(
            "Result, to compare rankings by", when(self.priced, self.profit, unpriced), self.money
        )
        merit = when(self.margin < -DRAW, (self.margin - 1) * 1e15, merit)
        return self._cell_group.figure("The same, or far less if it misses the target", merit, self.money)

    @cached_property
    def near_best(self) -> tuple[float, float]:
        """Return the first and the last depth whose profit is within 5% of the best, in this run."""
        objective, profit = self.objective, float(self.profit.value)
        if (
            self.audience.is_list
            or objective.target.option
            or not (objective.by_profit.value and self.rows.value > 0)
        ):
            return np.nan, np.nan
        level = profit - (1 - NEAR_BEST) * abs(profit)
        depths, excess = self.curve.values_from_nobody(
            lambda top: objective.prices.profit(top) * self.audience.scale - level
        )
        end = float(self.search.most_rows.value / self.curve.totals.rows.value)
        first = int(np.argmax(excess >= 0))
        start = 0.0 if first == 0 else crossing(depths, excess, first - 1)
        if np.interp(end, depths, excess) >= 0:
            return start, end
        return start, crossing(depths, excess, int(np.flatnonzero((excess >= 0) & (depths <= end))[-1]))

    @cached_property
    def profit_forgone(self) -> Expr:
        """Return what the best cutoff within the limits would add to the profit of a given threshold."""
        audience, target = self.audience, self.objective.target
        if target.threshold is None or not isinstance(audience, Population):
            return UNDEFINED
        cell_group = CellGroup(
            f"{self._cell_group.title}: the best one instead", self._cell_group.suffix + "_free"
        )
        best = Search(
            self.curve, self.objective, cell_group, self.profits, audience.scale, audience.rows_allowed
        )
        applies = all_of(self.priced, target.is_threshold)
        return cell_group.cell(
            "Profit that it would add", when(applies, best.best_profit - self.profit, UNDEFINED), self.money
        )

    @property
    def blanket_profit(self) -> Expr:
        return self.objective.profit(self.objective.action.blanket(self.selection.whole))


def spend_on(objective: Objective, rows: Expr) -> Expr:
    cost = objective.prices.unit_cost
    return UNDEFINED if cost is None else when(is_number(cost), rows * cost, UNDEFINED)


class CutoffRule:
    """This states the cutoff as a rule to hand over. A limit can split the rows that share its last score."""

    def __init__(
        self, cutoff: Cutoff, rule_at_step: Expr, as_typed: Rules | None, cell_group: CellGroup
    ) -> None:
        objective, action, selected = cutoff.objective, cutoff.objective.action, cutoff.selection.rows > 0
        cut = cutoff.audience.cut(cell_group, cutoff.placement, rule_at_step)
        scores = cutoff.curve.counts.threshold.format
        self.threshold = when(
            selected, cell_group.figure("Last score selected", cut.threshold, scores), UNDEFINED
        )
        self.tied, self.tied_taken, words = cut.tied, cut.tied_taken, cut.rule
        self.is_as_given: Expr = FALSE
        if (threshold := objective.target.threshold) is not None and as_typed is not None:
            self.is_as_given = all_of(is_number(threshold), not_(cutoff.misses_target))
            if not as_typed.model.grades:
                words = when(self.is_as_given, as_typed.at_level(threshold), words)
        if action.rule_names_the_rest:
            words = when(selected, words, "Approve everyone")
        anyone = action.acted_on(cutoff.selection).rows > cutoff.curve.totals.rounding
        self.rule = when(anyone, words, Constant(action.nobody))
