"""This module names the groups that each step of the ranking selects."""

import numpy as np

from reportgen.sample import Floats
from reportgen.workings.grouped.chain import GroupTable
from reportgen.workings.ranking import RankedGroups

MOST_NAMED = 12
ROOM = 600  # characters, which is about as much of a rule as anyone reads


def groups_selected(chain: GroupTable, thresholds: Floats) -> list[int]:
    """Count the groups that each threshold selects. A spare row selects them all."""
    descending = chain.probability.value[chain.in_rank_order][: int(chain.ranked_groups.value)]
    return list(np.searchsorted(-descending, -thresholds, side="right").tolist())


def rules_in_words(chain: GroupTable, thresholds: Floats, of_the_rest: bool) -> list[str]:
    """Name the groups that each threshold selects, best first, or else all the others, last first."""
    names = chain.name.value[chain.in_rank_order][: int(chain.ranked_groups.value)].tolist()
    most = int(np.clip(ROOM / np.median(list(map(len, names))), 1, MOST_NAMED))
    first = (names[::-1] if of_the_rest else names)[:most]

    def naming(count: int) -> str:
        more = f"; or {count - most} more, as listed under Groups" if count > most else ""
        return "; or ".join(first[:count]) + more if count else "nobody"

    return [
        naming(len(names) - count if of_the_rest else count) for count in groups_selected(chain, thresholds)
    ]


def groups_added(chain: RankedGroups, thresholds: Floats) -> list[str]:
    """Name the group that each threshold adds, and say how many come with it."""
    assert isinstance(chain, GroupTable)
    names, counts = chain.name.value[chain.in_rank_order], groups_selected(chain, thresholds)
    return [
        ""
        if count == before
        else names[before] + (f"; and {count - before - 1} more" if count > before + 1 else "")
        for before, count in zip([0, *counts], counts, strict=False)
    ]
