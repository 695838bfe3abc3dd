"""Builds the gains table and the threshold table straight from arrays."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from reportgen.core.counting import requested_tallies
from reportgen.core.curve import ThresholdTable
from reportgen.core.deciles import Binning, Bins
from reportgen.core.sorting import BLOCK_ROWS, SortedChunk, SortedRows
from reportgen.core.sources import sorted_sample
from reportgen.core.tally import NEGATIVES, POSITIVES, ByClass, Sums, Tally, joined
from reportgen.core.thinning import Request
from reportgen.core.thresholds import Confusion, constant_totals, counts_of
from reportgen.dataset import Floats
from reportgen.errors import InputError, quoted
from reportgen.formulas.cells import CellGroup, Column
from reportgen.formulas.expression import Typed
from reportgen.formulas.formats import WHOLE
from reportgen.options.combinations import in_python_words
from reportgen.options.settings import parse_options
from reportgen.reading.arrays import read_arrays

if TYPE_CHECKING:
    import pandas as pd

_FEW_SCORES = 4096  # in a chunk; with more, it is read again straight into the table


def gains_table(
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike | None = None,
    bins: int = 10,
    *,
    pos_label: Any = None,
    direction: Literal["high", "low"] = "high",
    ties: Literal["share", "keep"] = "share",
) -> "pd.DataFrame":
    """Return the gain and lift of each bin, best first.

    `y_score` may be a two-column `predict_proba` result. `pos_label` is needed unless the labels are 1/0,
    true/false or yes/no. `direction="low"` ranks low scores first. A tie that spans an edge is shared in
    proportion, or with `ties="keep"` kept whole.

    >>> table = gains_table([1, 0, 1, 0, 0, 0], [0.9, 0.8, 0.7, 0.4, 0.3, 0.1], bins=2)
    >>> table[["bin", "rows", "positives", "gain", "cumulative_lift"]]
       bin  rows  positives  gain  cumulative_lift
    0    1   3.0        2.0   1.0              2.0
    1    2   3.0        0.0   1.0              1.0
    """
    with in_python_words():
        options = parse_options({"bins": bins, "ties": ties})
    rows = ranked_rows(y_true, y_score, sample_weight, pos_label, direction)
    binning = Binning(
        options["bins"], weighted=sample_weight is not None, keep_ties=options["ties"] == "keep"
    )

    def edges(sums: Sums) -> Request:
        return Request(0, positions=binning.positions(constant_totals(ByClass.of(sums)).rows))

    table = Bins(
        ThresholdTable(counts_of(requested_tallies(rows, edges)[0], CellGroup(""))), binning, CellGroup("")
    )
    return _frame({column.key: column.value[table.real_rows] for column in (*table.columns, table.ks)})


def threshold_table(
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    pos_label: Any = None,
    direction: Literal["high", "low"] = "high",
) -> "pd.DataFrame":
    """Return the confusion matrix and its rates at every distinct score, best first.

    The arguments are those of `gains_table`.

    >>> threshold_table(["yes", "no", "yes", "no"], [3, 2, 2, 1])[["threshold", "tp", "fp", "tpr", "support"]]
       threshold   tp   fp  tpr  support
    0        3.0  1.0  0.0  0.5     0.25
    1        2.0  2.0  1.0  1.0     0.75
    2        1.0  2.0  2.0  1.0     1.00
    """
    rows = ranked_rows(y_true, y_score, sample_weight, pos_label, direction)
    totals, chunks = constant_totals(ByClass.of(rows.chunk_bounds[0].totals)), range(len(rows.spans))

    def rates(tally: Tally) -> dict[Any, Floats]:
        table = Confusion(
            Column, Typed(tally.running[POSITIVES]), Typed(tally.running[NEGATIVES]), totals, WHOLE
        )
        return {"threshold": tally.scores} | {each.key: each.value for each in (*table.matrix, *table.rates)}

    def fill(start: int, chunk: SortedChunk) -> None:
        tally = chunk.tally(chunk.ends)
        for at in range(0, len(tally), BLOCK_ROWS):
            for name, values in rates(tally.take(slice(at, at + BLOCK_ROWS))).items():
                columns[name][start + at : start + at + len(values)] = values

    def outline(chunk: SortedChunk) -> tuple[int, Tally]:
        return chunk.scores, chunk.tally(
            chunk.ends if chunk.scores <= _FEW_SCORES else np.array([len(chunk) - 1])
        )

    sizes, tallies = zip(*(each for _, each in rows.each(dict.fromkeys(chunks, outline))), strict=True)
    short = rates(joined(tallies))
    if max(sizes) <= _FEW_SCORES:
        return _frame(short)
    columns = {name: np.empty(sum(sizes)) for name in short}
    list(rows.each({number: partial(fill, sum(sizes[:number])) for number in chunks}))
    return _frame(columns)


def ranked_rows(y_true: Any, y_score: Any, sample_weight: Any, pos_label: Any, direction: str) -> SortedRows:
    """Check the arrays, and sort the rows with the best score first."""
    if direction not in ("high", "low"):
        raise InputError(f"direction= needs high or low, not {quoted(direction)}.", option="direction")
    sample = read_arrays(y_true, y_score, sample_weight, pos_label)
    return sorted_sample(
        replace(sample, weight_squared=None), direction == "high"
    )  # only intervals need squares


def tally_around(rows: SortedRows, depths: Floats) -> Tally:
    """Count only the thresholds on both sides of each depth, which is a share of the rows."""
    return requested_tallies(rows, lambda sums: Request(0, positions=depths * sum(ByClass.of(sums))))[0]


def _frame(columns: dict[Any, Any]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(columns, copy=False)
