"""How well a ranking parts positives from negatives, and the findings where it does not."""

from collections.abc import Callable, Iterator

import numpy as np

from reportgen.analysis.shared.columns import likely_between
from reportgen.analysis.shared.contribution import Contribution, LiveFinding, found
from reportgen.counting.significance import ALPHA, Rates, auc_interval, difference_interval, z_critical
from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.formulas.cells import Cell
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import STATISTIC, show_share
from reportgen.report.blocks import DOCUMENTS, Figures
from reportgen.workings.outcomes.responses import Responses
from reportgen.workings.ranking import Quality, Ranking, gini_of
from reportgen.workings.study import Study

KINDS = (Responses,)
FEW = 50
SUSPICIOUS_AUC = 0.98
DEFINITIONS = (
    (
        "AUC, Gini, KS",
        "AUC is the chance that a positive outranks a negative, Gini is 2 × AUC − 1, and KS is the "
        "widest gap between TPR and FPR. All use every threshold.",
    ),
    (
        "95% intervals",
        "DeLong's for AUC and Gini, Wilson's for rates, and 1,000 bootstrap draws for gain, lift and profit.",
    ),
)


def analyse(study: Study) -> Contribution:
    checks = (_no_better_than_random, _too_good, _few_positives, _rank_reversal, _returns_flatten)
    findings = [each for ranking in study.rankings for check in checks for each in check(study, ranking)]
    return Contribution(findings=findings, tiles=[_tiles(study)], definitions=DEFINITIONS)


def _tiles(study: Study) -> Figures:
    def likely(ranking: Ranking, of: Callable[[Expr], Expr]) -> str:
        return likely_between(of(Constant(np.array(ranking.auc_interval))).value, STATISTIC)

    def tile(label: str, figure: Callable[[Quality], Expr], note: Callable[[Ranking], str]) -> Cell:
        return study.cell(
            label, lambda each: figure(each.quality), STATISTIC, lambda each: Constant(note(each).strip())
        )

    def on_auc(ranking: Ranking) -> str:
        folds = study.cross_validation
        if folds is not None and folds.ranking_flatters:
            return f"0.5 is random and 1 is perfect. Expect {STATISTIC.show(folds.auc)} next time."
        return f"0.5 is random and 1 is perfect. {likely(ranking, lambda auc: auc)}"

    tiles = (
        tile("AUC", lambda each: each.auc, on_auc),
        tile(
            "Gini",
            lambda each: each.gini,
            lambda each: f"0 is random and 1 is perfect. {likely(each, gini_of)}",
        ),
        tile(
            "KS",
            lambda each: each.ks,
            lambda _: f"How far the best threshold parts {study.words.positives} from the rest, from 0 to 1.",
        ),
        tile(
            "Average precision",
            lambda each: each.average_precision,
            lambda each: (
                f"Random picking would give {STATISTIC.show(each.curve.totals.base_rate.value)}, and 1 is "
                "perfect."
            ),
        ),
    )
    return Figures(tiles, tiles=True, title="How good the ranking is overall", media=DOCUMENTS | {"terminal"})


def _is_no_better(study: Study, ranking: Ranking) -> bool:
    return not _auc_interval(study, ranking)[1] > 0.5


def _auc_interval(study: Study, ranking: Ranking) -> tuple[float, float, float]:
    outlook = study.outlook(ranking)
    auc = outlook.auc
    return auc, *auc_interval(auc, outlook.auc_variance)


def _no_better_than_random(study: Study, ranking: Ranking) -> Iterator[LiveFinding]:
    if _is_no_better(study, ranking):
        auc, low, high = _auc_interval(study, ranking)
        name = "AUC" if study.cross_validation is None else "AUC on other rows"
        interval = (
            "too few rows for an interval" if np.isnan(low) else f"95% interval {low:.3f} to {high:.3f}"
        )
        verdict = "is worse than random" if high < 0.5 else "is not clearly better than random"
        text = (
            f"The ranking {verdict}: its {name} is {STATISTIC.show(auc)} ({interval}), and random picking "
            "scores 0.5."
        )
        yield found("no_better_than_random", "warning", text, ranking, ranking.same_counts)


def _too_good(study: Study, ranking: Ranking) -> Iterator[LiveFinding]:
    auc = _auc_interval(study, ranking)[0]
    if (
        auc >= SUSPICIOUS_AUC
        and min(ranking.tally.effective(POSITIVES), ranking.tally.effective(NEGATIVES)) >= 10
    ):
        text = (
            f"An AUC of {STATISTIC.show(auc)} is rarely real. Check that nothing known only after the "
            "outcome went into the ranking."
        )
        yield found("too_good", "warning", text, ranking, ranking.same_counts)


def _few_positives(study: Study, ranking: Ranking) -> Iterator[LiveFinding]:
    for measure, noun in ((POSITIVES, study.words.positives), (NEGATIVES, "negatives")):
        if (rows := round(ranking.tally.effective(measure))) < FEW:
            effect = "in effect " if study.settings.weight else ""
            text = f"There are few {noun}, {effect}only {rows}, so every figure is rough. Read the intervals."
            yield found("few_positives", "warning", text, ranking, ranking.same_counts)
            return


def _rank_reversal(study: Study, ranking: Ranking) -> Iterator[LiveFinding]:
    rates = ranking.bin_rates
    better, worse = np.triu_indices(len(rates.rate), 1)
    if len(better):
        z = z_critical(ALPHA / 2 / len(better))  # every pair of bins is a chance to be fooled
        later, earlier = (Rates(rates.rate[bins], rates.rows[bins]) for bins in (worse, better))
        margin = np.nan_to_num(difference_interval(later, earlier, z)[0])
        if margin.max() > 0:
            first, second = better[margin.argmax()], worse[margin.argmax()]
            text = (
                f"Bin {second + 1} has a higher rate than bin {first + 1} "
                f"({show_share(rates.rate[second])} against {show_share(rates.rate[first])}), by more "
                "than chance explains. The order is wrong there."
            )
            yield found("rank_reversal", "warning", text, ranking)


def _returns_flatten(study: Study, ranking: Ranking) -> Iterator[LiveFinding]:
    base_rate = ranking.curve.totals.base_rate.value
    flat = np.flatnonzero(ranking.bin_rates.wilson()[0] <= base_rate)
    if (
        not study.objective.decides.value
        and len(flat)
        and len(ranking.bin_edges) > 1
        and not _is_no_better(study, ranking)
    ):
        text = (
            f"Returns flatten at bin {flat[0] + 1}, the first whose rate "
            f"({show_share(ranking.bin_rates.rate[flat[0]])}) is not clearly above the base rate "
            f"({show_share(base_rate)})."
        )
        yield found("returns_flatten", "note", text, ranking)
