"""Parses the usual ways to write a date, a week, a month or a quarter."""

import datetime
import re
from dataclasses import dataclass
from typing import Literal

from reportgen.reading.values.spelling import fold

Order = Literal["dmy", "mdy", "ymd"]
UNITS = ("day", "week", "month", "quarter", "year")
# Python and Polars both read this pattern.
TIME_OF_DAY = (
    r"(?i)[t ,:]+\d{1,2}:\d{2}(:\d{2}([.,]\d+)?)?( ?[ap]\.?m\.?)?( ?(z|utc|gmt|[+-]\d{2}(:?\d{2})?))*"
)

_MONTH_NAMES = (
    "january januar janvier janv enero ene jänner",
    "february februar février févr febrero",
    "march märz mär mrz mars marzo",
    "april avril avr abril abr",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet juil julio",
    "august août agosto ago",
    "september sept septembre septiembre",
    "october oktober okt octobre octubre",
    "november novembre noviembre",
    "december dezember dez décembre déc diciembre dic",
)
_MONTHS = {
    name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in (names[:3], *names.split())
}
_FILLER = re.compile(r"(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|st|nd|rd|th|of|de|m|年|月|日")
_TOKEN = re.compile(r"[0-9]+|[^\W\d_]+")
_UNIT_WORDS = {"q": "quarter", "qtr": "quarter", "quarter": "quarter"} | dict.fromkeys(
    ("w", "wk", "week", "kw", "cw"), "week"
)
# A spreadsheet's day numbers for 1954 to 2064.
_SERIAL_DAYS = range(20_000, 60_000)
# Day 0, by the word that --date-format takes. Stata counts as SAS does.
EPOCHS = {"excel": datetime.date(1899, 12, 30), "sas": datetime.date(1960, 1, 1)}


@dataclass(frozen=True)
class Span:
    """A day, week, month, quarter or year, which is identified by its first day."""

    start: datetime.date
    unit: str

    def within(self, unit: str) -> "Span":
        """Return the longer period that contains this one. A week is never turned into a month."""
        if UNITS.index(unit) <= UNITS.index(self.unit) or (self.unit, unit) == ("week", "month"):
            return self
        if unit == "week":
            return Span(self.start - datetime.timedelta(self.start.weekday()), unit)
        day = self.start + datetime.timedelta(3 if self.unit == "week" else 0)
        month = {"month": day.month, "quarter": day.month - (day.month - 1) % 3, "year": 1}[unit]
        return Span(datetime.date(day.year, month, 1), unit)

    @property
    def name(self) -> str:
        if self.unit == "week":
            year, week, _ = self.start.isocalendar()
            return f"{year}-W{week:02}"
        if self.unit == "quarter":
            return f"{self.start.year}-Q{(self.start.month + 2) // 3}"
        return self.start.isoformat()[: {"day": 10, "month": 7, "year": 4}[self.unit]]


def month_number(text: str) -> int | None:
    return _MONTHS.get(fold(text).rstrip("."))


def has_time(date_format: str | None) -> bool:
    return date_format is not None and re.search("%[HIXc]", date_format) is not None


def read_with_format(text: str, date_format: str) -> Span | None:
    text = text if has_time(date_format) else re.sub(TIME_OF_DAY, " ", text)
    if date_format in ("%d%m%Y", "%m%d%Y"):
        text = text.strip().zfill(8)
    if not re.search("%[YyGcxFD]", date_format):
        # From Python 3.15 on, a day needs a year. This is the one that was assumed until then.
        text, date_format = f"{text.strip()} 1900", f"{date_format} %Y"
    try:
        day = datetime.datetime.strptime(text.strip(), date_format).date()
    except (ValueError, re.error):
        return None
    has_day, has_month = re.search("%[djuwaAxc]", date_format), re.search("%[mbB]", date_format)
    return Span(day, "day" if has_day else "month" if has_month else "year")


def read_day_number(text: str, epoch: str) -> Span | None:
    found = re.fullmatch(r"([0-9]{1,5})(\.[0-9]+)?", text.strip())
    return Span(EPOCHS[epoch] + datetime.timedelta(int(found[1])), "day") if found else None


def read_span(text: str, order: Order) -> Span | None:
    """Parse a date or period, or return None. `order` is used only if the text leaves it open.

    >>> [read_span(text, "dmy").name for text in ("03/04/2024", "Mar-24", "Q1 2024", "202403", "2024-W5")]
    ['2024-04-03', '2024-03', '2024-Q1', '2024-03', '2024-W05']
    """
    folded = fold(re.sub(TIME_OF_DAY, " ", text))
    if re.fullmatch(r"[0-9]{5}\.[0-9]+", folded):
        folded = folded[:5]
    tokens = [token for token in _TOKEN.findall(folded) if not _FILLER.fullmatch(token)]
    digits = [token for token in tokens if token.isdigit()]
    words = [token for token in tokens if not token.isdigit()]
    try:
        if not words:
            return _from_digits(digits, order)
        if len(words) == 1 and words[0] in _MONTHS:
            if tokens[1:] == words and len(tokens[0]) < 4:  # 24-Mar is more often a day than a year
                return None
            return _from_month_name(_MONTHS[words[0]], digits)
        if len(words) == 1 and words[0] in _UNIT_WORDS and len(digits) == 2:
            return _from_numbered_part(_UNIT_WORDS[words[0]], digits, tokens[0].isdigit())
    except (ValueError, OverflowError):
        pass
    return None


def _year(digits: str) -> int:
    if len(digits) == 2:
        return int(digits) + (2000 if int(digits) < 69 else 1900)
    if not 1900 <= int(digits) <= 2200:
        raise ValueError("no year")
    return int(digits)


def _from_digits(digits: list[str], order: Order) -> Span | None:
    if len(digits) == 1:
        packed = digits[0]
        if len(packed) == 5 and int(packed) in _SERIAL_DAYS:
            return read_day_number(packed, "excel")
        if len(packed) == 4:
            return Span(datetime.date(_year(packed), 1, 1), "year")
        # A spreadsheet drops the zero of 01122023. No month is 19 or 20, so this is never year first.
        if order != "ymd" and re.fullmatch(r"\d{3,4}(19|20)\d\d", packed):
            return _from_digits([packed[:-6], packed[-6:-4], packed[-4:]], order)
        digits = (
            [part for part in (packed[:4], packed[4:6], packed[6:]) if part] if len(packed) in (6, 8) else []
        )
    if len(digits) == 2 and 4 in map(len, digits):
        month, year = sorted(digits, key=len)
        return Span(datetime.date(_year(year), int(month), 1), "month")
    if len(digits) == 3:
        parts = dict(zip("ymd" if len(digits[0]) == 4 else order, digits, strict=True))
        return Span(datetime.date(_year(parts["y"]), int(parts["m"]), int(parts["d"])), "day")
    return None


def _from_month_name(month: int, digits: list[str]) -> Span | None:
    if len(digits) == 1:
        return Span(datetime.date(_year(digits[0]), month, 1), "month")
    if len(digits) == 2:
        year, day = digits if len(digits[0]) == 4 else digits[::-1]
        return Span(datetime.date(_year(year), month, int(day)), "day")
    return None


def _from_numbered_part(unit: str, digits: list[str], digit_first: bool) -> Span:
    first, second = digits
    year_first = len(first) > len(second) or (len(first) == len(second) and digit_first)
    year, number = (_year(first), int(second)) if year_first else (_year(second), int(first))
    if unit == "week":
        return Span(datetime.date.fromisocalendar(year, number, 1), unit)
    return Span(datetime.date(year, 3 * number - 2, 1), unit)
