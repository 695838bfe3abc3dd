"""Thresholds written with the fewest digits that select exactly the same rows."""

import numpy as np

from reportgen.sample import Floats

MOST_DECIMALS = 17


def shortest_cutoffs(scores: Floats, following: Floats, high_is_best: bool) -> list[str]:
    """For each score, a short number that it passes and the following score does not."""
    sign = 1.0 if high_is_best else -1.0
    passing, failing = sign * scores, np.where(np.isnan(following), -np.inf, sign * following)
    written = [""] * len(scores)
    open_rows = np.flatnonzero(np.abs(scores) < 1e15)
    for decimals in range(MOST_DECIMALS):
        scale = 10.0**decimals
        digits = np.round(passing[open_rows] * scale)
        digits -= digits / scale > passing[open_rows]
        cutoff = digits / scale
        fits = (cutoff > failing[open_rows]) & (cutoff <= passing[open_rows]) & (np.abs(digits) < 1e15)
        for row, number in zip(open_rows[fits].tolist(), (sign * cutoff[fits] + 0.0).tolist(), strict=True):
            written[row] = f"{number:.{decimals}f}"
        open_rows = open_rows[~fits]
    return [text or repr(score) for text, score in zip(written, scores.tolist(), strict=True)]


def rules(name: str, scores: Floats, following: Floats, high_is_best: bool) -> list[str]:
    comparison = ">=" if high_is_best else "<="
    return [f"{name} {comparison} {cutoff}" for cutoff in shortest_cutoffs(scores, following, high_is_best)]


def grade_rules(name: str, grades: list[str], scores: Floats) -> list[str]:
    """Grades stand best first, and the last of them scores 1."""
    selected = (grades[: len(grades) + 1 - int(score)] for score in scores)
    return [f"{name} is {', '.join(each[:-1])}{' or ' if each[1:] else ''}{each[-1]}" for each in selected]
