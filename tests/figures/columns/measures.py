"""Groups that are ranked by amount or by uplift. Their rows are picked out afresh, by SQL."""

import numpy as np
import pandas as pd

from tests.features.groups.support import in_sqlite
from tests.figures import money
from tests.figures.cases import CUSTOMERS, GROUPS_BY_AMOUNT, GROUPS_BY_UPLIFT, Case
from tests.figures.columns.audiences import in_band
from tests.figures.columns.bins import bin_of
from tests.figures.columns.depths import usual
from tests.figures.expecting import Near, bounds, column_oracle
from tests.figures.ranked import Z, wilson

ROWS = pd.DataFrame(CUSTOMERS).eval("paid = bought * (20 + points % 7)").eval("result = 6 * (1 - y) - spent")
COLUMNS = {name: each.to_numpy() for name, each in ROWS.items()}
OFFER = {"treatment": "arm", "treated": "offer", "label": "bought"}
LIST = ROWS[["grade"]].head(300)

IN_AMOUNT = Case("groups by uplift in amount", COLUMNS, group_by="grade", amount="paid", cost=3, **OFFER)
BY_LOSS = Case("groups by loss", COLUMNS, group_by="grade", label="y", amount="result", action="approve")
WITH_A_LIST = Case("groups with a list", COLUMNS, contacts=LIST, **GROUPS_BY_AMOUNT.options)
FOUND_BY = {
    Case(f"found by {key}", COLUMNS, features=["points", "old", "region"], **options): key
    for key, options in {
        "amount_per_row": {"label": "y", "amount": "spent"},
        "uplift": OFFER,
        "amount_uplift": OFFER | {"amount": "paid"},
    }.items()
}


def rows_of(group):
    return ROWS.iloc[in_sqlite(ROWS)(group["condition"])]


def arms_of(rows, column):
    return [rows[column][rows.arm == arm] for arm in ("offer", "none")]


@column_oracle("groups", GROUPS_BY_AMOUNT, BY_LOSS)
def amounts(case, row):
    rows = rows_of(row)
    amount = rows[case.options["amount"]]
    figures = {"amount": amount.sum(), "amount_per_row": amount.mean(), "probability": rows.y.mean()}
    if case is BY_LOSS:
        by_class = {"amount_of_positives": amount @ rows.y, "negative_amount": amount @ (1 - rows.y)}
        return figures | by_class | {"profit": amount.sum()}
    return figures | {"profit": amount.sum() - 6 * len(rows), "lift": amount.mean() / ROWS.spent.mean()}


@column_oracle("groups", WITH_A_LIST)
def on_the_list(case, row):
    return {"list_rows": (LIST.grade == row["grade"]).sum()}


@column_oracle("groups", GROUPS_BY_UPLIFT, IN_AMOUNT)
def uplift(case, row):
    treated, control = arms = arms_of(rows_of(row), "bought")
    figures = {"uplift": treated.mean() - control.mean()}
    for name, each in zip(("treated", "control"), arms, strict=True):
        figures |= {name: len(each), f"{name}_rate": each.mean()}
        figures |= {f"{name}_positives": each.sum(), f"{name}_negatives": (1 - each).sum()}
    (treated_low, treated_high), (control_low, control_high) = (wilson(x.mean(), len(x)) for x in arms)
    low = figures["uplift"] - np.hypot(treated.mean() - treated_low, control_high - control.mean())
    high = figures["uplift"] + np.hypot(treated_high - treated.mean(), control.mean() - control_low)
    figures |= bounds("uplift", (low, high))
    if case is IN_AMOUNT:
        return figures
    profit = (8 * figures["uplift"] - 1) * sum(map(len, arms))
    return figures | {"profit": profit, "note": "could be 0" if low <= 0 <= high else ""}


@column_oracle("groups", IN_AMOUNT)
def uplift_in_amount(case, row):
    treated, control = arms = arms_of(rows_of(row), "paid")
    gap, margin = treated.mean() - control.mean(), Z * np.hypot(treated.sem(), control.sem())
    figures = {"amount_uplift": gap, "profit": (gap - 3) * sum(map(len, arms))}
    for name, each in zip(("treated", "control"), arms, strict=True):
        figures |= {f"{name}_amount": each.sum(), f"{name}_amount_per_row": each.mean()}
    return figures | bounds("amount_uplift", (gap - margin, gap + margin))


def figure_and_variance(case, rows):
    column = case.options.get("amount", "bought")
    if "treatment" not in case.options:
        return rows[column].mean(), rows[column].var(ddof=0) / len(rows)
    treated, control = arms = arms_of(rows, column)
    return treated.mean() - control.mean(), sum(each.var(ddof=0) / len(each) for each in arms)


def rows_in(band):
    return ROWS[in_band(ROWS[band["column"]], band["band"])]


@column_oracle("driver_bands", *FOUND_BY)
def band(case, row):
    return {"rows": len(rows_in(row)), FOUND_BY[case]: figure_and_variance(case, rows_in(row))[0]}


@column_oracle("drivers", *FOUND_BY)
def spread(case, row):
    overall, variance = figure_and_variance(case, ROWS)[0], 0
    for rows in map(rows_in, case.rows_of("driver_bands", column=row["column"])):
        share, (figure, by_chance) = len(rows) / len(ROWS), figure_and_variance(case, rows)
        variance += share * ((figure - overall) ** 2 - (1 - share) * by_chance)
    return {"spread": Near(np.sqrt(max(variance, 0)), 1e-7)}


def paid_by_arm(taken):
    """Return the amounts of a selection's two arms, and the uplift in amount that they give."""
    arms = {"treated": taken.arm(True), "control": taken.arm(False)}
    figures = {f"{name}_amount": each.amount for name, each in arms.items()}
    figures |= {f"{name}_amount_per_row": each.amount / each.rows for name, each in arms.items()}
    return figures | {"amount_uplift": figures["treated_amount_per_row"] - figures["control_amount_per_row"]}


def extra_amount(taken):
    return paid_by_arm(taken)["amount_uplift"] * taken.rows


def only(figures, *endings):
    return {name: each for name, each in figures.items() if name.endswith(endings)}


@column_oracle("summary", IN_AMOUNT)
def overall_amounts(case, row):
    return only(paid_by_arm(case.lead.everyone), "per_row", "uplift")


@column_oracle("uplift", IN_AMOUNT)
def amounts_down_the_ranking(case, row):
    taken = case.lead.steps[case.tables["uplift"].index(row)]
    (added,) = set(ROWS.grade[case.lead.score == taken.last_score])
    figures = {"extra_amount": extra_amount(taken), "group_added": f"grade is {added}"}
    return figures | only(paid_by_arm(taken), "amount")


@column_oracle("uplift_bins", IN_AMOUNT)
def amounts_by_bin(case, row):
    inside, _ = bin_of(case, row)
    figures, variance = paid_by_arm(inside), 0
    for arm in (inside.arm(True), inside.arm(False)):
        variance += arm.total((ROWS.paid - arm.amount / arm.rows) ** 2) / (arm.rows - 1) / arm.rows
    margin = Z * np.sqrt(variance)
    return figures | bounds("amount_uplift", figures["amount_uplift"] + np.array([-margin, margin]))


def at_depth(case, depth):
    extra = money.along(case.lead, depth, extra_amount)
    return {"extra_amount": extra, "amount_uplift": extra / (depth * len(ROWS))}


@column_oracle("depths", IN_AMOUNT)
def amounts_at_usual_depths(case, row):
    return at_depth(case, usual(case, row))


@column_oracle("chosen_depth", IN_AMOUNT)
def amounts_at_chosen_depth(case, row):
    return at_depth(case, 0.1)


@column_oracle("decision", IN_AMOUNT)
def amounts_at_the_cutoff(case, row):
    return at_depth(case, max(case.lead.steps, key=lambda step: extra_amount(step) - 3 * step.rows).depth)
