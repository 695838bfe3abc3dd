"""Defines the frozen description of a whole report, which every output draws."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from reportgen.formulas.cells import Placed
from reportgen.formulas.expression import Call, Constant, Expr
from reportgen.formulas.functions import all_of, when
from reportgen.report.blocks import DOCUMENTS, Block, Chart, Charts, Medium, Records, Sentence


@dataclass(frozen=True)
class Finding:
    """Something the reader should know. The `code` is stable, so programs can rely on it."""

    code: str
    level: Literal["warning", "note"]
    text: str


@dataclass(frozen=True)
class Section:
    """A sheet of the workbook, and a section of the page."""

    name: str  # short, for a tab or a link
    title: str
    guide: str  # one line on how to read it
    blocks: tuple[Block, ...]
    folded: bool = False  # on the page: detail, shown on request
    # On the page, sections of one family become one section, with a picker: (its name, this member's).
    family: tuple[str, str] | None = None
    supporting: bool = False  # in the workbook: after the sheets to read, marked, and printed only in part
    sheet: str | None = None  # in the workbook: the other section whose sheet it shares

    def blocks_for(self, medium: Medium) -> tuple[Block, ...]:
        can_be_edited = medium in DOCUMENTS
        return tuple(
            each for each in self.blocks if medium in each.media and (can_be_edited or each.is_shown)
        )


@dataclass(frozen=True)
class Check:
    """Something that must hold in the workbook. If it fails, a red line on each sheet gives the advice."""

    label: str
    holds: Expr
    advice: str = ""  # without one, the reader is told to undo their last change


@dataclass(frozen=True)
class Slide:
    """A slide has its conclusion as its title. It has room for two charts, a short table or a little text."""

    conclusion: str
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Logo:
    content: bytes
    subtype: Literal["png", "jpeg"]


@dataclass(frozen=True)
class Branding:
    accent: str
    logo: Logo | None = None
    templates: Path | None = None


@dataclass(frozen=True)
class Description:
    """The first section is the summary; its title is the report's."""

    headline: str
    subject: str  # the decision in a few words
    sections: tuple[Section, ...]
    findings: tuple[Finding, ...]
    warnings: tuple[str, ...]  # the texts of those that warn, without any that another quotes
    records: tuple[Records, ...]
    input: Mapping[str, Any]
    branding: Branding
    made: datetime
    users_words: tuple[str, ...] = ()  # names and titles from the options, whose digits are no figures
    marks: Mapping[str, Placed] = field(default_factory=dict)  # named in the workbook, for a later run
    checks: tuple[Check, ...] = ()
    slides: tuple[Slide, ...] = ()  # only where they were asked for

    @property
    def title(self) -> str:
        return self.sections[0].title


def charts_by_name(description: Description) -> dict[str, Chart]:
    """Return the page's charts, in order, each named after its title: "Decile lift" is `decile_lift`.

    A title that ends with the usual term in brackets, as in "Positives reached (gain)", gives that term.
    A title such as "KS: new_model" is cut at the colon if it is on the summary, or the only one of its kind.
    A name that is taken gets its section's name in front, and then a number at the end.
    """
    found = [
        (section, re.sub(r"^.*\((gain|lift)\)", r"\1", chart.title), chart)
        for section in description.sections
        for block in section.blocks_for("page")
        if isinstance(block, Charts) and block.is_shown
        for chart in block.charts
    ]
    kinds = Counter(title.partition(":")[0] for _, title, _ in found)
    named: dict[str, Chart] = {}
    for section, title, chart in found:
        kind = title.partition(":")[0]
        name = _as_name(kind if kinds[kind] == 1 or section is description.sections[0] else title)
        if name in named:
            name = f"{_as_name(section.name)}_{name}"
        numbered = (f"{name}_{number}" for number in range(2, len(found) + 2))
        named[next(each for each in (name, *numbered) if each not in named)] = chart
    return named


def _as_name(title: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", title.lower()))


# Statistics are shown as they were run. Once an input has changed, this line says so.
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
    """Yield the blocks with their lines. Sentences that follow a block share its line."""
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
