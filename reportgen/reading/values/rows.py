"""Which rows are still in use, why the others are not, and how to point at one."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from reportgen.errors import InputError, quoted
from reportgen.sample import Flags, LeftOut

Scalar = TypeVar("Scalar", bound=np.generic)

_ROWS_SHOWN = 5


class RowFilter:
    def __init__(self, in_use: Flags, first_row: int) -> None:
        self.in_use = in_use
        self.first_row = first_row
        self.left_out: list[LeftOut] = []

    @property
    def used(self) -> int:
        return int(np.count_nonzero(self.in_use))

    def only(self, places: "NDArray[np.integer] | list[int]") -> Flags:
        flags = np.zeros_like(self.in_use)
        flags[places] = True
        return flags

    def leave_out(self, flags: Flags, reason: str, *, is_data: bool = True) -> None:
        """A row is counted once, under the first reason that applies to it."""
        places = np.flatnonzero(flags & self.in_use)
        if len(places):
            self.in_use[places] = False
            first_rows = tuple((places[:_ROWS_SHOWN] + self.first_row).tolist())
            self.left_out.append(LeftOut(reason, len(places), first_rows, is_data))

    def first(self, flags: Flags) -> int | None:
        """The place of the first flagged row that is in use."""
        flags = flags & self.in_use
        return int(flags.argmax()) if flags.any() else None

    def error(self, place: int, column: str, problem: str, *, option: str | None = None) -> InputError:
        row = place + self.first_row
        return InputError(
            f"Row {row:,}, column {quoted(column)}: {problem}", option=option, column=column, row=row
        )


def take(values: NDArray[Scalar], flags: Flags) -> NDArray[Scalar]:
    """Copies nothing when every row is taken."""
    return values if flags.all() else values[flags]
