"""The contact list as a CSV file that is safe to open in a spreadsheet."""

import codecs
import io
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from reportgen.sample import Integers

_LINES_AT_ONCE = 200_000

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
    added: Sequence[Integers],
    separator: str,
    encoding: str | None,
) -> tuple[bytes, int]:
    """The file, and how many cells were disarmed. A part has its rows' places in the list, and their text.

    A row is held as one line, since a cell of its own for each value would take several times the memory.
    """
    names = pl.DataFrame([list(header)], orient="row")
    top, guarded = _lines(names, separator)
    lines = [top]
    destinations: list[Integers] = [np.array([-1], np.int32)]
    for places, cells in parts:
        numbers = (pl.Series(f"added {at}", values[places]) for at, values in enumerate(added))
        own, disarmed = _lines(cells.with_columns(numbers), separator)
        lines.append(own)
        destinations.append(places)
        guarded += disarmed
    unordered = pl.concat(lines, rechunk=False)
    order = np.empty(len(unordered), np.uint32)
    order[np.concatenate(destinations) + 1] = np.arange(len(order), dtype=np.uint32)
    # Excel reads UTF-8 only after a byte-order mark; plain ASCII is better off without one.
    is_ascii = all((each.str.len_bytes() == each.str.len_chars()).all() for each in lines)
    encoder = codecs.getincrementalencoder(encoding or ("ascii" if is_ascii else "utf-8-sig"))()
    file = io.BytesIO()
    for start in range(0, len(order), _LINES_AT_ONCE):
        file.write(
            encoder.encode(
                unordered.gather(order[start : start + _LINES_AT_ONCE]).str.join("\n").item() + "\n"
            )
        )
    return file.getvalue(), guarded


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
    return cells.select(line=pl.concat_str(fields, separator=separator)).to_series(), guarded
