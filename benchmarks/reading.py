"""What reading a file and writing a contact list cost: python -m benchmarks.reading [ROWS]

Each run is a process of its own, so that its peak memory can be told. Linux and macOS only.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

SCORED = ("--label", "bought", "--score", "score")
GROUPED = ("--label", "answer", "--group-by", "region")
RUNS = {
    "scored CSV": ("data.csv", *SCORED),
    "grouped CSV": ("data.csv", *GROUPED),
    "scored Parquet": ("data.parquet", *SCORED),
    "list, top 10%": ("small.csv", *SCORED, "--contacts", "data.csv", "--depth", "10%"),
    "list, top 50%": ("small.csv", *SCORED, "--contacts", "data.csv", "--depth", "50%"),
}


def write_data(folder: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    score = random.random(rows).round(6)
    regions = pl.Series(["North", "South", "East", "West"])
    frame = pl.DataFrame(
        {
            "customer": np.arange(rows) + 10**7,
            "region": regions.gather(random.integers(0, 4, rows)),
            "score": score,
            "bought": (random.random(rows) < score / 4).astype(np.int8),
        }
    ).with_columns(answer=pl.when(pl.col("bought") == 1).then(pl.lit("yes")).otherwise(pl.lit("no")))
    frame.write_csv(folder / "data.csv")
    frame.write_parquet(folder / "data.parquet")
    frame.head(10_000).write_csv(folder / "small.csv")


def measure(folder: Path, arguments: tuple[str, ...]) -> str:
    command = [sys.executable, "-m", "reportgen", *arguments, "--out", "report", "--force", "--quiet"]
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder).pid, 0)
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return "failed" if status else f"{usage.ru_utime + usage.ru_stime:6.1f} s of CPU {megabytes:6,.0f} MB"


if __name__ == "__main__":
    from multiprocessing import get_context

    with tempfile.TemporaryDirectory() as name:
        # A child inherits its parent's peak memory, so the parent never holds the data.
        rows = int(sys.argv[1]) if sys.argv[1:] else 10_000_000
        writer = get_context("spawn").Process(target=write_data, args=(Path(name), rows))
        writer.start()
        writer.join()
        for title, arguments in RUNS.items():
            print(f"{title:16}{measure(Path(name), arguments)}", flush=True)
