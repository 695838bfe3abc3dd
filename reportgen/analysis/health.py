"""Findings that any ranking can raise. A healthy one raises no warning."""

from collections.abc import Iterator

import numpy as np

from reportgen.analysis.shared.contribution import Contribution, LiveFinding, found
from reportgen.analysis.shared.input_findings import input_findings
from reportgen.counting.significance import ALPHA, Rates, auc_interval, difference_interval, z_critical
from reportgen.counting.tally import AMOUNT, NEGATIVES, POSITIVES
from reportgen.formulas.formats import STATISTIC, show_share
from reportgen.formulas.text import counted
from reportgen.report.description import Finding
from reportgen.workings.ranking import ENOUGH_ROWS, Ranking
from reportgen.workings.study import Study

FEW = 50
SUSPICIOUS_AUC = 0.98


def analyse(study: Study) -> Contribution:
    findings = list(of_the_input(study))
    for ranking in study.rankings:
        checks = [_few_scores, _thin_stop, _amounts_cancel]
        if study.has_responses:
            checks += [_no_better_than_random, _too_good, _few_positives, _rank_reversal, _returns_flatten]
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


def _thin_stop(study: Study, ranking: Ranking) -> Iterator[LiveFinding]:
    if ranking is study.lead and ranking.stop_is_thin.value:
        text = f"The stop rests on fewer than {ENOUGH_ROWS} rows of data, so its figures are very rough."
        yield found("thin_stop", "warning", text, ranking, ranking.same_decision)


def _is_no_better(study: Study, ranking: Ranking) -> bool:
    return not _auc_interval(study, ranking)[1] > 0.5


def _auc_interval(study: Study, ranking: Ranking) -> tuple[float, float, float]:
    folds, statistics = study.cross_validation, ranking.counted.statistics
    auc, variance = (
        (statistics.auc, statistics.auc_variance) if folds is None else (folds.auc.value, folds.auc_variance)
    )
    return auc, *auc_interval(auc, variance)


def _no_better_than_random(study: Study, ranking: Ranking) -> Iterator[LiveFinding]:
    if _is_no_better(study, ranking):
        auc, low, high = _auc_interval(study, ranking)
        name = "AUC" if study.cross_validation is None else "cross-validated AUC"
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


def _few_scores(study: Study, ranking: Ranking) -> Iterator[LiveFinding]:
    scores = ranking.counted.statistics.distinct_scores
    if (
        study.groups is None
        and not ranking.model.band_scores
        and (scores <= 2 or scores < min(study.settings.bins, 10, ranking.curve.totals.rows.value))
    ):
        text = f"The score has only {counted(scores, 'distinct value')}, so the ranking is coarse."
        if scores == 2:
            text += " If these are predicted classes, give the model's probabilities instead."
        yield found("few_scores", "warning" if scores <= 2 else "note", text, ranking, ranking.same_counts)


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
    if len(flat) and len(ranking.bin_edges) > 1 and not _is_no_better(study, ranking):
        text = (
            f"Returns flatten at bin {flat[0] + 1}, the first whose rate "
            f"({show_share(ranking.bin_rates.rate[flat[0]])}) is not clearly above the base rate "
            f"({show_share(base_rate)})."
        )
        yield found("returns_flatten", "note", text, ranking)
