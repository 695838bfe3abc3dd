"""This analysis tests groups on other rows. It loads analysis/grouped only when there are groups."""

from reportgen.analysis.shared.contribution import Contribution
from reportgen.workings.study import Study


def analyse(study: Study) -> Contribution:
    if study.groups is None or study.lead.split is not None:
        return Contribution()
    from reportgen.analysis.grouped.held_out import held_out

    return held_out(study)
