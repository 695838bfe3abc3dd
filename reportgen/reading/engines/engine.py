"""Defines what DuckDB and Spark must each provide, and how they describe the user's table."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol
from uuid import uuid4

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from reportgen.core.sorting import RowArrays, SortedChunk, SortedChunks
from reportgen.reading.engines import sql

# The most distinct texts that are fetched from a column of categories.
FEW_ROWS = 5_000
PART = "part"  # the rows are ranked separately for each value of this column

Kind = Literal["float", "integer", "decimal", "boolean", "timestamp", "text"]


@dataclass(frozen=True)
class EngineTable:
    """Describes the user's table inside an engine.

    `table(places)` returns SQL for a table with at least those columns. They are named c0, c1 and so on, by
    their position in the header.
    """

    name: str  # the report shows it, so it holds no folder and no SQL
    header: tuple[str, ...]
    kinds: tuple[Kind, ...]
    table: Callable[[Sequence[int]], str]
    is_stored: bool = False  # whether reading it again is cheap, and gives the same rows
    separator: str | None = None
    sha256: Callable[[], str | None] = lambda: None
    zones: Mapping[int, str] = field(default_factory=dict)  # of timestamps that the engine holds in UTC

    def cell(self, place: int) -> str:
        """Write the SQL for a column, converting a timestamp to the column's own time zone."""
        if place not in self.zones:
            return f"c{place}"
        if offset := re.fullmatch(r"([+-])(\d\d):?(\d\d)", self.zones[place]):
            minutes = 60 * int(offset[2]) + int(offset[3])
            return f"(CAST(c{place} AS TIMESTAMP) {offset[1]} TO_MINUTES({minutes}))"
        return f"TIMEZONE({sql.text(self.zones[place])}, c{place})"


class ProgressMeter:
    """Reports progress. Each stage has a share of the whole run, which its first query uses up."""

    def __init__(self, progress: Callable[[float], None] | None) -> None:
        self._progress = progress
        self._end = self._done = self._per_query = self._shown = 0.0

    def begin(self, share: float) -> None:
        self._done, self._end, self._per_query = self._end, self._end + share, share

    def show(self, of_query: float) -> None:
        self._shown = max(self._shown, min(self._done + self._per_query * of_query, self._end, 0.99))
        if self._progress is not None:
            self._progress(self._shown)

    def end_query(self) -> None:
        self._done += self._per_query
        self.show(0.0)


class EngineChunks(SortedChunks, Protocol):
    def over(self, query: str) -> "EngineChunks":
        """Rank another query in the same way. It must give the same rows, with more columns."""

    def extended(
        self, work: Callable[[SortedChunk], RowArrays], columns: Mapping[str, type[np.number]]
    ) -> str:
        """Return a table of the rows without their sort key, and with the columns that `work` adds."""

    def close(self) -> None: ...


class Engine(ABC):
    """Runs queries, written in DuckDB's dialect of SQL, in DuckDB or Spark."""

    name: str

    def __init__(self, meter: ProgressMeter) -> None:
        self.meter = meter
        self._tables: list[str] = []

    @abstractmethod
    def fetch(self, query: str) -> dict[str, list[Any]]: ...

    @abstractmethod
    def batches(self, query: str) -> Iterator[pl.DataFrame]:
        """Yield the result in batches, keeping any order. No other query may run until the last one."""

    @abstractmethod
    def ranked(self, query: str, high_is_best: bool) -> EngineChunks:
        """Sort the query's rows into chunks. The query comes from `counting.ranking_rows`."""

    @abstractmethod
    def _keep(self, name: str, query: str) -> None: ...

    @abstractmethod
    def _send(self, name: str, columns: dict[str, ArrayLike]) -> None: ...

    @abstractmethod
    def _drop(self, name: str) -> None: ...

    def count(self, rows: str) -> int:
        return int(self.fetch(f"SELECT COUNT(*) AS size FROM {rows}")["size"][0])

    def keep(self, query: str) -> str:
        """Return a table name for the query's result. DuckDB stores it, and Spark reruns it on each use."""
        self._keep(name := self._new_table(), query)
        return name

    def send(self, columns: Mapping[str, ArrayLike]) -> str:
        """Copy a small table into the engine, and return its name."""
        self._send(name := self._new_table(), dict(columns))
        return name

    def drop(self, name: str) -> None:
        self._tables.remove(name)
        self._drop(name)

    @contextmanager
    def scratch(self) -> Iterator[None]:
        """Drop the tables that are made inside this block when it ends."""
        earlier = set(self._tables)
        try:
            yield
        finally:
            for name in [name for name in reversed(self._tables) if name not in earlier]:
                self.drop(name)

    def _new_table(self) -> str:
        self._tables.append(f"reportgen_{uuid4().hex}")
        return self._tables[-1]
