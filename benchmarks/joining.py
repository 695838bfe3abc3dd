"""What a join, an id check and DuckDB's reading of a CSV cost beside the plain command.

Run with `python -m benchmarks.joining [rows]`. Each line is the best of three fresh processes.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

RUNS = {
    "plain": "both.csv --label y",
    "with --id": "both.csv --label y --id id",
    "joined to the responders": "scores.csv --id id --outcomes responders.csv",
    "joined to every outcome": "scores.csv --id id --outcomes outcomes.csv --label y",
    "text ids, plain": "text-both.csv --label y",
    "text ids, joined to the responders": "text-scores.csv --id id --outcomes text-responders.csv",
    "plain, in DuckDB": "both.csv --label y --engine duckdb",
}


def write_files(folder: Path, rows: int) -> None:
    generator = np.random.default_rng(0)
    scores = generator.random(rows)
    ids = generator.permutation(rows) * 7_919 + 10**9
    table = pl.DataFrame({"id": ids, "s": scores.round(8), "y": (generator.random(rows) < scores / 10) * 1})
    for prefix, each in (("", table), ("text-", table.with_columns(id="C" + pl.col("id").cast(pl.String)))):
        shuffled = each.sample(fraction=1, shuffle=True, seed=0)
        each.write_csv(folder / f"{prefix}both.csv")
        each.drop("y").write_csv(folder / f"{prefix}scores.csv")
        shuffled.drop("s").write_csv(folder / f"{prefix}outcomes.csv")
        shuffled.filter(y=1).select("id").write_csv(folder / f"{prefix}responders.csv")


def measure(folder: Path, arguments: str) -> tuple[float, float, float]:
    """Seconds on the clock and of CPU, and the peak memory in MB."""
    command = [sys.executable, "-m", "reportgen", *arguments.split(), "--score", "s", "--quiet", "--force"]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder).pid, 0)
    if status:
        raise SystemExit(f"Failed: {arguments}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(rows: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        # A child would inherit this process's peak memory, so the files are written by another.
        code = f"from benchmarks.joining import *; write_files(Path({folder!r}), {rows})"
        subprocess.run([sys.executable, "-c", code], check=True)
        for name, arguments in RUNS.items():
            clock, cpu, memory = min(measure(Path(folder), arguments) for _ in range(3))
            print(f"{name:36} {clock:5.1f} s {cpu:5.1f} s of CPU {memory:6,.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000_000)
