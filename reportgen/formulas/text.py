"""Builds sentences whose numbers follow an edit, and makes users' own text safe to show."""

import re
from collections.abc import Sequence
from string import Formatter

import numpy as np

from reportgen.dataset import Flags
from reportgen.formulas.expression import Call, Constant, Expr, call

# Control characters, the marks that reorder a line, and what XML cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def plain(users_text: str, most: int = 200) -> str:
    """Return one printable line. Long text loses its middle, since long names tend to differ at the ends."""
    if len(users_text) > most:
        users_text = users_text[: most * 2 // 3] + "…" + users_text[-(most - most * 2 // 3 - 1) :]
    return _UNPRINTABLE.sub(lambda found: " " if found[0].isspace() else "\ufffd", users_text)


def joined(*pieces: Expr | str) -> Expr:
    merged: list[Expr | str] = []
    for piece in (part for each in pieces for part in _pieces_of(each)):
        words = piece.value if isinstance(piece, Constant) and not piece.conditions else piece
        if isinstance(words, str) and merged and isinstance(merged[-1], str):
            merged[-1] += words
        elif not isinstance(words, str) or words:
            merged.append(words)
    parts = [Constant(piece) if isinstance(piece, str) else piece for piece in merged or [""]]
    if len(parts) == 1:
        return parts[0]
    words = [part.value for part in parts]
    if any(map(np.ndim, words)):
        rows = zip(*np.broadcast_arrays(*(np.array(each, object) for each in words)), strict=True)
        return call("join", parts, np.array([_end_to_end(row) for row in rows], object))
    return call("join", parts, _end_to_end(words))


def _pieces_of(text: Expr | str) -> Sequence[Expr | str]:
    return text.operands if isinstance(text, Call) and text.operation == "join" else (text,)


def _end_to_end(words: Sequence[object]) -> str | float:
    return "".join(map(str, words)) if all(isinstance(each, str) for each in words) else np.nan


def say(template: str, **pieces: Expr | str) -> Expr:
    """Fill in a template of ours. Users' text goes in as a piece, never as part of the template."""
    parts: list[Expr | str] = []
    for words, name, _, _ in Formatter().parse(template):
        parts += [words, pieces[name]] if name else [words]
    return joined(*parts)


def and_list(items: list[str], most: int = 5) -> str:
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"


def bin_numbers(marked: Flags) -> str:
    """Name the marked bins, as in "bin 3" or "bins 2 and 5". Where there are ten, they are deciles."""
    noun = "decile" if len(marked) == 10 else "bin"
    numbers = (np.flatnonzero(marked) + 1).tolist()
    if len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"{noun}s {numbers[0]} to {numbers[-1]}"
    return f"{noun}{'' if len(numbers) == 1 else 's'} {and_list(list(map(str, numbers)), most=8)}"


def counted(number: float, singular: str) -> str:
    return f"{number:,.0f} {singular if round(number) == 1 else singular + 's'}"
