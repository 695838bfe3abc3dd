"""The functions that an expression can use. Each one names its operation and works out its value with numpy.

None of them depends on the order of a table's rows in a sheet: a row is found by its number, which the table
holds in a column. No criterion is ever a label or a fraction, because a spreadsheet reads `a*` as a wildcard
and drops digits from a fraction.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from reportgen.formulas.expression import (
    FALSE,
    TRUE,
    UNDEFINED,
    Call,
    Constant,
    Expr,
    Operand,
    Operation,
    Typed,
    Whole,
    as_expression,
    call,
)
from reportgen.options.parsing import bare_words, differ_in_words

# Choosing


def when(condition: Expr, then: Operand, otherwise: Operand) -> Expr:
    yes, no = as_expression(then), as_expression(otherwise)
    if (
        _is_settled(condition)
        or yes is no
        or (_is_settled(yes) and _is_settled(no) and yes.value == no.value)
    ):
        return yes if np.all(condition.value) else no
    if _is_settled(yes) and isinstance(yes.value, bool):
        return any_of(condition, no) if yes.value else all_of(not_(condition), no)
    if np.ndim(condition.value) or np.ndim(yes.value) or np.ndim(no.value):
        value = np.where(condition.value, _cells(yes.value), _cells(no.value))
    else:
        value = yes.value if condition.value else no.value
    return call("when", (condition, yes, no), value)


def _is_settled(expr: Expr) -> bool:
    return isinstance(expr, Constant) and not np.ndim(expr.value)


def _cells(value: Any) -> Any:
    return np.array(value, dtype=object) if isinstance(value, str) else value


def choose(number: Expr, options: Sequence[Expr]) -> Expr:
    """Return one of the options by its number, counted from 1."""
    picked = options[int(number.value) - 1]
    if _is_settled(number) or all(each is picked for each in options):
        return picked
    return call("choose", (number, *options), picked.value)


def ratio(top: Expr, bottom: Expr, otherwise: Operand = UNDEFINED) -> Expr:
    """Divide, and give `otherwise` where there is nothing to divide by."""
    return top / bottom if bottom.is_never_zero else when(bottom.equals(0), otherwise, top / bottom)


def number_or(figure: Expr, otherwise: Operand) -> Expr:
    """Return the figure, or `otherwise` where it is empty or not defined."""
    return when(is_number(figure), figure, otherwise)


def statistic(value: Any, while_true: Expr = TRUE) -> Expr:
    """Return a statistic as it was run. Once `while_true` is false, a line under its block says so."""
    conditions = while_true.operands if _is_call(while_true, "all_of") else (while_true,)
    value = value.value if isinstance(value, Expr) else value
    return Constant(value, (each for each in conditions if not isinstance(each, Constant)))


def _is_call(expr: Expr, operation: Operation) -> bool:
    return isinstance(expr, Call) and expr.operation == operation


def is_number(cell: Expr) -> Expr:
    return call("is_number", (cell,), np.isfinite(cell.value))


def all_of(*conditions: Expr) -> Expr:
    return _combined("all_of", conditions, np.logical_and, FALSE)


def any_of(*conditions: Expr) -> Expr:
    return _combined("any_of", conditions, np.logical_or, TRUE)


def _combined(operation: Operation, conditions: Sequence[Expr], combine: Any, decisive: Expr) -> Expr:
    """Join conditions, leaving out those that are constant and those that repeat."""
    parts = [
        part for each in conditions for part in (each.operands if _is_call(each, operation) else (each,))
    ]
    if any(_is_settled(each) and bool(each.value) == decisive.value for each in parts):
        return decisive
    live = list(dict.fromkeys(each for each in parts if not _is_settled(each)))
    if len(live) < 2:
        return live[0] if live else not_(decisive)
    return call(operation, live, reduce(combine, (each.value for each in live)))


def not_(condition: Expr) -> Expr:
    if _is_settled(condition):
        return FALSE if condition.value else TRUE
    if _is_call(condition, "not"):
        return condition.operands[0]
    return call("not", (condition,), np.logical_not(condition.value))


def is_about(number: Expr, other: float) -> Expr:
    """Test whether a number equals another in its first 12 digits, since a spreadsheet keeps only 15."""
    if other == 0:  # an empty cell equals 0 in a spreadsheet
        return all_of(is_number(number), number.equals(0))
    is_typed = all(isinstance(each, Typed) for each in number.operands)
    if is_typed and other % 1 == 0 and abs(other) < 1e9:
        return number.equals(other)
    is_near = absolute(number - other) < float(f"{abs(other) * 1e-12:.0e}")
    return when(is_number(number), is_near, False) if is_typed else is_near


def position_of(names: Expr, chosen: Expr) -> Expr:
    """Return the number of the row whose name was picked from a list, or 0 if no row has that name."""
    loosely = differ_in_words(names.value)
    read = bare_words if loosely else str
    places = [place for place, name in enumerate(names.value, 1) if read(name) == read(chosen.value)]
    return call("place_of_words" if loosely else "place_of_text", (Whole(names), chosen), sum(places))


# One row at a time


def lesser(*operands: Operand) -> Expr:
    return _either("lesser", np.minimum, operands)


def greater(*operands: Operand) -> Expr:
    return _either("greater", np.maximum, operands)


def _either(operation: Operation, pick: Any, operands: Sequence[Operand]) -> Expr:
    figures = list(dict.fromkeys(map(as_expression, operands)))
    value = reduce(pick, (each.value for each in figures))
    return figures[0] if len(figures) == 1 else call(operation, figures, value)


def absolute(number: Expr) -> Expr:
    return call("absolute", (number,), np.abs(number.value))


def floor(number: Expr) -> Expr:
    return call("floor", (number,), np.floor(number.value))


def square_root(number: Expr) -> Expr:
    return call("square_root", (number,), np.sqrt(number.value))


def logarithm(number: Expr) -> Expr:
    return call("logarithm", (number,), np.log(np.where(number.value > 0, number.value, np.nan)))


def rounded(number: Expr, decimals: int) -> Expr:
    """Round a number of 0 or more. Halves go up, as in a spreadsheet."""
    scale = 10.0**decimals
    return call("rounded", (number, Constant(decimals)), np.floor(number.value * scale + 0.5) / scale)


# Other rows of a table


def look_up(column: Expr, row: Operand) -> Expr:
    """Return the column's value in the row with this number."""
    number = as_expression(row)
    missing = np.isnan(number.value) | (number.value < 1) | (number.value > len(column.value))
    found = column.value[np.where(missing, 1, number.value).astype(np.intp) - 1]
    if missing.any():
        found = np.where(missing, np.nan, _cells(found))[()]
    return call("look_up", (Whole(column), number), found)


def total_at(running: Expr, row: Operand) -> Expr:
    """Return a running total at the row with this number. At row 0, before the first row, it is 0."""
    number = as_expression(row)
    totals = np.nan_to_num(np.concatenate(([0.0], running.value, [0.0])))
    missing = np.isnan(number.value)
    found = np.where(missing, np.nan, totals[np.where(missing, 0, number.value).astype(np.intp)])[()]
    return call("total_at", (Whole(running), number), found)


def last(column: Expr) -> Expr:
    return look_up(column, len(column.value))


def above(running: Expr) -> Expr:
    """Return each row's running total at the row before it, which is 0 for the first row."""
    return call("above", (Whole(running),), np.nan_to_num(np.append(0.0, running.value[:-1])))


def step(running: Expr) -> Expr:
    """Return what each row adds to a running total."""
    return running - above(running)


def running_total(column: Expr) -> Expr:
    return call("running_total", (Whole(column),), np.nancumsum(column.value))


def find(wanted: Expr, whole_numbers: Expr) -> Expr:
    """Return the number of the first row that holds each wanted number."""
    order = np.argsort(whole_numbers.value, kind="stable")
    rows = order[np.minimum(np.searchsorted(whole_numbers.value[order], wanted.value), len(order) - 1)]
    value = np.where(whole_numbers.value[rows] == wanted.value, rows + 1.0, np.nan)
    return call("find", (wanted, Whole(whole_numbers)), value)


# Whole columns


def total(column: Expr) -> Expr:
    # The order of addition is that of a running total, which must end on exactly this.
    return call("total", (Whole(column),), np.nancumsum(column.value)[-1])


def count_numbers(column: Expr) -> Expr:
    return call("count_numbers", (Whole(column),), np.isfinite(column.value).sum())


def sum_of_products(*factors: Expr) -> Expr:
    """Multiply columns row by row and add the rows up. Text counts as 0."""
    product = reduce(np.multiply, (each.value for each in factors))
    return call("sum_of_products", [Whole(each) for each in factors], np.nansum(product))


def largest(values: Expr, where: Expr = TRUE) -> Expr:
    """Return the largest number in the rows that meet a condition, or 0 if there is none."""
    return _extreme(("largest", "largest_where"), np.max, values, where)


def smallest(values: Expr, where: Expr = TRUE) -> Expr:
    """Return the smallest number in the rows that meet a condition, or 0 if there is none."""
    return _extreme(("smallest", "smallest_where"), np.min, values, where)


def _extreme(operations: tuple[Operation, Operation], pick: Any, values: Expr, where: Expr) -> Expr:
    candidates = values.value[np.asarray(where.value, dtype=bool) & ~np.isnan(values.value)]
    value = pick(candidates) if len(candidates) else 0.0
    if _is_settled(where):
        return call(operations[0], [Whole(values)], value) if where.value else Constant(0.0)
    return call(operations[1], [Whole(where), Whole(values)], value)


def count_below(column: Expr, bound: Expr) -> Expr:
    """Count the rows that are less than the bound."""
    value = np.searchsorted(np.sort(column.value), bound.value).astype(float)
    return call("count_below", (Whole(column), bound), np.where(np.isnan(bound.value), np.nan, value)[()])


def rank_from_top(column: Expr) -> Expr:
    """Rank each row, with 1 for the largest. Equal values share a rank."""
    ascending = np.sort(column.value[np.isfinite(column.value)])
    rank = len(ascending) - np.searchsorted(ascending, column.value, side="right") + 1.0
    return call("rank_from_top", (column, Whole(column)), np.where(np.isnan(column.value), np.nan, rank))


def equals_above(whole_numbers: Expr) -> Expr:
    """Count, for each row, the rows above it that hold the same number. This breaks ties in a ranking."""
    order = np.argsort(whole_numbers.value, kind="stable")
    ordered = whole_numbers.value[order]
    seen = np.empty(len(order))
    seen[order] = np.arange(len(order)) - np.searchsorted(ordered, ordered)
    return call("equals_above", (Whole(whole_numbers), whole_numbers), seen)


def total_up_to(ranks: Expr, rank: Expr, values: Expr) -> Expr:
    """Add up the values of the rows that have this rank or a better one. Rows with no rank are left out."""
    has_rank = np.isfinite(ranks.value)
    by_rank = np.bincount(ranks.value[has_rank].astype(np.intp), values.value[has_rank], len(has_rank) + 1)
    value = np.cumsum(by_rank)[np.asarray(rank.value).astype(np.intp)]
    return call("total_up_to", (Whole(ranks), rank, Whole(values)), value)
