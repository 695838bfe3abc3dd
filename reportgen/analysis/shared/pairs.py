"""This module measures how far apart two models are on the same rows, overall and at their cutoffs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from reportgen.counting.paired import Swap
from reportgen.counting.resampling import percentile_interval
from reportgen.counting.significance import ALPHA, has_rows_to_test, holm, two_sided_p, z_score
from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.sample import Floats
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study


@dataclass(frozen=True)
class Pair:
    """Differences are the first model's minus the second's. Those at the cutoff have a value per draw.

    With too few rows to tell the models apart, the variance and the draws are NaN.
    """

    a: Ranking
    b: Ranking
    auc_variance: float
    gains: Floats
    profits: Floats
    leads: Floats  # in profit; without prices, in positives for the same effort
    only: tuple[Swap, Swap]

    @property
    def can_be_tested(self) -> bool:
        return has_rows_to_test(self.a.counted.slices)

    @property
    def auc_difference(self) -> float:
        return self.a.counted.statistics.auc - self.b.counted.statistics.auc

    @property
    def z(self) -> float:
        return z_score(self.auc_difference, self.auc_variance)


def pairs_of(study: Study) -> list[Pair]:
    lead, pairs = study.lead, []
    depths = {ranking.number: float(ranking.trial.depth.value) for ranking in study.rankings}
    compared = study.comparison
    for a, b in combinations(study.rankings, 2):
        draws = study.paired_draws[a.number, b.number]
        first, second = (
            each.bootstrap.drawn(drawn, np.array([depths[each.number]]))
            for each, drawn in zip((a, b), draws, strict=True)
        )
        profits = a.bootstrap.drawn_profit(a.trial, draws[0]) - b.bootstrap.drawn_profit(b.trial, draws[1])
        # Cutoffs of different sizes compare once the extra rows are charged what rows there bring.
        effort = (first.rows - second.rows) * ((_rate_near_the_cutoff(a) + _rate_near_the_cutoff(b)) / 2)
        found = ((first.responses - second.responses - effort) * lead.trial.per_data_row).value
        pair = Pair(
            a,
            b,
            max(compared.auc_difference_variance(a.number, b.number), _least_variance(a, b)),
            (a.curve.outcome.gain(first) - b.curve.outcome.gain(second)).value,
            profits,
            profits if study.objective.priced.value else found,
            compared.swaps(a.number, b.number),
        )
        if not pair.can_be_tested:
            unknown = np.full_like(profits, np.nan)
            pair = replace(pair, auc_variance=np.nan, gains=unknown, profits=unknown, leads=unknown)
        pairs.append(pair)
    return pairs


def _least_variance(a: Ranking, b: Ranking) -> float:
    """Keep z within the square root of the rows, as a sign test does when every row favours one model.

    DeLong's variance is 0 in that case, which would make any difference look certain.
    """
    difference = a.counted.statistics.auc - b.counted.statistics.auc
    return difference**2 / (a.tally.effective(POSITIVES) + a.tally.effective(NEGATIVES))


def _rate_near_the_cutoff(ranking: Ranking) -> float:
    depth, draws = float(ranking.trial.depth.value), ranking.bootstrap.draws
    reach = max(min(depth, 1 - depth) / 4, 1e-4)
    ends = np.clip([depth - reach, depth + reach], 0, 1)
    found = np.diff(draws.at(draws.responses, ends).mean(axis=0))[0]
    return float(found / (np.diff(ends)[0] * ranking.curve.totals.rows.value))


def interval_of(differences: Floats) -> Floats:
    return np.ravel(percentile_interval(differences))


def winners_by_auc(pairs: Sequence[Pair]) -> list[Ranking | None]:
    adjusted = holm([two_sided_p(pair.z) for pair in pairs])
    better = (pair.a if pair.auc_difference > 0 else pair.b for pair in pairs)
    return [ranking if p < ALPHA else None for ranking, p in zip(better, adjusted, strict=True)]


def winners_at_the_cutoff(pairs: Sequence[Pair]) -> list[Ranking | None]:
    """Name each pair's winner, if its interval excludes 0 by more than the number of pairs explains."""
    if not all(pair.can_be_tested for pair in pairs):
        return [None] * len(pairs)
    zs = [z_score(float(np.nanmean(pair.leads)), float(np.nanvar(pair.leads))) for pair in pairs]
    adjusted, winners = holm([two_sided_p(z) for z in zs]), list[Ranking | None]()
    for pair, p in zip(pairs, adjusted, strict=True):
        low, high = interval_of(pair.leads)
        is_clear = (low > 0 or high < 0) and (p < ALPHA or len(pairs) == 1)
        winners.append((pair.a if low > 0 else pair.b) if is_clear else None)
    return winners
