"""Tracks which rows are still in use and why the others are not, and makes errors that name a row."""

import copy
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from reportgen.dataset import Flags, Floats, Labelled, LeftOut
from reportgen.errors import InputError, quoted

Scalar = TypeVar("Scalar", bound=np.generic)

_ROWS_SHOWN = 5


class RowFilter:
    sizes: Floats | None = None  # the rows that each entry stands for, where that is not one
    unlabelled: Flags | None = None  # the rows that have no label, once that is known
    excused: Flags | None = None  # those of them that hold a bad cell

    def __init__(self, in_use: Flags, first_row: int) -> None:
        self.in_use = in_use
        self.first_row = first_row
        self.left_out: list[LeftOut] = []

    @property
    def used(self) -> int:
        return self.count(self.in_use)

    def count(self, flags: Flags) -> int:
        return int(np.count_nonzero(flags) if self.sizes is None else self.sizes.sum(where=flags))

    def copy(self) -> "RowFilter":
        twin = copy.copy(self)
        twin.in_use, twin.left_out = self.in_use.copy(), list(self.left_out)
        return twin

    def only(self, places: "NDArray[np.integer] | list[int]") -> Flags:
        flags = np.zeros_like(self.in_use)
        flags[places] = True
        return flags

    def leave_out(
        self, flags: Flags, reason: str, *, is_data: bool = True, labelled: Labelled | None = None
    ) -> None:
        """Leave out the flagged rows. A row is counted only under the first reason that applies to it."""
        flags = flags & self.in_use
        if rows := self.count(flags):
            self.in_use[flags] = False
            entry = LeftOut(reason, rows, self._numbers(flags), is_data, labelled)
            for earlier in [each for each in self.left_out if each.reason == reason]:
                self.left_out.remove(earlier)
                numbers = tuple(sorted(earlier.first_rows + entry.first_rows)[:_ROWS_SHOWN])
                entry = replace(entry, rows=earlier.rows + rows, first_rows=numbers)
            self.left_out.append(entry)

    def note_skipped(self, skipped: list[tuple[int, str]]) -> None:
        """Record the rows that the file's reader skipped, each given as its number and the reason."""
        for reason in dict.fromkeys(reason for _, reason in skipped):
            numbers = [number for number, own in skipped if own == reason]
            self.left_out.append(LeftOut(reason, len(numbers), tuple(numbers[:_ROWS_SHOWN]), is_data=False))

    def _numbers(self, flags: Flags) -> tuple[int, ...]:
        return tuple((np.flatnonzero(flags)[:_ROWS_SHOWN] + self.first_row).tolist())

    def first(self, flags: Flags) -> int | None:
        """Return the position of the first flagged row that is in use, or None."""
        flags = flags & self.in_use
        return int(flags.argmax()) if flags.any() else None

    def with_label(self, flags: Flags) -> Flags:
        """Keep only the flagged rows that have a label."""
        return flags if self.unlabelled is None else flags & ~self.unlabelled

    def first_to_refuse(self, bad_cells: Flags) -> int | None:
        """Return the first row that has a bad cell and a label. Note those with no label in `excused`."""
        if self.unlabelled is not None and bad_cells.any():
            self.excused = (bad_cells & self.unlabelled) | (False if self.excused is None else self.excused)
        return self.first(self.with_label(bad_cells))

    def error(self, place: int, column: str, problem: str, *, option: str | None = None) -> InputError:
        row = place + self.first_row
        return InputError(
            f"Row {row:,}, column {quoted(column)}: {problem}", option=option, column=column, row=row
        )


def take(values: NDArray[Scalar], flags: Flags) -> NDArray[Scalar]:
    """Return the flagged values, without copying if all are flagged."""
    return values if flags.all() else values[flags]
