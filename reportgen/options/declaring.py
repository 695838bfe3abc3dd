"""Provides the functions that declare an option, and the parsers that check its value.

A value may arrive as text from the command line, as a TOML value or as a Python object. Each parser here
takes all three, and raises ValueError with what it wanted.
"""

import math
import numbers
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from reportgen.earlier import UnsavedWorkbook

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
