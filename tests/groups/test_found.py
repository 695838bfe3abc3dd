"""--find-groups: what it finds, what it leaves alone, and that its figures are honest."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import roc_auc_score

import reportgen
from reportgen.grouping import cases, slots
from reportgen.reading.values.edges import round_edges
from tests.groups.support import assert_counted_by_sql, found, in_duckdb, in_sqlite, places_by_sql, raw_table
from tests.support.samples import EXAMPLES, codes, first, text_of

TABLE = raw_table()


@pytest.fixture(scope="module")
def report():
    return found(TABLE, cost=1, value=3)


def test_planted_groups_are_found_on_round_cuts(report):
    rules, drivers = " / ".join(report.tables["groups"].rule), report.tables["drivers"].set_index("column")
    for words in ("age is 60 or over", "joined is 2025-01-01 or later", "debt is empty", "O'Brien"):
        assert words in rules
    assert (drivers.index[0], drivers.index[-1]) == ("age", "noise")
    assert drivers.used.to_dict() == {name: f"{name} is " in rules for name in drivers.index}


@pytest.mark.parametrize("database", [in_sqlite, in_duckdb])
def test_the_sql_selects_the_same_rows(report, database):
    groups, decision = report.tables["groups"], first(report, "decision")
    assert_counted_by_sql(TABLE, groups, database)
    chosen = database(TABLE)(decision.condition)
    assert (len(chosen), TABLE.y[chosen].sum()) == (decision.contacts, decision.tp)
    assert len(chosen) == groups.rows[groups.selected].sum()


def test_empty_and_new_values_have_one_group_and_the_list_agrees(report, tmp_path):
    random, new = np.random.default_rng(1), raw_table(400, seed=5).drop(columns="y")
    new.loc[:60, 'the "kind"'], new.loc[40:80, "age"] = "never seen", 999
    new = new.mask(random.random(new.shape) < 0.15).assign(who=range(400))
    places_by_sql(new, report.tables["groups"].condition, in_duckdb)
    places_by_sql(new, report.tables["groups"].condition, in_sqlite)
    new.to_csv(tmp_path / "new.csv", index=False)
    listed = found(TABLE, cost=1, value=3, contacts=tmp_path / "new.csv")
    listed.save(tmp_path / "out")
    chosen = in_sqlite(new)(first(listed, "decision").condition)
    assert 50 < len(chosen) < 350
    assert sorted(pd.read_csv(tmp_path / "out-contacts.csv").who) == sorted(chosen)


def test_a_rule_has_at_most_five_columns_each_once():
    random = np.random.default_rng(2)
    values = random.normal(size=(6000, 9))
    data = pd.DataFrame(values).add_prefix("x").assign(y=values.sum(axis=1) + random.normal(size=6000) > 0)
    groups = found(data, max_groups=80).tables["groups"]
    named = [re.findall(r"x\d", rule) for rule in groups.rule]
    assert max(map(len, named)) == 5
    assert all(len(set(names)) == len(names) for names in named)
    assert 32 < len(groups) <= 80 and groups.rows.min() >= 30


def test_row_order_and_counts_change_nothing():
    rows = TABLE.assign(age=TABLE.age // 20 * 20, debt=TABLE.debt.isna())[["age", 'the "kind"', "debt", "y"]]
    counted = rows.value_counts(dropna=False).reset_index(name="n")
    ready = rows.groupby(list(rows.columns[:3]), dropna=False).y.agg(p="sum", n="size").reset_index()
    expected = found(rows).tables
    assert len(expected["groups"]) > 4
    for other in (
        found(rows.sample(frac=1, random_state=1)),
        found(counted, count="n", totals="keep"),
        found(ready, label=None, positives="p", total="n", totals="keep"),
    ):
        for name in ("groups", "drivers", "driver_bands", "cross_validation"):
            pd.testing.assert_frame_equal(other.tables[name], expected[name])


def test_weights_count_and_their_scale_does_not():
    weight = np.random.default_rng(3).choice([0.5, 1, 2], len(TABLE))
    groups, scaled = (found(TABLE.assign(w=weight * by), weight="w").tables["groups"] for by in (1, 1024))
    assert np.bincount(places_by_sql(TABLE, groups.condition), weight) == approx(groups.rows.to_numpy())
    assert "w is" not in " ".join(groups.rule)
    assert scaled.rows.sum() == approx(1024 * groups.rows.sum()) and list(scaled.rule) == list(groups.rule)


def test_the_holdout_is_never_seen(report):
    holdout = raw_table(900, seed=7).assign(
        part="test", y=lambda frame: 1 - frame.y, age=lambda frame: frame.age * 1.5
    )
    holdout.loc[:300, 'the "kind"'] = "A first in the alphabet"
    split = found(pd.concat([holdout, TABLE.assign(part="train")]), split="part").tables
    same = ["rule", "condition", "rows", "positives", "probability"]
    pd.testing.assert_frame_equal(split["groups"][same], report.tables["groups"][same])
    pd.testing.assert_frame_equal(split["drivers"], report.tables["drivers"])
    places = places_by_sql(holdout, split["groups"].condition)
    auc = roc_auc_score(holdout.y, split["groups"].probability[places])
    assert split["summary"].set_index("split").auc["test"] == approx(auc)


def test_the_cross_validated_auc_is_that_of_new_rows():
    """Folds that kept the groups found on all the rows would come out near the in-sample figure."""
    gaps, flattery = [], []
    for seed in range(8):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(random.normal(size=(4600, 12))).add_prefix("x")
        frame["y"] = random.random(4600) < 1 / (1 + np.exp(1 - 0.45 * frame.iloc[:, :6].sum(axis=1)))
        report, new = found(frame[:600]), frame[600:]
        groups, summary = report.tables["groups"], first(report, "summary")
        truth = roc_auc_score(new.y, groups.probability[places_by_sql(new, groups.condition)])
        gaps.append(summary.auc_cross_validated - truth)
        flattery.append(summary.auc - truth)
    assert abs(np.mean(gaps)) < 0.035 < 0.07 < np.mean(flattery)


@pytest.mark.parametrize("seed", range(3))
def test_on_noise_nothing_is_found(seed):
    report = found(TABLE.assign(y=np.random.default_rng(seed).permutation(TABLE.y)), cost=1, value=3)
    assert report.tables["groups"][["rule", "condition"]].to_numpy().tolist() == [["everyone", "1 = 1"]]
    assert "nothing_found" in codes(report, "warning")
    assert "nothing" in report.headline.lower()


def test_a_group_of_mostly_empty_cells_says_so_first():
    x = np.where(np.arange(1000) % 100 < 30, np.nan, np.arange(1000) % 100)
    y = np.random.default_rng(0).random(1000) < np.where(x < 95, 0.05, 0.8)
    assert list(found({"x": x, "y": y}, max_groups=2).tables["groups"].rule) == [
        "x is under 95",
        "x is empty (or at least 95)",
    ]


def test_a_small_table_can_be_split():
    data = {"x": list(range(10)) * 5, "y": [int((at % 10 > 5 and at > 9) or at == 2) for at in range(50)]}
    assert list(found(data).tables["groups"].rule) == ["x is under 6", "x is 6 or over"]


def test_unfit_columns_are_set_aside_and_named():
    random, rows = np.random.default_rng(4), len(TABLE)
    unfit = {
        "customer": [f"C{each}" for each in range(rows)],
        "number": random.permutation(rows) + 5000,
        "note": [f"called about order {each % 700} today" for each in range(rows)],
        "country": "NL",
        "blank": None,
        "spent": TABLE.y * random.gamma(2, 20, rows),
        "refund": TABLE.y * (random.random(rows) < 0.2) * 5,
        "left_on": np.where(TABLE.y, "2026-01-31", None),
        "status": np.where(
            TABLE.y, random.choice(["gone", "moved"], rows), random.choice(["new", "old"], rows)
        ),
    }
    data = TABLE.assign(salary=random.choice(10**6, rows, replace=False), **unfit)
    report = found(data)
    reasons = {each["column"]: each["reason"] for each in report.to_dict()["input"]["set_aside"]}
    assert list(reasons) == list(unfit)
    assert all(name in text_of(report, "columns_set_aside") for name in unfit)
    assert [name for name in reasons if "outcome" in reasons[name]] == list(unfit)[-4:]
    assert first(found(data, features=["spent", "age"]), "summary").auc == 1


def test_columns_with_a_role_are_no_features():
    random = np.random.default_rng(5)
    month = random.choice(["2026-01", "2026-02", "2026-03"], len(TABLE))
    data = TABLE.assign(month=month, y=TABLE.y.mask(month == "2026-03"), spent=TABLE.y * 9.0)
    report = found(data, segment='the "kind"', period="month", amount="spent", exclude="noise", cost=2)
    assert set(report.tables["drivers"].column) == {"age", "debt", "joined"}
    assert len(report.tables["periods"]) == 3
    with pytest.raises(reportgen.InputError, match="another role"):
        found(data, segment="month", features="age,month")


def test_a_feature_is_cut_only_at_its_given_edges():
    groups = found(TABLE, features="age", band={"age": [25, 57]}).tables["groups"]
    assert "57" in set(re.findall(r"\d+", " ".join(groups.condition))) <= {"25", "57"}


def test_approving_names_the_other_groups():
    report = found(TABLE, good_profit=10, bad_loss=30)
    groups, decision = report.tables["groups"], first(report, "decision")
    assert (
        len(in_sqlite(TABLE)(decision.condition)) == decision.approved == groups.rows[~groups.selected].sum()
    )
    assert groups.rule[groups.probability.idxmin()] in decision.rule
    assert groups.rule[groups.probability.idxmax()] not in decision.rule


def test_a_big_table_is_searched_on_a_sample_and_counted_exactly(monkeypatch):
    monkeypatch.setattr(cases, "MOST_CASES", 2000)
    monkeypatch.setattr(slots, "MOST_SEARCHED", 1200)
    data = raw_table(5000)
    report, shuffled = found(data), found(data.sample(frac=1, random_state=0))
    assert "1,200 of the 5,000" in text_of(report, "searched_on_sample")
    assert_counted_by_sql(data, report.tables["groups"])
    pd.testing.assert_frame_equal(report.tables["groups"], shuffled.tables["groups"])
    assert first(report, "summary").auc_cross_validated == approx(first(report, "summary").auc, abs=0.03)


@pytest.mark.parametrize("seed", range(20))
def test_every_edge_parts_the_values_and_is_written_exactly(seed):
    random = np.random.default_rng(seed)
    values = random.standard_t(2, 300).round(seed % 4) * 10.0 ** random.integers(-12, 12) + seed % 3 * 1e3
    edges, _ = round_edges(np.append(values, np.nan), 16, dates=False, tails=True)
    assert len(edges) or np.ptp(values) == 0
    assert all(values.min() < edge <= values.max() for edge in edges)


def test_the_example_is_as_described():
    report = reportgen.build(EXAMPLES / "customers.csv", label="churned", find_groups=True)
    assert [each["column"] for each in report.to_dict()["input"]["set_aside"]] == ["customer", "exit_fee"]
    assert set(report.tables["drivers"].column[:2]) == {"contract", "support_calls"}


def test_a_file_with_no_clear_score_is_offered_the_search():
    with pytest.raises(reportgen.InputError) as error:
        reportgen.build(EXAMPLES / "customers.csv", label="churned")
    assert "--find-groups" in error.value.message


def test_a_list_of_float32_is_cut_where_the_data_was(tmp_path):
    x = (np.arange(1000) % 100 / 100).astype(np.float32)
    y = np.random.default_rng(0).random(1000) < np.where(np.arange(1000) % 100 >= 70, 0.9, 0.05)
    pd.DataFrame({"x": x}).to_parquet(tmp_path / "list.parquet")
    report = found({"x": x, "y": y}, max_groups=2, cost=1, value=2, contacts=tmp_path / "list.parquet")
    assert (first(report, "decision").rule, report.contacts.counts["selected"]) == ("x is 0.7 or over", 300)


def test_a_list_that_may_be_in_thousands_is_asked_about_as_data_is(tmp_path):
    x = np.arange(1001, 9000, 4)
    (path := tmp_path / "list.csv").write_text(
        "id;x\n" + "".join(f"c{each};{each / 1000:.3f}\n" for each in x)
    )
    data, options = {"x": x, "y": x > 5000}, {"features": "x", "cost": 1, "value": 2, "contacts": path}
    with pytest.raises(reportgen.InputError, match="decimal mark or a thousands separator") as error:
        found(data, **options)
    assert (error.value.option, error.value.row) == ("contacts_decimal", 2)
    selected = found(data, **options, contacts_decimal=",").contacts.counts["selected"]
    pd.DataFrame({"x": x}).to_csv(path)
    assert selected == found(data, **options).contacts.counts["selected"] > 900


def test_dates_that_read_two_ways_are_settled_by_the_date_format(tmp_path):
    months = np.arange(1200) % 12 + 1
    data = {"d": [f"01/{month:02}/2024" for month in months], "y": months >= 7}
    with pytest.raises(reportgen.InputError, match="date_format"):
        found(data, features="d")
    (path := tmp_path / "list.csv").write_text("id,d\na,02/03/2024\nb,03/08/2024\nc,01/12/2024\n")
    options = {"features": "d", "date_format": "%d/%m/%Y", "cost": 1, "value": 2, "contacts": path}
    report = found(data, **options)
    assert "2024-07-01" in report.tables["groups"].condition[0] and report.contacts.counts["selected"] == 2
    path.write_text("id,d\na,02/03/2024\nb,soon\n")
    with pytest.raises(reportgen.InputError, match="nothing but dates"):
        found(data, **options)


@pytest.mark.parametrize("larger", ["low", "high"])
def test_values_that_training_never_had_go_to_the_larger_side(larger):
    is_high = np.arange(1000) % 10 < (8 if larger == "high" else 2)
    y = np.random.default_rng(0).random(1000) < np.where(is_high, 0.6, 0.1)
    for values, new in ((np.where(is_high, "a", "b"), ["c", None]), (is_high * 5.5, [np.nan])):
        groups = found({"x": values, "y": y}).tables["groups"]
        assert sorted(groups.rows) == [200, 800]
        assert set(groups.rows[places_by_sql(pd.DataFrame({"x": new}), groups.condition)]) == {800}
