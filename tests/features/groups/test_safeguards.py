"""Groups are not fooled by repeated rows, bad cells or leaks, and never print who somebody is."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import reportgen
from tests.features.groups.support import found, raw_table
from tests.support.samples import codes, first, text_of


def noise(rows, seed=0, base_rate=0.4):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 4)).round(2)).add_prefix("x")
    return frame.assign(y=(random.random(rows) < base_rate).astype(int))


def monthly(customers):
    """Each customer in each of 12 months, with one column that changes, so that no two rows are equal."""
    rows = customers.loc[customers.index.repeat(12)].rename_axis("customer_id").reset_index()
    months = np.tile([f"2026-{month:02}" for month in range(1, 13)], len(customers))
    return rows.assign(month=months, calls=np.random.default_rng(9).random(len(rows)))


def set_aside(report):
    return [each["column"] for each in report.to_dict()["input"]["set_aside"]]


@pytest.mark.parametrize("options", [{"id": "customer_id", "period": "month"}, {}])
def test_noise_does_not_hold_up_when_customers_repeat(options):
    assert "nothing_found" in codes(found(monthly(noise(300)), **options))


def test_a_real_effect_is_still_found_when_customers_repeat():
    customers = noise(300)
    customers["y"] = np.random.default_rng(1).random(300) < np.where(customers.x0 > 0, 0.75, 0.25)
    report = found(monthly(customers), id="customer_id", period="month")
    assert "x0 is" in report.tables["groups"].rule[0]
    assert 0.62 < first(report, "summary").auc_cross_validated < 0.8  # the true rates give 0.75


@pytest.mark.parametrize("options", [{}, {"min_group": 30}, {"band": "x0", "group_by": "town,x0"}])
def test_given_groups_are_judged_on_other_customers(options):
    data = monthly(noise(300).assign(town=[f"T{each % 100}" for each in range(300)]))
    report = reportgen.build(
        data, label="y", id="customer_id", period="month", **{"group_by": "town", **options}
    )
    summary = first(report, "summary")
    assert summary.auc > 0.65 and summary.auc_cross_validated == approx(0.5, abs=0.09)
    assert "no_better_than_random" in codes(report)


def test_positives_of_too_few_customers_prove_nothing():
    data = monthly(noise(60).assign(y=[1] * 3 + [0] * 57, town=[f"T{each // 3}" for each in range(60)]))
    options = {"label": "y", "id": "customer_id", "period": "month", "cost": 1, "value": 5}
    assert first(reportgen.build(data, group_by="town", **options), "summary").auc_cross_validated == 0.5
    assert "nothing_found" in codes(found(data, exclude="town", features="x0,x1", **options))


@pytest.mark.parametrize("copying", ["every row", "with counts", "the positives", "whole numbers"])
def test_copied_rows_prove_nothing(copying):
    rows, rare = noise(1000), noise(1500, base_rate=0.03)
    data, options = {
        "every row": (pd.concat([rows] * 3).assign(row=range(3000)), {}),
        "with counts": (rows.assign(n=3), {"count": "n"}),
        "the positives": (
            pd.concat([rare, rare[rare.y == 1].sample(1400, replace=True, random_state=0)]),
            {},
        ),
        "whole numbers": (pd.concat([(rows.drop(columns="y") * 1.5).round().assign(y=rows.y)] * 5), {}),
    }[copying]
    assert "nothing_found" in codes(found(data, **options))


def test_coarse_columns_whose_rows_repeat_by_nature_still_work():
    random = np.random.default_rng(0)
    town, owns = random.integers(0, 40, 4000), random.integers(0, 2, 4000)
    y = random.random(4000) < np.where(town % 3 == 0, 0.6, 0.1)
    report = found({"town": [f"T{each}" for each in town], "owns": owns, "y": y})
    assert first(report, "summary").auc_cross_validated > 0.74  # the true rates give 0.78


@pytest.mark.parametrize(
    ("name", "cell"),
    [("debt", "#DIV/0!"), ("debt", "inf"), ("age", "?"), ("age", "see note"), ("joined", "?")],
)
@pytest.mark.parametrize("row", [0, 1200])
def test_a_bad_cell_counts_as_empty_and_is_reported(tmp_path, name, cell, row):
    reports = []
    for text in (cell, ""):
        data = raw_table().astype({name: object})
        data.loc[row, name] = text
        data.to_csv(tmp_path / "data.csv", index=False)
        reports.append(found(tmp_path / "data.csv"))
    pd.testing.assert_frame_equal(reports[0].tables["groups"], reports[1].tables["groups"])
    text = text_of(reports[0], "cells_unreadable")
    assert f"“{name}”, 1 cell" in text and f"{row + 2:,}" in text


def test_one_decimal_comma_among_points_is_asked_about(tmp_path):
    data = raw_table().astype({"noise": object})
    data.loc[700, "noise"] = "0,25"
    data.to_csv(tmp_path / "data.csv", index=False)
    with pytest.raises(reportgen.InputError, match="decimal marks") as error:
        found(tmp_path / "data.csv")
    assert (error.value.column, error.value.row) == ("noise", 702)


def test_a_category_among_a_few_numbers_stays_a_category():
    children = np.array(["0", "1", "2", "3+"])[np.arange(800) % 4]
    y = np.random.default_rng(0).random(800) < np.where(children == "3+", 0.7, 0.1)
    assert "children is 3+" in list(found({"children": children, "y": y}).tables["groups"].rule)


@pytest.mark.parametrize("leak", ["flag", "upper part", "category"])
def test_a_large_group_that_is_all_positive_is_too_good(leak):
    data, random = noise(12_000, base_rate=0.3), np.random.default_rng(1)
    marked = (data.y == 1) & (random.random(len(data)) < 0.07)
    data["after"] = {
        "flag": marked * 1,
        "upper part": random.random(len(data)) * 97.3 + marked * 97.3,
        "category": np.where(marked, "won", random.choice(["open", "new"], len(data))),
    }[leak]
    text = text_of(found(data), "too_good")
    assert f"“after” picks out {marked.sum()} rows" in text and "again without it" in text


def test_strong_honest_groups_are_not_too_good():
    assert "too_good" not in codes(found(raw_table(6000)))


PEOPLE = {
    "email": [f"person{each}@example.com" for each in range(10)],
    "reply to": [f"Person {each} <person{each}@example.com>" for each in range(4)],
    "customer_id": [f"K{each}" for each in range(80)],
    "CustomerID": list(range(70_001, 70_011)),
    "kunden_nr": list(range(70_001, 70_041)),
    "phone": list(range(5_550_100_100, 5_550_100_110)),
    "reach": [f"+1 555 010 01{each:02}" for each in range(10)],
    "dial": [f"555-010-01{each:02}" for each in range(10)],
    "Full name": [f"Person {letter}" for letter in "ABCDEFGHIJ"],
    "who": [f"C{each:05}" for each in range(40)],
}


def with_column(name, values):
    """Each value has 24 rows and a rate of its own, so a search that may use the column will."""
    place, random = np.arange(24 * len(values)) % len(values), np.random.default_rng(0)
    y = random.random(len(place)) < np.where(place % 2, 0.8, 0.2)
    month = np.where(np.arange(len(place)) < len(place) / 2, "2026-01", "2026-02")
    return pd.DataFrame({name: np.array(values)[place], "s": random.random(len(place)), "m": month, "y": y})


@pytest.mark.parametrize("name", PEOPLE)
def test_an_identifier_that_repeats_is_never_shown(name):
    data = with_column(name, PEOPLE[name])
    report = found(data)
    assert set_aside(report) == [name]
    assert not any(str(value) in str(report.tables["groups"].condition.tolist()) for value in PEOPLE[name])
    assert name not in set(report.tables["drivers"].column)
    for options in (
        {"find_groups": True, "features": [name]},
        {"score": "s", "period": "m", "watch": [name]},
    ):
        with pytest.raises(reportgen.InputError, match="identifier") as error:
            reportgen.build(data, label="y", **options)
        assert error.value.column == name and str(PEOPLE[name][0]) not in error.value.message


def test_an_engine_refuses_to_watch_an_identifier_too(tmp_path):
    pytest.importorskip("duckdb")
    with_column("email", PEOPLE["email"]).to_parquet(path := tmp_path / "data.parquet")
    with pytest.raises(reportgen.InputError, match="identifier"):
        reportgen.build(path, label="y", score="s", period="m", watch="email", engine="duckdb")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("store_id", list(range(40))),
        ("customer", ["new", "returning"]),
        ("phone", ["yes", "no"]),
        ("email", ["gmail.com", "example.com"]),
        ("loan", list(range(1000, 41_000, 1000))),
        ("income", ["10000-20000", "20000-30000", "30000-40000"]),
        ("city", [f"New Town {letter}" for letter in "ABCDEFGHIJ"]),
    ],
)
def test_categories_and_amounts_are_no_identifiers(name, values):
    data = with_column(name, values)
    assert set_aside(found(data)) == []
    reportgen.build(data, label="y", score="s", period="m", watch=[name])


def test_one_stray_address_neither_discards_a_column_nor_is_shown():
    data = with_column("plan", ["basic", "plus", "max", "team"] * 10)
    data.loc[5, "plan"] = "person@example.com"
    report = found(data)
    assert "plan is" in report.tables["groups"].rule[0] and "person@" not in str(report.to_dict())


@pytest.mark.parametrize(
    "options", [{"group_by": "g"}, {"group_by": "g", "min_group": 30}, {"features": "g"}]
)
def test_a_list_whose_groups_mostly_match_none_is_refused(tmp_path, options):
    data, path = with_column("g", ["North", "South"] * 10), tmp_path / "list.csv"
    options = {"label": "y", "cost": 1, "value": 2, "contacts": path, **options}
    path.write_text("who,g\na,N\nb,S\nc,S\nd,south\n")
    with pytest.raises(reportgen.InputError, match=r"3 of the 4 rows.*'S'.*'North', 'South'"):
        reportgen.build(data, **options)
    path.write_text("who,g\na,North\nb,S\nc,South\nd,south\n")
    assert reportgen.build(data, **options).contacts.counts["selected"] >= 2


def test_a_list_of_combinations_that_the_data_lacks_is_refused(tmp_path):
    data = with_column("g", ["North", "South"] * 10).assign(h=lambda frame: frame.g.str[0])
    (path := tmp_path / "list.csv").write_text("who,g,h\na,North,S\nb,South,N\nc,South,S\n")
    with pytest.raises(reportgen.InputError, match=r"2 of the 3 rows.*no group"):
        reportgen.build(data, label="y", group_by="g,h", cost=1, value=2, contacts=path)
