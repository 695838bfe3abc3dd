"""Keeps young periods, whose outcomes are not all known yet, out of the results.

The first outcomes to come in are seldom typical: a default is known long before a good loan is.
"""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from reportgen.dataset import NEARLY_ALL, Categories, Dataset, Flags, Floats, LeftOut, Sample
from reportgen.errors import InputError, listed, quoted
from reportgen.options.settings import Settings
from reportgen.reading.role_columns import check_both_sides


def without_young_periods(data: Dataset, settings: Settings, sizes: Floats | None = None) -> Dataset:
    """Treat every row of a young period as still waiting for its outcome. Its scores are still checked.

    In an engine, `sizes` gives the number of rows that each entry of the sample stands for.
    """
    sample, origin = data.sample, data.origin
    if data.pending is None or sample.period is None or origin.young_periods:
        return data
    young = _young_periods(data, sample.period)
    is_young = is_in(sample.period, young)
    if not is_young.any():
        return data
    rows = int(is_young.sum() if sizes is None else sizes[is_young].sum())
    names = f"period {quoted(young[0])}"
    if len(young) > 1:
        names = f"periods {listed(young[:-1], most=5)} and {quoted(young[-1])}"
    why = f"too many outcomes are still missing in {names}"
    left_out = LeftOut(f"{why}, so even the known ones do not count towards the cutoff", rows)
    data = replace(
        data,
        origin=replace(
            origin,
            rows_used=origin.rows_used - rows,
            left_out=(*origin.left_out, left_out),
            young_periods=young,
        ),
        sample=sample.picked(lambda values: values[~is_young]),
        pending=_appended(data.pending, sample.picked(lambda values: values[is_young])),
    )
    try:
        check_both_sides(data, dict.fromkeys(settings.label, 0), settings)
    except InputError as error:
        raise InputError(
            f"{error.message} That is after rows were left out because {why}. Add those outcomes, or leave "
            "out --period to use the known ones anyway."
        ) from None
    return data


def is_in(period: Categories, names: tuple[str, ...]) -> Flags:
    """Return whether each row belongs to one of these periods."""
    return np.isin(period.codes, [code for code, name in enumerate(period.values) if name in names])


def _young_periods(data: Dataset, period: Categories) -> tuple[str, ...]:
    """Name the periods with under half the usual share of outcomes, or with gaps and only one class.

    The usual share is the median of the earlier periods that are not young, so later periods change nothing.
    """
    shares = {each.value: each.outcomes_in for each in data.origin.scoring if each.facet == "period"}
    young, usual = list[str](), list[float]()
    for name, share in shares.items():
        if not share:
            continue
        of_usual = share / np.median(usual or [shares.get(data.roles.reference_period or name) or share])
        if of_usual < 0.5 or (
            of_usual < NEARLY_ALL and _has_one_outcome(data.sample, is_in(period, (name,)))
        ):
            young.append(name)
        else:
            usual.append(share)
    return tuple(young)


def _has_one_outcome(sample: Sample, rows: Flags) -> bool:
    if sample.weight is not None:
        rows = rows & (sample.weight > 0)
    return all(positive[rows].all() or not positive[rows].any() for positive in sample.positive)


def _appended(first: Any, second: Any) -> Any:
    """Append the second sample's rows to each array that the first sample has."""
    if isinstance(first, np.ndarray):
        return np.concatenate((first, second))
    if is_dataclass(first) and not isinstance(first, type):
        names = (each.name for each in fields(first))
        return replace(
            first, **{name: _appended(getattr(first, name), getattr(second, name)) for name in names}
        )
    if isinstance(first, Mapping):
        return {name: _appended(each, second[name]) for name, each in first.items()}
    return tuple(map(_appended, first, second)) if isinstance(first, tuple) else first
