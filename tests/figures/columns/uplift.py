import numpy as np

from tests.figures.cases import UPLIFT
from tests.figures.columns.bins import bin_of, place
from tests.figures.expecting import bootstrap_interval, bounds, column_oracle
from tests.figures.ranked import wilson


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
    treated, control = inside.arm(True), inside.arm(False)
    (treated_low, treated_high), (control_low, control_high) = (
        wilson(each.rate, each.rows) for each in (treated, control)
    )
    uplift = treated.rate - control.rate
    newcombe = (
        uplift - np.hypot(treated.rate - treated_low, control_high - control.rate),
        uplift + np.hypot(treated_high - treated.rate, control.rate - control_low),
    )
    return place(case, "uplift_bins", row) | arms(inside) | rates(inside) | bounds("uplift", newcombe)
