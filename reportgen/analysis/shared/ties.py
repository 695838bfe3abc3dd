"""This module says where rows with the same score lie across the end of a bin."""

from collections.abc import Iterator

import numpy as np

from reportgen.formulas.text import bin_numbers
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study


def ties_at_edges(study: Study, ranking: Ranking) -> Iterator[str]:
    contacts, edges = (
        ranking.tally.contacts(ranking.weights),
        ranking.binning.positions(ranking.curve.totals.rows),
    )
    rows = ranking.tally.locate(edges, ranking.weights)
    inside = contacts[rows] - edges > 1e-9 * contacts[-1]
    # With weights an edge falls inside a single row as a matter of course; that is no tie.
    scores = ranking.counted.statistics.distinct_scores
    if (study.settings.weight or study.settings.base_rate) and scores > 20 * len(edges):
        inside &= np.diff(contacts, prepend=0.0)[rows] > 20 * contacts[-1] / scores
    if inside.any():
        effect = "Those rows are shared between both sides, so counts can be fractions."
        if ranking.binning.keep_ties:
            effect = f"Those rows stay together, so the {ranking.bins_sheet.lower()} differ in size."
        yield f"Rows with the same score lie across the end of {bin_numbers(inside)}. {effect}"
