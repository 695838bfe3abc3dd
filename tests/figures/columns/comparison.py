import math
from itertools import combinations

import numpy as np

from tests.figures import money
from tests.figures.cases import MODELS
from tests.figures.expecting import bootstrap_interval, bounds, column_oracle
from tests.figures.ranked import Selection, Z


def pair_of(case, row):
    names = list(combinations(case.models, 2))[case.tables["comparison"].index(row)]
    return names, [case.ranked({"model": name}) for name in names]


def p_value(a, b):
    return math.erfc(abs(a.auc - b.auc) / a.delong_error(b) / math.sqrt(2))


@column_oracle("comparison", MODELS)
def paired_delong(case, row):
    names, (a, b) = pair_of(case, row)
    difference, error = a.auc - b.auc, a.delong_error(b)
    every_p = sorted(p_value(*pair_of(case, each)[1]) for each in case.tables["comparison"])
    holm = min(1, max(p * (len(every_p) - place) for place, p in enumerate(every_p) if p <= p_value(a, b)))
    return {
        "model_a": names[0],
        "model_b": names[1],
        "auc_difference": difference,
        **bounds("auc_difference", (difference - Z * error, difference + Z * error)),
        "z": difference / error,
        "p_value": p_value(a, b),
        "p_value_holm": holm,
        "verdict": f"{names[int(difference < 0)]} is better" if holm < 0.05 else "too close to call",
    }


@column_oracle("comparison", MODELS)
def at_the_depth(case, row):
    _, (a, b) = pair_of(case, row)
    depth = 0.1
    gains = a.redrawn.top(depth).gain - b.redrawn.top(depth).gain
    profits = money.drawn_profits(case, a, depth) - money.drawn_profits(case, b, depth)
    figures = {
        "gain_difference": a.top(depth).gain - b.top(depth).gain,
        "profit_difference": money.profit_at(case, a, depth) - money.profit_at(case, b, depth),
        **bounds("gain_difference", bootstrap_interval(gains)),
        **bounds("profit_difference", bootstrap_interval(profits)),
    }
    for side, ours, theirs in (("a", a, b), ("b", b, a)):
        only = Selection(ours, np.maximum(ours.top(depth).share - theirs.top(depth).share, 0))
        figures |= {f"only_{side}_rows": only.rows, f"only_{side}_positives": only.positives}
    return figures
