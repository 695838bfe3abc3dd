"""Saves DuckDB's sorted rows to disk in chunks, so that they can be read many times but are sorted once."""

import math
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, groupby, pairwise
from pathlib import Path
from uuid import uuid4

import numpy as np
import polars as pl

from reportgen.counting import chunks
from reportgen.counting.blocks import in_parallel
from reportgen.counting.chunk_bounds import Extent, added, bounds_of
from reportgen.counting.chunks import Result, SortedChunk
from reportgen.counting.rows import KEY, RowArrays, sums_of, taken
from reportgen.engines import sql
from reportgen.engines.engine import PART, Engine, EngineChunks


class Spool:
    def __init__(
        self, engine: Engine, batches: Iterable[RowArrays], folder: Path, high_is_best: bool
    ) -> None:
        self._engine, self._folder, self._high_is_best = engine, folder, high_is_best
        self._pieces: list[list[Path]] = []
        extents: list[Extent] = []
        for part, of_part in groupby(_split_by_part(batches), lambda pair: pair[0]):
            for rows in whole_ties(batch for _, batch in of_part):
                extent = Extent(part, float(rows[KEY][0]), len(rows[KEY]), sums_of(rows))
                if extents and (last := extents[-1]).part == part and last.first_key == extent.first_key:
                    extents[-1] = Extent(
                        part, last.first_key, last.rows + extent.rows, added(last.sums, extent.sums)
                    )
                else:
                    extents.append(extent)
                    self._pieces.append([])
                self._columns = list(rows)
                self._pieces[-1].append(path := folder / f"{len(extents)}-{len(self._pieces[-1])}.npy")
                with path.open("wb") as file:
                    for values in rows.values():
                        np.save(file, values)
        self.chunk_bounds = bounds_of(extents, high_is_best)

    def each(self, work: Mapping[int, Callable[[SortedChunk], Result]]) -> Iterator[tuple[int, Result]]:
        def done(piece: tuple[int, Path]) -> tuple[int, Result]:
            number, path = piece
            with path.open("rb") as file:
                rows = {name: np.load(file) for name in self._columns}
            return number, work[number](SortedChunk(rows, self.chunk_bounds[number]))

        pieces = [(number, path) for number in sorted(work) for path in self._pieces[number]]
        return in_parallel(done, pieces, sum(self.chunk_bounds[number].rows for number in work))

    def over(self, query: str) -> EngineChunks:
        return self._engine.ranked(query, self._high_is_best)

    def extended(
        self, work: Callable[[SortedChunk], RowArrays], columns: Mapping[str, type[np.number]]
    ) -> str:
        def frame(chunk: SortedChunk) -> pl.DataFrame:
            return pl.DataFrame({**chunk.rows, **work(chunk)}).drop(KEY)

        def write(chunk: SortedChunk) -> None:
            frame(chunk).write_parquet(
                self._folder / f"{uuid4().hex}.parquet", compression="lz4", statistics=False
            )

        list(self.each(dict.fromkeys(range(len(self.chunk_bounds)), write)))
        files = sql.texts(str(path) for path in self._folder.glob("*.parquet"))
        return self._engine.keep(f"SELECT * FROM read_parquet([{files}], hive_partitioning = false)")

    def close(self) -> None:
        shutil.rmtree(self._folder)


def _split_by_part(batches: Iterable[RowArrays]) -> Iterator[tuple[int, RowArrays]]:
    for batch in batches:
        rows = {name: values for name, values in batch.items() if name != PART} | {KEY: batch[KEY] + 0.0}
        if PART not in batch:
            yield 0, rows
            continue
        edges = [0, *np.flatnonzero(np.diff(batch[PART])) + 1, len(batch[PART])]
        for start, end in pairwise(edges):
            yield int(batch[PART][start]), taken(rows, slice(start, end))


def whole_ties(batches: Iterable[RowArrays]) -> Iterator[RowArrays]:
    """Regroup sorted rows into chunks. Equal scores stay together, unless they alone fill a chunk."""
    held: list[RowArrays] = []
    long_tie = math.nan
    for batch in chain(batches, [None]):
        held += [batch] if batch else []
        if batch and sum(len(each[KEY]) for each in held) < chunks.CHUNK_ROWS:
            continue
        rows = {name: np.concatenate([each[name] for each in held]) for name in held[0]}
        keys = rows[KEY]
        if np.any(keys[1:] < keys[:-1]) or np.any(keys[:1] < long_tie):
            raise RuntimeError("DuckDB gave its sorted rows out of order.")
        if len(keys) and keys[0] == keys[-1]:
            long_tie = keys[0]
        start = int(np.count_nonzero(keys == long_tie))
        end = max(int(np.searchsorted(keys, keys[-1])), start) if batch else len(keys)
        yield from (taken(rows, slice(*span)) for span in ((0, start), (start, end)) if span[1] > span[0])
        held = [taken(rows, slice(end, None))]
