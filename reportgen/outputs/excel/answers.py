"""Which cells are answers, and what each says in their place while a slip of the hand stands."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reportgen.formulas.cells import Cell, Column, Placed
from reportgen.formulas.expression import Constant, Expr, Typed, walk
from reportgen.formulas.formats import NOT_AVAILABLE, Format
from reportgen.outputs.excel.literals import text_literal
from reportgen.outputs.excel.terms import Spelt, without_errors
from reportgen.report.blocks import Block, Figures, Sentence, Table
from reportgen.report.description import Section

# Named cells. See `slips`.
INTACT, SLIP, SHORT_SLIP = "intact", "slip", "slip_in_short"
NOTHING, DASH = text_literal(""), text_literal(NOT_AVAILABLE)


def shown_by(block: Block) -> Sequence[Placed]:
    if isinstance(block, Figures):
        return block.cells
    return block.columns if isinstance(block, Table) else ()


def everything_in(sections: Sequence[Section]) -> list[Expr]:
    """Each expression after all that it is made from."""
    roots = [root for section in sections for block in section.blocks for root in block.expressions()]
    return walk(roots, set())


def inputs_of(section: Section) -> list[Placed]:
    return [each for block in section.blocks for each in shown_by(block) if each.entry is not None]


def has_typed_table(section: Section) -> bool:
    return any(isinstance(each, Column) for each in inputs_of(section))


def is_formula(content: Expr) -> bool:
    return not isinstance(content, Typed | Constant)


def unless_slipped(content: Expr, format: Format, instead: str) -> Expr:
    return Spelt(f"IF({INTACT},{{0}},{instead})", (without_errors(content, format),), content.value)


def with_results_as_copies(sections: Sequence[Section]) -> list[Section]:
    """A sheet with inputs is unprotected, so a figure that others build on is worked out elsewhere."""
    read = {id(operand) for each in everything_in(sections) for operand in each.operands}

    def copied(cell: Cell) -> Cell:
        return replace(cell, content=cell) if id(cell) in read and is_formula(cell.content) else cell

    def with_copies(block: Block) -> Block:
        return replace(block, cells=tuple(map(copied, block.cells))) if isinstance(block, Figures) else block

    return [
        replace(each, blocks=tuple(map(with_copies, each.blocks))) if inputs_of(each) else each
        for each in sections
    ]


def stand_ins(sections: Sequence[Section]) -> dict[Expr, str]:
    """For each answer, and each cell that is worked out from one, the formula to show after a slip.

    The long tables that the answers are read from keep their short formulas. Their sheets mask them.
    """
    tables = [
        column
        for section in sections
        if section.supporting or has_typed_table(section)
        for block in section.blocks
        if isinstance(block, Table)
        for column in block.columns
    ]
    steps = set(map(id, walk(tables, set())))
    answers: dict[Expr, str] = {
        placed: instead
        for section in sections
        for placed, instead in _answers(section)
        if id(placed) not in steps and is_formula(placed.content)
    }
    affected = set(map(id, answers))
    for each in everything_in(sections):
        if not affected.isdisjoint(map(id, each.operands)):
            affected.add(id(each))
            if isinstance(each, Placed):
                answers.setdefault(each, DASH)
    return answers


def _answers(section: Section) -> Iterator[tuple[Placed, str]]:
    for block in section.blocks:
        if isinstance(block, Sentence) and block.tone == "headline" and isinstance(block.text, Placed):
            yield block.text, SLIP
        for each in shown_by(block):
            yield each, SHORT_SLIP if isinstance(each, Cell) else DASH
