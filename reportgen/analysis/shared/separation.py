"""This module shows both classes in each bin, their odds, and where they lie furthest apart."""

import numpy as np

from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import (
    LIFT,
    PERCENT,
    PRECISE,
    STATISTIC,
    for_counts,
    show_share,
    telling_apart,
)
from reportgen.formulas.functions import statistic, total
from reportgen.formulas.text import plain
from reportgen.report.blocks import Table
from reportgen.workings.ranking import Ranking
from reportgen.workings.words import capital


def separation_table(ranking: Ranking) -> Table:
    bins, totals, words = ranking.bins, ranking.curve.totals, ranking.words
    is_credit = ranking.objective.action.name == "approve"
    noun = "goods" if is_credit else "negatives"
    bads = "bads" if is_credit and words.positives == "positives" else words.positives
    positives = Column(capital(bads), bins.positives, bins.positives.format)
    others = bins.rows - bins.positives
    negatives = Column(capital(noun), others, for_counts(others.value), "negatives")
    odds = Column(f"Odds, {noun} to one", negatives / positives, LIFT, "odds")
    tpr = Column(f"Share of {bads} so far", bins.gains.gain, PERCENT)
    fpr = Column(f"Share of {noun} so far", bins.fpr, PERCENT, "fpr")
    return Table(
        (*bins.labels_again(), negatives, positives, odds, fpr, tpr, bins.ks),
        {negatives: total(negatives), positives: total(positives), odds: totals.negatives / totals.positives},
        bins.real_rows,
        is_spare=bins.is_spare,
        folded=bins.band is None,
        answers=(odds, bins.ks),
        title=ranking.titled("Odds and KS"),
    )


def peak_sentence(ranking: Ranking, named: bool = False) -> Expr:
    peak, grades = ranking.ks_peak, ranking.model.grades
    if grades:
        place = f"grade {plain(grades[-int(peak.threshold)], 40)}"
    else:
        scores = ranking.curve.counts.threshold.format if ranking.model.score_column else PRECISE
        shown = telling_apart(np.array([peak.threshold]), scores).show(peak.threshold)
        place = f"a {'score' if ranking.model.score_column else 'probability'} of {shown}"
    action = ranking.objective.action
    share = show_share(1 - peak.depth if action.rule_names_the_rest else peak.depth)
    whom = f"approves the safest {share}" if action.rule_names_the_rest else f"selects the top {share}"
    sentence = (
        f"{ranking.name + ': ' if named else ''}KS peaks at {place}, which {whom}. There it is "
        f"{STATISTIC.show(peak.ks)}."
    )
    return statistic(sentence, ranking.same_data)
