"""This module splits long columns into blocks, and works on them in several threads.

Intermediate results for one block take little memory and stay in the processor's cache.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")
BLOCK_ROWS = 1 << 16
BLOCKS_WORTH_THREADS = 16


def in_parallel(work: Callable[[Task], Result], tasks: Sequence[Task], rows: int) -> Iterator[Result]:
    """Do the work for each task, and yield the results in the order of the tasks.

    Threads are used only if `rows`, the total over all the tasks, is large enough to repay them.
    """
    if rows <= BLOCKS_WORTH_THREADS * BLOCK_ROWS or len(tasks) < 2:
        yield from map(work, tasks)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        yield from pool.map(work, tasks)


def each_block(rows: int, work: Callable[[slice], Result]) -> list[Result]:
    """Call `work` with each block of row numbers, and return the results in order."""
    blocks = [slice(start, min(start + BLOCK_ROWS, rows)) for start in range(0, max(rows, 1), BLOCK_ROWS)]
    return list(in_parallel(work, blocks, rows))
