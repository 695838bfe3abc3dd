"""Columns that do not mean what they seem to, and the messages that say so."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen import InputError
from reportgen.dataset import Categories, Dates, Numbers, Scoring
from tests.reading.support import read, scored, values_of
from tests.support.programs import ROOT

CONFIDENCE = (
    "y,prediction_label,prediction_score,n\n1,1,.9,54\n0,1,.9,6\n1,1,.6,24\n0,1,.6,16\n1,0,.7,12\n0,0,.7,28\n"
)
BANDS = "band,n,bad\n4,99,40\n3,101,25\n2,100,10\n1,100,5\n"


def tables(data, **options):
    return reportgen.build(data, **options).to_dict()["tables"]


def findings(report):
    return {each["code"]: each["text"] for each in report.to_dict()["findings"]}


def refusal(data, **options):
    with pytest.raises(InputError) as raised:
        read(data, **options)
    return raised.value


def test_confidence_in_the_predicted_class(save):
    path, options = save(CONFIDENCE), {"label": "y", "score": "prediction_score", "count": "n"}
    assert refusal(path, **options).option == "predicted"
    assert tables(path, **options, predicted="prediction_label")["summary"][0]["auc"] == pytest.approx(
        0.793, abs=5e-4
    )
    assert tables(path, **options, predicted="none")["summary"][0]["auc"] == pytest.approx(0.687, abs=5e-4)


def test_confidence_is_known_without_its_name_and_a_high_score_is_not_mistaken_for_it():
    generator = np.random.default_rng(0)
    chance = generator.random(2_000)
    y = np.where(generator.random(2_000) < chance, "bad", "good")
    table = {"y": y, "out": np.where(chance > 0.5, "bad", "good"), "s": np.maximum(chance, 1 - chance)}
    assert refusal(table, label="y", score="s", positive="bad").option == "predicted"
    turned = read(table, label="y", score="s", positive="bad", predicted="out").sample.scores[0]
    np.testing.assert_allclose(turned, chance, atol=1e-15)
    for other in (table["out"], generator.permutation(y)):
        assert scored(table | {"s": 0.5 + chance / 2, "out": other}, positive="bad").origin.rows_used == 2_000


def test_a_contact_list_is_turned_too(save):
    listed = save("who,prediction_label,prediction_score\nsure no,0,.99\nyes,1,.9\n", "new.csv")
    options = {"label": "y", "score": "prediction_score", "count": "n", "predicted": "prediction_label"}
    report = reportgen.build(save(CONFIDENCE), **options, threshold=0.8, contacts=listed)
    assert [line.split(b",")[0] for line in report.contacts.files["-contacts.csv"].splitlines()[1:]] == [
        b"yes"
    ]


@pytest.mark.parametrize("options", [{}, {"bins": 4, "ties": "keep"}])
def test_ready_bands_are_kept(save, options):
    bins = tables(save(BANDS), score="band", positives="bad", total="n", **options)["bins"]
    assert [(row["rows"], row["positives"]) for row in bins] == [(99, 40), (101, 25), (100, 10), (100, 5)]


def test_other_bins_and_other_counts_are_cut_as_rows_are(save):
    assert len(tables(save(BANDS), score="band", positives="bad", total="n", bins=10)["bins"]) == 10
    assert len(tables(save("s,p,n\n.9,8,10\n.7,6,20\n"), score="s", positives="p", total="n")["bins"]) == 10


@pytest.mark.parametrize("rates", [("40.4%", "5%"), (0.404, 0.05), (40.4, 5)])
def test_a_rate_in_place_of_positives(rates):
    table = {"g": ["a", "b"], "n": [99, 100], "r": rates}
    assert read(table, group_by="g", rate="r", total="n").sample.weight.tolist() == [40, 59, 5, 95]
    assert "--rate" in refusal(table, group_by="g", positives="r", total="n").message


def test_a_label_is_inferred_only_where_no_other_column_could_be_one():
    table = {"owns_home": [1, 0, 1, 0], "score": [0.9, 0.7, 0.4, 0.2], "outcome": ["good", "bad"] * 2}
    assert "Several columns could be the label: 'outcome', 'owns_home'" in refusal(table).message
    table = {"responded": [1, 0, 1, 0], "score": table["score"], "sex": list("MFFM"), "region": list("NSSN")}
    assert read(table).models[0].label_column == "responded"


def test_merged_spellings_are_reported():
    table = {"grade": ["AA", "Aa", "aa", "B", " B"], "y": [1, 0, 1, 0, 1]}
    text = findings(reportgen.build(table, group_by="grade", label="y"))["spellings_merged"]
    assert "“AA”, “Aa” and “aa”" in text
    assert "“B”" not in text


def test_money_with_three_decimals_is_asked_about(save):
    path = save("y,s,a\n1,0.9,1.200 €\n0,0.1,\n1,0.5,2.500 €\n")
    assert refusal(path, label="y", score="s", amount="a").option == "decimal"


def test_the_positives_among_rows_left_out():
    table = {"y": [1] * 30 + [0] * 10 + [1, 0, 0, 0] * 40, "s": [None] * 40 + list(range(160))}
    found = findings(reportgen.build(table, label="y", score="s"))
    assert "hold 30 of the 70 positives" in found["rows_left_out"]
    assert "75%, against 25%" in found["left_out_differ"]
    table["y"][:40] = [1, 0, 0, 0] * 10
    assert "left_out_differ" not in findings(reportgen.build(table, label="y", score="s"))


def test_loans_without_a_debt_ratio_hold_most_defaults():
    if not (path := ROOT.parent / "shared" / "data" / "hmeq.csv").exists():
        pytest.skip("needs the shared data")
    assert (
        "786 of the 1,189" in findings(reportgen.build(path, label="BAD", score="DEBTINC"))["rows_left_out"]
    )


@pytest.mark.parametrize(
    "names", [[f"p{row}@example.org" for row in range(4)], [f"p{row}" for row in range(60)]]
)
def test_a_segment_of_identifiers_is_refused(names):
    table = {"who": names, "y": [1, 0] * (len(names) // 2), "s": range(len(names))}
    assert "identifier" in refusal(table, label="y", score="s", segment="who").message


@pytest.mark.parametrize(
    ("columns", "options", "words"),
    [
        ({"s": ["[0.2,0.8]"] * 4}, {}, "list or vector"),
        ({"s": [[0.2, 0.8]] * 4}, {}, "list or vector"),
        ({"s": ["(2,[0,1],[0.2,0.8])"] * 4}, {}, "vector_to_array"),
        ({"s": [{"type": 1, "size": None, "values": [0.2, 0.8]}] * 4}, {}, "vector_to_array"),
        ({"s": ["*0.9", "0.2", "*0.7", "0.1"]}, {}, "Remove the stars"),
        ({"s": ["(0.6, 0.9]"] * 4}, {}, "interval"),
        ({}, {"label": "s", "score": "y"}, "seem to be swapped"),
        ({"y": [0, 12.5, 0, 80], "arm": [1, 1, 0, 0]}, {"treatment": "arm"}, "--amount in place of --label"),
        ({"y": [0, 12.5, 0, 80]}, {}, "--amount in place of --label"),
    ],
)
def test_a_message_names_the_cause(columns, options, words):
    table = {"y": [1, 0, 1, 0], "s": [0.9, 0.7, 0.4, 0.2]} | columns
    assert words in refusal(table, **{"label": "y", "score": "s"} | options).message


def test_a_ready_table_with_no_options(save):
    path = save("Decile,Customers,Responders,Rate\n1,100,40,40%\n2,100,25,25%\n3,100,10,10%\n")
    assert "--positives 'Responders' --total 'Customers'" in refusal(path).message


def test_the_likeliest_columns_are_listed_first():
    table = {f"x{place}": [0.1, 0.2, 0.4] for place in range(66)} | {
        "churn_prob": [0.5, 0.1, 0.2],
        "y": [1, 0, 0],
    }
    message = refusal(table).message
    assert "the score: 'churn_prob', 'x0'" in message
    assert "--find-groups" in message


def test_a_split_of_ones_and_zeros_is_named_by_its_column():
    table = {"y": [1, 0] * 4, "s": range(8, 0, -1), "is_train": [1] * 4 + [0] * 4}
    headline = reportgen.build(table, label="y", score="s", split="is_train", reference="1").headline
    assert "on the holdout, where is_train is 0" in headline


def periods(cells, **options):
    table = {"at": [*cells, *cells], "y": [1] * len(cells) + [0] * len(cells), "s": range(2 * len(cells))}
    return list(scored(table, period="at", **options).sample.period.values)


YEAR = ["Jul", "Aug", "Sep", "Oct", "Nov", "Dec", "Jan", "Feb", "Mar", "Apr", "May", "Jun"]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        ([2024.09, 2024.10, 2024.11, 2024.01], {}, ["2024-01", "2024-09", "2024-10", "2024-11"]),
        ([2024.10, 2024.11, 2024.12], {}, ["2024-10", "2024-11", "2024-12"]),
        (["2024.12", "2025.1"], {}, ["2024-12", "2025-01"]),
        (["Dec 23", "Jan 24", "Feb 24"], {}, ["2023-12", "2024-01", "2024-02"]),
        (["Jan 15", "Feb 05"], {"date_format": "%b %d"}, ["Jan", "Feb"]),
        ([1122023, 25022024], {}, ["2023-12", "2024-02"]),
        ([1122023, 1022024], {"date_format": "%d%m%Y"}, ["2023-12", "2024-02"]),
        (["24-01-01", "25-01-01"], {"date_format": "%y-%m-%d"}, ["2024-01", "2025-01"]),
        (YEAR, {"reference": "July"}, YEAR),
        (sorted(YEAR), {}, YEAR[6:] + YEAR[:6]),
        (["live", "development", "audit"], {"reference": "Development"}, ["development", "audit", "live"]),
    ],
)
def test_periods_in_time_order(cells, options, expected):
    assert periods(cells, **options) == expected


@pytest.mark.parametrize(
    ("cells", "option"),
    [
        (["24-01-01", "24-02-01", "24-03-01", "25-01-01"], "date_format"),
        (["24/01/01", "24/02/01", "25/01/01"], "date_format"),
        (["Jan 15", "Feb 05"], "date_format"),
        (["01122023", "01022024"], "date_format"),
        (YEAR, "reference"),
        ([2024.1, 2024.9, 2024.11], None),
    ],
)
def test_periods_that_could_be_read_two_ways_are_asked_about(cells, option):
    with pytest.raises(InputError) as raised:
        periods(cells)
    assert (raised.value.option, raised.value.column) == (option, "at")


def test_rows_without_a_score_are_counted_in_their_period():
    table = {"y": [1, 0, None, 0, 1], "s": [2, 1, 3, None, None], "m": [1, 1, 2, 2, 3], "n": [1, 1, 1, 4, 2]}
    assert scored(table, period="m", count="n").origin.scoring == (
        Scoring("period", "1", 2, {"s": 0}),
        Scoring("period", "2", 5, {"s": 4}),
        Scoring("period", "3", 2, {"s": 2}),
    )


@pytest.mark.parametrize(
    ("amounts", "action", "kept"),
    [
        ([9, 4, 2, -1], "contact", [9, 0, 2, 0]),
        ([9, -4, 2, 1], "contact", [9, -4, 2, 1]),
        ([9, -4, 2, 1], "review", [9, 0, 2, 0]),
        ([-9, 4, -2, 1], "approve", [-9, 4, -2, 1]),
    ],
)
def test_when_the_amounts_of_negatives_count(amounts, action, kept):
    sample = scored({"y": [1, 0, 1, 0], "s": [4, 3, 2, 1], "a": amounts}, amount="a", action=action).sample
    assert (sample.amount.tolist(), sample.negatives_have_amounts) == (kept, kept == amounts)


def test_a_signed_amount_belongs_to_the_whole_row_of_counts():
    table = {"s": [0.9, 0.1], "p": [1, 0], "n": [4, 5], "a": [-8, 10]}
    sample = read(table, score="s", positives="p", total="n", amount="a", action="approve").sample
    assert sample.amount.tolist() == [-2, -6, 0, 10]


def test_further_columns_keep_their_gaps_and_follow_the_rows():
    table = pd.DataFrame(
        {
            "y": [1, 0, 1, None],
            "s": [0.9, 0.1, None, 0.5],
            "m": [1, 1, 2, 2],
            "ratio": np.array([0.7, np.nan, 1, 2], np.float32),
            "joined": ["2024-03-01", "", "2024-03-02", "2024-03-05 10:00"],
            "zip": ["007", "n/a", "1", "12"],
        }
    )
    dataset = scored(table, period="m", watch="ratio,joined,zip")
    columns = dataset.sample.columns
    assert list(map(type, columns.values())) == [Numbers, Dates, Categories]
    np.testing.assert_array_equal(columns["ratio"].values, [0.7, np.nan])
    np.testing.assert_array_equal(
        columns["joined"].values, [(date(2024, 3, 1) - date(1970, 1, 1)).days, np.nan]
    )
    assert values_of(columns["zip"]) == ["007", "(empty)"]
    assert dataset.pending.columns["ratio"].values.tolist() == [2]


@pytest.mark.parametrize("engine", [None, "duckdb"])
def test_typed_edges_on_whole_numbers_name_the_numbers(save, engine):
    path = save("F,y\n" + "1,0\n2,0\n2,1\n3,1\n4,1\n" * 20)
    groups = reportgen.build(path, label="y", group_by="F", band="F=2,3", engine=engine).tables["groups"]
    assert "F is 2" in groups.to_numpy()
