"""This module says how sure the rates at the cutoff are: precision, bad rate, recall and false alarm rate."""

import numpy as np

from reportgen.counting.significance import Rates
from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.sample import Floats
from reportgen.workings.decision.targets import RATES, Rate
from reportgen.workings.ranking import Ranking

PRECISION, BAD_RATE, RECALL = RATES["min_precision"], RATES["max_bad_rate"], RATES["min_recall"]


def rate_interval(ranking: Ranking, rate: Rate, *, next_time: bool = False) -> Floats:
    """Return Wilson's 95% interval for a rate at the cutoff, or NaN where it is a share of no rows.

    With `next_time`, it also allows for chance among the rows that the cutoff is applied to. It always does
    for a list, whose outcomes are still to come.
    """
    cutoff = ranking.cutoff
    selection = (
        cutoff.placement.own_position.select(cutoff.audience.running) if ranking.listed else cutoff.selection
    )
    part, base = float(rate.part(selection).value), float(rate.base(selection).value)
    in_data = float(rate.base(cutoff.in_data).value)
    if not min(base, in_data) > ranking.curve.totals.rounding.value:
        return np.full(2, np.nan)
    if rate in (PRECISION, BAD_RATE):
        rows = _rows_behind_a_rate(ranking, of_the_rest=rate is BAD_RATE)
    else:
        rows = _rows_behind_a_share(ranking, POSITIVES if rate is RECALL else NEGATIVES)
    noise = 1 / rows
    if ranking.listed is not None:
        noise = noise * _unevenness(ranking, of_the_rest=rate is BAD_RATE) + 1 / base
    elif next_time:
        noise += noise / cutoff.audience.scale.value
    with np.errstate(divide="ignore"):
        return np.ravel(Rates(np.array([part / base]), np.divide([1.0], noise)).wilson())


def _rows_behind_a_rate(ranking: Ranking, *, of_the_rest: bool) -> float:
    """Return how many plain, independent rows would measure the positive rate on one side as precisely."""
    tally, top = ranking.tally, ranking.cutoff.in_data
    edges = np.array([top.rows.value, top.whole.rows.value])
    rows = float(Rates.of_bins(tally, edges, ranking.weights).rows[int(of_the_rest)])
    if ranking.curve.totals.weights is None:
        return rows
    # A true base rate fixes both classes' totals, so only the share of each on this side is unsure.
    side = top.rest if of_the_rest else top
    shares = np.array([(side.responses / top.whole.responses).value, (side.others / top.whole.others).value])
    counts = shares * [tally.effective(POSITIVES), tally.effective(NEGATIVES)]
    left = float((1 - shares) @ counts[::-1] / counts.sum())
    if not counts[0]:  # the positives that may have been missed would each have the weight of a positive
        rows *= ranking.weights.negative / ranking.weights.positive
    return rows / left if left > 0 else np.inf


def _rows_behind_a_share(ranking: Ranking, measure: str) -> float:
    """Return how many plain, independent rows would measure the share selected of one class as precisely."""
    slices, rows = ranking.counted.slices, ranking.tally.effective(measure)
    if slices.clusters is None:
        return rows
    ends = slices.contacts(ranking.weights)
    sizes = np.diff(ends, prepend=0.0)
    taken = np.clip((ranking.cutoff.rows.value - (ends - sizes)) / sizes, 0, 1)
    selected, in_all = taken @ slices.clusters[measure], slices.clusters[measure].sum(axis=0)
    share = selected.sum() / in_all.sum()
    variance = np.square(selected - share * in_all).sum() / in_all.sum() ** 2
    return min(rows, float(share * (1 - share) / variance)) if variance > 1e-18 else rows


def _unevenness(ranking: Ranking, *, of_the_rest: bool) -> float:
    """Return how many times the variance grows because the list's scores are not spread like the data's."""
    cutoff, curve = ranking.cutoff, ranking.curve
    ends = np.append(0.0, ranking.counted.slices.contacts(ranking.weights))
    steps = curve.values_from_nobody(lambda top: top.rows)[1]
    listed = np.interp(ends, steps, np.append(0.0, cutoff.audience.running.rows.value)[: len(steps)])
    on_this_side = np.maximum if of_the_rest else np.minimum
    counts = np.diff(on_this_side(listed, cutoff.placement.own_position.contacts.value))
    in_data = (cutoff.in_data.rest if of_the_rest else cutoff.in_data).rows.value
    return float(in_data * np.sum(np.square(counts / counts.sum()) / np.diff(ends)))
