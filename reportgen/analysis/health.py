"""This analysis raises the findings that apply to any ranking. A healthy one raises no warning."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.analysis.shared.contribution import Contribution, LiveFinding, found
from reportgen.analysis.shared.input_findings import input_findings
from reportgen.analysis.shared.ties import ties_at_edges
from reportgen.counting.tally import AMOUNT
from reportgen.formulas.text import counted
from reportgen.report.description import Finding
from reportgen.workings.ranking import ENOUGH_ROWS, Ranking
from reportgen.workings.study import Study


def analyse(study: Study) -> Contribution:
    findings = list(of_the_input(study))
    for ranking in study.rankings:
        checks = (_few_scores, _thin_cutoff, _amounts_cancel, _tie_at_edge)
        findings += [finding for check in checks for finding in check(study, ranking)]
    return Contribution(findings=findings)


def of_the_input(study: Study) -> Iterator[LiveFinding]:
    yield from input_findings(study.source.origin, study.words.positives)
    yield from _amounts_ignored(study)


def _amounts_ignored(study: Study) -> Iterator[LiveFinding]:
    if ignored := study.source.origin.amount_of_negatives:
        text = (
            f"Only the amounts of {study.words.positives} count. Those of the other {study.words.rows}, "
            f"{study.lead.money.show(ignored)} in all, are ignored."
        )
        # An exposure or a balance is rightly ignored where nothing happened; a loss is not.
        yield LiveFinding(Finding("amounts_ignored", "warning" if ignored < 0 else "note", text), None)


def _amounts_cancel(study: Study, ranking: Ranking) -> Iterator[LiveFinding]:
    if AMOUNT in ranking.tally and np.abs(ranking.tally.running[AMOUNT]).max() > 1.5 * abs(
        ranking.tally.total(AMOUNT)
    ):
        text = (
            "Amounts above and below 0 largely cancel, so shares of their total mean little. Go by the "
            "amounts and the profit."
        )
        yield found("amounts_cancel", "warning", text, ranking, ranking.same_counts)


def _thin_cutoff(study: Study, ranking: Ranking) -> Iterator[LiveFinding]:
    if ranking is study.lead and ranking.cutoff_is_thin:
        text = f"The cutoff rests on fewer than {ENOUGH_ROWS} rows of data, so its figures are very rough."
        yield found("thin_stop", "warning", text, ranking, ranking.same_decision)


def _few_scores(study: Study, ranking: Ranking) -> Iterator[LiveFinding]:
    scores = ranking.counted.statistics.distinct_scores
    if (
        study.groups is None
        and not ranking.model.band_scores
        and (scores <= 2 or scores < min(study.settings.bins, 10, ranking.curve.totals.rows.value))
    ):
        text = f"The score has only {counted(scores, 'distinct value')}, so it ranks the rows only roughly."
        if scores == 2:
            text += " If these are predicted classes, give the model's probabilities instead."
        yield found("few_scores", "warning" if scores <= 2 else "note", text, ranking, ranking.same_counts)


def _tie_at_edge(study: Study, ranking: Ranking) -> Iterator[LiveFinding]:
    for text in ties_at_edges(study, ranking):
        yield replace(found("tie_at_edge", "note", text, ranking), on_summary=False)
