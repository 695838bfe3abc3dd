"""Long columns are worked on a block at a time: the steps between then stay in the processor's cache,
take no memory to speak of, and can use several cores."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Task = TypeVar("Task")
Result = TypeVar("Result")
BLOCK_ROWS = 1 << 16
BLOCKS_WORTH_THREADS = 16


def in_parallel(work: Callable[[Task], Result], tasks: Sequence[Task], rows: int) -> Iterator[Result]:
    """The results come in the order of the tasks, however many cores there are. `rows` are those of all."""
    if rows <= BLOCKS_WORTH_THREADS * BLOCK_ROWS or len(tasks) < 2:
        yield from map(work, tasks)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        yield from pool.map(work, tasks)


def each_block(rows: int, work: Callable[[slice], Result]) -> list[Result]:
    blocks = [slice(start, min(start + BLOCK_ROWS, rows)) for start in range(0, max(rows, 1), BLOCK_ROWS)]
    return list(in_parallel(work, blocks, rows))


def columns_of(rows: int, work: Callable[[slice], Mapping[str, NDArray[Any]]]) -> dict[str, NDArray[Any]]:
    """Whole columns, from work that gives a block of each."""
    if rows <= BLOCK_ROWS:
        return dict(work(slice(0, rows)))
    columns = {name: np.empty(rows, values.dtype) for name, values in work(slice(0, 1)).items()}

    def fill(block: slice) -> None:
        for name, values in work(block).items():
            columns[name][block] = values

    each_block(rows, fill)
    return columns
