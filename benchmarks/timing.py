"""What the benchmarks share: seeded data, and ways to time a call and a command."""

import os
import subprocess
import sys
import time

import numpy as np

REPORTGEN = [sys.executable, "-m", "reportgen"]
# (name, base rate, decimals of the score)
SHAPES = (
    ("continuous, 10%", 0.1, None),
    ("tied, 10%", 0.1, 3),
    ("continuous, 1%", 0.01, None),
    ("continuous, 40%", 0.4, None),
)


def scored(rows, base_rate=0.1, decimals=None, seed=2027):
    random = np.random.default_rng(seed)
    y = random.random(rows) < base_rate
    score = 1 / (1 + np.exp(2 - random.normal(size=rows) - 1.1 * y))
    return y.astype(np.int64), score if decimals is None else score.round(decimals)


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def side_by_side(calls, repeats):
    """The best time of each. They take turns, so that a busy moment hits all alike."""
    return np.min([[seconds(call) for call in calls] for _ in range(repeats)], axis=0)


class Command:
    """A call that runs a program, and remembers its peak memory in MB."""

    # A child's peak starts at its parent's size, so a small process stands between.
    _MEASURE = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )

    def __init__(self, *words):
        self._words, self.seconds, self.megabytes = [str(word) for word in words], np.inf, 0.0

    def __call__(self):
        measure = [sys.executable, "-S", "-c", self._MEASURE, *self._words]
        done = subprocess.run(measure, capture_output=True, text=True, env=os.environ | {"MPLBACKEND": "Agg"})
        if done.returncode:
            raise RuntimeError(done.stderr)
        took, peak = map(float, done.stdout.split())
        self.seconds = min(self.seconds, took)
        self.megabytes = max(self.megabytes, peak / (1e6 if sys.platform == "darwin" else 1e3))


def shown(time_taken):
    return f"{time_taken * 1000:.0f} ms" if time_taken < 1 else f"{time_taken:.2f} s"


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
