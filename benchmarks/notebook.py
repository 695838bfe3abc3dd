"""Times the scorers beside `roc_auc_score`, and `plot_gain` beside `gains_table`."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score

import reportgen
from benchmarks.timing import print_header, print_row, scored, side_by_side


def print_times(name, calls, repeats):
    print_row(name, *(f"{seconds * 1000:,.1f} ms" for seconds in side_by_side(calls, repeats)))


if __name__ == "__main__":
    scorers = (roc_auc_score, reportgen.gain_score, partial(reportgen.profit_score, cost=1, value=9))
    print_header("Rows", "`roc_auc_score`", "`gain_score`", "`profit_score`")
    for rows, repeats in ((1_000, 50), (1_000_000, 3)):
        y, score = scored(rows)
        weights = np.random.default_rng(0).random(rows)
        kinds = {"": (y, None), ", weighted": (y, weights), ", text labels": (np.where(y, "yes", "no"), None)}
        for kind, (labels, weight) in kinds.items():
            calls = [partial(each, labels, score, sample_weight=weight) for each in scorers]
            print_times(f"{rows:,}{kind}", calls, repeats)

    y, score = scored(10_000_000)
    print_header("Rows", "`gains_table`", "`plot_gain`")
    calls = [
        lambda: reportgen.gains_table(y, score),
        lambda: reportgen.plot_gain(y, score, ax=Figure().subplots()),
    ]
    print_times("10,000,000", calls, 7)
