"""This analysis adds the parts of a grouped report. It loads analysis/grouped only for one."""

from reportgen.analysis.shared.contribution import Contribution
from reportgen.workings.study import Study


def analyse(study: Study) -> Contribution:
    if study.groups is None:
        return Contribution()
    from reportgen.analysis.grouped.assembling import grouped_report

    return grouped_report(study, study.groups)
