"""--group-by with --band and --min-group, and the words and SQL of any given group."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import reportgen
from tests.features.groups.support import (
    assert_counted_by_sql,
    in_duckdb,
    in_sqlite,
    places_by_sql,
    raw_table,
)
from tests.support.samples import codes, first, front_blocks, grouped
from tests.test_known_answers import DATA
from tests.test_known_answers import pytestmark as needs_shared_data

TABLE = raw_table()
KIND = 'the "kind"'


def given(data, **options):
    return reportgen.build(data, **{"label": "y", **options})


def rows_from(*cells):
    """From (a, b, positives, negatives)."""
    rows = [
        (a, b, y)
        for a, b, *counts in cells
        for y, count in zip((1, 0), counts, strict=True)
        for _ in range(count)
    ]
    return pd.DataFrame(rows, columns=["a", "b", "y"])


FAMILIES = rows_from(
    *[("hi", "p", 40, 10), ("hi", "q", 60, 40), ("hi", "r", 3, 1)],
    *[("lo", "p", 5, 95), ("lo", "q", 1, 19), ("lo", "r", 1, 19)],
)


def test_a_band_holds_its_lower_edge_and_empty_is_a_band():
    data = {"x": [29.9, 30, 44.9, 45, None, 45], "y": [0, 1, 0, 1, 1, 0]}
    groups = given(data, group_by="x", band="X=30,45").tables["groups"]
    assert list(groups.x) == ["under 30", "30 to under 45", "45 or over", "(empty)"]
    assert list(groups.rows) == [1, 2, 2, 1]
    assert list(groups.condition) == ['"x" < 30', '"x" >= 30 AND "x" < 45', '"x" >= 45', '"x" IS NULL']


@needs_shared_data
def test_the_known_information_value():
    report = reportgen.build(DATA / "hmeq.csv", label="BAD", group_by="DEBTINC", band="DEBTINC=30,40,45")
    bands = report.tables["driver_bands"]
    assert (list(bands.positives), list(bands.rows)) == ([72, 161, 91, 79, 786], [1348, 2451, 810, 84, 1267])
    assert first(report, "drivers").information_value == approx(2.1185192)


def test_good_edges_come_from_the_training_rows_alone():
    alone = given(TABLE, group_by="age", band="age").tables["groups"]
    assert list(alone.age) == ["under 60", "60 or over"]
    holdout = raw_table(3000, seed=1).assign(part="test", age=lambda frame: frame.age - 20)
    split = given(pd.concat([TABLE.assign(part="train"), holdout]), group_by="age", band="age", split="part")
    assert list(split.tables["groups"].age) == list(alone.age)


def test_good_edges_are_found_again_in_each_fold():
    aucs = []
    for seed in range(6):
        random = np.random.default_rng(seed)
        data = {"a": random.normal(size=300), "b": random.normal(size=300), "y": random.random(300) < 0.4}
        summary = first(given(data, group_by="a,b", band=["a", "b"]), "summary")
        aucs.append((summary.auc, summary.auc_cross_validated))
    in_sample, honest = np.mean(aucs, axis=0)
    assert in_sample > 0.57 and honest == approx(0.5, abs=0.03)


def test_a_segment_can_be_banded():
    segments = given(TABLE, score="age", segment="debt", band="debt=1000,5000").tables["segments"]
    assert set(segments.segment) == {"under 1000", "1000 to under 5000", "5000 or over", "(empty)"}
    assert len(given(TABLE, score="age", segment="noise", band="noise").tables["segments"]) == 5


@pytest.mark.parametrize(
    "band", ["age=45,30", "age=young", "noise", ["age", "age=3"], "age=1,nan", KIND + "=3", "nothing"]
)
def test_a_band_that_cannot_be_cut_is_refused(band):
    with pytest.raises(reportgen.InputError, match=r"band|not a number"):
        given(TABLE, group_by=["age", KIND], band=band)


def test_small_groups_join_their_nearest_relatives():
    groups = given(FAMILIES, group_by="b,a", min_group=30).tables["groups"]
    assert groups[["b", "a", "positives", "rows"]].to_numpy().tolist() == [
        ["p", "hi", 40, 50],
        ["p", "lo", 5, 100],
        ["q + (small groups)", "hi", 63, 104],
        ["(small groups)", "lo", 2, 40],
    ]
    assert groups.rule[3] == "a is lo and b is any other value"


def test_unseen_groups_join_their_nearest_relatives():
    holdout = rows_from(("hi", "new", 7, 1), ("lo", "new", 1, 8), ("new", "p", 2, 2))
    data = pd.concat([FAMILIES.assign(part="train"), holdout.assign(part="test")])
    report = given(data, group_by="a,b", min_group=30, split="part")
    groups = report.tables["groups"].query("positives_test > 0").set_index("a")
    assert groups.probability.to_dict() == approx({"hi": 63 / 104, "lo": 2 / 40, "new": 110 / 294})
    assert codes(report).count("unseen_groups") == 2
    places_by_sql(data, report.tables["groups"].condition)


@pytest.mark.parametrize("database", [in_sqlite, in_duckdb])
@pytest.mark.parametrize("smallest", [None, 8, 40, 400])
def test_the_sql_counts_the_same_rows(database, smallest):
    data = TABLE.assign(old=TABLE.age > 70, code=TABLE.age // 30)
    data.loc[data.index[::2], KIND] = data[KIND].str.upper() + " "
    report = given(data, group_by=[KIND, "old", "debt", "code"], band="debt=2000,9000", min_group=smallest)
    groups = report.tables["groups"]
    assert_counted_by_sql(data, groups, database)
    assert np.count_nonzero(groups.rows < (smallest or 0)) <= 1


def test_a_column_of_small_values_is_given_up_first():
    groups = given(TABLE, group_by=["age", KIND], min_group=60).tables["groups"]
    assert set(groups.age) == {"(small groups)"} and len(groups) == 7


@needs_shared_data
def test_pooling_keeps_what_the_best_column_knows():
    report = reportgen.build(DATA / "uci_bank.csv", label="y", group_by="age,job,poutcome", min_group=30)
    assert first(report, "summary").auc_cross_validated >= 0.60


def test_the_rule_and_the_summary_name_the_groups():
    report = grouped({"c": (1, 99), "a": (30, 30), "b": (20, 60), "tied": (10, 30)}, cost=1, value=5)
    assert first(report, "decision").rule == "g is a; or g is b; or g is tied"
    assert list(report.tables["thresholds"].group_added) == ["g is a", "g is b; and 1 more", "g is c"]
    top = next(block for block in front_blocks(report) if getattr(block, "title", "") == "The top groups")
    assert [each.value[0] for each in top.columns[:3]] == ["g is a", 60, 0.5]


def test_a_long_rule_counts_the_groups_that_it_does_not_name():
    report = grouped({f"n{at}": (50 - at, 50) for at in range(40)}, cost=1, value=3.001)
    assert report.tables["groups"].selected.sum() == 26
    assert first(report, "decision").rule.endswith("g is n11; or 14 more, as listed under Groups")


@pytest.mark.parametrize("footer", ["Total,,", "Average,41.5,2.5"])
def test_a_footer_of_the_list_is_not_contacted(footer, tmp_path):
    (tmp_path / "list.csv").write_text(f"name,age,debt\nAnn,61,2\nBo,22,3\n{footer}\n")
    report = given(TABLE, group_by="age", band="age=60", depth=1, contacts=tmp_path / "list.csv")
    assert (report.contacts.counts["rows"], report.contacts.counts["rows_left_out"]) == (2, 1)


@pytest.mark.parametrize("options", [{"find_groups": True}, {"group_by": "age", "band": "age"}])
def test_an_engine_gives_the_same_groups(options, tmp_path):
    pytest.importorskip("duckdb")
    TABLE.to_csv(tmp_path / "table.csv", index=False)
    groups = (
        given(tmp_path / "table.csv", engine=each, **options).tables["groups"]
        for each in ("memory", "duckdb")
    )
    pd.testing.assert_frame_equal(*groups)


def test_a_band_of_one_whole_number_is_called_by_that_number():
    orders = np.arange(3000) % 5 + 1
    y = np.random.default_rng(0).random(3000) < np.array([0.05, 0.3, 0.6, 0.6, 0.9])[orders - 1]
    groups = reportgen.build({"F": orders, "y": y}, label="y", group_by="F", band="F").tables["groups"]
    assert list(groups.rule) == ["F is 1", "F is 2", "F is 3 to 4", "F is 5 or over"]
