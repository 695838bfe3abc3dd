"""Files that once gave a wrong total or order without a word, and clean ones that resemble them."""

import calendar

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.errors import InputError
from tests.reading.support import read, scored, values_of
from tests.reading.test_periods import periods
from tests.reading.test_totals import cases_in

GROUPS = {"group_by": "g", "positives": "p", "total": "n"}
BANDS = {"score": "g", "positives": "p", "total": "n"}
FOUR = "g,p,n|1,40,150|2,22,250|3,11,320|4,7,280"
MONTHS = ["2025-11", "2025-12", "2026-01"]


@pytest.mark.parametrize(
    ("texts", "date_format"),
    [
        (["1125", "1225", "0126"], "%m%y"),
        ([1125, 1225, 126], "%m%y"),
        (["11.25", "12.25", "01.26"], "%m.%y"),
        (["11/25", "12/25", "01/26"], "%m/%y"),
        (["151125", "151225", "150126"], "%d%m%y"),
        ([24046, 24076, 24107], "sas"),
    ],
)
def test_the_question_names_a_format_that_works(texts, date_format):
    with pytest.raises(InputError, match=f"--date-format.* {date_format}"):
        periods(texts)
    assert periods(texts, date_format=date_format) == MONTHS


def test_early_day_numbers_can_be_a_spreadsheets():
    assert periods([23681, 23742], date_format="excel") == ["1964-10", "1964-12"]


@pytest.mark.parametrize(
    "texts",
    [
        ["wk51", "wk52", "wk1"],
        ["KW 49", "KW 50", "KW 2", "KW 3"],
        ["11", "12", "1", "2"],
        ["P12", "P13", "P1"],
        ["Q4", "Q1"],
        ["5125", "5225", "0126"],
    ],
)
def test_numbers_that_cross_a_new_year(texts):
    with pytest.raises(InputError, match="--reference"):
        periods(texts)
    assert periods(texts, reference=texts[0]) == texts


def test_rows_that_count_all_round_a_year():
    months = [str(month % 12 + 1) for month in range(6, 18)]
    table = {"y": [0, 1] * 12, "s": [0.5] * 24, "t": np.repeat(months, 2)}
    with pytest.raises(InputError, match="--reference"):
        scored(table, period="t")
    assert list(scored(table, period="t", reference="7").sample.period.values) == months


@pytest.mark.parametrize("year", [list(map(str, range(1, 13))), calendar.month_abbr[1:]])
@pytest.mark.parametrize("engine", ["memory", "duckdb"])
def test_every_engine_asks_about_a_year_from_july(save, year, engine):
    def periods_of(months, **options):
        rows = "".join(f"{row % 2},{row},{month}\n" for month in months for row in range(21_000))
        options |= {"label": "y", "score": "s", "period": "t", "direction": "high", "engine": engine}
        return reportgen.build(save(f"y,s,t\n{rows}"), **options).tables["periods"].period.tolist()

    from_july = year[6:] + year[:6]
    with pytest.raises(InputError, match="reference="):
        periods_of(from_july)
    assert periods_of(from_july, reference=year[6]) == from_july
    assert periods_of(year) == year


@pytest.mark.parametrize(
    "numbers",
    [
        [1, 3, 6, 12],
        [3, 6, 9, 12],
        [2511, 2512, 2601],
        [202520, 202530, 202620],
        range(1, 53),
        range(95, 130),
    ],
)
def test_other_numbers_keep_their_order(numbers):
    assert periods(list(numbers)) == list(map(str, numbers))


@pytest.mark.parametrize(("kind", "names"), [("tm", MONTHS), ("tq", ["2025-Q4", "2026-Q1"])])
def test_statas_periods(tmp_path, kind, names):
    frame = pd.DataFrame({"y": [0, 1] * 3, "s": 0.5, "t": pd.to_datetime(MONTHS * 2)})
    frame.to_stata(tmp_path / "a.dta", convert_dates={"t": kind})
    assert list(scored(tmp_path / "a.dta", period="t").sample.period.values) == names


@pytest.mark.parametrize("role", ["split", "segment", "period"])
def test_blank_labels_beside_bands(save, role):
    first, second = ("2025-01", "2025-02") if role == "period" else ("train", "test")
    path = save(f"part,g,p,n\n{first},1,40,150\n,2,22,250\n{second},1,20,100\n,2,12,200\n")
    with pytest.raises(InputError, match="--blank-labels fill"):
        read(path, **BANDS, **{role: "part"})
    sample = read(path, **BANDS, **{role: "part"}, blank_labels="fill").sample
    assert values_of(getattr(sample, role)) == [first] * 4 + [second] * 4


def test_filling_single_rows_makes_up_no_outcome(save):
    path = save("part,y,s\na,1,.9\n,0,.2\n,,.3\nb,1,.8\n,0,.1\n")
    assert values_of(scored(path, segment="part", blank_labels="fill").sample.segment) == list("aabb")


@pytest.mark.parametrize(
    "rest",
    [
        "Razem,80,1000|Średnia,20,250",
        "Yhteensä,80,1000|Keskiarvo,20,250",
        "Total,80,1000|of which online,30,300",
        "Top 2,62,400|Total,80,1000",
        "of which new,3,80|Total,80,1000",
        "of which new,3,80|Total,80,1000|Target,9,100",
    ],
)
@pytest.mark.parametrize("totals", [None, "drop"])
def test_what_is_left_may_not_exceed_the_total(save, rest, totals):
    with pytest.raises(InputError, match="has 1,000 where the other rows add up to 1,"):
        cases_in(save, f"{FOUR}|{rest}", **GROUPS, totals=totals)


def test_a_block_for_all_with_deciles_of_its_own(save):
    text = "r,g,p,n|East,1,90,500|East,2,30,500|West,1,70,300|West,2,20,300|All,1,166,800|All,2,44,800"
    assert cases_in(save, text, **BANDS, segment="r") == 1_600
    stratified = (
        "r,g,p,n|train,1,90,510|train,2,30,490|test,1,41,240|test,2,19,260|valid,1,47,251|valid,2,13,249"
    )
    assert cases_in(save, stratified, **BANDS, split="r") == 2_000


@pytest.mark.parametrize("nulls", ["", "|,,5,40|,,5,40"])
def test_the_margin_of_a_column_that_is_not_used(save, nulls):
    text = f"g,plan,p,n|East,,90,500|West,,20,300|,Basic,40,450|,Gold,70,350{nulls}"
    with pytest.raises(InputError, match="--totals keep"):
        cases_in(save, text, **GROUPS, blank_labels="keep")


def test_an_average_among_counts(save):
    text = f"{FOUR}|Average,20,250"
    with pytest.raises(InputError, match="summary of the other rows"):
        cases_in(save, text, **GROUPS)
    assert cases_in(save, text, **GROUPS, totals="drop") == 1_000


def test_two_models_that_scored_nearly_the_same_cases(save):
    with pytest.raises(InputError, match=r"'model'.*same cases more than once"):
        cases_in(save, "model,g,p,n|A,1,90,500|A,2,30,500|B,1,80,498|B,2,39,497", **BANDS)


@pytest.mark.parametrize("texts", [["M-3", "M-2", "M-1"], ["T-2", "T-1", "T0"], ["Q-1", "Q-2", "Q-3"]])
def test_periods_that_may_count_down(texts):
    with pytest.raises(InputError, match="--reference"):
        periods(texts)
    assert periods(texts, reference=texts[0]) == texts


def test_an_index_from_0_between_spaces(save):
    assert scored(save(" y s\n0 1 0.5\n1 0 0.2\n2 1 0.7\n3 0 0.1\n")).sample.scores[0].tolist() == [
        0.5,
        0.2,
        0.7,
        0.1,
    ]


@pytest.mark.parametrize("total", ["", "Total customers,80,1000|"])
def test_a_row_that_is_part_of_another(save, total):
    with pytest.raises(InputError, match="'of which online' is part of another"):
        cases_in(save, f"{FOUR}|{total}of which online,3,80", **GROUPS)


def test_a_row_for_the_first_few_bands(save):
    with pytest.raises(InputError, match=r"Row 6.*counts cases again"):
        cases_in(save, f"{FOUR}|Top 3,73,720", **GROUPS)


def test_subtotals_of_only_some_rows_can_be_dropped(save):
    text = "r,g,p,n|N,x,50,100|N,y,20,200|N Total,,70,300|S,v,5,330"
    assert cases_in(save, text, **GROUPS, totals="drop") == 630


@pytest.mark.parametrize(
    ("last", "options"),
    [("Yhteensä,83,1040", GROUPS), ("All customers,88,1100", GROUPS), ("99,80,1000", BANDS)],
)
def test_a_total_with_no_known_name(save, last, options):
    with pytest.raises(InputError, match=r"Row 6.*--totals drop"):
        cases_in(save, f"{FOUR}|{last}", **options)
    assert cases_in(save, f"{FOUR}|{last}", **options, totals="drop") == 1_000


def test_bands_that_start_again_after_a_blank_row(save):
    text = f"{FOUR}||1,20,100|2,12,200"
    with pytest.raises(InputError, match=r"Row 7.*--range"):
        cases_in(save, text, **BANDS)
    assert cases_in(save, text, **BANDS, range="A1:C5") == 1_000
    assert cases_in(save, text, **BANDS, totals="keep") == 1_300
    assert cases_in(save, f"{FOUR}||5,20,100|6,12,200", **BANDS) == 1_300


@pytest.mark.parametrize(
    ("text", "total", "cases"),
    [
        ("g,p,CumCases|1,40,150|2,62,400|3,73,720", "CumCases", 1_270),
        ("g,p,n|1,40,200|2,62,400|3,73,600|4,78,800|5,80,1000", "n", 3_000),
        ("g,p,n|1,40,90|2,62,330|3,73,600|4,78,1000", "n", 2_020),
        ("g,p,n|4,78,1000|3,73,600|2,62,330|1,40,90", "n", 2_020),
    ],
)
def test_running_totals(save, text, total, cases):
    with pytest.raises(InputError, match=r"running total.*--totals keep"):
        cases_in(save, text, **BANDS | {"total": total})
    assert cases_in(save, text, **BANDS | {"total": total}, totals="keep") == cases


@pytest.mark.parametrize("options", [BANDS, GROUPS])
def test_running_totals_at_the_usual_depths(save, options):
    depths = {1: 60, 5: 240, 10: 410, 20: 670, 50: 1_101, 100: 1_300}
    name = "{}" if options is BANDS else "Top {}%"
    text = "|".join(["g,p,n", *(f"{name.format(depth)},{p},{200 * depth}" for depth, p in depths.items())])
    with pytest.raises(InputError, match="running total"):
        cases_in(save, text, **options)


def test_deciles_under_their_total(save):
    deciles = (f"{band},{p},2000" for band, p in enumerate((410, 260, 190, 140, 101, 77, 52, 38, 21, 11), 1))
    assert cases_in(save, "|".join(["g,p,n", "Total,1300,20000", *deciles]), **BANDS) == 20_000


def test_rates_under_one_per_cent(save):
    def positives(header, rates, **options):
        path = save(f"g,n,{header}\nA,20000,{rates[0]}\nB,35000,{rates[1]}\n")
        return read(path, group_by="g", total="n", rate=header, **options).sample.weight[::2].sum()

    with pytest.raises(InputError, match="--rate-unit percent"):
        positives("Response %", (0.85, 0.42))
    assert positives("Response %", (0.85, 0.42), rate_unit="percent") == 317
    assert (
        positives("Response %", (0.85, 0.42), rate_unit="share") == positives("rate", (0.85, 0.42)) == 31_700
    )
    assert positives("Response %", ("0.85%", "0.42%")) == 317
    assert positives("Response %", (0.085, 1_471 / 35_000)) == 3_171
    with pytest.raises(InputError, match=r"Row 2.*--rate-unit percent"):
        positives("rate", (8.5, 0.42), rate_unit="share")


def test_running_totals_within_each_split(save):
    bands = ["1,40,90", "2,62,330", "3,73,600", "4,78,1000"]
    text = "|".join(["part,g,p,n", *(f"{part},{band}" for part in ("train", "test") for band in bands)])
    with pytest.raises(InputError, match="running total"):
        cases_in(save, text, **BANDS, split="part")


@pytest.mark.parametrize(
    "bands",
    [
        [(8, 20), (20, 90), (40, 300), (60, 800), (80, 2_000), (100, 5_000)],  # the usual points score
        [(positives, 100) for positives in range(5, 55, 5)],
    ],
)
def test_plain_bands_that_grow_are_no_running_totals(save, bands):
    text = "|".join(["g,p,n", *(f"{band},{p},{n}" for band, (p, n) in enumerate(bands))])
    assert cases_in(save, text, **BANDS) == sum(n for _, n in bands)


@pytest.mark.parametrize(
    ("classes", "whole"), [(("churn", "stay"), 100), (("LABEL_1", "LABEL_0"), 1), (("1", "0"), 1)]
)
def test_confidence_as_other_tools_write_it(classes, whole):
    generator = np.random.default_rng(0)
    chance = generator.random(500)
    table = {
        "y": np.where(generator.random(500) < chance, "churn", "stay"),
        "label": np.where(chance > 0.5, *classes),
        "s": whole * np.maximum(chance, 1 - chance),
    }
    with pytest.raises(InputError, match="--predicted 'label'"):
        scored(table, positive="churn")
    np.testing.assert_allclose(scored(table, positive="churn", predicted="label").sample.scores[0], chance)
    marks = table | {"s": 50 + 50 * chance, "label": generator.permutation(table["label"])}
    assert scored(marks, positive="churn").origin.rows_used == 500


def test_duckdb_fills_blank_labels_too(save):
    path = save("part,y,s\na,1,.9\n,0,.2\nb,1,.8\n,0,.1\n")
    options = {"label": "y", "score": "s", "segment": "part", "blank_labels": "fill"}
    ours, theirs = (reportgen.build(path, **options, **more).tables for more in ({}, {"engine": "duckdb"}))
    assert len(ours["segments"]) == len(theirs["segments"]) > 1
    assert str(ours["segments"]) == str(theirs["segments"])


def test_bands_as_the_outer_label(save):
    path = save("g,part,p,n\n1,train,40,150\n,test,20,100\n2,train,22,250\n,test,12,210\n")
    with pytest.raises(InputError, match=r"Row 3, column 'g'.*--blank-labels fill"):
        read(path, **BANDS, split="part")
    assert (
        read(path, **BANDS, split="part", blank_labels="fill").sample.scores[0].tolist() == [1] * 4 + [2] * 4
    )
