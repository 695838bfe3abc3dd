"""The contact list as a CSV file that is safe to open in a spreadsheet."""

import codecs
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from reportgen.sample import Integers

_RUN_LINES, _LINES_AT_ONCE = 800_000, 50_000

# After a sign, text can call a function or refer to a cell only where an operand may stand. Digits,
# brackets and money signs alone are a phone number or an amount, and letters right after digits are a unit.
_OPERAND = r"[\s$]*[\pL_\\'\x22\[#]"
_RUNS_AS_FORMULA = (
    r"^\s*(?:[=＝]\s*[^\s=]|=+[^=]|[+\-@＋－＠]"
    rf"(?s:{_OPERAND}|.*(?:[-+*/^&=<>(),;:@%{{＋－（]{_OPERAND}|\pL[\w.]*\(|[|!]|\d:\$?(?:\d|\d{{3,}})\b)))"
)


def csv_of(
    header: Sequence[str],
    parts: Iterable[tuple[Integers, pl.DataFrame]],
    added: Sequence[NDArray[Any]],
    separator: str,
    encoding: str | None,
) -> tuple[bytes, int]:
    """The file, and how many cells were disarmed. A part has its rows' places in the list, and their text."""
    top, guarded = _lines(pl.DataFrame([list(header)], orient="row"), separator)
    runs: defaultdict[int, _Run] = defaultdict(_Run)
    runs[-1].add(np.zeros(1, np.int32), top)
    for places, cells in parts:
        extras = (pl.Series(f"added {at}", values[places]) for at, values in enumerate(added))
        lines, disarmed = _lines(cells.with_columns(extras), separator)
        guarded += disarmed
        frame = pl.DataFrame({"place": places, "line": lines, "run": places // np.int32(_RUN_LINES)})
        for (run,), own in frame.partition_by("run", as_dict=True).items():
            runs[run].add(own["place"].to_numpy(), own["line"])
    # Excel reads UTF-8 only after a byte-order mark; plain ASCII is better off without one.
    is_ascii = all(run.text.isascii() for run in runs.values())
    encoder = codecs.getincrementalencoder(encoding or ("ascii" if is_ascii else "utf-8-sig"))()
    file = io.BytesIO()
    for place in sorted(runs):
        file.writelines(map(encoder.encode, runs.pop(place).in_order()))
    return file.getvalue(), guarded


class _Run:
    """Lines that are neighbours in the list, as they arrive. Bare text takes a fraction of what cells do."""

    def __init__(self) -> None:
        self.text = bytearray()
        self._places: list[Integers] = []
        self._lengths: list[Integers] = [np.zeros(1, np.uint32)]

    def add(self, places: Integers, lines: pl.Series) -> None:
        self.text += lines.str.join("").item().encode()
        self._places.append(places.copy())
        self._lengths.append(lines.str.len_bytes().to_numpy().copy())

    def in_order(self) -> Iterator[str]:
        ends = np.cumsum(np.concatenate(self._lengths), dtype=np.int64)
        lines = pa.LargeStringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(self.text))
        order, column = np.argsort(np.concatenate(self._places)), pl.Series(lines)
        for start in range(0, len(order), _LINES_AT_ONCE):
            yield column.gather(order[start : start + _LINES_AT_ONCE]).str.join("").item()


def _lines(cells: pl.DataFrame, separator: str) -> tuple[pl.Series, int]:
    fields, guarded = [], 0
    for column in cells.iter_columns():
        field = pl.col(column.name).cast(pl.String).fill_null("")
        if column.dtype == pl.String:
            runs = column.str.contains(_RUNS_AS_FORMULA)
            if runs.any():
                guarded += int(runs.sum())
                field = pl.when(runs).then("'" + field).otherwise(field)
            breaks = column.str.contains_any([separator, '"', "\r", "\n"])
            if breaks.any():
                field = (
                    pl.when(breaks)
                    .then('"' + field.str.replace_all('"', '""', literal=True) + '"')
                    .otherwise(field)
                )
        fields.append(field)
    return cells.select(line=pl.concat_str(fields, separator=separator) + "\n").to_series(), guarded
