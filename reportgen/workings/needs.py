"""This module gathers what must stay exact when a ranking's threshold table is thinned."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.counting.request import PayoffSearch, Request
from reportgen.counting.tally import AMOUNT, ARMS, EXTRA_AMOUNT, EXTRA_RESPONSES, ByClass, Sums
from reportgen.formulas.cells import Cell
from reportgen.formulas.expression import Expr
from reportgen.workings.cutting import Binning
from reportgen.workings.decision.objective import Objective
from reportgen.workings.decision.optimism import SLICES
from reportgen.workings.selection import Level, as_linear
from reportgen.workings.totals import constant_totals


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
