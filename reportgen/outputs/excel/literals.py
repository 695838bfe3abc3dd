"""Writes numbers and text as Excel allows them in a formula."""

import math
import re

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
