"""How an oracle is declared, and what it may answer with besides exact values."""

import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

import numpy as np

# Halving an interval moves each bound by a quarter of its width. Two bootstraps differ by about 0.04 of it.
BOOTSTRAP_SLACK = 0.15


@dataclass(frozen=True)
class Oracle:
    subject: str  # a table's name, or a pattern for a chart's title
    cases: tuple
    work: Callable


COLUMN_ORACLES: list[Oracle] = []
CHART_ORACLES: list[Oracle] = []


def column_oracle(table, *cases):
    """`work(case, row)` gives {column: value} for one row, and reads from `row` only which row it is."""
    return _adding_to(COLUMN_ORACLES, table, cases)


def chart_oracle(title, *cases):
    """`work(case, chart)` gives {series name: Curve, Path or Categories} for each chart with this title.

    The title is a pattern, and may be followed by ": " and a ranking's name. Oracles for one title add up.
    """
    return _adding_to(CHART_ORACLES, title, cases)


def _adding_to(oracles, subject, cases):
    def add(work):
        oracles.append(Oracle(subject, cases, work))
        return work

    return add


def load(folder):
    package = import_module(f"tests.figures.{folder}")
    for module in pkgutil.iter_modules(package.__path__):
        import_module(f"{package.__name__}.{module.name}")


def is_about(oracle, title):
    return re.fullmatch(f"(?:{oracle.subject})(: .*)?", title, re.DOTALL) is not None


@dataclass(frozen=True)
class Near:
    """For a figure that rests on random draws, or on another formula than the report's."""

    value: float
    slack: float


def near_interval(low, high, slack=BOOTSTRAP_SLACK):
    return Near(low, slack * (high - low)), Near(high, slack * (high - low))


def bootstrap_interval(draws, slack=BOOTSTRAP_SLACK):
    return near_interval(*np.nanpercentile(draws, [2.5, 97.5]), slack)


def bounds(name, interval):
    return dict(zip((f"{name}_low", f"{name}_high"), interval, strict=True))


def is_undefined(value):
    value = value.value if isinstance(value, Near) else value
    return value is None or (isinstance(value, float) and not np.isfinite(value))


def agrees(published, expected, slack=0.0):
    if is_undefined(published) or is_undefined(expected):
        return is_undefined(published) and is_undefined(expected)
    if isinstance(expected, Near):
        return agrees(published, expected.value, slack + expected.slack)
    if isinstance(expected, str) or isinstance(published, str):
        return published == expected
    return abs(float(published) - float(expected)) <= slack + 1e-8 * max(abs(expected), 1e-2)


@dataclass(frozen=True)
class Curve:
    """y as a function of x, drawn at least from `span[0]` to `span[1]`. `interval(x)` gives its band."""

    y: Callable
    interval: Callable | None = None
    span: tuple[float, float] = (0.02, 1)
    corners: tuple = ()  # the values of x at which it turns sharply


@dataclass(frozen=True)
class Path:
    """Points (x, y) joined by straight lines, or one marked point. Both ends must be drawn.

    With no points, nothing may be drawn.
    """

    points: list
    starts_by: float | None = None  # the x that a path must reach back to, if its first point is optional


@dataclass(frozen=True)
class Categories:
    """{label: y}, with {label: (low, high)} where there are whiskers."""

    values: dict
    intervals: dict | None = None

    @classmethod
    def of(cls, rows, label, column):
        """From rows of a public table, whose columns have oracles of their own."""
        values = {str(row[label]).removesuffix(".0"): row for row in rows if row[column] is not None}
        intervals = {
            name: (row.get(f"{column}_low"), row.get(f"{column}_high")) for name, row in values.items()
        }
        return cls({name: row[column] for name, row in values.items()}, intervals)
