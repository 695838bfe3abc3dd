"""Charts along the ranking."""

from functools import cache

import numpy as np

from tests.figures import money
from tests.figures.cases import (
    AMOUNTS,
    CORRECTED,
    GROUPS,
    GROUPS_BY_UPLIFT,
    HELD_OUT_GROUPS,
    IN_MONEY,
    LIMITED,
    MODELS,
    SCORED,
    UNPRICED,
    UPLIFT,
)
from tests.figures.columns.actions import APPROVE, REVIEW
from tests.figures.columns.groups import gain_cross_validated
from tests.figures.expecting import Curve, Near, Path, bootstrap_interval, chart_oracle

RESPONSES = (SCORED, UNPRICED, CORRECTED, LIMITED, MODELS, GROUPS, HELD_OUT_GROUPS, APPROVE, REVIEW)
GAIN, LIFT = r".* \(gain\)", r"How much .* \(lift\)"
DIAGONAL = Path([(0, 0), (1, 1)])


def share_of(case, depth):
    """Turn a depth into the share along a chart, or back. For a lender that is the share approved."""
    return 1 - depth if case.options.get("action") == "approve" else depth


def along(case, height, interval=None, start=0.02, corners=()):
    """Make a curve from functions of the depth. It must be drawn from the depth `start` to everyone."""
    return Curve(
        lambda share: height(share_of(case, share)),
        interval and (lambda share: interval(share_of(case, share))),
        sorted((share_of(case, start), share_of(case, 1))),
        [share_of(case, each) for each in corners],
    )


def line(case, *points):
    return Path([(share_of(case, depth), height) for depth, height in points])


def by_name(case, *alone):
    """Each ranking under the names that its series may have. `alone` are those of a chart's only ranking."""
    named = {
        f"{model}, {split}": {"model": model, "split": split}
        for model in case.models
        for split in ("train", "test")
    }
    named |= {split: {"split": split} for split in ("train", "test")}
    named = named if "split" in case.options else {}
    named |= {model: {"model": model} for model in case.models} | {name: {} for name in alone}
    return {name: case.ranked(keys) for name, keys in named.items()}


@cache
def curve_of(case, ranked, figure):
    """Selecting nobody has no lift, so that curve starts at the first threshold."""
    return along(
        case,
        cache(lambda depth: getattr(ranked.top(depth), figure)),
        cache(lambda depth: bootstrap_interval(getattr(ranked.redrawn.top(depth), figure))),
        start=max(ranked.steps[0].depth, 0.02) if figure == "lift" else 0.005,
        corners=[step.depth for step in ranked.steps],
    )


def path_of(ranked, x, y, origin=True):
    return Path([(0, 0)] * origin + [(getattr(step, x), getattr(step, y)) for step in ranked.steps])


@chart_oracle(GAIN, *RESPONSES, AMOUNTS)
def gain(case, chart):
    return {name: curve_of(case, ranked, "gain") for name, ranked in by_name(case, "Gain").items()} | {
        "To expect next time": Curve(lambda depth: gain_cross_validated(case, depth)),
        "At random": line(case, (0, 0), (1, 1)),
        "Perfect": line(case, (0, 0), (case.lead.everyone.rate, 1), (1, 1)),
    }


@chart_oracle(LIFT, *RESPONSES, AMOUNTS)
def lift(case, chart):
    def cross_validated(depth):
        gain = gain_cross_validated(case, depth)
        return Near(gain.value / depth, gain.slack / depth)

    rankings = by_name(case, "Lift")
    return {name: curve_of(case, ranked, "lift") for name, ranked in rankings.items()} | {
        "To expect next time": Curve(cross_validated),
        "At random": Path([(0, 1), (1, 1)]),
    }


@chart_oracle("Gain in money", IN_MONEY)
def gain_in_money(case, chart):
    return {"Amount gain": curve_of(case, case.lead, "amount_gain"), "At random": DIAGONAL}


@chart_oracle("ROC", *RESPONSES)
def roc(case, chart):
    paths = {name: path_of(ranked, "fpr", "tpr") for name, ranked in by_name(case, "ROC").items()}
    return paths | {"At random": DIAGONAL}


@chart_oracle("Precision and recall", *RESPONSES)
def precision_and_recall(case, chart):
    def path(ranked):
        """A long table is drawn through a hundred of its thresholds, which need not include the first."""
        return Path(path_of(ranked, "tpr", "rate", origin=False).points, 0.03 if ranked.steps[100:] else None)

    paths = {name: path(ranked) for name, ranked in by_name(case, "Precision").items()}
    return paths | {"At random": Path([(x, case.lead.everyone.rate) for x in (0, 1)])}


@chart_oracle("KS", *RESPONSES)
def ks(case, chart):
    return {
        name: line(case, *path_of(case.lead, "depth", rate).points)
        for name, rate in (("Positives (TPR)", "tpr"), ("Negatives (FPR)", "fpr"))
    }


@chart_oracle("Qini", UPLIFT, GROUPS_BY_UPLIFT)
def qini(case, chart):
    depths = [0, *(step.depth for step in case.lead.steps)]
    heights = money.along(case.lead, depths, lambda step: step.qini)
    curve = Curve(
        lambda depth: np.interp(depth, depths, heights),
        lambda depth: bootstrap_interval(case.lead.redrawn.top(depth).qini),
        corners=depths,
    )
    return {"Qini": curve, "At random": Path([(0, 0), (1, case.lead.everyone.qini)])}
