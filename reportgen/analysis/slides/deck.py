"""This module puts the slides in order, and ends them with the cautions if there are any."""

from collections.abc import Iterator

from reportgen.analysis.slides import comparisons, decision, uplift
from reportgen.analysis.slides.material import SlideSources, said
from reportgen.report.description import Slide
from reportgen.workings.outcomes.uplift import Uplift

CAUTIONS_PER_SLIDE = 6


def cautions(material: SlideSources) -> Iterator[Slide]:
    """List the warnings where there are several. A single one stands on the first slide."""
    warnings = material.warnings(of_the_decision=True)
    if len(warnings) < 2:
        return
    title = f"Weigh {len(warnings)} cautions before acting on this"
    for start in range(0, len(warnings), CAUTIONS_PER_SLIDE):
        numbered = list(enumerate(warnings, 1))[start : start + CAUTIONS_PER_SLIDE]
        sentences = [said(f"{number}. {text}") for number, text in numbered]
        yield Slide(f"{title} (continued)" if start else title, tuple(sentences))


OF_A_CAMPAIGN = (decision.recommendation, uplift.against_the_control, cautions)
OF_UPLIFT = (
    decision.recommendation,
    uplift.reach,
    decision.profit,
    comparisons.between_models,
    uplift.between_splits,
    cautions,
)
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


def slides_of(material: SlideSources) -> tuple[Slide, ...]:
    study = material.study
    topics = OF_UPLIFT if isinstance(study.lead.curve.outcome, Uplift) else OF_A_RANKING
    return tuple(
        slide for topic in (topics if study.has_ranking else OF_A_CAMPAIGN) for slide in topic(material)
    )
