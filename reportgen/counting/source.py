"""What the analyses ask of the data, wherever its rows are kept."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, Protocol

from reportgen.counting.paired import Comparison
from reportgen.counting.statistics import Statistics
from reportgen.counting.tally import ByClass, Sums, Tally
from reportgen.counting.thinning import Request, sliced, thin
from reportgen.sample import Model, Origin, Roles

Facet = Literal["segment", "period"]
Plan = Callable[[Sums], Request]  # from the counted totals of the rows to be ranked


@dataclass(frozen=True)
class Counted:
    """A thinned tally, and the figures that needed all of it."""

    tally: Tally
    statistics: Statistics
    slices: Tally  # for resampling

    @classmethod
    def of(cls, tally: Tally, statistics: Statistics, request: Request) -> "Counted":
        """From a tally that has every row the request needs, and one at each of its `optional_depths`."""
        kept, shortfall = thin(tally, request)
        statistics = replace(statistics, hull_shortfall=statistics.hull_shortfall + shortfall)
        return cls(kept, statistics, sliced(tally, request))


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

    def scores_by_period(self, model: int, plan: Plan, only: str | None = None) -> Mapping[str, Tally]:
        """Every scored row of each period, in any split and labelled or not, counted as a positive."""
