"""Random summary tables whose true number of cases is known."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations, count

import numpy as np

from reportgen.errors import InputError
from tests.reading.support import read

WORDS = ("Total", "Eindtotaal", "Yhteensä", "Toplam", "Σύνολο", "zzz", "")


@dataclass
class Summary:
    rows: list  # of (names, positives, cases), where a heading has no counts
    leaves: list  # the same, of the rows that are data
    is_long: bool  # a row for each label with a count, in place of two columns of counts
    columns_used: int
    further: str = ""  # a column that says nothing: "number" or "constant"

    @property
    def groups(self):
        """The true cases of each."""
        sums = Counter()
        for keys, _, cases in self.leaves:
            sums[keys[-self.columns_used :]] += cases
        return sorted(sums.values())

    def read(self, **options):
        names = [f"k{place}" for place in range(len(self.rows[0][0]))]
        rows = [
            (row if self.further == "number" else "x", *keys, p, n)
            for row, (keys, p, n) in enumerate(self.rows)
        ]
        options |= {"positives": "p", "total": "n"}
        if self.is_long:
            rows = [(*keys, y, n) for *keys, p, cases in rows for y, n in ((1, p), (0, cases - p))]
            options |= {"positives": None, "total": None, "label": "p", "count": "n"}
        table = dict(zip(["further", *names, "p", "n"], map(list, zip(*rows, strict=True)), strict=True))
        table = {name: cells for name, cells in table.items() if self.further or name != "further"}
        sample = read(table, group_by=names[-self.columns_used :], **options).sample
        return sorted(np.bincount(sample.groups.codes, sample.weight).tolist())


def outcome(summary):
    """What a user gets who answers each question truthfully. A "missed" table raised none."""
    has_totals = sum(cases or 0 for *_, cases in summary.rows) != sum(summary.groups)
    has_nulls = any("" in keys for keys, *_ in summary.leaves)
    answers = {"totals": "drop" if has_totals else "keep", "blank_labels": "keep" if has_nulls else "fill"}
    given = {}
    while True:
        try:
            groups = summary.read(**given)
        except InputError as error:
            if error.option in given or error.option not in answers:
                return "refused"
            given[error.option] = answers[error.option]
        else:
            if groups != summary.groups:
                return "wrong" if "totals" in given else "missed"
            return "asked" if "totals" in given else "right"


def _leaves(generator, depth, largest):
    paths, serial = [()], count()
    is_crossed = generator.random() < 0.5
    for level in range(depth):
        paths = [
            (*path, f"{'abc'[level]}{child if is_crossed else next(serial)}")
            for path in paths
            for child in range(generator.integers(1 if level else 2, 6))
        ]
    cases = generator.integers(2, largest + 1, len(paths))
    positives = generator.binomial(cases, generator.uniform(0.02, 0.5, len(paths)))
    positives[0] = max(min(positives[0], cases[0] - 1), 1)
    return [(path, int(p), int(n)) for path, p, n in zip(paths, positives, cases, strict=True)]


def _summary(generator, rows, leaves):
    columns = generator.integers(1, len(rows[0][0]) + 1)
    is_long = generator.random() < 0.3 and all(cases is not None for *_, cases in rows)
    return Summary(rows, leaves, is_long, int(columns), str(generator.choice(["", "", "number", "constant"])))


def _sums(leaves):
    return sum(leaf[1] for leaf in leaves), sum(leaf[2] for leaf in leaves)


def plain_table(generator, largest):
    leaves = _leaves(generator, generator.integers(1, 4), largest)
    if generator.random() < 0.3:
        leaves.sort(key=lambda leaf: leaf[2])
    return _summary(generator, leaves, leaves)


def random_pivot(generator, largest, uneven=False):
    """An `uneven` one has no subtotal over a single row, as is usual where they are typed."""
    depth, word = int(generator.integers(1, 4)), str(generator.choice(WORDS))
    leaves = _leaves(generator, depth, largest)
    layout = generator.choice(["compact", "tabular", "outline", "rollup", "cube"][: 3 if uneven else 5])
    has_grand = depth == 1 or generator.random() < 0.7
    if layout in ("rollup", "cube"):
        if not word and largest > 100:  # among small counts, a real NULL can equal a total
            leaves = [(tuple("" if key[1:] == "0" else key for key in keys), p, n) for keys, p, n in leaves]
        return _summary(generator, _margins(generator, leaves, word, layout == "cube"), leaves)
    above, has_headings = generator.random(depth) < 0.5, layout != "tabular" and generator.random() < 0.3

    def block(path, inside):
        if len(path) == depth:
            return inside
        children = dict.fromkeys(leaf[0][: len(path) + 1] for leaf in inside)
        rows = [
            row
            for child in children
            for row in block(child, [x for x in inside if x[0][: len(child)] == child])
        ]
        name = (*path[:-1], f"{path[-1]} {word}".strip() if path else word)
        has_total = (len(inside) > 1 or not uneven) if path else has_grand
        total = [(name, *_sums(inside))] if has_total else []
        heading = [(path, None, None)] if path and has_headings and total and word else []
        return total + rows if above[len(path)] else heading + rows + total

    rows = block((), leaves)
    if layout == "compact":
        return _summary(generator, [(keys[-1:], p, n) for keys, p, n in rows], leaves)
    rows = [((*keys, *[""] * (depth - len(keys))), p, n) for keys, p, n in rows]
    if layout == "outline":
        earlier = [("",) * depth, *(keys for keys, *_ in rows)]
        rows = [
            (tuple("" if keys[: at + 1] == last[: at + 1] else key for at, key in enumerate(keys)), p, n)
            for (keys, p, n), last in zip(rows, earlier, strict=False)
        ]
    return _summary(generator, rows, leaves)


def _margins(generator, leaves, word, is_cube):
    depth, rows = len(leaves[0][0]), list(leaves)
    for size in range(depth):
        for kept in combinations(range(depth), size) if is_cube else [range(size)]:
            groups = {}
            for leaf in leaves:
                keys = tuple(key if at in kept else word for at, key in enumerate(leaf[0]))
                groups.setdefault(keys, []).append(leaf)
            rows += [(keys, *_sums(inside)) for keys, inside in groups.items()]
    return [rows[place] for place in generator.permutation(len(rows))]
