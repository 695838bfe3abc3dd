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
def at_the_stops(case, row):
    names, (a, b) = pair_of(case, row)
    first, second = (money.best_stop(case, each) for each in (a, b))
    gains = a.redrawn.top(first.depth).gain - b.redrawn.top(second.depth).gain
    profits = money.drawn_profits(case, a, first.depth) - money.drawn_profits(case, b, second.depth)
    figures = {
        "gain_difference": first.gain - second.gain,
        "profit_difference": money.profit(case, first) - money.profit(case, second),
        **bounds("gain_difference", bootstrap_interval(gains)),
        **bounds("profit_difference", bootstrap_interval(profits)),
    }
    if not 1.5 < (z := abs(profits.mean() / profits.std())) < 3:
        figures["verdict_at_stop"] = (
            f"{names[int(profits.mean() < 0)]} is better" if z > 2 else "too close to call"
        )
    for side, ours, theirs in (("a", first, second), ("b", second, first)):
        only = Selection(ours.of, np.maximum(ours.share - theirs.share, 0))
        figures |= {f"only_{side}_rows": only.rows, f"only_{side}_positives": only.positives}
    return figures
