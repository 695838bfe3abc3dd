"""How much of a best profit comes from having picked the cutoff on the very rows that measure it."""

import numpy as np

from reportgen.counting.folds import held_out_sums
from reportgen.counting.tally import REACH, Tally, distinct
from reportgen.counting.thinning import spread
from reportgen.formulas.expression import Constant
from reportgen.sample import Floats
from reportgen.workings.decision.stop import Stop
from reportgen.workings.selection import Selection, summed

# Among the resampling slices. They lie at fixed depths: thresholds kept for being good would flatter too.
SLICES = 150
CUTS = spread(SLICES)[np.r_[0:10, 11:30:2, 33:SLICES:4]]


def optimism(stop: Stop, slices: Tally) -> float:
    """Return the best profit among some cuts, less what the best cut of four folds earns in the fifth."""
    curve, objective = stop.curve, stop.objective
    if not objective.by_profit.value:
        return 0.0
    weights = curve.totals.class_weights
    if len(slices) > len(CUTS):
        slices = slices.take(distinct(slices.locate(CUTS * slices.contacts(weights)[-1], weights)))
    folds = []
    for sums in held_out_sums(slices):
        fold = Selection.of_counts(
            {name: Constant(each) for name, each in summed(sums).items()}, curve.totals
        )
        folds.append(fold.within(fold.each(lambda running: Constant(running.value[-1]))))
    profits = np.array([objective.prices.profit(fold).value for fold in folds])
    rows, overall = np.sum([fold.rows.value for fold in folds], axis=0), profits.sum(axis=0)
    first, final = stop.search.allowed_rows
    if stop.is_limited.value:
        final = float(stop.rows.value if stop.audience.is_list else stop.search.most_rows.value)
    allowed = (rows >= first * (1 - REACH)) & (rows <= final * (1 + REACH))
    if not allowed.any():
        return 0.0

    def best_cut(by: Floats) -> int:
        return int(np.argmax(allowed & (by >= by[allowed].max() - stop.search.noise.value)))

    best = overall[best_cut(overall)]
    lost = best - sum(each[best_cut(overall - each)] for each in profits)
    # What lies between two cuts is luck too, but where the folds agree it is a real edge in the curve.
    between_cuts = min(lost, max(0, objective.prices.profit(stop.in_data).value - best))
    return float(lost + (0 if objective.target.option or stop.is_limited.value else between_cuts))
