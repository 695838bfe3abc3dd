"""Is the profit to expect what the stop really earns, and is a winner at the stop seldom chance?

Run `python -m benchmarks.decisions [RUNS]`.
"""

import sys

import numpy as np
from scipy.stats import norm

import reportgen

BASE_RATE, SEPARATION, COST, VALUE = 0.1, 0.8, 1, 6


def sample(rows, seed):
    random = np.random.default_rng([rows, seed])
    y = random.random(rows) < BASE_RATE
    return y, random.normal(size=rows) + SEPARATION * y


def true_profit(rows, cutoff):
    tp, fp = rows * BASE_RATE * norm.sf(cutoff - SEPARATION), rows * (1 - BASE_RATE) * norm.sf(cutoff)
    return tp * VALUE - (tp + fp) * COST


def profits(rows, seed):
    """The best profit in the data, the cross-validated one, and what that stop earns in truth."""
    y, score = sample(rows, seed)
    report = reportgen.build(label=y, score=score, cost=COST, value=VALUE, direction="high")
    row = report.to_dict()["tables"]["decision"][0]
    cutoff = np.inf if row["threshold"] is None else row["threshold"]
    return row["profit"], row["profit_expected"], true_profit(rows, cutoff)


def has_winner(seed, **options):
    """Between two equally good models, on 2,000 rows."""
    random = np.random.default_rng(seed)
    y = random.random(2000) < BASE_RATE
    merit = random.normal(size=2000) + 1.4 * y
    data = {"y": y, **{name: merit + random.normal(0, 0.7, 2000) for name in "ab"}}
    findings = reportgen.build(data, label="y", score=["a", "b"], **options).findings
    return any(finding.code == "better_model" for finding in findings)


def main(runs):
    print(
        "| Rows | Best profit in the data | `profit_expected` | True profit of that stop |\n|---|---|---|---|"
    )
    for rows in (500, 1000, 3000, 10_000):
        means = np.mean([profits(rows, seed) for seed in range(runs)], axis=0)
        print(f"| {rows:,} | " + " | ".join(f"{mean:.1f}" for mean in means) + " |")
    for options in ({"cost": 1, "value": 8}, {"capacity": 200}, {"min_recall": 0.6}):
        print(
            f"A winner, with {options}: "
            f"{np.mean([has_winner(seed, **options) for seed in range(runs // 2)]):.1%}"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
