"""Parses numbers as people write them, with thousands separators, currency signs and percent signs."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from reportgen.reading.values.spelling import MISSING
from reportgen.sample import Flags, Floats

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
    # A sign inside the digits is a slip, not a currency.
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
