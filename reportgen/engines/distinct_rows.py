"""Lets the in-memory reader's checks run on an engine's distinct rows, each of which stands for many."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.engines.choosing import UnservedError
from reportgen.errors import InputError, quoted
from reportgen.reading.values.rows import RowFilter
from reportgen.reading.values.texts import TextColumn
from reportgen.sample import Flags, Integers


class DistinctRows(RowFilter):
    """A row filter for an engine's distinct rows. They have no order, so its messages give no row numbers."""

    def __init__(self, sizes: Integers) -> None:
        super().__init__(np.ones(len(sizes), np.bool_), 1)
        self.sizes = sizes.astype(float)

    def _numbers(self, flags: Flags) -> tuple[int, ...]:
        return ()

    def error(self, place: int, column: str, problem: str, *, option: str | None = None) -> InputError:
        """Return an UnservedError, since the in-memory reader may find that the row is a total or a note."""
        return UnservedError(f"Column {quoted(column)}: {problem}", option=option, column=column)


@dataclass(frozen=True)
class DistinctTexts(TextColumn):
    sizes: Integers
    first_rows: Callable[[], Sequence[str]] = list  # their texts, where the engine can be asked for them

    @classmethod
    def of(cls, name: str, cells: Sequence[str], sizes: Integers) -> "DistinctTexts":
        places = {text: place for place, text in enumerate(sorted(set(cells)))}
        return cls(name, np.array([places[cell] for cell in cells], np.intp), list(places), sizes)

    def first_seen(self) -> list[str]:
        return list(dict.fromkeys(self.first_rows()))

    def found(self, flags: Flags) -> dict[str, int]:
        rows = np.bincount(self.codes[flags], self.sizes[flags], len(self.texts))
        return {text: int(count) for text, count in zip(self.texts, rows, strict=True) if count}
