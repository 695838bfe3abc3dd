"""Reads months that a date parser would get wrong, such as 2024.1 for October, or Oct with no year."""

import re
from collections.abc import Mapping, Sequence
from datetime import date

from reportgen.errors import InputError, quoted
from reportgen.options.settings import Settings
from reportgen.reading.values.dates import Span, month_number
from reportgen.reading.values.spelling import commonest, fold

Periods = tuple[tuple[str, ...], dict[str, int]]
_QUARTERS = {"q1": 1, "q2": 4, "q3": 7, "q4": 10}


class UnreadablePeriodError(InputError):
    """Raised for a period that cannot be read. It keeps the text, so that a caller can find its row."""

    def __init__(self, text: str, problem: str) -> None:
        super().__init__(f"{quoted(text)} {problem}")
        self.text = text


def months_after_a_point(texts: Sequence[str]) -> dict[str, Span]:
    """Read 2024.1 as October 2024 if the other months show that it lost a zero. Otherwise return {}."""
    parts = [re.fullmatch(r"((?:19|20)\d\d)[.,](0[1-9]|1[012]?|[2-9])", text.strip()) for text in texts]
    months = {(int(each[1]), each[2]) for each in parts if each}
    written = {month for _, month in months}
    if not all(parts) or "1" not in written or "10" in written:
        return {}
    doubtful = [year for year, month in months if month == "1" and (year, "11") in months]
    if written & set("23456789"):
        if doubtful:
            problem = "could be January or October. Store the months as text, such as 2024-01."
            raise UnreadablePeriodError(next(text for text in texts if text.strip()[5:] == "1"), problem)
        return {}
    if not doubtful and not any(month.startswith("0") for month in written):
        return {}
    return {
        text: Span(date(int(each[1]), int(each[2].ljust(2, "0")), 1), "month")
        for text, each in zip(texts, parts, strict=True)
        if each
    }


def months_before_years(texts: Sequence[str]) -> dict[str, Span]:
    """Read texts such as 102025 and 12026 as a month and a year. Return {} unless all of them fit."""
    found = [re.fullmatch(r"(0?[1-9]|1[0-2])((?:19|20)\d\d)", text.strip()) for text in texts]
    if not all(found):
        return {}
    return {
        text: Span(date(int(each[2]), int(each[1]), 1), "month")
        for text, each in zip(texts, found, strict=True)
        if each
    }


def starts_after_january(texts: Sequence[str]) -> bool:
    """Tell whether these month names follow one another, starting in a month other than January."""
    months = list(dict.fromkeys(map(month_number, texts)))
    first = next(iter(months), 1) or 1
    return first != 1 and months == [(first + step - 1) % 12 + 1 for step in range(len(months))]


def months_without_year(found: Mapping[str, int], settings: Settings, *, from_january: bool) -> Periods:
    """Order month names that have no year. `from_january` lets a full twelve start in January."""
    unit = settings.period_unit
    months_each = 3 if unit == "quarter" else 1
    numbers = {text: ((month_number(text) or 1) - 1) // months_each for text in found}
    order = sorted(set(numbers.values()))
    # October to March is one run across the new year, not two runs within a year.
    starts = [at for at, number in enumerate(order) if (number - 1) % (12 // months_each) not in order]
    if len(starts) != 1:
        named = (month_number(given) or _QUARTERS.get(fold(given)) for given in settings.reference)
        starts = [
            order.index(each) for month in named if month and (each := (month - 1) // months_each) in order
        ]
    if not starts and not from_january and len(order) == 12 // months_each:
        problem = "has no year, so any month could be the first. Name the first month with --reference."
        raise UnreadablePeriodError(min(found), problem)
    if starts:
        order = order[starts[0] :] + order[: starts[0]]
    names = tuple(
        f"Q{number + 1}"
        if unit == "quarter"
        else commonest({text: rows for text, rows in found.items() if numbers[text] == number})
        for number in order
    )
    return names, {text: order.index(number) for text, number in numbers.items()}
