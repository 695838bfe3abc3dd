"""Reviewing, approving, targets, the plan for a list, and a campaign's result."""

from pathlib import Path
from statistics import NormalDist
from tempfile import TemporaryDirectory

import numpy as np

from tests.figures.cases import CUSTOMERS, PRICES, Case, case
from tests.figures.expecting import bounds, column_oracle
from tests.figures.ranked import Z, wilson
from tests.support import stops

FOLDER = TemporaryDirectory()
ON_THE_LIST = np.random.default_rng(5).integers(3, 8, 700)
Path(FOLDER.name, "list.csv").write_text("coarse\n" + "\n".join(map(str, ON_THE_LIST)))
RESULTS = {"result": np.where(CUSTOMERS["y"], -CUSTOMERS["spent"], 9.0)}

APPROVE = case("approve", action="approve", good_profit=2, bad_loss=7, max_bad_rate=0.12)
BY_RESULTS = Case(
    "by results", CUSTOMERS | RESULTS, label="y", score="new", action="approve", amount="result"
)
SIGNED = Case("signed", CUSTOMERS | {"result": -RESULTS["result"] - 2}, score="new", amount="result", cost=1)
REVIEW = case("review", action="review", false_alarm_cost=2, miss_cost=5, min_recall=0.8)
GIVEN = case("given", threshold=0.5, **PRICES)
LISTED = case(
    "listed", score="coarse", contacts=Path(FOLDER.name, "list.csv"), budget=400, hold_back=0.2, **PRICES
)
SHALLOW = case("shallow", capacity=24, **PRICES)
FOLLOW_UP = case("follow-up", label="bought", score=None, treatment="arm", treated="offer", cost=1, value=8)


def cut_of(case, **changes):
    options = {name: value for name, value in (case.options | changes).items() if value is not None}
    amounts = case.column("amount")
    return stops.stop(
        case.data["y"].tolist(),
        case.column("score").tolist(),
        options,
        None if amounts is None else amounts.tolist(),
    )[0]


@column_oracle("decision", APPROVE, BY_RESULTS)
def approving(case, row):
    cut = cut_of(case)
    approved = cut.fn + cut.tn
    figures = {
        "approved": approved,
        "approval_rate": approved / len(case.lead.y),
        "bad_rate": cut.fn / approved,
    }
    figures |= {"contacts": cut.rows, "profit": cut.profit(case.options), "rate": cut.tp / cut.rows}
    figures |= {"break_even_rate": 2 / (2 + 7)} if case is APPROVE else {}
    return {"action": "approve", **{name: float(value) for name, value in figures.items()}}


@column_oracle("decision", APPROVE)
def bad_rate_interval(case, row):
    cut = cut_of(case)
    approved = float(cut.fn + cut.tn)
    return bounds("bad_rate", wilson(float(cut.fn) / approved, approved))


@column_oracle("decision", REVIEW)
def reviewing(case, row):
    cut = cut_of(case)
    return {
        "basis": "min_recall",
        "total_cost": float(2 * cut.fp + 5 * cut.fn),
        "target_reached": float(cut.rate("min_recall")),
        "break_even_rate": 2 / 7,
    }


@column_oracle("decision", GIVEN)
def against_the_best(case, row):
    best, given = (cut.profit(case.options) for cut in (cut_of(case, threshold=None), cut_of(case)))
    return {"profit_forgone": float(best - given)}


def of_the_approved(selection):
    approved = selection.of.everyone.rows - selection.rows
    bad_rate = selection.matrix["fn"] / approved if approved > 1e-9 else np.nan
    return {"approval_rate": 1 - selection.depth, "bad_rate": bad_rate}


@column_oracle("thresholds", APPROVE)
def strategy(case, row):
    return of_the_approved(case.lead.passing(row["threshold"]))


def approving_at_a_depth(case, row):
    top = case.lead.top(row["depth"])
    return of_the_approved(top) | {"approved": len(case.lead.y) - top.rows}


def each_amount(case, row):
    top = case.lead.top(row["depth"])
    return {"amount": top.amount, "amount_per_row": top.amount / top.rows}


for table in ("depths", "chosen_depth"):
    column_oracle(table, APPROVE)(approving_at_a_depth)
for table in ("depths", "chosen_depth", "decision"):
    column_oracle(table, SIGNED)(each_amount)


@column_oracle("decision", LISTED)
def plan_for_the_list(case, row):
    """The budget pays for 200, and 50 more are held back. Each gets the rate of its score in the data."""
    best = np.sort(ON_THE_LIST)[::-1][:250]
    assert best[-1] >= cut_of(case, budget=None, hold_back=None).threshold
    rate = np.mean([case.lead.y[case.lead.score == score].mean() for score in best])
    held_back = round(len(best) * 0.2)
    contacts = len(best) - held_back
    error = np.sqrt(rate * (1 - rate) * (1 / contacts + 1 / held_back))
    return {
        "list_size": 700,
        "selected": len(best),
        "held_back": held_back,
        "contacts": contacts,
        "positives": rate * contacts,
        "spend": 2 * contacts,
        "profit": (7 * rate - 2) * contacts,
        "detectable_uplift": (Z + NormalDist().inv_cdf(0.8)) * error,
    }


@column_oracle("summary", FOLLOW_UP)
def campaign_result(case, row):
    treated, control = (case.data["bought"][case.data["arm"] == arm] for arm in ("offer", "none"))
    uplift, (a, b) = (
        treated.mean() - control.mean(),
        (wilson(arm.mean(), len(arm)) for arm in (treated, control)),
    )
    interval = np.array(
        [
            uplift - np.hypot(treated.mean() - a[0], b[1] - control.mean()),
            uplift + np.hypot(a[1] - treated.mean(), control.mean() - b[0]),
        ]
    )
    return {
        "uplift": uplift,
        "extra_responses": uplift * len(treated),
        "spend": len(treated),
        "profit": (8 * uplift - 1) * len(treated),
        **bounds("uplift", interval),
        **bounds("profit", (8 * interval - 1) * len(treated)),
    }
