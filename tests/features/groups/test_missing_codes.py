"""--missing in features and banded columns: each code is a category, outside the order of the numbers."""

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.features.groups.rules import Between, NumberWords, shortest_rule
from tests.features.groups.support import assert_counted_by_sql, found, in_duckdb, in_sqlite, places_by_sql
from tests.support.samples import first

CODES = [-999, 9999, 45]  # one below the ages, one above, and one among them


def table(rates, rows=1500):
    """Ages under 30 respond at 85% and the others at 10%. `rates` has the rate of each code."""
    random = np.random.default_rng(0)
    age = random.choice(np.setdiff1d(np.arange(18.0, 60), CODES), rows)
    age = np.where(random.random(rows) < 0.1 * len(rates), random.choice(list(rates), rows), age)
    rate = pd.Series(age).map(rates).fillna(pd.Series(np.where(age < 30, 0.85, 0.1)))
    return pd.DataFrame({"age": age, "y": (random.random(rows) < rate) * 1})


MIXED = table({-999: 0.1, 9999: 0.85, 45: 0.85, np.nan: 0.1})


@pytest.mark.parametrize(
    ("rates", "best", "worst"),
    [
        ({-999: 0.85}, "age is under 30 (or -999)", "age is 30 or over"),
        ({-999: 0.1}, "age is under 30", "age is 30 or over (or -999)"),
        ({-999: 0.1, 9999: 0.85}, "age is under 30 (or 9999)", "age is 30 or over (or -999)"),
        ({45: 0.85, np.nan: 0.1}, "age is under 30 (or 45)", "age is 30 or over (or empty)"),
    ],
)
def test_each_code_goes_to_the_side_that_it_fits(rates, best, worst):
    data = table(rates)
    groups = found(data, missing=CODES, max_groups=2).tables["groups"].set_index("rule", drop=False)
    assert set(groups.rule) == {best, worst}
    is_young = data.age.between(18, 29) | data.age.isin([code for code in rates if rates[code] > 0.5])
    assert (groups.rows[best], groups.positives[best]) == (is_young.sum(), data.y[is_young].sum())
    assert_counted_by_sql(data, groups)


def test_a_code_can_be_a_group_by_itself():
    data = table({45: 0.5})
    data["y"] = (np.random.default_rng(1).random(len(data)) < np.where(data.age == 45, 0.7, 0.1)) * 1
    groups = found(data, missing=CODES, max_groups=2).tables["groups"]
    assert set(groups.rule) == {"age is 45", "age is not 45"}
    assert_counted_by_sql(data, groups)


def test_a_column_of_nothing_but_codes_is_used():
    data = table({-999: 0.1, 9999: 0.7}, rows=3000).query("age in (-999, 9999)")
    groups = found(data, missing=CODES).tables["groups"]
    assert groups.rows.tolist() == [(data.age == 9999).sum(), (data.age == -999).sum()]
    assert_counted_by_sql(data, groups)


def test_the_drivers_count_each_code_apart():
    bands = found(MIXED, missing=CODES, band="age=30").tables["driver_bands"]
    real = MIXED.age[~MIXED.age.isin(CODES)]
    expected = {"under 30": (real < 30).sum(), "30 or over": (real >= 30).sum(), "(empty)": real.isna().sum()}
    expected |= {str(code): (MIXED.age == code).sum() for code in CODES}
    assert dict(zip(bands.band, bands.rows, strict=True)) == expected


def test_codes_hide_neither_an_identifier_nor_a_column_that_gives_the_outcome_away():
    places = np.arange(len(MIXED))
    data = MIXED.assign(
        serial=np.where(places % 3, places + 100, -999),
        refund=np.where((MIXED.y == 1) & (places % 2 == 0), places % 7 + 1, -999),
    )
    assert found(data, missing=CODES).tables["drivers"].column.tolist() == ["age"]


@pytest.mark.parametrize("band", ["age=30", "age"])
def test_each_code_is_a_band_of_its_own(band):
    report = reportgen.build(MIXED, label="y", group_by="age", band=band, missing=[*CODES, -999])
    groups, real = report.tables["groups"], MIXED[~MIXED.age.isin(CODES)]
    parts = {"under 30": real[real.age < 30], "30 or over": real[real.age >= 30]}
    parts |= {"empty": real[real.age.isna()], **{code: MIXED[MIXED.age == code] for code in CODES}}
    assert {each.rule: (each.rows, each.positives) for each in groups.itertuples()} == {
        f"age is {name}": (len(part), part.y.sum()) for name, part in parts.items()
    }
    assert_counted_by_sql(MIXED, groups, in_duckdb)


def test_a_code_with_decimals_is_known_in_a_column_of_float32():
    data = table({-99.9: 0.5}).astype({"age": "float32"})
    groups = reportgen.build(data, label="y", group_by="age", band="age=30", missing=-99.9).tables["groups"]
    assert groups.set_index("rule").rows["age is -99.9"] == (data.age < 0).sum()


@pytest.mark.parametrize(
    "options",
    [
        {"find_groups": True},
        {"group_by": "age", "band": "age=30"},
        {"group_by": "age", "band": "age", "min_group": 200},
    ],
)
def test_a_list_is_placed_as_the_sql_places_it(options, tmp_path):
    ages = [*CODES, 777, -5, 20, 29.5, 30, 44, 46, 10_000, np.nan]  # the data never has the code 777
    new = pd.DataFrame({"age": ages, "who": range(len(ages))})
    new.to_csv(tmp_path / "new.csv", index=False)
    report = reportgen.build(
        MIXED, label="y", missing=[*CODES, 777], cost=1, value=4, contacts=tmp_path / "new.csv", **options
    )
    report.save(tmp_path / "out")
    assert_counted_by_sql(MIXED, report.tables["groups"])
    if "find_groups" in options:
        places_by_sql(new, report.tables["groups"].condition)
    chosen = pd.read_csv(tmp_path / "out-contacts.csv")
    assert sorted(chosen.who) == in_sqlite(new)(first(report, "decision").condition)
    assert {9999, 45, -5, 20} <= set(chosen.age) and not {44, 46, 10_000} & set(chosen.age)


def test_the_shortest_rule_of_any_selection_picks_its_rows():
    codes = frozenset({-999.0, 45.0})
    groups = [Between("x", *ends, other_codes=codes) for ends in ((-np.inf, 30), (30, 50), (50, np.inf))]
    groups += [Between("x", np.inf, -np.inf, True, other_codes=codes)]
    groups += [Between("x", np.inf, -np.inf, False, frozenset({each}), codes - {each}) for each in (-999, 45)]
    select = in_sqlite(pd.DataFrame({"x": [20, 40, 60, np.nan, -999, 45]}))
    words, rules = {"x": NumberWords(codes=(-999.0, 45.0))}, {}
    for bits in range(64):
        selected = tuple(at for at in range(6) if bits >> at & 1)
        rules[selected] = shortest_rule([[(each,)] for each in groups], words, selected)
        assert tuple(select(rules[selected].sql)) == selected
    assert rules[0, 3, 4].words == "x is under 30 (or empty or -999)"
    assert rules[0, 1, 2, 5].words == "x is neither empty nor -999"
