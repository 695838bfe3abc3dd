"""Statistics are shown as they were run. This module adds the line that says so once an input has changed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from reportgen.formulas.expression import Call, Constant, Expr
from reportgen.formulas.functions import all_of, when
from reportgen.report.blocks import DOCUMENTS, Block, Charts, Sentence
from reportgen.report.description import Section

OUT_OF_DATE = "The statistics above were worked out before your change. Rerun the report to update them."


def with_notes_on_statistics(sections: Sequence[Section]) -> tuple[Section, ...]:
    """Follow each block of statistics with a line that stays empty until an edit outdates the block."""
    finder = _ConditionFinder()
    return tuple(replace(each, blocks=tuple(_with_notes(each.blocks, finder))) for each in sections)


class _ConditionFinder:
    def __init__(self) -> None:
        self._found: dict[Expr, tuple[Expr, ...]] = {}

    def of_all(self, expressions: Iterable[Expr]) -> tuple[Expr, ...]:
        return tuple(dict.fromkeys(condition for each in expressions for condition in self._of(each)))

    def _of(self, expr: Expr) -> tuple[Expr, ...]:
        """Return the conditions under which the statistics in an expression are current."""
        if expr not in self._found:
            found = expr.conditions if isinstance(expr, Constant) else self.of_all(expr.operands)
            if found and isinstance(expr, Call) and expr.operation == "when":
                # A sentence that tests a condition itself drops its statistic, and so needs no line.
                tested = (expr.operands[0], *expr.operands[0].operands)
                found = tuple(each for each in found if not any(each is one for one in tested))
            self._found[expr] = found
        return self._found[expr]


def _with_notes(blocks: Sequence[Block], finder: _ConditionFinder) -> Iterator[Block]:
    """Sentences that follow a block share its line."""
    conditions: tuple[Expr, ...] = ()
    media = DOCUMENTS - DOCUMENTS
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        yield block
        if block.media & DOCUMENTS and (own := finder.of_all(_shown_in(block))):
            conditions, media = (*conditions, *own), media | (block.media & DOCUMENTS)
        runs_on = isinstance(following, Sentence) and not following.title
        if conditions and not runs_on and not getattr(following, "beside", False):
            yield Sentence(when(all_of(*conditions), "", OUT_OF_DATE), "warning", media=media)
            conditions, media = (), DOCUMENTS - DOCUMENTS


def _shown_in(block: Block) -> Iterable[Expr]:
    if isinstance(block, Charts):
        series = [each for chart in block.charts for each in chart.series]
        margins = (margin for each in series if each.interval for margin in each.interval.margins)
        return (*(each.y for each in series), *margins)
    return block.expressions()
