"""Peak memory and time of the command on a folder of Parquet files, beside DuckDB alone on the same files.

python -m benchmarks.scale --rows 100000000
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

SEED = 7
ROWS_PER_FILE = 2_000_000
# The least that any exact ranking costs, in the same memory as the report.
SORT = """
import duckdb, sys
connection = duckdb.connect(config={"memory_limit": "1GB", "temp_directory": sys.argv[2]})
connection.execute("CREATE TABLE sorted AS FROM read_parquet(?) ORDER BY score", [sys.argv[1]])
"""


def write_scores(folder: Path, rows: int, models: int = 1) -> None:
    """Continuous probabilities, with outcomes drawn from them."""
    generator = np.random.default_rng(SEED)
    for number, start in enumerate(range(0, rows, ROWS_PER_FILE)):
        size = min(ROWS_PER_FILE, rows - start)
        score = 1 / (1 + np.exp(3 - generator.normal(size=size)))
        bought = (generator.random(size) < score).astype(np.int8)
        rivals = {f"rival{each}": score * generator.uniform(0.5, 1, size) for each in range(1, models)}
        pl.DataFrame({"bought": bought, "score": score, **rivals}).write_parquet(
            folder / f"part-{number:03}.parquet"
        )


def measured(*arguments: str) -> tuple[np.ndarray, bytes]:
    """Seconds, processor seconds, peak resident megabytes and output of Python run with these arguments."""
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The measured command failed.")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return np.array(
        [time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6]
    ), output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument("--models", type=int, default=1)
    rows, models = (given := parser.parse_args()).rows, given.models
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_scores(folder, rows, models)
        pattern = str(folder / "*.parquet")
        options = ["--label", "bought", "--score", "score", "--cost", "1", "--value", "10"]
        options += [f"--score=rival{each}" for each in range(1, models)]
        ours, output = measured("-m", "reportgen", pattern, *options, "--json", "--out", name)
        sort, _ = measured("-c", SORT, pattern, str(folder / "spill"))
    tables = json.loads(output)["tables"]
    summary = tables["summary"][0]
    print(f"{summary['rows']:,.0f} rows, AUC {summary['auc']:.6f}, {len(tables['thresholds']):,} thresholds")
    for name, figures in (("reportgen", ours), ("DuckDB sort", sort)):
        print("{:12} {:6.1f} s {:6.1f} s of processor time {:6,.0f} MB".format(name, *figures))
    print("{:12} {:6.1f}   {:6.1f}".format("ratio", *ours / sort))


if __name__ == "__main__":
    main()
