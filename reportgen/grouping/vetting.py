"""Which columns a search must not use, and why."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from reportgen.grouping.cases import cases_per_row
from reportgen.grouping.slots import Edges, Slotted
from reportgen.grouping.splitting import slot_orders
from reportgen.grouping.tree import Tree
from reportgen.reading.roles.identifiers import identifies_people
from reportgen.reading.roles.profiles import has_identifier_name
from reportgen.sample import Categories, Column, Dates, Flags, Floats, Integers, Sample, SetAside

CONSTANT = "every row has the same value"
IDENTIFIER = "it looks like an identifier"
FREE_TEXT = "it looks like free text"
GIVES_AWAY = "it gives the outcome away, so it was probably recorded afterwards"

_ENOUGH = 20  # cases, to tell anything about a column
_WORDS_OF_TEXT = 3
_NEARLY_PARTS = 0.95  # the share of positives less the share of negatives, on one side of one cut
_SUSPICIOUS_CASES, _SUSPICIOUS_RATE = 100, 0.99
_HIGH_BASE_RATE = 0.75  # above this, a group that is all positive is no surprise


def unfit_columns(cases: Sample, rows: Integers, edges: Edges, population: float) -> Iterator[SetAside]:
    """Yield the columns to set aside, judged on these rows of the cases, which stand for a `population`."""
    slotted = Slotted.of(cases, rows, edges)
    positive = slotted.positive
    weight = np.ones(len(cases.positive[0])) if cases.weight is None else cases.weight
    scale = np.bincount(cases.positive[0], weight, 2) / np.bincount(positive, weight[rows], 2).clip(1e-300)
    weight = weight[rows] * scale[positive * 1]
    for (name, column), parts in zip(cases.columns.items(), _part_the_classes(slotted), strict=True):
        values = (column.codes if isinstance(column, Categories) else column.values).take(rows).astype(float)
        is_personal = identifies_people(name, column)
        reason = IDENTIFIER if is_personal else _says_nothing(name, column, values, population)
        if reason is None and (parts or _marks_positives(column, values, positive, weight)):
            reason = GIVES_AWAY
        if reason is not None:
            yield SetAside(name, reason)


def _says_nothing(name: str, column: Column, values: Floats, population: float) -> str | None:
    is_empty = values == column.empty if isinstance(column, Categories) else np.isnan(values)
    filled = np.sort(values[~is_empty])
    distinct = filled[np.append(True, filled[1:] > filled[:-1])[: len(filled)]]
    if len(distinct) + is_empty.any() <= 1:
        return CONSTANT
    if len(filled) < _ENOUGH or isinstance(column, Dates):
        return None
    is_named = has_identifier_name(name) and len(distinct) > max(100, len(filled) / 30)
    if isinstance(column, Categories):
        words = np.mean(
            [len(column.values[int(code)].split()) for code in distinct[:: len(distinct) // 99 + 1]]
        )
        if words >= _WORDS_OF_TEXT and len(distinct) > max(_ENOUGH, len(filled) / 5):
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


def _part_the_classes(cases: Slotted) -> Flags:
    """The columns in which one cut parts nearly all the positives from nearly all the negatives."""
    parts = np.zeros(len(cases.columns), np.bool_)
    if min(np.count_nonzero(cases.positive), np.count_nonzero(~cases.positive)) >= _ENOUGH / 2:
        positives, totals = cases.class_sums()
        orders, columns = slot_orders(positives, totals, cases.is_ordered)
        running = np.array([positives, totals - positives])[:, columns[:, None], orders].cumsum(axis=2)
        shares = running / running[..., -1:]
        parts[columns[np.abs(shares[0] - shares[1]).max(axis=1) >= _NEARLY_PARTS]] = True
    return parts


def _marks_positives(column: Column, values: Floats, positive: Flags, weight: Floats) -> bool:
    """Whether nearly all the negatives have the same nothing, and whoever has anything else is a positive."""
    if isinstance(column, Categories):
        marked = values != np.bincount(values[~positive].astype(np.intp), minlength=1).argmax()
    else:
        marked = ~np.isnan(values) & (values != 0)
    (unmarked_negatives, negatives), (unmarked_positives, positives) = np.bincount(
        positive * 2 + marked, weight, 4
    ).reshape(2, 2)
    by_luck = np.count_nonzero(marked) * np.mean(~positive)  # negatives, if the column said nothing
    return bool(
        by_luck >= _ENOUGH / 2
        and positives >= 0.1 * (positives + unmarked_positives)
        and negatives <= 0.01 * min(positives, unmarked_negatives)
    )


def all_positive_parts(training: Sample, tree: Tree) -> dict[tuple[str, ...], int]:
    """Find large groups in which nearly every case is positive, and return their cases by columns to blame.

    Such a group often comes from a column that was only filled in after the outcome. One column is blamed
    where it picks out most of a group by itself, and otherwise all the columns of the group's rule.
    """
    positive, cases = training.positive[0], cases_per_row(training)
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
