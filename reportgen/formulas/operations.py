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
    # Other rows of a table
    "look_up",
    "total_at",
    "above",
    "running_total",
    "find",
    # Whole columns
    "total",
    "count_numbers",
    "sum_of_products",
    "largest",
    "largest_where",
    "smallest",
    "smallest_where",
    "count_below",
    "rank_from_top",
    "equals_above",
    "total_up_to",
    # Text
    "join",
    "digits",
    "short_digits",
    "place_of_text",
    "place_of_words",
]
