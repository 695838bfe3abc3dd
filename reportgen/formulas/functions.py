"""The fixed vocabulary. Each function names its operation and works out its value with numpy.

No criterion is ever a label or a float.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from reportgen.formulas.expression import (
    Above,
    Call,
    Constant,
    Expr,
    Operand,
    RowRange,
    SoFar,
    Whole,
    as_expression,
)
from reportgen.formulas.operations import Operation
from reportgen.options.choices import bare_words, differ_in_words

STALE = "Out of date: rerun"


class OutOfDate(Constant):
    """The words that `fixed` shows in place of its figure."""


def _passing_on(call: Call, results: Sequence[Expr]) -> Call:
    """Mark a call that hands one of these on untouched, so that text among them is no error."""
    call.may_fail = any(each.may_fail for each in call.operands)
    call.may_be_text = any(each.may_be_text for each in results)
    return call


# Choosing


def when(condition: Expr, then: Operand, otherwise: Operand) -> Expr:
    yes, no = as_expression(then), as_expression(otherwise)
    if np.ndim(condition.value) or np.ndim(yes.value) or np.ndim(no.value):
        value = np.where(condition.value, _cells(yes.value), _cells(no.value))
    else:
        value = yes.value if condition.value else no.value
    return _passing_on(Call("when", (condition, yes, no), value), (yes, no))


def _cells(value: Any) -> Any:
    return np.array(value, dtype=object) if isinstance(value, str) else value


def choose(number: Expr, options: Sequence[Expr]) -> Expr:
    if len(options) == 1:
        return options[0]
    return _passing_on(Call("choose", (number, *options), options[int(number.value) - 1].value), options)


def or_else(attempt: Expr, fallback: Operand) -> Expr:
    """The fallback wherever arithmetic is undefined."""
    other = as_expression(fallback)
    call = Call(
        "or_else", (attempt, other), np.where(np.isnan(attempt.value), other.value, attempt.value)[()]
    )
    call.may_fail, call.may_be_text = other.may_fail, other.may_be_text
    return call


def fixed(value: Any, while_true: Expr, about: str = "") -> Expr:
    """A figure that no formula can work out, shown only while what it rests on is unedited.

    A sentence has no label beside it, so it says what it was `about`.
    """
    figure = value if isinstance(value, Expr) else Constant(value)
    call = _passing_on(
        Call(
            "when",
            (while_true, figure, OutOfDate(f"{STALE} for {about}" if about else STALE)),
            figure.value,
        ),
        (),
    )
    call.may_be_text = True
    return call


def is_number(cell: Expr) -> Expr:
    return _passing_on(Call("is_number", (cell,), np.isfinite(cell.value)), ())


def all_of(*conditions: Expr) -> Expr:
    if len(conditions) == 1:
        return conditions[0]
    return Call("all_of", conditions, reduce(np.logical_and, (each.value for each in conditions)))


def any_of(*conditions: Expr) -> Expr:
    return Call("any_of", conditions, reduce(np.logical_or, (each.value for each in conditions)))


def not_(condition: Expr) -> Expr:
    return Call("not", (condition,), np.logical_not(condition.value))


def is_about(number: Expr, other: Operand) -> Expr:
    """Equal in the first 12 digits, since a spreadsheet keeps only 15. False where either is no number."""
    wanted = as_expression(other)
    near = or_else(absolute(number - wanted) - absolute(wanted) * 1e-12, 1) <= 0
    return all_of(is_number(number), near)


def position_of(names: Expr, chosen: Expr) -> Expr:
    """The place, from 1, of a typed name in a column of choices. It is 1 for anything else."""
    return greater(1, *(when(is_it, place, 1) for place, is_it in enumerate(_matches(names, chosen), 1)))


def is_one_of(names: Expr, chosen: Expr) -> Expr:
    return any_of(*_matches(names, chosen))


def _matches(names: Expr, chosen: Expr) -> list[Expr]:
    loosely = differ_in_words(names.value)
    read = bare_words if loosely else str
    rows = [RowRange(names, row) for row in range(len(names.value))]
    operation: Operation = "same_words" if loosely else "same_text"
    return [
        _passing_on(Call(operation, (row, chosen), read(row.value) == read(chosen.value)), ()) for row in rows
    ]


# One row at a time


def lesser(*operands: Operand) -> Expr:
    lifted = [as_expression(each) for each in operands]
    return Call("lesser", lifted, reduce(np.minimum, (each.value for each in lifted)))


def greater(*operands: Operand) -> Expr:
    lifted = [as_expression(each) for each in operands]
    return Call("greater", lifted, reduce(np.maximum, (each.value for each in lifted)))


def absolute(number: Expr) -> Expr:
    return Call("absolute", (number,), np.abs(number.value))


def floor(number: Expr) -> Expr:
    return Call("floor", (number,), np.floor(number.value))


def square_root(number: Expr) -> Expr:
    return Call("square_root", (number,), np.sqrt(number.value))


def logarithm(number: Expr) -> Expr:
    call = Call("logarithm", (number,), np.log(np.where(number.value > 0, number.value, np.nan)))
    call.may_fail = True
    return call


def rounded(number: Expr, decimals: int) -> Expr:
    """For numbers of 0 or more. Halves go up, as in a spreadsheet."""
    scale = 10.0**decimals
    return Call("rounded", (number, Constant(decimals)), np.floor(number.value * scale + 0.5) / scale)


def step(running: Expr) -> Expr:
    """What each row of a running total adds to the row above."""
    return running - above(running)


def above(running: Expr) -> Expr:
    """The row above, and 0 in the first row."""
    cell = Above(running)
    return Call("above", (cell,), cell.value)


def running_total(column: Expr) -> Expr:
    return Call("running_total", (SoFar(column),), np.nancumsum(column.value))


# Whole columns


def total(column: Expr) -> Expr:
    # The same order of addition as a running total, which must end on exactly this.
    return Call("total", (Whole(column),), np.nancumsum(column.value)[-1])


def count_numbers(column: Expr) -> Expr:
    return Call("count_numbers", (Whole(column),), np.isfinite(column.value).sum())


def sum_of_products(*factors: Expr) -> Expr:
    """Text in a factor counts as 0."""
    product = reduce(np.multiply, (each.value for each in factors))
    return Call("sum_of_products", [Whole(each) for each in factors], np.nansum(product))


def last(column: Expr) -> Expr:
    return RowRange(column, len(column.value) - 1)


def largest(values: Expr, where: Expr | None = None) -> Expr:
    """0 where no row qualifies."""
    return _extreme("largest" if where is None else "largest_where", np.max, values, where)


def smallest(values: Expr, where: Expr | None = None) -> Expr:
    return _extreme("smallest" if where is None else "smallest_where", np.min, values, where)


def _extreme(operation: Operation, pick: Any, values: Expr, where: Expr | None) -> Expr:
    candidates = values.value if where is None else values.value[np.asarray(where.value, dtype=bool)]
    operands = [Whole(values)] if where is None else [Whole(where), Whole(values)]
    return Call(operation, operands, pick(candidates) if len(candidates) else 0.0)


def count_below(ascending: Expr, bound: Expr) -> Expr:
    """How many rows are less than the bound."""
    value = np.searchsorted(ascending.value, bound.value).astype(float)
    return Call("count_below", (Whole(ascending), bound), np.where(np.isnan(bound.value), np.nan, value)[()])


def look_up(column: Expr, row: Expr) -> Expr:
    """The column's value in a row counted from 1."""
    missing = np.isnan(row.value)
    found = column.value[np.where(missing, 1, row.value).astype(np.intp) - 1]
    if missing.any():
        found = np.where(missing, np.nan, _cells(found))[()]
    call = Call("look_up", (Whole(column), row), found)
    call.may_be_text = column.may_be_text
    return call


def find(wanted: Expr, whole_numbers: Expr) -> Expr:
    """The first row, counted from 1, that holds each wanted number."""
    order = np.argsort(whole_numbers.value, kind="stable")
    rows = order[np.minimum(np.searchsorted(whole_numbers.value[order], wanted.value), len(order) - 1)]
    value = np.where(whole_numbers.value[rows] == wanted.value, rows + 1.0, np.nan)
    call = Call("find", (wanted, Whole(whole_numbers)), value)
    call.may_fail = True
    return call


def rank_from_top(column: Expr) -> Expr:
    ascending = np.sort(column.value[np.isfinite(column.value)])
    rank = len(ascending) - np.searchsorted(ascending, column.value, side="right") + 1.0
    return Call("rank_from_top", (column, Whole(column)), np.where(np.isnan(column.value), np.nan, rank))


def times_seen(whole_numbers: Expr) -> Expr:
    """How often each row's number has appeared, down to and including that row."""
    order = np.argsort(whole_numbers.value, kind="stable")
    ordered = whole_numbers.value[order]
    seen = np.empty(len(order))
    seen[order] = np.arange(1, len(order) + 1) - np.searchsorted(ordered, ordered)
    return Call("times_seen", (SoFar(whole_numbers), whole_numbers), seen)


def total_up_to(ranks: Expr, rank: Expr, values: Expr) -> Expr:
    """The sum of the values ranked at or before each rank."""
    by_rank = np.cumsum(np.bincount(ranks.value.astype(np.intp), values.value, len(ranks.value) + 1))
    value = by_rank[np.asarray(rank.value).astype(np.intp)]
    return Call("total_up_to", (Whole(ranks), rank, Whole(values)), value)
