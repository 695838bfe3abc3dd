"""This module builds the first sheet: the answer, the inputs beside it, and whether to trust it."""

from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.analysis.overview.how_read import reading_of
from reportgen.analysis.shared.contribution import MOST_FINDINGS, Contribution, LiveFinding, finding_sentence
from reportgen.formulas.cells import Cell
from reportgen.formulas.text import counted, plain
from reportgen.report.blocks import DOCUMENTS, EVERYWHERE, WORKBOOK, Block, Charts, Contents, Sentence, remark
from reportgen.report.description import Section
from reportgen.workings.study import Study

MOST_LEADING_SENTENCES = 3  # on the first screen, besides the answer and its rule


@dataclass(frozen=True)
class FirstScreen:
    """This is what the report says first, before any analysis adds to it."""

    title: str
    headline: Cell
    subject: str
    terms: Sequence[Block]  # the rule, and for outputs without input cells the prices and limits
    tiles: Sequence[Block]
    inputs: Sequence[Block]  # with the figures that stand beside them
    caveat: str


def _concerns(each: LiveFinding, study: Study) -> bool:
    """A mere note on a ranking that the report does not decide with would only distract."""
    return each.finding.level == "warning" or each.about in (None, study.lead)


def summary(
    study: Study, front: FirstScreen, parts: Sequence[Contribution], findings: Sequence[LiveFinding]
) -> Section:
    shown = [each for each in findings[:MOST_FINDINGS] if each.on_summary and _concerns(each, study)]
    urgent = [each for each in shown if each.finding.level == "warning" or each.is_verdict]
    sentences = [*(sentence for part in parts for sentence in part.sentences), *map(finding_sentence, urgent)]
    sentences.sort(key=lambda each: (not each.text.value, each.tone != "warning"))
    charts = tuple(chart for part in parts for chart in part.charts)
    more = len(findings) - MOST_FINDINGS
    blocks: list[Block] = [
        Sentence(front.headline, "headline", media=EVERYWHERE),
        *front.terms,
        *sentences[:MOST_LEADING_SENTENCES],
        *front.tiles,
        *front.inputs,
        Charts(charts, media=DOCUMENTS | {"email"}),
        *sentences[MOST_LEADING_SENTENCES:],
        *(block for part in parts for block in part.background),
        *(finding_sentence(each) for each in shown if each not in urgent),
        *(tiles for part in parts for tiles in part.tiles),
        *([remark(f"About lists {counted(more, 'more finding')}.")] if more > 0 else []),
        remark(front.caveat, EVERYWHERE),
        Contents(title="Contents", media=WORKBOOK),
    ]
    origin = study.source.origin
    guide = f"{counted(origin.rows_used, 'row')} from {plain(origin.name, 80)}. {reading_of(study)}"
    return Section("Summary", plain(study.settings.title or front.title), guide, tuple(blocks))
