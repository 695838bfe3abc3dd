"""What segments and periods share: one model's ranking within each value of a column."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.analysis.overview.key_figures import ranking_figures
from reportgen.analysis.shared.contribution import interval_columns, labels
from reportgen.counting.resampling import percentile_interval, redraw
from reportgen.counting.source import Counted, Facet
from reportgen.counting.tally import NEGATIVES, POSITIVES, ByClass, Sums
from reportgen.counting.thinning import Request
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import LIFT, STATISTIC, TEXT, WHOLE, for_counts, for_rates
from reportgen.formulas.functions import all_of, fixed
from reportgen.report.records import Records
from reportgen.sample import Floats
from reportgen.workings.confusion import cumulative_lift
from reportgen.workings.cutting import Cutter
from reportgen.workings.inputs import same_counts
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study
from reportgen.workings.totals import Totals, constant_totals
from reportgen.workings.words import capital

NOT_ESTIMABLE = "not estimable"
PART_ROWS = 60


def totals_within(ranking: Ranking, counted: ByClass) -> Totals:
    """Every part takes the class weights of the whole."""
    return constant_totals(counted, (Constant(ranking.weights.positive), Constant(ranking.weights.negative)))


@dataclass(frozen=True)
class TopLift:
    lift: float
    low: float
    high: float
    variance: float


def top_lift(counted: Counted | None, ranking: Ranking, top: Callable[[Expr], float]) -> TopLift:
    if counted is None or not all(counted.tally.totals):
        return TopLift(np.nan, np.nan, np.nan, np.nan)
    tally, weights = counted.tally, ranking.weights
    rows = totals_within(ranking, tally.totals).rows
    edge = np.array([top(rows)])
    depth = edge / rows.value
    gain = tally.between(POSITIVES, edge, weights)[0] / tally.total(POSITIVES)
    draws = redraw(counted.slices, weights)
    drawn = cumulative_lift(Constant(draws.share_at(draws.responses, depth)), Constant(depth)).value
    low, high = np.ravel(percentile_interval(drawn))
    return TopLift(
        cumulative_lift(Constant(gain), Constant(depth[0])).value, low, high, float(np.nanvar(drawn))
    )


class Breakdown:
    """The columns that start a segment or period table.

    `top` says how many of a part's rows its lift is taken over. `values` may name parts with no labelled row.
    """

    def __init__(
        self,
        study: Study,
        ranking: Ranking,
        facet: Facet,
        top: Callable[[Expr], float],
        *,
        cutter: Cutter | None = None,
        thresholds: Sequence[float] = (),
        values: Sequence[str] | None = None,
    ) -> None:
        def plan(counted: Sums) -> Request:
            rows = totals_within(ranking, ByClass.of(counted)).rows
            edges = np.empty(0) if cutter is None else cutter.positions(rows)
            return Request(PART_ROWS, ranking.weights, np.append(edges, top(rows)), np.array(thresholds))

        found = study.source.rank_parts(ranking.number, ranking.split, facet, plan)
        self.ranking, self.facet, self._top = ranking, facet, top
        self.values = list(found if values is None else values)
        self.counted_parts = [found.get(value) for value in self.values]
        self.topic = ranking.topic(f"Counts by {facet}")
        self.name = labels(facet.capitalize(), self.values)
        self._count()

    def _count(self) -> None:
        topic, totals = self.topic, self.ranking.curve.totals
        self._number = topic.typed("No.", np.arange(1.0, len(self.values) + 1), WHOLE)
        counted = np.array(
            [(0, 0) if each is None else each.tally.totals for each in self.counted_parts], dtype=float
        )
        count = for_counts(counted * self.ranking.weights)
        self._typed = [
            topic.typed(f"{name} counted", each, count)
            for name, each in zip(("Positives", "Negatives"), counted.T, strict=True)
        ]
        self.positives = Column(
            capital(self.ranking.words.positives), totals.weighted(POSITIVES, self._typed[0]), count
        )
        self.rows = Column(
            capital(self.ranking.words.rows),
            self.positives + totals.weighted(NEGATIVES, self._typed[1]),
            count,
        )
        self.base_rate = Column("Base rate", self.positives / self.rows, for_rates(totals.base_rate.value))
        self.same_counts = all_of(self.ranking.same_counts, same_counts(topic, self._number, self._typed))
        self.same_data: Expr = topic.cell(
            "Nothing under these is edited", all_of(self.same_counts, self.ranking.same_data), TEXT
        )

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
    def lifts(self) -> list[TopLift]:
        return [top_lift(counted, self.ranking, self._top) for counted in self.counted_parts]

    @cached_property
    def auc(self) -> tuple[Column, Column, Column]:
        format, figures = STATISTIC.saying(NOT_ESTIMABLE), self.figures
        bounds = interval_columns(None, (figures["auc_low"], figures["auc_high"]), self.same_data, STATISTIC)
        return Column("AUC", fixed(figures["auc"], self.same_data), format), *bounds

    def lift(self, title: str, key: str) -> tuple[Column, Column, Column]:
        value, low, high = np.array([(each.lift, each.low, each.high) for each in self.lifts]).T
        column = Column(title, fixed(value, self.same_data), LIFT.saying(NOT_ESTIMABLE), key, shading="bar")
        return column, *interval_columns(key, (low, high), self.same_data, LIFT)

    def records(self, table: str) -> Records:
        return Records(table, self.ranking.keys, {self.facet: self.values, **self.figures})
