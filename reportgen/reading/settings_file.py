"""Reads options from a TOML file, or from the input cells of a workbook that came back edited."""

import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from reportgen.errors import InputError, quoted
from reportgen.options.decisions import with_target_as_option
from reportgen.options.declaring import Score
from reportgen.options.settings import parse_options
from reportgen.reading.named_cells import NamedCells
from reportgen.reading.returned import edited_counts, input_cells
from reportgen.sample import TypedCounts

WORKBOOKS = (".xlsx", ".xlsm")


def read_settings(path: Path) -> dict[str, Any]:
    with _naming(path):
        given = with_target_as_option(input_cells(NamedCells(path)) if _is_workbook(path) else _toml(path))
        if _is_workbook(path) and isinstance(given.get("threshold"), int | float):
            given["threshold"] = Score(given["threshold"])  # the cell holds a score, not the name of a grade
        # An input cell that was cleared also clears what an earlier file said.
        options = {name: None for name, value in given.items() if value is None} | parse_options(given)
    if "settings" in options:
        raise InputError(f"In {quoted(path.name)}: a settings file cannot name another.")
    # Paths are relative to the file, so that it means the same from any folder.
    return {
        name: path.parent / value if isinstance(value, Path) else value for name, value in options.items()
    }


def read_edited_counts(paths: Sequence[Path]) -> TypedCounts | None:
    """Return the edited counts of the last workbook that has any."""
    for path in filter(_is_workbook, reversed(paths)):
        with _naming(path):
            if typed := edited_counts(NamedCells(path), path.name):
                return typed
    return None


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOKS


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read the settings file {quoted(path.name)}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"In {quoted(path.name)}: {error}") from None


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("TOML must be saved as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"this is not valid TOML: {error}. Write lines such as cost = 2.5 and label = 'responded', "
            "with text and Windows paths in single quotes."
        ) from None
