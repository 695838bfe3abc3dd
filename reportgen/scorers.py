"""Gives gain, lift and profit as one number each, in the form that scikit-learn's `make_scorer` takes."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from reportgen.core.sorting import SortedChunk
from reportgen.core.tally import NEGATIVES, POSITIVES
from reportgen.core.thinning import Linear
from reportgen.errors import InputError
from reportgen.options.combinations import in_python_words
from reportgen.options.settings import parse_options
from reportgen.tables import ranked_rows, tally_around


def gain_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    depth: float | str = 0.1,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    direction: Literal["high", "low"] = "high",
) -> float:
    """Return the share of all positives that are in the top `depth` of the rows, such as 0.1 or "10%".

    Rows that tie at the cutoff are shared in proportion. The other arguments are those of `gains_table`.

    >>> gain_score([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1], depth=0.25)
    0.5
    """
    depths = np.array([_checked("depth", depth)])
    tally = tally_around(ranked_rows(y_true, y_score, sample_weight, pos_label, direction), depths)
    return float(tally.between(POSITIVES, depths * sum(tally.totals))[0] / tally.total(POSITIVES))


def lift_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    depth: float | str = 0.1,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    direction: Literal["high", "low"] = "high",
) -> float:
    """Return the positive rate in the top `depth` of the rows, divided by the rate in all rows.

    The arguments are those of `gain_score`.

    >>> lift_score([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1], depth=0.25)
    2.0
    """
    gain = gain_score(
        y_true, y_score, depth=depth, pos_label=pos_label, sample_weight=sample_weight, direction=direction
    )
    return gain / _checked("depth", depth)


def profit_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    cost: float,
    value: float,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    direction: Literal["high", "low"] = "high",
) -> float:
    """Return the profit at the best cutoff, if each contact costs `cost` and each positive earns `value`.

    It is 0 if contacting nobody is best. The other arguments are those of `gains_table`.

    >>> profit_score([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1], cost=1, value=5)
    7.0
    """
    cost, value = _checked("cost", cost), _checked("value", value)
    profit = Linear({POSITIVES: value - cost, NEGATIVES: -cost})

    def best_in(chunk: SortedChunk) -> float:
        return float(profit.at(chunk.tally(chunk.corners)).max())

    rows = ranked_rows(y_true, y_score, sample_weight, pos_label, direction)
    return max(0.0, *(best for _, best in rows.each(dict.fromkeys(range(len(rows.spans)), best_in))))


def _checked(option: str, given: object) -> float:
    """Check a number as `build` checks the option of the same name."""
    if given is None:
        raise InputError(f"{option}= needs a number, not None.", option=option)
    with in_python_words():
        return float(parse_options({option: given})[option])
