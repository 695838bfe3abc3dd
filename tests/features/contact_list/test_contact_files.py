"""A contact list comes out as it went in."""

import csv
import datetime
import io
import random
import shutil
import subprocess

import numpy as np
import openpyxl
import polars as pl
import pytest
import xlsxwriter
import xlwt

from reportgen import build
from reportgen.features.contact_list.files import contact_files
from reportgen.features.contact_list.reading import read_list
from tests.reading.support import settings

PAST = {"y": [1, 0, 1, 0], "s": [0.9, 0.4, 0.7, 0.1]}


def written(path, rows=None, **options):
    prospects = read_list(path, settings(**options), scores=["s"])
    rows = np.arange(len(prospects.scores["s"])) if rows is None else np.array(rows, int)
    return contact_files(prospects, rows, {"rank": np.arange(1, len(rows) + 1)})


def rows_of(content, encoding="utf-8-sig", separator=","):
    return list(csv.reader(io.StringIO(content.decode(encoding), newline=""), delimiter=separator))


def saved(folder, rows, encoding="utf-8", separator=","):
    with (folder / "list.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return folder / "list.csv"


LEFT_ALONE = [
    *("+44 7911 123456", "+1 (555) 123-4567", "+49 (0)30/123.456", "+1 555 123 4567 x12", "+44 20 79 ext. 5"),
    *("-$5.00", "-5,00 €", "-5 EUR", "-1.5e-3", "-12%", "-", "--", "+", "@", "=", "-05:30", "a@b.org", "A1"),
]
DISARMED = [
    *("=1+1", "=A1", '=HYPERLINK("http://example.org")', "+SUM(1,2)", "@SUM(1)", "-A1", "+$B$2", "- A1"),
    *("-2+3+cmd|' /C calc'!A0", "+1*A1", "-1-name", "+1:1", "+'Other sheet'!A1", "\t=A1", "＝A1", "+[1]x!A1"),
    *("+1+\nA1", "-(A1)", "+СУММ(1)", "+_xlfn.X(1)", "==A1", "+1 +RAND()"),
]


def test_only_text_that_could_call_or_refer_is_disarmed(tmp_path):
    files, guarded = written(saved(tmp_path, [["n", "s"], *([text, 1] for text in LEFT_ALONE + DISARMED)]))
    assert [row[0] for row in rows_of(files["csv"])[1:]] == LEFT_ALONE + [f"'{text}" for text in DISARMED]
    assert (guarded, list(files)) == (len(DISARMED), ["csv"])


@pytest.mark.parametrize(
    ("encoding", "names", "given"),
    [
        ("cp1250", ["Dvořák", "Černý", "Růžička"], None),
        ("cp1250", ["ř", "è".encode("cp1252").decode("cp1250")], None),  # too little to tell the code page by
        ("cp932", ["佐藤", "たなか", "表示"], None),
        ("iso-8859-2", ["Šťastný"], "latin2"),
        ("utf-16", ["Dvořák"], None),
        ("utf-16", ["Dvořák"], "utf-16-le"),
        ("utf-8-sig", ["Ann"], None),
    ],
)
def test_a_text_list_keeps_its_bytes(tmp_path, encoding, names, given):
    path = saved(tmp_path, [["name", "s"], *([name, 1] for name in names)], encoding)
    lines = ["name,s,rank", *(f"{name},1,{rank}" for rank, name in enumerate(names, 1))]
    assert written(path, contacts_encoding=given)[0]["csv"] == "".join(f"{line}\n" for line in lines).encode(
        encoding
    )


def test_random_lists_come_out_cell_for_cell(tmp_path, monkeypatch):
    monkeypatch.setattr("reportgen.reading.formats.files.BLOCK_BYTES", 300)
    monkeypatch.setattr("reportgen.features.contact_list.files._RUN_LINES", 7)
    monkeypatch.setattr("reportgen.features.contact_list.files._LINES_AT_ONCE", 3)
    for seed in range(15):
        chance = random.Random(seed)
        separator = chance.choice(",;\t|")
        texts = [
            "",
            "007",
            "1.50",
            "a,b",
            'the "best"',
            "two\nlines",
            "é;|",
            "12345678901234567890",
            "NA",
            "x ",
        ]
        rows = [
            [f"c{row}", chance.choice(texts), f"0.{row}0"] for row in range(chance.choice([5, 127, 128, 200]))
        ]
        chosen = chance.sample(range(len(rows)), chance.choice([0, 3, len(rows)]))
        path = saved(tmp_path, [["id", "note", "s"], *rows[:2], [], *rows[2:]], separator=separator)
        expected = [[*rows[row], str(rank)] for rank, row in enumerate(chosen, 1)]
        assert rows_of(written(path, chosen)[0]["csv"], separator=separator)[1:] == expected, seed


def test_typed_columns_keep_all_their_digits(tmp_path):
    columns = {"float": [1.2345678901234e16], "integer": [2**62 + 1], "day": [datetime.date(2024, 3, 14)]}
    pl.DataFrame(columns | {"s": pl.Series([0.1], dtype=pl.Float32)}).write_parquet(tmp_path / "list.parquet")
    row = rows_of(written(tmp_path / "list.parquet")[0]["csv"])[1]
    assert row == ["12345678901234000", "4611686018427387905", "2024-03-14", "0.1", "1"]


DAY = 45365
SHOWN = [
    (1067, "00000", "01067"),
    (1.2345678901234e16, "General", "12345678901234000"),
    (5551234567, r"[<=9999999]###\-####;\(###\)\ ###\-####", "(555) 123-4567"),
    (447911123456, r"\+00\ 0000\ 000000", "+44 7911 123456"),
    (DAY, "dd.mm.yyyy", "14.03.2024"),
    (DAY + 0.5, "[$-409]d-mmm-yy hh:mm", "14-Mar-24 12:00"),
    (0.125, "0.0%", "12.5%"),
    (-1234.5, r"#,##0.00\ [$€-407]", "-1,234.50 €"),
    (0.1 + 0.2, "General", "0.3"),
    ("007", "@", "007"),
    ("=A1", "General", "'=A1"),
]


def write_xlsx(path):
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
        book.add_worksheet("Notes").write(0, 0, "About the list")
        sheet = book.add_worksheet("List")
        sheet.write_row(2, 1, ["value", "s"])
        for row, (value, code, _) in enumerate(SHOWN, 3):
            sheet.write(row, 1, value, book.add_format({"num_format": code}))
            sheet.write(row, 2, row)
    return path


def write_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("List")
    for row, (value, code, _) in enumerate([("value", "General", None), *SHOWN]):
        sheet.write(row, 0, value, xlwt.easyxf(num_format_str=code))
        sheet.write(row, 1, row or "s")
    book.save(path)
    return path


def write_ods(path):
    if shutil.which("soffice") is None:
        pytest.skip("needs LibreOffice")
    source, profile = write_xlsx(path.with_suffix(".xlsx")), (path.parent / "profile").as_uri()
    command = ["soffice", f"-env:UserInstallation={profile}", "--headless", "--convert-to", "ods"]
    subprocess.run([*command, "--outdir", path.parent, source], check=True, capture_output=True)
    return source.with_suffix(".ods")


@pytest.mark.parametrize("write", [write_xlsx, write_xls, write_ods])
def test_a_workbooks_values_come_out_as_they_were_shown(tmp_path, write):
    backwards = range(len(SHOWN))[::-1]
    files, guarded = written(write(tmp_path / "list"), backwards)
    assert [row[1 if row[0] == "" else 0] for row in rows_of(files["csv"])[:0:-1]] == [
        text for *_, text in SHOWN
    ]
    assert guarded == 1
    (tmp_path / "again.xlsx").write_bytes(files["xlsx"])
    again = rows_of(written(tmp_path / "again.xlsx")[0]["csv"])
    assert [row[:-1] for row in again] == rows_of(files["csv"])


def test_a_workbook_list_is_also_saved_as_a_workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "list.xlsx", {"strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["name", "s", "agreed", "postcode", "born"])
        sheet.write_row(1, 0, ["=A1", 0.123456, True])
        sheet.write(1, 3, 1067, book.add_format({"num_format": "00000"}))
        sheet.write(1, 4, DAY, book.add_format({"num_format": 14}))
    for _ in range(2):  # the second run knows its own files
        build(
            PAST, label="y", score="s", threshold=0.1, contacts=tmp_path / "list.xlsx", action="approve"
        ).save(tmp_path / "out")
    cells = openpyxl.load_workbook(tmp_path / "out-contacts.xlsx").active[2]
    assert [cell.value for cell in cells] == [
        "=A1",
        0.123456,
        True,
        1067,
        datetime.datetime(2024, 3, 14),
        1,
        1,
        "decline",
        0,
    ]
    assert (cells[0].data_type, cells[3].number_format) == ("s", "00000")
    row = rows_of((tmp_path / "out-contacts.csv").read_bytes())[1]
    assert row[:5] == ["'=A1", "0.123456", "TRUE", "01067", "2024-03-14"]
