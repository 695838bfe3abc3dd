"""Several tables, ranges, headers of several rows and stray rows, in text files and on sheets."""

import csv
import random
import re
import time
from contextlib import suppress

import pandas as pd
import pytest

from reportgen import build
from reportgen.errors import InputError
from tests.reading.support import keys_of, left_out, pairs, read, scored

BANDS = {"score": "band", "positives": "bad", "total": "n"}
TRAINING, TEST = "name,band,n,bad / hi,2,100,60 / lo,1,100,40", "name,band,n,bad / hi,2,100,3 / lo,1,100,1"
PAIRS = [(True, 9), (False, 7), (True, 4), (False, 2)]


@pytest.fixture(params=["csv", "csv in small blocks", "xlsx"])
def laid_out(request, save, save_workbook, monkeypatch):
    def laid_out(lines):
        lines = lines.split(" / ")
        if request.param == "xlsx":
            cells = [
                [float(c) if re.fullmatch(r"[\d.]+", c) else c or None for c in row]
                for row in csv.reader(lines)
            ]
            return save_workbook(Data=cells)
        if request.param == "csv in small blocks":
            monkeypatch.setattr("reportgen.reading.formats.files.BLOCK_BYTES", 60)
        return save("\n".join(lines) + "\n")

    return laid_out


def offered(path, **options):
    """Each table's description, and the options that the message gives for it."""
    with pytest.raises(InputError) as caught:
        read(path, **options)
    assert caught.value.option == "range", caught.value
    return re.findall(r"'(.*)': --range (\S+)(?: --header-row (\d+))?", str(caught.value))


def positives(path, **options):
    sample = read(path, **BANDS, **options).sample
    return sample.weight[sample.positive[0]].sum()


@pytest.mark.parametrize(
    ("lines", "tables"),
    [
        (f"Training,,, / {TRAINING} / ,,, / Test,,, / {TEST}", [("Training", "A2:D4"), ("Test", "A7:D9")]),
        (f"Training / {TRAINING} / Test / {TEST}", [("Training", "A2:D4"), ("Test", "A6:D8")]),
        (f"{TRAINING} /  / {TEST}", [("name", "A1:D3"), ("name", "A5:D7")]),
        (f"2023 / {TRAINING} / 2024 / {TEST}", [("2023", "A2:D4"), ("2024", "A6:D8")]),
        (f"Old,all rows / {TRAINING} / New,all rows / {TEST}", [("Old", "A2:D4"), ("New", "A6:D8")]),
        (f"{TRAINING} /  / Rate,x,0.5 /  / Test / {TEST}", [("name", "A1:D3"), ("Test", "A8:D10")]),
        (
            f"Training / {TRAINING} / Test / hi,2,100,3 / lo,1,100,1",
            [("Training", "A2:D4"), ("Test", "A6:D7")],
        ),
        (
            f"{TRAINING.replace('name', 'Old')} / {TEST.replace('name', 'New')}",
            [("Old", "A1:D3"), ("New", "A4:D6")],
        ),
        (
            f"Training / {TRAINING} /  / Test / hi,2,100,3 / lo,1,100,1",
            [("Training", "A2:D4"), ("Test", "A7:D8")],
        ),
        (f"{TRAINING} /  / Test / bad,band,n / 3,2,100 / 1,1,100", [("name", "A1:D3"), ("Test", "A6:C8")]),
        (
            "Training,,,,Test,, / band,n,bad,,band,n,bad / 2,100,60,,2,100,3 / 1,100,40,,1,50,1 / ,,,,0,50,0",
            [("Training", "A2:C4"), ("Test", "E2:G5")],
        ),
        (
            "Training,,,Test,, / band,n,bad,band,n,bad / 2,100,60,2,100,3 / 1,100,40,1,100,1",
            [("Training", "A2:C4"), ("Test", "D2:F4")],
        ),
        (
            "band,n,bad,,Test,, / 2,100,60,,band,n,bad / 1,100,40,,2,100,3 / ,,,,1,100,1",
            [("band", "A1:C3"), ("Test", "E2:G4")],
        ),
    ],
)
def test_two_tables_are_listed_with_ranges_that_work(laid_out, lines, tables):
    path = laid_out(lines)
    found = offered(path, **BANDS)
    assert [(title, cells) for title, cells, _ in found] == tables
    assert [positives(path, range=cells, header_row=row or None) for _, cells, row in found] == [100, 4]


def test_tables_are_found_with_no_column_named_and_when_the_lower_is_longer(laid_out):
    path = laid_out("May / y,s / 1,0.9 / 0,0.4 /  / June / y,s" + " / 1,0.5 / 0,0.2" * 4)
    for options in ({}, {"label": "y", "score": "s"}):
        assert offered(path, **options) == [("May", "A2:B4", ""), ("June", "A7:B15", "")]


def test_another_kind_of_table_under_the_data_is_not_data(laid_out):
    path = laid_out("s,y / 9,1 / 7,0 / 4,1 / 2,0 /  / decile,gain / 1,1 / 2,1")
    assert offered(path, label="y", score="s") == [("s", "A1:B5", ""), ("decile", "A7:B9", "")]


WIDE_BANDS = "band,n,bad,a,b,c,d,e / 3,100,30,1,2,3,4,5 / 2,100,15,1,2,3,4,5 / 1,100,5,1,2,3,4,5"


@pytest.mark.parametrize(
    "small_table",
    [
        ",,,Fit / auc,pairs,tied / 0.6,900,0",
        "auc,pairs,tied / 0.6,900,0",
        "auc,pairs,tied,verdict / 0.6,900,0,fair / 0.7,800,0,good",
        ",,,Fit / 0.6,900,0",
    ],
)
def test_a_small_table_under_wide_bands_is_no_band(laid_out, small_table):
    path = laid_out(f"{WIDE_BANDS} /  / {small_table}")
    assert offered(path, **BANDS)[0] == ("band", "A1:H4", "")
    assert read(path, **BANDS, range="A1:H4").sample.weight.sum() == 300


def test_the_header_of_a_small_table_is_no_heading_of_a_pivot(laid_out):
    with pytest.raises(InputError, match=r"Row 6.*is not a number"):
        read(laid_out(f"{WIDE_BANDS} / ,,,Fit / auc,pairs,tied / 0.6,900,0"), **BANDS)


def test_millions_of_blank_lines_among_the_data_are_refused_quickly(save):
    path, start = save("s,y\n0.1,0\n" + "\n" * 2_000_001 + "0.9,1\n"), time.process_time()
    with pytest.raises(InputError, match="mostly blank rows"):
        scored(path)
    assert time.process_time() - start < 20


@pytest.mark.parametrize("filler", ["\n", ",\r\n", "\nnote,\n"])
def test_blank_lines_cost_no_more_in_the_middle_than_at_the_end(save, filler):
    def seconds(text):
        path, start = save(text), time.process_time()
        with suppress(InputError):
            scored(path)
        return time.process_time() - start

    rows, gap = "s,y\n" + "0.1,0\n" * 200, filler * 100_000
    assert seconds(f"{rows}{gap}0.9,1\n") < 3 * seconds(f"{rows}0.9,1\n{gap}") + 1


@pytest.mark.parametrize(
    ("notes", "row"), [("Summary / Rows,4 / Mean,5.5", 8), ("Exported by,Ann / Date,2024-01-01", 7)]
)
def test_notes_under_the_data_are_not_offered_as_a_table(laid_out, notes, row):
    with pytest.raises(InputError, match=rf"Row {row}, column 's'.*is not a number"):
        scored(laid_out(f"s,y / 9,1 / 7,0 / 4,1 / 2,0 /  / {notes}"))


def test_other_sources_and_engines_never_ignore_a_layout(save, tmp_path):
    with pytest.raises(InputError, match="is for workbooks and text files"):
        scored({"y": [1, 0], "s": [2, 1]}, range="A1:B2")
    with pytest.raises(InputError, match="holds 2 tables"):
        build(save(f"{TRAINING} / ,,, / {TEST}".replace(" / ", "\n")), engine="duckdb", **BANDS)
    months = pd.period_range("2026-01", periods=2, freq="M")
    pd.DataFrame({"y": [1, 0], "s": [2, 1], "t": months}).to_parquet(tmp_path / "data.parquet")
    with pytest.raises(InputError, match="pandas periods in 't'"):
        build(tmp_path / "data.parquet", label="y", score="s", period="t", engine="duckdb")


def test_tables_of_words_alone(laid_out):
    path = laid_out("Old / g,y / a,good / b,bad / New / G,Y / a,bad / b,good")
    assert [title for title, *_ in offered(path, label="y", positive="bad", group_by="g")] == ["Old", "New"]


def test_joined_exports_pool(laid_out):
    assert positives(laid_out(f"Export / {TRAINING} / {TEST}")) == 104
    assert positives(laid_out(f"{TRAINING} /  / {TEST}"), range="A1:D7") == 104
    assert positives(laid_out(f"{TRAINING} / {TEST} / {TEST} / {TEST}".replace(" / ", " /  / "))) == 112


def test_a_range_over_two_titled_tables_still_asks(laid_out):
    assert len(offered(laid_out(f"Training / {TRAINING} /  / Test / {TEST}"), range="A1:D9", **BANDS)) == 2


@pytest.mark.parametrize("cells", ["B3:C7", "$b$3:$c$7", "B2:C7", "B3:C", "B:C", "B3:C999"])
def test_a_range_keeps_the_files_row_numbers(laid_out, cells):
    path = laid_out('"a\nnote",,, / ,Title,, / x,s,y,s / x,9,1,z / x,7,0,z / x,,1,z / x,4,1,z')
    dataset = scored(path, range=cells)
    assert (pairs(dataset), left_out(dataset)) == (PAIRS[:3], {"no score in 's'": (6,)})


@pytest.mark.parametrize(
    "cells", ["A1", "B2:A9", "A9:B2", "Data!A1:B5", "A0:B5", "A1:ZZZ5", "A50:B60", "F1:G5"]
)
def test_a_bad_range_names_the_option(laid_out, cells):
    with pytest.raises(InputError) as caught:
        scored(laid_out("s,y / 9,1 / 7,0"), range=cells)
    assert caught.value.option == "range"


@pytest.mark.parametrize(
    ("header", "label", "score", "reported"),
    [
        ("Model,Actual / score,outcome", "Actual", "Model", (2,)),
        ("Model,Actual / score,outcome", "outcome", "score", None),
        ("Model,Actual / score,outcome", "Actual outcome", "model score", None),
        ("Model,Actual / score,outcome", "Actual", "score", None),
        ("Title / Model,Actual / score,outcome / points,flag", "Actual", "Model", (3, 4)),
        ("Holdout, / Model,Actual / score,outcome", "outcome", "Model", None),
    ],
)
def test_headers_of_several_rows(laid_out, header, label, score, reported):
    dataset = read(laid_out(f"{header} / 9,1 / 7,0 / 4,1 / 2,0"), label=label, score=score)
    assert pairs(dataset) == PAIRS
    assert left_out(dataset).get("a further row of the header") == reported


@pytest.mark.parametrize(
    "header",
    ["band,Training,,Test, / ,n,bad,n,bad", ",Training,Training,Test,Test / ,n,bad,n,bad / band,,,,"],
)
def test_a_name_under_two_headings_is_given_in_full(laid_out, header):
    path = laid_out(f"{header} / 2,100,60,100,3 / 1,100,40,100,1")
    with pytest.raises(InputError, match="'Training bad', 'Test bad'"):
        read(path, score="band", positives="bad", total="Test n")
    sample = read(path, score="band", positives="Test bad", total="Test n").sample
    assert sample.weight.tolist() == [3, 97, 1, 99]


def test_stray_text_in_a_column_of_numbers_is_reported(laid_out):
    dataset = scored(laid_out("s,y / above 9, / 9,1 / 7,0 / below 5, / 4,1 / 2,0"))
    assert (pairs(dataset), left_out(dataset)) == (PAIRS, {"a note among the data": (2, 5)})
    assert (dataset.origin.rows_read, dataset.origin.rows_used) == (6, 4)


@pytest.mark.parametrize("row", ["Ann,oops,1", "Ann,oops,good", "Ann,#DIV/0!,#DIV/0!"])
def test_a_slip_in_the_first_row_is_no_header(laid_out, row):
    with pytest.raises(InputError, match="Row 2, column 's'"):
        scored(laid_out(f"name,s,y / {row} / Bo,9,good / Cy,7,bad / Di,4,good"), positive="bad")


def test_merged_cells_in_ods(tmp_path):
    frame = pd.DataFrame({"area": [*"NNS"], "node": [1, 2, 3], "events": [1, 2, 3], "cases": [5, 6, 7]})
    with pd.ExcelWriter(tmp_path / "data.ods") as book:
        pd.DataFrame({"about": [1]}).to_excel(book, sheet_name="Notes")
        frame.set_index(["area", "node"]).to_excel(book, sheet_name="Data", startrow=2)
    groups = read(
        tmp_path / "data.ods", group_by="area,node", positives="events", total="cases"
    ).sample.groups
    assert keys_of(groups)[::2] == [("N", "1"), ("N", "2"), ("S", "3")]


def test_the_report_of_one_range(save):
    path = save(f"Training,,, / {TRAINING} / ,,, / Test,,, / {TEST}".replace(" / ", "\n"))
    assert build(path, range="A2:D4", **BANDS).tables["summary"].loc[0, "base_rate"] == 0.5


def test_random_stacks_are_never_pooled_and_single_tables_never_questioned(save, small_blocks):
    for seed in range(30):
        chance = random.Random(seed)
        extra, indent = chance.randrange(3), "," * chance.randrange(3)
        lines, tables = [], []
        for table in range(chance.choice([1, 1, 2, 3])):
            lines += (
                [""] * chance.randrange(3) + [f"{indent}Part {'ABC'[table]}"] + [""] * chance.randrange(2)
            )
            lines.append(indent + "name,y,s" + "".join(f",x{at}" for at in range(extra)))
            rows = [(row % 2 == 1, chance.randrange(100) / 8) for row in range(chance.randrange(2, 40))]
            for y, s in rows:
                others = "".join(chance.choice([",", ",7", ",some text"]) for _ in range(extra))
                lines += [f"{indent}{chance.choice(['Ann', 'Bo', ''])},{int(y)},{s}{others}"]
                lines += [""] * (chance.random() < 0.05)
            tables.append(rows)
        path = save("\n".join(lines))
        ranges = (
            [None] if len(tables) == 1 else [cells for _, cells, _ in offered(path, label="y", score="s")]
        )
        assert [pairs(scored(path, range=cells)) for cells in ranges] == tables, seed
