"""Comparisons and cluster-robust variances, beside a look at every pair of a positive and a negative."""

import numpy as np
import pytest
from pytest import approx

from benchmarks.repeated_ids import panel, source_of
from reportgen.core import resampling as clusters
from reportgen.core import sorting as chunks
from reportgen.core.resampling import redraw
from reportgen.core.statistics import Rates
from reportgen.core.tally import AS_COUNTED
from reportgen.core.thinning import Request
from tests.support.gallery import repeated_ids


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 300)
    monkeypatch.setattr("reportgen.core.sorting.BLOCKS_WORTH_THREADS", 0)


def ranked(source, model=0, edges=()):
    return source.rank(model, None, lambda _: Request(50, positions=np.array(edges), slices=150))


def pulls(score, positive, weight):
    """How much the AUC moves with each row's weight, times that weight."""
    wins = (np.sign(score[positive][:, None] - score[~positive]) + 1) / 2
    ours, theirs = (weight[rows] / weight[rows].sum() for rows in (positive, ~positive))
    auc, pull = ours @ wins @ theirs, np.empty(len(score))
    pull[positive], pull[~positive] = ours * (wins @ theirs - auc), theirs * (ours @ wins - auc)
    return pull


def test_the_paired_variance_is_delongs():
    _, (first, second), positive = panel(np.random.default_rng(1), 1500, 1)
    scores = (first, second.round(), second)
    paired = source_of(scores, positive).compare(None, AS_COUNTED, {0: 0.1, 1: 0.2, 2: 0.3})
    for a, b in ((0, 1), (2, 0), (1, 2)):
        apart = pulls(scores[a], positive, np.ones(1500)) - pulls(scores[b], positive, np.ones(1500))
        variance = sum(np.var(apart[rows], ddof=1) * rows.sum() for rows in (positive, ~positive))
        assert paired.auc_difference_variance(a, b) == approx(variance)


@pytest.mark.parametrize("depths", [(0.1, 0.25), (0.0, 0.5), (1.0, 0.3)])
def test_each_model_is_cut_at_its_own_depth(depths):
    _, scores, positive = panel(np.random.default_rng(2), 1000, 1)
    paired = source_of(scores, positive).compare(None, AS_COUNTED, dict(enumerate(depths)))
    first, second = (
        (-score).argsort().argsort() < depth * 1000 for score, depth in zip(scores, depths, strict=True)
    )
    for swap, rows in zip(paired.swaps(1, 0), (second & ~first, first & ~second), strict=True):
        assert (swap.contacts, swap.positives) == approx((rows.sum(), positive[rows].sum()))
    for draws, rows, depth in zip(
        paired.redraw(1, 0, 1000, None), (second, first), depths[::-1], strict=True
    ):
        assert draws.at(draws.responses, np.array([depth])).mean() == approx(positive[rows].sum(), abs=1.5)


@pytest.mark.parametrize("weighted", [False, True])
def test_auc_variances_come_from_sums_by_id(weighted):
    random = np.random.default_rng(3)
    account, scores, positive = panel(random, 200, 7)
    scores = (scores[0] + random.normal(0, 0.2, 1400), scores[1].round())
    weight = random.uniform(0.5, 2, 1400) if weighted else np.ones(1400)
    source = source_of(
        scores, positive, account, **({"weight": weight, "weight_squared": weight**2} if weighted else {})
    )
    first, second = (np.bincount(account, pulls(score, positive, weight)) for score in scores)
    assert ranked(source).statistics.auc_variance == approx(200 * np.var(first, ddof=1))
    paired = source.compare(None, AS_COUNTED, {0: 0.1, 1: 0.1})
    assert paired.auc_difference_variance(0, 1) == approx(200 * np.var(first - second, ddof=1))


@pytest.mark.parametrize("buckets", [2048, 512])
def test_copies_of_a_row_under_one_id_add_no_certainty(buckets, monkeypatch):
    monkeypatch.setattr(clusters, "BUCKETS", buckets)
    _, scores, positive = panel(np.random.default_rng(4), 2000, 1)
    by_score = scores[0].argsort().argsort()  # ids that follow the score must not balance the buckets

    def errors(copies, ids):
        source = source_of(tuple(each.repeat(copies) for each in scores), positive.repeat(copies), ids)
        edges, depth = np.array([0.1, 0.5, 1]) * 2000 * copies, np.array([0.1])
        counted, paired = ranked(source, edges=edges), source.compare(None, AS_COUNTED, {0: 0.1, 1: 0.1})
        draws = redraw(counted.slices, AS_COUNTED), *paired.redraw(0, 1, 2000, None)
        alone, first, second = (each.share_at(each.responses, depth) for each in draws)
        variances = counted.statistics.auc_variance, paired.auc_difference_variance(0, 1), alone.var()
        return np.sqrt([*variances, (first - second).var(), *Rates.of_bins(counted.tally, edges).variance])

    assert errors(9, by_score.repeat(9)) == approx(errors(1, None), rel=0.13)
    assert errors(9, None) == approx(errors(1, None) / 3, rel=0.13)


def test_ids_widen_every_published_interval():
    robust, plain = (repeated_ids(id=each, max_thresholds=40).tables for each in ("account", None))
    figures = [("summary", "auc"), ("bins", "gain"), ("bins", "rate")]
    for table, name in (*figures, ("comparison", "auc_difference"), ("comparison", "gain_difference")):
        wide, narrow = (
            (each[table][f"{name}_high"] - each[table][f"{name}_low"])[0] for each in (robust, plain)
        )
        assert 1.8 < wide / narrow < 4.5, name
