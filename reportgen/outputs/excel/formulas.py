"""Spells expressions as formulas that are short, and that stay right when a table is sorted."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from reportgen.formulas.cells import Cell, Column, Placed
from reportgen.formulas.expression import (
    TRUE,
    UNDEFINED,
    Call,
    Constant,
    Expr,
    RowNumbers,
    Stack,
    Typed,
    Whole,
    never_zero,
)
from reportgen.formulas.formats import NOT_AVAILABLE
from reportgen.formulas.functions import all_of, not_, when
from reportgen.outputs.excel.layout import Addresses, absolute_range
from reportgen.outputs.excel.sheets import (
    WORKINGS,
    content_of,
    everything_in,
    matched_by_value,
    only_row_of,
    tables_in,
)
from reportgen.outputs.excel.spelling import (
    ATOM,
    SPELLINGS,
    FormulaText,
    Function,
    LocalNumbers,
    Operator,
    number_literal,
    text_literal,
)
from reportgen.report.blocks import Table
from reportgen.report.description import Section

_NEED_NUMBERS = {
    *("add", "subtract", "multiply", "divide", "lesser", "greater", "absolute", "floor", "square_root"),
    *("logarithm", "rounded", "look_up", "total_at", "find", "count_below", "digits", "short_digits"),
}


class Guards:
    """Adds tests to a formula for an operand that is a dash, and for a divisor of zero.

    In Python both give NaN, which shows as a dash, but a spreadsheet would show an error. A test is added
    only where the fault is there now or an edit can bring it. Inside the branches of `when`, the condition is
    trusted to have ruled it out.
    """

    def __init__(self, content_of: Callable[[Placed], Expr], identity: Callable[[Expr], object]) -> None:
        """`identity` is equal for expressions that are spelt alike."""
        self._content_of, self._identity = content_of, identity
        self.can_change = cache(self._can_change)
        self.may_be_text = cache(self._may_be_text)
        self._may_be_zero = cache(self._can_be_zero)

    def guarded(self, content: Expr) -> Expr:
        if isinstance(content, Call) and content.operation == "when":
            condition, *branches = content.operands
            taken = (np.asarray(condition.value, bool), np.logical_not(condition.value))
            branches = [
                self.guarded(each) if np.any(_is_undefined(each.value) & rows) else each
                for each, rows in zip(branches, taken, strict=True)
            ]
            content = Call("when", (condition, *branches), content.value)
        risks = {(operation, self._identity(each)): each for operation, each in self._risks(content)}
        for (operation, _), each in reversed(risks.items()):
            if operation == "is_number":
                test = Call("is_number", (each,), ~_is_undefined(each.value))
                content = Call("when", (test, content, UNDEFINED), content.value)
            else:
                fails = each.value == 0 if operation == "divide" else each.value <= 0
                test = Call("equal" if operation == "divide" else "at_most", (each, Constant(0)), fails)
                content = Call("when", (test, UNDEFINED, content), content.value)
        return content

    def _risks(self, expr: Expr) -> Iterator[tuple[str, Expr]]:
        """Yield each operand that could fail, with what it must be tested for, innermost first."""
        if not isinstance(expr, Call) or expr.operation == "is_number":
            return
        for operand in expr.operands[:1] if expr.operation == "when" else expr.operands:
            yield from self._risks(operand)
            if (
                expr.operation in _NEED_NUMBERS
                and not isinstance(operand, Whole)
                and self.may_be_text(operand)
            ):
                yield "is_number", operand
        if expr.operation in ("divide", "logarithm") and self._may_be_zero(expr.operands[-1]):
            yield expr.operation, self._cause_of_zero(expr.operands[-1])

    def _cause_of_zero(self, expr: Expr) -> Expr:
        """A quotient is zero only when its top is, which is shorter to test."""
        is_quotient = isinstance(expr, Call) and expr.operation == "divide"
        return self._cause_of_zero(expr.operands[0]) if is_quotient else expr

    def _can_change(self, expr: Expr) -> bool:
        return (isinstance(expr, Placed) and expr.entry is not None) or any(
            map(self.can_change, expr.operands)
        )

    def _may_be_text(self, expr: Expr) -> bool:
        if isinstance(expr, Placed):
            if expr.entry is not None:  # an empty input counts as 0
                return False
            if not self.can_change(expr):
                return bool(np.any(_is_undefined(expr.value)))
            content = self._content_of(expr)
            rows = content.operands if isinstance(content, Stack) else (content,)
            return any(self.may_be_text(each) or next(self._risks(each), None) is not None for each in rows)
        if isinstance(expr, Call):
            if expr.operation == "look_up":
                return self.may_be_text(expr.operands[0].operands[0])
            return expr.operation in ("when", "choose") and any(map(self.may_be_text, expr.operands[1:]))
        return isinstance(expr, Constant | Typed) and bool(np.any(_is_undefined(expr.value)))

    def _can_be_zero(self, expr: Expr) -> bool:
        if expr.is_never_zero:
            return False
        if not self.can_change(expr):
            return bool(np.any(np.equal(expr.value, 0)))
        if isinstance(expr, Placed):
            return expr.entry is not None or self._may_be_zero(self._content_of(expr))
        if isinstance(expr, Call) and expr.operation in ("multiply", "divide"):
            return any(map(self._may_be_zero, expr.operands))
        return not isinstance(expr, Stack) or any(map(self._may_be_zero, expr.operands))


def _is_undefined(value: object) -> np.ndarray:
    """NaN is the only value that differs from itself, also in a column of text."""
    return np.asarray(np.not_equal(np.asarray(value, object), np.asarray(value, object)), bool)


ROW = "\0"  # stands for the formula's own row, so that a column is spelt only once
LONGEST_SENTENCE, LONGEST_NUMBER = 240, 96  # characters


@dataclass(frozen=True)
class FormulaPlace:
    """Where a formula stands, and what it shows for a figure that is not defined."""

    sheet: str
    table: Table | None = None
    undefined: str = NOT_AVAILABLE
    prefers_addresses: bool = False  # for the cells of its own sheet, where names would make it too long


@dataclass(frozen=True)
class Formula:
    text: str
    is_array: bool


class Speller:
    """Spells the formulas of one workbook.

    A sentence that would make too long a formula is cut into parts, which go to the end of Workings.
    """

    def __init__(
        self, sections: Sequence[Section], addresses: Addresses, numerals: LocalNumbers, free_row: int
    ) -> None:
        self.addresses, self.numerals, self._free_row = addresses, numerals, free_row
        self.parts: list[tuple[int, str, Formula | None, Any]] = []  # row, sheet, formula and value
        self._spare_tests = {
            id(table.is_spare) for table in tables_in(sections) if table.is_spare is not None
        }
        self._identity = cache(self._identity_of)
        self._simplified = cache(self._simplify)
        self.guards = Guards(self.content_of, self._identity)
        expressions = everything_in(sections)
        self._uses = Counter(id(operand) for each in expressions for operand in each.operands)
        self._already_placed: dict[object, list[Placed]] = {}
        for each in expressions:
            is_reusable = isinstance(each, Column) or (
                isinstance(each, Cell) and each.cell_group and not each.is_result
            )
            if isinstance(each, Placed) and is_reusable and isinstance(each.content, Call):
                self._already_placed.setdefault(self._identity(each.content), []).append(each)

    def content_of(self, placed: Placed) -> Expr:
        table = self.addresses[placed].table if placed in self.addresses else None
        return self.simplified(content_of(placed), table, placed)

    def simplified(self, content: Expr, table: Table | None = None, owner: Placed | None = None) -> Expr:
        """Where another cell already works out a part of a formula, refer to that cell instead."""
        return self._simplified(content, None if table is None else table.columns[0], owner)

    def formula(self, content: Expr, spot: FormulaPlace, is_sentence: bool) -> Formula:
        is_sentence = is_sentence and not isinstance(content.value, bool | np.bool_)
        if is_sentence and spot.table is None:
            content = self._shortened(content, spot)
        text = self._spell(content, spot, whole=False)
        if not is_sentence and len(text) > LONGEST_NUMBER:
            text = self._spell(content, replace(spot, prefers_addresses=True), whole=False)
        return Formula(text, _needs_array_entry(content))

    def _identity_of(self, expr: Expr) -> object:
        if isinstance(expr, Call):
            return (expr.operation, *map(self._identity, expr.operands))
        if isinstance(expr, Whole):
            return "whole", self._identity(expr.operands[0])
        return (
            ("constant", repr(expr.value))
            if isinstance(expr, Constant) and not np.ndim(expr.value)
            else id(expr)
        )

    def _simplify(self, expr: Expr, neighbour: Column | None, owner: Placed | None) -> Expr:
        if isinstance(expr, Whole):
            return Whole(self._simplified(expr.operands[0], None, owner))
        if not isinstance(expr, Call):
            return expr
        if expr.operation == "when" and id(expr.operands[0]) in self._spare_tests:
            return self._simplified(expr.operands[2], neighbour, owner)  # the table itself empties those rows
        table = None if neighbour is None else self.addresses[neighbour].table
        for placed in self._already_placed.get(self._identity(expr), ()):
            if placed is owner:
                break
            if isinstance(placed, Cell) or (table is not None and self.addresses[placed].table is table):
                return never_zero(placed) if expr.is_never_zero else placed
        simpler = Call(
            expr.operation, [self._simplified(each, neighbour, owner) for each in expr.operands], expr.value
        )
        return never_zero(simpler) if expr.is_never_zero else simpler

    def _shortened(self, expr: Expr, spot: FormulaPlace, needs: Expr = TRUE) -> Expr:
        """Move the longest parts of a sentence to cells of their own until its formula is short enough.

        `needs` is the condition under which this part of the sentence is used at all.
        """

        def length(part: Expr) -> int:
            return len(self._spell(part, spot, whole=False))

        room = LONGEST_SENTENCE - (0 if needs is TRUE else min(length(needs) + 30, LONGEST_SENTENCE // 2))
        if self.numerals.has_figures(expr):
            expr = self.numerals.as_expression(expr.value)
        if length(expr) <= room:
            return expr
        if not isinstance(expr, Call):
            return self._part(expr, spot, needs)
        parts, conditions = list(expr.operands), [needs] * len(expr.operands)
        if expr.operation == "when" and not isinstance(test := parts[0], FormulaText):
            conditions[1:] = all_of(needs, test), all_of(needs, not_(test))
        elif expr.operation == "join":
            runs: list[list[Expr]] = [[]]
            for part in (self._shortened(each, spot, needs) for each in parts):
                if runs[-1] and sum(length(each) + 1 for each in (*runs[-1], part)) > room - 20:
                    runs.append([])
                runs[-1].append(part)
            parts = [run[0] if len(run) == 1 else _joined(run) for run in runs]
            conditions = [needs] * len(parts)
        for at in sorted(range(len(parts)), key=lambda each: -length(parts[each])):
            if length(Call(expr.operation, parts, expr.value)) > room and length(parts[at]) > 30:
                parts[at] = self._part(parts[at], spot, conditions[at])
        shorter = Call(expr.operation, parts, expr.value)
        return (
            self._shortened(shorter, spot, needs)
            if expr.operation == "join" and len(parts) < len(expr.operands)
            else shorter
        )

    def _part(self, expr: Expr, spot: FormulaPlace, needs: Expr) -> Expr:
        """Put a part of a sentence on Workings. While it is not used, it is empty and shows no error."""
        formula, value, workings = None, expr.value, FormulaPlace(WORKINGS, None, spot.undefined)
        if not isinstance(expr, Constant) or self.numerals.has_figures(expr):
            needs = TRUE if isinstance(expr, Constant) else needs
            content = when(needs, self._shortened(expr, workings, needs), "")
            formula, value = self.formula(content, workings, is_sentence=False), content.value
        row = self._free_row + len(self.parts)
        self.parts.append((row, spot.sheet, formula, value))
        name = self.addresses.define("wording_part", f"{WORKINGS}!{absolute_range((row, 1))}")
        return FormulaText(name, (), expr.value)

    def _spell(self, expr: Expr, spot: FormulaPlace, whole: bool) -> str:
        match expr:
            case Call():
                return self._call(expr, spot, whole)
            case FormulaText():
                return expr.template.format(*(self._spell(each, spot, whole) for each in expr.operands))
            case Whole():
                return self._spell(expr.operands[0], spot, whole=True)
            case Constant() if self.numerals.has_figures(expr):
                return self._spell(self.numerals.as_expression(expr.value), spot, whole)
            case Constant() if not np.ndim(expr.value):
                return _literal(expr.value, spot.undefined)
            case Cell() if expr not in self.addresses:  # it only repeats another cell
                return self._spell(expr.content, spot, whole)
            case Cell():
                is_used_once = self._uses[id(expr)] < 2 and not self.addresses.has_name(expr)
                if self.addresses[expr].sheet == spot.sheet and (is_used_once or spot.prefers_addresses):
                    return self.addresses.range_of(expr, spot.sheet)
                return self.addresses.name_of(expr)
            case Column():
                return self.addresses.name_of(expr) if whole else self._in_row(expr, spot)
            case RowNumbers():
                assert spot.table is not None
                first = self.addresses[spot.table.columns[0]]
                return f"ROW()-ROW({absolute_range((first.row - 1, first.column))})"
        raise TypeError(
            f"A {type(expr).__name__} of {np.size(expr.value)} values cannot stand in a formula on "
            f"{spot.sheet}"
        )

    def _call(self, call: Call, spot: FormulaPlace, whole: bool) -> str:
        if (column := only_row_of(call)) is not None:
            return self.addresses.name_of(column)
        matched = matched_by_value(call)
        if matched and self.addresses[matched[0]].table is self.addresses[matched[2]].table:
            read, wanted, searched = (self._spell(each, spot, at != 1) for at, each in enumerate(matched))
            return f"INDEX({read},MATCH({wanted},{searched},0))"
        spelling, operands = (
            SPELLINGS[call.operation],
            [self._spell(each, spot, whole) for each in call.operands],
        )
        if isinstance(spelling, Operator):
            if call.operation == "subtract" and operands[0] == "0":
                operands[0] = ""
            left, right = (_precedence(each) for each in call.operands)
            # Brackets on the right keep numpy's order of operations, and with it the last digit.
            first = f"({operands[0]})" if left < spelling.precedence else operands[0]
            second = f"({operands[1]})" if right <= spelling.precedence else operands[1]
            return first + spelling.symbol + second
        if call.operation == "digits" and operands[1] == "0":
            return f"FIXED({operands[0]},0)"
        names = {"all": spelling.between.join(operands)}
        if "{key}" in spelling.template:
            source = next(each for each in call.operands if isinstance(each, Whole)).operands[0]
            names["key"] = self.addresses.name_of(self.addresses.key_of(self.addresses[source].table))
        if "{own}" in spelling.template:
            names["own"] = self._in_row(self.addresses.key_of(spot.table), spot)
        return spelling.template.format(*operands, **names)

    def _in_row(self, column: Column, spot: FormulaPlace) -> str:
        """Refer to a column's cell in the formula's own row, or in the row with the same number."""
        place = self.addresses[column]
        if spot.table is None or len(column) != len(spot.table):
            raise ValueError(
                f"A formula on {spot.sheet} reads {column.label!r} row by row, but has other rows"
            )
        if place.table is spot.table:
            return f"{xl_col_to_name(place.column)}{ROW}"
        own, key = self._in_row(self.addresses.key_of(spot.table), spot), self.addresses.key_of(place.table)
        if column is key:
            return own
        values, numbers = self.addresses.name_of(column), self.addresses.name_of(key)
        if column.format.is_text or self.guards.may_be_text(column):
            return f"INDEX({values},MATCH({own},{numbers},0))"
        return f"SUMIF({numbers},{own},{values})"


def _joined(parts: Sequence[Expr]) -> Expr:
    texts = [each.value for each in parts]
    return Call("join", parts, "".join(texts) if all(isinstance(each, str) for each in texts) else math.nan)


def _literal(value: Any, undefined: str) -> str:
    if isinstance(value, str):
        return text_literal(value)
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    return number_literal(value) if math.isfinite(value) else text_literal(undefined)


def _needs_array_entry(content: Expr) -> bool:
    if isinstance(content, FormulaText) and content.is_array:
        return True
    if not isinstance(content, Call | FormulaText):
        return False
    spelling = SPELLINGS[content.operation] if isinstance(content, Call) else None
    return (isinstance(spelling, Function) and spelling.needs_array_entry) or any(
        map(_needs_array_entry, content.operands)
    )


def _precedence(operand: Expr) -> int:
    return SPELLINGS[operand.operation].precedence if isinstance(operand, Call) else ATOM
