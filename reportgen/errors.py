"""The one error users see, and the phrases its messages share."""

import difflib
from collections.abc import Iterable, Sequence


class InputError(ValueError):
    """The data or the options cannot give a report. The message names the cause and the remedy.

    Where they are known, `option` is the option that settles it, and `column` and `row` say where it is.
    """

    def __init__(
        self, message: str, *, option: str | None = None, column: str | None = None, row: int | None = None
    ) -> None:
        super().__init__(message)
        self.option, self.column, self.row = option, column, row


def quoted(text: object, most: int = 60) -> str:
    """Users' text as a message shows it: short, on one line, with control characters spelt out."""
    shown = str(text)
    return repr(shown if len(shown) <= most else shown[: most - 3] + "...")


def listed(values: Sequence[object], most: int = 10) -> str:
    shown = ", ".join(quoted(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest names; empty when none is near."""
    spellings = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), spellings, n=3)
    return f" Did you mean {' or '.join(quoted(spellings[near]) for near in nearest)}?" if nearest else ""
