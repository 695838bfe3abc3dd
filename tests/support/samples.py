"""Seeded data from known models, and short ways to ask for a report."""

import re

import numpy as np

import reportgen
from tests.support.programs import ROOT

EXAMPLES = ROOT / "examples"


def scored(rows, base_rate=0.1, separation=1.0, seed=0, decimals=None):
    """Scores are normal, and `separation` higher for positives: the AUC is Phi(separation / sqrt 2)."""
    random = np.random.default_rng(seed)
    y = random.random(rows) < base_rate
    s = random.normal(size=rows) + separation * y
    return {"y": y.astype(int), "s": s if decimals is None else s.round(decimals)}


def from_counts(*groups):
    """Rows from (score, positives, negatives)."""
    y = [label for _, positives, negatives in groups for label in [1] * positives + [0] * negatives]
    return {"y": y, "s": [score for score, *counts in groups for _ in range(sum(counts))]}


def report_of(columns, **options):
    return reportgen.build(columns, **{"label": "y", "score": "s", **options})


def grouped(counts, **options):
    """A report from {group: (positives, negatives)}."""
    positives, negatives = zip(*counts.values(), strict=True)
    columns = {"g": list(counts), "p": list(positives), "n": list(negatives)}
    return reportgen.build(columns, group_by="g", positives="p", negatives="n", **options)


def column(report, table, name):
    return report.tables[table][name].tolist()


def first(report, table):
    return report.tables[table].iloc[0]


def codes(report, level=None):
    return [finding.code for finding in report.findings if level in (None, finding.level)]


def text_of(report, code):
    return next(finding.text for finding in report.findings if finding.code == code)


def front_blocks(report):
    return report.description.sections[0].blocks


def front_charts(report):
    return [chart for block in front_blocks(report) for chart in getattr(block, "charts", ())]


def tiles_of(report):
    return next(block for block in front_blocks(report) if getattr(block, "tiles", False)).cells


def lucky_profit(report):
    """Return the best profit where the headline says that it was only luck, and otherwise None."""
    said = re.search(r"of ([\d,.]+) in this data, but that was luck", report.headline)
    return float(said[1].replace(",", "")) if said else None
