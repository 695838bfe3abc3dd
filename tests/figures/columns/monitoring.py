"""The checks, the watched inputs, the comparison with an earlier report, and the user's own bands."""

import tempfile
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.integrate import trapezoid

from tests.figures import money
from tests.figures.cases import AMOUNTS, CUSTOMERS, MONITORED, PRICES, SCORED, Case, customers
from tests.figures.columns.breakdowns import CORRECTED_PARTS, chi_squared_quantile, selected_columns
from tests.figures.expecting import Near, bootstrap_interval, bounds, column_oracle
from tests.figures.ranked import Selection

OPTIONS = {"label": "y", "score": "new", **PRICES}
IS_LAST = CUSTOMERS["month"] == "2026-03"
EVERY_THIRD = np.arange(len(IS_LAST)) % 3 == 0
INPUTS = {
    "age": np.where(IS_LAST & EVERY_THIRD, np.nan, CUSTOMERS["weight"] * 40),
    "area": np.where(IS_LAST & EVERY_THIRD, "East", CUSTOMERS["region"]),
}
WATCHED = Case("watched", CUSTOMERS | INPUTS, **OPTIONS, period="month", watch=list(INPUTS))
SPLIT = Case("split", CUSTOMERS, **OPTIONS, split="sample", weight="weight")
BANDED = Case("banded", CUSTOMERS, **OPTIONS, edges=[0.1, 0.3])
APPROVING = Case(
    "approving",
    CUSTOMERS,
    label="y",
    score="new",
    good_profit=1,
    bad_loss=3,
    segment="region",
    period="month",
)


class SinceLastTime(Case):
    @cached_property
    def report(self):
        with tempfile.TemporaryDirectory() as folder:
            SCORED.report.to_excel(path := Path(folder, "last.xlsx"))
            return Case("", self.data, **self.options, previous=path).report


LATER = SinceLastTime("later", customers(1200, seed=8), **OPTIONS | {"value": 9})


def index(old, new):
    old, new = (np.array(counts, dtype=float) for counts in (old, new))
    added = 0 if (old * new).all() else 0.5
    old, new = ((counts + added) / (counts + added).sum() for counts in (old, new))
    return np.sum((new - old) * np.log(new / old))


def psi(reference, now, bins):
    ends = (
        reference.everyone.rows * np.arange(1, bins) / bins
        if reference.by_weight
        else reference.edges(bins)[1:-1]
    )
    lowest = sorted({reference.first(end).last_score for end in ends}, reverse=True)
    return index(
        *(np.diff([0, *(part.passing(edge).depth for edge in lowest), 1]) for part in (reference, now))
    )


def tpr_at(part, fpr):
    """Straight along the ROC curve, and at the top of a vertical piece."""
    points = [(0, 0), *((step.fpr, step.tpr) for step in part.steps)]
    (x, y), (next_x, next_y) = next(pair for pair in pairwise(points) if pair[1][0] > fpr + 1e-12)
    return y + (next_y - y) * (fpr - x) / (next_x - x)


def compared(case, row):
    """The reference's rows, and those of this row's period, split or run."""
    if "period" in case.options:
        return [case.lead.only(case.column("period") == period) for period in ("2026-01", row["period"])]
    if "split" in case.options:
        return [case.ranked({"split": split}) for split in ("train", row["period"])]
    return SCORED.lead, SCORED.lead if row["period"] == "earlier" else case.lead


@column_oracle("checks", MONITORED, WATCHED, SPLIT, LATER)
def checks(case, row):
    reference, now = parts = compared(case, row)
    decided = SCORED if case is LATER else case
    cutoff = money.best_stop(decided, decided.lead)
    figures = {
        "missing_scores": lambda: (0, 0),
        "ranking_decay": lambda: [2 * part.auc - 1 for part in parts],
        "stop_decay": lambda: [tpr_at(part, cutoff.fpr) for part in parts],
        "rate_shift": lambda: [part.everyone.rate for part in parts],
        "input_shift": lambda: (0, max(index(*banded(name, row["period"]).T) for name in INPUTS)),
        "score_shift": lambda: (0, psi(reference, now, case.bins)),
        "volume_shift": lambda: [part.passing(cutoff.last_score).depth for part in parts],
        "miscalibrated": lambda: (now.everyone.total(now.score), now.everyone.positives),
    }
    before, value = figures[row["check"]]()
    change = (
        value if not before else 1 - value / before if "decay" in row["check"] else abs(value / before - 1)
    )
    is_broken = (case, row["check"], row["period"]) == (WATCHED, "input_shift", "2026-03")
    over = "run" if case is LATER else "split" if case is SPLIT else "period"
    expected = {
        "value": Near(value, 1e-8),
        "reference": Near(before, 1e-8),
        "change": Near(change, 1e-8),
        "over": over,
    }
    if is_broken or change < 0.1:
        expected["status"] = "red" if is_broken else "green"
    return expected | {"check": row["check"], "period": row["period"]}


def banded(name, period):
    """For each band, its rows in the reference and in this period."""
    first, now = (INPUTS[name][CUSTOMERS["month"] == each] for each in ("2026-01", period))
    if name == "area":
        return np.array(
            [[np.sum(each == area) for each in (first, now)] for area in ("East", "North", "West")]
        )
    edges = np.sort(first)[::-1][np.ceil(np.arange(1, 10) * len(first) / 10).astype(int) - 1][::-1]
    return np.transpose(
        [
            np.bincount(np.where(np.isnan(each), 10, np.digitize(each, edges)), minlength=11)
            for each in (first, now)
        ]
    )


@column_oracle("inputs", WATCHED)
def inputs(case, row):
    counts = banded(row["column"], row["period"])
    shares = counts / counts.sum(axis=0)
    before, after = shares[np.abs(shares[:, 1] - shares[:, 0]).argmax()]
    noise = np.sum(1 / counts.sum(axis=0)) * chi_squared_quantile(0.002 / len(INPUTS), len(counts) - 1)
    expected = {
        "csi": index(*counts.T),
        "csi_noise": Near(noise, noise / 30),
        "share": after,
        "reference_share": before,
    }
    if row["period"] == "2026-03":
        expected["band"] = {"age": "empty", "area": "“East”"}[row["column"]]
    return expected | {"column": row["column"], "period": row["period"], "over": "period"}


@column_oracle("previous", LATER)
def since_last_time(case, row):
    is_now = case.tables["previous"].index(row) == 1
    ranked = case.lead if is_now else SCORED.lead
    return {
        "run": "now" if is_now else "earlier",
        "rows": ranked.everyone.rows,
        "positives": ranked.everyone.positives,
        "base_rate": ranked.everyone.rate,
        "gini": 2 * ranked.auc - 1,
        "psi": psi(SCORED.lead, ranked, 10) if is_now else None,
    }


@column_oracle("previous_cutoff", LATER)
def last_times_cutoff(case, row):
    then, new = money.best_stop(SCORED, SCORED.lead), money.best_stop(case, case.lead)
    rows = (
        ("earlier", "earlier", SCORED, then),
        ("earlier", "now", case, case.lead.passing(then.last_score)),
        ("new", "now", case, new),
    )
    cutoff, run, priced, taken = rows[case.tables["previous_cutoff"].index(row)]
    figures = {"rows": taken.rows, "share": taken.depth, "positives": taken.positives, "rate": taken.rate}
    names = {"cutoff": cutoff, "run": run, "rule": f"new >= {taken.last_score:g}"}
    return names | figures | {"gain": taken.gain, "profit": money.profit(priced, taken)}


def at_the_stop(case, facet, name):
    inside = case.column(facet) == name
    return Selection(case.lead.only(inside), money.best_stop(case, case.lead).share[inside])


@column_oracle("segments", MONITORED, CORRECTED_PARTS)
def segment_profit(case, row):
    return {"profit": money.profit(case, at_the_stop(case, "segment", row["segment"]))}


@column_oracle("periods", MONITORED, CORRECTED_PARTS)
def period_at_the_stop(case, row):
    taken, month = at_the_stop(case, "period", row["period"]), int(row["period"][-1])
    before = at_the_stop(case, "period", f"2026-0{month - 1}") if month > 1 else None
    return {
        **selected_columns(taken),
        "profit": money.profit(case, taken),
        "rate_change": before and taken.rate - before.rate,
        "profit_change": before and money.profit(case, taken) - money.profit(case, before),
    }


def approved_in(case, inside):
    results = np.where(CUSTOMERS["y"], -3, 1)
    cutoff = max(case.lead.thresholds, key=lambda score: results[CUSTOMERS["new"] < score].sum())
    approved = inside & (CUSTOMERS["new"] < cutoff)
    return {
        "approved": approved.sum(),
        "approval_rate": approved.sum() / inside.sum(),
        "bad_rate": CUSTOMERS["y"][approved].mean(),
        "profit": results[approved].sum(),
    }


@column_oracle("segments", APPROVING)
def approved_in_segment(case, row):
    return approved_in(case, case.column("segment") == row["segment"])


@column_oracle("periods", APPROVING)
def approved_in_period(case, row):
    return approved_in(case, case.column("period") == row["period"])


def own_band(case, row):
    name, low, high = [("0.3 and over", 0.3, 2), ("0.1 to under 0.3", 0.1, 0.3), ("under 0.1", -1, 0.1)][
        int(row["bin"]) - 1
    ]
    inside = (CUSTOMERS["new"] >= low) & (CUSTOMERS["new"] < high)
    return {"band": name, "rows": inside.sum(), "positives": CUSTOMERS["y"][inside].sum()}


column_oracle("bins", BANDED)(own_band)
column_oracle("calibration", BANDED)(own_band)


@column_oracle("summary", AMOUNTS)
def gini_of_amounts(case, row):
    def gini(ranked):
        steps = [ranked.passing(threshold) for threshold in ranked.thresholds]
        depths, gains = (
            np.array([0 * steps[0].rows, *(getattr(step, name) for step in steps)])
            for name in ("depth", "gain")
        )
        return 2 * trapezoid(gains, depths, axis=0) - 1

    return {"gini": gini(case.lead), **bounds("gini", bootstrap_interval(gini(case.lead.redrawn)))}
