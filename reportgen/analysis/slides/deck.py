"""The slides in order, ending with the cautions."""

from collections.abc import Iterator

from reportgen.analysis.slides import comparisons, decision
from reportgen.analysis.slides.material import Material, said
from reportgen.formulas.text import counted
from reportgen.report.blocks import remark
from reportgen.report.description import Slide

CAUTIONS_PER_SLIDE = 5


def cautions(material: Material) -> Iterator[Slide]:
    description = material.description
    raised = dict.fromkeys(each.text for each in description.findings if each.level == "warning")
    # A verdict may quote the warning that led to it.
    warnings = [text for text in raised if not any(text in other for other in raised if other != text)]
    source, limit = remark(f"Source: {description.sections[0].guide}"), material.front.caveat
    if not warnings:
        left_out = material.found("rows_left_out")
        title = f"No check raised a warning, but future {material.study.words.rows} must be like these"
        yield Slide(title, (*map(said, (limit, *left_out)), source))
    title = f"Weigh {counted(len(warnings), 'caution')} before acting on this"
    for start in range(0, len(warnings), CAUTIONS_PER_SLIDE):
        numbered = list(enumerate(warnings, 1))[start : start + CAUTIONS_PER_SLIDE]
        sentences = [said(f"{number}. {text}" if warnings[1:] else text) for number, text in numbered]
        yield Slide(f"{title} (continued)" if start else title, (*sentences, remark(limit), source))


OF_A_CAMPAIGN = (decision.recommendation, decision.against_the_control, cautions)
OF_A_RANKING = (
    decision.recommendation,
    decision.reach,
    decision.profit,
    decision.who,
    comparisons.between_models,
    comparisons.between_classes,
    comparisons.between_splits,
    comparisons.between_segments,
    comparisons.over_time,
    comparisons.since_last_time,
    cautions,
)


def slides_of(material: Material) -> tuple[Slide, ...]:
    topics = OF_A_RANKING if material.study.has_ranking else OF_A_CAMPAIGN
    return tuple(slide for topic in topics for slide in topic(material))
