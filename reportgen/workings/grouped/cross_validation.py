"""This module measures a ranking of groups on rows that did not produce its probabilities."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from reportgen.counting.folds import FOLDS, Sums
from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.counting.thinning import WHOLE_PERCENTS
from reportgen.formulas.expression import Constant, Expr
from reportgen.sample import Floats
from reportgen.workings.decision.optimism import Costs
from reportgen.workings.grouped.folds import fold_of
from reportgen.workings.outcomes.amounts import Amounts
from reportgen.workings.outcomes.responses import Responses
from reportgen.workings.ranking import Ranking
from reportgen.workings.selection import Selection


class CrossValidation:
    """This averages the folds' results. Pooling their scores instead would compare different scales."""

    def __init__(self, ranking: Ranking, folds: Iterable[tuple[Sums, Sums]]) -> None:
        self._ranking = ranking
        self._costs = Costs(ranking.objective.prices, ranking.curve.selection.whole)
        self._folds = [fold_of(ranking, self._costs, training, held_out) for training, held_out in folds]
        # By chance the folds can do better than the data, but new rows cannot be expected to.
        self.auc = min(float(self._mean("auc")), ranking.counted.statistics.auc)
        # Each row serves to fit and to judge, which on noise doubles the variance of a mean of folds.
        self.auc_variance = 2 * float(self._mean("auc_variance")) / FOLDS
        self.gains: Floats = np.minimum(self._mean("gain"), ranking.grid.gain.value)  # at whole percents

    @staticmethod
    def is_possible(ranking: Ranking) -> bool:
        return min(ranking.tally.effective(POSITIVES), ranking.tally.effective(NEGATIVES)) >= FOLDS

    def _mean(self, figure: str) -> Floats:
        return np.asarray(np.mean([getattr(fold, figure) for fold in self._folds], axis=0))[()]

    def gain_at(self, depth: float) -> float:
        return float(np.interp(depth, WHOLE_PERCENTS, self.gains))

    def corrected(self, measured: Selection) -> Selection:
        """Return a selection at the cutoff, with only as much of its lead over random picking as holds up."""
        fitted, depth = self._ranking.cutoff.in_data, float(self._ranking.cutoff.depth.value)
        whole = fitted.whole

        def shrunk(figure: Callable[[Selection], Expr], held_out: float) -> Expr:
            per_row = figure(whole).value / whole.rows.value
            lead = figure(fitted).value - per_row * fitted.rows.value
            has_lead = abs(lead) > abs(figure(whole).value) * 1e-9
            holds = min(1, (held_out - per_row * fitted.rows.value) / lead) if has_lead else 1
            at_random = per_row * measured.rows.value
            return Constant(at_random + (figure(measured).value - at_random) * holds)

        amount = None
        if measured.amount is not None:
            per_row = np.interp(depth, WHOLE_PERCENTS, self._mean("amount"))
            amount = shrunk(Amounts.gained, per_row * whole.rows.value)
        responses = shrunk(Responses.gained, self.gain_at(depth) * whole.responses.value)
        return Selection(measured.rows, responses, amount, measured.whole)

    @cached_property
    def profit(self) -> float:
        cutoff, in_data = self._ranking.cutoff, self._costs.lowest_so_far(self._mean("profits"))
        if not cutoff.audience.is_list:
            return in_data
        on_the_list = float(cutoff.objective.profit(self.corrected(cutoff.selection)).value)
        is_luck = in_data <= 0 and cutoff.objective.by_profit.value and not cutoff.objective.target.option
        return min(on_the_list, 0) if is_luck else on_the_list

    @property
    def ranking_flatters(self) -> bool:
        """Test whether the AUC in the data is far enough above the cross-validated one to mislead."""
        auc = self._ranking.counted.statistics.auc
        return bool(auc - self.auc > max(0.02, min(0.05, (auc - 0.5) / 4)))
