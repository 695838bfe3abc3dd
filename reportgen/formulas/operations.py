"""The name of every operation. Each is spelt in outputs/excel/operations.py and templates/operations.js."""

from typing import Literal

Operation = Literal[
    # Operators
    "add",
    "subtract",
    "multiply",
    "divide",
    "less",
    "at_most",
    "more",
    "at_least",
    "equal",
    # Choosing
    "when",
    "choose",
    "or_else",
    "is_number",
    "all_of",
    "any_of",
    "not",
    # One row at a time
    "lesser",
    "greater",
    "absolute",
    "floor",
    "square_root",
    "logarithm",
    "rounded",
    "above",
    "running_total",
    # Whole columns
    "total",
    "count_numbers",
    "sum_of_products",
    "largest",
    "largest_where",
    "smallest",
    "smallest_where",
    "count_below",
    "look_up",
    "find",
    "rank_from_top",
    "times_seen",
    "total_up_to",
    # Text
    "join",
    "digits",
    "short_digits",
    "same_text",
    "same_words",
]
