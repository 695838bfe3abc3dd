import bz2
import datetime
import decimal
import gzip
import io
import lzma
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pyreadstat
import pytest
from sklearn.metrics import roc_auc_score

from reportgen.errors import InputError
from tests.reading.support import left_out, pairs, read, scored, values_of

CLEAN = b"y,s\n1,0.9\n0,0.4\n1,0.25\n"
COLUMNS = {"y": [1, 0, 1], "s": [0.9, 0.4, 0.25]}
PAIRS = [(True, 0.9), (False, 0.4), (True, 0.25)]
SAS_SCORED = Path(__file__).parents[3] / "shared/data/sas_scored.sas7bdat"


def zipped(content, *others):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("export/data", *others):
            archive.writestr(name, content)
    return packed.getvalue()


PACKERS = [gzip.compress, bz2.compress, lzma.compress, zipped]


@pytest.mark.parametrize("pack", PACKERS)
def test_any_format_can_be_packed(save, save_workbook, pack):
    parquet = io.BytesIO()
    pl.DataFrame(COLUMNS).write_parquet(parquet)
    workbook = save_workbook(Data=[list(COLUMNS), *zip(*COLUMNS.values(), strict=True)])
    for content in (CLEAN, parquet.getvalue(), workbook.read_bytes()):
        assert pairs(scored(save(pack(content)))) == PAIRS


@pytest.mark.parametrize("pack", PACKERS)
def test_a_damaged_archive_gets_a_message(save, pack):
    packed = pack(CLEAN * 100)
    for damaged in (packed[:-12], packed[:45] + b"\xff" * 8 + packed[53:]):
        with pytest.raises(InputError, match="damaged"):
            scored(save(damaged))


def test_a_zip_needs_one_file_beside_the_archivers_own(save):
    assert pairs(scored(save(zipped(CLEAN, "export/", "__MACOSX/._data", "export/.DS_Store")))) == PAIRS
    with pytest.raises(InputError, match="holds 2 files: 'export/data', 'more'"):
        scored(save(zipped(CLEAN, "more")))


STATISTICAL = {
    "sav": pyreadstat.write_sav,
    "zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "dta": pyreadstat.write_dta,
    "old dta": lambda frame, path: frame.to_stata(path, version=114),
    "xpt": pyreadstat.write_xport,
    "old xpt": lambda frame, path: pyreadstat.write_xport(frame, path, file_format_version=5),
}


@pytest.mark.parametrize("kind", STATISTICAL)
def test_statistical_files(tmp_path, kind):
    days = pd.to_datetime(["2024-03-04", "2023-12-01", "2024-03-09", "2024-01-01"])
    frame = pd.DataFrame(
        {"y": [1, 0, 1, 0], "s": [0.75, 0.5, 0.25, None], "g": ["007", "b", "", "b"], "t": days}
    )
    STATISTICAL[kind](frame, path := tmp_path / "data")
    dataset = scored(path, segment="g", period="t")
    assert pairs(dataset) == [(True, 0.75), (False, 0.5), (True, 0.25)]
    assert values_of(dataset.sample.segment) == ["007", "b", "(empty)"]
    assert values_of(dataset.sample.period) == ["2024-03", "2023-12", "2024-03"]
    assert left_out(dataset) == {"no score in 's'": (4,)}
    path.write_bytes(path.read_bytes()[:150])
    with pytest.raises(InputError, match="Export it again"):
        scored(path)


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels_name_categories_and_leave_scores_as_numbers(tmp_path, write):
    frame = pd.DataFrame({"y": [2, 1, 2], "s": [5, 3, 1], "g": [1, 2, 9]})
    labels = {"y": {1: "Stayed", 2: "Left"}, "s": {1: "safe", 5: "risky"}, "g": {1: "Nord", 2: "Süd"}}
    write(frame, tmp_path / "data", variable_value_labels=labels)
    dataset = scored(tmp_path / "data", positive="Left", segment="g")
    assert pairs(dataset) == [(True, 5), (False, 3), (True, 1)]
    assert values_of(dataset.sample.segment) == ["Nord", "Süd", "9"]


@pytest.mark.parametrize("catalog", ["data.sas7bcat", "formats.sas7bcat"])
def test_sas_takes_its_labels_from_a_catalog_beside_it(tmp_path, monkeypatch, catalog):
    frame = pd.DataFrame({"y": [2, 1, 2], "s": [5, 3, 1], "g": ["n", "s", "x"]})
    pyreadstat.write_xport(
        frame, path := tmp_path / "data.xpt", variable_format={"y": "GONE6.", "g": "$AREA."}
    )
    (tmp_path / catalog).write_bytes(b"damaged")
    with pytest.raises(InputError, match=catalog):
        scored(path)
    pyreadstat.write_xport(frame, tmp_path / "data.plain")
    assert scored(tmp_path / "data.plain", positive="2").origin.rows_used == 3
    # Only SAS writes catalogs, so this stands in for what pyreadstat makes of one.
    about = SimpleNamespace(value_labels={"GONE": {1.0: "Stayed", 2.0: "Left"}, "$AREA": {"n": "Nord"}})
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: ({}, about))
    dataset = scored(path, positive="Left", segment="g")
    assert pairs(dataset) == [(True, 5), (False, 3), (True, 1)]
    assert values_of(dataset.sample.segment) == ["Nord", "s", "x"]


@pytest.mark.skipif(not SAS_SCORED.exists(), reason="needs the reference data")
def test_a_file_that_sas_wrote():
    sample = read(SAS_SCORED, label="Churn_Value", score="P_Churn_Value1").sample
    assert (len(sample.scores[0]), sample.positive[0].sum()) == (4_931, 1_309)
    assert roc_auc_score(sample.positive[0], sample.scores[0]) == pytest.approx(0.9835512037)


ODD_COLUMNS = {
    "offset": pa.array([datetime.datetime(2024, 1, 31, 20)] * 3, pa.timestamp("us", "+05:30")),
    "wide": pa.array(map(decimal.Decimal, ["0.9", "0.4", "0.25"]), pa.decimal256(50, 2)),
    "bands": pa.array(pd.Series(pd.interval_range(0, 3))),
    "nested": pa.array([[("a", 1)]] * 3, pa.map_(pa.string(), pa.int8())),
}


def test_odd_arrow_columns_do_no_harm_and_can_be_used(tmp_path):
    table = pa.table(COLUMNS | ODD_COLUMNS)
    pq.write_table(table, tmp_path / "data.parquet")
    pyarrow.feather.write_feather(table, tmp_path / "data.arrow")
    spans = table.append_column("span", pa.array([(1, 2, 3)] * 3, pa.month_day_nano_interval()))
    for source in (spans, tmp_path / "data.parquet", tmp_path / "data.arrow"):
        assert pairs(read(source, score="s")) == PAIRS
        dataset = scored(source, score="wide", period="offset")
        assert (pairs(dataset), dataset.sample.period.values) == (PAIRS, ("2024-02",))


@pytest.mark.parametrize(
    ("frequency", "unit", "periods"),
    [
        ("M", "month", ["2026-01", "2026-02", "2026-03"]),
        ("D", "day", ["2026-01-05", "2026-01-06", "2026-01-07"]),
        ("W", "week", ["2026-W02", "2026-W03", "2026-W04"]),
        ("Q", "quarter", ["2026-Q1", "2026-Q2", "2026-Q3"]),
    ],
)
def test_pandas_periods_are_their_dates(tmp_path, frequency, unit, periods):
    times = [*pd.period_range("2026-01-05", periods=3, freq=frequency), pd.NaT]
    frame = pd.DataFrame({"y": [1, 0, 1, 0], "s": [4, 3, 2, 1], "t": times})
    frame.to_parquet(tmp_path / "data.parquet")
    sources = [frame, tmp_path / "data.parquet", pa.table(frame)]
    if hasattr(pl, "Extension"):  # an older Polars cannot hold them
        sources.append(pl.read_parquet(tmp_path / "data.parquet"))
    for source in sources:
        assert values_of(scored(source, period="t", period_unit=unit).sample.period) == periods


def test_a_long_parquet_file_keeps_its_row_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr("reportgen.reading.formats.arrow._CELLS_PER_CHUNK", 20)
    pl.DataFrame({"s": [*range(98), None, 1], "y": [0, 1] * 50}).write_parquet(tmp_path / "data.parquet")
    assert left_out(scored(tmp_path / "data.parquet")) == {"no score in 's'": (99,)}
