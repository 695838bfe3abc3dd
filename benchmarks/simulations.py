"""Do the intervals cover, and are false alarms rare? Simulates from a model whose truth is known.

Run `python -m benchmarks.simulations [RUNS]`.
"""

import sys
from itertools import product

import numpy as np
from scipy.integrate import trapezoid
from scipy.stats import norm

import reportgen
from benchmarks.decisions import study_of

SEPARATION = 1.2  # scores are standard normal, and this much higher for positives
TIE_WIDTH = 0.5
FRAUDS = ((0.5, 2.5), (1.6, 1.5), (1.6, 2.5), (1.6, 3.5), (2, 2.5))


def draw(random, rows, base_rate):
    y = random.random(rows) < base_rate
    return y, random.normal(size=rows) + SEPARATION * y


def truth(base_rate, width):
    """Top-decile gain and AUC, for scores rounded to this width."""
    edges = np.arange(round(9 / width), -round(9 / width), -1) * width + width / 2
    tpr, fpr = norm.sf(edges - SEPARATION), norm.sf(edges)
    return np.interp(0.1, base_rate * tpr + (1 - base_rate) * fpr, tpr), trapezoid(tpr, fpr)


def coverage(base_rate, ties, weights, runs):
    """How often the intervals of top-decile gain and of AUC hold the truth, at 10,000 rows."""
    random, covered = np.random.default_rng([1, int(base_rate * 100), ties, weights]), []
    gain, auc = truth(base_rate, TIE_WIDTH if ties else 0.001)
    for _ in range(runs):
        y, s = draw(random, 10_000, base_rate)
        data = {"y": y, "s": np.round(s / TIE_WIDTH) if ties else s, "w": random.lognormal(0, 0.6, len(y))}
        (gain_low, gain_high), (auc_low, auc_high) = intervals(data, weight="w" if weights else None)
        covered.append((gain_low <= gain <= gain_high, auc_low <= auc <= auc_high))
    return np.mean(covered, axis=0)


def intervals(data, **options):
    """Return the intervals of top-decile gain and of AUC, without writing the report around them."""
    ranking = study_of(data, score="s", max_thresholds=2, **options).lead
    return np.ravel(ranking.bootstrap.gain_interval(np.array([0.1]))), ranking.auc_interval


def reviews_and_profit_interval(data, **options):
    study = study_of(data, score="s", max_thresholds=2, **options)
    return study.selection.rows.value, *study.outlook(study.lead).profit_interval


def profit_coverage(sigma, separation, runs):
    """Return how often the interval of profit holds the truth, for 200 reviews and about 100 frauds."""
    random, covered = np.random.default_rng([3, int(sigma * 10), int(separation * 10)]), []
    for _ in range(runs):
        y = random.random(20_000) < 0.005
        data = {"y": y, "s": random.normal(size=len(y)) + separation * y}
        data["a"] = y * random.lognormal(5, sigma, len(y))
        reviews, low, high = reviews_and_profit_interval(data, amount="a", cost=1, capacity=200)
        if np.isfinite(low):
            scores = np.linspace(10, -5, 3000)
            frauds = 100 * norm.sf(scores - separation)
            caught = np.interp(reviews, frauds + 19_900 * norm.sf(scores), frauds)
            profit = caught * np.exp(5 + sigma**2 / 2) - reviews
            covered.append(low <= profit <= high)
    return np.mean(covered)


def report_of(data, **options):
    return reportgen.build(data, **{"label": "y", "score": "s", "max_thresholds": 2, **options})


def tables_of(data, **options):
    return report_of(data, **options).to_dict()["tables"]


def false_differences(models, runs):
    """How often any two of some equally good models are declared different."""
    random, alarms = np.random.default_rng([2, models]), []
    for _ in range(runs):
        y, s = draw(random, 3000, 0.1)
        scores = {f"m{number}": s + random.normal(0, 0.7, len(y)) for number in range(models)}
        pairs = tables_of({"y": y, **scores}, score=list(scores))["comparison"]
        alarms.append(any(pair["verdict"] != "too close to call" for pair in pairs))
    return np.mean(alarms)


def false_warnings(runs):
    """How often a healthy model on 2,000 rows gets any warning."""
    random = np.random.default_rng(4)
    reports = (report_of(dict(zip("ys", draw(random, 2000, 0.1), strict=True))) for _ in range(runs))
    return np.mean([any(finding.level == "warning" for finding in report.findings) for report in reports])


def main(runs):
    print("| Base rate | Ties | Weights | Top-decile gain | AUC |\n|---|---|---|---|---|")
    for base_rate, ties, weights in product((0.1, 0.02), (False, True), (False, True)):
        gain, auc = coverage(base_rate, ties, weights, runs)
        ties, weights = ("yes" if each else "no" for each in (ties, weights))
        print(f"| {base_rate:.0%} | {ties} | {weights} | {gain:.1%} | {auc:.1%} |", flush=True)
    print("\n| Sigma of the amounts | Scores of frauds are higher by | Profit |\n|---|---|---|")
    for sigma, separation in FRAUDS:
        print(f"| {sigma} | {separation} | {profit_coverage(sigma, separation, runs):.1%} |", flush=True)
    print("\n| False alarm | Share of runs |\n|---|---|")
    for models in (2, 3):
        print(
            f"| {models} equal models declared different | {false_differences(models, runs):.1%} |",
            flush=True,
        )
    print(f"| Any warning on a healthy model | {false_warnings(runs):.1%} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
