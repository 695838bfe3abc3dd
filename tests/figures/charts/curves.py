"""Charts along the ranking."""

from functools import cache

import numpy as np

from tests.figures import money
from tests.figures.cases import (
    AMOUNTS,
    CORRECTED,
    GROUPS,
    IN_MONEY,
    LIMITED,
    MODELS,
    SCORED,
    UNPRICED,
    UPLIFT,
)
from tests.figures.columns.groups import gain_cross_validated
from tests.figures.expecting import Curve, Near, Path, bootstrap_interval, chart_oracle

RESPONSES = (SCORED, UNPRICED, CORRECTED, LIMITED, MODELS, GROUPS)
DIAGONAL = Path([(0, 0), (1, 1)])


def by_name(case, *alone):
    """Each ranking under the names that its series may have. `alone` are those of a chart's only ranking."""
    named = {
        f"{model}, {split}": {"model": model, "split": split}
        for model in case.models
        for split in ("train", "test")
    }
    named = named if "split" in case.options else {}
    named |= {model: {"model": model} for model in case.models} | {name: {} for name in alone}
    return {name: case.ranked(keys) for name, keys in named.items()}


@cache
def curve_of(ranked, figure):
    return Curve(
        cache(lambda depth: getattr(ranked.top(depth), figure)),
        cache(lambda depth: bootstrap_interval(getattr(ranked.redrawn.top(depth), figure))),
    )


def path_of(ranked, x, y, origin=True):
    return Path([(0, 0)] * origin + [(getattr(step, x), getattr(step, y)) for step in ranked.steps])


@chart_oracle("Gain", *RESPONSES, AMOUNTS)
def gain(case, chart):
    return {
        name: curve_of(ranked, "gain") for name, ranked in by_name(case, "Gain", "In this data").items()
    } | {
        "Thresholds": path_of(case.lead, "depth", "gain", origin=False),
        "On new rows": Curve(lambda depth: gain_cross_validated(case, depth)),
        "Random": DIAGONAL,
        "Perfect": Path([(0, 0), (case.lead.everyone.rate, 1), (1, 1)]),
    }


@chart_oracle("Cumulative lift", *RESPONSES, AMOUNTS)
def lift(case, chart):
    def cross_validated(depth):
        gain = gain_cross_validated(case, depth)
        return Near(gain.value / depth, gain.slack / depth)

    rankings = by_name(case, "Cumulative lift", "In this data")
    return {name: curve_of(ranked, "lift") for name, ranked in rankings.items()} | {
        "On new rows": Curve(cross_validated),
        "Random": Path([(0, 1), (1, 1)]),
    }


@chart_oracle("Gain in money", IN_MONEY)
def gain_in_money(case, chart):
    return {"Amount gain": curve_of(case.lead, "amount_gain"), "Random": DIAGONAL}


@chart_oracle("ROC", *RESPONSES)
def roc(case, chart):
    paths = {name: path_of(ranked, "fpr", "tpr") for name, ranked in by_name(case, "ROC").items()}
    return paths | {"Random": DIAGONAL}


@chart_oracle("Precision and recall", *RESPONSES)
def precision_and_recall(case, chart):
    paths = {
        name: path_of(ranked, "tpr", "rate", origin=False)
        for name, ranked in by_name(case, "Precision").items()
    }
    return paths | {"Base rate": Path([(x, case.lead.everyone.rate) for x in (0, 1)])}


@chart_oracle("KS", *RESPONSES)
def ks(case, chart):
    return {
        "Positives (TPR)": path_of(case.lead, "depth", "tpr"),
        "Negatives (FPR)": path_of(case.lead, "depth", "fpr"),
    }


@chart_oracle("Qini", UPLIFT)
def qini(case, chart):
    depths = [0, *(step.depth for step in case.lead.steps)]
    heights = money.along(case.lead, depths, lambda step: step.qini)
    curve = Curve(
        lambda depth: np.interp(depth, depths, heights),
        lambda depth: bootstrap_interval(case.lead.redrawn.top(depth).qini),
    )
    return {"Qini": curve, "Random": Path([(0, 0), (1, case.lead.everyone.qini)])}
