"""This analysis draws the standard charts. The summary gets the two most telling, and Charts the others."""

from reportgen.analysis.shared import class_plots, plots
from reportgen.analysis.shared.contribution import Contribution
from reportgen.analysis.shared.separation import peak_sentence
from reportgen.report.blocks import DOCUMENTS, PAGE, Block, Charts, remark
from reportgen.report.description import Section
from reportgen.workings.study import Study


def analyse(study: Study) -> Contribution:
    charts, batches = plots.decision_charts(study), plots.in_batches(study.rankings)
    leading, further = charts[:2], charts[2:]
    blocks: list[Block] = []
    if not study.objective.priced.value:
        blocks.append(Charts((further.pop(),), shown_while=study.objective.priced, media=PAGE))
    for rankings in batches if study.lead.curve.outcome.has_lift else ():
        if len(batches) > 1:
            further += [plots.gain_chart(study, rankings), plots.lift_chart(study, rankings)]
        further.append(plots.bin_lift_chart(rankings))
    blocks.append(Charts(tuple(further)))
    if study.has_responses:
        # The workbook of a grouped report keeps to the two charts of the textbook calculation.
        media = DOCUMENTS if study.groups is None else PAGE
        blocks.append(Charts(tuple(class_plots.charts(study)), media=media))
        blocks.append(remark(peak_sentence(study.lead, named=len(study.rankings) > 1), media))
    colours = (
        "A thin line on a bar shows the range in which its true value probably lies (95%)."
        if len(study.rankings) == 1
        else "Each colour is one ranking."
    )
    guide = f"The two main charts are in the summary. {colours}"
    sheet = None if study.groups is None else study.lead.bins_sheet
    blocks = [each for each in blocks if not isinstance(each, Charts) or each.charts]
    return Contribution(
        [Section("Charts", "More charts", guide, tuple(blocks), folded=True, sheet=sheet)], charts=leading
    )
