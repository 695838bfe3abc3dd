"""Which paths go to DuckDB, and that it never misreads them."""

import gzip
import subprocess
import sys

import pandas as pd
import pytest

import reportgen
from reportgen import InputError
from reportgen.reading.engines import choosing
from tests.reading.engines.comparing import CASES, PLAIN, assert_same, assert_same_report

pytestmark = pytest.mark.usefixtures("duckdb")
SCORED = {"label": "y", "score": "s"}


@pytest.fixture
def folder(tmp_path, table):
    folder = tmp_path / "it's scored"
    table.to_parquet(folder, partition_cols=["part"])
    (folder / "_SUCCESS").touch()
    (folder / "_temporary").mkdir()
    table.to_parquet(folder / "_temporary" / "unfinished.parquet")
    return folder


def written(tmp_path, text, name="data.csv"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path / name


def assert_read_alike(path, **options):
    assert_same(*(reportgen.build(path, engine=each, **options).to_dict() for each in ("duckdb", "memory")))


def test_a_partitioned_folder(folder, table):
    assert_same_report(folder, table, **CASES["split and segments"])


def test_a_pattern_through_the_command_shows_no_folder(folder, run, tmp_path):
    result = run(folder / "part=*" / "*.parquet", "--label", "bought", "--score", "score", "--out", "out")
    assert result.exit_code == 0
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "*.parquet" in page
    assert "s scored" not in page


def test_files_whose_types_and_order_differ(tmp_path):
    parts = [pd.DataFrame({"y": [1, 0], "s": [1, 0]}), pd.DataFrame({"s": [0.6, 0.7], "y": [1, 0]})]
    for number, part in enumerate(parts):
        part.to_parquet(tmp_path / f"{number}.parquet")
    assert_same_report(tmp_path, pd.concat(parts), **SCORED)


def test_columns_that_differ_only_in_case(tmp_path):
    pd.DataFrame({"y": [1, 0, 1], "S": [1.0, 2, 3], "s": [3.0, 1, 2]}).to_parquet(tmp_path / "data.parquet")
    assert_read_alike(tmp_path / "data.parquet", **SCORED)


def test_a_file_named_like_a_pattern_is_that_file(tmp_path):
    written(tmp_path, "y,s\n0,0.9\n1,0.1\n", "data1.csv")
    assert_read_alike(written(tmp_path, "y,s\n1,0.9\n0,0.1\n", "data[1].csv"), **SCORED)


@pytest.mark.parametrize("case", ["weights", "periods", "groups with everything"])
def test_a_csv_file(tmp_path, table, case):
    table.to_csv(tmp_path / "data.csv", index=False)
    assert_read_alike(tmp_path / "data.csv", **CASES[case])


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("\ufeffy,s\r\n1,0.9\r\n0,0.1\r\n1,0.5", {}),
        ("y,s\r1,0.9\r0,0.1\r1,0.5\r", {}),
        ("Scores for May\n\nBy us\ny,s\n1,0.9\n0,0.1\n1,0.5\n\n", {}),
        ("Scores for May\r\n\r\n\r\ny,s\r\n1,0.9\r\n0,0.1\r\n1,0.5\r\n", {}),
        ("\n\ny,s\n1,0.9\n0,0.1\n1,0.5\n", {}),
        ('"a\nnote",y,s\n"x,\ny",1,0.9\n,0,0.1\n,1,"0.5"\n', {}),
        ("sep=|\ny|s\n1|0.9\n0|0.1\n", {}),
        ("y\ts\n1\t0.125\n0\t1.200\n", {}),
        ("y,s\n1,1.250\n0,1.125\n", {}),
        ('y, s, g\n1, 0.9, a\n0, 0.1, "a"\n', {"segment": "g"}),
        ("y;s\n1;0,9\n0;0,1\n1;2\n", {"decimal": ","}),
        ("y;s\n1;1.200\n0;950\n", {"decimal": "."}),
        ("y;s;n\n1;0.5;1.200\n0;0.1;950\n", {"count": "n"}),
        (gzip.compress(b"y,s\n1,0.9\n0,0.1\n", mtime=0), {}),
    ],
)
def test_forms_of_csv(tmp_path, text, options):
    assert_read_alike(written(tmp_path, text), **SCORED, **options)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("y;s\n1;1.200\n0;950\n", {}, "decimal mark or a thousands separator"),
        ("y,s\n1,1.200\n0,950\n", {}, "decimal mark or a thousands separator"),
        ("y;s\n1;1.200\n0;0,5\n", {}, "plain numbers"),
        ("y;s\n1;1.200\n0;0,5\n", {"decimal": ","}, "plain numbers"),
        ("y;s;n\n" + "1;0.5;1.200\n0;0.1;950\n" * 600, {"count": "n"}, "plain numbers"),
        ("y,s\na,0.9\nb,0.1\nTotal,1.0\n", {"positive": "a"}, "totals row"),
        ("y,s\n1,90%\n0,10%\n", {}, "plain numbers"),
        ("y,s\n1,1_000\n0,5\n", {}, "not a number"),
        ("y,s\n1,1e999\n0,5\n", {}, "not a finite number"),
        ("y,s\n1,0.9\n0,0.1\n1,0,5\n", {}, "regular CSV"),
        ("y,s\n1,0.9\n0,0.1\nSource: us\n", {}, "regular CSV"),
        ('y,s\n1,0.9\n0,"0.1\n1,0.5\n', {}, "regular CSV"),
        ("y,s,g\n1,0.9,Zürich\n0,0.1,Köln\n".encode("cp1252"), {"segment": "g"}, "regular CSV"),
        ("y,s\n1,0.9\n0,0.1\n".encode("utf-16"), {}, "regular CSV"),
        ('{"y": 1, "s": 0.9}\n', {}, "neither"),
        (b"PAR1\x15 and no more", {}, "damaged"),
    ],
)
def test_what_would_be_misread_is_refused(tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        reportgen.build(written(tmp_path, text), engine="duckdb", **SCORED, **options)


def test_a_totals_row_is_not_counted_as_a_group(tmp_path):
    path = written(tmp_path, "node,events,cases\nTotal,4,20\na,3,10\nb,1,10\n")
    report = reportgen.build(path, engine="duckdb", group_by="node", positives="events", total="cases")
    assert report.input["left_out"] == [{"reason": "a totals row", "rows": 1, "first_rows": [2]}]


@pytest.mark.parametrize("options", [SCORED, {"label": "y", "group_by": "g"}])
def test_a_repeated_header_is_no_row(tmp_path, options):
    text = "y,s,g\n1,0.9,a\n0,0.1,b\n\ufeffy,s,g\n0,0.5,a\n1,0.3,b\nY, S,G\n1,0.4,a\n"
    assert_read_alike(path := written(tmp_path, text), **options)
    assert reportgen.build(path, engine="duckdb", **options).input["rows_used"] == 5


def test_several_tables_are_not_pooled(tmp_path):
    text = "Training,\ny,s\n1,0.9\n0,0.1\n,\nTest,\ny,s\n0,0.5\n1,0.3\n"
    with pytest.raises(InputError, match="range"):
        reportgen.build(written(tmp_path, text), engine="duckdb", **SCORED)


@pytest.mark.parametrize("zone", ["America/New_York", "+05:30"])
def test_a_timestamp_is_dated_in_its_own_zone(tmp_path, zone):
    hours = pd.to_datetime(["2024-01-31 23:00", "2024-02-01 01:00"] * 2).tz_localize(zone)
    pd.DataFrame({"y": [1, 1, 0, 0], "s": [4, 3, 2, 1], "at": hours}).to_parquet(tmp_path / "data.parquet")
    for engine in ("duckdb", "memory"):
        report = reportgen.build(tmp_path / "data.parquet", engine=engine, period="at", **SCORED)
        assert [row["period"] for row in report.to_dict()["tables"]["periods"]] == ["2024-01", "2024-02"]


def test_csv_files_need_the_same_header(tmp_path):
    written(tmp_path, "y,s\n1,0.9\n", "a.csv")
    written(tmp_path, "y,s\n0,0.1\n", "b.csv")
    assert reportgen.build(tmp_path / "*.csv", **SCORED).input["rows_used"] == 2
    written(tmp_path, "s,y\n1,0\n", "c.csv")
    with pytest.raises(InputError, match="same header"):
        reportgen.build(tmp_path / "*.csv", **SCORED)


@pytest.mark.parametrize(
    ("name", "message"), [("*.parquet", "No file matches"), ("", "no Parquet files"), ("gone.csv", "no file")]
)
def test_nothing_to_read(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        reportgen.build(tmp_path / name, engine="duckdb", **SCORED)


def test_a_delta_table_is_refused(folder):
    (folder / "_delta_log").mkdir()
    with pytest.raises(InputError, match="Delta"):
        reportgen.build(folder, **PLAIN)


@pytest.mark.parametrize(
    ("cell", "options", "has_row_numbers"),
    [
        ("0.9", {}, False),
        ("90%", {}, True),
        ("0.9", {"score": ["s", "t"]}, False),
        ("0.9", {"engine": "memory"}, True),
    ],
)
def test_a_large_file_goes_to_duckdb_where_it_can(tmp_path, monkeypatch, cell, options, has_row_numbers):
    monkeypatch.setattr(choosing, "LARGE_FILE_BYTES", 10)
    path = written(tmp_path, f"y,s,t\n1,{cell},2\n1,,3\n0,0.1,1\n")
    facts = reportgen.build(path, **SCORED | options).input
    assert bool(facts["left_out"][0]["first_rows"]) == has_row_numbers
    assert facts["sha256"]


@pytest.mark.parametrize(
    "text",
    [
        "g,y,s\na,1,0.9\nb,0,0.1\ng,y,s\na,0,0.5\nb,1,0.6\n",
        "g,y,s\na,1,0.9\nb,0,0.1\n,,\na,0,0.5\nb,1,0.6\n",
        "g,y,s\n-,0/1,%\na,1,0.9\nb,0,0.1\na,0,0.5\nb,1,0.6\n",
        "g,y,s\na,1,0.9\nb,0,0.1\na,0,0.5\nb,1,0.6\nYhteensä,2,\n",
        "g,y,s\na,1,0.9\nb,0,0.1\na,0,0.5\nb,1,0.6\nSource: our own figures\n",
    ],
)
@pytest.mark.parametrize("options", [SCORED, {"label": "y", "group_by": "g"}])
def test_a_large_file_reads_as_a_small_one(tmp_path, monkeypatch, text, options):
    small = reportgen.build(written(tmp_path, text), **options).to_dict()
    monkeypatch.setattr(choosing, "LARGE_FILE_BYTES", 10)
    assert_same(reportgen.build(written(tmp_path, text), **options).to_dict(), small)
    assert small["input"]["rows_used"] == 4


def test_an_ordinary_run_imports_no_engine(tmp_path):
    path = written(tmp_path, "y,s\n1,0.9\n0,0.1\n")
    code = "import sys, reportgen; reportgen.build(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True, check=True)
    assert not {"duckdb", "pyspark", "sqlglot", "reportgen.reading.engines.opening"} & set(
        modules.stdout.split()
    )


@pytest.mark.parametrize("options", [CASES["priced"], CASES["groups"]])
def test_a_contact_list_from_an_engines_decision(folder, table, tmp_path, options):
    table.head(200).to_csv(tmp_path / "new.csv", index=False)
    ours, expected = (
        reportgen.build(data, **options, contacts=tmp_path / "new.csv").contacts for data in (folder, table)
    )
    assert ours.csv == expected.csv
