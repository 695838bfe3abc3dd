"""The definitions, worked the slow and obvious way. Nothing here imports reportgen."""

from fractions import Fraction
from itertools import product


def thresholds(y, s, w=None):
    """(threshold, TP, FP) for each distinct score, highest first."""
    rows = [row for row in zip(y, s, w or [1] * len(y), strict=True) if row[2]]
    return [
        (
            threshold,
            sum(weight for label, score, weight in rows if score >= threshold and label),
            sum(weight for label, score, weight in rows if score >= threshold and not label),
        )
        for threshold in sorted({score for _, score, _ in rows}, reverse=True)
    ]


def auc(y, s, w=None):
    rows = list(zip(y, s, w or [1] * len(y), strict=True))
    pairs = list(product([row for row in rows if row[0]], [row for row in rows if not row[0]]))
    won = sum(a[2] * b[2] * ((a[1] > b[1]) + (a[1] == b[1]) / 2) for a, b in pairs)
    return won / sum(a[2] * b[2] for a, b in pairs)


def positives_per_bin(y, s, bins):
    """Each row counts as its tie's mean label, which is the mean over all orders of the tied rows."""

    def mean_label(score):
        tied = [label for label, other in zip(y, s, strict=True) if other == score]
        return Fraction(sum(tied), len(tied))

    ranked = [mean_label(score) for score in sorted(s, reverse=True)]
    bins = min(bins, len(ranked))
    result = []
    for number in range(bins):
        size = len(y) // bins + (number < len(y) % bins)
        result.append((size, float(sum(ranked[:size]))))
        ranked = ranked[size:]
    return result


def best_stop(earned, s, cost, limit=None):
    """(contacts, profit), where `earned` is what each row brings in. A limit may take part of a tie."""
    ties = {}
    for brings, score in zip(earned, s, strict=True):
        rows, total = ties.get(score, (0, 0))
        ties[score] = (rows + 1, total + brings)
    best, contacts, income = (0, 0), 0, 0
    for score in sorted(ties, reverse=True):
        rows, total = ties[score]
        taken = rows if limit is None else min(rows, limit - contacts)
        contacts, income = contacts + taken, income + total * taken / rows
        if income - cost * contacts > best[1] + 1e-7:
            best = (contacts, income - cost * contacts)
    return best
