"""How a typed choice is matched: alike by a workbook's formulas, and when that workbook comes back."""

from collections.abc import Collection


def bare_words(text: object) -> str:
    """As a sheet's LOWER and TRIM leave them."""
    return " ".join(filter(None, str(text).lower().split(" ")))


def differ_in_words(choices: Collection[object]) -> bool:
    """Case and stray spaces count only where they are all that tells two choices apart."""
    return len(set(map(bare_words, choices))) == len(choices)
