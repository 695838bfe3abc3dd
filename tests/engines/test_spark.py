import os
import re
import sys

import pytest

import reportgen
from reportgen import InputError
from reportgen.engines import bands, ladder
from tests.engines.comparing import CASES, PLAIN, assert_same_report
from tests.support.programs import library, program

pytestmark = pytest.mark.xdist_group("spark")


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    library("pyspark")
    program("Java", "java")
    from pyspark.sql import SparkSession

    folder = tmp_path_factory.mktemp("spark")
    settings = {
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
        table[number::4].to_parquet(folder / f"{number}.parquet", index=False)
    frame = spark.read.parquet(os.fspath(folder))
    assert frame.rdd.getNumPartitions() > 1
    return frame


@pytest.fixture(autouse=True)
def several_bands(monkeypatch):
    monkeypatch.setattr(bands, "BAND_SCORES", 500)
    monkeypatch.setattr(ladder, "CELLS", 50)


@pytest.mark.parametrize("case", ["limited within a tie", "periods", "uplift", "groups with everything"])
def test_report_equals_the_one_in_memory(frame, table, case):
    assert_same_report(frame, table, **CASES[case])


def test_nothing_is_sorted_in_one_partition_or_left_behind(spark, frame, table, monkeypatch, small_steps):
    from reportgen.engines.spark import SparkEngine

    planned, plans = SparkEngine.planned, []

    def recording(engine, query):
        result = planned(engine, query)
        plans.append(result._jdf.queryExecution().executedPlan().toString())
        return result

    monkeypatch.setattr(SparkEngine, "planned", recording)
    cached = frame.select("bought", "score", "weight", "spend", "region").cache()
    assert_same_report(cached, table, **CASES["amounts"], segment="region")

    windows = [line for plan in plans for line in plan.splitlines() if re.search(r"\bWindow \[", line)]
    assert windows
    assert all(re.search(r"windowspecdefinition\(part#\d+L?, band#", line) for line in windows)
    for plan in plans:
        assert not re.search(r"rangepartitioning|\bSort \[.*\], true|TakeOrdered", plan)
        # Only totals, one row from each partition, are ever brought together.
        for below in re.findall(r"Exchange SinglePartition.*\n(.*)", plan):
            assert "Aggregate(key" in below
            assert "partial_" in below
    assert not spark.catalog.listTables()
    assert cached.storageLevel.useMemory
    cached.unpersist(blocking=True)
    assert spark._jsparkSession.sharedState().cacheManager().isEmpty()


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
