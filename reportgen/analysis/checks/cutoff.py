"""This module carries a cutoff from the rows that it was chosen on to other rows."""

from dataclasses import dataclass

import numpy as np

from reportgen.counting.tally import ByClass, Tally
from reportgen.sample import Floats

DIGITS_LOST = 1e-14  # a spreadsheet keeps 15 digits of a threshold, which must still select its own tie


@dataclass(frozen=True)
class CutoffScores:
    """A cutoff selects every row that passes `whole`, and a share of the further rows that pass `partly`."""

    whole: float
    partly: float
    share: float

    @classmethod
    def of(cls, tally: Tally, weights: ByClass, selected: float, written: float) -> "CutoffScores":
        """Find the scores that select so many rows. `written` is the score in the rule, or NaN."""
        row, contacts = int(tally.locate(selected, weights)[0]), np.append(0.0, tally.contacts(weights))
        share = float(np.round((selected - contacts[row]) / (contacts[row + 1] - contacts[row]), 9))
        scores = np.append(
            np.inf if tally.high_is_best else -np.inf, inclusive(tally.scores, tally.high_is_best)
        )
        partly = scores[row + 1]
        # A rule has few digits, so it lies a little past the last score that it selected.
        if share == 1 and (written - partly) * (written - tally.following[row]) < 0:
            partly = written
        return cls(scores[row], partly, share)

    @property
    def thresholds(self) -> Floats:
        return np.array([self.whole, self.partly])

    def within(self, tally: Tally, measure: str) -> float:
        """Return how much of a measure the cutoff selects in another tally."""
        whole, partly = tally.at(measure, self.thresholds)
        return float(whole + self.share * (partly - whole))


def inclusive(thresholds: Floats, high_is_best: bool) -> Floats:
    """Move each threshold just far enough that rounding cannot drop the rows that equal it."""
    return np.asarray(thresholds + np.abs(thresholds) * (-DIGITS_LOST if high_is_best else DIGITS_LOST))
