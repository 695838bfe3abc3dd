"""What the rows' names say about which of them are totals."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from reportgen.reading.totals.sums import combined
from reportgen.reading.totals.words import has_totals_word, is_blank
from reportgen.reading.values.texts import TextColumn
from reportgen.sample import Flags, Floats, Integers

_LARGEST_ROWS, _MOST_WORDS = 3, 12


class Marks:
    """Of the rows at `places`. A missing score is a blank name too."""

    def __init__(
        self, names: Sequence[TextColumn], scores: Sequence[Floats], places: Integers, sizes: Floats
    ) -> None:
        self._names, self._places, self._sizes = names, places, sizes
        # A word on every row, such as "Total market", marks none of them.
        words = [flags for column in names if not (flags := column.where(has_totals_word)[places]).all()]
        self.worded: Flags = np.any([places < 0, *words], axis=0)
        self._blanks = [column.where(is_blank)[places] for column in names]
        self._blanks += [np.isnan(each[places]) for each in scores]

    def say_total(self, rows: Flags) -> bool:
        """By a known word, or a blank in a column that the other rows fill."""
        blanks = [each for each in self._blanks if not each[~rows].any()]
        return bool(np.any([self.worded, *blanks], axis=0)[rows].all())

    def set_apart(self, rows: Flags) -> bool:
        """The same, or by a word in any language."""
        return self.say_total(rows) or any((rows == each).all() for each in self.suspects if each.sum() > 1)

    def are_their_own(self, rows: Flags) -> bool:
        keys = [*(each.codes[self._places] for each in self._names), *(each * 1 for each in self._blanks)]
        names = combined(keys, len(rows))
        return not np.isin(names[rows], names[~rows]).all()

    @cached_property
    def suspects(self) -> list[Flags]:
        """Sets of rows with a known word, or of large rows with a blank or a word in common."""
        sizes, largest = self._sizes, self._places[np.argsort(-self._sizes)[:_LARGEST_ROWS]]
        phrases = (column.text_at(place).split() for column in self._names for place in largest)
        # A word that is a name by itself belongs to a group, unless it is the grand total's.
        alone = {
            text for column in self._names for text in column.texts if text != column.text_at(largest[0])
        }
        words = [
            word
            for word in dict.fromkeys(chain(*(each for each in phrases if len(each) > 1)))
            if word not in alone
        ][:_MOST_WORDS]
        shared = [each for each in map(self._with_word, words) if each.sum() > 1]
        sets = [*(each | self.worded for each in self._blanks), *shared]
        # A grand total often has a word of its own.
        top = sizes > np.partition(sizes, -2)[-2]
        sets += [each | top for each in (self.worded, *shared) if each.any()]
        large = (each for each in sets if 0 < each.sum() < len(each) and sizes[each].mean() >= sizes.mean())
        return list({each.tobytes(): each for each in (self.worded, *large) if each.any()}.values())

    def named(self, test: Callable[[str], object]) -> Flags:
        """The rows of which any name passes."""
        passes = [column.where(test)[self._places] for column in self._names]
        return np.asarray(np.any([self._places < 0, *passes], axis=0))

    def _with_word(self, word: str) -> Flags:
        return self.named(lambda text: word in text and word in text.split())
