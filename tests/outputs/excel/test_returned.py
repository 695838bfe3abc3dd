"""A workbook that comes back: a rerun gives what the sheet showed, or stops."""

import zipfile

import openpyxl
import pytest
from pytest import approx

import reportgen
from reportgen.errors import InputError
from reportgen.pipeline import settings_from
from tests.outputs.excel.support import by_hand, grids
from tests.support import office
from tests.support.samples import EXAMPLES, codes, first, grouped, report_of, scored, text_of

pytestmark = pytest.mark.xdist_group("returned")
COUNTS = {"a": (30, 30), "b": (22, 48), "c": (16, 74), "d": (8, 142)}
PRICES = {"cost": 1, "value": 5}
TWO_MODELS = scored(300, base_rate=0.3) | {"Old one": scored(300, base_rate=0.3, separation=0.7)["s"]}
ACTIONS = {
    "contact": (
        PRICES | {"min_recall": 0.1},
        {"budget": 60, "min_recall": 0.3, "chosen_model": "old ONE"},
    ),
    "review": (
        {"false_alarm_cost": 1, "miss_cost": 4, "base_rate": 0.2},
        {"miss_cost": 9, "population_base_rate": 1 / 6},
    ),
    "approve": (
        {"action": "approve", "population": 300},
        {"good_profit": 3, "bad_loss": 7, "population": 7000},
    ),
}


def group_cells(path, changes):
    """{cell: value} from {row of the table: (name, positives, negatives)}."""
    grid = next(grids(openpyxl.load_workbook(path)["Groups"]))
    return {
        ("Groups", grid.sheet.cell(grid.header + row, grid.column("Positives") + at).coordinate): value
        for row, values in changes.items()
        for at, value in enumerate(values, -1)
    }


@pytest.fixture(scope="module")
def sent(tmp_path_factory):
    path = tmp_path_factory.mktemp("returned") / "sent.xlsx"
    grouped(COUNTS, **PRICES).to_excel(path)
    return path


@pytest.fixture(scope="module")
def saved_by_libreoffice(sent):
    """By name: the returned workbook, and the named cells that it showed."""
    worst_and_new = group_cells(sent, {1: ("a", 1, 300), 5: ("e", 40, 10)})
    typed_in = [("paste", *place, value) for place, value in worst_and_new.items()]
    grid = next(grids(openpyxl.load_workbook(sent)["Groups"]))
    edits = {
        "counts": (sent, typed_in),
        "rearranged": (
            sent,
            [*typed_in, ("sort", "Groups", grid.cells, 2, True), ("insert column", "Groups", 4)],
        ),
        "sorted": (sent, [("sort", "Groups", grid.cells, 2, True), ("insert column", "Groups", 4)]),
        "deleted": (sent, [("delete", "Groups", grid.header + 2)]),
        "untouched": (sent, []),
    }
    for action, (options, typed) in ACTIONS.items():
        report_of(TWO_MODELS, score=["s", "Old one"], **options).to_excel(path := sent.with_stem(action))
        workbook = openpyxl.load_workbook(path)
        cells = {office.place_of(workbook, name).coordinate: value for name, value in typed.items()}
        edits[action] = path, [("paste", "Summary", *each) for each in cells.items()]
    jobs, order = {}, {}
    for name, (path, edit) in edits.items():
        names = ["headline", "best_contacts", "best_profit"]
        job = jobs.setdefault(path, {"names": names, "sheets": [], "edits": [], "save": {}})
        order[name] = path, len(job["edits"])
        job["save"][len(job["edits"])] = str(sent.with_stem(f"{name} back"))
        job["edits"].append(edit)
    shown = by_hand(jobs)
    return {
        name: (sent.with_stem(f"{name} back"), shown[path][at]["names"]) for name, (path, at) in order.items()
    }


@pytest.mark.parametrize("action", ACTIONS)
def test_a_rerun_decides_as_the_sheet_did(action, saved_by_libreoffice):
    path, shown = saved_by_libreoffice[action]
    decisions = report_of(TWO_MODELS, score=["s", "Old one"], settings=path).tables["decision"]
    chosen = decisions[decisions["chosen"]].iloc[0]
    assert chosen["action"] == action
    assert (chosen["contacts"], chosen["profit"]) == approx((shown["best_contacts"], shown["best_profit"]))


@pytest.mark.parametrize("edit", ["counts", "rearranged"])
def test_edited_and_added_groups_drive_the_list(edit, saved_by_libreoffice, tmp_path):
    path, shown = saved_by_libreoffice[edit]
    expected = first(grouped(COUNTS | {"a": (1, 300), "e": (40, 10)}, **PRICES), "decision")
    report = grouped(COUNTS, settings=path)
    assert shown["best_profit"] == expected["profit"] == first(report, "decision")["profit"]
    assert "1 group changed, and 1 added" in text_of(report, "counts_edited")

    report.to_excel(again := tmp_path / "again.xlsx")
    (prospects := tmp_path / "list.csv").write_text("who,g\n1,a\n2,b\n3,d\n4,e\n")
    listed = grouped(COUNTS, settings=again, contacts=prospects).contacts.files["-contacts.csv"]
    assert [line.split(",")[1] for line in listed.decode().splitlines()[1:]] == ["e", "b"]


@pytest.mark.parametrize("edit", ["untouched", "sorted"])
def test_saving_sorting_or_a_new_column_edits_no_count(edit, saved_by_libreoffice):
    other_data = COUNTS | {"a": (31, 29)}
    assert "counts_edited" not in codes(grouped(other_data, settings=saved_by_libreoffice[edit][0]))


def test_a_red_line_stops_the_run(saved_by_libreoffice):
    with pytest.raises(InputError, match=r"gives no answer.*Groups.*Undo"):
        grouped(COUNTS, settings=saved_by_libreoffice["deleted"][0])


def test_a_renamed_group_is_read_back_unless_its_old_name_is_needed(sent, tmp_path):
    back = office.edited(sent, tmp_path / "back.xlsx", group_cells(sent, {1: ("best", 31, 30)}))
    report = grouped(COUNTS, settings=back)
    expected = grouped({"best": (31, 30)} | {name: COUNTS[name] for name in "bcd"}, **PRICES)
    ours, theirs = (first(each, "decision")[["rule", "contacts", "profit"]] for each in (report, expected))
    assert ours.equals(theirs) and "g is best" in ours.rule
    assert "1 group changed, and 0 added" in text_of(report, "counts_edited")

    (prospects := tmp_path / "list.csv").write_text("who,g\n1,a\n2,b\n")
    for option, path in (("contacts", prospects), ("previous", sent)):
        with pytest.raises(InputError, match=f"'a' is no longer there, and {option}= finds each group"):
            grouped(COUNTS, settings=back, **{option: path})


def test_a_sorted_workbook_serves_as_the_earlier_report(sent, saved_by_libreoffice):
    paths = (sent, saved_by_libreoffice["sorted"][0])
    as_sent, as_sorted = (
        grouped(COUNTS | {"b": (9, 70)}, previous=each).tables["previous_cutoff"] for each in paths
    )
    assert as_sorted.equals(as_sent) and as_sent.rows[0] == 130


def test_edited_counts_of_a_split_report(tmp_path):
    options = {"label": "responded", "group_by": "region", "split": "split", **PRICES}
    before = reportgen.build(EXAMPLES / "campaign.csv", **options)
    before.to_excel(sent := tmp_path / "sent.xlsx")
    grid = next(grids(openpyxl.load_workbook(sent)["Groups"]))
    cell = grid.sheet.cell(grid.header + 2, grid.column("Positives (test)")).coordinate
    back = office.edited(sent, tmp_path / "back.xlsx", {("Groups", cell): 3})
    expected = before.tables["groups"][["positives", "negatives", "positives_test", "negatives_test"]].copy()
    expected.loc[1, "positives_test"] = 3
    after = reportgen.build(EXAMPLES / "campaign.csv", **options, settings=back).tables["groups"]
    assert after[expected.columns].equals(expected)


@pytest.mark.parametrize(
    ("changes", "data", "options", "message"),
    [
        ({1: ("a", -1, 30)}, COUNTS, {}, "whole numbers of 0 or more"),
        ({1: ("a", "30", 31)}, COUNTS, {}, "whole numbers of 0 or more"),
        ({5: (None, 1, 2)}, COUNTS, {}, "lacks a name"),
        ({5: ("B", 1, 2)}, COUNTS, {}, "twice"),
        ({1: ("a", 1, 30)}, COUNTS | {"d": (9, 9)}, {}, "other data"),
        ({1: ("a", 1, 30)}, COUNTS, {"min_group": 5}, "--min-group needs the rows"),
    ],
)
def test_edited_counts_that_cannot_be_used_stop_the_run(changes, data, options, message, sent, tmp_path):
    back = office.edited(sent, tmp_path / "back.xlsx", group_cells(sent, changes))
    with pytest.raises(InputError) as caught:
        grouped(data, settings=back, **options)
    assert "'back.xlsx'" in caught.value.message and message in caught.value.message


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"chosen_depth": "20%"}, "'20%' as text"),
        ({"budget": "1000"}, "'1000' as text"),
        ({"budget": True}, "Type the number"),
        ({"chosen_depth": 4}, "needs a share"),
    ],
)
def test_what_the_sheet_refuses_is_refused(typed, message, sent, tmp_path):
    with pytest.raises(InputError, match=message):
        settings_from({"settings": office.edited(sent, tmp_path / "back.xlsx", **typed)})


def test_strict_open_xml_is_named(sent, tmp_path):
    usual, strict = b"schemas.openxmlformats.org/spreadsheetml/2006", b"purl.oclc.org/ooxml/spreadsheetml"
    with zipfile.ZipFile(sent) as original, zipfile.ZipFile(tmp_path / "strict.xlsx", "w") as copy:
        for name in original.namelist():
            copy.writestr(name, original.read(name).replace(usual, strict))
    with pytest.raises(InputError, match="saved as Strict Open XML"):
        settings_from({"settings": tmp_path / "strict.xlsx"})
