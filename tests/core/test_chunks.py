"""However the rows are cut into chunks, what a request asks for is what a look at every score gives."""

from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from benchmarks.repeated_ids import source_of
from reportgen.core import counting as counter
from reportgen.core import sorting as chunks
from reportgen.core.counting import requested_tallies
from reportgen.core.sorting import KEY, POSITIVE, sort_rows
from reportgen.core.sources import sorted_sample
from reportgen.core.tally import AMOUNT, NEGATIVE_AMOUNT, NEGATIVES, POSITIVES, ByClass
from reportgen.core.thinning import Linear, PayoffSearch, Request

ROWS = 1500


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 200)
    monkeypatch.setattr("reportgen.core.sorting.BLOCKS_WORTH_THREADS", 0)
    monkeypatch.setattr(counter, "EVERY_SCORE_UP_TO", 0)


def drawn(seed):
    """Few positives, so long runs of negatives. The seed also picks ties, weights and signed amounts."""
    random = np.random.default_rng(seed)
    score = random.random(ROWS).round(3 if seed % 2 else 12)
    positive = random.random(ROWS) < 0.3 * score**4
    weight = random.uniform(0.5, 2, ROWS) if seed % 3 == 0 else np.ones(ROWS)
    amount = weight * random.normal(5, 9, ROWS) * (1 if seed % 4 == 0 else positive)
    columns = {"weight": weight, "weight_squared": weight**2} if seed % 3 == 0 else {}
    if seed % 4 < 2:
        columns |= {"amount": amount, "amount_squared": amount**2, "negatives_have_amounts": seed % 4 == 0}
    scores = np.unique(score)[::-1]
    selects = score >= scores[:, None]
    running = {
        POSITIVES: selects @ (weight * positive),
        NEGATIVES: selects @ (weight * ~positive),
        AMOUNT: selects @ (amount * positive),
        NEGATIVE_AMOUNT: selects @ (amount * ~positive),
    }
    return source_of((score,), positive, **columns), scores, running


def value(line, running):
    return sum(
        (running[name] * by for name, by in line.coefficients.items()), line.constant + 0 * running[AMOUNT]
    )


def ends_of(holds):
    rows = np.flatnonzero(holds)
    return [rows[0] - 1, rows[0], rows[-1], rows[-1] + 1] if len(rows) else []


def request_for(seed, sums):
    random = np.random.default_rng([seed, 1])
    fpr = Linear({NEGATIVES: -1}, random.uniform(0.02, 0.6) * sums[NEGATIVES])
    precision = Linear({POSITIVES: 1, NEGATIVES: -random.uniform(0.08, 0.3)})
    window = Linear({NEGATIVES: 1}, 6 - fpr.constant)  # with `fpr`, it may lie inside one run
    profit = Linear({POSITIVES: random.uniform(3, 30), NEGATIVES: -1})
    earned = Linear({name: 1 for name in (AMOUNT, NEGATIVE_AMOUNT) if name in sums} | {NEGATIVES: -0.2})
    searches = (
        PayoffSearch(profit),
        PayoffSearch(profit, (fpr,)),
        PayoffSearch(earned, (precision,)),
        PayoffSearch(Linear({NEGATIVES: 1}), (fpr, window)),
        PayoffSearch(Linear({}), (precision, fpr)),
        PayoffSearch(profit, (Linear({}, -1),)),
    )
    weights = ByClass(*random.uniform(0.5, 2, 2)) if seed % 5 == 0 else ByClass()
    return Request(
        2,
        weights,
        random.uniform(0, 700, 3),
        random.random(3),
        9,
        (fpr, precision),
        searches,
        calibrates=True,
    )


@pytest.mark.parametrize("seed", range(24))
def test_every_requested_row_is_kept_and_exact(seed, small_chunks):
    source, scores, running = drawn(seed)
    tally = source.rank(0, None, lambda sums: request_for(seed, sums)).tally
    request = request_for(seed, tally.sums)

    wanted = [row for level in request.levels for row in ends_of(value(level, running) >= 0)]
    for search in request.searches:
        allowed = np.all(
            [np.ones(len(scores), bool), *(value(each, running) >= 0 for each in search.allowed)], axis=0
        )
        if allowed.any():
            payoff = np.where(allowed, value(search.payoff, running), -np.inf)
            wanted += ends_of(payoff >= payoff.max() - 0.05 * abs(payoff.max()))
            wanted += [payoff.argmax() + by for by in (-1, 0, 1) if search.payoff.coefficients]
    contacts = running[POSITIVES] * request.weights.positive + running[NEGATIVES] * request.weights.negative
    for row in (
        *np.searchsorted(contacts, request.positions),
        *(np.sum(scores >= each) for each in request.thresholds),
    ):
        wanted += [row - 1, row]
    wanted.append(
        np.abs(
            running[POSITIVES] / running[POSITIVES][-1] - running[NEGATIVES] / running[NEGATIVES][-1]
        ).argmax()
    )

    assert {scores[row] for row in wanted if 0 <= row < len(scores)} <= set(tally.scores)
    assert len(tally) < 70
    kept = np.flatnonzero(np.isin(scores, tally.scores))
    assert tally.following[:-1].tolist() == scores[kept[:-1] + 1].tolist()
    for measure in running.keys() & tally.running.keys():
        assert tally.running[measure] == approx(running[measure][kept])


@pytest.mark.parametrize("rows", [2, 300, 5000])
@pytest.mark.parametrize("seed", range(6))
def test_chunks_change_nothing(seed, rows, request):
    source = drawn(seed)[0]

    def plan(sums):
        return replace(request_for(seed, sums), rows=rows, hulls=True, limit=333.3)

    whole = source.rank(0, None, plan)
    request.getfixturevalue("small_chunks")
    chunked = source.rank(0, None, plan)
    for name, figure in asdict(whole.statistics).items():
        assert getattr(chunked.statistics, name) == approx(figure, rel=1e-12, nan_ok=True), name
    for ours, expected in ((chunked.tally, whole.tally), (chunked.slices, whole.slices)):
        assert ours.scores.tolist() == expected.scores.tolist()
        for measure, running in expected.running.items():
            assert ours.running[measure] == approx(running, rel=1e-9, abs=1e-9), measure


@pytest.mark.parametrize("seed", range(6))
def test_a_located_row_has_its_true_neighbours_across_chunks(seed, small_chunks):
    source, scores, running = drawn(seed)
    ranked = sorted_sample(source.dataset.sample, high_is_best=True)
    contacts = running[POSITIVES] + running[NEGATIVES]
    edge = int(np.sum(scores > -ranked.chunk_bounds[3].first_key))
    for row in (edge - 1, edge, edge + 9):
        for asked in ({"positions": contacts[[row]]}, {"thresholds": scores[[row]]}):
            tally = requested_tallies(ranked, lambda _, asked=asked: Request(0, **asked))[0]
            assert {*scores[row - 1 : row + 2], *scores[:2], *scores[-2:]} <= set(tally.scores)
            assert tally.contacts() == approx(contacts[np.isin(scores, tally.scores)])


def test_sums_of_scores_include_a_long_tie_and_the_corrected_scores(small_chunks):
    random = np.random.default_rng(1)
    score = np.where(random.random(ROWS) < 0.5, 0.25, random.random(ROWS).clip(0.25, 1))
    positive, weight = random.random(ROWS) < score, random.uniform(0.5, 2, ROWS)
    source = source_of((score,), positive, weight=weight)
    counted = source.rank(0, None, lambda _: Request(40, ByClass(0.2, 3), calibrates=True))
    selects, corrected = score >= counted.tally.scores[:, None], 0.2 * score / (0.2 * score + 3 * (1 - score))
    for name, rows in (("positive", positive), ("negative", ~positive)):
        assert counted.tally.running[f"{name}_scores"] == approx(selects @ (score * weight * rows))
        assert counted.tally.running[f"corrected_{name}_scores"] == approx(
            selects @ (corrected * weight * rows)
        )
        assert getattr(counted.statistics.score_squares, name) == approx(score**2 @ (weight * rows))


def test_the_gini_of_amounts_ranked_by_themselves_is_their_mean_difference(small_chunks):
    worth = np.random.default_rng(2).gamma(2, 10, ROWS).round()
    source = source_of((worth,), np.ones(ROWS, bool), amount=worth, amount_squared=worth**2)
    gini = np.abs(worth[:, None] - worth).mean() / (2 * worth.mean())
    assert source.rank(0, None, lambda _: Request(2)).statistics.amount_gini == approx(gini)


@pytest.mark.parametrize("negatives", [0, 400])
@given(
    st.lists(st.tuples(st.floats(allow_nan=False, allow_infinity=False), st.booleans()), min_size=1),
    st.booleans(),
)
def test_sorting_keeps_every_digit_and_every_label(negatives, rows, high_is_best):
    rows = rows + [(rows[0][0], False)] * negatives
    scores, positive = map(np.array, zip(*rows, *rows[:2], strict=True))
    ranked = sort_rows(scores, {POSITIVE: positive}, high_is_best)
    ((_, found),) = ranked.each({0: lambda chunk: chunk.rows})
    keys = -scores if high_is_best else scores
    assert found[KEY].tolist() == sorted(keys)
    assert sorted(zip(found[KEY], found[POSITIVE], strict=True)) == sorted(zip(keys, positive, strict=True))
