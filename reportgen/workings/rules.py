"""This module writes each threshold with the fewest digits that select exactly the same rows."""

from dataclasses import dataclass

import numpy as np

from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import spell_exactly
from reportgen.formulas.text import joined, plain
from reportgen.sample import Floats, Model

MOST_DECIMALS = 17


def shortest_cutoffs(scores: Floats, following: Floats, high_is_best: bool) -> list[str]:
    """For each score, return a short number that it passes and the following score does not."""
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


@dataclass(frozen=True)
class Rules:
    """This writes one model's rules, either for the rows that are selected or for all the others."""

    model: Model
    names_the_rest: bool

    def at(self, scores: Floats, following: Floats) -> list[str]:
        if self.model.grades:
            return [self._of_grades(int(score)) for score in scores]
        cutoffs = shortest_cutoffs(scores, following, self.model.direction != "low")
        return [self._start + cutoff for cutoff in cutoffs]

    def at_level(self, level: Expr) -> Expr:
        """Write the rule for a typed threshold, keeping its digits as they are."""
        return joined(self._start, spell_exactly(level))

    @property
    def _name(self) -> str:
        return plain(self.model.score_column or "score", 1000)

    @property
    def _start(self) -> str:
        comparisons = ("<=", ">") if self.model.direction == "low" else (">=", "<")
        return f"{self._name} {comparisons[self.names_the_rest]} "

    def _of_grades(self, score: int) -> str:
        """Name the grades that a score selects. Grades stand best first, and the last of them scores 1."""
        grades, end = [plain(grade, 40) for grade in self.model.grades], len(self.model.grades) + 1 - score
        *first, final = (grades[end:] if self.names_the_rest else grades[:end]) or ["none of them"]
        return f"{self._name} is {', '.join(first)}{' or ' if first else ''}{final}"
