"""Groups judged on rows held out. It lives in analysis/grouped, which other reports never load."""

from reportgen.analysis.shared.contribution import Contribution
from reportgen.workings.study import Study


def analyse(study: Study) -> Contribution:
    if study.groups is None or study.lead.split is not None:
        return Contribution()
    from reportgen.analysis.grouped.held_out import held_out

    return held_out(study)
