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


def write_scores(folder: Path, rows: int) -> None:
    """Continuous probabilities, with outcomes drawn from them."""
    generator = np.random.default_rng(SEED)
    for number, start in enumerate(range(0, rows, ROWS_PER_FILE)):
        size = min(ROWS_PER_FILE, rows - start)
        score = 1 / (1 + np.exp(3 - generator.normal(size=size)))
        bought = (generator.random(size) < score).astype(np.int8)
        pl.DataFrame({"bought": bought, "score": score}).write_parquet(folder / f"part-{number:03}.parquet")


def measured(*arguments: str) -> tuple[float, float, bytes]:
    """Seconds, peak resident megabytes and output of Python run with these arguments."""
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The measured command failed.")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - started, peak_bytes / 1e6, output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_scores(folder, rows)
        pattern = str(folder / "*.parquet")
        options = ["--label", "bought", "--score", "score", "--cost", "1", "--value", "10"]
        seconds, peak, output = measured("-m", "reportgen", pattern, *options, "--json", "--out", name)
        sort_seconds, sort_peak, _ = measured("-c", SORT, pattern, str(folder / "spill"))
    tables = json.loads(output)["tables"]
    summary = tables["summary"][0]
    print(f"{summary['rows']:,.0f} rows, AUC {summary['auc']:.6f}, {len(tables['thresholds']):,} thresholds")
    print(f"reportgen    {seconds:6.1f} s  {peak:6,.0f} MB")
    print(f"DuckDB sort  {sort_seconds:6.1f} s  {sort_peak:6,.0f} MB")
    print(f"ratio        {seconds / sort_seconds:6.1f}")


if __name__ == "__main__":
    main()
