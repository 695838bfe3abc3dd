"""The Charts sheet: the standard pictures of a ranking, beyond the two that the summary has."""

from reportgen.analysis.shared import class_plots, plots, stop_plots
from reportgen.analysis.shared.contribution import Contribution
from reportgen.analysis.shared.separation import peak_sentence
from reportgen.report.blocks import Block, Charts, remark
from reportgen.report.description import Section
from reportgen.workings.outcomes.amounts import Amounts
from reportgen.workings.outcomes.responses import Responses
from reportgen.workings.study import Study

KINDS = (Responses, Amounts)


def analyse(study: Study) -> Contribution:
    charts, batches = stop_plots.leading_charts(study), plots.in_batches(study.rankings)
    for rankings in batches if study.lead.curve.outcome.has_lift else ():
        if len(batches) > 1:
            charts += [plots.gain_chart(study, rankings), plots.lift_chart(study, rankings)]
        charts.append(plots.bin_lift_chart(rankings))
    notes: list[Block] = []
    if study.has_responses:
        charts += class_plots.charts(study)
        notes.append(remark(peak_sentence(study.lead, named=len(study.rankings) > 1)))
    colours = "Whiskers are 95% intervals." if len(study.rankings) == 1 else "Each colour is one ranking."
    guide = f"The two main charts are in the summary. {colours}"
    section = Section("Charts", "Charts", guide, (Charts(tuple(charts[2:])), *notes), folded=True)
    return Contribution([section] if charts[2:] else [], charts=charts[:2])
