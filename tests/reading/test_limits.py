import gzip
import subprocess
import sys
import zipfile

import pytest
import xlsxwriter

from reportgen import build, limits
from reportgen.errors import InputError
from tests.reading.support import read, scored

CAPPED = """
import resource, sys
from reportgen.errors import InputError
from reportgen.reading.in_memory import read_dataset
from reportgen.options.settings import Settings
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[1:]:
    try:
        read_dataset(path, Settings(label=("y",), group_by=("g",)))
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
def test_oversized_input_is_refused_under_a_memory_and_time_cap(save, tmp_path, monkeypatch):
    identifiers = save("g,y\n" + "".join(f"c{row},{row % 2}\n" for row in range(1_000_000)), "long.csv")
    wide = save("g,y" + ",x" * limits.COLUMNS + "\n", "wide.csv")
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["g", "y"])
        sheet.write(1_048_575, 16_383, "stray")
    with zipfile.ZipFile(tmp_path / "large.xlsx", "w") as package:
        package.writestr("xl/sharedStrings.xml", "")
        package.filelist[0].file_size = limits.UNPACKED_WORKBOOK_BYTES + 1
    monkeypatch.setenv("POLARS_MAX_THREADS", "2")  # each thread's stack counts towards the cap
    command = [
        sys.executable,
        "-c",
        CAPPED,
        identifiers,
        wide,
        tmp_path / "far.xlsx",
        tmp_path / "large.xlsx",
    ]
    messages = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    for cause, message in zip(
        ["identifier", "columns", "cells", "unpacks"], messages.splitlines(), strict=True
    ):
        assert cause in message


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
def test_small_files_that_unpack_to_much_are_refused_under_the_same_cap(save, monkeypatch):
    start, wide = b"g,y\na,1\n", b"g,y" + b",x" * 5_000 + b"\n"
    bombs = [
        (start, b"\n", "blank rows"),
        (start, b",\n", "blank rows"),
        (b'{"g": "a", "y": 1}\n', b"\n", "blank rows"),
        (start, b"a", "A line is longer"),
        (b"", b",", "A line is longer"),
        (wide, b"a,1\n", "nearly empty"),
        (start, b"a" * 997 + b",1\n", "unpacks to more"),
        (b"PAR1\x15", b"\0", "unpacks to more"),
    ]
    # Each unpacks to 300 MB: gzip files can be joined end to end.
    paths = [
        save(gzip.compress(head) + gzip.compress(unit * (10**6 // len(unit))) * 300, f"{at}.gz")
        for at, (head, unit, _) in enumerate(bombs)
    ]
    monkeypatch.setenv("POLARS_MAX_THREADS", "2")
    with open("/dev/zero", "rb") as endless:  # noqa: PTH123
        command = [sys.executable, "-c", CAPPED, *paths, "-"]
        messages = subprocess.run(command, stdin=endless, capture_output=True, text=True, check=True).stdout
    causes = [cause for *_, cause in bombs] + ["A line is longer"]
    assert [cause in line for cause, line in zip(causes, messages.splitlines(), strict=True)] == [True] * 9


def test_an_identifier_is_refused_under_the_limit_unless_rows_are_counts():
    columns = {"g": range(100), "y": [0, 1] * 50, "n": [5] * 100}
    with pytest.raises(InputError, match="identifier"):
        read(columns, label="y", group_by="g")
    assert len(read(columns, group_by="g", positives="y", total="n").sample.groups.keys) == 100


@pytest.mark.parametrize(
    ("option", "most"), [("split", limits.SPLITS), ("segment", limits.SEGMENTS), ("period", limits.PERIODS)]
)
def test_too_many_values(option, most):
    columns = {"y": [0, 1] * (most + 1), "s": [0.5] * 2 * (most + 1), "x": [*range(most + 1)] * 2}
    with pytest.raises(InputError, match=f"the limit for --{option} is {most}"):
        scored(columns, **{option: "x"})


def test_too_many_groups_or_models():
    rows = range(2 * limits.GROUPS + 2)
    columns = {
        "a": [row // 2 % 300 for row in rows],
        "b": [row // 600 for row in rows],
        "y": [row % 2 for row in rows],
    }
    with pytest.raises(InputError, match="more than 50,000 groups"):
        read(columns, label="y", group_by="a,b")
    with pytest.raises(InputError, match="the limit is 10"):
        scored(columns, score=list("abcdefghijk"))


def test_too_many_bins_for_all_classes_are_refused_before_reading():
    with pytest.raises(InputError, match="Give 200 or fewer") as caught:
        build("absent.csv", label="y", class_scores=[f"c{at}" for at in range(50)], bins=1_000)
    assert caught.value.option == "bins"
