"""Looks at the first rows for a column that was given the wrong role, such as a score named as the label."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from reportgen.errors import InputError, quoted
from reportgen.options.settings import Settings
from reportgen.reading.cells import Cells
from reportgen.reading.deriving.derived import predicting
from reportgen.reading.formats.table import RawTable, as_text
from reportgen.reading.roles.labels import label_key, truth_of
from reportgen.reading.roles.names import column_called, find_column, named_columns
from reportgen.reading.values.numerals import read_numerals
from reportgen.reading.values.spelling import fold, tidy
from reportgen.sample import Flags, Floats, Model

_ROWS = 20_000
_MOST_CLASSES = 10
_PREDICTION_NAME = re.compile(r"pred|label|class|guess")


def _first_rows(table: RawTable, names: Collection[str]) -> dict[str, pl.Series]:
    places = {name: find_column(table.header, name, "the report") for name in names}
    frame = next(chunk.frame for chunk in table.chunks(set(places.values()), ()) if chunk.frame.height)
    # From all over, since a frame is one chunk and may be sorted.
    frame = frame.gather_every(frame.height // _ROWS + 1)
    return {name: as_text(frame.get_column(str(place))).fill_null("") for name, place in places.items()}


def _numbers(texts: pl.Series) -> Floats:
    return read_numerals(texts).likeliest_values()


def refuse_numbers_as_label(table: RawTable, settings: Settings) -> None:
    """Raise an error if the label holds scores or amounts. This explains why reading has just failed."""
    if (
        len(settings.label) != 1
        or settings.positive
        or settings.class_scores
        or settings.outcomes is not None
    ):
        return
    label, score = settings.label[0], next(iter(settings.score), None)
    try:
        columns = _first_rows(table, [label, *settings.score[:1]])
    except (InputError, StopIteration):  # the table itself is at fault, which has been said
        return
    values = _numbers(columns[label])
    known = values[~np.isnan(values)]
    odd = known[(known % 1 > 0) | (np.abs(known) > _MOST_CLASSES)]
    if len(odd) < max(2, len(values) / 200) or 2 * len(known) < len(values):
        return
    if score and columns[score].replace("", None).drop_nulls().n_unique() == 2:
        advice = f"{quoted(score)} has two values, so --label and --score seem to be swapped."
    else:
        advice = "If they are amounts, name the column with --amount in place of --label."
    raise InputError(
        f"The label {quoted(label)} holds numbers such as {odd[0]:g}, and not two classes. {advice}",
        option="label",
        column=label,
    ) from None


def refuse_confidence(table: RawTable, cells: Cells, models: Sequence[Model], settings: Settings) -> None:
    """Raise an error if a score seems to be the confidence in the predicted class, as some tools save it."""
    if settings.predicted is not None or len(settings.label) != 1 or settings.class_scores or settings.order:
        return
    for model in models:
        scores = cells.numbers[model.score_column].values if model.score_column else np.zeros(1)
        for whole in (1, 100):
            first = scores[:_ROWS]
            if (first < whole / 2).any() or (first > whole).any():
                continue
            if np.fmin.reduce(scores) >= whole / 2 and np.fmax.reduce(scores) <= whole:
                _look_for_predictions(table, model, settings, whole)


def _look_for_predictions(table: RawTable, model: Model, settings: Settings, whole: int) -> None:
    titles = [tidy(name) for name in table.header]
    others = [
        name for name in titles if name and titles.count(name) == 1 and name not in named_columns(settings)
    ]
    if model.rest or not others:
        return
    score, label = model.score_column or "", column_called(table.header, model.label_column)
    columns = _first_rows(table, [score, *others, *filter(None, [label, settings.count])])
    scores = _numbers(columns[score]) / whole
    known = (scores <= 1) & (label is None or (columns[label] != "").to_numpy())
    weights = known * (np.nan_to_num(_numbers(columns[settings.count])) if settings.count else 1.0)
    for name in others:
        spellings = columns[name].filter(known).unique()
        if len(spellings) > _MOST_CLASSES or len(set(map(_class_of, spellings))) != 2:
            continue
        predicted, is_named = _is_positive(columns[name], model), bool(_PREDICTION_NAME.search(fold(name)))
        # A cutoff on the score itself would leave the two classes' scores apart.
        if not predicted[known].any() or scores[known & predicted].min() > scores[known & ~predicted].max():
            continue
        # Outcomes in a second file are not at hand, so there the name decides.
        if label is None or settings.outcomes is not None:
            is_confidence = is_named
        else:
            actual = _is_positive(columns[label], model)
            chance = np.where(predicted, scores, 1 - scores)
            readings = (chance, 1 - chance, scores, np.average(actual, weights=weights))
            turned, opposite, as_it_is, by_base_rate = (
                np.nansum(weights * (each - actual) ** 2) for each in readings
            )
            # Numbered classes may be numbered either way, and many a mark out of 100 is over 50.
            is_plain = is_named and (whole == 1 or "pred" in fold(name))
            is_confidence = (is_plain and turned < as_it_is) or min(turned, opposite) < min(
                as_it_is, by_base_rate
            )
        if is_confidence:
            raise InputError(
                f"{quoted(score)} is never below {whole / 2:g}, and seems to be the confidence in the "
                f"class that {quoted(name)} predicts. A confident no would then rank as high as a confident "
                f"yes. Give --predicted {quoted(name)} to correct for that, or --predicted none if it is an "
                "ordinary score.",
                option="predicted",
                column=score,
            )


def _class_of(text: str) -> bool | str:
    truth = truth_of(text)
    return label_key(text) if truth is None else truth


def _is_positive(texts: pl.Series, model: Model) -> Flags:
    return texts.is_in(list(predicting(texts.unique().to_list(), model.positive_class or ""))).to_numpy()
