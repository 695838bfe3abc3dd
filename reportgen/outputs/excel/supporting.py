"""The order of the sheets, and the last one: what formulas and charts need, but no section shows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from reportgen.formulas.cells import Cell, Column, Placed
from reportgen.formulas.expression import Expr, Typed, walk
from reportgen.formulas.text import plain
from reportgen.outputs.excel.answers import everything_in, is_formula, shown_by
from reportgen.report.blocks import Block, Figures, Table
from reportgen.report.description import Section

WORKINGS = "Workings"
GUIDE = "The steps between the counts and the results, the points that the charts draw, and the checks."


def as_sheets(sections: Sequence[Section]) -> list[Section]:
    """Those to read come first, and each has a name that a tab can take."""
    sheets: list[Section] = []
    for section in sorted(sections, key=lambda each: each.supporting):
        if blocks := section.blocks_for("workbook"):
            name = _tab_name(section.name, {WORKINGS.casefold(), *(each.name.casefold() for each in sheets)})
            sheets.append(replace(section, name=name, blocks=tuple(map(_with_own_labels, blocks))))
    return sheets


def _tab_name(wanted: str, taken: set[str]) -> str:
    name = re.sub(r"[^\w ,.()-]", lambda _: "_", wanted)
    name = "".join(each if each <= "\uffff" else "_" for each in name)
    candidate, repeats = plain(name, 31).strip(), 1
    while candidate.casefold() in taken:
        repeats += 1
        candidate = f"{name[:26].strip()} {repeats}"
    return candidate


def _with_own_labels(block: Block) -> Block:
    """A first column that only repeats typed labels holds them itself, so that a sort shows in it."""
    if not isinstance(block, Table):
        return block
    first = block.columns[0]
    source = first.content
    if not isinstance(source, Column) or source.entry or is_formula(source.content) or first in block.totals:
        return block
    return replace(block, columns=(replace(first, content=Typed(first.value)), *block.columns[1:]))


def workings(sections: Sequence[Section], marked: Iterable[Expr]) -> Section:
    shown = {id(each) for section in sections for block in section.blocks for each in shown_by(block)}
    needed = everything_in(sections)
    needed += walk(list(marked), set(map(id, needed)))
    topics: dict[str, list[Placed]] = {}
    for each in needed:
        if isinstance(each, Placed) and id(each) not in shown:
            topics.setdefault(each.topic or "Results shown on other sheets", []).append(each)
    blocks = [block for topic, placed in topics.items() for block in _blocks(topic, placed)]
    blocks.sort(key=lambda block: isinstance(block, Table))
    return Section(WORKINGS, WORKINGS, GUIDE, tuple(blocks), supporting=True)


def _blocks(topic: str, placed: Sequence[Placed]) -> Iterator[Block]:
    if cells := tuple(each for each in placed if isinstance(each, Cell)):
        yield Figures(cells, title=topic)
    by_length: dict[int, list[Column]] = {}
    for each in placed:
        if isinstance(each, Column):
            by_length.setdefault(len(each), []).append(each)
    for columns in by_length.values():
        yield Table(tuple(columns), title=topic)
