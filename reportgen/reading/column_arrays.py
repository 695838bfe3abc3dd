"""Turns the arrays that `build` is given in place of column names into columns of the data."""

from collections.abc import Collection, Mapping, Set
from itertools import count
from typing import Any

import numpy as np

from reportgen import limits
from reportgen.errors import InputError, quoted
from reportgen.options.parsing import comma_separated, texts
from reportgen.reading.arrays import (
    as_array,
    check_same_order,
    classes_in,
    classes_of_columns,
    column_titles,
    positive_scores,
)
from reportgen.reading.column_requests import ONE_COLUMN, find_column
from reportgen.reading.formats.frames import as_series, columns_table
from reportgen.reading.formats.sources import object_table
from reportgen.reading.values.labels import label_key
from reportgen.reading.values.spelling import fold, text_of

# The label is first, because the columns of a `predict_proba` result are matched to its classes.
SEVERAL_COLUMNS = ("label", "score", "class_scores", "group_by", "features", "watch")


def with_arrays_as_columns(data: Any, options: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Return the data with each array added as a column, and the options with names in place of arrays."""
    options = dict(options)
    asked = [name for name in (*SEVERAL_COLUMNS, *ONE_COLUMN) if _is_listed(options.get(name))]
    if not asked:
        return data, options
    table = _TableWithArrays(data, is_query=bool(options.get("query")))
    arrays = [name for name in asked if name in ONE_COLUMN or not table.are_names(name, options[name])]
    for option in (*SEVERAL_COLUMNS, *ONE_COLUMN):
        if option not in arrays and options.get(option) is not None:
            table.keep(options[option])
    for option in arrays:
        given = options[option]
        if option in ONE_COLUMN:
            options[option] = table.add(option, given)
        elif option == "class_scores" or (option == "score" and _is_multi_class(given, table, options)):
            options["class_scores"] = _add_class_scores(option, options.pop(option), table, options)
        elif option == "score":
            options[option] = _add_scores(given, table, options)
        else:
            options[option] = [table.add(option, each, name) for name, each in _columns_in(option, given)]
    return table.finished(), options


class _TableWithArrays:
    """Holds the data, if there is any, and the arrays that are added to it. Rows pair up by position."""

    def __init__(self, data: Any, is_query: bool) -> None:
        self._data = data
        self._has_data = data is not None or is_query
        # A file, a query or a lazy frame has no rows yet for an array to be paired with.
        is_in_memory = isinstance(data, Mapping) or (
            hasattr(type(data), "shape") and not hasattr(type(data), "sql_query")
        )
        self._table = object_table(data) if is_in_memory else None
        self._header = self._table.header if self._table else ()
        self._added: dict[str, Any] = {}
        self._in_use: list[str] = []  # columns of the data that an option names

    def keep(self, names: Any) -> None:
        """Keep these columns of the data, even if an array is given the same name."""
        names = list(names.values()) if isinstance(names, Mapping) else names
        self._in_use += [*texts(names), *comma_separated(names)]

    def are_names(self, option: str, given: Any) -> bool:
        """Tell a list of column names, such as ["old", "new"], from a list with a value for each row."""
        if isinstance(given, Mapping):
            return option == "class_scores" and not any(map(_is_listed, given.values()))
        if not self._has_data or len(getattr(given, "shape", ())) > 1 or len(given) > limits.COLUMNS:
            return False
        if not all(isinstance(each, str | int | np.integer) for each in given):
            return False
        names = {fold(text_of(each)) for each in given}
        is_each_once = len(names) == len(given)
        if is_each_once and names <= set(map(fold, self._header)):
            return True
        if self._header and len(given) == self._height():
            return False
        return len(given) <= limits.CLASSES or (is_each_once and all(isinstance(each, str) for each in given))

    def add(self, option: str, values: Any, name: str | None = None) -> str:
        """Add a column, and return its name. A `name` that the user chose replaces an unused column."""
        if isinstance(values, str) and name is None:
            self.keep(values)
            return values
        self._require_rows(option)
        if isinstance(values, str):
            values = self._column_at(find_column(self._header, values, f"{option}="))
        self._check(option if name is None else f"{option}[{quoted(name)}]", option, values)
        taken = [*self._added, *self._in_use]
        if name is None:
            name = self._own_name(option, values)
            if self._is_in_data(name, values):
                self.keep(name)
                return name
            taken += self._header
        name = _free_name(name, taken)
        self._added[name] = values
        return name

    def column(self, name: str, option: str) -> Any:
        if name in self._added:
            return self._added[name]
        self._require_rows(option)
        return self._column_at(find_column(self._header, name, f"{option}="))

    def finished(self) -> Any:
        if not self._added:
            return self._data
        if self._table is None:
            return self._added
        replaced = set(map(fold, self._added))
        kept = [place for place, title in enumerate(self._header) if fold(title) not in replaced]
        arrays = list(self._added.values())
        return columns_table(
            [*(self._header[place] for place in kept), *self._added],
            lambda place: self._column_at(kept[place]) if place < len(kept) else arrays[place - len(kept)],
        )

    def _require_rows(self, option: str) -> None:
        if self._has_data and self._table is None:
            raise InputError(
                f"{option}= gives values and not a column's name, so the data must be a frame in memory, "
                "whose rows they are paired with. Read the data first, as with pd.read_csv or .collect().",
                option=option,
            )

    def _check(self, shown: str, option: str, values: Any) -> None:
        shape = getattr(values, "shape", None) or ((len(values),) if _is_listed(values) else ())
        if not shape or shape[1:] not in ((), (1,)):
            raise InputError(f"{shown} needs one value per row, but its shape is {shape}.", option=option)
        others = {"data": self._data} if self._header else {}
        others |= self._added
        if others and len(values) != (height := self._height()):
            raise InputError(
                f"{shown} has {len(values):,} values, and {next(iter(others))} has {height:,} rows. "
                "Give one value per row.",
                option=option,
            )
        check_same_order(others | {shown: values})

    def _own_name(self, option: str, values: Any) -> str:
        """Name a column after its Series, or else after its option."""
        name = getattr(values, "name", None)
        is_plain_call = not self._has_data and option in ("label", "score", "weight")
        return name if isinstance(name, str) and name.strip() and not is_plain_call else option

    def _is_in_data(self, name: str, values: Any) -> bool:
        if name not in self._header or name in self._added:
            return False
        return bool(self._column_at(self._header.index(name)).equals(as_series(0, values)))

    def _height(self) -> int:
        if not self._header:
            return len(next(iter(self._added.values())))
        return len(next(iter(self._data.values())) if isinstance(self._data, Mapping) else self._data)

    def _column_at(self, place: int) -> Any:
        assert self._table is not None
        return next(self._table.chunks([place], ())).frame.to_series()


def _is_listed(given: Any) -> bool:
    is_sized = hasattr(given, "__len__") and getattr(given, "ndim", 1) > 0
    return is_sized and not isinstance(given, str | bytes | Set)


def _free_name(wanted: str, taken: Collection[str]) -> str:
    names = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
    return next(name for name in names if fold(name) not in map(fold, taken))


def _is_list_of_columns(given: Any) -> bool:
    """Tell [a, b] from a list of rows, which is longer than it is wide."""
    if not isinstance(given, list | tuple) or not given:
        return False
    if _is_listed(given[0]):
        return len(given[0]) > len(given)
    return isinstance(given[0], str) and any(map(_is_listed, given[: limits.CLASSES]))


def _width(given: Any) -> int:
    """Return the number of columns in a frame, a matrix or a list of rows. Anything else has one."""
    if isinstance(given, list | tuple):
        is_rows = given and _is_listed(given[0]) and not _is_list_of_columns(given)
        return len(given[0]) if is_rows else 1
    return int((*getattr(given, "shape", ())[1:], 1)[0])


def _columns_in(option: str, given: Any) -> list[tuple[str | None, Any]]:
    """Split a dict, a frame, a matrix or a list of arrays into columns, with the names that it gives them."""
    if isinstance(given, Mapping):
        return [(text_of(name), values) for name, values in given.items()]
    if _is_list_of_columns(given):
        return [(None, values) for values in given]
    if hasattr(given, "iloc") and given.ndim == 2:
        return [(text_of(name), values) for name, values in given.items()]
    if titles := column_titles(given):
        return [(title, given[title]) for title in titles]
    if (width := _width(given)) == 1:
        return [(None, given)]
    return [(None, values) for values in as_array(given, option, width).T]


def _labels(table: _TableWithArrays, options: Mapping[str, Any], option: str) -> Any:
    label = options.get("label")
    names = list(label) if label is not None and _is_listed(label) else [label]
    if len(names) != 1 or names[0] is None:
        raise InputError(
            f"{option}= has a column for each class, so it needs one label to match them to. Give label=, "
            "or pass only the positive class's column.",
            option="label",
        )
    return table.column(text_of(names[0]), "label")


def _is_probabilities(given: Any, table: _TableWithArrays, options: Mapping[str, Any]) -> bool:
    """Tell a `predict_proba` result from a frame that has a column for each model."""
    if _width(given) == 1:
        return False
    if not (titles := column_titles(given)):
        return True
    values = np.asarray(given)
    if values.dtype.kind in "iuf":
        sums = values.sum(axis=1)
        sums = sums[np.isfinite(sums)]
        if len(sums) and any(np.allclose(sums, whole, rtol=0.02) for whole in (1, 100)):
            return True
    if options.get("label") is None or (_is_listed(options["label"]) and len(options["label"]) > 1):
        return False
    return set(map(label_key, titles)) == set(map(label_key, classes_in(_labels(table, options, "score"))))


def _is_multi_class(given: Any, table: _TableWithArrays, options: Mapping[str, Any]) -> bool:
    wants_every_class = options.get("positive") is None and options.get("class_scores") is None
    return wants_every_class and _width(given) > 2 and _is_probabilities(given, table, options)


def _add_scores(given: Any, table: _TableWithArrays, options: Mapping[str, Any]) -> list[str]:
    models = [(None, given)] if _is_probabilities(given, table, options) else _columns_in("score", given)
    names = []
    for name, scores in models:
        if _width(scores) > 1:
            scores = positive_scores(_labels(table, options, "score"), scores, options.get("positive"))
        names.append(table.add("score", scores, name))
    return names


def _add_class_scores(
    option: str, given: Any, table: _TableWithArrays, options: Mapping[str, Any]
) -> list[str]:
    columns = _columns_in(option, given)
    if isinstance(given, Mapping):
        classes = [text_of(name) for name in given]
    else:
        classes = classes_of_columns(_labels(table, options, option), given, len(columns))
    return [
        f"{name}={table.add(option, values, None if isinstance(values, str) else f'score_{name}')}"
        for name, (_, values) in zip(classes, columns, strict=True)
    ]
