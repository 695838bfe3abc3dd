"""This module estimates how much of a best profit is luck.

The cutoff and the model are picked on the same rows that measure them, so they fit those rows too well.
"""

import math
from collections.abc import Mapping

import numpy as np

from reportgen.counting.arms import has_arm_amounts
from reportgen.counting.folds import FOLDS, held_out_sums
from reportgen.counting.resampling import DRAWS, SEED
from reportgen.counting.tally import AMOUNT_OF, ARMS, EXTRA_AMOUNT, EXTRA_RESPONSES, REACH, Tally, distinct
from reportgen.counting.thinning import spread
from reportgen.formulas.expression import Constant
from reportgen.sample import Flags, Floats
from reportgen.workings.decision.prices import Prices
from reportgen.workings.decision.search import DRAW
from reportgen.workings.decision.stop import Cutoff
from reportgen.workings.selection import SUMMED, Selection
from reportgen.workings.totals import Totals

SLICES = 150
# The folds choose among fixed depths. Thresholds that were kept for being good would bring their luck along.
CUTS = spread(SLICES)[np.r_[0:10, 11:30:2, 33:SLICES:4]]
REPEATS = 8  # of the dealing into folds
COSTS_PER_DOUBLING = 12


def luck_of_the_cutoff(cutoff: Cutoff, slices: Tally) -> float:
    """Return how much less the best cutoff will earn on new rows than it does in the data."""
    curve, prices, first_and_last = cutoff.curve, cutoff.objective.prices, _allowed_rows(cutoff)
    if len(slices) > len(CUTS):
        weights = curve.totals.class_weights
        places = np.append(CUTS * slices.contacts(weights)[-1], first_and_last)
        slices = slices.take(distinct(slices.locate(places, weights)))
    folds = _folds(slices, curve.totals)
    at_cuts = _is_between(folds.rows.value[0].sum(axis=0), *first_and_last)
    depths = curve.values_from_nobody(lambda top: top.rows)[1]
    at_steps = _is_between(depths, *first_and_last)
    if not (at_cuts.any() and at_steps.any()):
        return 0.0

    costs = Costs(prices, curve.selection.whole)
    held_out = costs.profits(prices.profit(folds).value, prices.charged(folds).value)[..., at_cuts]
    overall = held_out[:, :1].sum(axis=2, keepdims=True)
    earned = at_best(overall - held_out, held_out).sum(axis=2).mean(axis=1)
    best = overall.max(axis=(1, 2, 3))
    lost = np.maximum(best - earned, 0)
    if cutoff.objective.target.option:  # the steps between the first and the last need not all meet it
        return float(np.interp(costs.given, costs.all, lost))

    steps = (curve.values_from_nobody(level)[1][at_steps] for level in (prices.profit, prices.charged))
    profits, charged = steps
    measured = costs.profits(profits, charged).max(axis=1)
    # What the cutoff gains by lying between two cuts is luck too, unless the folds agree on where it lies.
    expected = np.minimum.accumulate(measured - lost - np.clip(measured - best, 0, lost))
    return float(profits.max() - np.interp(-profits.max(), -measured, expected))


class Costs:
    """This is a fixed series of costs, from 0 to just above the one given.

    Cross-validation is noisy, so by chance it can give more at a higher cost. Taking its lowest result over
    these costs keeps the advice from improving as the cost rises.
    """

    def __init__(self, prices: Prices, whole: Selection) -> None:
        self.given = 0.0 if prices.cost is None else float(prices.cost.value)
        self.all = np.array([self.given])
        if self.given > 0 and prices.are_given.value:
            ends = (whole, whole.nobody)
            charged = [prices.charged(each).value for each in ends]
            worth = [prices.profit(end).value + self.given * n for end, n in zip(ends, charged, strict=True)]
            lowest = (float(np.abs(worth).max() / max(charged)) or self.given) / 16
            count = math.ceil(COSTS_PER_DOUBLING * math.log2(max(self.given / lowest, 1))) + 1
            self.all = np.append(0.0, lowest * 2 ** (np.arange(count) / COSTS_PER_DOUBLING))

    def lowest_so_far(self, profits: Floats) -> float:
        """Return the lowest of a profit at each cost, up to the cost given."""
        return float(np.interp(self.given, self.all, np.minimum.accumulate(profits)))

    def profits(self, profit: Floats, charged: Floats) -> Floats:
        """Return the profits at each cost, along a new first axis. `profit` is at the cost given."""
        saved = np.multiply.outer(self.given - self.all, np.broadcast_to(charged, np.shape(profit)))
        return np.asarray(profit + saved)


def at_best(training: Floats, held_out: Floats) -> Floats:
    """Return the held-out profit where the training profit is highest, along the last axis."""
    enough = training.max(axis=-1, keepdims=True) - DRAW * np.abs(training).max()
    return np.take_along_axis(held_out, np.argmax(training >= enough, axis=-1)[..., None], axis=-1)[..., 0]


def luck_of_the_model(profits: Floats, variances: Floats) -> float:
    """Return how much less the model with the best profit will earn for having been picked as the best.

    `variances` holds the variance of the difference between each two models' profits. Folds cannot be dealt
    across models, so they are simulated: noise that is added to four fifths of the rows is missing from the
    other fifth.
    """
    covariance = (variances[:1] + variances[:, :1] - variances) / 2  # of each profit less the first
    sizes, directions = np.linalg.eigh(covariance)
    root = directions * np.sqrt(np.maximum(sizes, 0)) @ directions.T
    noise = np.random.default_rng(SEED).standard_normal((2 * DRAWS, len(profits))) @ root
    noise, ratio = np.vstack((noise, -noise)), math.sqrt(FOLDS - 1)
    return max(0.0, float(profits.max() - at_best(profits + noise / ratio, profits - noise * ratio).mean()))


def _allowed_rows(cutoff: Cutoff) -> tuple[float, float]:
    """Return the fewest and the most rows of the data that the cutoff could have selected."""
    first, final = cutoff.search.allowed_rows
    if cutoff.audience.is_list and cutoff.is_limited.value:
        final = float(cutoff.rows.value)
    return first, final


def _is_between(rows: Floats, first: float, final: float) -> Flags:
    return (rows >= first * (1 - REACH)) & (rows <= final * (1 + REACH))


def _folds(slices: Tally, totals: Totals) -> Selection:
    """Return each fold's running totals, in arrays by repeat, fold and cut. The first cut selects nobody."""
    dealt = [list(held_out_sums(slices, repeat)) for repeat in range(REPEATS)]
    running = {
        measure: np.insert([[fold[measure] for fold in folds] for folds in dealt], 0, 0, axis=2).cumsum(2)
        for measure in {*SUMMED, *ARMS, *AMOUNT_OF.values()}
        if measure in dealt[0][0]
    }
    if ARMS[0] in running:
        running[EXTRA_RESPONSES] = _extra(running, of_amount=False)
    if has_arm_amounts(running):
        running[EXTRA_AMOUNT] = _extra(running, of_amount=True)
    counted = {measure: Constant(each) for measure, each in running.items() if measure in SUMMED}
    folds = Selection.of_counts(counted, totals)
    return folds.within(folds.each(lambda figure: Constant(figure.value[..., -1:])))


def _extra(running: Mapping[str, Floats], of_amount: bool) -> Floats:
    """Share an experiment's extra responses or amount among the folds, of which one alone may lack an arm."""
    rows = np.sum([running[arm] for arm in ARMS], axis=0)

    def if_all_in_arm(positives: str, negatives: str) -> Floats:
        """Return a fold's part of the total that there would be if every row were in this arm."""
        in_arm, gained = running[positives] + running[negatives], running[positives]
        if of_amount:
            gained = running[AMOUNT_OF[positives]] + running.get(AMOUNT_OF[negatives], 0)
        size = in_arm.sum(axis=1, keepdims=True)
        mean = gained.sum(axis=1, keepdims=True) / size
        return np.asarray(rows * mean + (gained - in_arm * mean) * rows.sum(axis=1, keepdims=True) / size)

    with np.errstate(invalid="ignore", divide="ignore"):
        treated, control = if_all_in_arm(*ARMS[:2]), if_all_in_arm(*ARMS[2:])
    return np.nan_to_num(treated - control)
