"""Makes a group of each combination of some columns' values or bands, and pools the small ones."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.counting.folds import Sums
from reportgen.counting.group_counts import POOLED, UNSEEN, Measure
from reportgen.grouping.banding import band_conditions, banded
from reportgen.grouping.conditions import Among, Between, Condition, Region, key_of
from reportgen.grouping.pooling import Key, Path, Pooling
from reportgen.grouping.slots import Edges
from reportgen.grouping.wording import ColumnWords, rule_of
from reportgen.sample import Categories, Column, Groups, Integers


def combine(columns: Mapping[str, Column], edges: Edges) -> Groups:
    """Return the combinations that occur in these columns, in order, and the combination of each row."""
    codes: Integers = np.zeros(1, np.intp)
    keys: list[Key] = [()]
    for name, column in columns.items():
        levels = column if isinstance(column, Categories) else banded(column.values, edges[name])
        width = len(levels.values)
        present, codes = np.unique(codes * width + levels.codes, return_inverse=True)
        keys = [(*keys[code // width], levels.values[code % width]) for code in present.tolist()]
    return Groups(codes, tuple(columns), tuple(keys))


@dataclass(frozen=True)
class Combinations:
    """Holds the groups of --group-by, and places rows in them."""

    columns: tuple[str, ...]
    edges: Edges  # of the banded columns
    known: Sequence[Key]  # the combinations that some row has, in training or not
    pooling: Pooling | None

    @classmethod
    def fit(
        cls, cells: Groups, edges: Edges, sums: Sums, smallest: int | None, measure: Measure
    ) -> "Combinations":
        """Fit the groups. `sums` holds the training counts for each of the keys in `cells`."""
        return cls(
            cells.columns,
            edges,
            cells.keys,
            Pooling.fit(cells.keys, sums, smallest, measure) if smallest else None,
        )

    def __len__(self) -> int:
        return len(self._places)

    def _path_of(self, key: Key) -> Path:
        """Return the path of a combination's group. One that no pool takes is a group by itself."""
        if self.pooling is None:
            return key
        group = self.pooling.group_of(key)
        return tuple(key[column] for column in self.pooling.order) if group is None else group

    @cached_property
    def _places(self) -> dict[Path, int]:
        """Number the groups: first the whole combinations in their natural order, and then the pools."""
        paths = sorted(dict.fromkeys(map(self._path_of, self.known)), key=len, reverse=True)
        return {path: place for place, path in enumerate(paths)}

    def place_keys(self, keys: Sequence[Key]) -> Integers:
        return np.array([self._places.get(self._path_of(key), UNSEEN) for key in keys], np.int32)

    def place(self, columns: Mapping[str, Column], rows: int) -> Integers:
        cells = combine({name: columns[name] for name in self.columns}, self.edges)
        respelt = []
        for ours, theirs in zip(zip(*self.known, strict=True), zip(*cells.keys, strict=True), strict=False):
            by_key = {key_of(value): value for value in set(ours)}
            as_ours = {value: by_key.get(key_of(value), value) for value in set(theirs)}
            respelt.append([as_ours[value] for value in theirs])
        return self.place_keys(list(zip(*respelt, strict=True)))[cells.codes]

    def described(self, words: Mapping[str, ColumnWords]) -> Iterator[tuple[Key, str, list[Region]]]:
        """Yield each group's values, its rule in words, and the regions that it covers."""
        pooling = self.pooling
        inherited: dict[Path, list[Path]] = defaultdict(list)
        for family, catch_all in pooling.catch_alls.items() if pooling else ():
            inherited[catch_all] += [family] if family != catch_all else []
        for path in self._places:
            values = dict.fromkeys(range(len(self.columns)), POOLED) | dict(
                zip(self._order, path, strict=False)
            )
            rules, regions = [self._rule(path, words)], list(self._regions(path))
            for family in inherited[path]:
                regions += self._regions(family)
                if pooling and any(
                    pooling.family_of(self.known[at]) == family for at in pooling.groups[path]
                ):
                    rules.append(self._rule(family, words))
                    if values[column := self._order[len(family)]] != POOLED:
                        values[column] += f" + {POOLED}"
            yield tuple(values.values()), "; or ".join(rules), regions

    @property
    def _order(self) -> Sequence[int]:
        return self.pooling.order if self.pooling else range(len(self.columns))

    @cached_property
    def _bands(self) -> dict[str, Mapping[str, Between]]:
        return {name: band_conditions(name, edges) for name, edges in self.edges.items()}

    def _shared_conditions(self, path: Path) -> Region:
        """Return the conditions that every row of this path meets."""
        conditions: list[Condition] = []
        for column, value in sorted(zip(self._order, path, strict=False)):
            name = self.columns[column]
            bands = self._bands.get(name)
            conditions.append(bands[value] if bands else Among(name, frozenset({key_of(value)})))
        return tuple(conditions)

    def _pooled_column(self, path: Path) -> tuple[str, Sequence[str]] | None:
        """Return the column in which a pool holds "any other value", and the values that it leaves out."""
        kept = self.pooling.kept.get(path) if self.pooling else None
        return (self.columns[self._order[len(path)]], kept) if kept else None

    def _regions(self, path: Path) -> Iterator[Region]:
        shared, parted = self._shared_conditions(path), self._pooled_column(path)
        if parted is None:
            yield shared
            return
        name, kept = parted
        if name in self._bands:
            yield from ((*shared, band) for value, band in self._bands[name].items() if value not in kept)
        else:
            yield (*shared, Among(name, frozenset(map(key_of, kept)), negated=True))

    def _rule(self, path: Path, words: Mapping[str, ColumnWords]) -> str:
        shared, parted = rule_of(self._shared_conditions(path), words), self._pooled_column(path)
        if parted is None:
            return shared
        return f"{shared} and {parted[0]} is any other value" if path else f"{parted[0]} is any other value"
