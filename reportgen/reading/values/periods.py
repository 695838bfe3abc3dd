"""Turns the texts of a --period column into named periods, in the order of time."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import pairwise

from reportgen.errors import InputError, quoted
from reportgen.options.settings import Settings
from reportgen.reading.values.dates import (
    EPOCHS,
    Order,
    Span,
    month_number,
    read_day_number,
    read_span,
    read_with_format,
)
from reportgen.reading.values.spelling import commonest, fold, merge_spellings, plain_number, tidy

# Reads months that a date parser would get wrong, such as 2024.1 for October, or Oct with no year.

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


# Orders periods that have only a number, such as wk52 and wk1, and that may cross a new year.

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


# Turns the distinct texts of a --period column into named periods in time order.

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d( \d\d:.*)?")
_SHORT_FORMATS = ("%m %y", "%y %m", "%d %m %y", "%m %d %y", "%d %m %Y", "%m %d %Y", "%m %d", "%d %m")
# A day number that a spreadsheet puts before this year could also be a recent date from SAS.
_SPREADSHEET_YEARS_FROM = 1982


class _TwoReadingsError(UnreadablePeriodError):
    """The text is a good date, but it is unclear which."""


def unreadable_beside(known: Sequence[str], doubtful: Sequence[str], settings: Settings) -> list[str]:
    """Return the doubtful texts that cannot be put in time order with the known ones."""

    def fit(texts: Sequence[str]) -> bool:
        try:
            name_periods(dict.fromkeys([*known, *texts], 1), settings)
        except UnreadablePeriodError as error:
            return isinstance(error, _TwoReadingsError)
        return True

    def search(texts: Sequence[str]) -> list[str]:
        if fit(texts):
            return []
        half = len(texts) // 2
        return search(texts[:half]) + search(texts[half:]) if half else list(texts)

    return search(doubtful) if known and doubtful and fit(()) else []


def name_periods(found: Mapping[str, int], settings: Settings, *, from_january: bool = True) -> Periods:
    """Return the periods in time order, and the position of each text among them.

    `found` has the number of rows for each text, and none of its texts is empty.
    """
    texts, unit = sorted(found), settings.period_unit
    if (epoch := fold(settings.date_format or "")) in EPOCHS:
        return _in_time_order(_by_format(texts, epoch), unit)
    if months := months_after_a_point(texts) or (not settings.date_format and months_before_years(texts)):
        return _in_time_order(months, unit)
    if settings.date_format is not None:
        spans = _by_format(texts, settings.date_format)
        if re.search("%[yYGxc]", settings.date_format) or unit not in ("month", "quarter"):
            return _in_time_order(spans, unit)
        periods, places = months_without_year(
            {f"{span.start:%b}": 1 for span in spans.values()}, settings, from_january=from_january
        )
        return periods, {text: places[f"{span.start:%b}"] for text, span in spans.items()}
    if all(month_number(text) for text in texts):
        return months_without_year(found, settings, from_january=from_january)
    readings = _readings(texts)
    if complete := _complete(readings, texts):
        _refuse_two_readings(complete, unit)
        _refuse_days_as_years(complete[0])
        _refuse_early_day_numbers(complete[0])
        return _in_time_order(complete[0], unit)
    best = max(readings, key=len)
    if not _mostly_dates(best, texts):
        if by_year := sorted_by_year_at_end(texts):
            return _order_by_first_period(found, by_year, settings.reference)
        if _are_numbered(texts):
            return numbered_periods(found, settings.reference, from_january=from_january)
        if named := _order_named_periods(found, settings.reference):
            return named
    raise UnreadablePeriodError(
        next(text for text in texts if text not in best),
        "cannot be put in time order with the other periods. Correct it, or give --date-format "
        f"({_suggested_formats(texts)}). If the periods are just names, give the first one with --reference.",
    )


def read_days(texts: Sequence[str], date_format: str | None) -> dict[str, date]:
    """Return the day that each text stands for, or {} unless every text is clearly a day."""
    readings: list[dict[str, Span]] = []
    if date_format is not None and read_with_format(texts[0], date_format):
        readings = [{text: span for text in texts if (span := read_with_format(text, date_format))}]
    elif any(_readings(texts[:1])) and not texts[0].strip().isdigit():
        readings = _readings(texts)
    complete = _complete(readings, texts)
    if not complete or any(span.unit != "day" for span in complete[0].values()):
        return {}
    _refuse_two_readings(complete, "day")
    return {text: span.start for text, span in complete[0].items()}


def _order_named_periods(found: Mapping[str, int], references: Sequence[str]) -> Periods | None:
    """Order periods that are only names, with the --reference first. Return None if none is named."""
    names, places = merge_spellings(found)
    first = next((name for name in names if fold(name) in map(fold, references)), None)
    if first is None:
        return None
    ordered = (first, *(name for name in names if name != first))
    return ordered, {text: ordered.index(names[place]) for text, place in places.items()}


def _order_by_first_period(
    found: Mapping[str, int], by_year: list[str], references: Sequence[str]
) -> Periods:
    """Order periods such as 5125 (week 51 of 2025) by the first one, which --reference must name."""
    names, places = merge_spellings(found)
    given = set(map(fold, references))
    if fold(by_year[0]) in given and all(len(re.sub(r"\D", "", text)) <= 4 for text in by_year):
        ordered = tuple(dict.fromkeys(names[places[text]] for text in by_year))
        return ordered, {text: ordered.index(names[place]) for text, place in places.items()}
    if fold(names[0]) in given and fold(names[0]) != fold(by_year[0]):
        return names, places
    raise UnreadablePeriodError(
        by_year[-1],
        "could end in a year, which changes the order of the periods. "
        f"Give --date-format, {_suggested_formats(by_year)}, or name the first period with --reference.",
    )


def _refuse_days_as_years(spans: Mapping[str, Span]) -> None:
    """Raise an error if the 24 in texts such as "Jan 24" could be a day, and not a year."""
    if all(re.fullmatch(r"[^\W\d]+\W*([0-2]\d|3[01])", text.strip()) for text in spans):
        years = [span.start.year for span in spans.values()]
        if min(years) < 2010 or _days_spanned(spans) > 366 + 92 * len(set(spans.values())):
            problem = "could end in a day or a year. Give --date-format, such as '%b %d' or '%b %y'."
            raise UnreadablePeriodError(next(iter(spans)), problem)


def _refuse_early_day_numbers(spans: Mapping[str, Span]) -> None:
    text = max(spans, key=lambda text: spans[text].start)
    in_sas = read_day_number(text, "sas")
    if in_sas and spans[text].unit == "day" and spans[text].start.year < _SPREADSHEET_YEARS_FROM:
        raise UnreadablePeriodError(
            text,
            f"is a day number, which means {in_sas.name} in SAS and Stata but {spans[text].name} in Excel. "
            "Give --date-format sas or --date-format excel.",
        )


def _suggested_formats(texts: Sequence[str]) -> str:
    """Suggest date formats for a message, preferring those that can read every text."""
    mark = next(iter(re.findall(r"[-/.]", texts[0])), "")
    formats = (each.replace(" ", mark) for each in _SHORT_FORMATS)
    fitting = [each for each in formats if all(read_with_format(text, each) for text in texts)]
    shortest = [each for each in fitting if len(each) == len(fitting[0])]
    return f"such as {' or '.join(shortest[:2] or ['%d/%m/%Y', '%m/%d/%Y'])}"


def _readings(texts: Sequence[str]) -> list[dict[str, Span]]:
    orders: tuple[Order, ...] = ("dmy", "mdy", "ymd")
    return [{text: span for text in texts if (span := read_span(text, order))} for order in orders]


def _complete(readings: Sequence[dict[str, Span]], texts: Sequence[str]) -> list[dict[str, Span]]:
    complete = [reading for reading in readings if len(reading) == len(texts)]
    if len(complete) < 2:
        return complete
    # 04.03.24 can nearly always be read year first too. That is a real doubt where it is written as ISO
    # dates are, fits more tightly, or puts every date on the same day of its month.
    year_first, other = ({span.start.day for span in each.values()} for each in (readings[2], complete[0]))
    is_doubt = (
        "-" in texts[0]
        or _days_spanned(readings[2]) < _days_spanned(complete[0])
        or (len(year_first) == 1 and max(year_first) < 10 and len(other) <= 3)
    )
    return [reading for reading in complete if is_doubt or reading is not readings[2]]


def _days_spanned(spans: Mapping[str, Span]) -> int:
    days = [span.start.toordinal() for span in spans.values()]
    return max(days, default=0) - min(days, default=0)


def _refuse_two_readings(readings: Sequence[Mapping[str, Span]], unit: str) -> None:
    for text, one in readings[0].items():
        for other in (reading[text] for reading in readings[1:]):
            if one != other and one.within(unit) != other.within(unit):
                raise _TwoReadingsError(
                    text,
                    f"could be {one.name} or {other.name}, and no date in the column settles which. "
                    f"Give --date-format, {_suggested_formats(list(readings[0]))}.",
                )


def _mostly_dates(dates: Mapping[str, Span], texts: Sequence[str]) -> bool:
    return sum(span.unit != "year" for span in dates.values()) > len(texts) / 2


def _are_numbered(texts: Sequence[str]) -> bool:
    """Tell whether the texts differ only in a number, or in a year and a number, as in "wave 1"."""
    folded = [fold(text) for text in texts]
    if all(plain_number(text) is not None for text in folded):
        return True
    year_then_counter = all(re.fullmatch(r"(\D*\d{4}|fy ?\d\d)\D+\d{1,4}", text) for text in folded)
    one_counter = all(re.fullmatch(r"\D*\d+\D*", text) for text in folded)
    return (year_then_counter or one_counter) and len({re.sub(r"[\d −-]", "", text) for text in folded}) == 1


def _by_format(texts: Sequence[str], date_format: str) -> dict[str, Span]:
    spans, read = {}, read_day_number if date_format in EPOCHS else read_with_format
    for text in texts:
        # Real date cells arrive in ISO form, however the sheet displays them.
        span = read(text, date_format) or (_ISO_DATE.fullmatch(text.strip()) and read_span(text, "ymd"))
        if not span:
            raise UnreadablePeriodError(
                text, f"does not fit --date-format {quoted(date_format)}. Correct the cell or the format."
            )
        spans[text] = span
    return spans


def _in_time_order(spans: Mapping[str, Span], unit: str) -> Periods:
    periods = {text: span.within(unit) for text, span in spans.items()}
    order = sorted(set(periods.values()), key=lambda span: (span.start, span.unit))
    for text, period in periods.items():
        if period.unit != order[0].unit:
            raise UnreadablePeriodError(
                text,
                f"is a {period.unit}, but {order[0].name} is a {order[0].unit}. "
                "Write all periods alike, or choose a longer --period-unit.",
            )
    places = {span: place for place, span in enumerate(order)}
    return tuple(span.name for span in order), {text: places[span] for text, span in periods.items()}


def same_period(periods: Sequence[str], given: str, settings: Settings) -> str | None:
    """Return the period that the user means, by its name or as the column writes it, or else None."""
    for period in periods:
        if fold(period) == fold(given) or (month_number(given) or 0) == month_number(period):
            return period
    if (month := month_number(given)) and (quarter := f"Q{(month + 2) // 3}") in periods:
        return quarter
    spans = [read_span(tidy(given), "dmy"), read_span(tidy(given), "mdy")]
    if settings.date_format is not None and (span := read_with_format(given, settings.date_format)):
        spans = [span]
    named = {span.within(settings.period_unit).name for span in spans if span} & set(periods)
    return named.pop() if len(named) == 1 else None
