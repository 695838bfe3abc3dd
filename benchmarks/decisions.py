"""Is the profit to expect what the cutoff really earns, and is a winner at the cutoff seldom chance?

Run `python -m benchmarks.decisions [RUNS]`.
"""

import sys

import numpy as np
from scipy.stats import norm

import reportgen
from reportgen.describe import needs_of
from reportgen.pipeline import settings_from
from reportgen.prepare import prepare
from reportgen.reading.in_memory import read_dataset

BASE_RATE, SEPARATION, COST, VALUE = 0.1, 0.8, 1, 6


def sample(rows, seed, models=1):
    """Return the outcomes, and then the scores of each model."""
    random = np.random.default_rng([rows, seed])
    y = random.random(rows) < BASE_RATE
    others = np.random.default_rng([seed, rows, 5]).normal(size=(models - 1, rows))
    return y, *(noise + SEPARATION * y for noise in (random.normal(size=rows), *others))


def true_profit(rows, cutoff):
    tp, fp = rows * BASE_RATE * norm.sf(cutoff - SEPARATION), rows * (1 - BASE_RATE) * norm.sf(cutoff)
    return tp * VALUE - (tp + fp) * COST


def study_of(data, **options):
    """Work out the decision without writing the report around it, which is several times quicker."""
    return prepare(*read_dataset(data, settings_from({"label": "y", **options})), needs_of)


def profits(rows, seed, models=1):
    """Return the best profit of some equally good models, the one to expect, and what it earns in truth."""
    y, *each = sample(rows, seed, models)
    scores = {f"model {number}": score for number, score in enumerate(each)}
    study = study_of({"y": y, **scores}, score=list(scores), cost=COST, value=VALUE, direction="high")
    cutoff = np.nan_to_num(study.lead.cutoff_rule.threshold.value, nan=np.inf)
    return study.profit.value, study.outlook(study.lead).profit, true_profit(rows, cutoff)


def has_winner(seed, **options):
    """Between two equally good models, on 2,000 rows."""
    random = np.random.default_rng(seed)
    y = random.random(2000) < BASE_RATE
    merit = random.normal(size=2000) + 1.4 * y
    data = {"y": y, **{name: merit + random.normal(0, 0.7, 2000) for name in "ab"}}
    findings = reportgen.build(data, label="y", score=["a", "b"], **options).findings
    return any(finding.code == "better_model" for finding in findings)


def main(runs):
    print("| Rows | Models | `profit` | `profit_expected` | True profit |\n|---|---|---|---|---|")
    for rows, models in ((500, 1), (1000, 1), (3000, 1), (10_000, 1), (1000, 5)):
        means = np.mean([profits(rows, seed, models) for seed in range(runs)], axis=0)
        print(f"| {rows:,} | {models} | " + " | ".join(f"{mean:.1f}" for mean in means) + " |")
    for options in ({"cost": 1, "value": 8}, {"capacity": 200}, {"min_recall": 0.6}):
        print(
            f"A winner, with {options}: "
            f"{np.mean([has_winner(seed, **options) for seed in range(runs // 2)]):.1%}"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
