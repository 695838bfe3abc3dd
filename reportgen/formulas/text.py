"""Sentences whose numbers stay live, and users' own text made safe to show."""

import re
from collections.abc import Sequence
from string import Formatter

import numpy as np

from reportgen.formulas.expression import Call, Constant, Expr
from reportgen.sample import Flags

# Control characters, the marks that reorder a line, and what XML cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def plain(users_text: str, most: int = 200) -> str:
    """One printable line. Long text loses its middle, because long names tend to differ at their ends."""
    if len(users_text) > most:
        users_text = users_text[: most * 2 // 3] + "…" + users_text[-(most - most * 2 // 3 - 1) :]
    return _UNPRINTABLE.sub(lambda found: " " if found[0].isspace() else "\ufffd", users_text)


def joined(*pieces: Expr | str) -> Expr:
    merged: list[Expr | str] = []
    for piece in pieces:
        words = piece.value if isinstance(piece, Constant) else piece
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
        return Call("join", parts, np.array([_end_to_end(row) for row in rows], object))
    return Call("join", parts, _end_to_end(words))


def _end_to_end(words: Sequence[object]) -> str | float:
    return "".join(map(str, words)) if all(isinstance(each, str) for each in words) else np.nan


def say(template: str, **pieces: Expr | str) -> Expr:
    """Fill in a template of ours. Users' text goes in as a piece, never as part of the template."""
    parts: list[Expr | str] = []
    for words, name, _, _ in Formatter().parse(template):
        parts += [words, pieces[name]] if name else [words]
    return joined(*parts)


def numbered(words: str, whole_numbers: Expr) -> Expr:
    """A column of the same words, each followed by its row's number."""
    texts = np.array([f"{words}{number:.0f}" for number in whole_numbers.value], dtype=object)
    return Call("join", (Constant(words), whole_numbers), texts)


def and_list(items: list[str], most: int = 5) -> str:
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"


def bin_numbers(marked: Flags) -> str:
    """As in "bin 3", "bins 2 and 5" or "bins 1 to 9"."""
    numbers = (np.flatnonzero(marked) + 1).tolist()
    if len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"bins {numbers[0]} to {numbers[-1]}"
    return f"{'bin' if len(numbers) == 1 else 'bins'} {and_list(list(map(str, numbers)), most=8)}"


def counted(number: float, singular: str) -> str:
    return f"{number:,.0f} {singular if round(number) == 1 else singular + 's'}"
