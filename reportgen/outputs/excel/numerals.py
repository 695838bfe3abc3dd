"""Makes the figures inside fixed text follow the reader's locale, as those in cells and live sentences do."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from reportgen.formulas.expression import Call, Constant, Expr
from reportgen.outputs.excel.literals import DIGITS
from reportgen.outputs.excel.operations import FormulaText
from reportgen.report.description import Description

# As we write them, with a point or with commas. A version, a date or a list has other marks around it.
_FIGURE = re.compile(r"(?<![\w.,])(?:[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?|(?:0|[1-9]\d*)\.\d+)(?![.,]?\d)")
_MARK = re.compile(r"[.,]\d")  # far quicker to look for
# Quoted text, the cutoff of a rule, an option's value, and whatever stands near the cut in a shortened name.
_VERBATIM = re.compile(r"""(?<!\w)'[^']*'(?!\w)|"[^"]*"|“[^”]*”|= ?-?[\d.,]+|--[a-z-]+ \S+|.{0,8}….{0,8}""")
_CONTEXT = 6  # characters on each side, by which a figure is known to be part of a user's text


class LocalNumbers:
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
