"""This analysis measures how far a ranking with no label concentrates the amount at its top."""

from collections.abc import Sequence

import numpy as np

from reportgen.analysis.shared.contribution import Contribution
from reportgen.counting.significance import Z_95
from reportgen.counting.statistics import area_over_random
from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import STATISTIC
from reportgen.formulas.functions import statistic
from reportgen.report.blocks import EVERYWHERE, Sentence
from reportgen.report.records import Records
from reportgen.sample import Floats
from reportgen.workings.outcomes.amounts import Amounts
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study

DEFINITION = ("Gini", "Twice the area between the amount's gain curve and the random line.")


def applies(study: Study) -> bool:
    outcomes = [ranking.curve.outcome for ranking in study.every_ranking]
    return all(isinstance(each, Amounts) and each.amount_has_shares for each in outcomes)


def amount_gini(rankings: Sequence[Ranking]) -> tuple[Floats, Floats]:
    """Return each ranking's Gini, and its variance over the bootstrap draws."""

    def variance(ranking: Ranking) -> float:
        draws = ranking.bootstrap.draws
        assert draws.amount is not None
        usable = draws.amount[:, -1] != 0
        gains = draws.amount[usable] / draws.amount[usable, -1:]
        return float(np.var(2 * area_over_random(draws.depth[usable], gains)))

    ginis = [ranking.counted.statistics.amount_gini for ranking in rankings]
    return np.array(ginis), np.array([variance(ranking) for ranking in rankings])


def gini_interval(gini: Floats, variance: Floats) -> tuple[Floats, Floats]:
    margin = Z_95 * np.sqrt(variance)
    return gini - margin, gini + margin


def analyse(study: Study) -> Contribution:
    if not applies(study):
        return Contribution()
    gini, variance = amount_gini(study.every_ranking)
    figures = dict(
        zip(study.every_ranking, zip(gini, *gini_interval(gini, variance), strict=True), strict=True)
    )

    def sentence(ranking: Ranking) -> Expr:
        value, low, high = map(STATISTIC.show, figures[ranking])
        text = (
            f"The ranking's Gini is {value}, where 0 is random picking. It is likely between "
            f"{low} and {high}."
        )
        return statistic(text, ranking.same_counts)

    records = [
        Records("summary", ranking.keys, dict(zip(("gini", "gini_low", "gini_high"), each, strict=True)))
        for ranking, each in figures.items()
    ]
    sentences = [Sentence(study.chosen("Gini", sentence), media=EVERYWHERE - {"email"})]
    return Contribution(records=records, background=sentences, definitions=[DEFINITION])
