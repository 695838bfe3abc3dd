import numpy as np

from tests.figures.cases import AMOUNTS, CLASSES, CORRECTED, IN_MONEY, MODELS, RESPONSES, SCORED, WEIGHTED
from tests.figures.expecting import bounds, column_oracle, near_interval
from tests.figures.ranked import Z


def quality(ranked):
    """What the summary, each segment and each period share."""
    everyone, auc, margin = ranked.everyone, ranked.auc, Z * ranked.delong_error()
    return {
        "rows": everyone.rows,
        "positives": everyone.positives,
        "base_rate": everyone.rate,
        "auc": auc,
        "gini": 2 * auc - 1,
        "ks": ranked.ks,
        "average_precision": ranked.average_precision,
        **bounds("auc", near_interval(auc - margin, auc + margin, 0.002)),
        **bounds("gini", near_interval(2 * (auc - margin) - 1, 2 * (auc + margin) - 1, 0.002)),
    }


@column_oracle("summary", *RESPONSES)
def ranking_quality(case, row):
    return quality(case.ranked(row))


@column_oracle("summary", IN_MONEY, AMOUNTS)
def amount(case, row):
    return {"amount": case.ranked(row).everyone.amount}


@column_oracle("summary", SCORED, WEIGHTED, CORRECTED, MODELS, CLASSES)
def brier(case, row):
    ranked = case.ranked(row)
    is_holdout = row.get("split") != "train"
    return {"brier": np.average((ranked.score - ranked.y) ** 2, weights=ranked.weight)} if is_holdout else {}


@column_oracle("averages", CLASSES)
def over_classes(case, row):
    rankings = [case.ranked({"model": name}) for name in case.models]
    figures = [
        quality(each) | {"gain": each.top(0.1).gain, "cumulative_lift": each.top(0.1).lift}
        for each in rankings
    ]
    weights = {"macro": None, "weighted": [each["positives"] for each in figures]}[row["average"]]
    names = ("auc", "gini", "ks", "average_precision", "gain", "cumulative_lift")
    means = {name: np.average([each[name] for each in figures], weights=weights) for name in names}
    return {"average": ("macro", "weighted")[case.tables["averages"].index(row)], **means}
