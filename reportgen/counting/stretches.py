"""Long columns are worked on a stretch at a time: the steps between then stay in the processor's cache,
take no memory to speak of, and can use several cores."""

import os
from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np

from reportgen.sample import Floats

Result = TypeVar("Result")
STRETCH = 1 << 16
EVERY_ROW = slice(0, None)


def each_stretch(rows: int, work: Callable[[slice], Result]) -> list[Result]:
    """The results come in the order of the rows, however many cores there are."""
    stretches = [slice(start, min(start + STRETCH, rows)) for start in range(0, max(rows, 1), STRETCH)]
    if len(stretches) <= 2:
        return list(map(work, stretches))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        return list(pool.map(work, stretches))


def columns_of(rows: int, work: Callable[[slice], Mapping[str, Floats]]) -> dict[str, Floats]:
    """Whole columns, from work that gives a stretch of each."""
    if rows <= STRETCH:
        return dict(work(slice(0, rows)))
    columns = {name: np.empty(rows) for name in work(slice(0, 1))}

    def fill(stretch: slice) -> None:
        for name, values in work(stretch).items():
            columns[name][stretch] = values

    each_stretch(rows, fill)
    return columns
