"""How much of a best profit comes from having picked the stop on the very rows that measure it."""

from functools import reduce
from operator import add

import numpy as np

from reportgen.counting.folds import held_out_sums
from reportgen.counting.tally import REACH, Tally, distinct
from reportgen.counting.thinning import spread
from reportgen.formulas.cells import Cell, Column, Topic
from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import WHOLE, for_counts
from reportgen.formulas.functions import all_of, greater, largest, last, lesser, look_up, not_, smallest, when
from reportgen.workings.counts import LABELS
from reportgen.workings.decision.stop import Stop
from reportgen.workings.selection import Selection, summed

# Among the resampling slices. They lie at fixed depths: thresholds kept for being good would flatter too.
SLICES = 150
CUTS = spread(SLICES)[np.r_[0:10, 11:30:2, 33:SLICES:4]]


def optimism(stop: Stop, slices: Tally, topic: Topic) -> Cell:
    """The best profit among some cuts, less what four folds' best cut earns in the fifth, summed."""
    curve, objective, search = stop.curve, stop.objective, stop.search
    weights = curve.totals.class_weights
    if len(slices) > len(CUTS):
        slices = slices.take(distinct(slices.locate(CUTS * slices.contacts(weights)[-1], weights)))
    steps = topic.typed("Cut", np.arange(len(slices) + 1.0), WHOLE)
    folds = []
    for number, sums in enumerate(held_out_sums(slices), 1):
        counted = {
            measure: topic.typed(f"{LABELS[measure]}, fold {number}", running, for_counts(running))
            for measure, running in summed(sums).items()
        }
        selection = Selection.of_counts(counted, curve.totals)
        folds.append(
            selection.within(Selection.of_counts({k: last(v) for k, v in counted.items()}, curve.totals))
        )
    profits = [
        topic.column(f"Profit, fold {number}", objective.profit(fold), stop.money)
        for number, fold in enumerate(folds, 1)
    ]
    rows = topic.column("Rows", reduce(add, (fold.rows for fold in folds)), curve.count)
    overall = topic.column("Profit", objective.if_priced(reduce(add, profits)), stop.money)
    first = topic.cell("Fewest rows allowed", smallest(curve.contacts, search.allowed), curve.count)
    final = topic.cell("Most rows allowed", largest(curve.contacts, search.allowed), curve.count)
    deepest = when(stop.is_limited, stop.audience.rows_allowed, final)
    allowed = (rows >= first * (1 - REACH)) * (rows <= deepest * (1 + REACH))

    def earned(judged: Column, by: Expr, name: str) -> Expr:
        best = topic.cell(f"Best profit {name}", objective.if_priced(largest(by, allowed)), stop.money)
        is_best = allowed * (by >= best - search.noise / stop.audience.scale)
        step = topic.cell(f"Its cut {name}", objective.if_priced(smallest(steps, is_best)), WHOLE)
        return look_up(judged, step + 1)

    held_out = (earned(each, overall - each, f"without fold {at}") for at, each in enumerate(profits, 1))
    best = topic.cell("Best profit at a cut", objective.if_priced(earned(overall, overall, "of all folds")))
    lost = topic.cell("Less, in the folds held out", objective.if_priced(best - reduce(add, held_out)))
    # What lies between two cuts is luck too, but where the folds agree it is a real edge in the curve.
    between_cuts = lesser(lost, greater(0, objective.prices.profit(stop.in_data) - best))
    is_free = all_of(not_(objective.target.is_set), not_(stop.is_limited))
    gap = lost + when(is_free, between_cuts, 0)
    return topic.cell("Optimism, in the data", when(objective.by_profit, gap, 0), stop.money)
