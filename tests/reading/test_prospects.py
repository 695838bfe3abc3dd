import numpy as np
import pytest

from reportgen.errors import InputError
from reportgen.outputs.contact_files import contact_files
from reportgen.reading import read_prospects
from tests.reading.support import settings


def test_cells_stay_as_they_were(save):
    path = save("List\nid;;S;id\n007;=1+1;0,50;a \n\n008;;n/a;b\nSource: CRM\n")
    prospects = read_prospects(path, settings(header_row=9, sheet="x"), scores=["s"])
    assert (prospects.table.header, prospects.table.separator) == (("id", "", "S", "id"), ";")
    written = contact_files(prospects, np.arange(2), {})[0]["csv"]
    assert written == b"id;;S;id\n007;'=1+1;0,50;a \n008;;n/a;b\n"
    np.testing.assert_array_equal(prospects.scores["s"], [0.5, np.nan])
    assert [entry.first_rows for entry in prospects.left_out] == [(6,), (5,)]


def test_a_totals_row_is_not_contacted(save):
    path = save("name;s\nAnn;0,5\n#B7;0,25\nTotal;0,75\n")
    assert read_prospects(path, settings(), scores=["s"]).scores["s"].tolist() == [0.5, 0.25]


def test_a_single_column_of_decimal_commas(save):
    prospects = read_prospects(save("s\n0,5\n0,25\n"), settings(), scores=["s"])
    assert prospects.scores["s"].tolist() == [0.5, 0.25]


def test_messages_say_which_file(save):
    with pytest.raises(InputError, match=r"--contacts file.*no column 's'"):
        read_prospects(save("a,b\n1,2\n"), settings(), scores=["s"])


def test_the_scores_that_the_list_has_and_further_columns(save):
    path = save("Old,age,new\n0.5,031,\n,40,\n,50,0.1\n")
    prospects = read_prospects(path, settings(), scores=["gone", "old", "new"], columns=["AGE"])
    assert list(prospects.scores) == ["old", "new"]
    assert prospects.columns["AGE"].to_list() == ["031", "40", "50"]
    assert [entry.first_rows for entry in prospects.left_out] == [(3,)]


def test_the_list_has_its_own_options(save_workbook):
    path = save_workbook(May=[["id", "s"], ["a", 1]], June=[["id", "s"], ["b", 2]])
    with pytest.raises(InputError, match="--contacts-sheet") as caught:
        read_prospects(path, settings(sheet="May"), scores=["s"])
    assert caught.value.option == "contacts_sheet"
    assert read_prospects(path, settings(contacts_sheet="June"), scores=["s"]).scores["s"].tolist() == [2]


@pytest.mark.parametrize("separator", "~,")
def test_the_separator_of_the_data_is_tried_but_not_forced(save, separator):
    path = save(f"id{separator}s\na{separator}2\n")
    assert read_prospects(path, settings(separator="~"), scores=["s"]).scores["s"].tolist() == [2]
