"""Rows that must stay in one fold: those of one id, and copies of one row.

If such rows were on both sides of a fold, a search could recognise them instead of learning anything, and
pure noise would seem to hold up on new rows. A set of related rows is called a cluster.
"""

from collections.abc import Iterable

import numpy as np

from reportgen.counting.folds import FOLDS, cluster_folds
from reportgen.counting.group_counts import Measure
from reportgen.grouping.cases import responded, row_hashes, weights_of
from reportgen.grouping.slots import RARE
from reportgen.sample import Categories, Column, Flags, Floats, Integers, Sample

_FEWEST_CLUSTERS = 30
_MANY_COMBINATIONS = 200  # with so many, a few dozen groups cannot depend on any one of them
_LARGEST_SHARE = 0.1  # of the rows; a larger cluster would fill half of a fold
_MOST_DISAGREEING = 0.1  # of the repeated rows; copies agree about the outcome


def find_clusters(cases: Sample, identifiers: Iterable[Column]) -> Integers | None:
    """Return each case's cluster, or None if no cases are related.

    The column of --id decides if there is one, then a column of identifiers that repeat, then equal rows.
    """
    if cases.cluster is not None:
        return cases.cluster
    by_identifier = [each for column in identifiers if (each := _clusters_of_identifier(column)) is not None]
    return min(by_identifier, key=np.max) if by_identifier else _clusters_of_copies(cases)


def _clusters_of_identifier(column: Column) -> Integers | None:
    """Return a cluster for each value, or None unless most rows share their value with another."""
    if isinstance(column, Categories):
        values = np.where(column.codes == column.empty, np.nan, column.codes)
    else:
        values = column.values
    _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    together = ~np.isnan(values) & (sizes[codes] > 1) & (sizes[codes] <= _LARGEST_SHARE * len(codes))
    return _numbered(codes, together) if together.mean() > 0.5 else None


def _clusters_of_copies(cases: Sample) -> Integers | None:
    """Return a cluster for each set of rows that are equal in every column.

    Coarse columns, such as region and sex, make equal rows by nature, and each combination has a rate of its
    own to learn. Such rows are not copies. They show that by having different outcomes.
    """
    hashes = row_hashes(cases)
    _, first, codes, sizes = np.unique(hashes, return_index=True, return_inverse=True, return_counts=True)
    if not _FEWEST_CLUSTERS <= len(sizes) < len(codes):
        return None
    outcome = responded(cases) * 1.0
    if not cases.positive and cases.amount is not None:
        outcome = (cases.amount / weights_of(cases)).astype(np.float32).astype(float)
    disagreeing = sizes[np.bincount(codes, outcome != outcome[first][codes]) > 0].sum()
    if disagreeing <= _MOST_DISAGREEING * sizes[sizes > 1].sum():
        return _numbered(codes, sizes[codes] <= _LARGEST_SHARE * len(codes))
    # Copies may still hide among rows that are equal by chance, and keeping a few rows together costs little.
    return _numbered(codes, sizes[codes] < RARE) if len(sizes) >= _MANY_COMBINATIONS else None


def _numbered(codes: Integers, together: Flags) -> Integers:
    """Number the clusters from 0. A row that is not flagged `together` is a cluster by itself."""
    apart = len(codes) + np.arange(len(codes))
    return np.unique(np.where(together, codes, apart), return_inverse=True)[1]


def deal_cases(cases: Sample, measure: Measure) -> Integers | None:
    """Return each case's fold, or None if there are too few cases or clusters to give every fold some.

    A rate needs both classes in every fold. Cases without clusters must be shuffled, positives first.
    """
    positive = responded(cases)
    codes = np.arange(len(positive))
    if cases.cluster is not None:
        codes = np.unique(cases.cluster, return_inverse=True)[1]
    positives, negatives = (np.bincount(codes, flags).astype(float) for flags in (positive, ~positive))
    needed = (positives + negatives,) if measure.of_amount else (positives, negatives)
    if min(map(np.count_nonzero, needed)) < FOLDS:
        return None
    return codes % FOLDS if cases.cluster is None else cluster_folds(positives, negatives)[codes]


def design_effect(outcome: Floats, weight: Floats, squares: Floats, cluster: Integers) -> float:
    """Return how many times larger the variance of a mean outcome is than if the rows were independent.

    It is about 12 where each customer has 12 rows with one outcome, and never below 1.
    """
    surprise = outcome - np.average(outcome, weights=weight)
    independent = (surprise**2 * squares).sum()
    by_cluster = np.bincount(np.unique(cluster, return_inverse=True)[1], surprise * weight)
    return max(float(np.square(by_cluster).sum() / (independent or 1)), 1.0)
