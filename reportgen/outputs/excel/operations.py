"""How a spreadsheet spells each operation, with functions that every Excel and LibreOffice know."""

from collections.abc import Sequence

from reportgen.formulas.expression import Call, Expr
from reportgen.formulas.operations import Operation
from reportgen.frozen import frozen
from reportgen.outputs.excel.terms import Spelt

COMPARISON, JOINING, SUM, PRODUCT, ATOM = range(5)


@frozen
class Function:
    """The template has `{0}`, `{1}` and so on for the operands, or `{all}` for a list of them."""

    template: str
    between: str = ","
    precedence: int = ATOM
    needs_array_entry: bool = False


@frozen
class Operator:
    symbol: str
    precedence: int
    needs_array_entry = False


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
    "or_else": Function("IFERROR({all})"),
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
    "above": Function("N({0})"),
    "running_total": Function("SUM({0})"),
    "total": Function("SUM({0})"),
    "count_numbers": Function("COUNT({0})"),
    "sum_of_products": Function("SUMPRODUCT({all})"),
    "largest": Function("MAX({0})", needs_array_entry=True),
    "largest_where": Function("MAX(IF({0},{1}))", needs_array_entry=True),
    "smallest": Function("MIN({0})", needs_array_entry=True),
    "smallest_where": Function("MIN(IF({0},{1}))", needs_array_entry=True),
    # MATCH would do, but goes wrong in LibreOffice after edits.
    "count_below": Function("SUMPRODUCT(--({0}<{1}))"),
    "look_up": Function("INDEX({0},{1})"),
    "find": Function("MATCH({0},{1},0)"),
    "rank_from_top": Function("RANK({0},{1})"),
    "times_seen": Function("COUNTIF({0},{1})"),
    "total_up_to": Function('SUMIF({0},"<="&{1},{2})'),
    "join": Function("{all}", between="&", precedence=JOINING),
    # FIXED, unlike TEXT, has no codes that depend on the reader's language.
    # LibreOffice's takes 12.249999999999998 down, where a cell's format and ROUND take it for a half.
    "digits": Function("FIXED(ROUND({0},{1}),{1})"),
    "short_digits": Function("ROUND({0},{1})"),
    # = and MATCH may read * and ? as wildcards, and a picked name such as 1 arrives as a number.
    "same_text": Function('EXACT({0}&"",{1}&"")'),
    "same_words": Function('EXACT(LOWER(TRIM({0}&"")),LOWER(TRIM({1}&"")))'),
}


def spell_call(call: Call, operands: Sequence[str]) -> str:
    """The call, given its operands as they are spelt."""
    spelling = SPELLINGS[call.operation]
    if isinstance(spelling, Function):
        return spelling.template.format(*operands, all=spelling.between.join(operands))
    left, right = (_precedence(each) for each in call.operands)
    # Brackets on the right keep numpy's order of operations, and with it the last digit.
    first = f"({operands[0]})" if left < spelling.precedence else operands[0]
    second = f"({operands[1]})" if right <= spelling.precedence else operands[1]
    return first + spelling.symbol + second


def needs_array_entry(content: Expr) -> bool:
    if not isinstance(content, Call | Spelt):
        return False
    itself = (
        content.is_array if isinstance(content, Spelt) else SPELLINGS[content.operation].needs_array_entry
    )
    return itself or any(map(needs_array_entry, content.operands))


def _precedence(operand: Expr) -> int:
    return SPELLINGS[operand.operation].precedence if isinstance(operand, Call) else ATOM
