"""This module finds what the cutoff selects in each segment or period, wherever an edit moves it."""

from functools import cached_property

import numpy as np

from reportgen.analysis.shared.breakdown import Breakdown, measure_label
from reportgen.counting.hull import earnings_of, upper_hull
from reportgen.counting.tally import NEGATIVE_AMOUNT, NEGATIVES, POSITIVES
from reportgen.formulas.cells import Cell, Column
from reportgen.formulas.expression import UNDEFINED, Expr
from reportgen.formulas.formats import PRECISE, TEXT, WHOLE, for_counts
from reportgen.formulas.functions import (
    absolute,
    all_of,
    count_below,
    greater,
    lesser,
    total_at,
    when,
)
from reportgen.report.records import Records
from reportgen.sample import Floats, Integers
from reportgen.workings.ranking import Ranking
from reportgen.workings.selection import Selection
from reportgen.workings.study import Study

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
    """Order the values so that any first few are spread over the whole."""
    return list(rows[np.argsort(np.arange(len(rows)) * GOLDEN % 1)].tolist())


class PartsAtCutoff:
    """Each part is counted at some thresholds. Between two, its counts follow those of the whole."""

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
