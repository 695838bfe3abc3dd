"""One set of column widths for blocks that stand under one another."""

from collections.abc import Sequence

from reportgen.frozen import frozen
from reportgen.outputs.excel.measuring import EVEN_WIDTH

GUTTER = 24  # between tables, and the narrowest that a column gets
STRETCH = 1.3  # how much wider than it needs a column may get for the sake of another block's text


@frozen
class Need:
    width: int
    may_span: bool = False  # text that can run over several columns, and so need not widen one


def shared_grid(rows: Sequence[Sequence[Need]]) -> tuple[list[int], list[list[range]]]:
    """The width of each column of the sheet, and for each need the columns that it takes."""
    widths: list[int] = []
    taken: list[list[range]] = [[] for _ in rows]
    while unfinished := [(row, spans) for row, spans in zip(rows, taken, strict=True) if row[len(spans) :]]:
        starts = [spans[-1].stop if spans else 0 for _, spans in unfinished]
        needs = [row[len(spans)] for row, spans in unfinished]
        missing = [need.width - sum(widths[start:]) for need, start in zip(needs, starts, strict=True)]
        firm = [need.width for need in needs if not need.may_span]
        allowed = max(firm) * STRETCH if firm else min(missing) * STRETCH
        widths.append(max(GUTTER, *(each for each in missing if each <= allowed)))
        for (_, spans), start, lacking in zip(unfinished, starts, missing, strict=True):
            if lacking <= widths[-1]:
                spans.append(range(start, len(widths)))
    return (_evened(widths) if len({tuple(row) for row in rows if len(row) > 2}) > 1 else widths), taken


def _evened(widths: list[int]) -> list[int]:
    """Under tables of different shapes, so that none shows the pattern of another's columns."""
    narrow = [width for width in widths[1:] if GUTTER < width <= EVEN_WIDTH]
    return widths[:1] + [max(narrow) if width in narrow else width for width in widths[1:]]
