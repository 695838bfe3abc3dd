"""Every feature beside the plain report on the same rows, through Python and through the command.

Run `python -m benchmarks.features [ROWS ...]`. The Python times run from clean columns, so they leave
reading out, to the workbook and the page as bytes.
"""

import io
import sys
import tempfile
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

import reportgen
from benchmarks.timing import REPORTGEN, Command, print_header, print_row, scored, shown, side_by_side
from reportgen.options.parsing import flag_of
from reportgen.pipeline import settings_from
from reportgen.reading.in_memory import read_dataset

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
    reportgen.build(path, **options).save(path.parent / "python", tell=str)


def by_command(path, *words, repeats):
    command = Command(*REPORTGEN, path, *words, "--out", path.parent / "report")
    for _ in range(repeats):
        command()
    return command


def from_columns(frame, folder, repeats):
    """Each feature's time in Python without reading, its rankings, and its command."""
    for name, (options, rankings) in FEATURES.items():
        needed = frame.select(each for each in dict.fromkeys(words_of(options)) if each in frame.columns)
        needed.write_csv(folder / "data.csv")
        calls = partial(in_python, needed, options), partial(read, needed, options)
        took, reading = side_by_side(calls, repeats)
        yield (
            name,
            took - reading,
            rankings,
            by_command(folder / "data.csv", *words_of(options), repeats=repeats),
        )


def from_files(frame, folder, repeats):
    """The same for what starts with a file, so that Python's time includes reading and saving."""
    two, csv = frame.select("y", "s"), folder / "data.csv"
    two.write_csv(csv)
    two.write_parquet(folder / "data.parquet")
    messy = two.with_columns(y=pl.when(pl.col("y") == 1).then(pl.lit(" Yes")).otherwise(pl.lit("no")))
    text = "Export of scores\n\n" + messy.write_csv(separator=";", decimal_comma=True, line_terminator="\r\n")
    (folder / "messy.csv").write_bytes(f"{text};n/a\r\nSource: café\r\n".encode("cp1252"))
    named = two.with_columns(id=np.random.default_rng(0).permutation(len(two)) + 10**8)
    named.drop("y").write_csv(folder / "scores.csv")
    named.filter(y=1).select("id", "y").sample(fraction=1, shuffle=True, seed=0).write_csv(folder / "won.csv")
    variants = {
        "Parquet input": ("data.parquet", {}),
        "messy CSV": ("messy.csv", {}),
        "join to the responders": ("scores.csv", {"id": "id", "outcomes": folder / "won.csv"}),
        "contact list": ("data.csv", {"contacts": csv, "depth": 0.1}),
        "email and slides": ("data.csv", {"email": True, "slides": True}),
    }
    if len(two) <= LARGEST_SHEET:
        two.write_excel(folder / "data.xlsx")
        variants["xlsx input"] = ("data.xlsx", {})
    for name, (file, more) in variants.items():
        (took,) = side_by_side([partial(saved, folder / file, PLAIN | more)], repeats)
        words = [word for word in words_of(PLAIN | more) if word is not True]
        yield name, took, None, by_command(folder / file, *words, repeats=repeats)


def measure(rows, folder):
    frame, repeats = table(rows), 3 if rows < 5e5 else 2
    print_header(f"{rows:,} rows", "Python", "Times plain, per ranking", "Command", "Times plain", "MB")
    plain = None
    for name, took, rankings, command in chain(
        from_columns(frame, folder, repeats), from_files(frame, folder, repeats)
    ):
        plain = plain or (took, command.seconds)
        print_row(
            name,
            shown(took),
            f"{took / plain[0] / rankings:.1f}" if rankings else "",
            shown(command.seconds),
            f"{command.seconds / plain[1]:.1f}",
            f"{command.megabytes:,.0f}",
        )


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or (10_000, 10_000_000)):
        with tempfile.TemporaryDirectory() as scratch:
            measure(size, Path(scratch))
