import datetime
import decimal
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
import xlwt

from reportgen.errors import InputError
from tests.reading.support import counted, keys_of, left_out, pairs, read, scored, values_of

COLUMNS = {"y": [1, 0, 1], "s": [0.9, 0.4, 0.1 + 0.15], "g": ["007", "NA", "007"]}
ROWS = [list(COLUMNS), *map(list, zip(*COLUMNS.values(), strict=True))]
PAIRS = [(True, 0.9), (False, 0.4), (True, 0.25)]


def write_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for row, cells in enumerate(ROWS):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(path)


WRITERS = {
    "xlsx": lambda path: pd.DataFrame(COLUMNS).to_excel(path),
    "xlsm": lambda path: pd.DataFrame(COLUMNS).to_excel(path, engine="openpyxl"),
    "xls": write_xls,
    "ods": lambda path: pd.DataFrame(COLUMNS).to_excel(path),
    "parquet": lambda path: pl.DataFrame(COLUMNS).write_parquet(path),
    "jsonl": lambda path: pl.DataFrame(COLUMNS).write_ndjson(path),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_file_formats_are_known_by_content(tmp_path, suffix):
    WRITERS[suffix](tmp_path / f"data.{suffix}")
    dataset = scored((tmp_path / f"data.{suffix}").rename(tmp_path / "data.txt"), segment="g")
    assert pairs(dataset) == PAIRS
    assert values_of(dataset.sample.segment) == COLUMNS["g"]


@pytest.mark.parametrize(
    "make",
    [
        dict,
        pd.DataFrame,
        pl.DataFrame,
        pl.LazyFrame,
        pa.table,
        lambda columns: pd.DataFrame(columns).convert_dtypes(),
        lambda columns: pd.DataFrame(columns).convert_dtypes(dtype_backend="pyarrow"),
        lambda columns: pd.DataFrame(columns).astype("category"),
        lambda columns: pd.DataFrame(columns).astype(object),
        lambda columns: pd.DataFrame(columns).set_index("g"),
        lambda columns: {name: np.array(cells) for name, cells in columns.items()},
        lambda columns: {name: pd.Series(cells, index=[5, 3, name]) for name, cells in columns.items()},
        lambda columns: {**columns, "s": [decimal.Decimal(str(score)) for score in columns["s"]]},
    ],
)
def test_frames(make):
    dataset = scored(make(COLUMNS), segment="g")
    assert pairs(dataset) == PAIRS
    assert values_of(dataset.sample.segment) == COLUMNS["g"]


@pytest.mark.parametrize(
    "make", [dict, pl.DataFrame, pd.DataFrame, lambda c: pd.DataFrame(c).convert_dtypes()]
)
def test_missing_cells_in_frames(make):
    dataset = scored(make({"y": [True, None, False, True, None], "s": [0.9, 0.5, 0.1, None, None]}))
    assert left_out(dataset) == {"no score in 's'": (4, 5), "no label in 'y'": (2,)}


def test_the_callers_arrays_are_not_changed():
    scores = np.array([0.5, np.nan, 0.1])
    scored({"y": [1, 0, 0], "s": scores})
    np.testing.assert_array_equal(scores, [0.5, np.nan, 0.1])


@pytest.mark.parametrize(
    ("source", "message"),
    [({"y": [1, 0], "s": [0.5]}, "differ in length"), ({"y": 1, "s": 2}, "list"), (5, "needs to be a path")],
)
def test_bad_objects(source, message):
    with pytest.raises(InputError, match=message):
        scored(source)


def test_json_lines_with_changing_keys_and_types(save, small_blocks):
    records = [{"y": True, "s": 1}] * 20 + [{"s": "0,5", "y": "no", "g": "a"}, {"y": 0}]
    dataset = scored(save("\n".join(map(json.dumps, records))), segment="g")
    assert pairs(dataset)[-2:] == [(True, 1), (False, 0.5)]
    assert left_out(dataset) == {"no score in 's'": (22,)}
    with pytest.raises(InputError, match="Row 2 of"):
        scored(save('{"y": 1, "s": 2}\n{"y": 0,'))


def test_the_sheet_with_the_columns_is_used(save_workbook):
    dataset = scored(save_workbook(Notes=[["y", "the outcome"], ["g", "a code"]], Data=ROWS, Empty=[]))
    assert (pairs(dataset), dataset.origin.sheet) == (PAIRS, "Data")


def test_several_fitting_sheets_need_the_option(save_workbook):
    path = save_workbook(March=ROWS, April=ROWS[:3])
    with pytest.raises(InputError, match="'March', 'April' with --sheet"):
        scored(path)
    with pytest.raises(InputError, match="Did you mean 'April'"):
        scored(path, sheet="Apirl")
    assert pairs(scored(path, sheet="april")) == PAIRS[:2]


def test_a_sheet_as_an_analyst_leaves_it(save_workbook):
    rows = [
        [],
        ["Campaign"],
        [],
        ["y", "s"],
        [True, 1.234],
        ["no", "0,4"],
        [],
        [1, "#N/A"],
        [0, "=B5/2"],
        ["Source: CRM"],
    ]
    dataset = scored(save_workbook(Data=[[None, *row] for row in rows]))
    assert pairs(dataset) == [(True, 1.234), (False, 0.4)]
    assert left_out(dataset) == {"a note under the data": (10,), "no score in 's'": (8, 9)}


def test_a_password_gets_a_message(save):
    with pytest.raises(InputError, match="password"):
        scored(save(b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")))


def test_an_error_cell_is_an_error(save_workbook):
    with pytest.raises(InputError, match="Row 2, column 's': '#DIV/0!'"):
        scored(save_workbook(Data=[["y", "s"], [1, "#DIV/0!"], [0, 0.5]]))


def test_placeholder_zeros_of_formulas_are_not_scores(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "data.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["y", "s", "calculated"])
        for row in (1, 2):
            sheet.write_row(row, 0, [row - 1, "=1/3"])
            sheet.write_formula(row, 2, "=ROW()-2", value=row - 1)
    with pytest.raises(InputError, match="formulas"):
        scored(tmp_path / "data.xlsx")
    assert pairs(scored(tmp_path / "data.xlsx", score="calculated")) == [(False, 0), (True, 1)]


def test_cells_merged_down_a_column(save_workbook):
    rows = [["area", "node", "events", "cases"], ["N", 1, 1, 5], [None, 2, 2, 6]]
    groups = counted(save_workbook(["A2:A3"], Data=rows), group_by="area,node").sample.groups
    assert keys_of(groups)[::2] == [("N", "1"), ("N", "2")]


def test_real_dates(save_workbook):
    days = [datetime.datetime(2024, 3, 4, 10, 30), datetime.datetime(2023, 12, 1)]
    columns = {"y": [1, 0], "s": [0.5, 0.2], "t": days}
    sources = [
        columns,
        pl.DataFrame(columns),
        pd.DataFrame(columns),
        pd.DataFrame(columns).assign(t=lambda frame: frame.t.dt.tz_localize("Asia/Tokyo")),
        pd.DataFrame(columns).assign(t=lambda frame: frame.t.dt.to_period("M")),
        save_workbook(Data=[list(columns), *zip(*columns.values(), strict=True)]),
    ]
    for source in sources:
        assert values_of(read(source, period="t").sample.period) == ["2024-03", "2023-12"]


def test_heavy_libraries_are_loaded_only_when_needed(save, save_workbook):
    script = """
import sys
sys.modules["pyarrow"] = None
from reportgen.reading.arrays import read_arrays
read_arrays([0, 1], [0.1, 0.2])
assert "polars" not in sys.modules
from reportgen.reading.in_memory import read_dataset
from reportgen.options.settings import Settings
options = Settings(label=("y",), score=("s",), segment="g")
read_dataset(sys.argv[1], options)
assert not {"python_calamine", "chardet", "pyreadstat"} & set(sys.modules)
read_dataset(sys.argv[2], options)
assert "pandas" not in sys.modules
import pandas
read_dataset(pandas.read_csv(sys.argv[1]).convert_dtypes(), options)
"""
    paths = [save("y,s,g\n1,0.5,a\n0,0.2,b\n"), save_workbook(Data=ROWS)]
    subprocess.run([sys.executable, "-c", script, *paths], check=True)
