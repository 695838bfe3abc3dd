"""Rewrites the flags in a message as keywords, for people who call reportgen from Python."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from reportgen.errors import FLAG, QUOTED, InputError
from reportgen.options.declaring import Option, switch
from reportgen.options.settings import OPTIONS

# The word after a flag, without the punctuation that ends its clause. A lone mark is a word: `--decimal ,`.
_NEXT_WORD = rf"{QUOTED}|[.,;](?=[.,]?(?:\s|$))|(?!--)[^\s(]\S*?(?=[.,;:)]*(?:\s|$))"
_MENTION = re.compile(f"{QUOTED}|{FLAG}(?: (?P<word>{_NEXT_WORD}))?")


def with_keywords(message: str) -> str:
    """Replace each flag with its keyword. The user's own text is in quotes, and stays as it is.

    >>> with_keywords("--bins needs a number, not '--bins'. Give --direction low, --header-row 3 or --force.")
    "bins= needs a number, not '--bins'. Give direction='low', header_row=3 or force=True."
    """

    def respelt(mention: re.Match[str]) -> str:
        name, word = (mention["flag"] or "").replace("-", "_"), mention["word"]
        if name not in OPTIONS:
            return mention[0]
        option = OPTIONS[name]
        if word and (value := _as_value(word, option)):
            return f"{name}={value}"
        return f"{name}={'True' if option.parse is switch else ''}{f' {word}' if word else ''}"

    return _MENTION.sub(respelt, message)


def _as_value(word: str, option: Option) -> str | None:
    """Write the word after a flag as a Python value, or return None if it is just part of the sentence."""
    if option.parse is switch:
        return None
    if re.fullmatch(rf"{QUOTED}|-?\d+(\.\d+)?", word):
        return word
    is_prose = re.fullmatch(r"[A-Za-z][a-z'-]*", word) and word not in (*option.metavar.split("|"), "tab")
    return None if is_prose else repr(word)


@contextmanager
def in_python_words() -> Iterator[None]:
    """Replace the flags with keywords in any InputError that is raised in this block."""
    try:
        yield
    except InputError as error:
        error.args = (with_keywords(error.message),)
        raise
