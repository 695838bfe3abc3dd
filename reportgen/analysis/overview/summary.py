"""The first sheet: the answer, and whether to trust it."""

from collections.abc import Sequence

from reportgen.analysis.overview.headline import Headline, caveat, context, terms
from reportgen.analysis.overview.how_read import reading_of
from reportgen.analysis.overview.key_figures import leading_tiles, quality_tiles
from reportgen.analysis.shared.contribution import MOST_FINDINGS, Contribution, LiveFinding, finding_sentence
from reportgen.formulas.text import counted, plain
from reportgen.report.blocks import DOCUMENTS, EVERYWHERE, WORKBOOK, Block, Charts, Contents, Sentence, remark
from reportgen.report.description import Section
from reportgen.workings.study import Study


def summary(
    study: Study, parts: Sequence[Contribution], findings: Sequence[LiveFinding], headline: Headline
) -> Section:
    shown = [each for each in findings[:MOST_FINDINGS] if each.on_summary]
    first = [each for each in shown if each.finding.level == "warning" or each.is_verdict]
    sentences = [sentence for part in parts for sentence in part.sentences]
    blocks: list[Block] = [
        Sentence(headline.cell, "headline", media=EVERYWHERE),
        Sentence(terms(study), media=EVERYWHERE),
        Sentence(context(study), media=EVERYWHERE),
        *sentences,
        *map(finding_sentence, first),
        *leading_tiles(study, headline.is_qualified),
        Charts(tuple(chart for part in parts for chart in part.charts), media=DOCUMENTS | {"email"}),
        *quality_tiles(study),
        *(finding_sentence(each) for each in shown if each not in first),
        *(
            [remark(f"{counted(len(findings) - MOST_FINDINGS, 'more finding')} on About.")]
            if len(findings) > MOST_FINDINGS
            else []
        ),
        remark(caveat(study), EVERYWHERE),
        Contents(title="Contents", media=WORKBOOK),
    ]
    origin = study.source.origin
    title = study.settings.title or study.lead.curve.outcome.report_title
    guide = f"{counted(origin.rows_used, 'row')} from {plain(origin.name, 80)}. {reading_of(study)}"
    return Section("Summary", plain(title), guide, tuple(blocks))
