"""Orders periods that have only a number, such as wk52 and wk1, and that may cross a new year."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from reportgen.errors import quoted
from reportgen.reading.values.months import Periods, UnreadablePeriodError
from reportgen.reading.values.spelling import fold, merge_spellings

_WEEKS = 52
_RELATIVE_PERIOD = re.compile(r"[dwmqytn] ?[-−] ?\d+")
_LIKELY_YEARS = range(15, 40)


def counters(texts: Sequence[str]) -> list[int]:
    """Return the number in each text, as in wk51. Return [] unless each has one of one or two digits."""
    found = [re.fullmatch(r"\D*(\d\d?)(\.0)?\D*", text) for text in texts]
    return [int(each[1]) for each in found if each] if all(found) else []


def crosses_new_year(seen: Sequence[str], texts: Sequence[str]) -> bool:
    """Tell whether the periods count up to the end of a year and then start again.

    `seen` has the texts in the order of the rows, and `texts` has all of them.
    """
    every, year = sorted(set(counters(texts))), _year_length(texts)
    numbers = list(dict.fromkeys(counters(seen)))
    start = every.index(numbers[0]) if numbers else 0
    return (
        start > 0 and len(every) > 3 and every[-1] == year and numbers == (every * 2)[start:][: len(numbers)]
    )


def numbered_periods(found: Mapping[str, int], references: Sequence[str], *, from_january: bool) -> Periods:
    names, places = merge_spellings(found)
    numbers = counters(names)
    if numbers and sum(bool(_RELATIVE_PERIOD.fullmatch(fold(name))) for name in names) >= max(
        len(names) - 1, 2
    ):
        return _order_relative_periods(names, places, references)
    start = _start_of_run(numbers, _year_length(names)) if numbers else 0
    if not start and (from_january or not numbers):
        return names, places
    named = next((at for at, name in enumerate(names) if fold(name) in map(fold, references)), None)
    if named is None:
        raise UnreadablePeriodError(
            names[-1],
            f"could come before {quoted(names[0])}, if the periods cross a new year. Name the first period "
            "with --reference, or write the year too.",
        )
    if not start or named < start:
        start = named
    return names[start:] + names[:start], {text: (at - start) % len(names) for text, at in places.items()}


def _order_relative_periods(
    names: tuple[str, ...], places: dict[str, int], references: Sequence[str]
) -> Periods:
    """Order periods such as M-3 by --reference, since that can mean month three or three months ago."""
    first, last = (fold(names[end]) in map(fold, references) for end in (0, -1))
    if first == last:
        problem = f"could come before or after {quoted(names[0])}. Name the first period with --reference."
        raise UnreadablePeriodError(names[-1], problem)
    return (
        (names, places)
        if first
        else (names[::-1], {text: len(names) - 1 - at for text, at in places.items()})
    )


def sorted_by_year_at_end(texts: Sequence[str]) -> list[str]:
    """Sort texts such as 1225 and 0126 by the year at their end. Return [] if that changes nothing."""
    found = [re.fullmatch(r"(\d{1,4})[-/.,]?(?:20)?(\d\d)", text.strip()) for text in texts]
    if not all(found) or all(re.fullmatch(r"20[0-3]\d\D?[0-5]\d", text.strip()) for text in texts):
        return []
    parts = {text: (int(each[1]), int(each[2])) for text, each in zip(texts, found, strict=True) if each}
    by_year = sorted(texts, key=lambda text: parts[text][::-1])
    is_likely = all(year in _LIKELY_YEARS for _, year in parts.values())
    return by_year if is_likely and by_year != sorted(texts, key=parts.__getitem__) else []


def _year_length(texts: Sequence[str]) -> int:
    last = max(counters(texts), default=0)
    if last <= 4 and fold(texts[0]).startswith("q"):
        return 4
    return max(last, 12 if last <= 13 else _WEEKS) if last <= _WEEKS + 1 else 0


def _start_of_run(numbers: Sequence[int], year: int) -> int:
    """Return where the periods start, which is after their one big gap in the year, or else 0."""
    steps = [numbers[0] + year - numbers[-1], *(after - before for before, after in pairwise(numbers))]
    *others, gap = sorted(steps)
    if not year or not others or not numbers[0]:
        return 0
    # Weeks are often skipped, most of all at the turn of the year.
    is_run = others[-1] == 1 < gap or (year >= _WEEKS and others[-1] <= 5 and gap > 2 * others[-1])
    return steps.index(gap) if is_run else 0
