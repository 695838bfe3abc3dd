"""Collects the public tables, which the JSON and `report.tables` hold."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.formulas.cells import Cell
from reportgen.report.blocks import Table

Keys = Mapping[str, str]


@dataclass(frozen=True)
class Records:
    """Some rows of one public table. Records with the same table and keys add columns to the same rows."""

    table: str
    keys: Keys  # such as the model and split, the same in every row
    columns: Mapping[str, Any]  # each an array, or one value for a single row

    @classmethod
    def of_table(cls, name: str, keys: Keys, table: Table) -> "Records":
        return cls(name, keys, {column.key: table.real(column) for column in table.columns if column.key})

    @classmethod
    def of_cells(cls, name: str, keys: Keys, cells: Iterable[Cell]) -> "Records":
        return cls(name, keys, {cell.key: cell.value for cell in cells if cell.key})


def public_tables(records: Iterable[Records], undefined: Any) -> dict[str, list[dict[str, Any]]]:
    """Return each table as rows of plain Python values, with `undefined` in place of NaN."""
    merged: dict[str, dict[tuple[tuple[str, str], ...], dict[str, Any]]] = {}
    for each in records:
        merged.setdefault(each.table, {}).setdefault(tuple(each.keys.items()), {}).update(each.columns)
    tables = {}
    for name, pieces in merged.items():
        rows = [
            dict(keys) | dict(zip(columns, row, strict=True))
            for keys, columns in pieces.items()
            for row in zip(*(_plain_values(column, undefined) for column in columns.values()), strict=True)
        ]
        blank = dict.fromkeys((column for row in rows for column in row), undefined)
        tables[name] = [blank | row for row in rows]
    return tables


def _plain_values(column: Any, undefined: Any) -> list[Any]:
    values = column if isinstance(column, list | tuple) else np.atleast_1d(column).tolist()
    return [undefined if isinstance(value, float) and not math.isfinite(value) else value for value in values]
