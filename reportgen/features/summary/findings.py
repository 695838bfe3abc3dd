"""Raises the findings about the input and about how good a ranking is."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from reportgen.core.ranking import ENOUGH_ROWS, Quality, Ranking, gini_of
from reportgen.core.statistics import ALPHA, Rates, auc_interval, difference_interval, z_critical
from reportgen.core.study import Study
from reportgen.core.tally import AMOUNT, NEGATIVES, POSITIVES
from reportgen.dataset import Join, Labelled, LeftOut, Origin
from reportgen.features.columns import likely_between
from reportgen.features.contribution import Contribution, LiveFinding, found
from reportgen.features.deciles import ties_at_edges
from reportgen.formulas.cells import Cell
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import STATISTIC, show_share
from reportgen.formulas.text import and_list, counted, plain
from reportgen.report.blocks import DOCUMENTS, Figures
from reportgen.report.description import Finding

# Findings about reading the data, such as rows that were left out

MANY_LEFT_OUT = 0.05
POOR_MATCH = 0.1  # of the outcomes, left without a row
# Rows left out differ clearly when chance is no explanation, and they move the overall rate by this share.
_ALPHA, _MATTERS = 0.001, 0.02
_MERGES_SHOWN = 3


def input_findings(origin: Origin, positives: str) -> Iterator[LiveFinding]:
    """Yield the findings about the input. `positives` is the report's word for the positives."""
    findings = [
        *_left_out(origin, positives),
        *_rates_differ(origin),
        *_merged(origin),
        *_poor_match(origin.join),
    ]
    return (LiveFinding(finding, None) for finding in findings)


def describe_all_left_out(origin: Origin, positives: str) -> str:
    lost = _labelled_left_out(origin)
    sentences = [describe_left_out(each) for each in origin.left_out]
    if lost.cases and origin.labelled:
        every = lost.positives + origin.labelled.positives
        sentences.append(f"The rows left out hold {lost.positives:,} of the {every:,} {positives}.")
    return " ".join(sentences)


def describe_join(join: Join) -> str:
    meaning = "count as negative" if join.unlisted_are_negative else "have no outcome"
    return (
        f"{counted(join.matched, 'row')} matched. Only in the data: {join.only_in_data:,}, which {meaning}. "
        f"Only in the outcomes: {join.only_in_outcomes:,}, which are not used."
    )


def describe_left_out(left_out: LeftOut) -> str:
    rows = [f"{row:,}" for row in left_out.first_rows]
    where = ""
    if rows:
        first = "first at " if left_out.rows > len(rows) else ""
        where = f" ({first}{'row' if len(rows) == 1 else 'rows'} {', '.join(rows)})"
    return f"{counted(left_out.rows, 'row')} left out: {plain(left_out.reason, 300)}{where}."


def _labelled_left_out(origin: Origin) -> Labelled:
    known = [each.labelled for each in origin.left_out if each.labelled]
    return Labelled(sum(each.cases for each in known), sum(each.positives for each in known))


def _left_out(origin: Origin, positives: str) -> Iterator[Finding]:
    if origin.left_out:
        many = sum(each.rows for each in origin.left_out if each.is_data) >= MANY_LEFT_OUT * origin.rows_read
        is_serious = many or any(_rates_differ(origin))
        yield Finding(
            "rows_left_out", "warning" if is_serious else "note", describe_all_left_out(origin, positives)
        )


def _rates_differ(origin: Origin) -> Iterator[Finding]:
    lost, used = _labelled_left_out(origin), origin.labelled
    if not lost.cases or not used or not used.cases:
        return
    theirs, ours = lost.positives / lost.cases, used.positives / used.cases
    pooled = (lost.positives + used.positives) / (lost.cases + used.cases)
    noise = (pooled * (1 - pooled) * (1 / lost.cases + 1 / used.cases)) ** 0.5
    # Half a case is the usual allowance for counts this small.
    is_real = abs(theirs - ours) - 0.5 / lost.cases > z_critical(_ALPHA) * noise
    if is_real and abs(pooled - ours) > _MATTERS * pooled:
        text = (
            f"The rows left out are not like the rest: their positive rate is {show_share(theirs)}, against "
            f"{show_share(ours)}. The figures here hold only for rows like those used."
        )
        yield Finding("left_out_differ", "warning", text)


def _merged(origin: Origin) -> Iterator[Finding]:
    merges = [
        f"{and_list([f'“{plain(text, 40)}”' for text in each.spellings[:5]])} in “{plain(each.column, 40)}”"
        for each in origin.merged[:_MERGES_SHOWN]
    ]
    if merges:
        more = f"; and {len(origin.merged) - len(merges):,} more" if len(origin.merged) > len(merges) else ""
        text = f"Spellings that differ only in case were read as one value: {'; '.join(merges)}{more}."
        yield Finding("spellings_merged", "note", text)


def _poor_match(join: Join | None) -> Iterator[Finding]:
    if join is None:
        return
    share = join.only_in_outcomes / (join.only_in_outcomes + join.matched)
    if share >= POOR_MATCH:
        text = (
            f"{counted(join.only_in_outcomes, 'row')} of {plain(join.name, 80)} matched nobody in the data, "
            f"and only {join.matched:,} matched. If they should have, the results are too low."
        )
        yield Finding("poor_match", "warning", text)
    elif not join.unlisted_are_negative and join.only_in_data > join.matched:
        rows = join.matched + join.only_in_data
        text = f"Only {join.matched:,} of the {rows:,} rows are in {plain(join.name, 80)}."
        yield Finding("poor_match", "warning", text)


# Findings that apply to any ranking


def analyse_health(study: Study) -> Contribution:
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


# Findings about how well a ranking separates positives from negatives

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


def analyse_quality(study: Study) -> Contribution:
    checks = [_too_good, _few_positives]
    if study.is_ranked_by_rate:
        checks += [_no_better_than_random, _rank_reversal, _returns_flatten]
    findings = [each for ranking in study.rankings for check in checks for each in check(study, ranking)]
    tiles = [_tiles(study)] if study.is_ranked_by_rate else []
    return Contribution(findings=findings, tiles=tiles, definitions=DEFINITIONS)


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
            f"{ranking.bins.noun} {flat[0] + 1} is the first that may not beat picking at random. "
            "Its rate is "
            f"{show_share(ranking.bin_rates.rate[flat[0]])}, and the overall rate is {show_share(base_rate)}."
        )
        yield found("returns_flatten", "note", text, ranking)
