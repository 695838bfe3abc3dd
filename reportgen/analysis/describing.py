"""Runs every analysis and freezes the result. A new analysis is one file, and one entry here."""

from datetime import datetime

from reportgen.analysis import (
    bins,
    calibration,
    campaign,
    classes,
    curves,
    decision,
    depth,
    groups,
    health,
    holdout,
    models,
    periods,
    segments,
    thresholds,
    uplift,
)
from reportgen.analysis.overview.about import about, input_facts
from reportgen.analysis.overview.headline import SENTENCE, headline_of
from reportgen.analysis.overview.key_figures import summary_records
from reportgen.analysis.overview.summary import summary
from reportgen.options.finding_codes import CODES
from reportgen.report.description import Branding, Description
from reportgen.workings.needs import Needs
from reportgen.workings.outcomes.outcome import Outcome
from reportgen.workings.study import Study

# In the order of their sheets, after Decision.
ANALYSES = (
    uplift,
    campaign,
    models,
    classes,
    holdout,
    segments,
    periods,
    groups,
    thresholds,
    bins,
    curves,
    calibration,
    health,
)


def needs_of(outcome: type[Outcome]) -> list[Needs]:
    """What the analyses will read from the threshold table, asked before it is thinned."""
    return [analysis.needs(outcome) for analysis in (depth, *ANALYSES) if hasattr(analysis, "needs")]


def describe(study: Study, branding: Branding, made: datetime) -> Description:
    parts = [analysis.analyse(study) for analysis in ANALYSES]
    headline = headline_of(study, [part.qualifier for part in parts if part.qualifier is not None])
    parts.insert(0, decision.analyse(study, headline))
    findings = sorted(
        (each for part in parts for each in part.findings),
        key=lambda each: (each.finding.level != "warning", CODES.index(each.finding.code)),
    )
    sections = [section for part in parts for section in part.sections]
    return Description(
        headline=SENTENCE.show(headline.cell.value),
        subject=headline.subject,
        sections=(summary(study, parts, findings, headline), *sections, about(study, parts, findings, made)),
        findings=tuple(each.finding for each in findings),
        records=(*summary_records(study), *(records for part in parts for records in part.records)),
        input=input_facts(study),
        branding=branding,
        made=made,
        users_words=tuple(
            each
            for value in vars(study.settings).values()
            for each in (value if isinstance(value, tuple) else (value,))
            if isinstance(each, str)
        ),
    )
