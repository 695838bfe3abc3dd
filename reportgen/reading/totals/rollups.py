"""Totals in any order, as from SQL's ROLLUP and CUBE, where one name in a column means "all"."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from reportgen.reading.totals.sums import FoundTotals, SummableRows, combined
from reportgen.sample import Flags, Floats, Integers

_MOST_LARGEST, _SPLITS = 16, 3


def rollups(rows: SummableRows) -> Iterator[FoundTotals]:
    """That name is blank, a known word, or one of the largest row's."""
    if not rows.keys:
        return
    keys, sizes = np.column_stack(rows.keys), np.abs(rows.counts[:, : rows.measures]).sum(axis=1)
    unnamed, is_largest = np.column_stack(rows.unnamed), sizes == sizes.max()
    marked = unnamed.any(axis=0)

    def hold_half(says_all: Flags) -> bool:
        return bool(2.01 * (sizes @ says_all.any(axis=1)) >= sizes.sum())

    if unnamed[is_largest].any() and hold_half(unnamed):
        yield _by_names(rows, keys, unnamed, sizes)
        if not marked.all():  # another column may number the levels
            yield _by_names(rows, keys[:, marked], unnamed[:, marked], sizes)
    for top in np.flatnonzero(is_largest)[:_MOST_LARGEST]:
        is_same = keys == keys[top]
        for means_all in _subsets(np.ones(len(rows.keys), np.bool_)):
            if not hold_half(is_same[:, means_all]):
                continue
            under_top = is_same[:, ~means_all].all(axis=1) & ~is_same[:, means_all].any(axis=1)
            if rows.fit(np.array([top]), rows.counts[under_top].sum(axis=0)).all():
                yield (found := _by_names(rows, keys, is_same & means_all, sizes))
                if found.is_complete:
                    break


def blocks(rows: SummableRows) -> Iterator[FoundTotals]:
    """A block that adds up all the others as a whole, as "All" does with deciles of its own."""
    for codes, unnamed in zip(rows.keys, rows.unnamed, strict=True):
        inside = codes == np.bincount(codes, rows.sizes).argmax()
        is_half = np.allclose(2 * rows.counts[inside].sum(axis=0), rows.counts.sum(axis=0), 1e-12)
        # A stratified training split is half of the cases too, beside one or two others.
        if is_half and (unnamed[inside].all() or len(np.unique(codes)) > _SPLITS):
            yield FoundTotals(inside * max(int((~inside).sum() // inside.sum()), 1))


def _subsets(columns: Flags) -> list[Flags]:
    """Largest first, and never empty."""
    every = product(*([True, False] if each else [False] for each in columns))
    return list(map(np.array, sorted(every, key=sum, reverse=True)[:-1]))


def _by_names(rows: SummableRows, keys: Integers, says_all: Flags, sizes: Floats) -> FoundTotals:
    """A real NULL looks like a total. So rows are tried from the smallest up, and are data if they fail."""
    is_data, members = np.asarray(~says_all.any(axis=1)), np.zeros(len(rows), np.int64)
    covered, names = np.zeros_like(is_data), combined(list(keys.T), len(rows))
    for pattern in sorted(np.unique(says_all[~is_data], axis=0), key=sum):
        waiting = np.flatnonzero((says_all == pattern).all(axis=1))
        waiting, summed_over = waiting[np.argsort(sizes[waiting], kind="stable")], _subsets(pattern)
        for _ in range(len(summed_over) + 1):
            _, firsts, times = np.unique(names[waiting], return_index=True, return_counts=True)
            is_data[waiting[firsts[times > len(summed_over)]]] = True  # more than there can be totals
            places, waiting = waiting[firsts[times <= len(summed_over)]], np.delete(waiting, firsts)
            for columns in summed_over:
                if len(places):
                    codes = combined(list(keys.T[~columns]), len(rows))
                    fits = rows.fit(places, rows.sums_by(codes, is_data)[codes[places]])
                    members[places[fits]] = np.bincount(codes, is_data)[codes[places[fits]]]
                    covered |= np.isin(codes, codes[places[fits]]) & is_data
                    places = places[~fits]
            is_data[places] = True
    return FoundTotals(members, int((~covered & (members == 0)).sum()))
