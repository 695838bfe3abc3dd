"""Every feature beside the plain report on the same rows, through Python and through the command.

Run `python -m benchmarks.features [ROWS ...]`. The Python times run from clean columns, so they leave
reading out, to the workbook and the page as bytes.
"""

import io
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import reportgen
from benchmarks.timing import REPORTGEN, Command, print_header, print_row, scored, shown, side_by_side
from reportgen.options.declaring import flag_of
from reportgen.pipeline import settings_from
from reportgen.reading import read_dataset

PLAIN = {"label": "y", "score": "s"}
CLASSES = [f"c{number}" for number in range(10)]
# name: (options, rankings)
FEATURES = {
    "plain": (PLAIN, 1),
    "groups (200)": ({"label": "y", "group_by": ["segment", "tier"]}, 1),
    "weights": (PLAIN | {"weight": "w"}, 1),
    "amounts": (PLAIN | {"amount": "a", "cost": 1}, 1),
    "3 models": ({"label": "y", "score": ["s", "s2", "s3"]}, 3),
    "holdout": (PLAIN | {"split": "split"}, 2),
    "24 periods": (PLAIN | {"period": "month"}, 1),
    "24 periods, 2 watched inputs": (PLAIN | {"period": "month", "watch": ["w", "tier"]}, 1),
    "50 segments": (PLAIN | {"segment": "segment"}, 1),
    "10 classes": ({"label": "kind", "class_scores": CLASSES}, 10),
    "uplift": (PLAIN | {"treatment": "t"}, 1),
}
LARGEST_SHEET = 1_048_575


def table(rows):
    random = np.random.default_rng(rows)
    y, s = scored(rows, seed=rows)
    kind = random.integers(0, 10, rows)

    def labels(names, codes=None):
        return pl.Series(names, dtype=pl.Enum(names)).gather(
            random.integers(0, len(names), rows) if codes is None else codes
        )

    return pl.DataFrame(
        {
            "y": y,
            "s": s,
            "s2": s * random.uniform(0.5, 1, rows),
            "s3": s * random.uniform(0.1, 1, rows),
            "w": random.lognormal(0, 0.5, rows).round(4),
            "a": (y * random.lognormal(2, 1, rows)).round(2),
            "t": random.integers(0, 2, rows),
            "tier": labels(list("ABCD")),
            "split": labels(["train", "test"]),
            "segment": labels([f"branch {number}" for number in range(50)]),
            "month": labels([f"{2025 + month // 12}-{month % 12 + 1:02d}" for month in range(24)]),
            "kind": labels(CLASSES, kind),
            **{name: (random.random(rows) + (kind == at) / 3) * 0.75 for at, name in enumerate(CLASSES)},
        }
    )


def words_of(options):
    pairs = (
        (flag_of(name), each) for name, value in options.items() for each in np.atleast_1d(value).tolist()
    )
    return [word for pair in pairs for word in pair]


def in_python(frame, options):
    report = reportgen.build(frame, **options)
    report.to_excel(io.BytesIO())
    report.to_html(io.BytesIO())


def read(frame, options):
    read_dataset(frame, settings_from(options))


def saved(path, options):
    reportgen.build(path, **options).save(path.parent / "python")


def by_command(path, *words, repeats):
    command = Command(*REPORTGEN, path, *words, "--out", path.parent / "report")
    for _ in range(repeats):
        command()
    return f"{shown(command.seconds)}, {command.megabytes:,.0f} MB"


def measure(rows, folder):
    frame, repeats, csv = table(rows), 3 if rows < 5e6 else 2, folder / "data.csv"
    print_header(f"{rows:,} rows", "Python", "Times plain, per ranking", "Command")
    plain = None
    for name, (options, rankings) in FEATURES.items():
        needed = frame.select(each for each in dict.fromkeys(words_of(options)) if each in frame.columns)
        needed.write_csv(csv)
        took, reading = side_by_side(
            (partial(in_python, needed, options), partial(read, needed, options)), repeats
        )
        took -= reading
        plain = plain or took
        print_row(
            name,
            shown(took),
            f"{took / plain / rankings:.1f}",
            by_command(csv, *words_of(options), repeats=repeats),
        )

    two, words = frame.select("y", "s"), words_of(PLAIN)
    two.write_csv(csv)
    two.write_parquet(folder / "data.parquet")
    messy = two.select(
        y=pl.when(pl.col("y") == 1).then(pl.lit(" Yes")).otherwise(pl.lit("no")), s=pl.col("s")
    )
    text = "Export of scores\n\n" + messy.write_csv(separator=";", decimal_comma=True, line_terminator="\r\n")
    (folder / "messy.csv").write_bytes(f"{text};n/a\r\nSource: café\r\n".encode("cp1252"))
    variants = {
        "Parquet input": (folder / "data.parquet",),
        "messy CSV": (folder / "messy.csv",),
        "contact list": (csv, "--contacts", csv, "--depth", 0.1),
        "email": (csv, "--email"),
    }
    if rows <= LARGEST_SHEET:
        two.write_excel(folder / "data.xlsx")
        variants["xlsx input"] = (folder / "data.xlsx",)
    for name, (path, *more) in variants.items():
        options = PLAIN | (
            {"contacts": csv, "depth": 0.1} if name == "contact list" else {"email": name == "email"}
        )
        (took,) = side_by_side([partial(saved, path, options)], 2)
        print_row(name, f"{shown(took)} with reading", "", by_command(path, *words, *more, repeats=repeats))


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or (10_000, 1_000_000, 10_000_000)):
        with tempfile.TemporaryDirectory() as scratch:
            measure(size, Path(scratch))
