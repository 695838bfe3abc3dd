"""Long columns are worked on a block at a time: the steps between then stay in the processor's cache,
take no memory to speak of, and can use several cores."""

import os
from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np

from reportgen.sample import Floats

Result = TypeVar("Result")
BLOCK_ROWS = 1 << 16
EVERY_ROW = slice(0, None)


def each_block(rows: int, work: Callable[[slice], Result]) -> list[Result]:
    """The results come in the order of the rows, however many cores there are."""
    blocks = [slice(start, min(start + BLOCK_ROWS, rows)) for start in range(0, max(rows, 1), BLOCK_ROWS)]
    if len(blocks) <= 2:
        return list(map(work, blocks))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        return list(pool.map(work, blocks))


def columns_of(rows: int, work: Callable[[slice], Mapping[str, Floats]]) -> dict[str, Floats]:
    """Whole columns, from work that gives a block of each."""
    if rows <= BLOCK_ROWS:
        return dict(work(slice(0, rows)))
    columns = {name: np.empty(rows) for name in work(slice(0, 1))}

    def fill(block: slice) -> None:
        for name, values in work(block).items():
            columns[name][block] = values

    each_block(rows, fill)
    return columns
