from dataclasses import replace
from functools import cache

import numpy as np

from tests.figures import money
from tests.figures.cases import GROUPS, HELD_OUT_GROUPS
from tests.figures.expecting import Near, column_oracle

PERCENTS = np.arange(101) / 100


@column_oracle("groups", GROUPS, HELD_OUT_GROUPS)
def counts(case, row):
    def outcomes(split):
        return case.column("label", split)[case.column("group_by", split) == row["cell"]]

    y = outcomes("train")
    figures = {"positives": y.sum(), "negatives": (1 - y).sum(), "rows": len(y), "probability": y.mean()}
    if case is HELD_OUT_GROUPS:
        figures |= {"positives_test": outcomes("test").sum(), "negatives_test": (1 - outcomes("test")).sum()}
    return figures | {
        "rank": 1 + sum(each["probability"] > y.mean() + 1e-9 for each in case.tables["groups"])
    }


@cache
def cross_validated(case):
    """Five stratified folds of the rows, dealt twelve times over: {figure: a value for each deal}."""
    random, groups, whole = np.random.default_rng(3), case.column("group_by"), case.lead
    deals = []
    for _ in range(12):
        fold = np.empty(len(groups), int)
        for label in (0, 1):
            fold[whole.y == label] = random.permutation(np.sum(whole.y == label)) % 5
        deals.append([one_fold(case, groups, fold == number) for number in range(5)])
    return {name: np.mean([[fold[name] for fold in deal] for deal in deals], axis=1) for name in deals[0][0]}


def one_fold(case, groups, held):
    y = case.lead.y
    rates = {group: round(y[~held & (groups == group)].mean(), 12) for group in set(groups)}
    scored = replace(case.lead, score=np.array([rates[group] for group in groups]))
    judged, stop = scored.only(held), money.best_stop(case, scored.only(~held))
    profit = money.profit(case, judged.passing(stop.last_score), len(y))
    return {"auc": judged.auc, "gain": judged.top(PERCENTS).gain, "profit": profit}


def like_one_deal(values):
    return Near(values.mean(), 3.5 * values.std(ddof=1) + 1e-9)


def gain_cross_validated(case, depth):
    gains = cross_validated(case)["gain"][:, round(depth * 100)]
    return replace(near := like_one_deal(gains), slack=near.slack + 0.003)


@column_oracle("summary", GROUPS)
def honest_auc(case, row):
    expected = like_one_deal(cross_validated(case)["auc"])
    assert case.lead.auc > expected.value + expected.slack  # so that the in-sample figure would not pass
    return {"auc_cross_validated": expected}


@column_oracle("decision", GROUPS)
def honest_profit(case, row):
    return {"profit_cross_validated": like_one_deal(cross_validated(case)["profit"])}


@column_oracle("chosen_depth", GROUPS)
def honest_gain(case, row):
    return {"gain_cross_validated": gain_cross_validated(case, 0.1)}


@column_oracle("cross_validation", GROUPS)
def gain_curves(case, row):
    depth = PERCENTS[case.tables["cross_validation"].index(row)]
    return {
        "depth": depth,
        "gain": case.lead.top(depth).gain,
        "gain_cross_validated": gain_cross_validated(case, depth),
    }
