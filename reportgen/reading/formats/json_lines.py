"""Reads JSON Lines, where each line is one object whose keys are the columns."""

import json
from collections.abc import Collection, Iterator
from typing import Any

import polars as pl

from reportgen.errors import InputError, quoted
from reportgen.reading.formats.files import File
from reportgen.reading.formats.table import (
    RawChunk,
    RawTable,
    check_blank_rows,
    check_width,
    column_from_cells,
)


def json_table(file: File) -> RawTable:
    # Any line may bring a new key, so the header is known only at the end.
    places: dict[str, int] = {}
    frames: list[pl.DataFrame] = []
    row, blank = 1, 0
    for block in file.text_blocks():
        lines = block.splitlines()
        blank += sum(not line.strip(b"{} \t") for line in lines)
        check_blank_rows(blank, row + len(lines))
        records = [_record(line.decode(), number, file.name) for number, line in enumerate(lines, row)]
        keys = {key: places.setdefault(key, len(places)) for record in records for key in record}
        check_width(len(places))
        columns = [column_from_cells(place, [r.get(key) for r in records]) for key, place in keys.items()]
        frames.append(pl.DataFrame(columns or [column_from_cells(0, [None] * len(records))]))
        row += len(records)

    def chunks(needed: Collection[int], floats: Collection[int]) -> Iterator[RawChunk]:
        for done, frame in enumerate(frames, 1):
            absent = [
                pl.lit(None, pl.String).alias(str(place)) for place in needed if str(place) not in frame
            ]
            yield RawChunk(frame.with_columns(absent), done / len(frames))

    return RawTable(tuple(places), 1, chunks)


def _record(line: str, number: int, name: str) -> dict[str, Any]:
    try:
        record = json.loads(line) if line.strip() else {}
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise InputError(
            f"Row {number:,} of {quoted(name)} is not one whole JSON object. "
            "Save the data as JSON Lines, with one object on each line."
        )
    return record
