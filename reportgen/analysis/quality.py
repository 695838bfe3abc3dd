"""This analysis measures how well a ranking separates positives from negatives, and warns where it fails."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from reportgen.analysis.shared.columns import likely_between
from reportgen.analysis.shared.contribution import Contribution, LiveFinding, found
from reportgen.counting.significance import ALPHA, Rates, auc_interval, difference_interval, z_critical
from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.formulas.cells import Cell
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import STATISTIC, show_share
from reportgen.report.blocks import DOCUMENTS, Figures
from reportgen.workings.ranking import Quality, Ranking, gini_of
from reportgen.workings.study import Study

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
        "“Likely between” gives a range that holds the true figure 95 times in 100. It is DeLong's interval "
        "for AUC and Gini, Wilson's for rates, and from 1,000 bootstrap draws for gain, lift and profit.",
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
            lambda _: (
                f"It shows how well one threshold can set the {study.words.positives} apart, from 0 to 1."
            ),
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
        high = _auc_interval(study, ranking)[2]
        verdict = "worse than" if high < 0.5 else "not clearly better than"
        text = f"The ranking is {verdict} random picking, so do not rely on it."
        if np.isnan(high):
            text = "There are too few rows to tell whether the ranking is better than random picking."
        finding = found("no_better_than_random", "warning", text, ranking, ranking.same_counts)
        # Where no groups were found, the headline has said so already.
        is_said = study.groups is not None and study.groups.source.found_nothing
        yield replace(finding, on_summary=not is_said, is_quoted=is_said)


def is_too_good(study: Study, ranking: Ranking) -> bool:
    """Return whether the ranking is so nearly perfect that the outcome has probably leaked into it."""
    rarer = min(ranking.tally.effective(POSITIVES), ranking.tally.effective(NEGATIVES))
    return study.outlook(ranking).auc >= SUSPICIOUS_AUC and rarer >= 10


def _too_good(study: Study, ranking: Ranking) -> Iterator[LiveFinding]:
    if is_too_good(study, ranking):
        text = (
            "The ranking is almost perfect, which is rarely real. Check that it uses nothing that was only "
            "known after the outcome."
        )
        yield found("too_good", "warning", text, ranking, ranking.same_counts)


def _few_positives(study: Study, ranking: Ranking) -> Iterator[LiveFinding]:
    for measure, noun in ((POSITIVES, study.words.positives), (NEGATIVES, "negatives")):
        if (rows := round(ranking.tally.effective(measure))) < FEW:
            count = f"{'in effect ' if study.settings.weight else ''}only {rows}"
            text = f"The data has few {noun} ({count}), so every figure is rough."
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
            noun = ranking.bins.noun
            text = (
                f"The order is wrong in one place: {noun.lower()} {second + 1} has a clearly higher rate "
                f"than {noun.lower()} {first + 1} ({show_share(rates.rate[second])} against "
                f"{show_share(rates.rate[first])})."
            )
            matters = _cutoff_lies_within(ranking, first, second) or not study.objective.decides.value
            finding = found("rank_reversal", "warning" if matters else "note", text, ranking)
            yield replace(finding, on_summary=matters)


def _cutoff_lies_within(ranking: Ranking, first: int, last: int) -> bool:
    """Return whether the cutoff lies in or between two bins. If not, their order changes no decision."""
    edges = np.append(0.0, ranking.bin_edges) / ranking.curve.totals.rows.value
    return bool(edges[first] + 1e-9 < ranking.cutoff.depth.value < edges[last + 1] - 1e-9)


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
            f"{ranking.bins.noun} {flat[0] + 1} is the first whose rate "
            f"({show_share(ranking.bin_rates.rate[flat[0]])}) is not clearly above the overall rate "
            f"({show_share(base_rate)})."
        )
        yield found("returns_flatten", "note", text, ranking)
