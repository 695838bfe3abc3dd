"""Live words that name the best groups, or all the others."""

from collections.abc import Callable, Sequence

import numpy as np

from reportgen.formulas.cells import Cell, Column, Topic
from reportgen.formulas.expression import Constant, Expr, Stack
from reportgen.formulas.formats import TEXT
from reportgen.formulas.functions import above, greater, lesser, look_up, when
from reportgen.formulas.text import joined, numbered
from reportgen.workings.counts import NOBODY

_MOST_NAMED = 12
_ROOM = 600  # characters, which is about as much of a rule as anyone reads


class GroupNames:
    def __init__(self, ranked: Column, groups: Cell, rules: Sequence[str]) -> None:
        """`ranked` has the names best first, and the first `groups` of them have a probability."""
        self.ranked, self._groups = ranked, groups
        self._named = int(min(np.clip(_ROOM / np.median(list(map(len, rules))), 1, _MOST_NAMED), len(ranked)))
        self._best = self._lists("The best groups, named", lambda place: Constant(place + 1.0))
        self._worst = self._lists("The last groups, named", lambda place: greater(groups - place, 1))

    def _lists(self, title: str, position: Callable[[int], Expr]) -> Column:
        """One name, two names, and so on. Each list is a cell, so that the next can build on it."""
        topic, lists = Topic(title), list[Expr]()
        for place in range(self._named):
            name = look_up(self.ranked, position(place))
            lists.append(
                topic.cell(f"{place + 1} of them", joined(lists[-1], "; or ", name) if lists else name, TEXT)
            )
        return Topic("Lists of groups").column(title, Stack(lists), TEXT)

    def _naming(self, lists: Column, groups: Expr) -> Expr:
        unnamed = groups - self._named
        more = joined(numbered("; or ", unnamed), " more, as marked on Groups")
        named = joined(look_up(lists, greater(lesser(groups, self._named), 1)), when(unnamed > 0, more, ""))
        return when(groups > 0, named, NOBODY)

    def of_best(self, selected: Column) -> Expr:
        return self._naming(self._best, selected)

    def of_rest(self, selected: Column) -> Expr:
        return self._naming(self._worst, self._groups - selected)

    def added(self, selected: Column) -> Expr:
        """The group that each step adds, and how many come with it."""
        before = above(selected)
        others = selected - before - 1
        first = look_up(self.ranked, lesser(before + 1, len(self.ranked)))
        return when(
            others < 0, "", joined(first, when(others > 0, joined(numbered("; and ", others), " more"), ""))
        )
