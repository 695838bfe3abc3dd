import numpy as np

from tests.figures.cases import CUSTOMERS, UPLIFT, Case
from tests.figures.columns.bins import bin_of, place
from tests.figures.expecting import bootstrap_interval, bounds, column_oracle
from tests.figures.ranked import Z, wilson

EXPERIMENT = CUSTOMERS | {
    "paid": CUSTOMERS["bought"] * (20 + CUSTOMERS["points"] % 7),
    "offer": np.where(CUSTOMERS["arm"] == "none", "none", np.where(CUSTOMERS["old"] > 0.2, "call", "letter")),
}
OUTCOMES = {"label": "bought", "amount": "paid", "cost": 1}
BY_SEGMENT = Case(
    "uplift by segment", EXPERIMENT, treatment="arm", treated="offer", segment="region", **OUTCOMES
)
EACH_ARM = Case("each arm", EXPERIMENT, treatment="offer", control="none", **OUTCOMES)


def arms(taken):
    treated, control = taken.arm(True), taken.arm(False)
    counts = {"treated": treated.rows, "control": control.rows}
    return counts | {"treated_positives": treated.positives, "control_positives": control.positives}


def rates(taken):
    treated, control = taken.arm(True).rate, taken.arm(False).rate
    return {"treated_rate": treated, "control_rate": control, "uplift": treated - control}


def qini_area(ranked):
    heights = np.array([np.nan_to_num(step.qini) for step in ranked.steps])
    widths = np.diff([step.depth for step in ranked.steps], axis=0, prepend=0)
    before = np.concatenate([0 * heights[:1], heights[:-1]])
    return np.sum(widths * (before + heights) / 2, axis=0) - heights[-1] / 2


@column_oracle("summary", UPLIFT)
def overall(case, row):
    everyone = case.lead.everyone
    return rates(everyone) | {
        "treated": everyone.arm(True).rows,
        "control": everyone.arm(False).rows,
        "qini_area": qini_area(case.lead),
        **bounds("qini_area", bootstrap_interval(qini_area(case.lead.redrawn))),
    }


@column_oracle("uplift", UPLIFT)
def qini_curve(case, row):
    taken = case.lead.steps[case.tables["uplift"].index(row)]
    return arms(taken) | {
        "threshold": taken.last_score,
        "rows": taken.rows,
        "support": taken.depth,
        "qini": taken.qini,
        "extra_responses": np.nan_to_num(taken.extra_responses),
    }


@column_oracle("uplift_bins", UPLIFT)
def by_bin(case, row):
    inside, _ = bin_of(case, row)
    interval = newcombe(*((each.rate, each.rows) for each in (inside.arm(True), inside.arm(False))))
    return place(case, "uplift_bins", row) | arms(inside) | rates(inside) | bounds("uplift", interval)


def newcombe(treated, control):
    """The interval of an uplift, from each arm's rate and rows."""
    (treated_low, treated_high), (control_low, control_high) = wilson(*treated), wilson(*control)
    uplift = treated[0] - control[0]
    return (
        uplift - np.hypot(treated[0] - treated_low, control_high - control[0]),
        uplift + np.hypot(treated_high - treated[0], control[0] - control_low),
    )


def compared(is_treated, is_control):
    """The columns that compare two sets of rows of the experiment."""
    figures, variance = {}, 0
    for name, inside in (("treated", is_treated), ("control", is_control)):
        bought, paid = EXPERIMENT["bought"][inside], EXPERIMENT["paid"][inside]
        figures |= {name: len(paid), f"{name}_positives": bought.sum(), f"{name}_rate": bought.mean()}
        figures |= {f"{name}_amount": paid.sum(), f"{name}_amount_per_row": paid.mean()}
        variance += paid.var(ddof=1) / len(paid)
    gap = figures["treated_amount_per_row"] - figures["control_amount_per_row"]
    low, high = gap - Z * np.sqrt(variance), gap + Z * np.sqrt(variance)
    return figures | {
        "uplift": figures["treated_rate"] - figures["control_rate"],
        **bounds(
            "uplift", newcombe(*((figures[f"{arm}_rate"], figures[arm]) for arm in ("treated", "control")))
        ),
        "amount_uplift": gap,
        **bounds("amount_uplift", (low, high)),
        "note": "could be 0" if low <= 0 <= high else "",
    }


@column_oracle("segments", BY_SEGMENT)
def by_segment(case, row):
    name = ["East", "North", "West"][case.tables["segments"].index(row)]
    inside, is_control = EXPERIMENT["region"] == name, EXPERIMENT["arm"] == "none"
    return {"segment": name} | compared(inside & ~is_control, inside & is_control)


@column_oracle("arms", EACH_ARM)
def by_arm(case, row):
    name = ["call", "letter"][case.tables["arms"].index(row)]
    figures = compared(EXPERIMENT["offer"] == name, EXPERIMENT["offer"] == "none")
    rows = figures.pop("treated")
    figures |= {column: figures.pop(f"treated_{column}") for column in ("rate", "amount_per_row")}
    return figures | {
        "arm": name,
        "rows": rows,
        "extra_responses": rows * figures["uplift"],
        "extra_amount": rows * figures["amount_uplift"],
        "profit": rows * (figures["amount_uplift"] - 1),
    }
