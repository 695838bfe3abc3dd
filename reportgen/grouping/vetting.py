"""Finds the columns that a search must not use, and the groups that look too good to be true."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from reportgen.grouping.cases import cases_per_row, responded
from reportgen.grouping.slots import Slotted
from reportgen.grouping.splitting import slot_orders
from reportgen.grouping.tree import Tree
from reportgen.reading.roles.identifiers import identifies_people
from reportgen.reading.roles.profiles import has_identifier_name
from reportgen.sample import Categories, Column, Dates, Flags, Floats, Sample, SetAside

CONSTANT = "every row has the same value"
IDENTIFIER = "it looks like an identifier"
FREE_TEXT = "it looks like free text"
GIVES_AWAY = "it gives the outcome away, so it was probably recorded afterwards"

_FEWEST_CASES = 20  # cases, to tell anything about a column
_WORDS_OF_TEXT = 3
_NEARLY_SEPARATES = 0.95  # the share of positives less the share of negatives, on one side of one cut
_SUSPICIOUS_CASES, _SUSPICIOUS_RATE = 100, 0.99
_HIGH_BASE_RATE = 0.75  # above this, a group that is all positive is no surprise


def unfit_columns(cases: Sample, slotted: Slotted, population: float) -> Iterator[SetAside]:
    """Yield the columns to set aside, judged on cases that stand for a `population`."""
    rows = slotted.searched_rows()
    positive, weight = slotted.positive[rows], slotted.weights_for_all(rows)
    separates = _separate_the_classes(slotted.for_fitting(is_rate=True))
    for (name, column), parts in zip(cases.columns.items(), separates, strict=True):
        values = (column.codes if isinstance(column, Categories) else column.values).take(rows).astype(float)
        is_personal = identifies_people(name, column)
        reason = IDENTIFIER if is_personal else _why_uninformative(name, column, values, population)
        if reason is None and (parts or _is_filled_for_positives_only(column, values, positive, weight)):
            reason = GIVES_AWAY
        if reason is not None:
            yield SetAside(name, reason)


def _why_uninformative(name: str, column: Column, values: Floats, population: float) -> str | None:
    """Return why a column cannot say anything about new rows, or None if it can."""
    is_empty = values == column.empty if isinstance(column, Categories) else np.isnan(values)
    filled = np.sort(values[~is_empty])
    distinct = filled[np.append(True, filled[1:] > filled[:-1])[: len(filled)]]
    if len(distinct) + is_empty.any() <= 1:
        return CONSTANT
    if len(filled) < _FEWEST_CASES or isinstance(column, Dates):
        return None
    is_named = has_identifier_name(name) and len(distinct) > max(100, len(filled) / 30)
    if isinstance(column, Categories):
        words = np.mean(
            [len(column.values[int(code)].split()) for code in distinct[:: len(distinct) // 99 + 1]]
        )
        if words >= _WORDS_OF_TEXT and len(distinct) > max(_FEWEST_CASES, len(filled) / 5):
            return FREE_TEXT
        return IDENTIFIER if is_named or len(distinct) > len(filled) / 2 else None
    if (distinct > np.floor(distinct)).any():
        return None
    # Sums of money can all differ too, but they are not packed together, nor all of one great length.
    is_packed = distinct[-1] - distinct[0] < 3 * population
    is_long = distinct[0] >= 1e7 and distinct[-1] < 10 * distinct[0]
    all_differ = len(distinct) > 0.98 * len(filled)
    return (
        IDENTIFIER
        if is_named or (all_differ and (is_packed or is_long or has_identifier_name(name)))
        else None
    )


def _separate_the_classes(cases: Slotted) -> Flags:
    """Flag the columns in which one cut separates nearly all positives from nearly all negatives."""
    parts = np.zeros(len(cases.columns), np.bool_)
    if min(np.count_nonzero(cases.positive), np.count_nonzero(~cases.positive)) >= _FEWEST_CASES / 2:
        positives, totals = cases.outcome_sums()
        orders, columns = slot_orders(positives, totals, cases.is_ordered)
        running = np.array([positives, totals - positives])[:, columns[:, None], orders].cumsum(axis=2)
        shares = running / running[..., -1:]
        parts[columns[np.abs(shares[0] - shares[1]).max(axis=1) >= _NEARLY_SEPARATES]] = True
    return parts


def _is_filled_for_positives_only(column: Column, values: Floats, positive: Flags, weight: Floats) -> bool:
    """Return whether the column is filled in for positives only.

    Nearly all negatives then have 0, an empty cell or one usual category, and nearly every other row is
    positive.
    """
    if isinstance(column, Categories):
        marked = values != np.bincount(values[~positive].astype(np.intp), minlength=1).argmax()
    else:
        marked = ~np.isnan(values) & (values != 0)
    (unmarked_negatives, negatives), (unmarked_positives, positives) = np.bincount(
        positive * 2 + marked, weight, 4
    ).reshape(2, 2)
    by_luck = np.count_nonzero(marked) * np.mean(~positive)  # negatives, if the column said nothing
    return bool(
        by_luck >= _FEWEST_CASES / 2
        and positives >= 0.1 * (positives + unmarked_positives)
        and negatives <= 0.01 * min(positives, unmarked_negatives)
    )


def all_positive_parts(training: Sample, tree: Tree) -> dict[tuple[str, ...], int]:
    """Find large groups in which nearly every case is positive, and return their cases by columns to blame.

    Such a group often comes from a column that was only filled in after the outcome. One column is blamed
    where it picks out most of a group by itself, and otherwise all the columns of the group's rule.
    """
    positive, cases = responded(training), cases_per_row(training)
    if np.average(positive, weights=cases) > _HIGH_BASE_RATE:
        return {}
    places = tree.place(training.columns, len(cases))
    sizes, positives = (np.bincount(places, each, len(tree)) for each in (cases, cases * positive))
    found: Counter[tuple[str, ...]] = Counter()
    for place in np.flatnonzero(2 * positives > sizes):
        names, members = tuple(each.column for each in tree.regions[place]), places == place
        for name in names:
            alone = _without_negatives(training.columns[name], positive)
            if cases[alone].sum() >= _SUSPICIOUS_CASES and 2 * cases[alone & members].sum() > sizes[place]:
                found[name,] = round(cases[alone].sum())
                break
        else:
            if sizes[place] >= _SUSPICIOUS_CASES and positives[place] >= _SUSPICIOUS_RATE * sizes[place]:
                found[names] += round(sizes[place])
    return found


def _without_negatives(column: Column, positive: Flags) -> Flags:
    """Flag the rows whose category no negative has, or whose number lies beyond those of all negatives."""
    if isinstance(column, Categories):
        return ~np.isin(column.codes, column.codes[~positive])
    values, of_negatives = column.values, column.values[~positive]
    is_within = (values >= np.fmin.reduce(of_negatives)) & (values <= np.fmax.reduce(of_negatives))
    return np.asarray(~is_within & ~(np.isnan(values) & np.isnan(of_negatives).any()))
