"""Gain and lift reports: a live Excel workbook and an HTML summary."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reportgen.errors import InputError
from reportgen.version import __version__

if TYPE_CHECKING:
    from reportgen.api import Report, build
    from reportgen.plotting import plot_gain, plot_lift
    from reportgen.report.description import Finding
    from reportgen.scorers import gain_score, lift_score, profit_score
    from reportgen.tables import gains_table, threshold_table

__all__ = [
    "Finding",
    "InputError",
    "Report",
    "__version__",
    "build",
    "gain_score",
    "gains_table",
    "lift_score",
    "plot_gain",
    "plot_lift",
    "profit_score",
    "threshold_table",
]

_HOMES = {
    "Finding": "report.description",
    "Report": "api",
    "build": "api",
    "gain_score": "scorers",
    "gains_table": "tables",
    "lift_score": "scorers",
    "plot_gain": "plotting",
    "plot_lift": "plotting",
    "profit_score": "scorers",
    "threshold_table": "tables",
}


def __getattr__(name: str) -> Any:
    """Import a public name on its first use, so that `--help` and shell completion need no numpy."""
    if name not in _HOMES:
        raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
    return getattr(import_module(f"reportgen.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
