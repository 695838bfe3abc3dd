"""Checks that nothing was sorted, inserted, deleted or pasted wrongly, and the sentence that says so.

No check refers to an answer, since every answer refers to the checks.
"""

from collections.abc import Container, Iterator, Sequence

import numpy as np

from reportgen.formulas.cells import Cell, Column, Entry, Placed
from reportgen.formulas.expression import Constant, Expr, RowRange, Stack, Whole
from reportgen.formulas.formats import TEXT, WHOLE
from reportgen.formulas.functions import is_one_of
from reportgen.frozen import frozen
from reportgen.options.named_cells import INPUT_SLIP
from reportgen.outputs.excel.answers import INTACT, SHORT_SLIP, SLIP, inputs_of, shown_by
from reportgen.outputs.excel.tampering import retraced, typed_values, unchanged
from reportgen.outputs.excel.terms import ColumnName, Spelt, all_in_few_cells
from reportgen.report.blocks import Block, Figures, Table
from reportgen.report.description import Section

CHANGED = (
    "Cells on {sheet} were sorted, added, deleted or pasted over. Undo that (Ctrl+Z), or rerun the report."
)


@frozen
class Check:
    place: Expr
    holds: Expr
    sentence: Expr


def slip_checks(sections: Sequence[Section], answers: Container[Expr], read: Container[int]) -> list[Block]:
    """The blocks that end the workings. `read` has the id of everything that a formula refers to."""
    with_inputs = [each for each in sections if inputs_of(each)]
    twice = [
        (section, columns)
        for section in with_inputs
        for block in section.blocks
        if isinstance(block, Table) and (columns := retraced(block, answers))
    ]
    # A deleted row moves the inputs, so it is told first.
    of_inputs = [check for section in with_inputs for check in _unchanged(section, read)]
    of_inputs += [
        _allowed(each, each.entry) for sheet in with_inputs for each in inputs_of(sheet) if each.entry
    ]
    checks = [
        *of_inputs,
        *(check for each in sections if not inputs_of(each) for check in _unchanged(each, read)),
        *(
            _changed(section, Spelt("SUM({0})=0", (Whole(column),), True))
            for section, columns in twice
            for column in columns
        ),
    ]
    slipped = Column(
        "Slips", Stack([Spelt("IFERROR(IF({0},0,1),1)", (each.holds,), 0) for each in checks]), WHOLE
    )

    def if_slipped(label: str, texts: Sequence[Expr]) -> Column:
        rows = (
            Spelt('IF({0}=0,"",{1})', (RowRange(slipped, row), text), "") for row, text in enumerate(texts)
        )
        return Column(label, Stack(list(rows)), TEXT)

    places = if_slipped("Where", [each.place for each in checks])
    sentences = if_slipped("What to do", [each.sentence for each in checks])

    def first(texts: Column, among: Expr, words: str = "") -> Expr:
        return Spelt(f'IFERROR({words}INDEX({{0}},MATCH(1,{{1}},0)),"")', (Whole(texts), Whole(among)), "")

    verdict = (
        Cell("Nothing slipped", Spelt("SUM({0})=0", (Whole(slipped),), True), TEXT, name=INTACT),
        Cell("The first slip", first(sentences, slipped), TEXT, name=SLIP),
        Cell("In short", first(places, slipped, '"Undo the change to "&'), TEXT, name=SHORT_SLIP),
        Cell(
            "The first slip among the inputs",
            first(sentences, RowRange(slipped, slice(0, len(of_inputs)))),
            TEXT,
            name=INPUT_SLIP,
        ),
    )
    return [
        *(Table(columns, title=f"{section.name}, worked out again") for section, columns in twice),
        Table((slipped, places, sentences), title="Checks for slips of the hand"),
        Figures(verdict),
    ]


def _allowed(placed: Placed, entry: Entry) -> Check:
    """Pasting skips a cell's validation."""
    if entry.choices is not None:
        is_wrong = Spelt("NOT({0})", (is_one_of(entry.choices, placed),), False)
    elif placed.format.is_text:
        is_wrong = Spelt("LEN({0})<0", (Whole(placed),), False)  # only an error value fails
    else:
        given = np.atleast_1d(placed.value)[np.isfinite(np.atleast_1d(placed.value))]
        bounds = given.min(initial=entry.least), given.max(initial=entry.most)
        fraction = "{0}<>INT({0})" if entry.whole and np.all(given % 1 == 0) else "FALSE"
        # Text counts as more than any number. A lone input that holds only spaces is read as empty.
        typed = "{0}" if isinstance(placed, Column) else "TRIM({0})"
        template = f'IF({typed}="",FALSE,IF(({{0}}<{{1}})+({{0}}>{{2}})>0,TRUE,{fraction}))'
        is_wrong = Spelt(template, (Whole(placed), *bounds), False)
    row = Spelt("MAX(IF(IFERROR({0},TRUE),ROW({1}),0))", (is_wrong, Whole(placed)), 0, is_array=True)
    place = Spelt("{0}&{1}", (ColumnName(placed), row), "")
    words = f" ({placed.label}) holds something that cannot be used. {entry.advice}"
    return Check(place, Spelt("{0}=0", (row,), True), Spelt("{0}&{1}", (place, words), ""))


def _changed(section: Section, holds: Expr) -> Check:
    return Check(Constant(section.name), holds, Constant(CHANGED.format(sheet=section.name)))


def _unchanged(section: Section, read: Container[int]) -> Iterator[Check]:
    tests = [
        test
        for block in section.blocks
        if any(id(each) in read or typed_values(each) is not None for each in shown_by(block))
        for test in unchanged(block)
    ]
    return (_changed(section, some) for some in all_in_few_cells(tests))
