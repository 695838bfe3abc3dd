"""This module adds up the scores of each class. Calibration needs these sums."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.counting import tally as measures
from reportgen.counting.chunks import SortedChunk
from reportgen.counting.rows import WEIGHT
from reportgen.counting.tally import AS_COUNTED, ByClass
from reportgen.sample import Floats, Integers


@dataclass(frozen=True)
class ScoreSums:
    steps: dict[str, Floats]  # This is what each kept row adds to the running sums.
    squares: ByClass


def score_sums(chunk: SortedChunk, ends: Integers, weights: ByClass) -> ScoreSums | None:
    """Add up the scores between the ends, or return None if they cannot be probabilities.

    The last of the ends must be the chunk's last row.
    """
    bounds, keys = chunk.bounds, chunk.keys
    if not bounds.high_is_best or keys[0] < -1 or keys[-1] > 0:
        return None
    weight, positives, starts = chunk.rows.get(WEIGHT), chunk.positive_places, np.append(0, ends[:-1] + 1)
    if chunk.scores == 1:  # This may be only one piece of a long tie, so the bounds give its weights.
        keys, positives = keys[[0, 0]], np.array([0])
        weight = np.subtract(ByClass.of(bounds.after), ByClass.of(bounds.before))
    firsts = np.searchsorted(positives, starts)
    has_positives = np.diff(firsts, append=len(positives)) > 0

    def by_class(values: Floats) -> tuple[Floats, Floats]:
        weighted = values if weight is None else values * weight
        of_positives = np.zeros(len(ends))
        of_positives[has_positives] = np.add.reduceat(weighted.take(positives), firsts[has_positives])
        return of_positives, np.add.reduceat(weighted, starts) - of_positives

    scores = 0.0 - keys
    steps = dict(zip((measures.POSITIVE_SCORES, measures.NEGATIVE_SCORES), by_class(scores), strict=True))
    if weights != AS_COUNTED:
        odds = scores * weights.positive
        corrected = by_class(odds / (odds + (1 - scores) * weights.negative))
        steps[measures.CORRECTED_POSITIVE_SCORES], steps[measures.CORRECTED_NEGATIVE_SCORES] = corrected
    return ScoreSums(steps, ByClass(*(float(each.sum()) for each in by_class(np.square(scores, out=scores)))))


def running_scores(chunks: Sequence[ScoreSums]) -> tuple[dict[str, Floats], ByClass]:
    """Return the running sums of the scores at the chunks' kept rows, and the sums of their squares."""
    running = {
        name: np.cumsum(np.concatenate([each.steps[name] for each in chunks])) for name in chunks[0].steps
    }
    return running, ByClass(*np.sum([each.squares for each in chunks], axis=0).tolist())
