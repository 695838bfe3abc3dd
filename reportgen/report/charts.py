"""Describes a chart once, for the workbook to draw natively and the page as SVG."""

from dataclasses import dataclass
from typing import Literal

from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import Format

# "curve" is a line, "dots" a line with a marker on each point, and "point" markers alone.
# "baseline" and "ideal" are the quiet reference lines.
Style = Literal["curve", "dots", "point", "bars", "baseline", "ideal"]


@dataclass(frozen=True)
class Interval:
    """A 95% interval: a band along a curve, or whiskers on categories."""

    low: Expr
    high: Expr
    margins: tuple[Expr, ...] = ()  # for whiskers: how far it reaches below and above


@dataclass(frozen=True)
class Series:
    """`x` and `y` are each a column, some rows of one, or a cell."""

    name: str
    x: Expr
    y: Expr
    style: Style = "curve"
    colour: int = 0  # 0 is the accent; see `series_colour`
    interval: Interval | None = None
    hover: Expr | None = None  # for the page: a text for each point, such as its rule or group
    in_workbook: bool = True  # False for a line that formulas cannot keep up to date


@dataclass(frozen=True)
class Axis:
    title: str
    format: Format
    least: float | None = None
    most: float | None = None


@dataclass(frozen=True)
class Chart:
    title: str
    description: str  # the alt text
    x: Axis
    y: Axis
    series: tuple[Series, ...]
    by_category: bool = False  # x holds labels, evenly spaced, and is the same in every series

    @property
    def is_wide(self) -> bool:
        """Test whether the chart needs a row to itself."""
        return self.by_category and len(self.series[0].x.value) * len(self.series) > 24
