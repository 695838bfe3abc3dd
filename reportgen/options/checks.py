"""Lists the checks with their default limits, and parses --amber, --red and --edges."""

import math
from typing import Any, NamedTuple

from reportgen import limits
from reportgen.options.declaring import comma_separated, texts


class Limits(NamedTuple):
    """Says how large a change turns a check amber, and how large a change turns it red."""

    amber: float
    red: float


# Likely causes come before their effects, because a verdict names the first that is worst.
CHECKS = {
    "missing_scores": Limits(0.05, 0.2),
    "ranking_decay": Limits(0.1, 0.2),
    "stop_decay": Limits(0.1, 0.25),
    "rate_shift": Limits(0.2, 0.5),
    "input_shift": Limits(0.1, 0.25),
    "score_shift": Limits(0.1, 0.25),
    "volume_shift": Limits(0.2, 0.5),
    "miscalibrated": Limits(0.2, 0.5),
}


# How often one check of a stable model may pass for a change. All together must stay under 5%.
NOISE_TAIL = 0.005
LimitByCheck = tuple[tuple[str, float], ...]


def limits_in_use(amber: LimitByCheck, red: LimitByCheck) -> dict[str, Limits]:
    """Return each check's limits. If the user raises amber above the default red, red rises with it."""
    ambers = {check: default.amber for check, default in CHECKS.items()} | dict(amber)
    reds = {check: max(default.red, ambers[check]) for check, default in CHECKS.items()} | dict(red)
    return {check: Limits(min(ambers[check], reds[check]), reds[check]) for check in CHECKS}


def limits_by_check(given: Any) -> LimitByCheck:
    entries = comma_separated(given) if isinstance(given, str) else texts(given)
    pairs = tuple(
        (name.strip(), _number(size)) for name, _, size in (each.partition("=") for each in entries)
    )
    if not all(name in CHECKS and 0 <= size < math.inf for name, size in pairs):
        raise ValueError(f"CHECK=LIMIT, such as rate_shift=30%, for one of {', '.join(CHECKS)}")
    return pairs


def score_edges(given: Any) -> tuple[float, ...]:
    edges = sorted(map(_number, comma_separated(given)))
    if not all(map(math.isfinite, edges)) or not 0 < len(set(edges)) == len(edges) < limits.BINS:
        raise ValueError(f"fewer than {limits.BINS:,} different numbers, written like 520,540,560")
    return tuple(edges)


def missing_codes(given: Any) -> tuple[float, ...]:
    """Parse the codes of --missing. The word "none" says that no number is such a code."""
    written = comma_separated(given)
    codes = () if [each.lower() for each in written] == ["none"] else tuple(map(_number, written))
    if not all(map(math.isfinite, codes)):
        raise ValueError("numbers, written like -999,9999, or the word none")
    return codes


def _number(written: str) -> float:
    try:
        return float(written.strip().removesuffix("%")) / (100 if "%" in written else 1)
    except ValueError:
        return math.nan
