"""reportgen beside the fastest other tool for each job, and beside the floor. Ratios come from one run.

Run `python -m benchmarks.peers` after `pip install ".[benchmark]"`.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import rapidstats
from sklearn.metrics import roc_curve

import reportgen
from benchmarks.timing import REPORTGEN, SHAPES, Command, print_header, print_row, scored, shown, side_by_side

PEER_COMMAND = """
import sys, kds, pandas as pd
data = pd.read_csv(sys.argv[1])
kds.metrics.report(data["responded"], data["score"]).to_excel(sys.argv[2])
"""
FLOOR_COMMAND = """
import sys, numpy as np, pandas as pd
np.sort(pd.read_csv(sys.argv[1], usecols=["responded", "score"])["score"].to_numpy())
"""


def report(work, shape, ours, peer, floor, memory=""):
    against_floor = f"{shown(floor)} ({ours / floor:.1f}x)" if floor else ""
    print_row(work, shape, shown(ours) + memory, shown(peer), f"**{peer / ours:.1f}x**", against_floor)


def gains_table(rows, name, *shape):
    y, score = scored(rows, *shape)
    calls = (
        lambda: reportgen.gains_table(y, score),
        lambda: rapidstats.metrics.capture_rate_at_quantiles(y, score),
        lambda: (np.sort(score), np.sort(score[y == 1])),
    )
    report(f"`gains_table`, {rows:,} rows", name, *side_by_side(calls, 5))


def threshold_table(rows, name, *shape):
    y, score = scored(rows, *shape)
    thresholds = len(np.unique(score))
    calls = (
        lambda: reportgen.threshold_table(y, score),
        lambda: roc_curve(y, score, drop_intermediate=False),
        lambda: (np.sort(score), [np.ones(thresholds) for _ in range(10)]),
    )
    report(f"`threshold_table`, {rows:,} rows", name, *side_by_side(calls, 5))


def intervals(rows, name, *shape):
    y, score = scored(rows, *shape)
    calls = (
        lambda: reportgen.build(label=y, score=score, cost=1, value=12),
        lambda: rapidstats.Bootstrap(iterations=1000).roc_auc(y, score),
    )
    report(f"`build` with intervals, {rows:,} rows", name, *side_by_side(calls, 2), None)


def whole_command(rows, name, *shape):
    y, score = scored(rows, *shape)
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "data.csv")
        columns = {"id": np.arange(rows), "responded": y, "score": score, "branch": np.arange(rows) % 9973}
        pl.DataFrame(columns).write_csv(data)
        commands = ours, peer, floor = (
            Command(*REPORTGEN, data, "--label", "responded", "--score", "score", "--out", folder),
            Command(sys.executable, "-c", PEER_COMMAND, data, Path(folder, "peer.xlsx")),
            Command(sys.executable, "-c", FLOOR_COMMAND, data),
        )
        side_by_side(commands, 9 if rows < 1e6 else 3)
    memory = f", {ours.megabytes:,.0f} MB (peer {peer.megabytes:,.0f})"
    report(f"Whole command, {rows:,} rows", name, ours.seconds, peer.seconds, floor.seconds, memory)


WORK = (
    (gains_table, 1_000_000),
    (gains_table, 10_000_000),
    (threshold_table, 10_000_000),
    (whole_command, 10_000),
    (whole_command, 10_000_000),
    (intervals, 100_000),
)

if __name__ == "__main__":
    print_header("Work", "Scores, positives", "reportgen", "Peer", "Faster by", "Floor (we take)")
    for work, rows in WORK:
        if work.__name__ in (sys.argv[1:] or [work.__name__]):
            for shape in SHAPES:
                work(rows, *shape)
