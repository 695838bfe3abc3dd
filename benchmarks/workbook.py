"""The time and size of the plain 10,000-row report's workbook: python -m benchmarks.workbook"""

import gc
import io
import time
import zipfile
from pathlib import Path

import reportgen

RUNS = 15


def main() -> None:
    data = Path(__file__).parents[1] / "examples" / "campaign.csv"
    report, seconds = reportgen.build(data, label="responded", score="new_model"), []
    gc.disable()  # as the command does
    for _ in range(RUNS):
        file, start = io.BytesIO(), time.thread_time()
        report.to_excel(file)
        seconds.append(time.thread_time() - start)
    with zipfile.ZipFile(file) as package:
        charts = sum(part.file_size for part in package.infolist() if "/charts/" in part.filename)
        formulas = sum(package.read(name).count(b"</f>") for name in package.namelist())
    print(f"{min(seconds) * 1000:.0f} ms of CPU at best, {len(file.getvalue()) / 1000:.0f} KB")
    print(f"{formulas:,} formulas, {charts / 1000:.0f} KB of chart XML")


if __name__ == "__main__":
    main()
