"""Holds all the rankings of a report, picks the one to decide with, and says what a thinned table must
keep.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from reportgen.core.curve import CHART_POINTS, Points
from reportgen.core.deciles import Binning
from reportgen.core.inputs import Choice, Inputs, Words
from reportgen.core.objective import Objective
from reportgen.core.outcomes import Amounts, Outcome
from reportgen.core.outlook import SLICES, CrossValidated, Outlook, PairedDraws, luck_of_picking, outlook_of
from reportgen.core.ranking import RankedGroups, Ranking
from reportgen.core.sources import Comparison, Source
from reportgen.core.tally import AMOUNT, ARMS, EXTRA_AMOUNT, EXTRA_RESPONSES, ByClass, Sums
from reportgen.core.thinning import PayoffSearch, Request
from reportgen.core.thresholds import Level, Selection, as_linear, constant_totals
from reportgen.dataset import Model
from reportgen.errors import InputError, did_you_mean, listed, quoted
from reportgen.formulas.cells import Cell, CellGroup
from reportgen.formulas.expression import Constant, Expr, Stack, never_zero
from reportgen.formulas.formats import PERCENT, PRECISE, TEXT, WHOLE, Format
from reportgen.formulas.functions import all_of, choose, count_below, greater, lesser, look_up, when
from reportgen.formulas.text import plain
from reportgen.options.settings import Settings
from reportgen.options.stored_names import EarlierReport
from reportgen.report.blocks import Keys

# Picking the ranking to decide with


def choice_among(rankings: Sequence[Ranking], wanted: str | None, *, are_rivals: bool) -> Choice:
    """Pick the best model. Classes and labels answer different questions, so of those take the first."""
    names = _distinct([ranking.model_name for ranking in rankings])
    picked = 0
    if wanted is not None:
        picked = number_named([ranking.model for ranking in rankings], wanted)
    elif are_rivals and rankings[0].objective.target.threshold is None:  # a threshold belongs to the first
        on_the_list = [ranking for ranking in rankings if ranking.listed is not None]
        picked = best_of(on_the_list or rankings).number
    return Choice("model", "Decide with", names, picked, "Pick from the list.")


def best_of(rankings: Sequence[Ranking]) -> Ranking:
    """Return the ranking that does best at the cutoff or, if that settles nothing, over all its rows."""

    def standing(ranking: Ranking) -> tuple[float, float]:
        at_cutoff = ranking.trial.merit.value if ranking.objective.decides.value else 0.0
        return float(f"{at_cutoff:.12g}"), overall_quality(ranking)

    return max(rankings, key=standing)


def overall_quality(ranking: Ranking) -> float:
    statistics, gained = ranking.counted.statistics, ranking.curve.outcome.gained(ranking.grid.selection)
    figures = (statistics.qini_area, statistics.auc, float(gained.value.sum()))
    return next(figure for figure in figures if not np.isnan(figure))


def number_named(models: Sequence[Model], wanted: str) -> int:
    full = [model.name for model in models]
    shown = _distinct([plain(name, 40) for name in full])
    for names in (full, shown):
        for spelt in (str, str.casefold):
            if spelt(wanted.strip()) in (known := list(map(spelt, names))):
                return known.index(spelt(wanted.strip()))
    raise InputError(f"--model {quoted(wanted)} is not among {listed(shown)}.{did_you_mean(wanted, shown)}")


def _distinct(names: list[str]) -> list[str]:
    """Number any names that became equal when they were shortened."""
    return [name if names.count(name) == 1 else f"{name} ({number})" for number, name in enumerate(names, 1)]


# What must stay exact when a threshold table is thinned


@dataclass(frozen=True)
class Needs:
    """An analysis lists here what it will read. Reading anywhere else in a thinned table is an error."""

    depths: Sequence[float] = ()
    levels: Sequence[Level] = ()  # for `ThresholdTable.first_reaching` and `ThresholdTable.last_crossing`


def request_for(
    counted: Sums,
    needs: Sequence[Needs],
    objective: Objective,
    binning: Binning,
    true_rate: Cell | None,
    size: Expr | None,
    most_rows: int,
) -> Request:
    """Ask for the rows that the analyses, the bins and the cutoff need. `size` is that of any list."""
    totals = constant_totals(ByClass.of(counted), true_rate)
    sums = dict(counted)
    if ARMS[0] in counted:  # Only the rough size of these two matters.
        sums[EXTRA_RESPONSES] = totals.rows.value
        sums |= {EXTRA_AMOUNT: counted[AMOUNT]} if AMOUNT in counted else {}
    rows, target = float(totals.rows.value), objective.target
    scaled_to = objective.size_for(totals.rows) if size is None else size
    limit = float((objective.most_of(scaled_to) / (scaled_to / totals.rows)).value)
    depths = [*(depth for each in needs for depth in each.depths), objective.inputs.depth_in_use.value]
    direction = -1 if target.stops_first.value else 1
    merit: Level = objective.prices.profit if objective.priced.value else lambda top: top.rows * direction
    meets = [] if target.rate_given is None else [target.rate_given.met_at(target.level)]

    def search(end: float) -> PayoffSearch:
        allowed = (lambda top: end - top.rows, *meets)
        return PayoffSearch(
            as_linear(merit, sums, totals), tuple(as_linear(each, sums, totals) for each in allowed)
        )

    levels = [level for each in needs for level in each.levels]
    ends = {limit} if size is None else {limit, rows}
    given = [target.level.value] if target.is_threshold.value else []
    return Request(
        most_rows,
        totals.class_weights,
        np.concatenate((binning.positions(totals.rows), np.array(depths) * rows, [limit])),
        np.concatenate((binning.thresholds, given)),
        slices=SLICES,
        levels=tuple(as_linear(level, sums, totals) for level in levels),
        searches=tuple(map(search, ends if objective.priced.value or meets else ())),
        hulls=True,
        limit=limit if limit < rows * (1 - 1e-12) else None,
    )


# A study holds everything that an analysis may look at: the settings, the source and each ranking.

PICKED = CellGroup("The ranking that is picked")
EACH_RANKING = CellGroup("Each ranking that can be picked")


@dataclass(frozen=True, eq=False)
class Study:
    settings: Settings
    source: Source
    inputs: Inputs
    objective: Objective
    words: Words
    rankings: tuple[Ranking, ...]  # one per model, on the rows that the headline rests on
    every_ranking: tuple[Ranking, ...]  # also those of the other splits
    groups: RankedGroups | None
    choice: Choice | None  # of the ranking to decide with, where there are several
    cross_validate: Callable[[Ranking], CrossValidated | None] = lambda _: None
    earlier: EarlierReport | None = None  # to compare with

    @property
    def lead(self) -> Ranking:
        """Return the ranking that the decision was run with."""
        return self.rankings[0 if self.choice is None else int(self.choice.number.value) - 1]

    def chosen(self, label: str, figure: Callable[[Ranking], Expr], format: Format = TEXT) -> Expr:
        """Return a figure of whichever ranking the reader has picked."""
        figures = [figure(ranking) for ranking in self.rankings]
        first = figures[0]
        if self.choice is None or all(each is first for each in figures):
            return first
        if all(isinstance(each, Constant) and np.array_equal(each.value, first.value) for each in figures):
            return first
        if np.ndim(first.value):
            return choose(self.choice.number, figures)
        return look_up(EACH_RANKING.column(label, Stack(figures), format), self.choice.number)

    def chosen_selection(self, name: str, selection: Callable[[Ranking], Selection]) -> Selection:
        """Return a selection of whichever ranking is picked, with a cell for each of its figures."""
        if self.choice is None:
            return selection(self.lead)
        count, cell_group = self.lead.curve.count, PICKED

        def picked(title: str, part: Callable[[Ranking], Selection]) -> Selection:
            def figure(label: str, read: Callable[[Selection], Expr]) -> Expr:
                content = self.chosen(f"{label} {title}", lambda ranking: read(part(ranking)), count)
                return cell_group.figure(
                    f"{label} {title}", content, count, f"{title.split()[-1]}_{label.lower()}"
                )

            amount = None if part(self.lead).amount is None else figure("Amount", Amounts.gained)
            return Selection(
                figure("Rows", lambda top: top.rows), figure("Positives", Outcome.gained), amount
            )

        whole = picked("in all", lambda ranking: selection(ranking).whole)
        if all(selection(each).whole.responses.is_never_zero for each in self.rankings):
            never_zero(whole.responses)
        never_zero(whole.rows)
        return picked(name, selection).within(whole)

    @cached_property
    def selection(self) -> Selection:
        """Return what the cutoff selects. Every figure that describes the decision comes from this."""
        return self.chosen_selection("that are chosen", lambda ranking: ranking.cutoff.selection)

    @cached_property
    def profit(self) -> Expr:
        profit = self.chosen("Profit", lambda ranking: ranking.cutoff.profit, self.lead.money)
        return PICKED.figure("Profit", profit, self.lead.money, "chosen_profit")

    @cached_property
    def share_acted_on(self) -> Cell:
        action = self.objective.action
        return CellGroup("The cutoff on the charts").cell(
            action.share_name, action.acted_on(self.selection).depth, PERCENT
        )

    @cached_property
    def rule(self) -> Expr:
        return CellGroup("The cutoff as a rule").figure(
            "Rule", self.chosen("Rule", lambda ranking: ranking.cutoff_rule.rule), TEXT, "cutoff_rule"
        )

    @cached_property
    def tried(self) -> Selection:
        """Return what the share that the reader tries would select."""

        def scaled(ranking: Ranking) -> Selection:
            selection = ranking.at_depth.selection.each(lambda figure: figure * ranking.audience.scale)
            cell_group = ranking.cell_group("At the share tried, scaled to the population")
            return selection.placed(cell_group, ranking.curve.count).within(ranking.cutoff.selection.whole)

        return self.chosen_selection("that are tried", scaled)

    @cached_property
    def groups_selected(self) -> Expr:
        """Count the groups that the cutoff selects, wholly or in part."""
        assert self.groups is not None
        cutoff, threshold = (
            self.lead.cutoff,
            self.lead.cutoff.placement.own_position.after(self.lead.curve.counts.threshold),
        )
        selected = self.groups.ranked_groups - count_below(
            self.groups.score,
            self.lead.cell_group("The cutoff as a rule").figure(
                "Last score selected", threshold, self.groups.score.format
            ),
        )
        return CellGroup("The cutoff as a rule").cell(
            "Groups selected", when(cutoff.selection.rows > 0, selected, 0), WHOLE, "groups_selected"
        )

    @property
    def same_decision(self) -> Expr:
        """Test whether every input, the choice of ranking included, is as it was run."""
        return all_of(self.lead.same_decision, self.is_picked(self.lead))

    def cell(
        self,
        label: str,
        figure: Callable[[Ranking], Expr],
        format: Format,
        note: Callable[[Ranking], Expr] | str = "",
        name: str | None = None,
    ) -> Cell:
        """Make a cell whose figure and note are those of whichever ranking the reader has picked."""
        remark = note if isinstance(note, str) else self.chosen(f"{label}: note", note)
        return Cell(label, self.chosen(label, figure, format), format, name=name, note=remark)

    def is_picked(self, ranking: Ranking) -> Expr:
        return Constant(True) if self.choice is None else self.choice.number.equals(ranking.number + 1)

    @property
    def has_ranking(self) -> bool:
        """Test whether anything is ranked. An experiment without a score only compares its two arms."""
        return self.groups is not None or self.lead.model.score_column is not None

    @property
    def has_responses(self) -> bool:
        """Test whether this is an ordinary gain report, which has a label and is no experiment."""
        return self.lead.curve.confusion is not None

    @property
    def is_ranked_by_rate(self) -> bool:
        """Test whether the order aims at the positives, so that AUC can judge it."""
        return self.groups is None or self.groups.measure.is_rate

    @property
    def has_classes(self) -> bool:
        return has_classes(self.settings)

    @property
    def split_keys(self) -> Keys:
        """Return the key that names the split, for the public tables that span all the models."""
        return {} if self.lead.split is None else {"split": self.lead.split}

    @property
    def basis(self) -> str:
        """Return "this data" for groups that are judged on the rows that ranked them, or else ""."""
        return "this data" if self.groups is not None and self.lead.split is None else ""

    @cached_property
    def cross_validation(self) -> CrossValidated | None:
        return self.cross_validate(self.lead)

    @cached_property
    def close_ups(self) -> dict[Ranking, Points] | None:
        """Return points over just the top, for a cutoff so near the top that a whole chart would hide it."""
        if (
            self.groups is not None
            or self.lead.listed is not None
            or self.objective.action.rule_names_the_rest
            or not 0 < self.lead.cutoff.depth.value < 0.02
        ):
            return None
        depth = self.chosen("Share of the data", lambda ranking: ranking.cutoff.depth, PERCENT)
        reach = CellGroup(CHART_POINTS).cell(
            "Share that the close-up covers", lesser(1, greater(depth, 1e-5) * 4), PRECISE
        )
        return {each: each.points_to(never_zero(reach)) for each in self.rankings}

    def outlook(self, ranking: Ranking) -> Outlook:
        return self._outlooks[ranking]

    @cached_property
    def _outlooks(self) -> dict[Ranking, Outlook]:
        outlooks = {each: outlook_of(each, self.cross_validation) for each in self.every_ranking}
        if self._picks_by_profit:
            rivals = [each for each in self.rankings if (each.listed is None) == (self.lead.listed is None)]
            most = outlooks[self.lead].profit - luck_of_picking(self.lead, rivals, self.paired_draws)
            # A model that was passed over cannot be expected to beat the one that was picked.
            outlooks |= {each: outlook_of(each, None, most) for each in rivals}
        return outlooks

    @property
    def _picks_by_profit(self) -> bool:
        """Test whether the report picked its model for having the best profit."""
        is_free = self.choice is not None and self.settings.model is None and self.settings.threshold is None
        is_priced = self.objective.priced.value and self.lead.cutoff.rows.value > 0
        return bool(is_free and is_priced and self.has_responses and not self.has_classes)

    @cached_property
    def comparison(self) -> Comparison:
        """Compare the models row by row, each at its own cutoff."""
        depths = {each.number: float(each.trial.depth.value) for each in self.rankings}
        return self.source.compare(self.lead.split, self.lead.weights, depths)

    @cached_property
    def paired_draws(self) -> PairedDraws:
        """Redraw the rows for each pair of models, so that both are measured on the same draws."""
        rows, numbers = self.lead.curve.totals.rows.value, [each.number for each in self.rankings]
        return {
            (a, b): self.comparison.redraw(a, b, rows, self.settings.base_rate)
            for a, b in combinations(numbers, 2)
        }


def same_data(rankings: Sequence[Ranking]) -> Expr:
    return all_of(*(ranking.same_data for ranking in rankings))


def has_classes(settings: Settings) -> bool:
    """Test whether each ranking has an outcome, and so a base rate, of its own."""
    return bool(settings.class_scores) or len(settings.label) > 1
