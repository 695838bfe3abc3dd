"""Turns numbers into bands, grades and confidences into scores, and rates into counts.

This happens before any column is given its role.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from reportgen.errors import InputError, listed, quoted
from reportgen.reading.cells import Cells
from reportgen.reading.roles.labels import label_key, truth_of
from reportgen.reading.roles.references import find_value
from reportgen.reading.values.numbers import NumberColumn, float32_twins
from reportgen.reading.values.rows import RowFilter
from reportgen.reading.values.spelling import fold, is_missing, merge_spellings, text_of, tidy
from reportgen.reading.values.texts import TextColumn, code_type
from reportgen.reading.wishes import (
    Banding,
    Confidence,
    CountFromRate,
    Derivation,
    Float32Matching,
    Grading,
    NamedBands,
)
from reportgen.sample import Floats

_PERCENT = re.compile(r"%|pct|per ?cent|prozent|procent")
_FEWEST_POSITIVES = 10


def derive(cells: Cells, derivations: Sequence[Derivation]) -> Cells:
    texts, numbers, rows = dict(cells.texts), dict(cells.numbers), cells.rows
    for each in derivations:
        match each:
            case Banding(column):
                texts[column] = _cut_into_bands(numbers[column], each, rows)
            case Grading(column, order):
                numbers[column] = _scores_from_grades(texts[column], order, rows)
            case Confidence(column, predicted, positive):
                numbers[column] = _confidence_in_positive_class(
                    numbers[column], texts[predicted], positive, rows
                )
            case CountFromRate(column, total, unit):
                numbers[column] = _counts_from_rates(numbers[column], numbers[total].values, unit, rows)
            case Float32Matching(column, typed) if column in numbers:
                numbers[column] = replace(
                    numbers[column], values=_match_float32(numbers[column].values, typed)
                )
    return replace(cells, texts=texts, numbers=numbers)


def _match_float32(values: Floats, typed: Sequence[float]) -> Floats:
    """Replace each float32 that prints as one of the typed numbers with that number."""
    twins = float32_twins(typed)
    places = np.flatnonzero(np.isin(values, list(twins)))
    if len(places):
        singles, numbers = np.array(sorted(twins.items())).T
        values = values.copy()
        values[places] = numbers[np.searchsorted(singles, values[places])]
    return values


def _counts_from_rates(
    rates: NumberColumn, totals: Floats, unit: str | None, rows: RowFilter
) -> NumberColumn:
    positives = shares(rates, rows) * totals
    if rows.first(rates.values > 1) is None and not rates.texts.str.contains("%").any():
        # A share with all its digits gives whole positives, and so speaks for itself.
        is_exact = rows.first(np.abs(positives - np.rint(positives)) > 1e-6) is None
        is_plain = is_exact and rows.first(rates.values != rates.values.round(4)) is not None
        could_be_percent = np.nansum(positives, where=rows.in_use) >= 100 * _FEWEST_POSITIVES
        if unit is None and _PERCENT.search(fold(rates.name)) and could_be_percent and not is_plain:
            raise InputError(
                f"The column {quoted(rates.name)} has a name that suggests percentages, but no value above "
                "1. Give "
                "--rate-unit percent if 0.5 means 0.5%, or --rate-unit share if it means a half.",
                option="rate_unit",
                column=rates.name,
            )
        positives = positives / (100 if unit == "percent" else 1)
    elif unit == "share" and (place := rows.first(rates.values > 1)) is not None:
        raise rows.error(
            place, rates.name, "a share cannot be above 1. Give --rate-unit percent.", option="rate_unit"
        )
    return NumberColumn(rates.name, np.rint(positives))


def shares(column: NumberColumn, rows: RowFilter) -> Floats:
    """Return the column as shares from 0 to 1. If any value is above 1, the column is in per cent."""
    impossible = (column.values < 0) | (column.values > 100)
    if (place := rows.first_to_refuse(impossible)) is not None:
        raise rows.error(
            place, column.name, f"{text_of(float(column.values[place]))} is not between 0 and 100%."
        )
    values = np.where(impossible, np.nan, column.values)
    return values if rows.first(values > 1) is None else values / 100


def unprefixed(text: str) -> str:
    """Remove the prefix from LABEL_0 and LABEL_1, which is how some tools write their classes."""
    return re.sub(r"(?i)^\s*(label|class)[_ ]?(?=[01]\s*$)", "", text)


def predicting(texts: Collection[str], positive: str) -> set[str]:
    """Return the texts that stand for the positive class. If the classes are only numbered, that is 1."""
    named = {
        text for text in texts if find_value([text], positive) or find_value([unprefixed(text)], positive)
    }
    if named or truth_of(positive) is not None:
        return named
    return {text for text in texts if truth_of(unprefixed(text))}


def _confidence_in_positive_class(
    column: NumberColumn, predicted: TextColumn, positive: str | None, rows: RowFilter
) -> NumberColumn:
    wanted = "1" if positive is None else positive
    found = {
        text: count
        for text, count in predicted.found(rows.with_label(rows.in_use)).items()
        if not is_missing(text)
    }
    chosen = predicting(found, wanted)
    by_truth = truth_of(wanted) is not None
    others = {
        truth_of(each) if by_truth else label_key(each) for each in map(unprefixed, found.keys() - chosen)
    }
    if len(others) > 1 or None in others:
        raise InputError(
            f"--predicted needs the positive class {quoted(wanted)} and one other, but "
            f"{quoted(predicted.name)} holds {listed(merge_spellings(found)[0])}. With more classes, give "
            "--class-scores.",
            option="predicted",
            column=predicted.name,
        )
    confidence = shares(column, rows)
    # Rounded, so that the opposite of 0.9 is the 0.1 that a person would type.
    values = np.where(predicted.among(chosen), confidence, np.round(1 - confidence, 15))
    return NumberColumn(column.name, np.where(predicted.where(is_missing), np.nan, values))


def _cut_into_bands(column: NumberColumn, banding: Banding, rows: RowFilter) -> TextColumn:
    empty, bands = np.isnan(column.without(banding.missing_codes).values), banding.bands
    if not isinstance(bands, NamedBands):
        bands = bands(column.values[rows.in_use & ~empty])
    values = _match_float32(column.values, bands.edges)
    codes = np.where(empty, len(bands.names), np.searchsorted(bands.edges, values, side="right"))
    texts = [*bands.names, ""]
    for code in banding.missing_codes:
        codes[column.values == code] = len(texts)
        texts.append(text_of(code))
    return TextColumn(column.name, codes.astype(code_type(len(texts))), texts, is_ordered=True)


def _scores_from_grades(column: TextColumn, order: Sequence[str], rows: RowFilter) -> NumberColumn:
    """Turn grades into scores. Case is ignored, unless the order has grades such as both AA and Aa."""
    form = fold if len(set(map(fold, order))) == len(order) else tidy
    scores = {form(grade): float(len(order) - place) for place, grade in enumerate(order)}
    unknown = column.where(lambda text: form(text) not in scores and not is_missing(text))
    if (place := rows.first_to_refuse(unknown)) is not None:
        problem = (
            f"{quoted(column.text_at(place))} is not among the grades {listed(order)}. Add it to --order."
        )
        raise rows.error(place, column.name, problem, option="order")
    values = np.array([scores.get(form(text), np.nan) for text in column.texts])
    return NumberColumn(column.name, values[column.codes])
