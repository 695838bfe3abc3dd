"""What to expect of the cutoff next time. These are statistics, so they are worked out once, as run."""

import numpy as np

from reportgen.frozen import frozen
from reportgen.workings.decision.optimism import optimism
from reportgen.workings.grouped.cross_validation import CrossValidation
from reportgen.workings.ranking import Ranking
from reportgen.workings.selection import Selection

CLEARLY_LOWER = 0.05


@frozen
class Outlook:
    """The figures to expect on new rows. Each is NaN where the run has none."""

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


def outlook_of(ranking: Ranking, folds: CrossValidation | None) -> Outlook:
    """Groups come with `folds`, because their order was found in this data and can flatter too."""
    stop, objective, statistics = ranking.stop, ranking.objective, ranking.counted.statistics
    outcome, target = ranking.curve.outcome, objective.target
    measured, selection = float(stop.profit.value), stop.selection
    acts = objective.action.acted_on(selection).rows.value > 0
    auc, auc_variance, profit = statistics.auc, statistics.auc_variance, measured
    if folds is not None:
        auc, auc_variance, selection = folds.auc, folds.auc_variance, folds.corrected(selection)
    if objective.priced.value and acts:
        if folds is None:
            profit -= optimism(stop, ranking.counted.slices) * stop.per_data_row.value
        elif 0 < stop.depth.value < 1 - 1e-9:
            profit = folds.profit
        profit = min(profit, measured)
    gain, measured_gain = (float(outcome.gain(each).value) for each in (selection, stop.selection))
    margin = float(target.margin(selection.each(lambda figure: figure / (1 - objective.hold_back))).value)
    is_short = target.rate_given is not None and margin < -CLEARLY_LOWER * target.level.value - 1e-9
    is_free = objective.by_profit.value and not target.option
    return Outlook(
        selection,
        profit,
        gain,
        auc,
        auc_variance,
        margin,
        profit_is_lower=bool(profit < measured - CLEARLY_LOWER * abs(measured)),
        gain_is_lower=bool(gain < measured_gain * (1 - CLEARLY_LOWER)),
        profit_is_luck=bool(is_free and not objective.action.rule_names_the_rest and profit < 0 < measured),
        misses_target=bool(is_short and not stop.misses_target.value and np.isfinite(margin)),
    )
