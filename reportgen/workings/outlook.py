"""This module says what to expect of the cutoff next time. Its figures are statistics, worked out once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Protocol

import numpy as np

from reportgen.counting.resampling import Draws
from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.sample import Floats
from reportgen.workings.decision.optimism import luck_of_the_cutoff, luck_of_the_model
from reportgen.workings.decision.rate_intervals import rate_interval
from reportgen.workings.decision.targets import Rate
from reportgen.workings.ranking import ENOUGH_ROWS, Ranking
from reportgen.workings.selection import Selection

CLEARLY_LOWER = 0.05
PairedDraws = Mapping[tuple[int, int], Sequence[Draws]]  # by the numbers of two models


class CrossValidated(Protocol):
    """This is what a ranking that was fitted to the data, as groups are, gives on rows held out."""

    auc: float
    auc_variance: float
    gains: Floats  # at each whole percent

    @property
    def profit(self) -> float: ...

    @property
    def ranking_flatters(self) -> bool: ...

    def gain_at(self, depth: float) -> float: ...

    def corrected(self, measured: Selection) -> Selection: ...


@dataclass(frozen=True)
class Outlook:
    """These are the figures to expect on new rows. Each is NaN where the run has none."""

    ranking: Ranking
    selection: Selection
    profit: float
    gain: float
    auc: float
    auc_variance: float
    margin: float  # over the target, among the rows that the cutoff is applied to
    profit_is_lower: bool  # than the one measured, by enough for the headline to say so
    gain_is_lower: bool
    profit_is_luck: bool  # the cutoff was chosen for a profit that new rows will not give
    misses_target: bool  # though the data meets it

    @property
    def profit_interval(self) -> Floats:
        """Return the profit's interval. Where much of the profit was luck, its low end leaves that out."""
        luck = self.ranking.cutoff.profit.value - self.profit if self.profit_is_lower else 0.0
        return np.asarray(self.ranking.cutoff_profit_interval - np.array([luck, 0]))

    def rate_interval(self, rate: Rate, *, next_time: bool = False) -> Floats:
        """Return a rate's interval. For groups, it is widened by as much as their own rows flatter them."""
        expected, measured = (
            (rate.part(each) / rate.base(each)).value
            for each in (self.selection, self.ranking.cutoff.selection)
        )
        interval = rate_interval(self.ranking, rate, next_time=next_time)
        return np.asarray(np.clip(interval + np.sort([0, np.nan_to_num(expected - measured)]), 0, 1))


def outlook_of(ranking: Ranking, folds: CrossValidated | None, most_profit: float = np.inf) -> Outlook:
    """Work out what to expect. Groups come with `folds`, because their order was fitted to this data too."""
    cutoff, objective, statistics = ranking.cutoff, ranking.objective, ranking.counted.statistics
    outcome, target = ranking.curve.outcome, objective.target
    measured, selection = float(cutoff.profit.value), cutoff.selection
    auc, auc_variance, profit = statistics.auc, statistics.auc_variance, measured
    if folds is not None:
        auc, auc_variance, selection = folds.auc, folds.auc_variance, folds.corrected(selection)
    # No ranking is needed to select nobody or everyone, so there is no luck in it.
    if objective.priced.value and selection.rows.value > 0 and 0 < cutoff.depth.value < 1 - 1e-9:
        if folds is not None:
            profit = folds.profit
        elif objective.by_profit.value:
            profit -= luck_of_the_cutoff(cutoff, ranking.counted.slices) * cutoff.per_data_row.value
        profit = min(profit, measured, most_profit)
    gain, measured_gain = (float(outcome.gain(each).value) for each in (selection, cutoff.selection))
    margin = float(target.margin(selection.each(lambda figure: figure / (1 - objective.hold_back))).value)
    is_short = target.rate_given is not None and margin < -CLEARLY_LOWER * target.level.value - 1e-9
    may_act_on_nobody = objective.by_profit.value and not target.option
    if objective.action.rule_names_the_rest and objective.has_limit.value:
        may_act_on_nobody = False  # not everyone can be declined
    if may_act_on_nobody and sum(map(ranking.tally.effective, (POSITIVES, NEGATIVES))) < ENOUGH_ROWS:
        may_act_on_nobody, profit = False, max(profit, min(measured, 0))  # too few rows to overrule the count
    return Outlook(
        ranking,
        selection,
        profit,
        gain,
        auc,
        auc_variance,
        margin,
        profit_is_lower=bool(profit < measured - CLEARLY_LOWER * abs(measured)),
        gain_is_lower=bool(gain < measured_gain * (1 - CLEARLY_LOWER)),
        profit_is_luck=bool(may_act_on_nobody and profit <= 0 < measured),
        misses_target=bool(is_short and not cutoff.misses_target.value and np.isfinite(margin)),
    )


def luck_of_picking(lead: Ranking, rivals: Sequence[Ranking], draws: PairedDraws) -> float:
    """Return the part of the leading model's profit that comes from its being the best of several."""
    variances = np.zeros((len(rivals), len(rivals)))
    for (row, a), (column, b) in combinations(enumerate(rivals), 2):
        first, second = (
            each.bootstrap.drawn_profit(each.trial, drawn)
            for each, drawn in zip((a, b), draws[a.number, b.number], strict=True)
        )
        variances[row, column] = variances[column, row] = np.nanvar(first - second)
    luck = luck_of_the_model(np.array([each.trial.profit.value for each in rivals]), variances)
    return luck * float(lead.cutoff.per_data_row.value / lead.trial.per_data_row.value)
