"""Runs every analysis and freezes the result. A new analysis is one file, and one entry here."""

from datetime import datetime

from reportgen.analysis import (
    bins,
    calibration,
    classes,
    curves,
    decision,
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
from reportgen.analysis.overview.key_figures import summary_records
from reportgen.analysis.overview.summary import summary
from reportgen.options.finding_codes import CODES
from reportgen.report.description import Branding, Description
from reportgen.workings.study import Study

# In the order of their sheets.
ANALYSES = (
    decision,
    uplift,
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


def describe(study: Study, branding: Branding, made: datetime) -> Description:
    parts = [analysis.analyse(study) for analysis in ANALYSES]
    findings = sorted(
        (each for part in parts for each in part.findings),
        key=lambda each: (each.finding.level != "warning", CODES.index(each.finding.code)),
    )
    sections = [section for part in parts for section in part.sections]
    return Description(
        headline=str(next(sentence.text.value for part in parts for sentence in part.sentences)),
        subject=next(part.subject for part in parts if part.subject),
        sections=(summary(study, parts, findings), *sections, about(study, parts, findings, made)),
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
