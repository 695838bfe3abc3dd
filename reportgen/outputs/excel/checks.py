"""Makes the checks behind the red line.

The red line is a message in the second row of every sheet. It is empty until a reader deletes a row, moves a
cell or pastes a bad input.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.formulas.cells import Cell, CellGroup, Column, Entry, Placed
from reportgen.formulas.expression import Constant, Expr, Stack, Typed, Whole
from reportgen.formulas.formats import TEXT, WHOLE
from reportgen.formulas.functions import position_of
from reportgen.options.stored_names import PROBLEM
from reportgen.outputs.excel.sheets import WORKINGS, content_of, everything_in, key_of, shown_by
from reportgen.outputs.excel.spelling import FormulaText
from reportgen.report.blocks import Block, Figures, Table
from reportgen.report.description import Check, Section

INTACT = "intact"
INPUTS_AREA = "input_area"
UNDO = "Undo that (Ctrl+Z), or rerun the report."
ROOM_FOR_NAMES = 72  # characters, in a formula that counts the inputs
_CELL_GROUP = CellGroup("For the checks")


def rows_name(sheet_number: int) -> str:
    """Name the empty range beside a sheet's rows. It shrinks when one of them is deleted."""
    return f"rows_of_sheet_{sheet_number + 1}"


def watched_rows(section: Section) -> int:
    """Return a number of rows that covers the sheet, with room for the parts of long sentences."""
    sizes = (len(block) if isinstance(block, Table) else len(shown_by(block)) for block in section.blocks)
    return 1000 * (2 + sum(size + 4 for size in sizes) // 1000)


def input_checks(sections: Sequence[Section]) -> Iterator[Check]:
    """Yield a check for each input, because pasting skips a cell's own validation."""
    for section in sections:
        entered = [each for block in section.blocks for each in shown_by(block) if each.entry is not None]
        for each in entered:
            assert each.entry is not None
            advice = (
                f"“{each.label}” on {section.name} holds something that cannot be used. {each.entry.advice}"
            )
            yield from (
                Check(f"“{each.label}” {claim}", holds, advice)
                for claim, holds in _is_valid(each, each.entry)
            )
        groups: dict[str, list[Placed]] = {}
        for each in entered:
            groups.setdefault(each.entry.group if each.entry else "", []).append(each)
        for group, cells in groups.items():
            if group and len(cells) > 1:
                names = " and ".join(f"“{each.label}”" for each in cells)
                advice = f"Only one {group} can be used, but {names} are both filled. Empty one of them."
                yield Check(f"At most one {group} is given", _count(cells) <= 1, advice)
    # The list of models counts too, because a model with a name such as 1 is picked as a number.
    if inputs := main_inputs(sections):
        filled = _count(inputs)
        if len(",".join(each.name or each.label for each in inputs)) > ROOM_FOR_NAMES:
            parts = (_count(inputs[at : at + 4]) for at in range(0, len(inputs), 4))
            filled = sum(
                (_CELL_GROUP.cell("Inputs that are filled", each, WHOLE) for each in parts), Constant(0)
            )
        holds = FormulaText(f"{{0}}=COUNT({INPUTS_AREA})", (filled,), True)
        yield Check(
            "The inputs are in their own cells", holds, f"An input on {sections[0].name} was moved. {UNDO}"
        )


def main_inputs(sections: Sequence[Section]) -> list[Cell]:
    """Return the input cells that stand beside the answer."""
    blocks = (block for block in sections[0].blocks if isinstance(block, Figures))
    return [cell for block in blocks for cell in block.cells if cell.entry is not None]


def _count(cells: Sequence[Placed]) -> Expr:
    template = "COUNT(" + ",".join(f"{{{at}}}" for at in range(len(cells))) + ")"
    numbers = [each.value for each in cells if not isinstance(each.value, str)]
    return FormulaText(template, cells, int(np.isfinite(numbers).sum()))


def _is_valid(placed: Placed, entry: Entry) -> Iterator[tuple[str, Expr]]:
    if entry.choices is not None:
        yield "is one of its choices", position_of(entry.choices, placed) > 0
    elif placed.format.is_text:
        return
    elif isinstance(placed, Column):
        least = "" if entry.least < 0 else ",MIN({0})>=0"
        yield (
            "holds only numbers",
            FormulaText(f"AND(COUNT({{0}})=COUNTA({{0}}){least})", (Whole(placed),), True),
        )
        if entry.whole and np.all(placed.value % 1 == 0):
            yield (
                "holds whole numbers",
                FormulaText("SUMPRODUCT(--({0}<>INT({0})))=0", (Whole(placed),), True),
            )
    else:
        # Text counts as more than any number. A cell that holds only spaces counts as empty.
        low = "{0}>0" if 0 < entry.least < 1e-6 else "{0}>={1}"
        high = "{0}<1" if 1 - 1e-6 < entry.most < 1 else "{0}<={2}"
        template = f'OR(TRIM({{0}})="",AND({low},{high}))'
        if entry.whole:
            template = f'OR(TRIM({{0}})="",AND({low},{high},MOD(N({{0}}),1)=0))'
        bounds = np.fmin(placed.value, entry.least), np.fmax(placed.value, entry.most)
        yield (
            "is empty, or a number that can be used",
            FormulaText(template, (placed, *map(float, bounds)), True),
        )


def structure_checks(sections: Sequence[Section]) -> Iterator[Check]:
    """Check that each sheet which formulas read still has all its rows and its fixed numbers."""
    read = {id(operand) for each in everything_in(sections) for operand in each.operands}
    for number, section in enumerate(sections):
        if (
            number
            and section.name != WORKINGS
            and not any(id(each) in read for block in section.blocks for each in shown_by(block))
        ):
            continue
        holds = FormulaText(f"ROWS({rows_name(number)})>={watched_rows(section)}", (), True)
        yield Check(f"{section.name} has all its rows", holds, f"A row on {section.name} was deleted. {UNDO}")
        for table in (block for block in section.blocks if isinstance(block, Table)):
            key = key_of(table)
            for column in table.columns:
                is_fixed = isinstance(content_of(column), Typed) and not (
                    column.entry or column.format.is_text
                )
                if (
                    is_fixed
                    and (id(column) in read or column is key)
                    and len(table) > 1
                    and not (column is key and section.name == WORKINGS)
                ):
                    advice = f"Numbers under “{column.label}” on {section.name} were changed or moved. {UNDO}"
                    label = f"“{column.label}” on {section.name} is unchanged"
                    yield Check(label, _checksum(column, key), advice)


def _checksum(column: Column, key: Column | None) -> Expr:
    """Test a column's sum. Each value is multiplied by its row's number, so a swap is caught too."""
    terms = np.nan_to_num(column.value * (1 if key is None else key.value))
    slack = float(f"{max(np.abs(terms).sum() * 1e-12, 1e-300):.0e}")
    factors = [Whole(column)] if key is None else [Whole(column), Whole(key)]
    total = FormulaText("SUM({0})" if key is None else "SUMPRODUCT({0},{1})", factors, float(terms.sum()))
    return FormulaText("ABS({0})<={1}", (total - total.value, slack), True)


def check_blocks(checks: Sequence[Check]) -> tuple[Block, ...]:
    """Return the table of checks, and the cells that find the first one that fails."""
    labels = Column("Check", Typed([each.label for each in checks]), TEXT)
    holds = Column("Holds", Stack([each.holds for each in checks]), TEXT, name="check_holds")
    undo = "Undo your last change (Ctrl+Z)."
    texts = [each.advice or f"The check “{each.label}” no longer holds. {undo}" for each in checks]
    advice = Column("What the red line says if it fails", Typed(texts), TEXT, name="check_advice")
    # A check that shows an error has failed too.
    failed = FormulaText(
        "INDEX({0},MATCH(FALSE,IFERROR({1},FALSE),0))", (Whole(advice), Whole(holds)), "", is_array=True
    )
    all_hold = FormulaText("COUNTIF({0},TRUE)=ROWS({0})", (Whole(holds),), True)
    intact = Cell("All checks hold", all_hold, TEXT, name=INTACT)
    first = Cell(
        "The first that fails", FormulaText('IF({0},"",{1})', (intact, failed), ""), TEXT, name=PROBLEM
    )
    return Figures((intact, first), title="Live checks"), Table((labels, holds, advice))


RED_LINE = FormulaText(f'IFERROR({PROBLEM},"A row with the checks was deleted. {UNDO}")', (), "")
