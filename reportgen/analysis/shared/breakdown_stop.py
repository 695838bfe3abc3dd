"""What the report's one stop selects in each segment or period, wherever an edit moves it."""

from functools import cached_property

import numpy as np

from reportgen.analysis.shared.breakdown import Breakdown, measure_label
from reportgen.counting.hull import earnings_of, upper_hull
from reportgen.counting.tally import NEGATIVE_AMOUNT, NEGATIVES, POSITIVES, REACH
from reportgen.formulas.cells import Cell, Column
from reportgen.formulas.expression import UNDEFINED, Expr, Stack
from reportgen.formulas.formats import PRECISE, WHOLE, for_counts
from reportgen.formulas.functions import (
    absolute,
    all_of,
    count_below,
    greater,
    lesser,
    look_up,
    or_else,
    when,
)
from reportgen.formulas.text import plain
from reportgen.report.records import Records
from reportgen.sample import Floats, Integers
from reportgen.workings.ranking import Ranking
from reportgen.workings.selection import Level, Selection
from reportgen.workings.study import Study

MOST_COUNTS = 6000  # for all parts and models together, which keeps the workbook light
MOST_ROWS, LEAST_ROWS = 400, 3
PARTS_PER_TABLE = 12
GOLDEN = (5**0.5 - 1) / 2


def rows_to_count_at(study: Study, ranking: Ranking, parts: int = 1) -> Integers:
    """Rows of the ranking's tally: this run's stop, then the best stops for other prices, then the rest.

    For more parts there are fewer, and they are the first of the same list.
    """
    tally, weights = ranking.tally, ranking.weights
    stop = int(tally.locate(ranking.stop.rows.value, weights)[0])
    hulls = np.unique(
        np.concatenate(
            [upper_hull(tally.contacts(weights), earned) for earned in earnings_of(tally, weights)]
        )
    )
    wanted = [len(tally) - 1, stop, max(stop - 1, 0), *_evenly(hulls), *_evenly(np.arange(len(tally)))]
    room = MOST_COUNTS // (parts * len(ranking.curve.counts.running) * len(study.rankings))
    return np.array(list(dict.fromkeys(wanted))[: min(max(room, LEAST_ROWS), MOST_ROWS)])


def _evenly(rows: Integers) -> list[int]:
    """In an order of which any first few are spread over the whole."""
    return list(rows[np.argsort(np.arange(len(rows)) * GOLDEN % 1)].tolist())


class PartsAtStop:
    """Each part is counted at some thresholds. Between two, its counts follow those of the whole."""

    def __init__(self, study: Study, breakdown: Breakdown) -> None:
        self.breakdown, self._ranking = breakdown, breakdown.ranking
        self._rows = np.sort(rows_to_count_at(study, self._ranking, len(breakdown.values)))
        self._topic = topic = self._ranking.topic(f"The stop by {breakdown.facet}")
        self._counts = {measure: self._counted(measure) for measure in breakdown.sums}
        pooled = {
            measure: topic.typed(
                f"All {measure} so far", counts := self._counts[measure].sum(axis=0), for_counts(counts)
            )
            for measure in (POSITIVES, NEGATIVES)
        }
        self._pooled = Selection.of_counts(pooled, self._ranking.curve.totals).placed(
            topic.column, self._ranking.curve.count
        )
        before = greater(1, count_below(self._pooled.rows, self._ranking.stop.rows * (1 - REACH)))
        self._row = topic.cell("Row before the stop", lesser(before, len(self._rows)), WHOLE)

    def _counted(self, measure: str) -> Floats:
        """A row for each part, running from the origin."""
        thresholds = self._ranking.tally.scores[self._rows]
        nothing = np.zeros(len(thresholds))
        parts = [
            each.tally.at(measure, thresholds) if each else nothing for each in self.breakdown.counted_parts
        ]
        return np.pad(np.array(parts), ((0, 0), (1, 0)))

    def _share(self, label: str, figure: Level) -> Cell:
        before = figure(self._pooled.each(lambda column: look_up(column, self._row)))
        after = figure(self._pooled.each(lambda column: look_up(column, self._row + 1)))
        share = or_else((figure(self._ranking.stop.in_data) - before) / (after - before), 0)
        # A step with none of them differs from 0 only by rounding, which each program does in its own way.
        share = when(after - before > after * 1e-12, share, 0)
        return self._topic.cell(f"Share of the next step's {label}", share, PRECISE)

    @cached_property
    def selection(self) -> Selection:
        breakdown = self.breakdown
        positives = self._share("positives", lambda top: top.responses)
        negatives = self._share("negatives", lambda top: top.others)

        def at_stop(measure: str, counts: Floats) -> Column:
            share, label = (
                negatives if measure in (NEGATIVES, NEGATIVE_AMOUNT) else positives,
                measure_label(measure),
            )
            figures = []
            for part, (name, running) in enumerate(zip(breakdown.values, counts, strict=True)):
                title = f"{label} so far by {breakdown.facet}, table {part // PARTS_PER_TABLE + 1}"
                column = self._ranking.topic(title).typed(plain(name, 24), running, for_counts(running))
                before, after = look_up(column, self._row), look_up(column, self._row + 1)
                figures.append(before + share * (after - before))
            return breakdown.topic.column(f"{label} at the stop", Stack(figures), for_counts(counts))

        counted = {measure: at_stop(measure, counts) for measure, counts in self._counts.items()}
        return Selection.of_counts(counted, self._ranking.curve.totals).within(breakdown.whole)

    @cached_property
    def is_interpolated(self) -> Expr:
        tally = self._ranking.tally
        has_gap = tally.take(self._rows).merged
        has_gap[0] = self._rows[0] > 0
        gaps = self._topic.typed("Several scores", np.append(0, has_gap), WHOLE)
        share = self._share("rows", lambda top: top.rows)
        return all_of(look_up(gaps, self._row + 1) > 0, absolute(share - 0.5) < 0.5 - 1e-7)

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
