"""Odd little data sets under random options give a whole report or a clear error, and never a crash."""

import io
import json

import numpy as np

import reportgen
from tests.support import office

CHOICES = {
    "weight": ["w"],
    "count": ["n"],
    "amount": ["a"],
    "bins": [1, 3, 25],
    "ties": ["keep"],
    "max_thresholds": [2],
    "cost": [0, 0.3, 1e6],
    "value": [0, 2, 1e7],
    "budget": [0, 1, 50],
    "capacity": [0, 3],
    "population": [0.5, 1e7],
    "base_rate": [1e-4, 0.9],
    "depth": [1e-4, 1],
    "split": ["split"],
    "segment": ["g"],
    "period": ["month"],
}
DECISIONS = [
    {"false_alarm_cost": 0.7, "miss_cost": 2.9},
    {"good_profit": 1.3, "bad_loss": 2.2},
    {"action": "approve"},
    {"action": "review"},
    *[{"cost": 1.1, "value": 4.3}] * 4,
    *[{}] * 4,
]
TARGETS = [{"min_recall": 0.6}, {"max_fpr": 0}, {"min_precision": 0.7}, {"threshold": 0.4}, *[{}] * 5]
KINDS = [
    {"label": "y", "score": "s", "direction": "high"},
    {"label": "y", "score": ["s", "s2"], "direction": "low"},
    {"label": "y", "group_by": "g"},
    {"label": "y", "group_by": "g,t", "min_group": 4},
    {"label": "y", "score": "s", "treatment": "t"},
    {"label": ["y", "t"], "score": ["s", "s2"], "direction": "high"},
    {"score": "s", "amount": "a"},
]


def random_report(seed):
    """None where the options or the data are refused."""
    random = np.random.default_rng(seed)
    rows = random.choice([2, 5, 12, 60, 300])

    def scores():
        size = random.choice([1, 1, 1e-9, 1e13, -5])
        return np.round(random.random(rows), random.choice([0, 1, 12])) * size * (random.random() > 0.05)

    data = {
        "y": (random.random(rows) < random.choice([0.1, 0.5, 0.9])).astype(int),
        "t": random.integers(0, 2, rows),
        "s": scores(),
        "s2": scores(),
        "w": random.choice([0, 0.37, 1, 1.9, 250], rows) * random.choice([1e-9, 1, 1e9]),
        "n": random.integers(0, random.choice([2, 9, 10**9]), rows),
        "a": random.normal(random.choice([-1, 3]), 2, rows).round(2) * (random.random() > 0.1),
        "g": random.choice(list("abcde")[: random.integers(1, 6)], rows),
        "split": random.choice(["train", "test"], rows),
        "month": random.choice(["2026-01", "2026-02", "2026-05"][: random.integers(1, 4)], rows),
    }
    options = {
        name: each[random.integers(len(each))] for name, each in CHOICES.items() if random.random() < 0.22
    }
    decision = random.choice(DECISIONS) | random.choice(TARGETS)
    if decision.keys() - {"cost", "value"}:
        options = {name: each for name, each in options.items() if name not in ("cost", "value", "budget")}
    options = decision | options
    try:
        return reportgen.build(data, **KINDS[random.integers(len(KINDS))] | options)
    except reportgen.InputError:
        return None


def test_every_output_is_made_and_recalculates(tmp_path):
    seeds = (*range(20), 39, 40, 44)  # the last three act on nobody, or leave a price empty
    reports = {seed: report for seed in seeds if (report := random_report(seed))}
    assert len(reports) > 10
    for seed, report in reports.items():
        page = io.BytesIO()
        report.to_html(page)
        report.to_excel(tmp_path / f"{seed}.xlsx")
        assert json.loads(report.to_json())["tables"]["summary"]
        assert not {"nan", "inf", "-inf"} & set(
            f"{report!r} {page.getvalue().decode()}".replace(">", " ").split()
        )
    paths = sorted(tmp_path.glob("*.xlsx"))
    for ours, theirs in zip(paths, office.recalculated(paths, tmp_path / "again"), strict=True):
        assert office.differences(ours, theirs) == [], ours.name
