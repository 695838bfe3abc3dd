"""--find-groups: what it finds, what it leaves alone, and that its figures are honest."""

import re
from itertools import takewhile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from sklearn.metrics import roc_auc_score

import reportgen
from reportgen.core.group_counts import Measure
from reportgen.core.resampling import CONTROL, TREATED, arm_sums
from reportgen.core.tally import ARMS
from reportgen.features.groups import tree as cases
from reportgen.features.groups import tree as slots
from reportgen.features.groups.fitting import group_rows
from reportgen.features.groups.rules import Among, Between, simplified
from reportgen.options.settings import Settings
from reportgen.reading.values.edges import round_edges
from tests.features.groups.support import (
    assert_counted_by_sql,
    dataset_of,
    found,
    in_duckdb,
    in_sqlite,
    places_by_sql,
    raw_table,
)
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
    split = found(pd.concat([holdout, TABLE.assign(part="train")]), split="part", cost=1, value=3).tables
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
    safest = groups.rule[groups.probability.idxmin()]
    assert (
        decision.rule.startswith(safest.split(",")[0])
        and len(decision.rule) < groups.rule[~groups.selected].str.len().sum()
    )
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


MEASURES = {
    "rate": ("positive",),
    "amount": ("positive", "amount"),
    "amount without a label": ("amount",),
    "uplift": ("positive", "treated"),
    "uplift in amount": ("positive", "amount", "treated"),
    "uplift in amount without a label": ("amount", "treated"),
}


def experiment(measure, size=4000, seed=0, planted=True):
    """Each column drives one thing: the rate, the amount, or what the offer does to either."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({name: random.integers(0, 10, size) for name in ("buys", "rich", "moved", "lavish")})
    frame["town"], treated = random.choice(list("ABC"), size), random.random(size) < 0.6
    buys, rich, moved, lavish = (planted & (frame[name].to_numpy() >= 5) for name in frame.columns[:4])
    has_arms = "treated" in MEASURES[measure]
    if has_arms:
        buys = frame.buys.to_numpy() >= 5  # the response varies even where the offer does nothing
    positive = random.random(size) < 0.3 + 0.2 * buys + 0.25 * (has_arms & treated & moved)
    amount = positive * random.lognormal(3, 0.5, size)
    amount *= 1 + 4 * (treated & lavish if has_arms else rich)
    rows = {"positive": positive, "amount": amount, "treated": treated}
    return frame, {name: rows[name] for name in MEASURES[measure]}


def counts_of(frame, rows, **options):
    return group_rows(*dataset_of(frame, rows, **options))[1]


@pytest.mark.parametrize(
    ("measure", "column"),
    list(zip(MEASURES, ["buys", "rich", "rich", "moved", "lavish", "lavish"], strict=True)),
)
def test_each_measure_splits_first_on_the_column_that_drives_it(measure, column):
    frame, rows = experiment(measure)
    counts, order = counts_of(frame, rows), np.random.default_rng(0).permutation(len(frame))
    sides = [branch.words for branch in counts.branches if branch.depth == 1]
    assert sides == [f"{column} is under 5", f"{column} is 5 or over"]
    assert (
        counts_of(frame.iloc[order], {name: each[order] for name, each in rows.items()}).rules == counts.rules
    )


@pytest.mark.parametrize("measure", MEASURES)
def test_noise_gives_nothing_by_any_measure(measure):
    for seed in range(3):
        assert counts_of(*experiment(measure, 1500, seed, planted=False)).found_nothing


@pytest.mark.parametrize("measure", ["amount without a label", "uplift"])
def test_repeated_customers_prove_nothing_by_any_measure(measure):
    frame, rows = experiment(measure, 300, planted=False)
    again = np.arange(300).repeat(10)
    assert counts_of(frame.iloc[again], {name: each[again] for name, each in rows.items()}).found_nothing


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize(
    ("options", "extra"),
    [
        ({}, None),
        ({}, "weight"),
        ({}, "cluster"),
        ({"group_by": ("town",)}, None),
        ({"group_by": ("town",), "min_group": 30}, "cluster"),
        ({"group_by": ("town", "rich"), "band": ("rich",), "min_group": 250}, "weight"),
    ],
)
def test_the_sums_of_every_measure_are_those_of_pandas(measure, options, extra):
    frame, rows = experiment(measure, 1500)
    if extra:
        rows[extra] = np.arange(1500) % 3 + 1.0 if extra == "weight" else np.arange(1500) // 2
    data, counts = group_rows(*dataset_of(frame, rows, **options))
    places, sums = places_by_sql(frame, counts.conditions), counts.by_split[None]
    assert (data.sample.groups.codes == places).all()
    table = pd.DataFrame({"positive": True, "weight": 1.0, "treated": True, **rows, "group": places})
    table["y"] = table.get("amount", table.positive * 1.0)

    def mean_and_variance(part):
        mean = np.average(part.y, weights=part.weight)
        return pd.Series([mean, ((part.weight * (part.y - mean)) ** 2).sum() / part.weight.sum() ** 2])

    arms = [part.groupby("group").apply(mean_and_variance) for _, part in table.groupby("treated")]
    assert counts.measure.per_row(sums) == approx(arms[-1][0] - (arms[0][0] if len(arms) == 2 else 0))
    is_rough = extra == "weight" and "amount" in rows
    assert counts.measure.variance(sums) == approx(sum(arm[1] for arm in arms), rel=0.2 if is_rough else 1e-6)
    assert set(ARMS) <= set(sums) or "treated" not in rows

    folds = list(counts.folds())
    for name, whole in sums.items():
        assert all(name in training and name in held for training, held in folds)
        dealt = sum(held[name].sum() for _, held in folds)
        if name.endswith("squared") and (extra == "cluster" or not options):
            # Rows of one id, and equal rows in a search, count for a little less than independent ones.
            assert 1 - 1e-9 < dealt / (whole.sum() or 1) < 1.2 or dealt == whole.sum() == 0
        else:
            assert dealt == approx(whole.sum())
    for training, held in folds if "treated" in rows else ():
        for name in ("positives", "amount") if "amount" in rows else ("positives",):
            assert arm_sums(held, TREATED)[name] + arm_sums(held, CONTROL)[name] == approx(held[name])
            assert training[name].sum() + held[name].sum() == approx(sums[name].sum())


@pytest.mark.parametrize(
    ("options", "measure"),
    [
        ({"cost": 1}, Measure()),
        ({"amount": "a", "cost": 1}, Measure(of_amount=True)),
        ({"amount": "a", "cost": 1, "value": 5}, Measure()),
        ({"amount": "a", "action": "review", "miss_cost": 5}, Measure()),
        ({"amount": "a", "action": "approve"}, Measure(of_amount=True, lowest_first=True)),
        ({"amount": "a", "treatment": "t"}, Measure(of_amount=True, is_uplift=True)),
    ],
)
def test_the_options_decide_the_measure(options, measure):
    assert Measure.of(Settings(**options)) == measure


def test_approving_by_amount_declines_the_group_that_loses():
    frame, rows = experiment("rate")
    rows["amount"] = np.where(rows["positive"], np.where(frame.rich >= 5, -400.0, -20.0), 100.0)
    counts = counts_of(frame, rows, action="approve")
    losing = np.flatnonzero(counts.measure.score(counts.by_split[None]) > 0)
    assert counts.shortest_rule(losing).words == "rich is 5 or over"


def test_with_prices_fewer_groups_earn_about_the_same():
    """The rate has many levels, but one cut tells who pays."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 10, (8000, 3)), columns=list("abc"))
    rate = (0.02 + 0.015 * frame.b + 0.015 * frame.c + 0.45 * (frame.a >= 7)).to_numpy()
    rows = {"positive": random.random(8000) < rate}
    assert len(counts_of(frame, rows).keys) > 5
    assert counts_of(frame, rows, cost=4, value=10).rules == ("a is under 7", "a is 7 or over")
    # With room for only a few, it pays to tell the best from the good.
    assert len(counts_of(frame, rows, cost=4, value=10, capacity=500).keys) > 2


def test_a_wide_table_is_searched_with_progress_and_its_noise_gives_nothing():
    random, done = np.random.default_rng(0), []
    frame = pd.DataFrame(random.integers(0, 10, (800, 200))).add_prefix("x")
    rows = {"positive": random.random(800) < np.where(frame.x150 >= 5, 0.6, 0.2)}
    assert group_rows(*dataset_of(frame, rows), done.append)[1].branches[1].words == "x150 is under 5"
    assert done == sorted(done) and len(set(done)) > 5 and done[-1] == 1
    assert counts_of(frame.drop(columns="x150"), rows).found_nothing


@pytest.fixture(scope="module")
def fitted():
    """Found groups, given groups and pooled groups, each with rows that they can place."""
    frame, rows = TABLE.drop(columns=["y", "joined"]), {"positive": TABLE.y.to_numpy() == 1}
    frame["town"] = np.where(TABLE.joined >= "2025", "A", np.where(TABLE.noise > 0, "B", "C"))
    new = frame.sample(600, random_state=0).assign(age=np.arange(600) / 5)
    new.iloc[:150, 1], new.iloc[100:200, 4] = "never seen", "never seen"
    both = pd.concat([frame, new.mask(np.random.default_rng(0).random(new.shape) < 0.15)])
    by = {"group_by": ("town", 'the "kind"', "debt"), "band": ("debt",)}
    every = [counts_of(frame, rows, **options) for options in ({}, by, {**by, "min_group": 40})]
    return in_sqlite(both), every


@settings(max_examples=90, deadline=None)
@given(kind=st.integers(0, 2), seed=st.integers(0, 10**6), share=st.sampled_from([0.15, 0.5, 0.85]))
def test_the_shortest_rule_picks_the_rows_of_the_selected_groups(fitted, kind, seed, share):
    select, counts = fitted[0], fitted[1][kind]
    members = [set(select(condition)) for condition in counts.conditions]
    selected = np.flatnonzero(np.random.default_rng(seed).random(len(members)) < share)
    rule = counts.shortest_rule(selected)
    picked = set(select(rule.sql)) & set().union(*members)
    assert picked == set().union(*(members[group] for group in selected))


@settings(max_examples=60, deadline=None)
@given(st.lists(st.booleans(), min_size=24, max_size=24))
def test_nothing_can_be_left_out_of_a_shortest_rule(is_wanted):
    bands = [Between("x", high=1), Between("x", 1, 2), Between("x", 2), Between("x", np.inf, -np.inf, True)]
    kinds = [Among("k", frozenset("a")), Among("k", frozenset("b")), Among("k", frozenset("ab"), True)]
    flags = [Among("f", frozenset("y"), negated) for negated in (False, True)]
    cells = [(band, kind, flag) for band in bands for kind in kinds for flag in flags]
    wanted = [cell for cell, flag in zip(cells, is_wanted, strict=True) if flag]

    def meets(own, condition):
        both = own & condition
        return both.low < both.high or both.empty if isinstance(both, Between) else both.keys or both.negated

    def picks(regions):
        def is_in(cell, region):
            return all(meets(own, each) for own in cell for each in region if each.column == own.column)

        return [cell for cell in cells if any(is_in(cell, region) for region in regions)]

    rule = simplified(wanted, [cell for cell in cells if cell not in wanted])
    assert picks(rule) == wanted
    for at, region in enumerate(rule):
        assert picks(rule[:at] + rule[at + 1 :]) != wanted
        for dropped in region:
            assert picks([*rule, [each for each in region if each != dropped]]) != wanted


def test_a_rule_leaves_out_a_column_whose_every_value_is_selected():
    frame = pd.DataFrame([(a, b, c) for a in "pq" for b in "rs" for c in "tuv"], columns=list("abc"))
    counts = counts_of(frame, {"positive": np.arange(12) < 5}, group_by=tuple("abc"))
    assert counts.shortest_rule([0, 1, 2]).words == "a is p and b is r"
    assert counts.shortest_rule([0, 1, 2]).sql == "\"a\" = 'p' AND \"b\" = 'r'"
    assert counts.shortest_rule(range(9)).words == "a is p; or b is r"
    assert counts.shortest_rule(range(12)).words == "everyone"
    assert (counts.shortest_rule([]).words, counts.shortest_rule([]).sql) == ("nobody", "1 = 0")


def test_the_branches_form_an_indented_tree(fitted):
    counts = fitted[1][0]
    branches = counts.branches
    assert (branches[0].depth, branches[0].words) == (0, "everyone")
    assert [each.groups for each in branches if len(each.groups) == 1] == [
        (at,) for at in range(len(counts.keys))
    ]
    for at, branch in enumerate(branches):
        below = list(takewhile(lambda each, top=branch.depth: each.depth > top, branches[at + 1 :]))
        children = [each.groups for each in below if each.depth == branch.depth + 1]
        assert sum(children, ()) == branch.groups if below else branch.words in counts.rules[branch.groups[0]]
