"""Reads labels and scores that are given as arrays. Clean numpy input is not copied or passed to Polars."""

import re
import warnings
from collections import Counter
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen import limits
from reportgen.dataset import Flags, Floats, Sample
from reportgen.errors import InputError, listed, quoted
from reportgen.reading.values.labels import (
    choose_classes,
    label_key,
    one_class_error,
    stray_problem,
    truth_of,
)
from reportgen.reading.values.row_tracking import RowFilter, take
from reportgen.reading.values.spelling import is_missing, text_of

# Checks that separate pandas columns line up, since they are paired by position and not by index.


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


_FLAG = "pos_label"


def read_arrays(y_true: Any, y_score: Any, sample_weight: Any = None, pos_label: object = None) -> Sample:
    """Check the arrays and return them as a sample. Rows pair up by position, and count from 1."""
    check_same_order({"y_true": y_true, "y_score": y_score, "sample_weight": sample_weight})
    labels, given_scores = as_array(y_true, "y_true"), as_array(y_score, "y_score", limits.CLASSES)
    given_weights = None if sample_weight is None else as_array(sample_weight, "sample_weight")
    for name, values in (("y_score", given_scores), ("sample_weight", given_weights)):
        if values is not None and len(values) != len(labels):
            raise InputError(
                f"y_true has {len(labels):,} values and {name} has {len(values):,}. Give one of each per row."
            )
    if not len(labels):
        raise InputError("y_true and y_score are empty. Give one label and one score per row.")
    positive_class = None if pos_label is None else text_of(pos_label)
    positive, unlabelled = _read_labels(labels, positive_class)
    if given_scores.ndim == 2:
        column = _column_of_positives(y_score, given_scores.shape[1], labels, positive, unlabelled)
        given_scores = given_scores[:, column]
    scores = _as_floats(given_scores, "y_score")
    weights = None if given_weights is None else _as_floats(given_weights, "sample_weight")

    if unlabelled is not None or not _all_finite(scores):
        in_use = _complete_rows(scores, unlabelled)
        _check_weights(weights, in_use)
        scores, positive = take(scores, in_use), take(positive, in_use)
        weights = None if weights is None else take(weights, in_use)
    else:
        _check_weights(weights, None)
    counted = positive if weights is None else take(positive, weights > 0)
    if not counted.any() or counted.all():
        qualifier = "" if len(counted) == len(positive) else " with a weight above 0"
        detail = f"{'every' if counted.any() else 'no'} row{qualifier} is positive"
        raise one_class_error("y_true", detail, 0 if unlabelled is None else int(unlabelled.sum()))
    return Sample(
        (scores,), (positive,), weight=weights, weight_squared=None if weights is None else weights**2
    )


def positive_scores(y_true: Any, y_score: Any, pos_label: object = None) -> NDArray[Any]:
    """Return one score for each row. From a `predict_proba` result, take the positive class's."""
    check_same_order({"label": y_true, "score": y_score})
    labels, scores = as_array(y_true, "label"), as_array(y_score, "score", most_columns=limits.CLASSES)
    classes = _read_labels(labels, None if pos_label is None else text_of(pos_label))
    return scores[:, _column_of_positives(y_score, scores.shape[1], labels, *classes)]


def column_titles(frame: Any) -> list[str]:
    """Return the column names of a pandas, Polars or Arrow frame. An array has none."""
    return [text_of(title) for title in getattr(frame, "column_names", getattr(frame, "columns", ()))]


def classes_in(y_true: Any) -> list[str]:
    """Return the classes in sorted order, which is the order of the columns of `predict_proba`."""
    distinct = dict.fromkeys(as_array(y_true, "label").tolist())
    # To a model, a word such as None or NA is a class like any other.
    classes = [
        each for each in distinct if (each if isinstance(each, str) else not is_missing(text_of(each)))
    ]
    try:
        return [text_of(each) for each in sorted(classes)]
    except TypeError:
        return sorted(map(text_of, classes))


def classes_of_columns(y_true: Any, y_score: Any, width: int) -> list[str]:
    """Return the class that each column of a multi-class `predict_proba` result stands for."""
    classes, titles = classes_in(y_true), column_titles(y_score)
    if titles and set(map(label_key, titles)) >= set(map(label_key, classes)):
        return titles
    if titles and [_words(title)[-1:] for title in titles] != [[str(place)] for place in range(width)]:
        named = [[each for each in classes if set(_words(each)) <= set(_words(title))] for title in titles]
        longest = [max(each, key=len) for each in named if each]
        if len(set(longest)) < width:
            raise InputError(
                f"The score's columns are {listed(titles)}, which are not named after the classes "
                f"{listed(classes)}. Name each column after its class."
            )
        return longest
    if len(classes) != width:
        raise InputError(
            f"The score's shape has {width} columns, but the label's classes are {listed(classes)}. "
            "Name the columns after the model's classes, as in pd.DataFrame(scores, columns=model.classes_). "
            "To compare models, give a dict, as in score={'old': a, 'new': b}."
        )
    return classes


def as_array(given: Any, name: str, most_columns: int = 1) -> NDArray[Any]:
    if isinstance(given, np.ndarray) and hasattr(given, "mask"):
        given = np.array(given.tolist(), object)
    try:
        values = np.asarray(given)
    except (ValueError, TypeError):
        values = np.array(None)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1 and not (values.ndim == 2 and 1 < values.shape[1] <= most_columns):
        remedy = " Pick the positive class's column." if values.ndim == 2 and most_columns > 1 else ""
        raise InputError(f"{name} needs one value per row, but its shape is {values.shape}.{remedy}")
    return values


def _error(place: int, name: str, problem: str) -> InputError:
    return InputError(f"Row {place + 1:,} of {name}: {problem}", column=name, row=place + 1)


def _zeros_and_ones(labels: NDArray[Any]) -> Flags | None:
    if labels.dtype.kind == "b":
        return labels
    if labels.dtype.kind not in "iuf":
        return None
    ones = np.empty(len(labels), np.bool_)
    step = 1 << 16  # a slice this small is still in the processor's cache for the second pass
    for start in range(0, len(labels), step):
        part = labels[start : start + step]
        is_one = np.equal(part, 1, out=ones[start : start + step])
        if np.count_nonzero(is_one) + np.count_nonzero(part == 0) != len(part):
            return None
    return ones


def _read_labels(labels: NDArray[Any], positive_class: str | None) -> tuple[Flags, Flags | None]:
    """Return which rows are positive, and which have no label (None if all have one)."""
    truth = True if positive_class is None else truth_of(positive_class)
    if truth is not None and (ones := _zeros_and_ones(labels)) is not None:
        return ones if truth else ~ones, None
    texts, codes = _distinct(labels)
    found: Counter[str] = Counter()
    for text, rows in zip(texts, np.bincount(codes).tolist(), strict=True):
        found[text] += rows
    classes = choose_classes(found, positive_class, "y_true", _FLAG)

    def among(chosen: frozenset[str]) -> Flags:
        return np.array([text in chosen for text in texts])[codes]

    if classes.stray:
        place = int(among(classes.stray).argmax())
        raise _error(place, "y_true", stray_problem(texts[codes[place]], found, _FLAG))
    return among(classes.positive), among(classes.missing) if classes.missing else None


def _distinct(labels: NDArray[Any]) -> tuple[list[str], NDArray[np.intp]]:
    if labels.dtype.kind in "biuf":
        values, codes = np.unique(labels, return_inverse=True)
        return [text_of(value) for value in values.tolist()], codes
    if labels.dtype.kind in "UO" and (two := _two_texts(labels)) is not None:
        return two
    places: dict[str, int] = {}
    codes = np.array([places.setdefault(text_of(cell), len(places)) for cell in labels.tolist()], np.intp)
    return list(places), codes


def _two_texts(labels: NDArray[Any]) -> tuple[list[str], NDArray[np.intp]] | None:
    """Read the usual text labels, which have two values, without a loop in Python. Otherwise return None."""
    try:
        is_second = np.asarray(labels != labels[0], np.bool_)
        pair = [labels[0], labels[is_second.argmax()]]
        are_two = np.count_nonzero(labels == pair[1]) == np.count_nonzero(is_second)
    except (TypeError, ValueError, IndexError):  # pandas' NA is neither equal nor unequal to a text
        return None
    if are_two and all(isinstance(each, str) for each in pair):
        return [text_of(str(each)) for each in pair], is_second.astype(np.intp)
    return None


def _column_of_positives(
    y_score: Any, width: int, labels: NDArray[Any], positive: Flags, unlabelled: Flags | None
) -> int:
    """Return which column of `predict_proba` is the positive class's, by name or else by sorted order."""
    negative = ~positive if unlabelled is None else ~(positive | unlabelled)
    if not positive.any() or not negative.any():
        return 1
    if width > 2:
        keys = [label_key(each) for each in classes_of_columns(labels, y_score, width)]
        if (key := label_key(text_of(labels[positive.argmax()]))) not in keys:
            raise InputError(f"The score has no column for the positive class {quoted(key)}.")
        return keys.index(key)
    one, other = labels[positive.argmax()], labels[negative.argmax()]
    others = labels[negative]
    if (others != other).any() and len({label_key(text) for text in _distinct(others)[0]}) > 1:
        raise InputError("y_score has two columns, but y_true has more than two classes. Pass one column.")
    titles = column_titles(y_score)
    if titles and [_words(title)[-1:] for title in titles] != [["0"], ["1"]]:
        return _column_named(titles, text_of(one), text_of(other))
    try:
        return int(one > other)
    except TypeError:
        return int(text_of(one) > text_of(other))


def _words(text: str) -> list[str]:
    """Split a text into words, treating yes, true and 1 as the same word."""
    words = re.findall(r"\d+|[^\W\d_]+", label_key(text))
    return [
        word if len(word) == 1 or (truth := truth_of(word)) is None else str(int(truth)) for word in words
    ]


def _column_named(titles: list[str], positive: str, negative: str) -> int:
    """Return which column is named after the positive class, as in `bad`, `p_bad` or `P(bad)`."""

    def fit(title: str, label: str) -> int:
        if label_key(title) == label_key(label):
            return 1_000
        return len(_words(label)) if set(_words(label)) <= set(_words(title)) else 0

    first, second = (fit(title, positive) - fit(title, negative) for title in titles)
    if first == second:
        raise InputError(
            f"The score's columns are {listed(titles)}, and neither is named after the positive class "
            f"{quoted(positive)}. Pass that class's column alone."
        )
    return int(second > first)


def _as_floats(values: NDArray[Any], name: str) -> Floats:
    if values.dtype.kind not in "biuf":
        floats = np.array([_as_float(cell, place, name) for place, cell in enumerate(values.tolist())])
    else:
        floats = values.astype(np.float64, copy=False)
    if values.dtype.kind in "iuO":
        large = np.abs(floats) >= limits.EXACT_INTEGER
        if large.any() and len(set(values[large].tolist())) > len(np.unique(floats[large])):
            raise InputError(
                f"{name} holds integers too large to be told apart. Subtract a constant, or use their ranks."
            )
    return floats


def _as_float(cell: Any, place: int, name: str) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError, OverflowError):
        if is_missing(text_of(cell)):
            return np.nan
        raise _error(place, name, f"{quoted(cell)} is not a number. Correct it, or make it NaN.") from None


def _all_finite(values: Floats) -> bool:
    """Tell, in one pass, whether all values are finite. An overflow gives False, which only costs time."""
    with np.errstate(all="ignore"):
        return bool(np.isfinite(np.einsum("i->", values)))


def _complete_rows(scores: Floats, unlabelled: Flags | None) -> Flags:
    if (infinite := np.isinf(scores)).any():
        place = int(infinite.argmax())
        raise _error(place, "y_score", f"{scores[place]} is not a finite number. Correct it, or make it NaN.")
    rows = RowFilter(np.ones(len(scores), np.bool_), 1)
    rows.leave_out(np.isnan(scores), "no score")
    if unlabelled is not None:
        rows.leave_out(unlabelled, "no label")
    if not rows.used:
        raise InputError("No row has both a label and a score. Check y_true and y_score.")
    for left_out in rows.left_out:
        count = "1 row" if left_out.rows == 1 else f"{left_out.rows:,} rows"
        warnings.warn(
            f"{count} left out: {left_out.reason} (first: row {left_out.first_rows[0]:,}).", stacklevel=4
        )
    return rows.in_use


def _check_weights(weights: Floats | None, in_use: Flags | None) -> None:
    if weights is None:
        return
    unsound = ~((weights >= 0) & (weights <= limits.MEASURE))
    unsound = unsound if in_use is None else unsound & in_use
    if unsound.any():
        place = int(unsound.argmax())
        raise _error(place, "sample_weight", f"{weights[place]} is not a weight. Give a number of 0 or more.")
