"""Random inputs typed on a page give what a fresh run with those options gives."""

import math
import re

import numpy as np
import pytest

import reportgen
from reportgen.options.parsing import TARGETS
from reportgen.options.settings import INPUT_CELLS
from tests.outputs.html.visiting import NAMED, TYPE, assert_same_charts, charts_of, without_caution
from tests.support.samples import scored

pytestmark = pytest.mark.xdist_group("browser")
ROUNDS = 4
FIRST_SCREEN = """() => [...document.querySelectorAll(
    ".headline, .headline + p, .list:has(~ #what-if) :is(dt, dt + dd)")]
    .map((each) => each.textContent)"""


def rows():
    """Few scores, so that no threshold is thinned away."""
    data, random = scored(1500, base_rate=0.2, decimals=1), np.random.default_rng(3)
    # Half of the rows at each score get the offer. At high scores, more of those respond.
    surprise = data["y"] - np.array([data["y"][data["s"] == score].mean() for score in data["s"]])
    return data | {
        "t": np.round(data["s"] + random.normal(size=1500), 1),
        "g": np.digitize(data["s"], [-1, -0.3, 0.2, 0.8, 1.5]),
        "a": data["y"] * random.integers(5, 60, 1500),
        "arm": np.where(random.random(1500) < 0.5 + 0.5 * surprise * (data["s"] > 0.5), "offer", "none"),
        "part": random.choice(["north", "south"], 1500),
    }


CASES = {
    "contact": {"score": "s"},
    "review": {"score": "s", "action": "review"},
    "approve": {"score": "s", "action": "approve"},
    "models": {"score": ["s", "t"], "model": "s", "segment": "part"},
    "groups": {"group_by": "g"},
    "amounts": {"score": "s", "amount": "a"},
    "uplift": {"score": "s", "treatment": "arm", "treated": "offer"},
}
# A page has a field for most targets, the population and its rate only if its run had one.
FIRST_INPUTS = {
    "contact": {"min_precision": 0.3, "population": 5000, "base_rate": 0.1},
    "review": {"max_fpr": 0.2},
    "approve": {"base_rate": 0.1},
    "models": {"population": 5000},
    "groups": {"base_rate": 0.1},
    "amounts": {"threshold": 0.2},
}
PRICES = {
    "cost": (0.5, 4),
    "value": (5, 30),
    "false_alarm_cost": (1, 5),
    "miss_cost": (5, 30),
    "good_profit": (1, 5),
    "bad_loss": (5, 30),
}
OTHERS = {"budget": (50, 1500), "population": (500, 90_000), "base_rate": (0.02, 0.4), "depth": (0.02, 0.9)}
LEVELS = {"min_recall": 0.9, "max_fpr": 0.5, "min_precision": 0.6, "max_bad_rate": 0.2, "threshold": 0.5}
SHARES = {"base_rate", "depth", *LEVELS} - {"threshold"}


def random_options(page, random, turn):
    """For the fields that the page has. Every other turn has a target, and the last has no prices."""
    fields = page.locator("#what-if [name]").evaluate_all("(all) => all.map((each) => each.name)")
    ranges = {name: span for name, span in OTHERS.items() if random.random() < 0.5}
    ranges |= PRICES if turn < ROUNDS - 1 else {}
    options = {name: round(random.uniform(*span), 2) for name, span in ranges.items()}
    options |= {"capacity": int(random.integers(20, 900))} if random.random() < 0.4 else {}
    options |= {"model": str(random.choice(["s", "t"]))}
    options = {name: value for name, value in options.items() if INPUT_CELLS[name] in fields}
    if "miss_cost" in options:
        options = {name: value for name, value in options.items() if name not in ("cost", "value")}
    if "cost" not in options:
        options.pop("budget", None)
    targets = [name for name in TARGETS if INPUT_CELLS[name] in fields]
    if targets and turn % 2:
        target = str(random.choice(targets))
        options[target] = round(LEVELS[target] * random.uniform(0.4, 1), 3)
    typed = {
        INPUT_CELLS[name]: f"{value * 100:g}" if name in SHARES else str(value)
        for name, value in options.items()
    }
    return options, dict.fromkeys(fields, "") | typed


def figures_in(text):
    """Without their decimals, which a run picks to suit its own figures."""
    return re.sub(r"[\d,.]*\d", "#", text), re.findall(r"[\d,.]*\d", text)


def assert_same_but_for_rounding(found, expected):
    (words, numbers), (expected_words, expected_numbers) = figures_in(found), figures_in(expected)
    assert words == expected_words, (found, expected)
    for pair in zip(numbers, expected_numbers, strict=True):
        decimals = min(len(each.partition(".")[2]) for each in pair)
        one, other = (float(each.replace(",", "")) for each in pair)
        is_shown_alike = len({len(each.partition(".")[2]) for each in pair}) == 1
        assert math.isclose(one, other, abs_tol=0 if is_shown_alike else 0.56 / 10**decimals), (
            found,
            expected,
        )


def measured_curves(page):
    charts = [chart for chart in charts_of(page) if chart["title"].endswith(("(gain)", "ROC"))]
    return [chart | {"paths": [path for path in chart["paths"] if path[0] == "line"][:1]} for chart in charts]


@pytest.mark.parametrize("case", CASES)
def test_random_inputs(visit, case):
    data, random = rows(), np.random.default_rng(list(CASES).index(case))
    page, events = visit(reportgen.build(data, label="y", **CASES[case], **FIRST_INPUTS.get(case, {})))
    edits = []
    for turn in range(ROUNDS):
        options, typed = random_options(page, random, turn)
        page.evaluate(TYPE, typed)
        assert (events, page.get_by_role("alert").text_content()) == ([], "")
        assert "Plan on about" not in page.inner_text(".headline")
        edits.append((options, page.evaluate(NAMED), page.evaluate(FIRST_SCREEN), measured_curves(page)))

    for options, named, texts, curves in edits:
        fresh = reportgen.build(data, label="y", **CASES[case] | options)
        # Only a fresh run can find that a profit is all luck. It then quotes the profit that the page shows.
        if luck := re.search(r"of ([\d,.]+) in this data, but that was luck", fresh.headline):
            assert float(named["best_profit"]) == pytest.approx(float(luck[1].replace(",", "")), abs=0.5)
            continue
        page, _ = visit(fresh, java_script_enabled=False)
        expected = page.evaluate(NAMED)
        assert named["best_rule"] == expected["best_rule"], options
        assert "best_profit" in named.keys() & expected.keys()
        assert_same_charts(curves, measured_curves(page), ["line"])
        assert named.pop("profit_expected") == ""
        differing = {
            name: (named[name], text)
            for name, text in expected.items()
            if name in named and re.fullmatch(r"-?[\d.e+-]+", text)
            if float(named[name] or "nan") != pytest.approx(float(text))
        }
        assert differing == {}, options
        for found, text in zip(texts, page.evaluate(FIRST_SCREEN), strict=True):
            assert_same_but_for_rounding(without_caution(found), without_caution(text))
