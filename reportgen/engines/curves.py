"""The curves of a ranking, as formulas over a row of running totals."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from reportgen.counting.tally import AMOUNT, ARMS, NEGATIVES, POSITIVES
from reportgen.counting.thinning import Request
from reportgen.engines.sql import number


@dataclass(frozen=True)
class Curves:
    measures: Collection[str]
    per_positive: str
    per_negative: str
    includes_row: bool = True

    @classmethod
    def of(cls, measures: Collection[str], request: Request) -> "Curves":
        return cls(measures, number(request.weights.positive), number(request.weights.negative))

    @property
    def before(self) -> "Curves":
        """The same curves, one row earlier."""
        return replace(self, includes_row=False)

    def running(self, measure: str) -> str:
        return f"to_{measure}" if self.includes_row else f"(to_{measure} - {measure})"

    @property
    def contacts(self) -> str:
        return f"({self._positives} + {self.running(NEGATIVES)} * {self.per_negative})"

    @property
    def responses(self) -> str:
        if ARMS[0] not in self.measures:
            return self._positives
        treated, control = self._arms
        return f"COALESCE({self.qini} * ({treated} + {control}) / NULLIF({treated}, 0), 0)"

    @property
    def amounts(self) -> str | None:
        return f"({self.running(AMOUNT)} * {self.per_positive})" if AMOUNT in self.measures else None

    @property
    def precision(self) -> str:
        return f"({self._positives} / NULLIF({self.contacts}, 0))"

    @property
    def qini(self) -> str:
        (treated, control), (treated_positives, control_positives) = self._arms, map(self.running, ARMS[::2])
        return f"COALESCE({treated_positives} - {control_positives} * {treated} / NULLIF({control}, 0), 0)"

    def separation(self, positives: str, negatives: str) -> str:
        return f"ABS({self.running(POSITIVES)} / {positives} - {self.running(NEGATIVES)} / {negatives})"

    def profit(self, request: Request) -> str | None:
        earned = self.amounts if request.value is None else f"{self.responses} * {number(request.value)}"
        if earned is None or request.cost is None:
            return None
        return f"({earned} - {number(request.cost)} * {self.contacts})"

    @property
    def _positives(self) -> str:
        return f"({self.running(POSITIVES)} * {self.per_positive})"

    @property
    def _arms(self) -> tuple[str, str]:
        cells = [self.running(arm) for arm in ARMS]
        return f"({cells[0]} + {cells[1]})", f"({cells[2]} + {cells[3]})"
