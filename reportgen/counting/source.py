"""A source answers the analyses' questions about the data, whether its rows are in memory or in an engine."""

from collections.abc import Mapping
from typing import Literal, Protocol

from reportgen.counting.counter import TallyAndStatistics
from reportgen.counting.paired import Comparison
from reportgen.counting.request import Plan
from reportgen.counting.tally import ByClass, Tally
from reportgen.sample import Column, Model, Origin, Roles

__all__ = ["ANY_NUMBER", "Counted", "Facet", "Plan", "Source"]

Facet = Literal["segment", "period", "split"]
ANY_NUMBER = "number"


class Source(Protocol):
    """A model is named by its index in `models`. A split of None means every row."""

    @property
    def origin(self) -> Origin: ...

    @property
    def models(self) -> tuple[Model, ...]: ...

    @property
    def roles(self) -> Roles: ...

    @property
    def splits(self) -> tuple[str, ...]: ...

    @property
    def first_period(self) -> str: ...

    def rank(self, model: int, split: str | None, plan: Plan) -> TallyAndStatistics: ...

    def rank_parts(
        self, model: int, split: str | None, facet: Facet, plan: Plan
    ) -> Mapping[str, TallyAndStatistics]:
        """Return a ranking for each segment or period that has labelled rows, in their order."""

    def compare(self, split: str | None, weights: ByClass, depths: Mapping[int, float]) -> Comparison:
        """Compare these models on the same rows, each cut at its own depth. They must share a label."""

    def scores_by(self, model: int, facet: Facet, plan: Plan, only: str | None = None) -> Mapping[str, Tally]:
        """Return a tally of the scores in each period or split. Every scored row counts as a positive."""

    def type_of(self, column: str) -> type[Column]:
        """Return the type of an extra column that was read, such as a feature."""

    def values_by(
        self, column: str, facet: Facet, plan: Plan, only: str | None = None
    ) -> Mapping[str, Tally]:
        """Return tallies as `scores_by` does, for the filled cells of an extra column of numbers."""

    def counts_by(self, column: str, facet: Facet) -> Mapping[str, Mapping[str, float]]:
        """Return the weight of each value of an extra column, in each period or split.

        An empty cell has the value "", and every number has the value ANY_NUMBER.
        """
