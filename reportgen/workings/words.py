"""The user's own nouns and currency."""

from reportgen.formulas.formats import Format
from reportgen.formulas.text import plain
from reportgen.frozen import frozen
from reportgen.options.settings import Settings


@frozen
class Words:
    rows: str
    positives: str
    gained: str  # what a gain is a share of
    currency: str
    weighted: bool

    @classmethod
    def of(cls, settings: Settings) -> "Words":
        positives = plain(settings.positive_noun, 40)
        currency = plain(settings.currency, 8).strip()
        return cls(
            plain(settings.row_noun, 40),
            positives,
            positives if settings.is_labelled else plain(settings.amount or "", 40),
            f"{currency} " if currency[-1:].isalpha() else currency,
            bool(settings.weight),
        )

    def money(self, magnitude: float) -> Format:
        """Cents only where the sums are small enough for them to matter."""
        return Format(2 if 0 < magnitude < 100 else 0, prefix=self.currency)


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]
