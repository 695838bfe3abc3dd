import numpy as np
import pytest

from reportgen.errors import InputError
from reportgen.features.contact_list.files import contact_files
from reportgen.features.contact_list.reading import read_list
from tests.reading.support import settings


def test_cells_stay_as_they_were(save):
    path = save("List\nid;;S;id\n007;=1+1;0,50;a \n\n008;;n/a;b\nSource: CRM\n")
    prospects = read_list(path, settings(header_row=9, sheet="x"), scores=["s"])
    assert (prospects.table.header, prospects.table.separator) == (("id", "", "S", "id"), ";")
    written = contact_files(prospects, np.arange(2), {})[0]["csv"]
    assert written == b"id;;S;id\n007;'=1+1;0,50;a \n008;;n/a;b\n"
    np.testing.assert_array_equal(prospects.scores["s"], [0.5, np.nan])
    assert [entry.first_rows for entry in prospects.left_out] == [(6,), (5,)]


def test_a_totals_row_is_not_contacted(save):
    path = save("name;s\nAnn;0,5\n#B7;0,25\nTotal;0,75\n")
    assert read_list(path, settings(), scores=["s"]).scores["s"].tolist() == [0.5, 0.25]


def test_a_single_column_of_decimal_commas(save):
    prospects = read_list(save("s\n0,5\n0,25\n"), settings(), scores=["s"])
    assert prospects.scores["s"].tolist() == [0.5, 0.25]


def test_messages_say_which_file(save):
    with pytest.raises(InputError, match=r"--contacts file.*no column 's'"):
        read_list(save("a,b\n1,2\n"), settings(), scores=["s"])


def test_the_scores_that_the_list_has_and_further_columns(save):
    path = save("Old,age,new\n0.5,031,\n,40,\n,50,0.1\n")
    prospects = read_list(path, settings(), scores=["gone", "old", "new"], columns={"AGE": "names"})
    assert list(prospects.scores) == ["old", "new"]
    ages = prospects.columns["AGE"]
    assert [ages.values[code] for code in ages.codes] == ["031", "40", "50"]
    assert [entry.first_rows for entry in prospects.left_out] == [(3,)]


def test_the_list_has_its_own_options(save_workbook):
    path = save_workbook(May=[["id", "s"], ["a", 1]], June=[["id", "s"], ["b", 2]])
    with pytest.raises(InputError, match="--contacts-sheet") as caught:
        read_list(path, settings(sheet="May"), scores=["s"])
    assert caught.value.option == "contacts_sheet"
    assert read_list(path, settings(contacts_sheet="June"), scores=["s"]).scores["s"].tolist() == [2]


@pytest.mark.parametrize("separator", "~,")
def test_the_separator_of_the_data_is_tried_but_not_forced(save, separator):
    path = save(f"id{separator}s\na{separator}2\n")
    assert read_list(path, settings(separator="~"), scores=["s"]).scores["s"].tolist() == [2]


LIST = "name,city,s\nAnn,Rome,0.9\nBo,Oslo,0.2\nCy,Rome,0.3\nDi,Bern,0.8\n"


def listed(save, text, **options):
    return len(read_list(save(text), settings(**options), scores=["s"]).scores["s"])


@pytest.mark.parametrize(
    "footer", ["Average,,0.55", "Total,,2.2", "Grand Total:,,0.3", "\nAverage,,0.55\nMax,,0.9\nMin,,0.2"]
)
def test_a_last_row_whose_whole_name_is_a_summary_is_not_contacted(save, footer):
    assert listed(save, LIST + footer) == 4


@pytest.mark.parametrize(
    "name", ["Total", "Eindtotaal", "Total général", "Totale complessivo", "Gesamtergebnis", "Общий итог"]
)
@pytest.mark.parametrize("cells", [",,2.2", ",-,2.2"])
def test_a_total_at_either_end_is_not_contacted(save, name, cells):
    header, people = LIST.split("\n", 1)
    assert listed(save, f"{header}\n{people}{name}{cells}") == 4
    assert listed(save, f"{header}\n{name}{cells}\n{people}") == 4


@pytest.mark.parametrize("person", ["Max,,0.9", "Suma,,2.2", "Total Care,,2.2", "Total,Paris,2.2", "Al,,"])
def test_the_first_person_is_listed(save, person):
    assert listed(save, LIST.replace("\n", f"\n{person}\n", 1)) == 5


def test_a_first_row_in_a_group_called_all_is_listed(save):
    assert listed(save, "plan,s\nAll,0.9\nBasic,0.2\nAll,0.4\nBasic,0.3\n") == 4


def test_the_user_can_keep_such_a_row(save):
    assert listed(save, LIST + "Total,,0.3", totals="keep") == 5


@pytest.mark.parametrize(
    "person",
    [
        "Max Weber,,0.9",
        "Min Lee,,0.2",
        "Max,,0.9",
        "Suma,,2.2",
        "Count Basie,,4",
        "104,,0.55",
        "Ed,,0.55",
        "\nEd,,0.55",
        "Ed,Paris,2.2",
        "Total Care,,2.2",
        "Total,Paris,0.31",
        "Average,Paris,0.31",
    ],
)
def test_the_last_person_is_listed_whatever_their_score(save, person):
    assert listed(save, LIST + person) == 5


def test_a_last_person_with_one_score_of_two_is_listed(save):
    path = save("name,s,t\nAnn,0.9,3\nBo,0.2,4\nMax,0.5,\n")
    assert read_list(path, settings(), scores=["s", "t"]).scores["s"].tolist() == [0.9, 0.2, 0.5]


def test_a_person_above_a_summary_is_listed(save):
    assert listed(save, LIST + "Max,,0.9\nAverage,,0.62") == 5


@pytest.mark.parametrize("seed", range(20))
def test_scores_are_never_taken_for_sums(save, seed):
    scores = [3, 3, 1, 1, 2, 1] if seed == 0 else np.random.default_rng(seed).integers(1, 4, 6)
    rows = (f"P{row},{('Leeds', 'Bath', 'York', 'York')[row % 4]},{s}\n" for row, s in enumerate(scores))
    assert listed(save, "name,city,s\n" + "".join(rows)) == 6
