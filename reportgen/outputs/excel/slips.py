"""Checks that nothing was sorted, inserted, deleted or pasted wrongly, and the sentence that says so.

No check reads the value of an answer, since every answer reads the checks.
"""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.formulas.cells import Cell, Column, Entry, Placed
from reportgen.formulas.expression import Constant, Expr, RowRange, Stack, Whole
from reportgen.formulas.formats import TEXT, WHOLE
from reportgen.formulas.functions import is_about, is_one_of
from reportgen.options.named_cells import INPUT_SLIP
from reportgen.outputs.excel.addresses import rows_of
from reportgen.outputs.excel.answers import INTACT, SHORT_SLIP, SLIP, inputs_of, is_formula, shown_by
from reportgen.outputs.excel.literals import text_literal
from reportgen.outputs.excel.numerals import has_figures
from reportgen.outputs.excel.terms import Area, ColumnName, Spelt, without_errors
from reportgen.report.blocks import Block, Figures, Table
from reportgen.report.description import Section

CHANGED = (
    "Cells on {sheet} were sorted, added, deleted or pasted over. Undo that (Ctrl+Z), or rerun the report."
)
LONGEST_RETRACED = 2000  # rows; to work out a longer table twice would keep the reader waiting
LONGEST_COMPARED = 1500  # characters; of a longer column of text, only the lengths are compared
TESTS_IN_A_CELL = 4
LABELS_IN_A_TEST = 20


@dataclass(frozen=True)
class Check:
    place: Expr
    holds: Expr
    sentence: Expr


def slip_checks(sections: Sequence[Section], answers: Container[Expr], read: Container[int]) -> list[Block]:
    """The blocks that end the workings. `read` has the id of everything that a formula refers to."""
    with_inputs = [each for each in sections if inputs_of(each)]
    retraced = [
        (section, _retraced(block, columns))
        for section in with_inputs
        for block in section.blocks
        if isinstance(block, Table) and len(block) <= LONGEST_RETRACED
        if (columns := [each for each in block.columns if _can_be_retraced(each, answers)])
    ]
    # A deleted row moves the inputs, so it is told first.
    of_inputs = [check for section in with_inputs for check in _unchanged(section, read)]
    of_inputs += [
        _allowed(each, each.entry) for sheet in with_inputs for each in inputs_of(sheet) if each.entry
    ]
    checks = [
        *of_inputs,
        *(check for each in sections if not inputs_of(each) for check in _unchanged(each, read)),
        *(_changed(section, Spelt("SUM({0})=0", (Whole(column),), True)) for section, column in retraced),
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
        *(Table((column,), title=f"{section.name}, worked out again") for section, column in retraced),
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
        for test in _tests(block)
    ]
    for start in range(0, len(tests), TESTS_IN_A_CELL):
        some = tests[start : start + TESTS_IN_A_CELL]
        yield _changed(section, _joined(some, ",", "AND({})"))


def _tests(block: Block) -> Iterator[Expr]:
    shown = shown_by(block)
    if isinstance(block, Table):
        # With the header and the row below, so that a row added at either end counts too.
        area = Area(shown[0], shown[-1], margin=1)
        yield Spelt("ROWS({0})={1},COLUMNS({0})>={2}", (area, len(block) + 2, len(shown)), True)
    elif isinstance(block, Figures) and not block.tiles:
        labelled = [each for each in shown if not has_figures(each.label)]
        for start in range(0, len(labelled), LABELS_IN_A_TEST):
            some = labelled[start : start + LABELS_IN_A_TEST]
            yield _same_text([Area(each, each, shift=-1) for each in some], [each.label for each in some])
    may_be_renamed = any(each.entry and isinstance(each, Column) for each in shown)
    for placed in shown:
        values = typed_values(placed)
        if values is not None and not (placed.format.is_text and may_be_renamed):
            yield from _same_values(placed, values)
        elif isinstance(placed.content, Stack):
            yield from _same_constants(placed)


def _same_constants(column: Placed) -> Iterator[Expr]:
    """The first and last number in a column that has formulas too."""
    rows = [
        row
        for row, each in enumerate(column.content.operands)
        if not is_formula(each) and isinstance(each.value, int | float) and np.isfinite(each.value)
    ]
    for row in dict.fromkeys(rows[:1] + rows[-1:]):
        yield is_about(RowRange(column, row), float(column.value[row]))


def typed_values(placed: Placed) -> np.ndarray | None:
    """What a cell or column holds for good, if it is no input and no formula."""
    is_typed = placed.entry is None and not is_formula(placed.content)
    return np.atleast_1d(placed.value) if is_typed else None


def _same_values(placed: Placed, values: np.ndarray) -> Iterator[Expr]:
    """Irrational weights make a sum that changes when values trade places."""
    weights = np.sqrt(np.arange(len(values)) + 1.314)
    spelt_weights = "SQRT(ROW({0})-ROW({1})+1.314)"
    cells = Whole(placed), RowRange(placed, 0) if isinstance(placed, Column) else placed
    if values.dtype.kind in "OU":
        texts = values.tolist()
        if not all(isinstance(each, str) for each in texts):
            return
        lengths = np.array(list(map(len, texts)))
        if len(texts) <= 2 * LABELS_IN_A_TEST and lengths.sum() <= LONGEST_COMPARED:
            rows = [RowRange(placed, row) for row in range(len(texts))] if rows_of(placed) > 1 else [cells[0]]
            yield _same_text(rows, texts)
        elif max("".join(texts), default="") <= "\uffff":  # programs disagree on the length of an emoji
            yield _sums_to(f"LEN({{0}}),{spelt_weights}", cells, lengths * weights)
    elif values.dtype.kind != "b" and np.abs(values[np.isfinite(values)]).max(initial=0) < 1e290:
        is_number = np.isfinite(values)
        yield Spelt("COUNT({0})={1}", (cells[0], int(is_number.sum())), True)
        if is_number.any():
            yield _sums_to(f"{{0}},{spelt_weights}", cells, (values * weights)[is_number])


def _sums_to(factors: str, cells: Sequence[Expr], products: np.ndarray) -> Expr:
    slack = float(f"{max(np.abs(products).sum() * 1e-12, 1e-300):.0e}")
    template = f"ABS(SUMPRODUCT({factors})-({{2}}))<={{3}}"
    return Spelt(template, (*cells, float(products.sum()), slack), True, is_array=True)


def _same_text(cells: Sequence[Expr], texts: Sequence[str]) -> Expr:
    # The text goes in the template, out of reach of the reader's locale, and twice formatted.
    wanted = text_literal("".join(texts)).replace("{", "{{{{").replace("}", "}}}}")
    return Spelt(f"EXACT({{0}},{wanted})", (_joined(cells, "&"),), True)


def _joined(parts: Sequence[Expr], between: str, template: str = "{}") -> Expr:
    return Spelt(template.format(between.join(f"{{{at}}}" for at in range(len(parts)))), parts, True)


def _can_be_retraced(column: Column, answers: Container[Expr]) -> bool:
    return column not in answers and is_formula(column.content) and not isinstance(column.content, Stack)


def _retraced(table: Table, columns: Sequence[Column]) -> Column:
    """Finds a value pasted over a formula, by working out each row again."""
    same_number = "IFERROR(ABS({0}-({1}))<=1E-9*(1+ABS({0})),NOT(OR(ISNUMBER({0}),ISNUMBER({1}))))"
    same = [
        Spelt(
            '{0}&""=({1})&""' if each.format.is_text else same_number,
            (each, without_errors(each.content, each.format) if each.format.is_text else each.content),
            True,
        )
        for each in columns
    ]
    differs = Spelt("IFERROR(IF({0},0,1),1)", (_joined(same, ",", "AND({})"),), np.zeros(len(table)))
    return Column("Rows that differ", differs, WHOLE)
