"""This module holds the user's own nouns and currency, and the words to use where they gave none."""

from dataclasses import dataclass

from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import WHOLE, Format
from reportgen.formulas.functions import when
from reportgen.formulas.text import plain, say
from reportgen.options.settings import Settings
from reportgen.sample import Model

NO_NOUN = "positives"


@dataclass(frozen=True)
class Words:
    rows: str
    positives: str
    gained: str  # what a gain is a share of
    currency: str
    weighted: bool
    amount: str = ""  # This is the name of the amount column.

    @classmethod
    def of(cls, settings: Settings) -> "Words":
        positives = plain(settings.positive_noun, 40)
        if positives == NO_NOUN and settings.action == "approve":
            positives = "bad loans"
        currency = plain(settings.currency, 8).strip()
        return cls(
            plain(settings.row_noun, 40),
            positives,
            positives if settings.is_labelled else plain(settings.amount or "", 40),
            f"{currency} " if currency[-1:].isalpha() else currency,
            bool(settings.weight),
            plain(settings.amount or "", 40),
        )

    def money(self, magnitude: float) -> Format:
        """Return a format for money, with cents only where the sums are small enough for them to matter."""
        return Format(2 if 0 < magnitude < 100 else 0, prefix=self.currency)

    def all_gained(self, model: Model, count: Expr, shows_count: Expr) -> Expr:
        """Name what a gain is a share of: "responders", or "the 991 rows with responded = 1"."""
        if self.gained != NO_NOUN or model.label_column is None or model.positive_class is None:
            return Constant(self.gained)
        label = f"{plain(model.label_column, 40)} = {plain(model.positive_class, 40)}"
        which = when(shows_count, say("the {count}", count=WHOLE.spell(count)), "all")
        return say("{which} {rows} with {label}", which=which, rows=self.rows, label=label)


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]
