"""Real sorts, inserted and deleted rows and pastes in LibreOffice, with the sheets' protection taken off."""

import re
from dataclasses import dataclass

import pytest
from openpyxl.utils import rows_from_range

from tests.excel.support import QUICK_TO_OPEN, by_hand, grids, is_input
from tests.support import office

pytestmark = pytest.mark.xdist_group("workbooks")
REPORTS = ("groups", "monitored", "compared")
REFERENCE = re.compile(r"(?:'[^']+'!|\w+!)?\$?\b[A-Z]{1,2}\$?\d+(?::\$?[A-Z]+\$?\d+)?")
NAMES = ["headline", "best_contacts", "best_profit", "gain_at_depth"]


@dataclass
class Slip:
    edit: list
    place: str  # what the workbook must name


def slips_in_tables(sheet, every):
    """On the workings, `every` so many tables is tried."""
    tables = [grid for grid in grids(sheet) if grid.last - grid.header > 2 and grid.typed("n")]
    for grid in tables[:: every if sheet.title == "Workings" else 1]:
        fixed = [cell for cell in grid.typed("n") if not is_input(cell)]
        middle, cell = (grid.header + grid.last + 1) // 2, fixed[len(fixed) // 2]
        values = [each.value for each in fixed if each.column == fixed[0].column]
        if len(set(values)) > 1:
            yield "sort", sheet.title, grid.cells, fixed[0].column - grid.columns[0], values[0] > values[-1]
        yield "insert", sheet.title, middle
        yield "delete", sheet.title, middle
        yield "paste", sheet.title, cell.coordinate, cell.value + 7
        if any(map(is_input, grid.typed("n"))):
            yield "insert", sheet.title, grid.last + 1
            yield "delete column", sheet.title, grid.columns[-1]
            yield "paste", sheet.title, grid.typed("f")[0].coordinate, 12345
            yield (
                "paste",
                sheet.title,
                sheet.cell(grid.header + 2, grid.column("Probability")).coordinate,
                0.99,
            )


def wrong_entries(sheet):
    for rule in sheet.data_validations.dataValidation:
        cell = str(rule.sqref).split(":")[0]
        wrong = ["lots"] if rule.type == "list" else ["1000", float(rule.formula1) - 1, 2e15]
        for value in wrong + [2.5] * (rule.type == "whole"):
            yield Slip([("paste", sheet.title, cell, value)], f"{sheet.title}!{cell}")


def slips_in(workbook, name):
    for sheet in workbook:
        yield from (
            Slip([edit], sheet.title) for edit in slips_in_tables(sheet, 1 if name == "groups" else 4)
        )
        yield from wrong_entries(sheet) if name == "groups" or sheet.title != "Decision" else ()
    rate, total = (office.place_of(workbook, each) for each in ("true_base_rate", "total_rows"))
    inputs = [cell.row for cell in workbook["Decision"][rate.column_letter] if is_input(cell)]
    yield Slip([("paste", "Decision", rate.coordinate, 4)], f"Decision!{rate.coordinate}")
    yield Slip([("delete", "Decision", rate.row)], "Decision")
    yield Slip([("sort", "Decision", f"A{inputs[0] - 1}:B{inputs[-1]}", 0, True)], "Decision")
    yield Slip([("delete", "Workings", total.row)], "Workings")


@pytest.fixture(scope="module")
def outcomes(workbooks, books):
    """By report: what it shows untouched, after each slip, and once the last is undone."""
    paths = {name: workbooks / f"{name}.xlsx" for name in REPORTS}
    slips = {name: list(slips_in(books(name), name)) for name in REPORTS}
    watched = {"names": NAMES, "sheets": ["Summary", "Decision", "Deciles"]}
    results = by_hand(
        {paths[name]: watched | {"edits": [[], *(slip.edit for slip in slips[name]), []]} for name in REPORTS}
    )
    return {name: (slips[name], results[paths[name]]) for name in REPORTS}


def numbers_on(rows):
    return [value for row in rows for value in row if isinstance(value, float)]


@pytest.mark.parametrize("name", REPORTS)
def test_after_a_slip_every_answer_names_the_place_and_the_remedy(name, outcomes):
    slips, (before, *after, undone) = outcomes[name]
    assert len(slips) > 20 and before["names"]["best_profit"] > 0
    for slip, shown in zip(slips, after, strict=True):
        headline, *others = shown["names"].values()
        assert slip.place in headline and any(word in headline for word in ("Undo", "Type", "Pick")), slip
        assert set(others) == {f"Undo the change to {slip.place}"}, slip
        assert [headline] == [row[0] for row in shown["sheets"]["Deciles"][1:2]]
        assert headline in (row[0] for row in shown["sheets"]["Summary"])
        assert numbers_on(shown["sheets"]["Summary"]) == [], slip
        assert numbers_on(row[1:] for row in shown["sheets"]["Deciles"]) == [], slip
        assert shown["errors"] == [], slip
    assert undone == before


def test_harmless_edits_leave_the_answer_standing(workbooks, books):
    path = workbooks / "compared.xlsx"
    workbook = books("compared")
    model, budget, profit = (
        office.place_of(workbook, each) for each in ("chosen_model", "budget", "best_profit")
    )
    edits = [
        [],
        [("insert", "Decision", budget.row)],
        [("paste", "Decision", budget.coordinate, " ")],
        [("paste", "Decision", profit.coordinate, 1)],
        [("paste", "Decision", model.coordinate, "old_model")],
        [("paste", "Decision", model.coordinate, "Old_model ")],
    ]
    before, *harmless, picked, other_case = by_hand(
        {path: {"names": NAMES, "sheets": ["Summary"], "edits": edits}}
    )[path]
    assert [shown["sheets"] for shown in harmless] == [before["sheets"]] * 3
    assert other_case == picked != before and picked["names"]["best_profit"] > 0


@pytest.mark.parametrize("name", QUICK_TO_OPEN)
def test_sheets_without_inputs_are_protected_but_can_be_read_and_resized(name, books):
    for sheet in books(name):
        protection, has_inputs = sheet.protection, any(is_input(cell) for row in sheet for cell in row)
        assert protection.sheet != has_inputs, sheet.title
        if protection.sheet:
            # In the file, True forbids.
            assert protection.sort and protection.insertRows and protection.deleteRows
            allowed = ("selectLockedCells", "formatColumns", "formatRows", "objects", "password")
            assert not any(getattr(protection, each) for each in allowed)


@pytest.mark.parametrize("name", QUICK_TO_OPEN)
def test_no_check_refers_to_a_cell_that_refers_to_the_checks(name, books):
    """Not even through ROWS, which some programs might count as a circle."""
    workbook = books(name)
    names = {name: each.value for name, each in workbook.defined_names.items()}
    seen, waiting = set(), [("Workings", names["intact"])]
    while waiting:
        own_sheet, reference = waiting.pop()
        sheet, _, cells = reference.replace("$", "").rpartition("!")
        if (place := (sheet.strip("'") or own_sheet, cells)) in seen:
            continue
        seen.add(place)
        for address in (address for row in rows_from_range(cells) for address in row):
            cell = workbook[place[0]][address]
            if cell.data_type == "f" and (place[0], address, "read") not in seen:
                seen.add((place[0], address, "read"))
                formula = re.sub(r'"[^"]*"', "", getattr(cell.value, "text", cell.value))
                assert "intact" not in formula, (place, address)
                waiting += [(place[0], each) for each in REFERENCE.findall(formula)]
                waiting += [(place[0], names[each]) for each in re.findall(r"\w+", formula) if each in names]
    assert len(seen) > 20


def test_text_in_a_count_leaves_no_error_value(workbooks, books, tmp_path):
    grid = next(grids(books("groups")["Groups"]))
    cell = grid.sheet.cell(grid.header + 1, grid.column("Positives")).coordinate
    pasted = office.edited(workbooks / "groups.xlsx", tmp_path / "pasted.xlsx", {("Groups", cell): "many"})
    values = office.values_of(*office.recalculated([pasted], tmp_path / "after"))
    assert "#ERROR" not in values.values() and f"Undo the change to Groups!{cell}" in values.values()
