"""The first sheet: the answer, and whether to trust it."""

from collections.abc import Sequence

from reportgen.analysis.overview.how_read import reading_of
from reportgen.analysis.shared.contribution import MOST_FINDINGS, Contribution, LiveFinding, finding_sentence
from reportgen.formulas.cells import Cell
from reportgen.formulas.text import counted, plain
from reportgen.frozen import frozen
from reportgen.report.blocks import DOCUMENTS, EVERYWHERE, WORKBOOK, Block, Charts, Contents, Sentence, remark
from reportgen.report.description import Section
from reportgen.workings.study import Study


@frozen
class Front:
    """What the report says first, before any analysis adds to it."""

    title: str
    headline: Cell
    subject: str
    terms: Sequence[Block]  # what the headline rests on
    tiles: Sequence[Block]
    caveat: str


def _concerns(each: LiveFinding, study: Study) -> bool:
    """A mere note on a ranking that the report does not decide with would only distract."""
    return each.finding.level == "warning" or each.about in (None, study.lead)


def summary(
    study: Study, front: Front, parts: Sequence[Contribution], findings: Sequence[LiveFinding]
) -> Section:
    shown = [each for each in findings[:MOST_FINDINGS] if each.on_summary and _concerns(each, study)]
    first = [each for each in shown if each.finding.level == "warning" or each.is_verdict]
    more = len(findings) - MOST_FINDINGS
    blocks: list[Block] = [
        Sentence(front.headline, "headline", media=EVERYWHERE),
        *front.terms,
        *(sentence for part in parts for sentence in part.sentences),
        *map(finding_sentence, first),
        *front.tiles,
        *(sentence for part in parts for sentence in part.background),
        Charts(tuple(chart for part in parts for chart in part.charts), media=DOCUMENTS | {"email"}),
        *(tiles for part in parts for tiles in part.tiles),
        *(finding_sentence(each) for each in shown if each not in first),
        *([remark(f"{counted(more, 'more finding')} on About.")] if more > 0 else []),
        remark(front.caveat, EVERYWHERE),
        Contents(title="Contents", media=WORKBOOK),
    ]
    origin = study.source.origin
    guide = f"{counted(origin.rows_used, 'row')} from {plain(origin.name, 80)}. {reading_of(study)}"
    return Section("Summary", plain(study.settings.title or front.title), guide, tuple(blocks))
