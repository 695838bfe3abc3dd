"""Shows a number the same way in a cell, in a sentence, on the page and in the terminal."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

import numpy as np

from reportgen.formulas.expression import Constant, Expr, call
from reportgen.formulas.functions import absolute, rounded, when
from reportgen.formulas.text import joined

NOT_AVAILABLE = "–"
MOST_DECIMALS = 8
_WIDE_ENOUGH = Context(prec=400, rounding=ROUND_HALF_UP)


@dataclass(frozen=True)
class Format:
    decimals: int = 0
    percent: bool = False
    prefix: str = ""
    scientific: bool = False
    is_text: bool = False
    never_zero: bool = False  # what would round to zero shows as less than the last digit
    is_count: bool = False  # a whole one shows no decimals
    hides_zero: bool = False  # in a workbook, so that spare rows look empty
    as_typed: bool = False  # with just the digits that the number has
    undefined: str = NOT_AVAILABLE

    @property
    def code(self) -> str:
        """Return the spreadsheet's number format."""
        if self.is_text or self.as_typed:
            return "General"
        fraction = "." + "0" * self.decimals if self.decimals else ""
        if self.scientific:
            return f"0{fraction}E+00"
        if self.never_zero:  # outside the quotes, the point is the reader's own
            return f'[<{self._last_digit}]"<"{self._last_digit[:-1]}"1";0{fraction}'
        prefix = "".join(f"\\{character}" for character in self.prefix)
        code = f"0{fraction}%" if self.percent else f"{prefix}#,##0{fraction}"
        return f"{code};-{code};" if self.hides_zero else code

    @property
    def _last_digit(self) -> str:
        return _fixed(10.0**-self.decimals, self.decimals)

    def show(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        if isinstance(value, bool | np.bool_):
            return str(value).upper()
        if not math.isfinite(value):
            return self.undefined
        if self.as_typed:
            return f"{value:.15g}"
        if self.scientific:
            return f"{value:.{self.decimals}E}"
        if self.never_zero and value < float(self._last_digit):
            return f"<{self._last_digit}"
        digits = _fixed(abs(value) * (100 if self.percent else 1), self.decimals)
        if self.is_count:
            digits = digits.removesuffix("." + "0" * self.decimals)
        sign = "-" if value < 0 and digits.strip("0.") else ""
        return f"{sign}{self.prefix}{digits}{'%' if self.percent else ''}"

    def spell(self, number: Expr) -> Expr:
        """Return the number as text that follows an edit."""
        if self.prefix:
            return joined(
                when(number < 0, "-", ""), self.prefix, replace(self, prefix="").spell(absolute(number))
            )
        scaled = number * 100 if self.percent else number
        bare = replace(self, percent=False)
        decimals: Expr = Constant(self.decimals)
        if self.is_count:
            decimals = when(rounded(number, self.decimals).equals(rounded(number, 0)), 0, decimals)
        digits = call("digits", (scaled, decimals), _if_defined(scaled.value, bare.show))
        return joined(digits, "%") if self.percent else digits

    def saying(self, undefined: str) -> "Format":
        """Use other words for an undefined value. A cell that repeats this one must use them too."""
        return replace(self, undefined=undefined)


TEXT = Format(is_text=True)
WHOLE = Format()
AS_TYPED = Format(4, as_typed=True)
ONE_DECIMAL = Format(1)
LIFT = Format(2)
STATISTIC = Format(3)
PRECISE = Format(4)
PERCENT = Format(1, percent=True)
WHOLE_PERCENT = Format(percent=True)


def spell_share(share: Expr) -> Expr:
    """Write a percentage for a sentence, such as 10%, 17.8% or 0.25%, with no trailing zeros."""
    decimals = when(share < 0.01, when(share < 0.0001, 4, 2), 1)
    value = _if_defined(share.value, lambda number: show_share(number).removesuffix("%"))
    return joined(call("short_digits", (share * 100, decimals), value), "%")


def spell_exactly(number: Expr) -> Expr:
    """Write a typed number with no more digits than it has."""
    value = _if_defined(number.value, lambda typed: f"{typed:.15g}")
    return call("short_digits", (number, Constant(15)), value)


def show_share(share: float) -> str:
    if not math.isfinite(share):
        return NOT_AVAILABLE
    decimals = 1 if share >= 0.01 else 2 if share >= 0.0001 else 4
    return _fixed(share * 100, decimals).replace(",", "").rstrip("0").rstrip(".") + "%"


def show_count(count: float) -> str:
    """Write a count for a sentence, with decimals only where it is small."""
    return (WHOLE if abs(count) >= 20 else for_counts(count)).show(count)


def for_counts(*columns: Any) -> Format:
    """Return a format for whole numbers, or one with enough decimals to tell small weights apart."""
    values = np.abs(np.concatenate([np.ravel(column) for column in columns]))
    values = values[np.isfinite(values)]
    if np.all(np.abs(values - np.round(values)) < 1e-6 * np.minimum(values.max(initial=0), 1) + 1e-300):
        return WHOLE
    if values.max() >= 100_000:
        return WHOLE
    return Format(min(max(1, 1 - math.floor(math.log10(values.max()))), MOST_DECIMALS), is_count=True)


def for_rates(base_rate: float) -> Format:
    """Rare outcomes need more decimals."""
    return Format(1 if not base_rate < 0.02 else 2 if base_rate >= 0.002 else 3, percent=True)


def for_scores(scores: Any) -> Format:
    sizes = np.abs(scores[np.isfinite(scores)])
    largest = sizes.max(initial=0)
    if largest >= 1e12 or 0 < largest < 1e-5:
        return Format(4, scientific=True)
    if np.all(sizes == np.round(sizes)):
        return WHOLE
    decimals = max(2, 3 - math.floor(math.log10(largest * 0.999)))
    # Where many scores would show as zero, all of them get further decimals.
    positive = np.sort(sizes[sizes > 0])
    small = positive[len(positive) // 5]
    return Format(min(max(decimals, -math.floor(math.log10(small))), MOST_DECIMALS))


def telling_apart(numbers: Any, format: Format) -> Format:
    """Add digits until these few numbers look different, and none of them looks like zero."""
    distinct = {*numbers[np.isfinite(numbers)].tolist(), 0.0}
    longer = [replace(format, decimals=decimals) for decimals in range(format.decimals, MOST_DECIMALS + 1)]
    for each in longer:
        if len(set(map(each.show, distinct))) == len(distinct):
            return each
    # Scores stay decimals however near 0 they are. The smallest then read "<0.00000001".
    return replace(longer[-1], never_zero=min(distinct) >= 0 and not format.percent) if longer else format


def _if_defined(number: Any, show: Callable[[float], str]) -> Any:
    if np.ndim(number):
        return np.array([_if_defined(each, show) for each in number.tolist()], object)
    return show(number) if math.isfinite(number) else math.nan


def _fixed(number: float, decimals: int) -> str:
    """Round as a spreadsheet does, from 15 digits and with halves going up."""
    return f"{_WIDE_ENOUGH.quantize(Decimal(f'{number:.15g}'), Decimal(1).scaleb(-decimals)):,f}"
