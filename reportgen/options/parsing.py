"""Declares an option, and parses the values that options take."""

import math
import numbers
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from reportgen import limits
from reportgen.errors import InputError, listed, quoted

# Provides the functions that declare an option, and the parsers that check its value.
# A value may arrive as text from the command line, as a TOML value or as a Python object. Each parser here
# takes all three, and raises ValueError with what it wanted.

Parser = Callable[[Any], Any]


@dataclass(frozen=True)
class Option:
    group: str
    parse: Parser
    metavar: str
    help: str
    choices: tuple[str, ...] = ()
    in_help: bool = True
    accepts: str | None = None  # its type in `build`, if that is wider than its parser's usual one


def option(
    group: str, parse: Parser, metavar: str, help: str, default: Any = None, *, accepts: str | None = None
) -> Any:
    return field(default=default, metadata={"option": Option(group, parse, metavar, help, accepts=accepts)})


def choice(group: str, choices: tuple[str, ...], help: str, default: str | None = None) -> Any:
    def parse(given: Any) -> str:
        chosen = str(given).strip().lower()
        if chosen not in choices:
            raise ValueError(" or ".join(choices))
        return chosen

    return field(default=default, metadata={"option": Option(group, parse, "|".join(choices), help, choices)})


def for_file(file: str, declared: Any) -> Any:
    """Declare a copy of a reading option, such as --sheet, for the --outcomes or --contacts file."""
    same: Option = declared.metadata["option"]
    own = replace(same, help=f"{same.help} This is for the {flag_of(file)} file.", in_help=False)
    return field(default=None, metadata={"option": own})


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def text(given: Any) -> str:
    if isinstance(given, list | tuple | set | dict):
        raise ValueError("one value")
    return str(given)


def texts(given: Any) -> tuple[str, ...]:
    if isinstance(given, dict):
        return tuple(f"{key}={value}" for key, value in given.items())
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(text(item) for item in given) if several else (text(given),)


def comma_separated(given: Any) -> tuple[str, ...]:
    """Split a text at its commas. A list is taken as it is, so that a name in it can hold a comma."""
    if isinstance(given, str):
        return tuple(part.strip() for part in given.split(",") if part.strip())
    return texts(given)


def switch(given: Any) -> bool:
    if not isinstance(given, bool):
        raise ValueError("true or false")
    return given


def path(given: Any) -> Path:
    if not isinstance(given, str | os.PathLike) or not str(given):
        raise ValueError("a path")
    return Path(given).expanduser()


def path_or_table(given: Any) -> Any:
    """Parse a path, and pass anything else on. The reader explains later if that is not a table."""
    return path(given) if isinstance(given, str | os.PathLike | numbers.Number | list) else given


@dataclass(frozen=True)
class UnsavedWorkbook:
    """Stands in for the path of a workbook, when the earlier report is a `Report` in memory."""

    name: str
    content: bytes

    def read_bytes(self) -> bytes:
        return self.content


def path_or_report(given: Any) -> Path | UnsavedWorkbook:
    return given if isinstance(given, UnsavedWorkbook) else path(given)


def paths(given: Any) -> tuple[Path, ...]:
    return tuple(map(path, given)) if isinstance(given, list | tuple) else (path(given),)


def _number(given: Any) -> float:
    """Parse a plain number. Return NaN for anything else, so that every range check fails on it."""
    if getattr(given, "dtype", None) == "float32":
        given = str(given)  # 0.7 as it prints, and not 0.699999988
    try:
        readable = isinstance(given, str | numbers.Number) and not isinstance(given, bool)
        return float(given) if readable else math.nan
    except ValueError:
        return math.nan


def number(given: Any) -> float:
    if not math.isfinite(parsed := _number(given)):
        raise ValueError("a number, written like 620 or 0.35")
    return parsed


class Score(float):
    """Marks a threshold that is already a score, so that it is not taken for the name of a grade."""


def number_or_name(given: Any) -> float | str:
    """Parse a number, but leave text as it is, because a grade may be named like a number."""
    if isinstance(given, str):
        return given.strip()
    return Score(number(given)) if isinstance(given, Score) else number(given)


def at_least_zero(given: Any) -> float:
    if not 0 <= (number := _number(given)) <= 1e15:
        raise ValueError("a number of 0 or more, written like 1500 or 2.5")
    return number


def above_zero(given: Any) -> float:
    if not 0 < (number := _number(given)) <= 1e15:
        raise ValueError("a number above 0, written like 1500 or 2.5")
    return number


def whole(least: int, most: int) -> Parser:
    def parse(given: Any) -> int:
        if not (least <= (number := _number(given)) <= most and number.is_integer()):
            raise ValueError(f"a whole number from {least:,} to {most:,}")
        return int(number)

    return parse


def share(*, all_allowed: bool, none_allowed: bool = False) -> Parser:
    def parse(given: Any) -> float:
        percent = isinstance(given, str) and given.strip().endswith("%")
        number = _number(given.strip()[:-1]) / 100 if percent else _number(given)
        if not (0 < number < 1 or (all_allowed and number == 1) or (none_allowed and number == 0)):
            raise ValueError("a share between 0 and 1, written like 0.1 or 10%")
        return number

    return parse


level = share(all_allowed=True, none_allowed=True)


def colour(given: Any) -> str:
    if not (digits := re.fullmatch(r"#?([0-9a-fA-F]{6})", str(given).strip())):
        raise ValueError("a colour written like #1F5FA8")
    return "#" + digits[1].upper()


# Parses the --band option, which is COLUMN or COLUMN=30,45,60.

MOST_EDGES = 100
_WANTED = f"a column, alone or with up to {MOST_EDGES} rising edges, as in age or age=30,45,60"


def bands(given: Any) -> tuple[str, ...]:
    """Check the entries of --band. Python and TOML may also give a mapping from columns to edges."""
    if isinstance(given, dict):
        given = [_written(column, edges) for column, edges in given.items()]
    entries = texts(given)
    for entry in entries:
        column_and_edges(entry)
    return entries


def _written(column: str, edges: Any) -> str:
    if isinstance(edges, Iterable) and not isinstance(edges, str):
        edges = ",".join(map(str, edges))
    return column if edges is None or edges == "" else f"{column}={edges}"


def column_and_edges(entry: str) -> tuple[str, tuple[float, ...]]:
    """Split one entry of --band into its column and its edges.

    >>> column_and_edges("age=30, 45"), column_and_edges("age")
    (('age', (30.0, 45.0)), ('age', ()))
    """
    column, equals, written = entry.rpartition("=")
    if not equals:
        return entry.strip(), ()
    try:
        edges = tuple(float(edge) for edge in written.split(","))
    except ValueError:
        raise ValueError(_WANTED) from None
    rises = all(low < high for low, high in pairwise([-math.inf, *edges, math.inf]))
    if not rises or len(edges) > MOST_EDGES:
        raise ValueError(_WANTED)
    return column.strip(), edges


# Lists the checks with their default limits, and parses --amber, --red and --edges.


class Limits(NamedTuple):
    """Says how large a change turns a check amber, and how large a change turns it red."""

    amber: float
    red: float


# Likely causes come before their effects, because a verdict names the first that is worst.
CHECKS = {
    "missing_scores": Limits(0.05, 0.2),
    "ranking_decay": Limits(0.1, 0.2),
    "stop_decay": Limits(0.1, 0.25),
    "rate_shift": Limits(0.2, 0.5),
    "input_shift": Limits(0.1, 0.25),
    "score_shift": Limits(0.1, 0.25),
    "volume_shift": Limits(0.2, 0.5),
    "miscalibrated": Limits(0.2, 0.5),
}


# How often one check of a stable model may pass for a change. All together must stay under 5%.
NOISE_TAIL = 0.005
LimitByCheck = tuple[tuple[str, float], ...]


def limits_in_use(amber: LimitByCheck, red: LimitByCheck) -> dict[str, Limits]:
    """Return each check's limits. If the user raises amber above the default red, red rises with it."""
    ambers = {check: default.amber for check, default in CHECKS.items()} | dict(amber)
    reds = {check: max(default.red, ambers[check]) for check, default in CHECKS.items()} | dict(red)
    return {check: Limits(min(ambers[check], reds[check]), reds[check]) for check in CHECKS}


def limits_by_check(given: Any) -> LimitByCheck:
    entries = comma_separated(given) if isinstance(given, str) else texts(given)
    pairs = tuple(
        (name.strip(), _limit_as_number(size)) for name, _, size in (each.partition("=") for each in entries)
    )
    if not all(name in CHECKS and 0 <= size < math.inf for name, size in pairs):
        raise ValueError(f"CHECK=LIMIT, such as rate_shift=30%, for one of {', '.join(CHECKS)}")
    return pairs


def score_edges(given: Any) -> tuple[float, ...]:
    edges = sorted(map(_limit_as_number, comma_separated(given)))
    if not all(map(math.isfinite, edges)) or not 0 < len(set(edges)) == len(edges) < limits.BINS:
        raise ValueError(f"fewer than {limits.BINS:,} different numbers, written like 520,540,560")
    return tuple(edges)


def missing_codes(given: Any) -> tuple[float, ...]:
    """Parse the codes of --missing. The word "none" says that no number is such a code."""
    written = comma_separated(given)
    codes = () if [each.lower() for each in written] == ["none"] else tuple(map(_limit_as_number, written))
    if not all(map(math.isfinite, codes)):
        raise ValueError("numbers, written like -999,9999, or the word none")
    return codes


def _limit_as_number(written: str) -> float:
    try:
        return float(written.strip().removesuffix("%")) / (100 if "%" in written else 1)
    except ValueError:
        return math.nan


# Works out which action the options of a decision imply, and which one target they set.

ACTIONS = ("contact", "review", "approve")

# Each target's option, and its words in the `target` cell. Returned workbooks hold these words.
NO_TARGET = "none"
TARGETS = {
    "min_recall": "min recall",
    "max_fpr": "max FPR",
    "min_precision": "min precision",
    "max_bad_rate": "max bad rate",
    "threshold": "threshold",
}
TARGET_CELLS = ("target", "target_level")

_IMPLIED_BY = {
    "approve": ("good_profit", "bad_loss", "max_bad_rate"),
    "review": ("false_alarm_cost", "miss_cost"),
}


def implied_action(given: Mapping[str, Any]) -> str:
    implied = (
        action for action, names in _IMPLIED_BY.items() if any(given.get(name) is not None for name in names)
    )
    return next(implied, "contact")


def with_threshold_as_score(given: Mapping[str, Any]) -> dict[str, Any]:
    """Turn a threshold that names a grade into its score. The last grade in --order scores 1."""
    threshold, grades = given.get("threshold"), given.get("order") or ()
    if threshold is None or isinstance(threshold, Score):
        return dict(given)
    if grades and not isinstance(threshold, str):
        threshold = f"{threshold:g}"
    if grades and threshold not in grades:
        raise InputError(f"--threshold needs one of the grades {listed(grades)}, not {quoted(threshold)}.")
    try:
        return {**given, "threshold": len(grades) - grades.index(threshold) if grades else number(threshold)}
    except ValueError as wanted:
        raise InputError(f"--threshold needs {wanted}, not {quoted(threshold)}.") from None


def overlaid(earlier: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """Merge two sets of options. The later ones win, and a later target replaces any earlier target."""
    replaced = TARGETS if any(later.get(name) is not None for name in TARGETS) else {}
    return {name: value for name, value in earlier.items() if name not in replaced} | dict(later)


def with_target_as_option(given: Mapping[str, Any]) -> dict[str, Any]:
    """Turn the `target` and `target_level` of an older workbook into the option that they stand for."""
    options = {name: value for name, value in given.items() if name not in TARGET_CELLS}
    if len(options) == len(given):
        return options
    words, level = (given.get(cell) for cell in TARGET_CELLS)
    known = {shown.casefold(): name for name, shown in TARGETS.items()} | {name: name for name in TARGETS}
    typed = " ".join(str(words or NO_TARGET).split()).casefold()
    if typed != NO_TARGET and typed not in known:
        raise InputError(f"the target {quoted(words)} is not among {listed([NO_TARGET, *TARGETS.values()])}.")
    if known.get(typed) == "threshold" and isinstance(level, int | float):
        level = Score(level)
    return dict.fromkeys(TARGETS) | options | ({known[typed]: level} if typed in known else {})


# How a typed choice is matched: alike by a workbook's formulas, and when that workbook comes back.


def bare_words(text: object) -> str:
    """Return the text in lower case and without stray spaces, as a sheet's LOWER and TRIM would."""
    return " ".join(filter(None, str(text).lower().split(" ")))


def differ_in_words(choices: Collection[object]) -> bool:
    """Test whether the choices can be told apart even when case and stray spaces are ignored."""
    return len(set(map(bare_words, choices))) == len(choices)


# The stable codes of findings, most important first.

CODES = (
    "counts_edited",
    "target_not_met",
    "nothing_found",
    "no_better_than_random",
    "too_good",
    "overfit",
    "drift",
    *CHECKS,
    "contact_does_harm",
    "weak_segments",
    "few_positives",
    "thin_stop",
    "list_differs",
    "amounts_ignored",
    "amounts_cancel",
    "thin_arms",
    "rank_reversal",
    "few_scores",
    "small_groups",
    "unseen_groups",
    "small_segments",
    "poor_match",
    "left_out_differ",
    "rows_left_out",
    "spellings_merged",
    "columns_set_aside",
    "cells_unreadable",
    "searched_on_sample",
    "curves_cross",
    "better_model",
    "too_close_to_call",
    "returns_flatten",
    "psi_smoothed",
    "tie_at_edge",
)
