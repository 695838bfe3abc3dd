from collections import Counter

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.errors import InputError
from tests.reading.pivots import outcome, plain_table, random_pivot
from tests.reading.support import counted, keys_of, left_out, read, scored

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
    ["A,10,20\nB,10,20\n", BODY + "Total,4,9\n", BODY + ",4,9\n", BODY + "Max,4,9\n"],
)
def test_a_name_alone_makes_no_total(save, rows):
    assert counted(save(HEADER + rows)).origin.rows_used == rows.count("\n")


def test_a_total_that_nearly_adds_up_is_an_error(save):
    with pytest.raises(InputError, match=r"Row 4 .'Total'.*has 100 where the other rows add up to 97"):
        counted(save(HEADER + BODY + "Total,43,100\n"))


def test_a_total_that_also_adds_up_another_total_is_refused(save):
    with pytest.raises(InputError, match="Delete the totals"):
        counted(save(HEADER + BODY + "Total,43,97\nTotal,86,194\n"))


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
def test_a_real_value_that_fits_a_sum_by_chance_is_never_dropped_unasked(save, value):
    rows = f"N,a,0,1|N,b,0,1|N,{value},0,2|S,a,1,5|S,{value},3,4|E,a,2,5|E,{value},1,9"
    path = save("area,node,events,cases\n" + rows.replace("|", "\n"))
    with pytest.raises(InputError, match="--totals keep"):
        counted(path, group_by="area,node")
    assert counted(path, group_by="area,node", totals="keep").origin.rows_used == 7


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


READY = {"positives": "p", "total": "n"}
LONG = {"group_by": "g", "label": "y", "count": "n"}
SUBTOTALS = (
    "r,g,p,n|N,x,50,100|N,y,20,200|N Total,,70,300|S,v,5,300|S,w,9,100|S Total,,14,400|Grand Total,,84,700"
)


def cases_in(save, text, **options):
    return read(save(text.replace("|", "\n")), **options).sample.weight.sum()


@pytest.mark.parametrize(
    ("text", "options", "cases"),
    [
        ("g,p,n|A,50,100|B,20,200|C,5,300|Toplam,75,600", READY | {"group_by": "g"}, 600),
        ("g,p,n|Kaikki,30,300|A,10,100|B,20,200", READY | {"group_by": "g"}, 300),
        (
            "g,p,n|North,70,300|x,50,100|y,20,200|South,14,400|v,5,300|w,9,100|Grand Total,84,700",
            READY | {"group_by": "g"},
            700,
        ),
        (SUBTOTALS.replace("70,300", "71,300"), READY | {"group_by": "g"}, 700),
        (
            "a,b,p,n|N,x,50,100|N,y,20,200|N,,3,30|N,,73,330|S,x,5,300|S,y,9,100|S,,14,400|,,87,730",
            READY | {"group_by": "a,b"},
            730,
        ),
        ("g,y,n|A,bad,5|A,good,45|A,Alle,50|B,bad,9|B,good,21|B,Alle,30", LONG | {"positive": "bad"}, 80),
        ("g,r,n|A,33.3%,30|B,12.5%,80|Kaikki,18.2%,110", {"group_by": "g", "rate": "r", "total": "n"}, 110),
    ],
)
def test_a_sum_that_is_not_certainly_a_total_is_asked_about(save, text, options, cases):
    with pytest.raises(InputError, match="--totals drop") as raised:
        cases_in(save, text, **options)
    assert raised.value.option == "totals"
    assert cases_in(save, text, **options, totals="drop") == cases
    every_row = sum(int(line.rpartition(",")[2]) for line in text.split("|")[1:])
    assert cases_in(save, text, **options, totals="keep") == every_row


@pytest.mark.parametrize(
    ("text", "options", "cases"),
    [
        (SUBTOTALS, READY | {"group_by": "g"}, 700),
        ("g,y,n|A,1,50|A,0,50|B,1,20|B,0,180|,1,70|,0,230", LONG, 300),
        (
            "g,y,n|Breakfast,1,40|All inclusive,1,40|Breakfast,0,500|All inclusive,0,100|Room,1,5|Room,0,400",
            LONG,
            1_085,
        ),
        ("s,p,n|3,50,100|2,20,200|1,5,300|Eindtotaal,75,600", READY | {"score": "s"}, 600),
        ("g,p,n|a,5,50|b,9,70|a,5,50|b,9,70", READY | {"group_by": "g"}, 240),
    ],
)
def test_what_is_certain_needs_no_question(save, text, options, cases):
    assert cases_in(save, text, **options) == cases


def test_a_subtotal_that_is_far_out_cannot_be_dropped_by_arithmetic(save):
    with pytest.raises(InputError, match="Delete the totals"):
        cases_in(save, SUBTOTALS.replace("70,300", "60,250"), **READY, group_by="g", totals="drop")


def test_a_long_table_is_searched_where_one_row_is_large():
    cases = np.random.default_rng(1).integers(5, 50, 30_000)
    cases = np.append(cases, cases.sum())
    table = {"g": [*(f"g{row}" for row in range(30_000)), "Totaal"], "n": 3 * cases, "p": cases}
    assert read(table, **READY, group_by="g", totals="drop").origin.rows_used == 30_000


@pytest.mark.parametrize(("is_shuffled", "engine"), [(False, None), (True, None), (True, "duckdb")])
def test_a_long_table_with_subtotals_alone(tmp_path, is_shuffled, engine):
    generator = np.random.default_rng(1)
    cases = generator.integers(5, 500, (6_000, 4))
    counts = {"n": cases, "p": generator.binomial(cases, 0.2)}
    table = {name: np.column_stack([each, each.sum(axis=1)]).ravel() for name, each in counts.items()}
    table["r"] = np.repeat([f"r{row}" for row in range(6_000)], 5)
    table["g"] = np.tile(["w", "x", "y", "z", "Kaikki"], 6_000)
    order = generator.permutation(30_000) if is_shuffled else slice(None)
    table = {name: each[order] for name, each in table.items()}
    options = READY | {"group_by": "g", "engine": engine}
    pd.DataFrame(table).to_csv(path := tmp_path / "long.csv", index=False)
    with pytest.raises(InputError, match="totals='drop'"):
        reportgen.build(path, **options)
    assert reportgen.build(path, **options, totals="drop").tables["summary"].rows[0] == cases.sum()


def test_blank_outer_labels_are_asked_about(save):
    path = save("r,g,p,n\nN,x,50,100\n,y,20,200\nN Total,,70,300\nS,v,5,300\n,w,9,100\nS Total,,14,400\n")
    with pytest.raises(InputError, match=r"Row 3, column 'r'.*--blank-labels fill"):
        read(path, **READY, group_by="r")
    filled, kept = (read(path, **READY, group_by="r", blank_labels=each) for each in ("fill", "keep"))
    assert keys_of(filled.sample.groups)[::2] == [("N",), ("N",), ("S",), ("S",)]
    assert keys_of(kept.sample.groups)[::2] == [("N",), ("(empty)",), ("S",), ("(empty)",)]


@pytest.mark.parametrize("largest", [500, 12, 3])
def test_random_pivots_never_give_a_wrong_total(largest):
    generator = np.random.default_rng(12)
    outcomes = [outcome(random_pivot(generator, largest)) for _ in range(150)]
    assert not {"wrong", "missed"} & set(outcomes) and outcomes.count("refused") <= (largest == 3)


def test_subtotals_of_only_the_longer_blocks_give_no_wrong_total():
    generator = np.random.default_rng(12)
    outcomes = [outcome(random_pivot(generator, 500, uneven=True)) for _ in range(150)]
    assert not {"wrong", "missed"} & set(outcomes) and outcomes.count("refused") <= 5


@pytest.mark.parametrize(
    ("rows", "cases"),
    [
        ("a,1,2|b,0,3|Noord Yhteensä,1,5|c,1,3|d,1,2|e,0,2|Zuid Yhteensä,1,4", 12),
        ("a,53,117|b,48,109|North,101,226|c,25,466|,126,692", 692),
        ("x,1,4|North Yhteensä,1,4|y,2,4|South Yhteensä,2,4", 8),
    ],
)
def test_totals_that_only_a_shared_word_or_the_whole_table_gives_away(save, rows, cases):
    with pytest.raises(InputError, match="--totals drop"):
        cases_in(save, f"g,p,n|{rows}", **READY, group_by="g")
    assert cases_in(save, f"g,p,n|{rows}", **READY, group_by="g", totals="drop") == cases


def groups_in(save, text, **options):
    sample = read(save(text.replace("|", "\n")), **options).sample
    sums = Counter()
    for key, weight in zip(keys_of(sample.groups), sample.weight, strict=True):
        sums[",".join(key)] += weight
    return sums


EAST, WEST = ",x,30,2000|,y,200,1000", ",x,140,900|,y,25,1800"
CELLS = {"East,x": 2000, "East,y": 1000, "West,x": 900, "West,y": 1800}
FULL = "East,x,30,2000|East,y,200,1000|West,x,140,900|West,y,25,1800"


@pytest.mark.parametrize(
    ("rows", "more"),
    [
        (f"East,,230,3000|{EAST}|West,,165,2700|{WEST}|Grand Total,,395,5700", {}),
        (f"East,,,|{EAST}|East Total,,230,3000|West,,,|{WEST}|West Total,,165,2700", {}),
        (f"East,,,|{EAST}|West,,,|{WEST}", {}),
        (
            f"East,,230,3000|{EAST}|North,,44,1500|West,,165,2700|{WEST}|Grand Total,,439,7200",
            {"North,(empty)": 1500},
        ),
    ],
)
def test_an_outline_keeps_the_labels_of_its_totals_and_headings(save, rows, more):
    options = READY | {"group_by": "r,g", "totals": "drop"}
    with pytest.raises(InputError, match=r"under 'East'.*--blank-labels fill"):
        groups_in(save, f"r,g,p,n|{rows}", **options)
    assert groups_in(save, f"r,g,p,n|{rows}", **options, blank_labels="fill") == CELLS | more


@pytest.mark.parametrize(
    ("text", "more"),
    [
        (f"r,g,p,n|{FULL}|East,,230,3000|West,,165,2700|,x,170,2900|,y,225,2800", {}),
        (f"r,g,p,n|,y,12,300|,,407,6000|{FULL}", {"(empty),y": 300}),
        (
            "level,r,g,p,n|0,,,395,5700|1,,x,170,2900|1,,y,225,2800|2,East,,230,3000|2,West,,165,2700|3,"
            + FULL.replace("|", "|3,"),
            {},
        ),
    ],
)
def test_grouping_sets(save, text, more):
    assert groups_in(save, text, **READY, group_by="r,g", totals="drop", blank_labels="keep") == CELLS | more


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (2, 0, 1), (2, 1, 0)])
def test_totals_of_both_the_groups_and_the_classes(save, order):
    blocks = {"E": (2770, 230, 3000), "W": (2535, 165, 2700), "Total": (5305, 395, 5700)}
    rows = (
        f"{name * (at == order[0])},{(0, 1, 'Total')[at]},{n[at]}"
        for name, n in blocks.items()
        for at in order
    )
    text = "|".join(["g,y,n", *rows])
    assert groups_in(save, text, **LONG, blank_labels="fill", totals="drop") == {"E": 3000, "W": 2700}


def test_a_compact_pivot_with_headings_is_read_as_one_range(save):
    text = (
        "g,p,n|East,,|x,30,2000|y,200,1000|East Total,230,3000|West,,|x,140,900|y,25,1800|West Total,165,2700"
    )
    with pytest.raises(InputError, match="--range A1:C9"):
        groups_in(save, text, **READY, group_by="g")
    assert groups_in(save, text, **READY, group_by="g", range="A1:C9") == {"x": 2900, "y": 2800}


@pytest.mark.parametrize(
    "rows",
    [
        "age,young,230,3001|age,old,165,2700|age,Total,395,5701|home,own,120,2901|home,rent,275,2800|home,Total,395,5701",
        "East,,230,3001|West,,155,2400|,,10,300|,x,170,2901|,y,200,2500|,,25,300",
    ],
)
def test_the_same_cases_cut_in_two_ways(save, rows):
    with pytest.raises(InputError, match=r"'r'.*same cases more than once"):
        cases_in(save, f"r,g,p,n|{rows}", **READY, group_by="r,g", blank_labels="keep")


@pytest.mark.parametrize("unit", ["", "e-9"])
def test_one_blank_name_among_amounts_is_data(save, unit):
    rows = (
        f"{name},0.{9 - row},{amount}{unit}"
        for row, (name, amount) in enumerate(zip("ABC DEFG", "72354162", strict=True))
    )
    assert read(save("\n".join(["city,s,a", *rows])), score="s", amount="a").origin.rows_used == 8


def test_subtotals_of_many_amounts():
    amounts = np.random.default_rng(1).lognormal(4, 1, (2_000, 9)).round(2)
    table = {"s": np.linspace(1, 0, 20_000), "a": np.column_stack([amounts, amounts.sum(axis=1)]).ravel()}
    assert read(table, score="s", amount="a", totals="drop").origin.rows_used == amounts.size


@pytest.mark.parametrize(
    "rows",
    ["g,p,n|a,2,8|b,2,8|c,2,8|d,1,4|e,1,4|f,1,4|g,1,4|h,1,4|i,1,4", "g,p,n|North,1,2|x,1,2|South,0,3|y,0,3"],
)
def test_counts_that_add_up_in_two_ways_are_refused(save, rows):
    with pytest.raises(InputError, match="several ways"):
        cases_in(save, rows, **READY, group_by="g", totals="drop")


def test_a_pivot_that_was_sorted_is_refused(save):
    rows = "g,p,n|Kaikki,84,703|South,14,402|North,70,301|v,5,299|y,20,198|x,50,103|w,9,103"
    with pytest.raises(InputError, match="has 703 where the other rows add up to 1,406"):
        cases_in(save, rows, **READY, group_by="g")


@pytest.mark.parametrize("rows", [4, 6, 5_000])
def test_rows_that_are_all_alike_are_data(rows):
    table = {"g": [f"g{row}" for row in range(rows)], "p": [10] * rows, "n": [100] * rows}
    assert read(table, **READY, group_by="g").origin.rows_used == rows


@pytest.mark.parametrize(
    ("rows", "row", "cases"),
    [
        ("North,1,4|South,1,3|Mainland,2,7|Isles,3,5", 4, 12),
        ("Isles,1,5|North,1,4|South,1,3|Mainland,2,7|Abroad,1,2", 5, 14),
        ("Isles,3,5|Mainland,2,7|North,1,4|South,1,3", 3, 12),
        ("Isles,3,5|North,0,1|Mid,0,2|South,0,2|Mainland,0,5|Abroad,1,9", 6, 19),
        ("a,1,2|b,0,2|East,1,4|c,3,5|d,1,1|e,1,2|West,5,8|f,1,9", 4, 21),
        ("a,1,2|b,0,2|East,1,4|c,3,5|Land,4,9|Sea,1,3", 4, 12),
    ],
)
@pytest.mark.parametrize("is_long", [False, True])
def test_a_small_subtotal_under_an_ordinary_name_is_asked_about(save, rows, row, cases, is_long):
    text, options = f"g,p,n|{rows}", READY | {"group_by": "g"}
    if is_long:
        groups = (each.split(",") for each in rows.split("|"))
        text = "|".join(["g,y,n", *(f"{g},1,{p}|{g},0,{int(n) - int(p)}" for g, p, n in groups)])
        options, row = LONG, 2 * row - 2
    with pytest.raises(InputError, match=rf"Row {row} .*equals the sum.*--totals drop"):
        cases_in(save, text, **options)
    assert cases_in(save, text, **options, totals="drop") == cases


def test_scores_with_small_counts_are_not_searched_for_subtotals():
    generator = np.random.default_rng(3)
    table = {"s": generator.random(2_000), "y": generator.integers(0, 2, 2_000)}
    table["n"] = generator.integers(1, 4, 2_000)
    assert read(table, score="s", label="y", count="n").sample.weight.sum() == table["n"].sum()


def clean_table(kind, rows, largest):
    """Return a table with no totals, and the options that read it."""
    generator = np.random.default_rng([rows, largest])
    cases, labels = generator.integers(1, largest + 1, rows), generator.integers(0, 2, rows)
    names, few_names = [f"g{row}" for row in range(rows)], generator.choice(list("ABC"), rows)
    if kind == "groups":
        return {"g": names, "p": generator.binomial(cases, 0.3), "n": cases}, READY | {"group_by": "g"}
    if kind == "equal counts":
        table = {"x": generator.random(rows), "y": labels, "n": np.full(rows, largest)}
        return table, {"label": "y", "count": "n", "find_groups": True}
    return {"g": names if kind == "named cases" else few_names, "y": labels, "n": cases}, LONG


@pytest.mark.parametrize("kind", ["groups", "equal counts", "named cases", "repeated names"])
@pytest.mark.parametrize(("rows", "largest"), [(40, 3), (100, 5), (1_000, 3), (1_000, 30), (5_000, 500)])
def test_chance_sums_in_long_tables_and_among_cases_raise_no_question(kind, rows, largest):
    table, options = clean_table(kind, rows, largest)
    assert read(table, **options).sample.weight.sum() == table["n"].sum()


@pytest.mark.parametrize(
    "rows", ["A,1,3|A,0,3|B,1,3|C,0,3|D,1,3|D,0,3", "A,0,1|B,0,2|C,0,3|A,0,9|B,1,4|A,1,7|D,0,5|D,1,8"]
)
def test_a_few_cases_with_counts_raise_no_question(save, rows):
    assert cases_in(save, f"g,y,n|{rows}", **LONG) == sum(int(row[-1]) for row in rows.split("|"))


@pytest.mark.parametrize(("largest", "members"), [(5, 8), (500, 2)])
def test_one_subtotal_in_a_long_table_is_asked_about(largest, members):
    table, options = clean_table("groups", 200, largest)
    for name in "pn":
        table[name][100] = table[name][100 - members : 100].sum()
    with pytest.raises(InputError, match="equals the sum of other rows"):
        read(table, **options)


def test_a_long_pivot_with_ordinary_names_is_asked_about():
    cases = np.random.default_rng(1).integers(5, 500, (6_000, 4))
    table = {"g": [f"g{row}" for row in range(30_000)]}
    for name, each in {"n": cases, "p": cases // 3}.items():
        table[name] = np.column_stack([each, each.sum(axis=1)]).ravel()
    with pytest.raises(InputError, match="--totals drop"):
        read(table, **READY, group_by="g")


def test_random_tables_without_totals_are_not_questioned():
    generator = np.random.default_rng(12)
    assert {outcome(plain_table(generator, 500)) for _ in range(100)} == {"right"}


@pytest.mark.parametrize("seed", range(5))
def test_runs_of_one_amount_are_no_sign_of_totals(seed):
    generator = np.random.default_rng(seed)
    amounts = np.where(generator.random(1_500) < 0.75, -11, generator.normal(40, 300, 1_500).round())
    table = {"who": [f"c{row}" for row in range(1_500)], "s": generator.random(1_500), "a": amounts}
    assert read(table, score="s", amount="a").origin.rows_used == 1_500
    table = {"who": [*table["who"], "Kaikki"], "s": [*table["s"], 0.5], "a": [*amounts, amounts.sum()]}
    assert read(table, score="s", amount="a", totals="drop").origin.rows_used == 1_500
