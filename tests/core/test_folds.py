"""Folds that are dealt from counts add up to the whole, and never part the rows of one id."""

import numpy as np
import pytest
from pytest import approx

from benchmarks.repeated_ids import source_of
from reportgen.core.resampling import folds_of, held_out_sums
from reportgen.core.thinning import Request


def test_each_repeat_deals_the_same_rows_differently():
    sums = {"positives": np.array([40.0, 25, 10]), "negatives": np.array([60.0, 75, 90])}
    dealt = [np.array([held["positives"] for _, held in folds_of(sums, repeat)]) for repeat in (0, 1, 0)]
    assert (dealt[0] == dealt[2]).all() and (dealt[0] != dealt[1]).any()
    assert dealt[1].sum(axis=0) == approx([40, 25, 10])


@pytest.mark.parametrize("rows_taken", [slice(None), slice(2, None, 3)])
def test_the_rows_of_one_id_stay_in_one_fold(rows_taken):
    """Every id has seven equal rows, so a fold of whole ids holds a multiple of seven at every score."""
    random, ids = np.random.default_rng(0), np.arange(300).repeat(7)
    score, positive = (np.arange(300) % 30.0)[ids], (random.random(300) < 0.4)[ids]
    counted = source_of((score,), positive, ids).rank(0, None, lambda _: Request(50, slices=150))
    tally = counted.slices.take(rows_taken)
    first, second = (np.array([each["positives"] for each in held_out_sums(tally, at)]) for at in (0, 1))
    assert (first % 7 == 0).all() and (first != second).any()
    assert first.sum(axis=0) == approx(tally.steps("positives"))
    assert np.ptp(first.sum(axis=1)) <= 7
