"""The distinct texts of a --period column become named periods in time order."""

import re
from collections.abc import Mapping, Sequence
from datetime import date

from reportgen.errors import InputError, quoted
from reportgen.options.settings import Settings
from reportgen.reading.values.dates import Order, Span, month_number, read_span, read_with_format
from reportgen.reading.values.spelling import commonest, fold, merge_spellings, plain_number, tidy

Periods = tuple[tuple[str, ...], dict[str, int]]

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d( \d\d:.*)?")
_EXAMPLE_FORMATS = "such as %d/%m/%Y or %m/%d/%Y"


class UnreadablePeriodError(InputError):
    """Carries the text, so that a caller who has the rows can say where it is."""

    def __init__(self, text: str, problem: str) -> None:
        super().__init__(f"{quoted(text)} {problem}")
        self.text = text


def name_periods(found: Mapping[str, int], settings: Settings) -> Periods:
    """From rows per text, none of them empty: the periods in time order, and each text's place among them."""
    texts = sorted(found)
    if settings.date_format is not None:
        return _in_time_order(_by_format(texts, settings.date_format), settings.period_unit)
    if all(month_number(text) for text in texts):
        return _months_without_year(found, settings.period_unit)
    if months := _months_before_years(texts):
        return _in_time_order(months, settings.period_unit)
    readings = _readings(texts)
    if complete := _complete(readings, texts):
        _refuse_two_readings(complete, settings.period_unit)
        return _in_time_order(complete[0], settings.period_unit)
    best = max(readings, key=len)
    if _are_numbered(texts) and not _mostly_dates(best, texts):
        return merge_spellings(found)
    raise UnreadablePeriodError(
        next(text for text in texts if text not in best),
        "is no date or period that can be put in time order with the others. Correct it, give "
        f"--date-format ({_EXAMPLE_FORMATS}), or use --segment for values that have no order.",
    )


def read_days(texts: Sequence[str]) -> dict[str, date]:
    """For a column that may hold anything: each text's day, or an error unless all are plainly days."""
    if any(_readings(texts[:1])) and (complete := _complete(_readings(texts), texts)):
        _refuse_two_readings(complete, "day")
        if all(span.unit == "day" and not text.strip().isdigit() for text, span in complete[0].items()):
            return {text: span.start for text, span in complete[0].items()}
    raise UnreadablePeriodError(texts[0], "is no date.")


def _readings(texts: Sequence[str]) -> list[dict[str, Span]]:
    orders: tuple[Order, ...] = ("dmy", "mdy", "ymd")
    return [{text: span for text in texts if (span := read_span(text, order))} for order in orders]


def _complete(readings: Sequence[dict[str, Span]], texts: Sequence[str]) -> list[dict[str, Span]]:
    complete = [reading for reading in readings if len(reading) == len(texts)]
    # 04.03.24 can nearly always be read year first too. That is a real doubt only if it fits more tightly.
    if len(complete) > 1 and _days_spanned(readings[2]) >= _days_spanned(complete[0]):
        return [reading for reading in complete if reading is not readings[2]]
    return complete


def _months_before_years(texts: Sequence[str]) -> dict[str, Span]:
    """102025, or 12026 once a spreadsheet has dropped its zero. Empty unless every text is one."""
    found = [re.fullmatch(r"(0?[1-9]|1[0-2])((?:19|20)\d\d)", text.strip()) for text in texts]
    if not all(found):
        return {}
    return {
        text: Span(date(int(each[2]), int(each[1]), 1), "month")
        for text, each in zip(texts, found, strict=True)
        if each
    }


def _days_spanned(spans: Mapping[str, Span]) -> int:
    days = [span.start.toordinal() for span in spans.values()]
    return max(days, default=0) - min(days, default=0)


def _refuse_two_readings(readings: Sequence[Mapping[str, Span]], unit: str) -> None:
    for text, one in readings[0].items():
        for other in (reading[text] for reading in readings[1:]):
            if one != other and one.within(unit) != other.within(unit):
                raise UnreadablePeriodError(
                    text,
                    f"could be {one.name} or {other.name}, and no date in the column settles which. "
                    f"Give --date-format, {_EXAMPLE_FORMATS}.",
                )


def _mostly_dates(dates: Mapping[str, Span], texts: Sequence[str]) -> bool:
    return sum(span.unit != "year" for span in dates.values()) > len(texts) / 2


def _are_numbered(texts: Sequence[str]) -> bool:
    """1, 2, 3 or "wave 1", "wave 2": one counter, or a year and then a counter, in the same words."""
    folded = [fold(text) for text in texts]
    if all(plain_number(text) is not None for text in folded):
        return True
    year_then_counter = all(re.fullmatch(r"(\D*\d{4}|fy ?\d\d)\D+\d{1,4}", text) for text in folded)
    one_counter = all(re.fullmatch(r"\D*\d+\D*", text) for text in folded)
    return (year_then_counter or one_counter) and len({re.sub(r"[\d ]", "", text) for text in folded}) == 1


def _by_format(texts: Sequence[str], date_format: str) -> dict[str, Span]:
    spans = {}
    for text in texts:
        # Real date cells arrive in ISO form, however the sheet displays them.
        span = read_with_format(text, date_format) or (
            _ISO_DATE.fullmatch(text.strip()) and read_span(text, "ymd")
        )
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


def _months_without_year(found: Mapping[str, int], unit: str) -> Periods:
    months_each = 3 if unit == "quarter" else 1
    numbers = {text: ((month_number(text) or 1) - 1) // months_each for text in found}
    order = sorted(set(numbers.values()))
    # October to March is one run across the new year, not two runs within a year.
    starts = [at for at, number in enumerate(order) if (number - 1) % (12 // months_each) not in order]
    if len(starts) == 1:
        order = order[starts[0] :] + order[: starts[0]]
    names = tuple(
        f"Q{number + 1}"
        if unit == "quarter"
        else commonest({text: rows for text, rows in found.items() if numbers[text] == number})
        for number in order
    )
    return names, {text: order.index(number) for text, number in numbers.items()}


def same_period(periods: Sequence[str], given: str, settings: Settings) -> str | None:
    """The period that a user's text names, by its name or in the column's own spelling."""
    for period in periods:
        if fold(period) == fold(given) or (month_number(given) or 0) == month_number(period):
            return period
    spans = [read_span(tidy(given), "dmy"), read_span(tidy(given), "mdy")]
    if settings.date_format is not None and (span := read_with_format(given, settings.date_format)):
        spans = [span]
    named = {span.within(settings.period_unit).name for span in spans if span} & set(periods)
    return named.pop() if len(named) == 1 else None
