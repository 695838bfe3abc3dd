"""The figures that people read in the headline, the tiles and the findings, which no table holds."""

import html
import re

import pytest

from tests.figures import money
from tests.figures.cases import AMOUNTS, CORRECTED, LIMITED, MODELS, SCORED, UNPRICED, WEIGHTED, Case
from tests.figures.columns.actions import APPROVE, REVIEW, cut_of
from tests.figures.expecting import agrees, bootstrap_interval
from tests.figures.ranked import wilson
from tests.support.samples import text_of

pytestmark = pytest.mark.xdist_group("figures")


def assert_states(text, *expected):
    """The text starts with these numbers, each to the digits that it shows."""
    written = re.findall(r"(-?\d[\d,]*(?:\.(\d+))?)(%?)", text)
    assert len(written) >= len(expected), text
    for (digits, decimals, percent), value in zip(written, expected, strict=False):
        scale = 100 if percent else 1
        assert agrees(float(digits.replace(",", "")) / scale, value, 0.5 / 10 ** len(decimals) / scale), text


def tiles_of(case):
    """{label: its figure and its note}, on the page."""
    tiles = re.search(r'<dl class="tiles.*?</dl>', case.page, re.DOTALL)[0]
    found = re.findall(r"<dt>(.*?)</dt>(.*?)</div>", tiles, re.DOTALL)
    return {label: html.unescape(re.sub("<[^>]*>", " ", rest)) for label, rest in found}


@pytest.mark.parametrize("case", [SCORED, WEIGHTED, LIMITED, AMOUNTS, MODELS], ids=str)
def test_a_priced_headline(case):
    stop, size = money.best_stop(case, case.lead), money.size(case, case.lead)
    assert_states(case.report.headline, stop.depth, stop.depth * size, size, stop.gain)
    assert_states(case.report.headline.rpartition("profit of")[2], money.profit(case, stop))


def test_the_headline_without_prices():
    top, rows = UNPRICED.lead.top(0.25), len(UNPRICED.lead.y)
    reach, comparison = UNPRICED.report.headline.split(". That is")
    assert_states(reach, 0.25, rows / 4, rows, top.gain, UNPRICED.lead.y.sum())
    assert_states(comparison, top.lift)


def test_the_headlines_of_approving_and_reviewing():
    rows, cut = len(APPROVE.lead.y), cut_of(APPROVE)
    approved = cut.fn + cut.tn
    figures = approved / rows, approved, rows, cut.fn / approved, cut.profit(APPROVE.options)
    assert_states(APPROVE.report.headline, *map(float, figures))
    cut = cut_of(REVIEW)
    figures = cut.rows / rows, cut.rows, rows, cut.tp / (cut.tp + cut.fn), cut.tp + cut.fn
    assert_states(REVIEW.report.headline, *map(float, figures))
    assert_states(REVIEW.report.headline.rpartition("saving of")[2], float(cut.profit(REVIEW.options)))


@pytest.mark.parametrize("case", [SCORED, WEIGHTED, CORRECTED], ids=str)
def test_the_tiles_and_their_intervals(case):
    tiles, stop = tiles_of(case), money.best_stop(case, case.lead)
    drawn = case.lead.redrawn.top(stop.depth)
    assert_states(tiles["Contacts"], stop.depth * money.size(case, case.lead), stop.depth)
    assert_states(tiles["Positives reached (gain)"], stop.gain, *bootstrap_interval(drawn.gain))
    assert_states(tiles["Times better than random (lift)"], stop.lift, *bootstrap_interval(drawn.lift))


@pytest.mark.parametrize("case", [SCORED, CORRECTED], ids=str)
def test_where_returns_flatten_is_not_said_beside_a_cutoff(case):
    assert "returns_flatten" not in {finding.code for finding in case.report.findings}


def test_where_returns_flatten():
    case = Case("undecided", UNPRICED.data, **UNPRICED.options | {"depth": None})
    base_rate = case.lead.everyone.rate
    bins = {number: case.lead.bin(number, case.bins) for number in range(1, case.bins + 1)}
    flat = min(at for at, each in bins.items() if wilson(each.rate, each.effective_rows)[0] <= base_rate)
    assert_states(text_of(case.report, "returns_flatten"), flat, bins[flat].rate, base_rate)


def test_the_verdict_on_a_lead_that_may_be_chance():
    best, next_best = (MODELS.ranked({"model": name}) for name in ("new", "third"))
    stops = [money.best_stop(MODELS, ranked) for ranked in (best, next_best)]
    ours, theirs = (money.drawn_profits(MODELS, stop.of, stop.depth) for stop in stops)
    low, high = bootstrap_interval(ours - theirs)
    text = text_of(MODELS.report, "too_close_to_call")
    assert low.value < 0 < high.value and "too close to call" in text and "clearly better" not in text
    assert_states(text, *(money.profit(MODELS, stop) for stop in stops), low, high)
