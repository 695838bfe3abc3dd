"""What to expect of groups on new rows. They were ranked on this data, so their order can flatter too."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import TEXT
from reportgen.formulas.functions import any_of, when
from reportgen.formulas.text import joined, say
from reportgen.workings.grouped.cross_validation import CrossValidation
from reportgen.workings.outcomes.outcome import Readout
from reportgen.workings.outlook import Estimate, Outlook
from reportgen.workings.ranking import Ranking
from reportgen.workings.selection import Selection


class GroupOutlook(Outlook):
    auc_name = "cross-validated AUC"

    def __init__(self, ranking: Ranking, folds: CrossValidation) -> None:
        super().__init__(ranking)
        self._folds = folds

    @property
    def auc(self) -> Estimate:
        return Estimate(self._ranking.quality.auc, self._folds.auc, Constant(self._folds.flatters))

    @property
    def auc_variance(self) -> float:
        return self._folds.auc_variance

    @cached_property
    def selection_is_held_out(self) -> Expr:
        ranking, folds = self._ranking, self._folds
        misses = self._is_clearly_short(
            ranking.objective.target.margin(folds.corrected(ranking.stop.in_data))
        )
        flatters = any_of(Constant(folds.ranking_flatters), self.profit.held_out_leads, misses)
        return self._topic.cell(
            "Cross-validated figures lead", when(ranking.same_data, flatters, False), TEXT
        )

    def curve_to_draw(
        self, figure: Callable[[Selection], Expr], measured: Expr, held_out_leads: Expr
    ) -> Expr:
        return Estimate(measured, figure(self._folds.grid), held_out_leads).leading

    def note_for_tile(self, measured: Readout, usual: Expr | str) -> Expr | str:
        fitted = say("On new rows. In this data: {figure}", figure=measured.format.spell(measured.figure))
        return when(self.selection_is_held_out, fitted, usual)

    def with_caution(self, answer: Expr) -> Expr:
        if not self._folds.ranking_flatters:
            return answer
        return joined(
            when(self._ranking.same_data, "", "Too rosy, as it is not checked on new rows: "), answer
        )

    def _expected_profit(self) -> Expr:
        return self._folds.profit

    def _leading(self, measured: Selection) -> Selection:
        held_out = self._folds.corrected(measured).responses
        responses = Estimate(measured.responses, held_out, self.selection_is_held_out).leading
        return replace(
            measured,
            responses=self._topic.cell("Responses to lead with", responses, self._ranking.curve.count),
        )
