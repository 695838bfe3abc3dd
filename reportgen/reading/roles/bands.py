"""Recognises a table that already has one row for each band, so that it is not cut into bins again."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.options.settings import Settings
from reportgen.reading.cells import Cells
from reportgen.reading.values.spelling import fold
from reportgen.sample import Model

MOST_BANDS = 100
BAND_NAME = re.compile(r"band|bin\b|bucket|tile|cile|grade|tier|rating")


def with_ready_bands(models: Sequence[Model], cells: Cells, settings: Settings) -> tuple[Model, ...]:
    """Return the models, with `band_scores` set if each score in a table of counts is a band."""
    if settings.positives is None or len(models) > 1 or settings.order or cells.rows.sizes is not None:
        return tuple(models)
    name = models[0].score_column
    if name is None or cells.rows.used > MOST_BANDS**2:
        return tuple(models)
    scores = np.unique(cells.numbers[name].values[cells.rows.in_use])
    has_parts = any((settings.split, settings.segment, settings.period))
    is_table = 1 < len(scores) <= MOST_BANDS and (has_parts or len(scores) == cells.rows.used)
    is_numbered = scores[0] in (0, 1) and (np.diff(scores) == 1).all()
    are_bands = is_numbered or BAND_NAME.search(fold(name)) is not None
    if settings.bins_are_given:
        are_bands = settings.bins == len(scores) and (are_bands or settings.ties == "keep")
    return (
        (replace(models[0], band_scores=tuple(scores.tolist())),) if is_table and are_bands else tuple(models)
    )
