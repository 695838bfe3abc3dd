"""Reads a column of scores, counts or amounts, with the numbers written as people write them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reportgen import limits
from reportgen.dataset import Flags, Floats
from reportgen.errors import quoted
from reportgen.options.combinations import FileOptions
from reportgen.reading.formats.table import as_text, is_mixed
from reportgen.reading.values.row_tracking import RowFilter
from reportgen.reading.values.spelling import MISSING

# Parses numbers as people write them, with thousands separators, currency signs and percent signs.

# The engines use these two as well, so the pattern has no backslash.
THOUSANDS_OR_DECIMALS = "^[+-]?[1-9][0-9]{0,2}[.][0-9]{3}$"
NO_NUMBER_WORDS = sorted({*MISSING, "none"})

_CURRENCY = (
    r"[a-z]{0,2}\p{Sc}|eur|usd|gbp|chf|jpy|cny|inr|cad|aud|nzd|sek|nok|dkk|pln|czk|huf|brl|mxn|zar"
    r"|kr\.?|zł|kč|rs\.?|fr\."
)


def _written_with(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}([{thousands} '][0-9]{{3}})+"
    lakhs = rf"[1-9][0-9]?([{thousands}][0-9]{{2}})+[{thousands}][0-9]{{3}}"
    digits = rf"([0-9]+|{grouped}|{lakhs})([{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return rf"^[+-]?({digits})(e[+-]?[0-9]+)?$"


@dataclass(frozen=True)
class Numerals:
    """Holds texts without their currency and percent signs, and which decimal marks each could be using."""

    digits: pl.Series
    is_percent: Flags
    is_missing: Flags
    fits: dict[str, Flags]

    def values(self, decimal: str) -> Floats:
        """Parse the texts with this decimal mark. A text that does not fit becomes NaN."""
        plain = self.digits.str.replace_many(
            ["," if decimal == "." else ".", " ", "'", decimal], ["", "", "", "."]
        )
        values = plain.cast(pl.Float64, strict=False).to_numpy(writable=True)
        if self.is_percent.any():
            # Moving the exponent is exact, and dividing by 100 is not.
            shifted = (plain + "e-2").cast(pl.Float64, strict=False).to_numpy()
            values = np.where(self.is_percent, np.where(np.isnan(shifted), values / 100, shifted), values)
        return np.where(self.fits[decimal], values, np.nan)

    def likeliest_values(self) -> Floats:
        """Parse the texts with the mark that fits most of them. This is only good enough for a guess."""
        return self.values(max(self.fits, key=lambda mark: self.fits[mark].sum()))


def read_numerals(texts: pl.Series) -> Numerals:
    plain = (
        texts.str.normalize("NFKC")
        .str.replace_many(
            ["\u2212", "\u2013", "\u2019", "\u200b", "\ufeff", "\0"], ["-", "-", "'", "", "", ""]
        )
        .str.strip_chars()
        .str.to_lowercase()
    )
    digits = plain
    if plain.str.contains(r"[^0-9.,e+-]|-$").any():
        digits = plain.str.strip_prefix("'").str.replace(rf"\s*(%|{_CURRENCY})\s*", "")
        # Accountants write negatives in brackets or with the minus last, and zero as "$ -".
        if digits.str.contains(r"[)-]$").any():
            digits = digits.set((digits == "-") & (plain != "-"), "0")
            digits = digits.str.replace(r"^\(\s*([^-]+?)\s*\)$|^([^-]+)-$", "-${1}${2}")
    # A sign inside the digits is a typing mistake, not a currency.
    sound = ~plain.str.contains(rf"[0-9][.,]?\s*(%|{_CURRENCY})\s*[.,]?[0-9]").to_numpy()
    return Numerals(
        digits,
        plain.str.contains("%", literal=True).to_numpy(),
        plain.is_in(NO_NUMBER_WORDS).to_numpy(),
        {
            decimal: sound & digits.str.contains(_written_with(decimal, thousands)).to_numpy()
            for decimal, thousands in (".,", ",.")
        },
    )


# Reads a column of scores, counts or amounts.
# Plain numbers are parsed as they arrive. Other cells are kept as text until the whole column has been
# seen, because only then is its decimal mark known.

_ONLY_A_DECIMAL_COMMA = r"^-?(0,[0-9]+|[0-9]+,([0-9]{1,2}|[0-9]{4,}))$"
_PROOFS_OF_COMMA = 100
# Advice for the kinds of text that a whole column often holds in place of numbers.
_ADVICE_BY_PATTERN = {
    r"^(\([^()\[]+,.*\]|\[.+,[^()\]]+\))$|^[<>≤≥]|^[\d.]+%? ?(-|–|to) ?[\d.]+%?$": (
        "It is an interval. List the intervals with --order, best first, or use --group-by."
    ),
    r"^\[.*\d.*\]$|^\(\d+, ?\[|^\{.*values|Vector": (
        "It is a list or vector, such as one probability for each class. Make a column that holds only "
        "the positive class's probability. In Spark ML, that is vector_to_array(probability)[1]."
    ),
    r"^\*\s*[\d.]+$|^[\d.]+\s*\*+$": (
        "Some tools, such as Weka, mark the predicted class with a star. Remove the stars."
    ),
}


@dataclass(frozen=True)
class NumberColumn:
    name: str
    values: Floats  # NaN where the cell is empty, or is one of the `texts` and not yet parsed
    places: NDArray[np.intp] = field(default_factory=lambda: np.zeros(0, np.intp))  # of the `texts`
    texts: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))
    point_shown: tuple[int, str] | None = None  # a plain cell that proves the decimal point

    def text_at(self, place: int) -> str | None:
        at = int(np.searchsorted(self.places, place))
        return str(self.texts[at]) if at < len(self.places) and self.places[at] == place else None

    def without(self, codes: Sequence[float]) -> "NumberColumn":
        """Return the column with these codes read as empty cells."""
        return (
            replace(self, values=np.where(np.isin(self.values, codes), np.nan, self.values))
            if codes
            else self
        )


class NumberCollector:
    def __init__(self, name: str, decimal: str | None) -> None:
        self.name, self._decimal = name, decimal
        self._point_shown: tuple[int, str] | None = None
        self._comma_shown = False
        self._rows = 0
        self._values: list[Floats] = []
        self._places = [np.zeros(0, np.intp)]
        self._texts = [pl.Series(dtype=pl.String)]

    @property
    def takes_floats(self) -> bool:
        """Tell whether the decimal point is proven, so that the file's reader may parse the cells itself."""
        return self._point_shown is not None

    def add(self, column: pl.Series) -> Flags:
        """Add the next chunk of cells, and return which of them may be empty."""
        if column.dtype.is_float() or column.dtype == pl.Boolean:
            values = column.cast(pl.Float64).to_numpy()
        elif is_mixed(column):
            typed = column.struct.field("number").to_numpy()
            texts = column.struct.field("text").scatter(np.flatnonzero(~np.isnan(typed)), None)
            values = np.where(np.isnan(typed), self._parse(texts), typed)
        elif column.dtype.is_integer() and _are_exact(typed := column.cast(pl.Float64).to_numpy()):
            values = typed
        elif isinstance(column.dtype, pl.Decimal) and column.dtype.scale:
            values = column.cast(pl.String).cast(pl.Float64).to_numpy()
        else:
            values = self._parse(as_text(column))
        self._values.append(values)
        self._rows += len(values)
        empty: Flags = np.isnan(values)
        return empty

    def finish(self) -> NumberColumn:
        values = np.concatenate([np.zeros(0), *self._values])
        self._values.clear()
        places, texts = np.concatenate(self._places), pl.concat(self._texts)
        return NumberColumn(self.name, values, places, texts, self._point_shown)

    def _parse(self, texts: pl.Series) -> Floats:
        values = texts.cast(pl.Float64, strict=False).to_numpy(writable=True)
        is_plain = np.abs(values) < limits.EXACT_INTEGER
        if self._point_shown is None:
            dotted = is_plain & texts.str.contains(".", literal=True).fill_null(False).to_numpy()
            if self._decimal != "," and dotted.any():
                self._look_for_point(texts, dotted)
            if self._point_shown is None:
                is_plain &= ~dotted
        if self._point_shown is None and self._decimal != "." and not is_plain.all():
            is_plain |= self._parse_decimal_commas(texts, values)
        if not is_plain.all():
            places = np.flatnonzero(~is_plain & texts.is_not_null().to_numpy())
            values[places] = np.nan
            self._places.append(places + self._rows)
            self._texts.append(texts.gather(places).alias(""))
        return values

    def _parse_decimal_commas(self, texts: pl.Series, values: Floats) -> Flags:
        """Parse decimal commas at once if many cells prove them. Those cells stay text, as the evidence."""
        if not self._comma_shown:
            proofs = np.flatnonzero(texts.str.contains(_ONLY_A_DECIMAL_COMMA).fill_null(False).to_numpy())
            if len(proofs) < _PROOFS_OF_COMMA:
                return np.zeros(len(texts), np.bool_)
        parsed = texts.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).to_numpy()
        has_comma = texts.str.contains(",", literal=True).fill_null(False).to_numpy()
        done: Flags = has_comma & (np.abs(parsed) < limits.EXACT_INTEGER)
        if not self._comma_shown:
            done[proofs[:_PROOFS_OF_COMMA]], self._comma_shown = False, True
        values[done] = parsed[done]
        return done

    def _look_for_point(self, texts: pl.Series, dotted: Flags) -> None:
        place = int(dotted.argmax())
        if re.match(THOUSANDS_OR_DECIMALS, texts[place]):
            proofs = dotted & ~texts.str.contains(THOUSANDS_OR_DECIMALS).fill_null(True).to_numpy()
            if not proofs.any():
                return
            place = int(proofs.argmax())
        self._point_shown = (self._rows + place, texts[place])


def _are_exact(values: Floats) -> bool:
    return not (np.abs(values) >= limits.EXACT_INTEGER).any()


def float32_twins(typed: Iterable[float]) -> dict[float, float]:
    """For each of the user's numbers that float32 stores inexactly, map the stored value to the number.

    A float32 score of 0.7 is really 0.69999999, so it would fail a threshold of 0.7.

    >>> float32_twins([0.7, 0.5, 0.50000001])
    {0.699999988079071: 0.7}
    """
    # A large whole number is left alone, because its neighbours may be real integer scores.
    singles = {number: np.float32(number) for number in typed if number % 1}
    return {
        float(single): number
        for number, single in singles.items()
        if float(str(single)) == number != float(single)
    }


def settle(
    column: NumberColumn, rows: RowFilter, options: FileOptions, *, whole: bool, comma_file: bool
) -> Flags:
    """Parse the column's remaining texts, and return which cells are neither numbers nor empty."""
    unreadable = np.isinf(column.values)
    if len(column.places):
        numerals = read_numerals(column.texts)
        decimal = options.decimal or _decimal_mark(
            column, numerals, rows, options, whole=whole, comma_file=comma_file
        )
        parsed = numerals.values(decimal)
        column.values[column.places] = parsed
        unreadable[column.places] = ~np.isfinite(parsed) & ~numerals.is_missing
    return unreadable


def _decimal_mark(
    column: NumberColumn,
    numerals: Numerals,
    rows: RowFilter,
    options: FileOptions,
    *,
    whole: bool,
    comma_file: bool,
) -> str:
    in_use = rows.in_use[column.places]
    point, comma = numerals.fits["."] & in_use, numerals.fits[","] & in_use

    def first(flags: Flags) -> tuple[int, str] | None:
        at = int(flags.argmax())
        return (int(column.places[at]), column.texts[at]) if flags[at] else None

    point_shown, comma_shown = column.point_shown or first(point & ~comma), first(comma & ~point)
    if point_shown and comma_shown:  # commas that are only in rows with no label are no conflict
        comma_shown = first(comma & ~point & rows.with_label(rows.in_use)[column.places])
    if point_shown and comma_shown:
        (earlier, earlier_text), (later, later_text) = sorted([point_shown, comma_shown])
        raise rows.error(
            later,
            column.name,
            f"{quoted(later_text)} and {quoted(earlier_text)} in row {earlier + rows.first_row:,} use "
            "different decimal marks. Write the whole column with one.",
        )
    if point_shown or comma_shown:
        return "." if point_shown else ","
    two_ways = point & numerals.digits.str.contains("[.,]").to_numpy()
    example = first(two_ways)
    if example is None:
        return "."
    doubtful = numerals.digits.filter(two_ways)
    marks = {mark for mark in ".," if doubtful.str.contains(mark, literal=True).any()}
    some_unmarked = bool((point & ~two_ways).any() or (np.isfinite(column.values) & rows.in_use).any())
    # Money is not written to three decimals, so 1.200 € may well be a thousand.
    is_money = column.texts.filter(two_ways).str.contains(r"[\p{Sc}\p{L}]").any()
    if comma_file and marks == {"."} and not is_money:
        # Here a point is usually the decimal mark. But 1.200 beside 950, with no zeros, may be 1,200.
        padded = some_unmarked and doubtful.str.ends_with("0").any()
        if not padded and (not whole or doubtful.str.ends_with("000").all()):
            return "."
    elif whole and len(marks) == 1 and (some_unmarked or not doubtful.str.ends_with("000").all()):
        return "," if marks == {"."} else "."  # counts have no decimals
    raise rows.error(
        example[0],
        column.name,
        f"{quoted(example[1])} could have a decimal mark or a thousands separator, and no value in the "
        f"column settles which. Give the decimal mark with {options.flag('decimal')} . or "
        f"{options.flag('decimal')} ,",
        option=options.option("decimal"),
    )


def refuse_unreadable(column: NumberColumn, unreadable: Flags, rows: RowFilter, decimal: str | None) -> None:
    """Raise an error for the first cell that is no number. In a row with no label, empty the cell instead."""
    if (place := rows.first_to_refuse(unreadable)) is None:
        if rows.first(unreadable) is not None:
            column.values[unreadable] = np.nan
        return
    text = column.text_at(place) or str(column.values[place])
    wanted = "a number" if decimal is None else f"a number with the decimal mark {quoted(decimal)}"
    if np.isinf(column.values[place]) or "inf" in text.lower()[:5]:
        wanted = "a finite number"
    shapes = (advice for shape, advice in _ADVICE_BY_PATTERN.items() if re.search(shape, text.strip()))
    advice = next(shapes, "Correct the cell.")
    raise rows.error(place, column.name, f"{quoted(text)} is not {wanted}. {advice}")


def refuse_merged_integers(column: NumberColumn, rows: RowFilter) -> None:
    """Raise an error if two integers above 2**53 become the same float, which would make a false tie."""
    large = (np.abs(column.values[column.places]) >= limits.EXACT_INTEGER) & rows.in_use[column.places]
    if not large.any():
        return
    large &= rows.with_label(rows.in_use)[column.places]
    seen: dict[float, str] = {}
    for place, text in zip(column.places[large].tolist(), column.texts.filter(large), strict=True):
        digits = text.strip().lstrip("+")
        if digits.lstrip("-").isdigit() and seen.setdefault(column.values[place], digits) != digits:
            raise rows.error(
                place,
                column.name,
                f"{quoted(text)} is too large to be told apart from {quoted(seen[column.values[place]])}. "
                "Subtract a constant from the scores, or use their ranks.",
            )
