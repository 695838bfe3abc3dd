import json
import os
import re
import socket
import subprocess
import sys
import venv

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

import reportgen
from reportgen import InputError
from tests.reading.engines.comparing import CASES, PLAIN, assert_same, assert_same_report
from tests.support.programs import library, program

pytestmark = pytest.mark.xdist_group("spark")


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    library("pyspark")
    program("Java", "java")
    from pyspark.sql import SparkSession

    folder = tmp_path_factory.mktemp("spark")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        free_port = probe.getsockname()[1]
    settings = {
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(free_port),
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",  # a short run gains nothing from more
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.local.dir": os.fspath(folder),
        "spark.sql.warehouse.dir": os.fspath(folder / "warehouse"),
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.session.timeZone": "UTC",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
            yield session


@pytest.fixture(scope="module")
def frame(spark, table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scored")
    for number in range(4):
        table[number::4].to_parquet(folder / f"{number}.parquet", index=False, coerce_timestamps="us")
    frame = spark.read.parquet(os.fspath(folder))
    assert frame.rdd.getNumPartitions() > 1
    return frame


@pytest.fixture(autouse=True)
def several_ranges(spark, small_steps, monkeypatch):
    monkeypatch.setattr("reportgen.reading.engines.spark.RANGE_ROWS", 1_000)


@pytest.mark.parametrize("case", ["limited within a tie", "repeated ids", "groups with everything"])
def test_report_equals_the_one_in_memory(frame, table, case):
    assert_same_report(frame, table, **CASES[case])


def test_only_summaries_come_back_and_nothing_is_cached_or_left_behind(spark, frame, table, monkeypatch):
    collect, plans, sizes = type(frame).collect, [], []

    def recording(result):
        plans.append(result._jdf.queryExecution().executedPlan().toString())
        rows = collect(result)
        sizes.append(len(rows))
        return rows

    cached = frame.select("bought", "score", "mostly_tied", "weight", "spend").cache()
    monkeypatch.setattr(type(frame), "collect", recording)
    for name in ("persist", "cache"):
        monkeypatch.setattr(type(frame), name, None)
    assert_same_report(cached, table, **CASES["amounts"] | {"score": ["score", "mostly_tied"]})

    assert max(sizes) < 50
    assert any("FlatMapGroupsInArrow" in plan for plan in plans)
    # Only totals, one row from each partition, are ever brought together.
    for below in re.findall(r"Exchange SinglePartition.*\n(.*)", "\n".join(plans)):
        assert "partial_" in below
    assert not spark.catalog.listTables()
    assert cached.storageLevel.useMemory
    cached.unpersist(blocking=True)
    assert spark._jsparkSession.sharedState().cacheManager().isEmpty()


def test_spark_connect(spark, frame, table):
    library("grpc")
    script = (
        "import json, sys, reportgen; from pyspark.sql import SparkSession; "
        "frame = SparkSession.builder.remote(sys.argv[1]).getOrCreate().read.parquet(*sys.argv[3:]); "
        "sys.modules.update(dict.fromkeys(['py4j', 'py4j.protocol'])); "
        "print(reportgen.build(frame, **json.loads(sys.argv[2])).to_json())"
    )
    server = f"sc://127.0.0.1:{spark.conf.get('spark.connect.grpc.binding.port')}"
    options = CASES["priced"] | {"score": ["score", "rounded"]}
    words = [sys.executable, "-c", script, server, json.dumps(options), *frame.inputFiles()]
    remote = subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout
    assert_same(json.loads(remote), json.loads(reportgen.build(table, **options).to_json()))


@pytest.mark.filterwarnings("ignore")
def test_pandas_on_spark(frame, table):
    pytest.importorskip(
        "pyspark.pandas", reason="it does not import beside every pandas", exc_type=ImportError
    )
    assert_same_report(frame.select("bought", "rounded").pandas_api(), table, label="bought", score="rounded")


def test_rows_that_change_between_readings_are_refused(frame):
    random = frame.selectExpr("bought", "java_method('java.lang.Math', 'random') + 0D AS score")
    with pytest.raises(InputError, match="different rows when it was read again"):
        reportgen.build(random, **PLAIN)


def test_awkward_names_and_numbers_as_text(frame, table):
    names = ['did "buy"', "a.b `c`"]
    renamed = frame.selectExpr("bought = 1", "CAST(rounded AS STRING)").toDF(*names)
    assert_same_report(renamed, table[["bought", "rounded"]].set_axis(names, axis=1).astype({names[0]: bool}))


def test_bad_input_is_an_input_error(spark, frame):
    with pytest.raises(InputError, match="is not a number"):
        reportgen.build(frame, label="bought", score="region")
    with pytest.raises(InputError, match=r"Spark cannot read the data.*broken"):
        reportgen.build(
            frame.selectExpr("bought", "IF(score > 0.5, raise_error('broken'), score) score"), **PLAIN
        )
    assert not spark.catalog.listTables()


def test_ids_that_repeat_are_joined_to_outcomes_in_another_frame(spark, table):
    monthly = table.head(600).assign(id=[f" c{row % 300}" for row in range(600)], month=[1] * 300 + [2] * 300)
    data, responders = monthly[["id", "month", "score"]], monthly.head(300).query("bought == 1")[["id"]]
    responders = responders.assign(id=responders["id"].str.strip(), spend=2.5)
    options = {"id": "id", "score": "score", "period": "month", "amount": "spend"}
    ours = reportgen.build(spark.createDataFrame(data), outcomes=spark.createDataFrame(responders), **options)
    assert_same(ours.to_dict(), reportgen.build(data, outcomes=responders, **options).to_dict())
    with pytest.raises(InputError, match="leading zeros"):
        reportgen.build(spark.range(9).selectExpr("id", "id / 2 AS s"), id="id", outcomes={"id": ["007"]})


def test_groups_are_found_in_rows_that_are_handed_over(frame, table):
    assert_same_report(frame, table, label="bought", features="risk,region")


def test_nan_scores_are_left_out_and_float32_scores_meet_the_threshold(spark, tmp_path):
    scores = np.array([0.9, 0.8, 0.7, 0.6, 0.3, 0.2, np.nan, np.nan], np.float32)
    parquet.write_table(pa.table({"s": scores, "y": [1, 1, 0, 1, 0, 0, 0, 0]}), tmp_path / "s.parquet")
    report = reportgen.build(spark.read.parquet(os.fspath(tmp_path)), label="y", score="s", threshold=0.7)
    assert (report.input["rows_used"], report.tables["decision"].loc[0, "contacts"]) == (6, 3)
    assert report.tables["summary"].loc[0, "auc"] == pytest.approx(8 / 9)


def test_a_worker_without_pyarrow_is_told_to_install_it(spark, frame, tmp_path, monkeypatch):
    venv.create(tmp_path, symlinks=True)
    monkeypatch.setattr(spark.sparkContext, "pythonExec", os.fspath(tmp_path / "bin" / "python"))
    with pytest.raises(InputError, match=r"does not have pyarrow\. Install pyarrow.*PYSPARK_PYTHON"):
        reportgen.build(frame, **PLAIN)


def test_a_failure_in_a_worker_is_named(frame):
    failing = frame.mapInArrow(lambda batches: (1 / 0 for _ in batches), frame.schema)
    with pytest.raises(InputError, match="ZeroDivisionError: division by zero"):
        reportgen.build(failing, **PLAIN)
