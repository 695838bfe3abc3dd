import re

import numpy as np

from tests.figures import money
from tests.figures.cases import AMOUNTS, CORRECTED, IN_MONEY, LIMITED, PRICED, SCORED, UPLIFT, WEIGHTED
from tests.figures.expecting import Near, bounds, column_oracle
from tests.figures.ranked import wilson


@column_oracle("decision", *PRICED, AMOUNTS, UPLIFT)
def best_stop(case, row):
    ranked = case.ranked(row)
    stop, size = money.best_stop(case, ranked), money.size(case, ranked)
    profit, spend = money.profit(case, stop), stop.depth * size * case.options["cost"]
    figures = {
        "threshold": stop.last_score,
        "contacts": stop.depth * size,
        "depth": stop.depth,
        "spend": spend,
        "profit": profit,
        "return_on_spend": profit / spend,
        "profit_everyone": money.profit(case, ranked.everyone),
        "basis": "profit",
        "chosen": ranked is case.lead,
    }
    if not ranked.labelled:
        return figures | {"gain": stop.gain, "amount": stop.amount}
    if ranked.treated is None:
        figures |= stop.matrix | {"rate": stop.rate, "cumulative_lift": stop.lift}
    else:
        figures |= {"extra_responses": stop.extra_responses, "uplift": stop.extra_responses / stop.rows}
    value = case.options.get("value") or ranked.everyone.amount / ranked.everyone.positives
    return figures | {
        "positives": money.responses(stop) * size / ranked.everyone.rows,
        "gain": money.responses(stop) / money.responses(ranked.everyone),
        "break_even_rate": case.options["cost"] / value,
    }


@column_oracle("decision", SCORED, WEIGHTED, CORRECTED, LIMITED, IN_MONEY, AMOUNTS, UPLIFT)
def profit_interval(case, row):
    """Where over 5% of the profit was luck, the low end drops by that much."""
    ranked, luck = case.ranked(row), row["profit"] - row["profit_expected"]
    low, high = money.profit_interval(case, ranked, money.best_stop(case, ranked).depth)
    drop = luck if luck > 0.05 * abs(row["profit"]) else 0
    return bounds("profit", (Near(low.value - drop, low.slack), high))


@column_oracle("decision", SCORED, WEIGHTED, IN_MONEY)
def response_rate_interval(case, row):
    selected = money.best_stop(case, case.lead)
    return bounds("rate", wilson(selected.rate, selected.effective_rows))


@column_oracle("decision", IN_MONEY)
def amount_selected(case, row):
    return {"amount": money.best_stop(case, case.lead).amount}


@column_oracle("decision", SCORED, WEIGHTED, IN_MONEY)
def near_best(case, row):
    ranked, depths = case.ranked(row), np.linspace(0, 1, 100_001)
    near = depths[
        money.profit_at(case, ranked, depths) >= 0.95 * money.profit(case, money.best_stop(case, ranked))
    ]
    return {"near_best_from": Near(near[0], 2e-5), "near_best_to": Near(near[-1], 2e-5)}


@column_oracle("decision", SCORED, WEIGHTED, CORRECTED, IN_MONEY, AMOUNTS)
def profit_on_new_rows(case, row):
    """Five stratified folds of the rows themselves, dealt many times over."""
    whole, random, deals = case.lead, np.random.default_rng(4), []
    earned = whole.y * case.options["value"] if "value" in case.options else whole.amounts
    each = (earned - case.options["cost"]) * whole.weight * money.size(case, whole) / whole.everyone.rows
    passes = whole.score >= np.array([np.inf, *whole.thresholds])[:, None]
    for _ in range(60):
        fold = np.empty(len(each), int)
        fold[np.lexsort((random.random(len(each)), whole.y))] = np.arange(len(each)) % 5
        stops = [(passes @ (each * (fold != held))).argmax() for held in range(5)]
        deals.append(sum(passes[stop] @ (each * (fold == held)) for held, stop in enumerate(stops)))
    return {"profit_expected": Near(np.mean(deals), 3 * np.std(deals))}


@column_oracle("summary", CORRECTED)
def as_counted(case, row):
    return {"positives_counted": case.data["y"].sum()}


@column_oracle("decision", LIMITED)
def split_tie(case, row):
    stop = money.best_stop(case, case.lead)
    tied = case.lead.score == stop.last_score
    return {"tied_rows": tied.sum(), "tied_rows_taken": stop.total(tied)}


@column_oracle("decision", SCORED, WEIGHTED)
def rule(case, row):
    """Any wording will do, if its number selects the same rows."""
    cutoff = float(re.fullmatch(r"new (?:>=|≥) ([\d.]+)", row["rule"])[1])
    selects_the_same = np.array_equal(case.lead.passing(cutoff).share, money.best_stop(case, case.lead).share)
    return {"rule": row["rule"] if selects_the_same else "a rule that selects the best stop's rows"}
