"""Found groups and their drivers. Their rows are picked out afresh, by SQL and by name."""

import re

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from tests.features.groups.support import in_sqlite
from tests.figures import money
from tests.figures.cases import CUSTOMERS, GROUPS, HELD_OUT_GROUPS, Case
from tests.figures.expecting import column_oracle

FEATURES = ["points", "old", "region", "arm"]


FOUND = Case("found", CUSTOMERS, label="y", features=FEATURES, split="sample", base_rate=0.1)
TRAINING = pd.DataFrame(CUSTOMERS).query("sample == 'train'")


def in_band(values, band):
    if values.dtype.kind != "f":
        return values == band
    numbers = [float(each) for each in re.findall(r"[\d.]+", band)]
    if len(numbers) == 1:
        return values < numbers[0] if band.startswith("under") else values >= numbers[0]
    return (values >= numbers[0]) & (values < numbers[1] if "under" in band else values <= numbers[1])


def shares(row):
    """Of the positives and of the negatives, in a band."""
    inside = in_band(TRAINING[row["column"]], row["band"])
    return inside[TRAINING.y == 1].mean(), inside[TRAINING.y == 0].mean()


@column_oracle("driver_bands", FOUND)
def band(case, row):
    y, (positive, negative) = TRAINING.y[in_band(TRAINING[row["column"]], row["band"])], shares(row)
    rate = 0.1 * positive / (0.1 * positive + 0.9 * negative)
    return {
        "column": row["column"] if row["column"] in FEATURES else "a feature",
        "band": row["band"] if len(y) else "a band that holds rows",
        "rows": len(y),
        "positives": y.sum(),
        "rate": rate,
        "bin_lift": rate / 0.1,
        "woe": np.log((positive or 0.5 / TRAINING.y.sum()) / (negative or 0.5 / (1 - TRAINING.y).sum())),
    }


@column_oracle("drivers", FOUND)
def driver(case, row):
    bands = case.rows_of("driver_bands", column=row["column"])
    assert sum(each["rows"] for each in bands) == len(TRAINING)
    rates = sum(in_band(TRAINING[row["column"]], each["band"]) * each["rate"] for each in bands)
    by_value = sorted(case.tables["drivers"], key=lambda each: -each["information_value"])
    return {
        "column": by_value[case.tables["drivers"].index(row)]["column"],
        "information_value": sum((p - n) * np.log(p / n) for p, n in map(shares, bands)),
        "auc": roc_auc_score(TRAINING.y, rates),
        "used": any(f'"{row["column"]}"' in each["condition"] for each in case.tables["groups"]),
    }


@column_oracle("groups", GROUPS, HELD_OUT_GROUPS)
def standing(case, row):
    y = case.column("label")
    return {
        "lift": y[case.column("group_by") == row["cell"]].mean() / y.mean(),
        "selected": row["probability"] >= money.best_stop(case, case.lead).last_score - 1e-9,
        "rule": f"cell is {row['cell']}",
        "condition": f"\"cell\" = '{row['cell']}'",
    }


@column_oracle("decision", GROUPS)
def condition(case, row):
    """The same text, if it selects the same rows."""
    chosen = np.flatnonzero(case.lead.score >= money.best_stop(case, case.lead).last_score - 1e-9)
    is_right = sorted(in_sqlite(pd.DataFrame(case.data))(row["condition"])) == chosen.tolist()
    return {"condition": row["condition"] if is_right else "another condition"}


@column_oracle("thresholds", GROUPS)
def added(case, row):
    first, *others = sorted(
        set(case.column("group_by")[np.isclose(case.lead.score, row["threshold"])]), key=_natural
    )
    return {"group_added": f"cell is {first}" + (f"; and {len(others)} more" if others else "")}


def _natural(name):
    return name[:2], int(name[2:]), name
