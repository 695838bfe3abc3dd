"""Sheets for the cells and columns that formulas and charts need, but that no section shows."""

from collections.abc import Iterator, Sequence

from reportgen.formulas.cells import Cell, Column, Placed
from reportgen.formulas.expression import Expr, RowRange, walk
from reportgen.report.blocks import Block, Charts, Figures, Table
from reportgen.report.description import Section


def supporting_sections(sections: Sequence[Section]) -> Iterator[Section]:
    blocks = [block for section in sections for block in section.blocks_for("workbook")]
    shown = {id(each) for block in blocks for each in _shown_by(block)}
    drawn = [each for block in blocks if isinstance(block, Charts) for each in block.expressions()]
    plotted = {_topic_of(each) for each in drawn}
    topics: dict[str, list[Placed]] = {}
    for each in walk([root for block in blocks for root in block.expressions()], set()):
        if isinstance(each, Placed) and id(each) not in shown:
            topics.setdefault(each.topic, []).append(each)

    def blocks_of(for_charts: bool) -> tuple[Block, ...]:
        chosen = (topic for topic in topics if (topic in plotted) == for_charts)
        return tuple(block for topic in chosen for block in _blocks(topic, topics[topic]))

    guide = "The steps between the counts and the results. Nothing here needs editing."
    yield Section("Workings", "Workings", guide, blocks_of(for_charts=False))
    yield Section(
        "Chart data",
        "Chart data",
        "The points that the charts draw. Once an edit outdates a 95% band, it closes onto its curve.",
        blocks_of(for_charts=True),
    )


def _shown_by(block: Block) -> Sequence[Placed]:
    if isinstance(block, Figures):
        return block.cells
    return block.columns if isinstance(block, Table) else ()


def _topic_of(drawn: Expr) -> str | None:
    source = drawn.operands[0] if isinstance(drawn, RowRange) else drawn
    return source.topic if isinstance(source, Placed) else None


def _blocks(topic: str, placed: Sequence[Placed]) -> Iterator[Block]:
    if cells := tuple(each for each in placed if isinstance(each, Cell)):
        yield Figures(cells, title=topic)
    by_length: dict[int, list[Column]] = {}
    for each in placed:
        if isinstance(each, Column):
            by_length.setdefault(len(each), []).append(each)
    for columns in by_length.values():
        yield Table(tuple(columns), title="" if cells else topic)
