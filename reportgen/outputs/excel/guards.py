"""Guards a formula against the two things that can really go wrong in it: a dash, and a divisor of zero.

In Python both give NaN, which flows on as a dash. A spreadsheet would show an error instead. So a formula
tests for them, but only where an operand is undefined now or an edit can make it so. Inside the branches of
`when`, the condition is trusted to have ruled them out.
"""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from reportgen.formulas.cells import Placed
from reportgen.formulas.expression import UNDEFINED, Call, Constant, Expr, Stack, Typed, Whole

_NEED_NUMBERS = {
    *("add", "subtract", "multiply", "divide", "lesser", "greater", "absolute", "floor", "square_root"),
    *("logarithm", "rounded", "look_up", "total_at", "find", "count_below", "digits", "short_digits"),
}


class Guards:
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
                content = Call("when", (Call("is_number", (each,), True), content, UNDEFINED), content.value)
            else:
                test = Call("equal" if operation == "divide" else "at_most", (each, Constant(0)), False)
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
