"""This module tests a predicted rate against an observed rate, by the Jeffreys test."""

import math

import numpy as np

from reportgen.counting.significance import Rates
from reportgen.sample import Floats

NORMAL_FROM = 1e6  # With this many of each class, the beta distribution is all but normal.
MOST_TERMS = 20_000


def jeffreys_p(observed: Rates, predicted: Floats) -> Floats:
    """Return the chance that the true rate is at most the predicted one. Near 0, that one is too low."""
    positives = observed.rate * observed.rows
    cases = zip(predicted, positives + 0.5, observed.rows - positives + 0.5, strict=True)
    return np.array([beta_below(*case) if np.isfinite(case).all() else np.nan for case in cases])


def two_sided(below: Floats) -> Floats:
    return np.asarray(2 * np.minimum(below, 1 - below))


def beta_below(x: float, a: float, b: float) -> float:
    """Return the beta distribution's cumulative probability at x, without needing scipy."""
    if not 0 < x < 1:
        return float(x >= 1)
    mean = a / (a + b)
    if min(a, b) > NORMAL_FROM:
        return math.erfc((mean - x) / math.sqrt(2 * mean * (1 - mean) / (a + b + 1))) / 2
    # The continued fraction converges quickly only on the near side of the peak.
    return _near_tail(x, a, b) if x < (a + 1) / (a + b + 2) else 1 - _near_tail(1 - x, b, a)


def _near_tail(x: float, a: float, b: float) -> float:
    """Evaluate x^a (1 - x)^b / (a B(a, b)) / (1 + d1 / (1 + d2 / (1 + ...))) by Lentz's method."""
    fraction, upper, lower = 1.0, 1.0, 0.0
    for term in range(1, MOST_TERMS):
        m = term // 2
        top = -(a + m) * (a + b + m) if term % 2 else m * (b - m)
        d = top * x / ((a + term - 1) * (a + term))
        upper, lower = (1 + d / upper) or 1e-300, 1 / ((1 + d * lower) or 1e-300)
        fraction *= upper * lower
        if term % 2 and abs(upper * lower - 1) < 1e-13:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) / (a * fraction)
