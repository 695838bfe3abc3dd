"""Runs every feature, and freezes what they hand in. A new feature needs one entry here."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from reportgen.core.outcomes import Amounts, Outcome, Responses, Uplift
from reportgen.core.study import Needs, Study
from reportgen.features import (
    calibration,
    classes,
    curves,
    deciles,
    holdout,
    models,
    segments,
    thresholds,
    uplift,
)
from reportgen.features.contact_list import plan
from reportgen.features.contribution import Contribution
from reportgen.features.monitoring import saved_counts
from reportgen.features.summary import decision, findings
from reportgen.features.summary.headline import caveat, context, headline_of, rule_sentence
from reportgen.features.summary.sheets import FirstScreen, about, input_facts, summary, summary_records
from reportgen.formulas.functions import when
from reportgen.options.parsing import CODES
from reportgen.report.blocks import DOCUMENTS, EVERYWHERE, Sentence
from reportgen.report.description import Branding, Description, with_notes_on_statistics

ONLY_AN_EXAMPLE = "This cutoff is only an example. Give prices or a limit to find the best one."


@dataclass(frozen=True)
class Feature:
    """A feature looks at a study, and hands in its sections, tables, sentences and findings."""

    analyse: Callable[[Study], Contribution]
    outcomes: tuple[type[Outcome], ...] = (Outcome,)  # the kinds of ranking that it is for
    needs: Callable[[type[Outcome]], Needs] | None = None  # what it will read between thinned thresholds


# A plain report does not import these three.


def _monitoring(study: Study) -> Contribution:
    if not (study.settings.period or study.settings.split or study.settings.previous):
        return Contribution()
    from reportgen.features.monitoring.sheet import analyse

    return analyse(study)


def _groups_next_time(study: Study) -> Contribution:
    if study.groups is None or study.lead.split is not None:
        return Contribution()
    from reportgen.features.groups.cross_validation import held_out

    return held_out(study)


def _groups(study: Study) -> Contribution:
    if study.groups is None:
        return Contribution()
    from reportgen.features.groups.sheets import grouped_report

    return grouped_report(study)


# They stand in the order of their sheets, after Summary.
FEATURES = (
    Feature(uplift.analyse, (Uplift,)),
    Feature(plan.analyse),
    Feature(models.analyse),
    Feature(classes.analyse),
    Feature(_monitoring),
    Feature(holdout.analyse, (Responses, Amounts)),  # an experiment's own sheet sets its splits side by side
    Feature(_groups_next_time),
    Feature(segments.analyse),
    Feature(_groups),
    Feature(thresholds.analyse),
    Feature(deciles.analyse, (Responses, Amounts)),
    Feature(decision.analyse_other_shares, needs=decision.needs_of_other_shares),
    Feature(curves.analyse, (Responses, Amounts)),
    Feature(calibration.analyse),
    Feature(holdout.analyse_amount_gini),
    Feature(findings.analyse_health),
    Feature(findings.analyse_quality, (Responses,)),
)


def _features_for(outcome: type[Outcome]) -> list[Feature]:
    return [each for each in FEATURES if issubclass(outcome, each.outcomes)]


def needs_of(outcome: type[Outcome]) -> list[Needs]:
    """Return what the features will read from the threshold table, asked before it is thinned."""
    return [each.needs(outcome) for each in _features_for(outcome) if each.needs is not None]


def _of_a_ranking(study: Study) -> tuple[FirstScreen, list[Contribution]]:
    parts = [feature.analyse(study) for feature in _features_for(type(study.lead.curve.outcome))]
    headline = headline_of(study, [part.qualifier for part in parts if part.qualifier is not None])
    figures = decision.DecisionFigures(study, headline)
    statement = when(study.objective.decides, study.objective.statement(study.lead.money), ONLY_AN_EXAMPLE)
    front = FirstScreen(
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


def _of_a_campaign(study: Study) -> tuple[FirstScreen, list[Contribution]]:
    from reportgen.features import campaign_result

    front, part = campaign_result.analyse(study)
    return front, [part, segments.analyse(study), Contribution(findings=list(findings.of_the_input(study)))]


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
    from reportgen.features import slides

    return replace(
        description, slides=slides.slides_of(slides.SlideSources(study, description, front, parts))
    )
