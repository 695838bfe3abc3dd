"""This analysis looks for changes over periods, between training and holdout, or since last time."""

from dataclasses import replace

from reportgen.analysis import periods, previous
from reportgen.analysis.checks import sheet, splits
from reportgen.analysis.shared.contribution import Contribution
from reportgen.workings.study import Study


def analyse(study: Study) -> Contribution:
    settings = study.settings
    followed = [
        *([periods.analyse(study)] if settings.period else []),
        *([previous.analyse(study)] if settings.previous else []),
    ]
    tracks = [track for _, tracks in followed for track in tracks] + (
        splits.tracks(study) if settings.split else []
    )
    checks = sheet.checks(study, tracks)
    parts = [checks, *(part for part, _ in followed)]
    return replace(
        checks,
        sections=[each for part in parts for each in part.sections],
        records=[each for part in parts for each in part.records],
        findings=[each for part in parts for each in part.findings],
        sentences=[each for part in parts for each in part.sentences],
    )
