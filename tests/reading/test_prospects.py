import numpy as np
import pytest

from reportgen.errors import InputError
from reportgen.reading import read_prospects
from tests.reading.support import read, settings


def test_cells_stay_as_they_were(save):
    path = save("List\nid;;S;id\n007;=1+1;0,50;a \n\n008;;n/a;b\nSource: CRM\n")
    prospects = read_prospects(path, settings(header_row=9, sheet="x"), score_column="s", groups=None)
    assert (prospects.header, prospects.separator) == (("id", "", "S", "id"), ";")
    assert prospects.cells.rows() == [("007", "=1+1", "0,50", "a "), ("008", "", "n/a", "b")]
    np.testing.assert_array_equal(prospects.scores, [0.5, np.nan])
    assert [entry.first_rows for entry in prospects.left_out] == [(6,), (5,)]


def test_a_totals_row_is_not_contacted(save):
    path = save("name;s\nAnn;0,5\n#B7;0,25\nTotal;0,75\n")
    assert read_prospects(path, settings(), score_column="s", groups=None).scores.tolist() == [0.5, 0.25]


def test_a_single_column_of_decimal_commas(save):
    prospects = read_prospects(save("s\n0,5\n0,25\n"), settings(), score_column="s", groups=None)
    assert prospects.scores.tolist() == [0.5, 0.25]


def test_groups_are_matched_under_the_same_folding(save_workbook):
    groups = read({"a": ["North", "South", ""], "b": [1, 2, 2], "y": [1, 0, 0]}, group_by="a,b").sample.groups
    rows = [["b", "a"], ["2.0", " SOUTH"], [1, "north"], [2, None], [2, "North"], [1, "West"]]
    prospects = read_prospects(save_workbook(Data=rows), settings(), score_column=None, groups=groups)
    assert prospects.group_codes.tolist() == [1, 0, 2, -1, -1]
    assert prospects.cells.row(1) == ("1", "north")


def test_messages_say_which_file(save):
    with pytest.raises(InputError, match=r"--contacts file.*no column 's'"):
        read_prospects(save("a,b\n1,2\n"), settings(), score_column="s", groups=None)
