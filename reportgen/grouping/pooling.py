"""Small and unseen combinations join their nearest relatives.

The columns are taken from the most informative down. Combinations that share their values so far are a
family. Each value of the next column with enough rows heads a family of its own, and the rest are pooled. A
pool that is still too small joins the group of its family whose measure is nearest to the family's.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.counting.folds import Sums
from reportgen.counting.group_counts import Measure, group_sizes, regrouped
from reportgen.counting.tally import NEGATIVES, POSITIVES

Key = tuple[str, ...]
Path = tuple[str, ...]  # the values of the first few columns, in the pooling's order


@dataclass(frozen=True)
class Pooling:
    """Records which combinations share a group.

    A group is known by its path, which is a whole combination, or the values that a pool has in common.
    """

    order: tuple[int, ...]  # of the columns
    kept: Mapping[Path, Sequence[str]]  # for each family, the values that head a family of their own
    catch_alls: Mapping[Path, Path]  # for each family, the group that takes the rest of it
    groups: Mapping[Path, Sequence[int]]  # the training combinations in each

    @classmethod
    def fit(cls, keys: Sequence[Key], sums: Sums, smallest: int, measure: Measure) -> "Pooling":
        information = [_information(values, sums, smallest, measure) for values in zip(*keys, strict=True)]
        order = tuple(sorted(range(len(information)), key=lambda at: -information[at]))
        rows = sums[POSITIVES] + sums[NEGATIVES]
        kept: dict[Path, Sequence[str]] = {}
        catch_alls: dict[Path, Path] = {}
        groups: dict[Path, list[int]] = {}

        def score(members: list[int]) -> float:
            together = {name: each[members].sum() for name, each in sums.items()}
            return float(np.nan_to_num(measure.score(together)))

        def sizes(parts: list[list[int]]) -> list[float]:
            members, part = np.concatenate(parts), np.repeat(np.arange(len(parts)), list(map(len, parts)))
            among = {name: each[members] for name, each in sums.items()}
            return list(group_sizes(regrouped(among, part, len(parts))))

        def settle(path: Path, members: list[int]) -> Iterator[Path]:
            """Split a family by its next column, pool what is too small, and yield the resulting groups."""
            if len(path) == len(order):
                groups[path] = members
                yield path
                return
            by_value = defaultdict(list)
            for member in members:
                by_value[keys[member][order[len(path)]]].append(member)
            large = zip(by_value, sizes(list(by_value.values())), strict=True)
            kept[path] = [value for value, size in large if size >= smallest]
            own = [group for value in kept[path] for group in settle((*path, value), by_value.pop(value))]
            rest = sorted(member for part in by_value.values() for member in part)
            if rest and (not path or not own or sizes([rest])[0] >= smallest):
                groups[path], catch_alls[path] = rest, path
                own.append(path)
            elif path:
                of_family = score(members)
                catch_alls[path] = min(own, key=lambda group: abs(score(groups[group]) - of_family))
                groups[catch_alls[path]] += rest
            yield from own

        list(settle((), np.flatnonzero(rows > 0).tolist()))
        return cls(order, kept, catch_alls, groups)

    def family_of(self, key: Key) -> Path:
        """Return the combination itself if it is a group, or else the smallest family that it belongs to."""
        path: Path = ()
        for column in self.order:
            if (longer := (*path, key[column])) not in self.kept and longer not in self.groups:
                break
            path = longer
        return path

    def group_of(self, key: Key) -> Path | None:
        """Return the group that takes this combination, or None if there is no pool for it."""
        path = self.family_of(key)
        return path if len(path) == len(key) else self.catch_alls.get(path)


def _information(values: Sequence[str], sums: Sums, smallest: int, measure: Measure) -> float:
    """Return how much a column says about the outcome, once its small values are pooled.

    That is about the log-likelihood that it gains, less one for each value.
    """
    codes = np.unique(np.array(values, object), return_inverse=True)[1]
    is_small = group_sizes(regrouped(sums, codes, 0)) < smallest
    by_value = regrouped(sums, np.where(is_small[codes], 0, codes + 1), 0)
    rows, everyone = by_value[POSITIVES] + by_value[NEGATIVES], regrouped(sums, codes * 0, 1)
    spread = np.nansum(rows * (measure.score(by_value) - measure.score(everyone)) ** 2) / rows.sum()
    variance = measure.variance(everyone)[0]
    return float((spread / variance / 2 if variance > 0 else 0) - np.count_nonzero(rows))
