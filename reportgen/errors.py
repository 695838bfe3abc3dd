"""Defines the error that users see, and words the message for a missing optional library."""

import difflib
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec

# Defines the error that users see, and helpers for wording its messages.

# What `quoted` makes. An apostrophe inside a word opens nothing.
QUOTED = r"""(?<!\w)(?:'(?:[^']|'')*'|"[^"]*")(?!\w)"""
FLAG = r"(?<![\w-])--(?P<flag>[a-z]+(?:-[a-z]+)*)(?![\w-])"


class InputError(ValueError):
    """Raised when the data or the options cannot give a report. The message says why, and what to do.

    `option` is the keyword that settles it: by default, the first that the message names. Where they are
    known, `column` and `row` say where it is. `message` is always in the command's words, as in `--bins`.
    """

    def __init__(
        self, message: str, *, option: str | None = None, column: str | None = None, row: int | None = None
    ) -> None:
        super().__init__(message)
        flags = (found["flag"] for found in re.finditer(f"{QUOTED}|{FLAG}", message) if found["flag"])
        self.option = option or next((flag.replace("-", "_") for flag in flags), None)
        self.message, self.column, self.row = message, column, row


@contextmanager
def blaming(file: str) -> Iterator[None]:
    """Start the message of any InputError in this block with its file, such as --outcomes."""
    try:
        yield
    except InputError as error:
        message = f"In the {file} file: {error.message}"
        raise InputError(message, option=error.option, column=error.column, row=error.row) from None


def quoted(text: object, most: int = 60) -> str:
    r"""Quote a user's text for a message, shortened, on one line, and with control characters spelt out.

    >>> print(quoted("C:\\data\\it's.csv"), quoted("two\nlines"))
    "C:\data\it's.csv" 'two\nlines'
    """
    whole = str(text)
    short = whole if len(whole) <= most else whole[: most - 3] + "..."
    shown = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in short)
    return f'"{shown}"' if "'" in shown and '"' not in shown else "'" + shown.replace("'", "''") + "'"


def listed(values: Sequence[object], most: int = 10) -> str:
    shown = ", ".join(quoted(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return a sentence that suggests the nearest names, after a space, or "" if none is near."""
    spellings = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), spellings, n=3)
    return f" Did you mean {' or '.join(quoted(spellings[near]) for near in nearest)}?" if nearest else ""


# Checks for the optional libraries, and gives the command that installs a missing one.

# For each extra in pyproject.toml, its libraries by the name that imports them.
EXTRAS = {
    "duckdb": {"duckdb": "duckdb"},
    "slides": {"pptx": "python-pptx"},
    "spark": {"pyspark": "pyspark[sql]", "sqlglot": "sqlglot"},
}


def require_extra(extra: str, needed_by: str) -> None:
    """Raise an error with the command to run if a library of this extra is missing.

    The command names the libraries, because reportgen is not on PyPI. It names only the missing ones, so that
    a cluster keeps its own Spark.
    """
    if missing := [library for module, library in EXTRAS[extra].items() if find_spec(module) is None]:
        raise InputError(
            f"{needed_by} needs reportgen's [{extra}] extra, which is not installed. "
            f"Run: {as_typed(sys.executable)} -m pip install {' '.join(map(as_typed, missing))}"
        )


def as_typed(program: str) -> str:
    r"""Quote a path for any shell. It never starts with a quote, which PowerShell would read as text.

    >>> print(as_typed(r"C:\Program Files (x86)\Python\python.exe"))
    C:\"Program Files (x86)"\Python\python.exe
    """
    return re.sub(r"[^\\/]*[^\w.:\\/-][^\\/]*", r'"\g<0>"', program)
