from tests.figures.cases import AMOUNTS, IN_MONEY, RESPONSES
from tests.figures.expecting import column_oracle


@column_oracle("thresholds", *RESPONSES)
def confusion(case, row):
    taken = case.ranked(row).passing(row["threshold"])
    return taken.matrix | {
        "threshold": taken.last_score,
        "selected": taken.rows,
        "tpr": taken.tpr,
        "fpr": taken.fpr,
        "support": taken.depth,
        "precision": taken.rate,
        "cumulative_lift": taken.lift,
    }


@column_oracle("thresholds", IN_MONEY, AMOUNTS)
def in_money(case, row):
    taken = case.ranked(row).passing(row["threshold"])
    figures = {"amount": taken.amount, "amount_gain": taken.amount_gain, "support": taken.depth}
    figures["amount_lift"] = taken.amount_gain / taken.depth
    return figures | ({"rows": taken.rows} if case is AMOUNTS else {})
