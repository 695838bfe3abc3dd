"""This module ranks the rows within each segment or period."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from reportgen.analysis.overview.key_figures import ranking_figures
from reportgen.analysis.shared.columns import interval_columns, labels
from reportgen.counting.resampling import percentile_interval, redraw
from reportgen.counting.source import Facet, TallyAndStatistics
from reportgen.counting.tally import POSITIVES, ByClass
from reportgen.formulas.cells import CellGroup, Column
from reportgen.formulas.expression import Constant, Expr, Typed
from reportgen.formulas.formats import LIFT, STATISTIC, for_counts, for_rates
from reportgen.formulas.functions import statistic
from reportgen.report.records import Records
from reportgen.sample import Floats
from reportgen.workings.confusion import cumulative_lift
from reportgen.workings.ranking import Ranking
from reportgen.workings.selection import Selection
from reportgen.workings.totals import Totals, constant_totals
from reportgen.workings.words import capital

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
    """These columns start a segment or period table. A part with no outcomes is counted as None."""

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
