"""How a spreadsheet spells each operation, with functions that every Excel and LibreOffice know."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reportgen.formulas.expression import Expr, Operand, as_expression
from reportgen.formulas.operations import Operation

COMPARISON, JOINING, SUM, PRODUCT, ATOM = range(5)


@dataclass(frozen=True)
class Function:
    """A template has `{0}`, `{1}` and so on for the operands, or `{all}` for a list of them.

    `{key}` is the column that numbers the rows of the table that is read, and `{own}` the number of the
    formula's own row.
    """

    template: str
    between: str = ","
    precedence: int = ATOM
    needs_array_entry: bool = False


@dataclass(frozen=True)
class Operator:
    symbol: str
    precedence: int


class FormulaText(Expr):
    """A formula that only a spreadsheet has. Its template has `{0}`, `{1}` and so on for the operands."""

    def __init__(
        self, template: str, operands: Sequence[Operand], value: Any, is_array: bool = False
    ) -> None:
        self.template, self.value, self.is_array = template, value, is_array
        self.operands = tuple(map(as_expression, operands))


SPELLINGS: dict[Operation, Function | Operator] = {
    "add": Operator("+", SUM),
    "subtract": Operator("-", SUM),
    "multiply": Operator("*", PRODUCT),
    "divide": Operator("/", PRODUCT),
    "less": Operator("<", COMPARISON),
    "at_most": Operator("<=", COMPARISON),
    "more": Operator(">", COMPARISON),
    "at_least": Operator(">=", COMPARISON),
    "equal": Operator("=", COMPARISON),
    "when": Function("IF({all})"),
    "choose": Function("CHOOSE({all})"),
    "is_number": Function("ISNUMBER({0})"),
    "all_of": Function("AND({all})"),
    "any_of": Function("OR({all})"),
    "not": Function("NOT({0})"),
    "lesser": Function("MIN({all})"),
    "greater": Function("MAX({all})"),
    "absolute": Function("ABS({0})"),
    "floor": Function("INT({0})"),
    "square_root": Function("SQRT({0})"),
    "logarithm": Function("LN({0})"),
    "rounded": Function("ROUND({0},{1})"),
    "look_up": Function("INDEX({0},MATCH({1},{key},0))"),
    "total_at": Function("SUMIF({key},{1},{0})"),
    "above": Function("SUMIF({key},{own}-1,{0})"),
    "running_total": Function('SUMIF({key},"<="&{own},{0})'),
    "find": Function("INDEX({key},MATCH({0},{1},0))"),
    "total": Function("SUM({0})"),
    "count_numbers": Function("COUNT({0})"),
    "sum_of_products": Function("SUMPRODUCT({all})"),
    "largest": Function("MAX({0})"),
    "largest_where": Function("MAX(IF({0},{1}))", needs_array_entry=True),
    "smallest": Function("MIN({0})"),
    "smallest_where": Function("MIN(IF({0},{1}))", needs_array_entry=True),
    # COUNTIF would drop digits from the bound, and MATCH needs the rows in order.
    "count_below": Function("SUMPRODUCT(--({0}<{1}))"),
    "rank_from_top": Function("RANK({0},{1})"),
    "equals_above": Function("SUMPRODUCT(({0}={1})*(ROW({0})<ROW({1})))"),
    "total_up_to": Function('SUMIF({0},"<="&{1},{2})'),
    "join": Function("{all}", between="&", precedence=JOINING),
    # FIXED, unlike TEXT, has no codes that depend on the reader's language.
    # LibreOffice's takes 12.249999999999998 down, where a cell's format and ROUND take it for a half.
    "digits": Function("FIXED(ROUND({0},{1}),{1})"),
    "short_digits": Function("ROUND({0},{1})"),
    # MATCH would read * and ? as wildcards, and a picked name such as 1 arrives as a number.
    "place_of_text": Function('SUMPRODUCT(({0}&""={1}&"")*{key})'),
    "place_of_words": Function('SUMPRODUCT(({0}&""=TRIM({1}))*{key})'),
}
