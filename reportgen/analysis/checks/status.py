"""A check is green, amber or red, by how its evidence compares with its two limits."""

import numpy as np

from reportgen.analysis.checks.evidence import Evidence
from reportgen.analysis.checks.wording import WORDING
from reportgen.formulas.cells import Cell, Entry
from reportgen.formulas.expression import Typed
from reportgen.options.checks import Limits
from reportgen.sample import Floats, Integers

GREEN, AMBER, RED = range(3)
STATUSES = ("green", "amber", "red")


def real_change(evidence: Evidence) -> Floats:
    """Return each change for the worse that chance does not explain, and NaN in place of the others."""
    return np.where(evidence.beyond_noise & (evidence.change > 0), evidence.change, np.nan)


def levels_of(evidence: Evidence, limits: Limits) -> Integers:
    """Return GREEN, AMBER or RED for each part. A part that cannot be judged gets GREEN."""
    change = real_change(evidence)
    return np.select([change >= limits.red, change >= limits.amber], [RED, AMBER], GREEN)


def limit_cells(check: str, limits: Limits) -> tuple[Cell, Cell]:
    """Make the two cells in which a reader can type a check's amber and red limits."""
    words = WORDING[check]

    def cell(colour: str, limit: float, note: str = "") -> Cell:
        label, entry = f"{words.title}: {colour} from", Entry("Type a number of 0 or more.")
        return Cell(label, Typed(limit), words.limit_format, entry=entry, name=f"{colour}_{check}", note=note)

    return cell("amber", limits.amber, words.limit), cell("red", limits.red)
