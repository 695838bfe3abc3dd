"""Breaks a ranking and its cutoff down by the values of a column. Segments and periods both use it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from reportgen.core.counting import TallyAndStatistics
from reportgen.core.inputs import capital
from reportgen.core.ranking import Ranking
from reportgen.core.resampling import percentile_interval, redraw
from reportgen.core.sources import Facet
from reportgen.core.study import Study
from reportgen.core.tally import NEGATIVE_AMOUNT, NEGATIVES, POSITIVES, ByClass
from reportgen.core.thinning import earnings_of, upper_hull
from reportgen.core.thresholds import Selection, Totals, constant_totals, cumulative_lift
from reportgen.dataset import Floats, Integers
from reportgen.features.columns import adjustment_note, interval_columns, labels, whiskers
from reportgen.features.summary.sheets import ranking_figures
from reportgen.formulas.cells import Cell, CellGroup, Column
from reportgen.formulas.expression import UNDEFINED, Constant, Expr, Typed
from reportgen.formulas.formats import (
    LIFT,
    ONE_DECIMAL,
    PERCENT,
    PRECISE,
    STATISTIC,
    TEXT,
    WHOLE,
    Format,
    for_counts,
    for_rates,
)
from reportgen.formulas.functions import (
    absolute,
    all_of,
    count_below,
    greater,
    lesser,
    ratio,
    statistic,
    total,
    total_at,
    when,
)
from reportgen.formulas.text import joined, plain, say
from reportgen.report.blocks import Axis, Chart, Records, Sentence, Series, Style, remark

# This part ranks the rows within each segment or period.

NOT_ESTIMABLE = "not estimable"
PART_ROWS = 60
Top = Callable[[Expr], float]  # from a part's rows, how many of them its lift is taken over


def totals_within(ranking: Ranking, counted: ByClass) -> Totals:
    """Return a part's totals, with the class weights of the whole."""
    return constant_totals(counted, (Constant(ranking.weights.positive), Constant(ranking.weights.negative)))


def top_lift(counted: TallyAndStatistics | None, ranking: Ranking, top: Top) -> tuple[float, float, float]:
    """Return the lift of a part's top rows, and the two ends of its interval."""
    if counted is None or not all(counted.tally.totals):
        return np.nan, np.nan, np.nan
    tally, weights = counted.tally, ranking.weights
    rows = totals_within(ranking, tally.totals).rows
    edge = np.array([top(rows)])
    depth = edge / rows.value
    gain = tally.between(POSITIVES, edge, weights)[0] / tally.total(POSITIVES)
    draws = redraw(counted.slices, weights)
    drawn = cumulative_lift(Constant(draws.share_at(draws.responses, depth)), Constant(depth)).value
    low, high = np.ravel(percentile_interval(drawn))
    return cumulative_lift(Constant(gain), Constant(depth[0])).value, low, high


class Breakdown:
    """These columns start a segment or period table. A part with no outcomes has None for its counts."""

    def __init__(
        self,
        ranking: Ranking,
        facet: Facet,
        values: Sequence[str],
        counted: Sequence[TallyAndStatistics | None],
        top: Top,
    ) -> None:
        self.ranking, self.facet, self.values, self.counted_parts, self._top = (
            ranking,
            facet,
            values,
            counted,
            top,
        )
        self.cell_group = cell_group = CellGroup(f"Each {facet} at the cutoff", ranking.suffix, ranking.name)
        self.name = labels(facet.capitalize(), values)
        self.number = cell_group.numbers("No.", len(values), f"{facet}_no")
        self.sums = {
            measure: np.array([each.tally.total(measure) if each else 0.0 for each in counted])
            for measure in ranking.curve.counts.running
        }
        typed = {
            measure: cell_group.typed(f"{measure_label(measure)} counted", sums, for_counts(sums))
            for measure, sums in self.sums.items()
        }
        totals, words = ranking.curve.totals, ranking.words
        whole = Selection.of_counts(typed, totals)
        count = for_counts(whole.rows.value, whole.responses.value)
        self.whole = whole.placed(
            replace(cell_group, whose=f"all{cell_group.whose and ', '}{cell_group.whose}"), count
        )
        self.same_counts, self.same_data = ranking.same_counts, ranking.same_data
        self.rows = Column(capital(words.rows), statistic(whole.rows, self.same_data), count)
        self.positives = Column(capital(words.positives), statistic(whole.responses, self.same_data), count)
        self.base_rate = Column("Overall rate", self.positives / self.rows, for_rates(totals.base_rate.value))

    def name_again(self) -> Column:
        return Column(self.name.label, Typed(self.name.value), self.name.format)

    @cached_property
    def figures(self) -> dict[str, Floats]:
        rows = [
            each and ranking_figures(each, totals_within(self.ranking, each.tally.totals))
            for each in self.counted_parts
        ]
        names = next(row for row in rows if row)
        missing = {name: 0.0 if name in ("rows", "positives") else np.nan for name in names}
        return {name: np.array([(row or missing)[name] for row in rows]) for name in names}

    @cached_property
    def lifts(self) -> Floats:
        """Return each part's lift, and the two ends of its interval."""
        return np.transpose([top_lift(counted, self.ranking, self._top) for counted in self.counted_parts])

    @cached_property
    def auc(self) -> tuple[Column, Column, Column]:
        format, figures = STATISTIC.saying(NOT_ESTIMABLE), self.figures
        bounds = interval_columns(
            None, (figures["auc_low"], figures["auc_high"]), self.same_counts, STATISTIC
        )
        return Column("AUC", statistic(figures["auc"], self.same_counts), format), *bounds

    def lift(self, title: str, key: str) -> tuple[Column, Column, Column]:
        value, *interval = self.lifts
        column = Column(
            title, statistic(value, self.same_data), LIFT.saying(NOT_ESTIMABLE), key, shading="bar"
        )
        return column, *interval_columns(key, interval, self.same_data, LIFT)

    def records(self, table: str) -> Records:
        return Records(table, self.ranking.keys, {self.facet: list(self.values), **self.figures})


def measure_label(measure: str) -> str:
    return measure.replace("_", " ").capitalize()


# This part draws a figure in each segment or period, with a series for each model.

LONGEST_NAME = 20
MOST_SERIES = 4
Figure = tuple[Column, Column, Column]  # with its interval


def auc_by_part(title: str, breakdowns: Sequence[Breakdown], style: Style) -> list[Chart]:
    figures = [breakdown.auc for breakdown in breakdowns]
    lowest = min(np.nanmin(np.append(low.value, 0.5)) for _, low, _ in figures)
    return _by_part(
        title,
        breakdowns,
        figures,
        style,
        Axis("AUC (0.5 is random, 1 is perfect)", ONE_DECIMAL, np.floor(lowest * 10) / 10, 1),
    )


def lift_by_part(
    title: str, breakdowns: Sequence[Breakdown], figures: Sequence[Figure], style: Style
) -> list[Chart]:
    return _by_part(title, breakdowns, figures, style, Axis(figures[0][0].label, ONE_DECIMAL, 0))


def at_cutoff_by_part(title: str, breakdown: Breakdown, figure: Column, style: Style) -> list[Chart]:
    shown = np.flatnonzero(np.isfinite(figure.value)).tolist()
    if not shown:
        return []
    cell_group = CellGroup(title)
    names = cell_group.typed(breakdown.name.label, _shortened([breakdown.values[row] for row in shown]), TEXT)
    values = cell_group.column(
        figure.label,
        total_at(figure, cell_group.typed("Its number", np.add(shown, 1.0), WHOLE)),
        figure.format,
    )
    if figure.format.percent:
        axis = Axis(figure.label, for_rates(values.value.max()), 0)
    else:  # a floor hides a loss that an edit brings, but without one, similar bars start far above 0
        axis = Axis(
            figure.label, figure.format, 0 if values.value.min() > 0.75 * values.value.max() else None
        )
    return [figure_by_part(title, names, values, axis, style)]


def figure_by_part(title: str, names: Column, values: Column, axis: Axis, style: Style) -> Chart:
    series = Series(values.label, names, values, style)
    return Chart(title, f"{title}.", Axis(names.label, TEXT), axis, (series,), by_category=True)


def _shortened(names: list[str]) -> list[str]:
    """Shorten long names by dropping the words that they all start or end with."""
    if len(names) > 1 and max(map(len, names)) > LONGEST_NAME:
        words = [name.split() for name in names]
        for end in (0, -1):
            while all(len(each) > 1 and each[end] == words[0][end] for each in words):
                for each in words:
                    del each[end]
        names = [" ".join(each) for each in words]
    return [plain(name, LONGEST_NAME) for name in names]


def _by_part(
    title: str, breakdowns: Sequence[Breakdown], figures: Sequence[Figure], style: Style, axis: Axis
) -> list[Chart]:
    """Draw the segments or periods that have a figure. The others are left off, because a spreadsheet
    would draw them as zero.
    """
    breakdowns, figures = breakdowns[:MOST_SERIES], figures[:MOST_SERIES]
    first = breakdowns[0]
    shown = np.flatnonzero(np.all([np.isfinite(figure[0].value) for figure in figures], axis=0)).tolist()
    if not shown:
        return []
    cell_group = CellGroup(title)
    names = cell_group.typed(first.name.label, _shortened([first.values[row] for row in shown]), TEXT)
    series = []
    for colour, (breakdown, (figure, low, high)) in enumerate(zip(breakdowns, figures, strict=True)):
        name = breakdown.ranking.model_name if len(breakdowns) > 1 else figure.label
        values = cell_group.column(name, statistic(figure.value[shown], breakdown.same_data), figure.format)
        reach = whiskers(values, (low.value[shown], high.value[shown]), breakdown.same_data)
        series.append(Series(name, names, values, style, colour, reach))
    return [
        Chart(
            title,
            f"{title}, with 95% intervals.",
            Axis(first.name.label, TEXT),
            axis,
            tuple(series),
            by_category=True,
        )
    ]


# This part finds what the cutoff selects in each segment or period, wherever an edit moves it.

MOST_COUNTS = 6000  # for all parts and models together, which keeps the workbook light
MOST_ROWS, LEAST_ROWS = 400, 3
GOLDEN = (5**0.5 - 1) / 2


def rows_to_count_at(study: Study, ranking: Ranking, parts: int = 1) -> Integers:
    """Choose the thresholds to count each part at: this run's cutoff, the best for other prices, then the
    rest. The more parts there are, the fewer are taken from the start of that list.
    """
    tally, weights = ranking.tally, ranking.weights
    cutoff = int(tally.locate(ranking.cutoff.rows.value, weights)[0])
    hulls = np.unique(
        np.concatenate(
            [upper_hull(tally.contacts(weights), earned) for earned in earnings_of(tally, weights)]
        )
    )
    wanted = [len(tally) - 1, cutoff, max(cutoff - 1, 0), *_evenly(hulls), *_evenly(np.arange(len(tally)))]
    room = MOST_COUNTS // (parts * len(ranking.curve.counts.running) * len(study.rankings))
    return np.array(list(dict.fromkeys(wanted))[: min(max(room, LEAST_ROWS), MOST_ROWS)])


def _evenly(rows: Integers) -> list[int]:
    """Order the values so that the first few, however many are taken, cover the whole range evenly."""
    return list(rows[np.argsort(np.arange(len(rows)) * GOLDEN % 1)].tolist())


class PartsAtCutoff:
    """This holds what the cutoff selects in each segment or period.

    Each part is counted at only some thresholds. Between two of them, its counts are taken to rise in
    proportion to those of the whole data.
    """

    def __init__(self, study: Study, breakdown: Breakdown) -> None:
        self.breakdown, self._ranking = breakdown, breakdown.ranking
        self._rows = np.sort(rows_to_count_at(study, self._ranking, len(breakdown.values)))
        self._cell_group = cell_group = self._ranking.cell_group(
            f"Finding the cutoff in each {breakdown.facet}"
        )
        self._counts = {measure: self._counted(measure) for measure in breakdown.sums}
        pooled = {
            measure: cell_group.typed(
                f"All {measure} so far", counts := self._counts[measure].sum(axis=0), for_counts(counts)
            )
            for measure in (POSITIVES, NEGATIVES)
        }
        self._pooled = Selection.of_counts(pooled, self._ranking.curve.totals).placed(
            cell_group, self._ranking.curve.count
        )
        self._pooled_negatives = cell_group.figure(
            "Negatives",
            self._ranking.curve.totals.weighted(NEGATIVES, pooled[NEGATIVES]),
            self._ranking.curve.count,
        )
        before = greater(
            1, count_below(self._pooled.rows, self._ranking.cutoff.rows - self._ranking.curve.totals.rounding)
        )
        self._row = cell_group.cell(
            "Row before the cutoff", lesser(before, len(self._rows)), WHOLE, "row_before"
        )

    def _counted(self, measure: str) -> Floats:
        """Return each part's running totals, starting from zero."""
        thresholds = self._ranking.tally.scores[self._rows]
        nothing = np.zeros(len(thresholds))
        parts = [
            each.tally.at(measure, thresholds) if each else nothing for each in self.breakdown.counted_parts
        ]
        return np.pad(np.array(parts), ((0, 0), (1, 0)))

    def _share(self, label: str, running: Expr, at_cutoff: Expr) -> Cell:
        """Return how far the cutoff lies into the next step, measured in positives, negatives or rows."""
        cell_group, count = self._cell_group, self._ranking.curve.count
        before = cell_group.cell(f"{label.capitalize()} before", total_at(running, self._row), count)
        added = cell_group.cell(
            f"{label.capitalize()} in the next step",
            total_at(running, self._row + 1) - before,
            count,
            f"{label}_added",
        )
        taken = cell_group.figure(
            f"{label.capitalize()} taken of those", at_cutoff - before, count, f"{label}_taken"
        )
        # A step with none of them differs from 0 only by rounding, which each program does in its own way.
        share = when(added > self._ranking.curve.totals.rounding, taken / added, 0)
        return cell_group.cell(f"Share taken of its {label}", share, PRECISE, f"{label}_part")

    @cached_property
    def selection(self) -> Selection:
        breakdown, in_data, cell_group = (
            self.breakdown,
            self._ranking.cutoff.in_data,
            self.breakdown.cell_group,
        )
        positives = self._share("positives", self._pooled.responses, in_data.responses)
        negatives = self._share("negatives", self._pooled_negatives, in_data.others)
        # One long table holds each part's running totals, part after part.
        steps = self._counts[POSITIVES].shape[1]
        long = self._ranking.cell_group(f"Running totals of each {breakdown.facet}, {steps} rows for each")
        row = cell_group.column(
            "Row of its running totals", (breakdown.number - 1) * steps + self._row, WHOLE
        )

        def at_cutoff(measure: str, counts: Floats) -> Column:
            share, label = (
                negatives if measure in (NEGATIVES, NEGATIVE_AMOUNT) else positives,
                measure_label(measure),
            )
            running = long.typed(
                f"{label} so far", counts.ravel(), for_counts(counts), f"{breakdown.facet}_{measure}"
            )
            before = cell_group.column(f"{label} before", total_at(running, row), running.format)
            return cell_group.column(
                f"{label} selected", before + share * (total_at(running, row + 1) - before), running.format
            )

        counted = {measure: at_cutoff(measure, counts) for measure, counts in self._counts.items()}
        selection = Selection.of_counts(counted, self._ranking.curve.totals)
        return selection.placed(cell_group, self._ranking.curve.count).within(breakdown.whole)

    @cached_property
    def is_interpolated(self) -> Expr:
        tally = self._ranking.tally
        has_gap = tally.take(self._rows).merged
        has_gap[0] = self._rows[0] > 0
        gaps = self._cell_group.typed("Covers several scores", np.append(0, has_gap), WHOLE)
        share = self._share("rows", self._pooled.rows, self._ranking.cutoff.rows)
        is_between = all_of(total_at(gaps, self._row + 1) > 0, absolute(share - 0.5) < 0.5 - 1e-7)
        return self._cell_group.cell("The cutoff lies between two of these rows", is_between, TEXT)

    def records(self, table: str) -> Records:
        top, objective = self.selection, self._ranking.objective
        figures = {
            "selected": top.rows,
            "selected_positives": top.responses,
            "selected_rate": top.rate,
            "selected_depth": top.depth,
            "selected_gain": top.responses / top.whole.responses,
            "selected_cumulative_lift": top.rate / top.whole.rate,
            "profit": when(top.whole.rows > 0, objective.profit(top), UNDEFINED),
        }
        if objective.action.rule_names_the_rest:
            figures |= {"approved": top.rest.rows, "approval_rate": top.rest.depth, "bad_rate": top.rest.rate}
        return Records(table, self._ranking.keys, {key: figure.value for key, figure in figures.items()})


# This part builds the table of segments or periods at the cutoff, for whichever ranking is picked.

INTERPOLATED = " These figures are estimates for your new cutoff. Rerun the report for exact ones."


def _amount(selection: Selection) -> Expr:
    assert selection.amount is not None
    return selection.amount


class CutoffTable:
    def __init__(self, study: Study, parts: Mapping[Ranking, PartsAtCutoff]) -> None:
        self._study, self._parts, self.lead = study, parts, parts[study.lead].breakdown
        action, words, rate = study.objective.action, study.words, self.lead.base_rate.format
        count = for_counts(parts[study.lead].selection.rows.value)
        cell_group = CellGroup(self.lead.cell_group.title, whose="picked")

        def chosen(label: str, figure: Callable[[Selection], Expr]) -> Expr:
            return cell_group.figure(
                label, study.chosen(label, lambda ranking: figure(parts[ranking].selection), count), count
            )

        def picked(label: str, of: Callable[[Selection], Selection]) -> Selection:
            has_amount = self.lead.whole.amount is not None
            return Selection(
                chosen(f"{label} rows", lambda top: of(top).rows),
                chosen(f"{label} positives", lambda top: of(top).responses),
                chosen(f"{label} amount", lambda top: _amount(of(top))) if has_amount else None,
            )

        top = picked("Selected", lambda top: top).within(picked("All", lambda top: top.whole))
        acted_on, workings = action.acted_on(top), CellGroup(cell_group.title)
        self.same_counts = study.lead.same_counts

        def column(label: str, figure: Expr, format: Format) -> Column:
            """Each figure is worked out on Workings, beside the counts that it needs."""
            known = (
                figure if np.all(top.whole.rows.value > 0) else when(top.whole.rows > 0, figure, UNDEFINED)
            )
            return Column(label, workings.figure(label, known, format), format)

        self.name = Column(self.lead.name.label, statistic(self.lead.name, self.same_counts), TEXT)
        self.rows = column(action.acted, acted_on.rows, count)
        self.share = column(
            "Share approved" if action.rule_names_the_rest else f"Share of its {words.rows}",
            acted_on.depth,
            PERCENT,
        )
        self.positives = column(f"{capital(words.positives)} among them", acted_on.responses, count)
        self.rate = column(action.rate_name, ratio(acted_on.responses, acted_on.rows), rate)
        self.all_rows = column(capital(words.rows), top.whole.rows, self.lead.rows.format)
        self.base_rate = column("Overall rate", top.whole.rate, rate)
        gain = ratio(top.responses, top.whole.responses)
        self.gain = column(f"Share of its {words.positives} {action.reached}", gain, PERCENT)
        self.profit = column(
            capital(action.earning),
            study.objective.if_priced(study.objective.prices.profit(top, workings)),
            study.lead.money,
        )

    @property
    def columns(self) -> tuple[Column, ...]:
        """Return the columns that the tables of segments and of periods start with."""
        return self.name, self.all_rows, self.base_rate, self.rows, self.share, self.positives, self.rate

    @property
    def totals(self) -> dict[Column, Expr]:
        sums = {column: total(column) for column in (self.rows, self.positives)}
        sums |= {
            self.rate: sums[self.positives] / sums[self.rows],
            self.profit: self._study.objective.if_priced(total(self.profit)),
        }
        return sums

    @property
    def remark(self) -> Sentence:
        study = self._study

        def text(ranking: Ranking) -> Expr:
            return say(
                "The same cutoff{name} is used for all of them{rule}.{between}{adjusted}",
                name=f" of {ranking.model_name}" if len(study.rankings) > 1 else "",
                rule=joined(" (", ranking.cutoff_rule.rule, ")") if study.groups is None else "",
                adjusted=adjustment_note(ranking),
                between=when(self._parts[ranking].is_interpolated, INTERPOLATED, ""),
            )

        return remark(study.chosen(f"The cutoff of each {self.lead.facet}", text))
