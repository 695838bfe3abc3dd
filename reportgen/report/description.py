"""Describes the whole report, in a form that no output can change."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from reportgen.formulas.cells import Placed
from reportgen.formulas.expression import Expr
from reportgen.report.blocks import DOCUMENTS, Block, Medium
from reportgen.report.records import Records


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
    """Something that must hold in the workbook. While it does not, a red line on each sheet gives the
    advice.
    """

    label: str
    holds: Expr
    advice: str = ""  # without one, the reader is told to undo their last change


@dataclass(frozen=True)
class Slide:
    """Its title is its conclusion. It has room for two charts, or a short table, or a few sentences."""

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
