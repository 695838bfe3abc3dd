"""Checks that separate pandas columns line up, since they are paired by position and not by index."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

from reportgen.errors import InputError


def check_same_order(columns: Mapping[Any, Any]) -> None:
    """Refuse columns that have the same index in different orders, as when only one was sorted."""
    indexes = {name: column.index for name, column in columns.items() if hasattr(column, "iloc")}
    for (name, index), (other_name, other) in combinations(indexes.items(), 2):
        if len(index) == len(other) and not index.equals(other) and set(index) == set(other):
            raise InputError(
                f"{name} and {other_name} have the same index in different orders, so their rows would be "
                f"paired wrongly. Align them with {other_name}.reindex({name}.index), or pass "
                f"{other_name}.to_numpy() if the positions are right."
            )
