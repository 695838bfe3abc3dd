"""Defines how a spreadsheet spells each operation, number and text."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.formulas.expression import Call, Constant, Expr, Operand, Operation, as_expression
from reportgen.report.description import Description

# Numbers and text, as Excel allows them in a formula

DIGITS = 15  # Excel cuts a longer literal, and does not round it
SMALLEST, LARGEST = 1e-307, 9.99999999999999e307  # a file with a literal outside these is refused
LONGEST_TEXT = 120  # the limit is 255 UTF-16 units, and a character can take two


def number_literal(number: float) -> str:
    if abs(number) < SMALLEST:
        return "0"
    digits = f"{math.copysign(min(abs(number), LARGEST), number):.{DIGITS}G}"
    return f"{number:.0E}" if re.fullmatch("10{6,}", digits) else digits


def text_literal(text: str) -> str:
    pieces = (text[at : at + LONGEST_TEXT] for at in range(0, max(len(text), 1), LONGEST_TEXT))
    # In the file, _x0041_ is another way to write A.
    return "&".join('"' + piece.replace('"', '""').replace("_x", '_"&"x') + '"' for piece in pieces)


# Operations, spelt with functions that every Excel and LibreOffice know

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


# Figures inside fixed text

# This matches 0.5 and 1,000, but not a version such as 1.2.3 or a list such as 520,5400.
_FIGURE = re.compile(r"(?<![\w.,])(?:[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?|(?:0|[1-9]\d*)\.\d+)(?![.,]?\d)")
_MARK = re.compile(r"[.,]\d")  # far quicker to look for
# These stay as they are: quoted text, a rule's threshold, an option's value, and the text around an ellipsis.
_VERBATIM = re.compile(r"""(?<!\w)'[^']*'(?!\w)|"[^"]*"|“[^”]*”|= ?-?[\d.,]+|--[a-z-]+ \S+|.{0,8}….{0,8}""")
_CONTEXT = 6  # characters on each side, by which a figure is known to be part of a user's text


class LocalNumbers:
    """Makes the figures in our own text follow the reader's locale, so that 0.5 reads 0,5 in Germany."""

    def __init__(self, users_texts: Iterable[str]) -> None:
        self._contexts: dict[str, set[tuple[str, str]]] = {}
        for text in users_texts:
            for found in _FIGURE.finditer(text):
                before, after = text[: found.start()][-_CONTEXT:], text[found.end() :][:_CONTEXT]
                self._contexts.setdefault(found[0], set()).add((before.lower(), after.lower()))

    def figures(self, text: str) -> list[re.Match[str]]:
        """Return the figures in a text that are not part of a user's own words."""
        return [each for each in figures_in(text) if not self._is_users(each)]

    def has_figures(self, expr: Expr) -> bool:
        is_text = isinstance(expr, Constant) and isinstance(expr.value, str) and not isinstance(expr, _Words)
        return is_text and bool(self.figures(expr.value))

    def _is_users(self, found: re.Match[str]) -> bool:
        start, rest = found.string[: found.start()].lower(), found.string[found.end() :].lower()
        contexts = self._contexts.get(found[0], ())
        return any(start.endswith(before) and rest.startswith(after) for before, after in contexts)

    def as_expression(self, text: str) -> Expr:
        """Return a formula that gives this very text in English, and the reader's own digits elsewhere."""
        pieces, done = list[Expr](), 0
        for found in self.figures(text):
            whole, _, fraction = found[0].partition(".")
            ungrouped = ",TRUE" if whole.isdigit() and len(whole) > 3 else ""
            figure = FormulaText(
                f"FIXED({found[0].replace(',', '')},{len(fraction)}{ungrouped})", (), found[0]
            )
            pieces += [_Words(text[done : found.start()]), figure]
            done = found.end()
        pieces = [each for each in (*pieces, _Words(text[done:])) if each.value]
        return Call("join", pieces, text) if done else Constant(text)


class _Words(Constant):
    """Text between two figures, which must not be searched for figures again."""


def figures_in(text: str) -> list[re.Match[str]]:
    """Return the figures that could be ours, going by the text alone."""
    if not _MARK.search(text):
        return []
    kept = [range(*each.span()) for each in _VERBATIM.finditer(text)]
    return [
        each
        for each in _FIGURE.finditer(text)
        if not any(each.start() in span or each.end() - 1 in span for span in kept)
        and sum(map(str.isdigit, each[0])) <= DIGITS
    ]


def users_texts(description: Description) -> set[str]:
    """Return the options, the source's names, and the labels and rules in the public tables."""
    tables = [(each.keys, each.columns) for each in description.records]
    return set(_texts((description.users_words, description.input, tables)))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _texts((*value, *value.values()))
    elif isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype.kind in "OU"):
        for each in np.ravel(value).tolist() if isinstance(value, np.ndarray) else value:
            yield from _texts(each)
