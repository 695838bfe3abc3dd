"""Works out which action the options of a decision imply, and which one target they set."""

from collections.abc import Mapping
from typing import Any

from reportgen.errors import InputError, listed, quoted
from reportgen.options.declaring import Score, number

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
    """Of the grades in --order, the last scores 1."""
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
    """Later options win. There is one target, so a later one also replaces an earlier one of another kind."""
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
