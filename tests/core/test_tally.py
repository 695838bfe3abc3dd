"""A thinned tally answers as the whole one does, or refuses."""

import numpy as np
import pytest

from reportgen.core.tally import NEGATIVES, POSITIVES, NotKeptError, Tally

KEPT = np.array([0, 1, 4, 5])


def whole(sign):
    scores = sign * np.array([6.0, 5, 4, 3, 2, 1])
    running = {POSITIVES: np.cumsum([2.0, 1, 2, 0, 0, 1]), NEGATIVES: np.cumsum([0.0, 1, 0, 2, 2, 1])}
    return Tally(scores, np.append(scores[1:], np.nan), running, sign > 0)


@pytest.mark.parametrize("sign", [1, -1])
def test_thresholds(sign):
    thinned = whole(sign).take(KEPT)
    exact = sign * np.array([7, 6, 5.5, 5, 4.5, 2, 1.5, 0])
    assert thinned.at(POSITIVES, exact).tolist() == [0, 2, 2, 3, 3, 5, 5, 6]
    for dropped in (4, 3, 2.5):
        with pytest.raises(NotKeptError):
            thinned.at(POSITIVES, [sign * dropped])


def test_positions():
    thinned = whole(1).take(KEPT)
    assert thinned.between(POSITIVES, np.array([1.0, 3, 4, 10, 11])).tolist() == [1, 1.5, 0.5, 2, 0.5]
    with pytest.raises(NotKeptError):
        thinned.between(POSITIVES, np.array([6.0]))
