"""How often a pivot's totals are misread, and how often a table without any is questioned.

Run with `python -m benchmarks.totals [tables]`.
"""

import sys
from collections import Counter

import numpy as np

from tests.reading.pivots import outcome, plain_table, random_pivot


def main(tables: int) -> None:
    for largest in (500, 30, 12, 5):
        generator = np.random.default_rng([largest, 17])
        pivots = Counter(outcome(random_pivot(generator, largest)) for _ in range(tables))
        plain = Counter(outcome(plain_table(generator, largest)) for _ in range(tables))
        typed = Counter(outcome(random_pivot(generator, largest, uneven=True)) for _ in range(tables))
        print(f"Up to {largest} cases a row")
        for kind, outcomes in {"pivots": pivots, "typed": typed, "without totals": plain}.items():
            print(f"  {kind}: {dict(outcomes)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2_000)
