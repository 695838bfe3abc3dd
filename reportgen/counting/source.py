"""What the analyses ask of the data, wherever its rows are kept."""

from collections.abc import Mapping
from typing import Literal, Protocol

from reportgen.counting.counter import Counted
from reportgen.counting.paired import Comparison
from reportgen.counting.request import Plan
from reportgen.counting.tally import ByClass, Tally
from reportgen.sample import Column, Model, Origin, Roles

__all__ = ["ANY_NUMBER", "Counted", "Facet", "Plan", "Source"]

Facet = Literal["segment", "period", "split"]
ANY_NUMBER = "number"


class Source(Protocol):
    """Models go by their place in `models`. A split of None means every row."""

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

    def rank(self, model: int, split: str | None, plan: Plan) -> Counted: ...

    def rank_parts(self, model: int, split: str | None, facet: Facet, plan: Plan) -> Mapping[str, Counted]:
        """A ranking for each segment or period that has labelled rows, in their order."""

    def compare(self, split: str | None, weights: ByClass, depths: Mapping[int, float]) -> Comparison:
        """These models on the same rows, each cut at its own depth. They must share a label."""

    def scores_by(self, model: int, facet: Facet, plan: Plan, only: str | None = None) -> Mapping[str, Tally]:
        """Every scored row of each period or split, labelled or not, counted as a positive."""

    def type_of(self, column: str) -> type[Column]:
        """Of one of the further columns that reading was asked for."""

    def values_by(
        self, column: str, facet: Facet, plan: Plan, only: str | None = None
    ) -> Mapping[str, Tally]:
        """As `scores_by`, of the filled cells of a further column of numbers, highest first."""

    def counts_by(self, column: str, facet: Facet) -> Mapping[str, Mapping[str, float]]:
        """The same rows' weight by a further column's text: "" where empty, and ANY_NUMBER for numbers."""
