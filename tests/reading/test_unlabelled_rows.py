"""A row with no label is left out and reported, whatever its other cells hold."""

import pytest

from reportgen import InputError, build
from tests.reading.support import left_out, read

ROWS = "0.9,1,2,A,2024-01\n0.7,0,3,B,2024-01\n0.4,1,1,A,2024-02\n0.2,0,5,B,2024-02\n"


@pytest.mark.parametrize(
    ("row", "options"),
    [
        ("above 9,,0,A,2024-01", {}),
        ("above 9,,0,A,2024-01", {"count": "hits"}),
        ("inf,N/A,0,A,2024-01", {"period": "month"}),
        ('"0,5",,0,A,2024-01', {}),
        ("0.5,,many,A,2024-01", {"weight": "hits"}),
        ("0.5,,#DIV/0!,A,2024-01", {"amount": "hits"}),
        ("0.5,,0,unrated,2024-01", {"score": "grade", "order": "A,B"}),
        ("0.5,,1,A,soon", {"period": "month"}),
        ("0.5,,1,A,2024-13", {"period": "month"}),
        ("0.5,,1,A,2024", {"period": "month"}),
        ("0.5,,,A,2024-01", {"period": "month", "weight": "hits"}),
        ("0.5,,-1,A,2024-01", {"period": "month", "weight": "hits"}),
        ("0.5,,1.5,A,2024-01", {"period": "month", "count": "hits"}),
    ],
)
def test_a_bad_cell_does_not_stop_the_run(save, row, options):
    path = save(f"score,y,hits,grade,month\n{row}\n{ROWS}")
    dataset = read(path, **{"label": "y", "score": "score"} | options)
    assert (dataset.origin.rows_used, left_out(dataset)) == (4, {"no label in 'y'": (2,)})
    assert dataset.pending is None


def test_the_same_cell_beside_a_label_is_refused(save):
    path = save(f"score,y,hits,grade,month\nabove 9,,0,A,2024-01\nabove 9,1,0,A,2024-01\n{ROWS}")
    with pytest.raises(InputError, match="Row 3, column 'score'"):
        read(path, label="y", score="score")


@pytest.mark.parametrize("engine", [None, "duckdb"])
@pytest.mark.parametrize("option", ["weight", "count"])
def test_good_rows_still_wait_for_their_outcomes(save, engine, option):
    clean = "score,y,hits,grade,month\n" + ROWS * 30 + "0.5,,2,A,2024-03\n" * 3
    bad = "0.5,,,A,2024-03\n0.5,,-4,A,2024-03\n0.5,,1,A,soon\n0.5,,1,A,TBC\n"
    options = {"label": "y", "score": "score", "period": "month", option: "hits", "engine": engine}
    expected = build(save(clean), **options).to_dict()["tables"]
    found = build(save(clean + bad), **options).to_dict()["tables"]
    assert [name for name in expected if found[name] != expected[name]] == []


def test_an_unclear_date_is_still_asked_about(save):
    path = save("score,y,day\n0.9,1,01/01/2024\n0.1,0,01/01/2024\n0.5,,01/02/2024\n")
    with pytest.raises(InputError, match="--date-format"):
        read(path, label="y", score="score", period="day")


def test_a_stray_arm_does_not_stop_the_run(save):
    path = save("s,y,arm\n0.9,1,1\n0.7,0,1\n0.4,1,0\n0.2,0,0\n0.5,,7\n")
    assert read(path, label="y", score="s", treatment="arm").origin.rows_used == 4


@pytest.mark.parametrize("cells", ["above 9,2024-01", "inf,2024-01", '"0,5",2024-01', "0.5,soon"])
@pytest.mark.parametrize("outcome", ["", "e,,2024-01\n"])
def test_a_row_with_no_outcome_in_the_other_file(tmp_path, cells, outcome):
    data, outcomes = tmp_path / "data.csv", tmp_path / "outcomes.csv"
    data.write_text(f"id,s,month\ne,{cells}\na,0.9,2024-01\nb,0.7,2024-01\na,0.4,2024-02\nb,0.2,2024-02\n")
    outcomes.write_text(f"id,y,month\n{outcome}a,1,2024-01\nb,0,2024-01\na,1,2024-02\nb,0,2024-02\n")
    dataset = read(data, outcomes=str(outcomes), id="id", label="y", score="s", period="month")
    assert (dataset.origin.rows_used, left_out(dataset)) == (4, {"no label in 'y'": (2,)})


def test_a_row_that_counts_as_a_negative_must_have_a_good_score(tmp_path):
    data, buyers = tmp_path / "data.csv", tmp_path / "buyers.csv"
    data.write_text("id,s\nc,above 9\na,0.9\nb,0.7\n")
    buyers.write_text("id\na\n")
    with pytest.raises(InputError, match="Row 2, column 's'"):
        read(data, outcomes=str(buyers), id="id", score="s")
