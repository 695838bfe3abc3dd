"""--id and --outcomes, in memory and in DuckDB."""

import io

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen import InputError
from tests.reading.engines.comparing import assert_same
from tests.reading.support import read
from tests.support.programs import library

SCORES = "id,s\n7,0.9\n8,0.7\n9,0.4\n10,0.2\n"


@pytest.fixture(params=["memory", "duckdb"])
def build(request, save):
    if request.param == "duckdb":
        library("duckdb")

    def build(data, outcomes=None, **options):
        outcomes = save(outcomes, "outcomes.csv") if isinstance(outcomes, str) else outcomes
        return reportgen.build(save(data), id="id", outcomes=outcomes, engine=request.param, **options)

    return build


def counts(report):
    return tuple(report.input["join"][key] for key in ("matched", "only_in_data", "only_in_outcomes"))


def summary(report):
    row = report.to_dict()["tables"]["summary"][0]
    return row["rows"], row["positives"], row["auc"]


def page_of(report):
    report.to_html(page := io.BytesIO())
    return page.getvalue().decode()


def refusal(build, *arguments, **options):
    with pytest.raises(InputError) as raised:
        build(*arguments, **options)
    return raised.value


@pytest.mark.parametrize(
    "outcomes",
    [
        "id\n7\n9\n",
        "ID;date\n 7 ;2024-01-01\n9.0;2024-01-02\n",
        "id,responded\n7,1\n9,1\n",
        "id\tspend\n9\t5\n7\t10\n",
        {"id": [7.0, 9.0]},
        {"id": [7, "9"]},
    ],
)
def test_a_list_of_responders(build, outcomes):
    report = build(SCORES, outcomes)
    assert summary(report) == (4, 2, 0.75)
    assert counts(report) == (2, 2, 0)


def test_a_row_that_a_file_of_both_classes_lacks_has_no_outcome(build):
    report = build(SCORES, "id,bought\n7,yes\n8,no\n9,yes\n99,no\n")
    assert summary(report) == (3, 2, 0.5)
    assert counts(report) == (3, 1, 1)
    assert report.input["left_out"][0]["reason"] == "no label in 'bought'"


def test_the_outcomes_have_their_own_reading_options(build, save):
    text = "Odpovědi\nid!kraj\n7!Plzeň\n9!Zlín\n\nid!kraj\n8!Brno\n"
    own = {"outcomes_separator": "!", "outcomes_encoding": "cp1250", "outcomes_range": "A2:B4"}
    assert summary(build(SCORES, save(text, "outcomes.csv", encoding="cp1250"), **own)) == (4, 2, 0.75)


def test_the_amount_comes_too_with_its_own_decimal_mark(build):
    report = build(SCORES, "id;spend\n7;10,5\n9;2,25\nTotal;12,75\n", amount="spend", score="s")
    assert report.to_dict()["tables"]["summary"][0]["amount"] == 12.75
    assert counts(report) == (2, 2, 0)


def test_the_outcomes_label_wins_over_an_old_one_in_the_data(build):
    data = "id,s,y\na,0.9,0\nb,0.7,1\nc,0.4,1\n"
    assert summary(build(data, "id,y\na,1\nb,0\nc,0\n", label="y")) == (3, 1, 1.0)


def test_a_column_that_may_be_the_outcome_is_asked_about(build):
    outcomes = "id,is_new\n7,1\n9,0\n"
    assert "--label listed" in refusal(build, SCORES, outcomes).message
    assert summary(build(SCORES, outcomes, label="listed")) == (4, 2, 0.75)


@pytest.mark.parametrize(
    ("data", "outcomes", "words"),
    [
        (SCORES, "id\n7\n9\n 7\n", "In the --outcomes file: 1 id appears more than once in 'id': '7'"),
        (SCORES + "8,0.1\n", "id\n7\n", "1 id appears more than once in 'id': '8'"),
        (SCORES, "id\n007\n10\n", "leading zeros, such as '7' in the data and '007'"),
        ("id,s\nab,1\ncd,2\nef,3\n", "id\nAB\ncd\n", "their case, such as 'ab' in the data and 'AB'"),
        (SCORES, "id\nC7\nC9\n", "No id in 'id' is in both files"),
        (SCORES, "key\n7\n", "In the --outcomes file: There is no column 'id'"),
    ],
)
def test_ids_that_do_not_meet_as_they_should(build, data, outcomes, words):
    error = refusal(build, data, outcomes, score="s")
    assert words in error.message
    assert (error.option, error.column) == ("id", "id")


def test_a_poor_match_is_a_warning_and_about_lists_both_files(build):
    report = build(SCORES, "id\n7\n9\n70\n71\n72\n")
    assert {each["code"]: each["level"] for each in report.to_dict()["findings"]}["poor_match"] == "warning"
    assert "2 rows matched. Only in the data: 2, which count as negative" in page_of(report)


def test_outcomes_by_period_meet_their_own_month(build):
    data = "id,month,s\na,2024-01,0.9\nb,2024-01,0.1\na,2024-02,0.2\nb,2024-02,0.8\n"
    assert summary(build(data, "id,month\na,Jan 2024\nb,Feb 2024\n", period="month")) == (4, 2, 1.0)


def test_outcomes_in_a_workbook_and_in_a_folder(build, save_workbook, tmp_path):
    book = save_workbook(Old=[["id"], [8]], New=[["id"], [7], [9]])
    assert summary(build(SCORES, book, outcomes_sheet="New")) == (4, 2, 0.75)
    library("duckdb")
    (tmp_path / "parts").mkdir()
    pd.DataFrame({"id": [7, 9]}).to_parquet(tmp_path / "parts" / "0.parquet")
    assert summary(build(SCORES, tmp_path / "parts")) == (4, 2, 0.75)


@pytest.mark.parametrize("spelt", [lambda n: n, lambda n: n * 10**9 + 1, lambda n: f"c-{n}"])
def test_a_join_equals_the_merge(monkeypatch, spelt):
    monkeypatch.setattr("reportgen.reading.joining._KEYS_AT_A_TIME", 100)
    generator = np.random.default_rng(3)
    data = pd.DataFrame({"id": map(spelt, generator.permutation(900)), "s": generator.random(900)})
    outcomes = pd.DataFrame(
        {"id": map(spelt, generator.permutation(1000)[:800]), "y": generator.integers(0, 2, 800)}
    )
    joined, merged = read(data, id="id", score="s", outcomes=outcomes).sample, data.merge(outcomes)
    assert joined.scores[0].tolist() == merged["s"].tolist()
    assert joined.positive[0].tolist() == (merged["y"] == 1).tolist()


def test_repeats_are_refused_with_examples_and_rows():
    with pytest.raises(
        InputError, match=r"2 ids appear.*'a', 'b' \(the first is in rows 1 and 3\)"
    ) as raised:
        read(
            {"id": ["a", "b", "a ", "b", "", ""], "y": [1, 0] * 3, "s": range(6)},
            id="id",
            label="y",
            score="s",
        )
    assert raised.value.row == 3


def test_periods_tell_repeats_apart_and_make_clusters(build):
    data = "id,m,y,s\nb,2024-01,1,0.9\na,2024-01,0,0.1\nb,2024-02,1,0.8\na,2024-02,0,0.3\n"
    assert build(data, period="m").input["rows_used"] == 4
    assert "are the same too" in refusal(build, data + "a,2024-02,0,0.3\n", period="m").message


def test_clusters_are_numbered_by_id():
    table = {"id": ["b", "a", "b", "a", "", ""], "m": [1, 1, 2, 2, 1, 1], "y": [1, 0] * 3, "s": range(6)}
    assert read(table, id="id", period="m", label="y", score="s").sample.cluster.tolist() == [
        1,
        0,
        1,
        0,
        2,
        3,
    ]
    assert read(table | {"id": range(6)}, id="id", period="m", label="y", score="s").sample.cluster is None


def test_clustered_intervals_agree_across_engines_and_show_no_id(tmp_path):
    library("duckdb")
    generator = np.random.default_rng(5)
    risk = generator.random(2_500)
    table = pd.DataFrame(
        {
            "id": [f"zq{row}" for row in range(2_500)] * 3,
            "s": np.tile(risk, 3),
            "m": np.repeat([1, 2, 3], 2_500),
        }
    )
    table.assign(y=np.tile(generator.random(2_500) < risk, 3)).to_csv(tmp_path / "data.csv", index=False)
    options = {"label": "y", "score": "s", "period": "m", "max_thresholds": 50}
    reports = [
        reportgen.build(tmp_path / "data.csv", id="id", engine=each, **options)
        for each in ("duckdb", "memory")
    ]
    assert_same(*(each.to_dict() for each in reports))
    assert "zq" not in page_of(reports[1])
    robust, plain = (
        each.to_dict()["tables"]["summary"][0]
        for each in (reports[1], reportgen.build(tmp_path / "data.csv", **options))
    )
    assert (robust["auc_high"] - robust["auc_low"]) / (plain["auc_high"] - plain["auc_low"]) == pytest.approx(
        3**0.5, rel=0.1
    )


def test_an_id_has_no_other_role():
    with pytest.raises(InputError, match="never appear in a report"):
        read({"id": [1, 2], "y": [1, 0], "s": [2, 1]}, id="id", label="y", score="s", segment="ID")


def test_a_contact_list_with_a_repeat_is_refused(save):
    listed = save("id,s\na,0.9\nb,0.5\na,0.8\n", "new.csv")
    with pytest.raises(InputError, match=r"contacts.*1 id appears more than once in 'id': 'a'"):
        reportgen.build(save("id,y,s\n1,1,0.9\n2,0,0.1\n"), id="id", contacts=listed, depth=0.5)
