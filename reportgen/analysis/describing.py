"""This module runs every analysis and freezes the result. A new analysis needs one entry here."""

from dataclasses import replace
from datetime import datetime
from types import ModuleType

from reportgen.analysis import (
    amount_gini,
    bins,
    calibration,
    campaign,
    classes,
    cross_validation,
    curves,
    decision,
    depth,
    groups,
    health,
    holdout,
    models,
    monitoring,
    quality,
    segments,
    thresholds,
    uplift,
)
from reportgen.analysis.overview import saved_counts
from reportgen.analysis.overview.about import about, input_facts
from reportgen.analysis.overview.headline import headline_of
from reportgen.analysis.overview.key_figures import summary_records
from reportgen.analysis.overview.summary import Front, summary
from reportgen.analysis.overview.terms import caveat, context, rule_sentence
from reportgen.analysis.shared.contribution import Contribution
from reportgen.options.finding_codes import CODES
from reportgen.report.blocks import DOCUMENTS, EVERYWHERE, Sentence
from reportgen.report.description import Branding, Description
from reportgen.report.statistics_notes import with_notes_on_statistics
from reportgen.workings.needs import Needs
from reportgen.workings.outcomes.outcome import Outcome
from reportgen.workings.study import Study

# In the order of their sheets, after Summary.
ANALYSES = (
    uplift,
    campaign,
    models,
    classes,
    monitoring,
    holdout,
    cross_validation,
    segments,
    groups,
    thresholds,
    bins,
    depth,
    curves,
    calibration,
    amount_gini,
    health,
    quality,
)


def _analyses_for(outcome: type[Outcome]) -> list[ModuleType]:
    return [each for each in ANALYSES if issubclass(outcome, getattr(each, "KINDS", Outcome))]


def needs_of(outcome: type[Outcome]) -> list[Needs]:
    """Return what the analyses will read from the threshold table, asked before it is thinned."""
    return [analysis.needs(outcome) for analysis in _analyses_for(outcome) if hasattr(analysis, "needs")]


def _of_a_ranking(study: Study) -> tuple[Front, list[Contribution]]:
    parts = [analysis.analyse(study) for analysis in _analyses_for(type(study.lead.curve.outcome))]
    headline = headline_of(study, [part.qualifier for part in parts if part.qualifier is not None])
    figures = decision.DecisionFigures(study, headline)
    statement = study.objective.statement(study.lead.money)
    front = Front(
        study.lead.curve.outcome.report_title,
        headline.cell,
        headline.subject,
        [Sentence(rule_sentence(study), media=EVERYWHERE), Sentence(statement, media=EVERYWHERE - DOCUMENTS)],
        figures.front_tiles(),
        figures.inputs(),
        caveat(study),
    )
    base_rate = Sentence(context(study), media=EVERYWHERE)
    overall = Contribution(records=list(summary_records(study)), background=[base_rate])
    return front, [overall, decision.analyse(study, figures), *parts]


def _of_a_campaign(study: Study) -> tuple[Front, list[Contribution]]:
    from reportgen.analysis import follow_up

    front, part = follow_up.analyse(study)
    return front, [part, segments.analyse(study), Contribution(findings=list(health.of_the_input(study)))]


def describe(study: Study, branding: Branding, made: datetime) -> Description:
    front, parts = _of_a_ranking(study) if study.has_ranking else _of_a_campaign(study)
    findings = sorted(
        (each for part in parts for each in part.findings),
        key=lambda each: (each.finding.level != "warning", CODES.index(each.finding.code)),
    )
    sections = [section for part in parts for section in part.sections]
    description = Description(
        headline=front.headline.format.show(front.headline.value),
        subject=front.subject,
        sections=with_notes_on_statistics(
            (summary(study, front, parts, findings), *sections, about(study, parts, findings, made))
        ),
        findings=tuple(each.finding for each in findings),
        warnings=tuple(
            each.finding.text for each in findings if each.finding.level == "warning" and not each.is_quoted
        ),
        records=tuple(records for part in parts for records in part.records),
        input=input_facts(study),
        branding=branding,
        made=made,
        marks=saved_counts.marks(study) | {cell.name or "": cell for part in parts for cell in part.named},
        checks=tuple(check for part in parts for check in part.checks),
        users_words=tuple(
            each
            for value in vars(study.settings).values()
            for each in (value if isinstance(value, tuple) else (value,))
            if isinstance(each, str)
        ),
    )
    if not study.settings.slides:
        return description
    from reportgen.analysis.slides import deck, material

    return replace(description, slides=deck.slides_of(material.Material(study, description, front, parts)))
