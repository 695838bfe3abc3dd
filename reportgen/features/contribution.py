"""Defines what each feature adds to the report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from reportgen.core.ranking import Ranking
from reportgen.formulas.cells import Cell
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.functions import statistic
from reportgen.report.blocks import DOCUMENTS, Block, Chart, Figures, Records, Sentence
from reportgen.report.description import Check, Finding, Section

MOST_FINDINGS = 12  # on the summary; About has the rest


@dataclass(frozen=True)
class LiveFinding:
    finding: Finding
    while_true: Expr | None  # what must be unedited for it to hold
    is_verdict: bool = False  # a note that answers the reader's question, and so stands under the headline
    on_summary: bool = True  # False where the report says it in a better place
    about: Ranking | None = None
    is_quoted: bool = False  # by another warning, so that a list of warnings can leave it out


@dataclass(frozen=True)
class Contribution:
    sections: Sequence[Section] = ()
    records: Sequence[Records] = ()
    findings: Sequence[LiveFinding] = ()
    sentences: Sequence[Sentence] = ()  # for the summary
    background: Sequence[Block] = ()  # for the summary, after its charts
    qualifier: Expr | None = None  # why the headline cannot promise its pooled result; empty while it can
    charts: Sequence[Chart] = ()  # for the summary
    tiles: Sequence[Figures] = ()  # for the summary, after its charts
    checks: Sequence[Check] = ()  # for the workbook's red line
    named: Sequence[Cell] = ()  # results that no sheet shows, but that programs read by name
    definitions: Sequence[tuple[str, str]] = ()  # for About


def found(
    code: str, level: Literal["warning", "note"], text: str, ranking: Ranking, while_true: Expr | None = None
) -> LiveFinding:
    """Return a finding about one ranking, which is named where there are several."""
    return LiveFinding(
        Finding(code, level, f"{text} (For {ranking.model_name}.)" if "model" in ranking.keys else text),
        ranking.same_data if while_true is None else while_true,
        about=ranking,
    )


def finding_sentence(each: LiveFinding) -> Sentence:
    """Return a finding as a sentence. The terminal prints findings apart, with warnings on standard error."""
    finding = each.finding
    text = Constant(f"Warning: {finding.text}" if finding.level == "warning" else finding.text)
    live = text if each.while_true is None else statistic(text, each.while_true)
    return Sentence(live, "warning" if finding.level == "warning" else "body", media=DOCUMENTS | {"email"})
