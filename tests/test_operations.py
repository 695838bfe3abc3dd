"""Every operation has a name, and every back end spells every name."""

import re
from typing import get_args

import pytest

from reportgen.formulas.cells import Cell, Column
from reportgen.formulas.expression import Typed
from reportgen.formulas.functions import is_one_of, position_of
from reportgen.formulas.operations import Operation
from reportgen.outputs.excel.operations import SPELLINGS
from tests.support.programs import ROOT


def test_the_workbook_spells_every_operation():
    assert set(SPELLINGS) == set(get_args(Operation))


def test_the_page_spells_every_operation():
    table = (
        (ROOT / "templates" / "operations.js").read_text(encoding="utf-8").partition("const OPERATIONS")[2]
    )
    assert set(re.findall(r"^  (\w+):", table, re.MULTILINE)) == set(get_args(Operation))


def test_only_the_vocabulary_makes_a_call():
    makers = [
        path
        for path in (ROOT / "reportgen").rglob("*.py")
        if re.search(r"(?<!case )\bCall\(", path.read_text("utf-8"))
    ]
    assert {path.parent.name for path in makers} == {"formulas"}


@pytest.mark.parametrize(
    ("names", "typed", "place", "known"),
    [
        (["new", "old model"], " Old  MODEL ", 2, True),
        (["new", "old"], "o*", 1, False),
        (["new", "old"], "", 1, False),
        (["new", "a", "A"], "a", 2, True),
        (["new", "a", "A"], "A", 3, True),
    ],
)
def test_a_typed_name_is_found_among_the_choices(names, typed, place, known):
    choices, chosen = Column("Name", Typed(names)), Cell("Choice", Typed(typed))
    assert (position_of(choices, chosen).value, is_one_of(choices, chosen).value) == (place, known)
