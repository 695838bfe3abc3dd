"""Counts the outcomes in the bands of each column, to show what that column says by itself."""

from collections.abc import Sequence

import numpy as np

from reportgen.counting.folds import Sums
from reportgen.counting.group_counts import Driver, Measure, group_sizes, group_sums, regrouped
from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.grouping.banding import band_conditions
from reportgen.grouping.slots import RARE, NumberSlots
from reportgen.grouping.wording import NumberWords
from reportgen.reading.roles.identifiers import has_email
from reportgen.reading.values.spelling import EMPTY
from reportgen.sample import Categories, Floats, Sample

MOST_CATEGORIES = 15
OTHERS = "(all others)"


def driver_of_numbers(
    name: str, values: Floats, rows: Sample, edges: Sequence[float], words: NumberWords, *, used: bool
) -> Driver:
    """Count the outcomes in each band of a column of numbers or dates."""
    *bands, _ = band_conditions(name, edges).values()
    slots = NumberSlots(name, np.array(edges), np.zeros(len(edges)))
    sums = group_sums(rows, slots.of(values), len(slots))
    names = [EMPTY, *map(words.value, bands)]
    return _driver(name, names, sums, [*range(1, len(names)), 0], used)


def driver_of_categories(
    name: str, column: Categories, sums: Sums, measure: Measure, *, used: bool, keep_order: bool = False
) -> Driver:
    """Count the outcomes by category, from `sums` that have an entry for each code in the column.

    Unless `keep_order` is set, the categories are ranked by the measure, and the rare ones are put together.
    """
    sums, names = regrouped(sums, column.codes, len(column.values)), [*column.values, OTHERS]
    if keep_order:
        return _driver(name, names, sums, range(len(column.values)), used)
    sizes = group_sizes(sums)
    is_kept = (np.argsort(np.argsort(-sizes, kind="stable")) < MOST_CATEGORIES) & (sizes >= RARE)
    is_kept |= np.array(column.values, object) == EMPTY
    others = np.flatnonzero(~is_kept & (sizes > 0))
    if len(others) == 1 and not has_email(names[others[0]]):  # one category alone can keep its name
        is_kept[others] = True
    sums = regrouped(sums, np.where(is_kept, np.arange(len(sizes)), len(sizes)), len(names))
    score = measure.score(sums)
    return _driver(name, names, sums, [*np.argsort(-score[:-1], kind="stable"), len(sizes)], used)


def _driver(name: str, names: Sequence[str], sums: Sums, order: Sequence[int], used: bool) -> Driver:
    filled = [band for band in order if sums[POSITIVES][band] + sums[NEGATIVES][band] > 0]
    of_bands = {measure: each[filled] for measure, each in sums.items()}
    return Driver(name, tuple(names[band] for band in filled), of_bands, used)
