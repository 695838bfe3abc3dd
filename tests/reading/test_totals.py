import pytest

from reportgen.errors import InputError
from tests.reading.support import counted, left_out, read, scored

HEADER, BODY = "node,events,cases\n", "A,18,30\nB,25,67\n"


@pytest.mark.parametrize(
    "rows",
    [
        BODY + "Total,43,97\n",
        BODY + ",43,97\n",
        BODY + "\nGrand Total:,43,97\n\n* provisional\n",
        BODY + "Gesamtergebnis,43,97\n",
        "All,43,97\n" + BODY,
        "Total,43,97\n" + BODY + "Total,43,97\n",
        BODY + "Total,43,97\nAverage,21.5,48.5\n",
        BODY + "Total,,97\n",
        BODY + "Figures are provisional, see the notes\n",
    ],
)
def test_totals_and_notes_are_not_groups(save, rows):
    dataset = counted(save(HEADER + rows))
    assert dataset.sample.groups.keys == (("A",), ("B",))
    assert dataset.sample.weight.tolist() == [18, 12, 25, 42]
    assert dataset.origin.left_out and not any(entry.is_data for entry in dataset.origin.left_out)


@pytest.mark.parametrize(
    "rows",
    ["A,10,20\nB,10,20\n", BODY + "C,43,97\n", BODY + "Total,4,9\n", BODY + ",4,9\n", BODY + "Max,4,9\n"],
)
def test_a_total_needs_both_the_name_and_the_sum(save, rows):
    assert counted(save(HEADER + rows)).origin.rows_used == rows.count("\n")


def test_a_total_that_nearly_adds_up_is_an_error(save):
    with pytest.raises(InputError, match=r"Row 4, column 'cases'.*has 100 where the other rows add up to 97"):
        counted(save(HEADER + BODY + "Total,43,100\n"))


def test_an_empty_group_is_counted_in_the_total(save):
    assert left_out(counted(save(HEADER + BODY + ",4,9\nTotal,47,106\n"))) == {"a totals row": (5,)}


@pytest.mark.parametrize(
    ("rows", "totals"),
    [
        ("N,a,1,5|N,b,2,6|N Total,,3,11|S,a,4,9|S Total,,4,9|Grand Total,,7,20", (4, 6, 7)),
        ("N,a,1,5|N,b,2,6|S,a,4,9|N,All,3,11|All,a,5,14|All,All,7,20", (5, 6, 7)),
        ("N,a,1,5|N,b,2,6|N,NULL,3,11|S,a,4,9|S,NULL,4,9|NULL,NULL,7,20", (4, 6, 7)),
    ],
)
def test_subtotals(save, rows, totals):
    dataset = counted(save("area,node,events,cases\n" + rows.replace("|", "\n")), group_by="area,node")
    assert left_out(dataset) == {"a totals row": totals}
    assert dataset.sample.weight.sum() == 20


@pytest.mark.parametrize("value", ["All", ""])
def test_a_real_value_that_fits_a_sum_by_chance_is_kept(save, value):
    rows = f"N,a,0,1|N,b,0,1|N,{value},0,2|S,a,1,5|S,{value},3,4|E,a,2,5|E,{value},1,9"
    path = save("area,node,events,cases\n" + rows.replace("|", "\n"))
    assert counted(path, group_by="area,node").origin.rows_used == 7


def test_totals_of_scored_counts(save):
    for last in ("x,Total,43,97", "Total,0.5,43,97", ",,43,97"):
        path = save(f"band,s,events,cases\na,0.6,18,30\nb,0.4,25,67\n{last}\n")
        assert left_out(read(path, score="s", positives="events", total="cases")) == {"a totals row": (4,)}


def test_totals_of_a_count_column(save):
    dataset = read(save("g,y,n\na,1,3\na,0,4\nTotal,,7\n"), group_by="g", label="y", count="n")
    assert left_out(dataset) == {"a totals row": (4,)}


def test_a_totals_row_whose_label_looks_real(save):
    assert scored(save("id,y,s\na,1,0.5\nb,0,0.25\nTotal,1,0.75\n")).origin.rows_used == 2


def test_a_last_row_with_gaps_or_faults_is_still_data(save):
    assert left_out(scored(save("id,y,s\na,1,0.5\nb,0,0.2\nTotal Care Ltd,,0.1\n"))) == {
        "no label in 'y'": (4,)
    }
    with pytest.raises(InputError, match="Row 5, column 'y'"):
        scored(save("y,s\n1,0.5\n0,0.2\n1,0.3\n2,0.1\n"))
    with pytest.raises(InputError, match="Row 4, column 'events'"):
        counted(save(HEADER + BODY + "C,,\n"))
