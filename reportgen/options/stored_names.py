"""Lists the names in a workbook that a later run reads. They are a stored format, so they never change."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from reportgen.dataset import Floats, Scoring

# Names in a workbook that a later run reads, besides those of the input cells. They must never change.

# In format 2, a range had a name for each of its ends.
ENDS = ("{name}_first", "{name}_last")
FORMAT = "workbook_format"  # a workbook without this cell has format 1
CURRENT_FORMAT = 3
ACTION = "action"
PROBLEM = "problem"  # what the red line says
PROBLEM_IN_FORMAT_2 = "slip_among_inputs"
CHOICES = "{cell}_choices"  # what a drop-down offers
GROUP_COLUMN = "typed_column_{number}"  # each column of labels or counts that can be typed, counted from 1
GROUP_COUNTS_IN_FORMAT_2 = "group_counts"  # all those columns as one range, with their header
GROUP_COUNTS_AS_RUN = "group_counts_as_run"


def fingerprint_of(rows: Iterable[Iterable[Any]]) -> str:
    """Hash typed cells to the digits that every program keeps, ignoring empty rows and the rows' order."""
    lines = [[_as_text(cell) for cell in row] for row in rows]
    return hashlib.sha256(repr(sorted(filter(any, lines))).encode()).hexdigest()[:16]


def _as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip()
    # Every program keeps 15 digits. Cutting there first leaves nothing to tip a half either way.
    return f"{float(f'{cell:.15g}'):.9g}" if cell and cell == cell else ""


# Names what a workbook keeps for a later run to compare with. These names are a stored format.

SAVED_FORMAT = 3
FORMAT_NAME, CHOICE_NAME = "saved_format", "saved_choice"
# Each of these names a column with a row for every ranking, in the order of the fields of `SavedRanking`.
PER_RANKING = (
    "saved_score_column",
    "saved_scale",
    "saved_rule",
    "saved_gini",
    "saved_auc_variance",
    "saved_effective_positives",
    "saved_effective_negatives",
    "saved_selected",
    "saved_profit",
)
# From format 2. Each is one cell, but for the cases with no score, which have a row for every ranking.
CASES_NAME, UNSCORED_NAME, OUTCOMES_IN_NAME = "saved_cases", "saved_unscored", "saved_outcomes_in"
# These two have a row for every ranking, and may be absent.
CUTOFF_NAME, DIRECTION_NAME = "saved_cutoff", "saved_direction"
NUMBERS_NAME = "saved_number"  # from format 3: each ranking's number, in case their rows were sorted
GROUP_NAMES = ("saved_groups", "saved_group_probabilities")


def curve_names(number: int) -> tuple[str, str, str]:
    """Return the names of the columns in the threshold table of one ranking, counted from 1."""
    return f"saved_thresholds_{number}", f"saved_tp_{number}", f"saved_fp_{number}"


@dataclass(frozen=True)
class SavedRanking:
    """Holds one ranking of an earlier report. Its counts include any weights, and a missing number is NaN."""

    score_column: str
    scale: str  # two rankings can share a cutoff only where this is the same
    rule: str  # of its cutoff, as it was handed over
    cutoff: float  # the number in that rule
    high_is_best: bool
    gini: float
    auc_variance: float
    effective_positives: float
    effective_negatives: float
    selected: float  # the rows down to its cutoff
    profit: float
    thresholds: Floats
    tp: Floats
    fp: Floats


@dataclass(frozen=True)
class EarlierReport:
    name: str  # of the file
    rankings: tuple[SavedRanking, ...]  # the one that it decided with comes first
    groups: Mapping[str, float]  # each group's probability, by its name
    scoring: Scoring | None  # None where the workbook does not say
