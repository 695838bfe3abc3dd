"""Every operation has a name, and every back end spells every name."""

import re
from typing import get_args

import pytest

from reportgen.formulas.cells import Cell, Column
from reportgen.formulas.expression import Operation, Typed
from reportgen.formulas.functions import position_of
from reportgen.outputs.excel.spelling import SPELLINGS
from tests.support.programs import ROOT


def test_the_workbook_spells_every_operation():
    assert set(SPELLINGS) == set(get_args(Operation))


def test_the_page_spells_every_operation():
    table = (
        (ROOT / "templates" / "operations.js").read_text(encoding="utf-8").partition("const OPERATIONS")[2]
    )
    assert set(re.findall(r"^  (\w+):", table, re.MULTILINE)) == set(get_args(Operation))


def test_no_analysis_makes_a_call_of_its_own():
    """The workbook rebuilds calls only to guard and shorten them."""
    makers = [
        path
        for path in (ROOT / "reportgen").rglob("*.py")
        if re.search(r"(?<!case )\bCall\(", path.read_text("utf-8"))
    ]
    assert {path.parent.name for path in makers} == {"formulas", "excel"}


@pytest.mark.parametrize(
    ("names", "typed", "place"),
    [
        (["new", "old model"], " Old  MODEL ", 2),
        (["new", "old"], "o*", 0),
        (["new", "old"], "", 0),
        (["new", "a", "A"], "a", 2),
        (["new", "a", "A"], "A", 3),
    ],
)
def test_a_typed_name_is_found_among_the_choices(names, typed, place):
    choices, chosen = Column("Name", Typed(names)), Cell("Choice", Typed(typed))
    assert position_of(choices, chosen).value == place
