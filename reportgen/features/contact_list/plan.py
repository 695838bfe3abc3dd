"""Applies the cutoff to a list of new rows, and says what to expect of them and of their control group."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.curve import Position, ThresholdTable
from reportgen.core.cutoff import CutoffPlace, RuleAndTies, Rules, Search, spend_on
from reportgen.core.group_counts import Measure
from reportgen.core.inputs import is_unchanged
from reportgen.core.objective import Objective
from reportgen.core.outcomes import NamedFigure
from reportgen.core.ranking import Ranking
from reportgen.core.resampling import SEED, steps_of
from reportgen.core.sorting import in_order
from reportgen.core.statistics import Z_95
from reportgen.core.study import Study
from reportgen.core.tally import ARMS, REACH, Tally
from reportgen.core.thresholds import Selection, summed
from reportgen.dataset import Flags, Floats, Integers
from reportgen.features.contribution import Contribution, LiveFinding
from reportgen.formulas.cells import CellGroup, Column
from reportgen.formulas.expression import Constant, Expr, Typed, never_zero
from reportgen.formulas.formats import ONE_DECIMAL, PERCENT, TEXT, WHOLE, for_counts, show_share
from reportgen.formulas.functions import (
    all_of,
    any_of,
    floor,
    is_about,
    is_number,
    largest,
    last,
    lesser,
    ratio,
    rounded,
    total_at,
    when,
)
from reportgen.formulas.text import joined, say
from reportgen.report.blocks import EVERYWHERE, Records, Sentence
from reportgen.report.description import Finding

# How many rows of the list pass the cutoff

_LIST_ROUNDING = Constant(1e-6)  # a list has whole rows, so any smaller difference is rounding


@dataclass(frozen=True)
class ListScores:
    """These are one model's scores of the list's rows."""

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

    def audience(self, ranking: Ranking, cell_group: CellGroup) -> "ListPlan":
        owns_threshold = ranking.threshold_of is None
        return ListPlan(
            ranking.curve,
            ranking.objective,
            self,
            ranking.counted.slices,
            ranking.rules,
            cell_group,
            owns_threshold,
        )

    def best_rows(self, count: int) -> Integers:
        """Return the best rows. Ties go in a seeded random order, because a file's own is rarely fair."""
        scores, worst = self.of_each_row, self.scores[max(count - 1, 0)]
        rows = np.flatnonzero(scores >= worst if self.high_is_best else scores <= worst)
        luck = np.random.default_rng(SEED).random(len(scores), np.float32)[rows]
        rows = rows[in_order(luck.astype(float))[0]]
        return rows[in_order(scores[rows], self.high_is_best)[0][:count]]

    def passing(self, thresholds: Floats) -> Integers:
        """Count the rows that pass each threshold. If either side is float32, 0.7 equals 0.69999999."""
        rising, cuts = self.scores[::-1] if self.high_is_best else self.scores, thresholds
        if self.is_single_precision:
            rising, cuts = _single(rising), _single(cuts)
        if self.high_is_best:
            return len(self) - np.searchsorted(rising, cuts)
        return np.searchsorted(rising, cuts, side="right")

    def beside(self, data: Tally) -> tuple[Floats, Floats]:
        """Return each threshold's last score in and first score out, over the data and the list together."""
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
    """This audience is a list. The threshold comes from the data, and the limits then cut the list."""

    is_list = True

    def __init__(
        self,
        curve: ThresholdTable,
        objective: Objective,
        listed: ListScores,
        slices: Tally,
        rules: Rules | None,
        cell_group: CellGroup,
        owns_threshold: bool,
    ) -> None:
        self._owns_threshold = owns_threshold
        self._curve, self._objective, self._rules, self.listed = curve, objective, rules, listed
        contacts, scores = curve.contacts.value, curve.counts.threshold.value
        is_last = ~(contacts < curve.totals.rows.value * (1 - REACH))
        passing = np.where(is_last, len(listed), listed.passing(np.nan_to_num(scores))).astype(float)
        running = _expected(curve, slices, passing, cell_group.suffix)
        figures = (running.rows, running.responses, running.amount)
        self.columns = tuple(each for each in figures if isinstance(each, Column))
        whole = replace(running.each(last), rows=largest(running.rows))
        whole = whole.placed(
            CellGroup(f"{cell_group.title}: the whole list", cell_group.suffix), curve.count, "list"
        )
        self.size = never_zero(whole.rows)
        self.running = running.within(whole)
        self.scale: Expr = Constant(1)
        self._hold_back: Expr = Constant(0)
        most = objective.most_of(self.size, cell_group)
        if objective.hold_back:  # the control group costs nothing, so it comes on top of the limits
            self._hold_back = cell_group.cell(
                "Share held back", Typed(objective.hold_back), PERCENT, "hold_back"
            )
            with_control = lesser(self.size, rounded(most / never_zero(1 - self._hold_back), 0))
            most = cell_group.cell("The same, with the control group", with_control, WHOLE, "most_selected")
        self._most = most

    def place(self, cell_group: CellGroup, profits: Column, at_threshold: Expr, vetoed: Expr) -> CutoffPlace:
        curve, objective, listed = self._curve, self._objective, self.running.rows
        asked = when(objective.target.is_threshold, at_threshold, curve.totals.rows)
        asked = cell_group.figure(
            "Rows of the data that the inputs ask for", asked, curve.count, "rows_asked"
        )
        search = Search(curve, objective, cell_group, profits, self.scale, asked)
        found = cell_group.cell(
            "Rows of the data at the best threshold", search.rows, curve.count, "rows_found"
        )
        step = cell_group.cell("Its step", curve.steps_within(found), WHOLE, "step_found")

        plan = CellGroup(cell_group.title.replace("Finding the", "The") + ", on the list", cell_group.suffix)
        passing: Expr = plan.cell(
            "Rows of the list that pass it", total_at(listed, step), WHOLE, "list_passing"
        )
        wanted = self._rows_wanted(plan, passing)
        selected = when(vetoed, objective.rows_for_nobody(self.size), lesser(wanted, self._most))
        selected = plan.cell("Rows selected", selected, WHOLE, "list_selected")
        own = self.locate(plan, selected, "list")
        selection = own.select(self.running).placed(plan, curve.count, "selected")
        if objective.hold_back:
            held_back = plan.cell(
                "Rows held back", rounded(selected * self._hold_back, 0), WHOLE, "held_back"
            )
            contacted = CellGroup(f"{plan.title}, without the control group", cell_group.suffix)
            rows: Expr = contacted.cell("Rows", selected - held_back, WHOLE, "contacted_rows")
            share = contacted.cell(
                "As a share of those selected", ratio(rows, selected, 1), PERCENT, "contacted_share"
            )
            selection = replace(selection.each(lambda figure: figure * share), rows=rows)
            selection = selection.placed(contacted, curve.count, "contacted")

        data = CellGroup(cell_group.title.replace("Finding the", "The") + ", in the data", cell_group.suffix)
        by_count = data.cell("Rows at the same place", own.read(curve.contacts), curve.count)
        is_by_count = any_of(objective.by_depth, selected < passing)
        in_all = objective.rows_for_nobody(curve.totals.rows)
        selected_there = when(vetoed, in_all, when(is_by_count, by_count, found))
        rows = curve.real_cutoff(data, data.cell("Rows selected", selected_there, curve.count))
        position = curve.at(data, rows, "cutoff")
        in_data = position.select(curve.selection).placed(data, curve.count, "cutoff")
        binds = all_of(self._most < self.size, wanted >= self._most)
        is_limited = plan.cell("The budget or capacity holds it back", binds, TEXT, "is_limited")
        return CutoffPlace(search, position, in_data, own, selection, is_limited)

    def _rows_wanted(self, cell_group: CellGroup, passing: Expr) -> Expr:
        objective = self._objective
        at_share = floor(rounded(objective.inputs.depth_in_use * self.size, 6))
        at_share = cell_group.cell("Rows in the top share", at_share, WHOLE)
        if (threshold := objective.target.threshold) is not None and self._owns_threshold:
            count = float(self.listed.passing(np.array([threshold.value]))[0])
            counted = cell_group.cell("Rows that pass this run's threshold", Typed(count), WHOLE)
            passing = when(is_unchanged(threshold), counted, passing)
        return cell_group.cell(
            "Rows wanted", when(objective.by_depth, at_share, passing), WHOLE, "list_wanted"
        )

    def locate(self, cell_group: CellGroup, rows: Expr, name: str | None = None) -> Position:
        assert isinstance(self.running.rows, Column)
        return Position(self.running.rows, cell_group, rows, _LIST_ROUNDING, name, may_be_empty=True)

    def control_group(self, placement: CutoffPlace) -> Flags:
        """Return, for each row selected, best first, whether it is held back."""
        selected = round(placement.own_position.contacts.value)
        held_back = selected - round(placement.selection.rows.value)
        drawn = np.random.default_rng(SEED).choice(selected, held_back, replace=False)
        return np.isin(np.arange(selected), drawn)

    def expected_rates(self, ranks: Integers) -> Floats:
        """Return the rate to expect of the rows at these ranks, which count from 1.

        In an experiment that is the uplift, and without a label it is the amount per row.
        """
        running = self.running
        gained = running.responses if self._objective.is_labelled else running.amount
        assert gained is not None
        steps = np.searchsorted(running.rows.value, ranks)
        added, rows = (np.diff(each.value, prepend=0.0)[steps] for each in (gained, running.rows))
        return np.asarray(added / rows)

    def readouts(self, placement: CutoffPlace) -> Iterator[NamedFigure]:
        yield NamedFigure("list_size", "On the list", self.size, WHOLE, "This many could be ranked.")
        if self._objective.hold_back:
            selected = placement.own_position.contacts
            yield NamedFigure("selected", "Selected", selected, WHOLE, "This includes the control group.")
            note = "A random control group, in a file of its own."
            yield NamedFigure("held_back", "Held back", selected - placement.selection.rows, WHOLE, note)

    def cut(self, cell_group: CellGroup, placement: CutoffPlace, rule: Expr) -> RuleAndTies:
        curve, position = self._curve, placement.own_position
        selected, threshold = position.contacts, position.after(curve.counts.threshold)
        if self._rules is None:  # each step is one group
            tied = when(position.splits_a_step, position.across(self.running.rows), 0)
            tied = cell_group.cell("Rows that tie at the cutoff, if it splits them", tied, WHOLE, "tied_rows")
            return RuleAndTies(rule, threshold, tied, tied * position.share)
        # Only this run saw the list's own scores. After an edit, the rule gives a number of rows instead.
        scores, count = self.listed.scores, int(selected.value)
        score = scores[max(count - 1, 0)]
        ties = np.flatnonzero(scores == score)
        following = np.append(scores[ties[-1] + 1 : ties[-1] + 2], np.nan)[:1]
        is_as_run = cell_group.cell("The list is cut where it was", is_about(selected, count), TEXT)
        inside = cell_group.cell("It lies between two thresholds", position.splits_a_step, TEXT)
        exact, splits = all_of(inside, is_as_run), float(ties[-1] >= count > 0)
        by_count = say("{best} {rows}", best=self._objective.action.by_count, rows=WHOLE.spell(selected))
        own_rule = when(is_as_run, self._rules.at(np.array([score]), following)[0], by_count)
        own_score = cell_group.cell(
            "Last score selected in this run", Typed(float(score)), curve.counts.threshold.format
        )
        return RuleAndTies(
            when(inside, own_rule, rule),
            when(exact, own_score, threshold),
            when(exact, len(ties) * splits, 0),
            when(exact, (count - ties[0]) * splits, 0),
        )


def _expected(curve: ThresholdTable, slices: Tally, passing: Floats, suffix: str) -> Selection:
    """Return the list's running totals. Each row is credited with the rate of the data around its score."""
    sums = {measure: Constant(each) for measure, each in summed(steps_of(slices)).items()}
    smooth = Selection.of_counts(sums, curve.totals)
    contacts = np.append(0.0, np.nan_to_num(curve.contacts.value, nan=curve.totals.rows.value))
    has_rows = np.flatnonzero(np.diff(contacts) > 0)

    def expected(label: str, running: Expr, name: str, of_amount: bool = False) -> Column:
        steps = np.diff(np.interp(contacts, smooth.rows.value, running.value))[has_rows]
        rates = steps / np.diff(contacts)[has_rows]
        if curve.counts.are_groups and ARMS[0] in slices:  # A list can mix the groups differently.
            by_step = {key: np.diff(each.value, prepend=0.0) for key, each in curve.counts.running.items()}
            own = Measure(of_amount, is_uplift=True).per_row(dict.fromkeys(ARMS, np.zeros(1)) | by_step)
            rates = np.where(np.isnan(own[has_rows]), rates, own[has_rows])
        rates = np.interp(np.arange(len(contacts) - 1), has_rows, rates)
        content = Typed(np.cumsum(rates * np.diff(passing, prepend=0.0)))
        return Column(label, content, for_counts(content.value), name=name + suffix, on_page=False)

    return Selection(
        Column("Rows of the list", Typed(passing), WHOLE, name="step_listed" + suffix),
        expected("Positives to expect on the list", smooth.responses, "step_expected"),
        None
        if smooth.amount is None
        else expected("Amount to expect on the list", smooth.amount, "step_due", of_amount=True),
    )


# What to expect of the list, and what its control group can show

Z_POWER = 0.8416212335729143  # an effect this many standard errors past the limit is found in 80% of tests
_OUT_OF_DATE = (
    "The list was matched to the counts as they were run. Rerun the report before you use these figures."
)


def analyse(study: Study) -> Contribution:
    lead = study.lead
    if lead.listed is None:
        return Contribution()
    sentences, records = [study.chosen("The plan", lambda ranking: _plan(study, ranking))], []
    if study.objective.hold_back:
        detectable = {ranking: _detectable(ranking) for ranking in study.rankings}
        sentences.append(
            study.chosen("The control group", lambda ranking: _control(ranking, detectable[ranking]))
        )
        records = [
            Records("decision", each.keys, {"detectable_uplift": detectable[each]}) for each in detectable
        ]
    texts = [Sentence(each, media=EVERYWHERE) for each in sentences]
    if not isinstance(lead.same_data, Constant):
        texts.append(Sentence(when(lead.same_data, "", _OUT_OF_DATE), "warning"))
    return Contribution(records=records, findings=list(_list_differs(lead)), sentences=texts)


def _plan(study: Study, ranking: Ranking) -> Expr:
    cutoff, outcome, words = ranking.cutoff, ranking.curve.outcome, study.words
    acted_on = study.objective.action.acted_on(ranking.cutoff.selection)
    spent: Expr | str = ""
    if study.objective.prices.unit_cost is not None:
        spend = spend_on(study.objective, cutoff.selection.rows)
        spend = ranking.cell_group("The plan").figure("Spend", spend, ranking.money)
        spent = when(is_number(spend), joined(", for a spend of ", ranking.money.spell(spend)), "")
    source = "the list's own scores" if ranking.rules else "the groups that they are in"
    expect = say(
        "Given {source}, expect {gained} {noun} among them{spend}.",
        source=source if ranking.listed else "rows like those in the data, as the list lacks these scores",
        gained=WHOLE.spell(outcome.gained(acted_on)),
        noun=f"in extra {words.amount}" if outcome.extra and words.amount else outcome.extra + words.gained,
        spend=spent,
    )
    return when(acted_on.rows > 0, expect, "")


def _held_back(ranking: Ranking) -> Expr:
    return ranking.cutoff.placement.own_position.contacts - ranking.cutoff.selection.rows


def _detectable(ranking: Ranking) -> float:
    """Return the smallest difference in rate that a two-sided test at 5% finds in 80% of campaigns."""
    contacted, held_back = ranking.cutoff.selection.rows.value, _held_back(ranking).value
    rate = ranking.curve.outcome.positive_rate(ranking.cutoff.selection).value
    if not (held_back > 0 and contacted > 0 and rate < 1):
        return math.nan
    return (Z_95 + Z_POWER) * math.sqrt(rate * (1 - rate) * (1 / contacted + 1 / held_back))


def _control(ranking: Ranking, detectable: float) -> Expr:
    power = (
        f" With that many, only a difference of {ONE_DECIMAL.show(detectable * 100)} percentage "
        "points or more is likely to show."
    )
    return joined(
        say(
            "Another {held} are held back at random as a control group.",
            held=WHOLE.spell(_held_back(ranking)),
        ),
        when(ranking.same_decision, power, "") if math.isfinite(detectable) else "",
    )


def _list_differs(ranking: Ranking) -> Iterator[LiveFinding]:
    """Warn if the cutoff takes a very different share of the list than of the data."""
    cutoff, objective = ranking.cutoff, ranking.objective
    of_data = float(cutoff.depth.value)
    of_list = float((cutoff.placement.own_position.contacts / cutoff.selection.whole.rows).value)
    is_by_count = objective.by_depth.value or cutoff.is_limited.value
    if not is_by_count and abs(of_list - of_data) > 0.1 and not of_data / 2 < of_list < of_data * 2:
        text = (
            f"{show_share(of_list)} of the list passes, against {show_share(of_data)} of the data. "
            "Check that both were scored by the same model."
        )
        yield LiveFinding(Finding("list_differs", "warning", text), ranking.same_decision)
