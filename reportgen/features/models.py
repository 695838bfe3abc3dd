"""Compares several models on the same rows, and says which is better."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from reportgen.core.inputs import capital
from reportgen.core.ranking import Ranking
from reportgen.core.resampling import percentile_interval
from reportgen.core.sources import Swap
from reportgen.core.statistics import (
    ALPHA,
    FEWEST_TO_TEST,
    Z_95,
    has_rows_to_test,
    holm,
    two_sided_p,
    z_score,
)
from reportgen.core.study import Study, best_of
from reportgen.core.tally import NEGATIVES, POSITIVES
from reportgen.dataset import Floats
from reportgen.features import charts
from reportgen.features.columns import across, interval_columns, key_columns, labels, quality_columns
from reportgen.features.contribution import Contribution, LiveFinding
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Expr, Typed
from reportgen.formulas.formats import PERCENT, PRECISE, TEXT, WHOLE, Format, for_counts
from reportgen.formulas.functions import all_of, statistic, when
from reportgen.formulas.text import and_list, joined
from reportgen.report.blocks import DOCUMENTS, EVERYWHERE, Charts, Records, Sentence, Table, remark
from reportgen.report.description import Finding, Section

# This part measures how far apart two models are on the same rows, overall and at their cutoffs.


@dataclass(frozen=True)
class Pair:
    """Differences are the first model's minus the second's. Those at the cutoff have a value per draw.

    With too few rows to tell the models apart, the variance and the draws are NaN.
    """

    a: Ranking
    b: Ranking
    auc_variance: float
    gains: Floats
    profits: Floats
    leads: Floats  # in profit; without prices, in positives for the same effort
    only: tuple[Swap, Swap]

    @property
    def can_be_tested(self) -> bool:
        return has_rows_to_test(self.a.counted.slices)

    @property
    def auc_difference(self) -> float:
        return self.a.counted.statistics.auc - self.b.counted.statistics.auc

    @property
    def z(self) -> float:
        return z_score(self.auc_difference, self.auc_variance)


def pairs_of(study: Study) -> list[Pair]:
    lead, pairs = study.lead, []
    depths = {ranking.number: float(ranking.trial.depth.value) for ranking in study.rankings}
    compared = study.comparison
    for a, b in combinations(study.rankings, 2):
        draws = study.paired_draws[a.number, b.number]
        first, second = (
            each.bootstrap.drawn(drawn, np.array([depths[each.number]]))
            for each, drawn in zip((a, b), draws, strict=True)
        )
        profits = a.bootstrap.drawn_profit(a.trial, draws[0]) - b.bootstrap.drawn_profit(b.trial, draws[1])
        # Cutoffs of different sizes compare once the extra rows are charged what rows there bring.
        effort = (first.rows - second.rows) * ((_rate_near_the_cutoff(a) + _rate_near_the_cutoff(b)) / 2)
        found = ((first.responses - second.responses - effort) * lead.trial.per_data_row).value
        pair = Pair(
            a,
            b,
            max(compared.auc_difference_variance(a.number, b.number), _least_variance(a, b)),
            (a.curve.outcome.gain(first) - b.curve.outcome.gain(second)).value,
            profits,
            profits if study.objective.priced.value else found,
            compared.swaps(a.number, b.number),
        )
        if not pair.can_be_tested:
            unknown = np.full_like(profits, np.nan)
            pair = replace(pair, auc_variance=np.nan, gains=unknown, profits=unknown, leads=unknown)
        pairs.append(pair)
    return pairs


def _least_variance(a: Ranking, b: Ranking) -> float:
    """Keep z within the square root of the rows, as a sign test does when every row favours one model.

    DeLong's variance is 0 in that case, which would make any difference look certain.
    """
    difference = a.counted.statistics.auc - b.counted.statistics.auc
    return difference**2 / (a.tally.effective(POSITIVES) + a.tally.effective(NEGATIVES))


def _rate_near_the_cutoff(ranking: Ranking) -> float:
    depth, draws = float(ranking.trial.depth.value), ranking.bootstrap.draws
    reach = max(min(depth, 1 - depth) / 4, 1e-4)
    ends = np.clip([depth - reach, depth + reach], 0, 1)
    found = np.diff(draws.at(draws.responses, ends).mean(axis=0))[0]
    return float(found / (np.diff(ends)[0] * ranking.curve.totals.rows.value))


def interval_of(differences: Floats) -> Floats:
    return np.ravel(percentile_interval(differences))


def winners_by_auc(pairs: Sequence[Pair]) -> list[Ranking | None]:
    adjusted = holm([two_sided_p(pair.z) for pair in pairs])
    better = (pair.a if pair.auc_difference > 0 else pair.b for pair in pairs)
    return [ranking if p < ALPHA else None for ranking, p in zip(better, adjusted, strict=True)]


def winners_at_the_cutoff(pairs: Sequence[Pair]) -> list[Ranking | None]:
    """Name each pair's winner, if the difference is clear after allowing for how many pairs are tested."""
    if not all(pair.can_be_tested for pair in pairs):
        return [None] * len(pairs)
    zs = [z_score(float(np.nanmean(pair.leads)), float(np.nanvar(pair.leads))) for pair in pairs]
    adjusted, winners = holm([two_sided_p(z) for z in zs]), list[Ranking | None]()
    for pair, p in zip(pairs, adjusted, strict=True):
        low, high = interval_of(pair.leads)
        is_clear = (low > 0 or high < 0) and (p < ALPHA or len(pairs) == 1)
        winners.append((pair.a if low > 0 else pair.b) if is_clear else None)
    return winners


# This part says which model is better, as the report was run.


def verdict(study: Study, pairs: Sequence[Pair]) -> tuple[Expr, list[LiveFinding]]:
    """Name the best model, as it was run. Without pairs, as for uplift, it leaves open how sure that is."""
    decides = study.objective.decides.value
    holds = study.lead.same_decision if decides else study.lead.same_counts
    if not pairs:
        return statistic(_verdict_at_the_cutoff(study) if decides else "", holds), []
    by_auc = max(study.rankings, key=lambda ranking: ranking.counted.statistics.auc)
    is_clear, text = _overall_verdict(by_auc, pairs)
    findings: list[LiveFinding] = []
    if decides:
        best = best_of(study.rankings)
        is_clear, sureness = _sureness(study, best, pairs)
        text = f"{_verdict_at_the_cutoff(study)} {sureness}"
        if best is not study.lead and study.settings.model is not None:
            text += f" The figures here are for {_name(study.lead)}."
        findings += _curves_cross(best, by_auc, holds)
    code = "better_model" if is_clear else "too_close_to_call"
    return statistic(text, holds), [
        *findings,
        LiveFinding(Finding(code, "note", text), holds, on_summary=False),
    ]


def _name(ranking: Ranking) -> str:
    return ranking.model_name


def _verdict_at_the_cutoff(study: Study) -> str:
    best, second, *_ = sorted(
        study.rankings, key=lambda each: (-float(f"{each.trial.merit.value:.11g}"), each is not study.lead)
    )
    are_equal = f"{best.trial.merit.value:.11g}" == f"{second.trial.merit.value:.11g}"
    opening = f"{_name(best)} does best at this decision"
    if are_equal:
        opening = f"{_name(best)} and {_name(second)} do equally well at this decision"
    if study.lead.listed is not None:  # figures from the data would compete with the list's own
        return f"{opening}."
    rival = "" if are_equal else f", while {_name(second)} has {_result(second).value}"
    return f"{opening}, with {_result(best).value}{rival}."


def _result(ranking: Ranking) -> Expr:
    cutoff, objective, words = ranking.trial, ranking.objective, ranking.words
    gained = WHOLE.spell(ranking.curve.outcome.gained(cutoff.selection))
    unpriced = when(
        objective.target.stops_first,
        joined(WHOLE.spell(cutoff.selection.rows), f" {words.rows} {objective.action.done}"),
        joined(gained, f" {ranking.curve.outcome.extra}{words.gained}"),
    )
    priced = joined(f"a {objective.action.earning} of ", ranking.money.spell(cutoff.profit))
    return joined(
        when(objective.priced, priced, unpriced), when(cutoff.misses_target, ", short of the target", "")
    )


def _rivals(best: Ranking, pairs: Sequence[Pair], winners: Sequence[Ranking | None]) -> dict[Ranking, bool]:
    """Return, for each of the other models, whether the best one clearly beats it."""
    return {
        pair.b if pair.a is best else pair.a: winner is best
        for pair, winner in zip(pairs, winners, strict=True)
        if best in (pair.a, pair.b)
    }


def _too_few_rows(best: Ranking) -> str:
    return (
        f"There are too few rows to tell which model is better. That takes at least {FEWEST_TO_TEST} "
        f"{best.words.positives} and {FEWEST_TO_TEST} others."
    )


def _overall_verdict(best: Ranking, pairs: Sequence[Pair]) -> tuple[bool, str]:
    if not pairs[0].can_be_tested:
        return False, _too_few_rows(best)
    rivals = _rivals(best, pairs, winners_by_auc(pairs))
    if close := [_name(rival) for rival, is_beaten in rivals.items() if not is_beaten]:
        return False, f"It is too close to call between {and_list([_name(best), *close])}."
    return True, f"{_name(best)} clearly ranks better than {and_list(list(map(_name, rivals)))}."


def _sureness(study: Study, best: Ranking, pairs: Sequence[Pair]) -> tuple[bool, str]:
    if not pairs[0].can_be_tested:
        return False, _too_few_rows(best)
    rivals = _rivals(best, pairs, winners_at_the_cutoff(pairs))
    nearest = max(rivals, key=lambda rival: (not rivals[rival], rival.trial.merit.value))
    pair = next(pair for pair in pairs if {pair.a, pair.b} == {best, nearest})
    low, high = interval_of(pair.leads if pair.a is best else -pair.leads)
    is_priced = study.objective.priced.value
    show, unit = (
        (best.money.show, "") if is_priced else (WHOLE.show, f" {study.words.positives} for the same effort")
    )
    lead = f"Its lead over {_name(nearest)} is likely between {show(low)} and {show(high)}{unit}"
    is_clear = rivals[nearest]
    return is_clear, f"{lead}, so it is {'clearly better' if is_clear else 'too close to call'}."


def _curves_cross(best: Ranking, by_auc: Ranking, holds: Expr) -> Iterator[LiveFinding]:
    if best is not by_auc:
        text = (
            f"{_name(by_auc)} is better over the whole ranking, but at this decision {_name(best)} "
            "does better."
        )
        yield LiveFinding(Finding("curves_cross", "note", text), holds, is_verdict=True)


# This part compares several models on the same rows, pair by pair.

P_VALUE = Format(4, never_zero=True)


def analyse(study: Study) -> Contribution:
    if len(study.rankings) < 2 or study.has_classes:
        return Contribution()
    pairs = pairs_of(study) if study.has_responses else []
    text, findings = verdict(study, pairs)
    if not pairs:
        return Contribution(sentences=[Sentence(text, media=EVERYWHERE)])
    same = all_of(*(ranking.same_decision for ranking in study.rankings))
    tables = _at_the_cutoff(study, pairs, same), _swaps(study, pairs, same), _overall(study, pairs)
    profits = tuple(charts.profit_chart(study, rankings) for rankings in charts.in_batches(study.rankings))
    blocks = (
        _each_model(study),
        *tables,
        remark(
            "The last table uses the paired DeLong test. Its verdict allows for the number of pairs (Holm)."
        ),
        Charts(profits, shown_while=study.objective.priced),
    )
    names = {
        "model_a": [pair.a.model.name for pair in pairs],
        "model_b": [pair.b.model.name for pair in pairs],
    }
    guide = "Each model ranks the same rows. A difference is the figure of A minus that of B."
    return Contribution(
        [Section("Models", "Models compared", guide, blocks)],
        [
            Records("comparison", study.split_keys, names),
            *(Records.of_table("comparison", study.split_keys, table) for table in tables),
        ],
        findings,
        [Sentence(text, media=DOCUMENTS | {"email"})],  # the terminal prints it as a finding
    )


def _each_model(study: Study) -> Table:
    rankings, action = study.rankings, study.objective.action
    readouts = {
        each: {one.key: one for one in action.readouts(each.trial.selection, each.curve.outcome)}
        for each in rankings
    }

    def at_the_cutoff(key: str) -> Column:
        like = readouts[study.lead][key]
        return across(
            like.label,
            rankings,
            lambda each: each.cell_group("Compared with the other models").figure(
                like.label, readouts[each][key].figure, like.format
            ),
            like.format,
        )

    profit = across(capital(action.earning), rankings, lambda each: each.trial.profit, study.lead.money)
    columns = (
        *key_columns(study, rankings),
        *map(at_the_cutoff, action.tiles(study.lead.curve.outcome)),
        profit,
        *quality_columns(rankings),
    )
    title = "Each at its own cutoff, and over its whole ranking"
    return Table(columns, title=title, media=EVERYWHERE - {"email"}, answers=(profit,))


def _names(pairs: Sequence[Pair]) -> tuple[Column, Column]:
    a, b = zip(*((pair.a.model.name, pair.b.model.name) for pair in pairs), strict=True)
    return labels("A", a), labels("B", b)


def _verdicts(pairs: Sequence[Pair], winners: Sequence[Ranking | None], key: str, same: Expr) -> Column:
    def verdict_of(pair: Pair, winner: Ranking | None) -> str:
        if not pair.can_be_tested:
            return "too few rows to tell"
        return "too close to call" if winner is None else f"{winner.model_name} is better"

    words = list(map(verdict_of, pairs, winners))
    return Column("Verdict", statistic(Typed(words).value, same), TEXT, key)


def _overall(study: Study, pairs: Sequence[Pair]) -> Table:
    same = all_of(*(ranking.same_counts for ranking in study.rankings))
    differences = np.array([pair.auc_difference for pair in pairs])
    margin = Z_95 * np.sqrt([pair.auc_variance for pair in pairs])
    z = np.array([pair.z for pair in pairs])
    p_values = [two_sided_p(each) for each in z]

    def difference(pair: Pair) -> Expr:
        return statistic(pair.a.quality.auc - pair.b.quality.auc, same)

    verdicts = _verdicts(pairs, winners_by_auc(pairs), "verdict", same)
    columns = (
        *_names(pairs),
        across("AUC difference", pairs, difference, PRECISE, "auc_difference"),
        *interval_columns("auc_difference", (differences - margin, differences + margin), same, PRECISE),
        Column("z", statistic(np.where(np.isfinite(z), z, np.nan), same), Format(2), "z"),
        Column("p", statistic(np.array(p_values), same), P_VALUE, "p_value"),
        Column("p, adjusted", statistic(holm(p_values), same), P_VALUE, "p_value_holm"),
        verdicts,
    )
    media = EVERYWHERE - {"email"}
    return Table(columns, title="Over the whole ranking", media=media, answers=(columns[1], verdicts))


def _at_the_cutoff(study: Study, pairs: Sequence[Pair], same: Expr) -> Table:
    objective, money = study.objective, study.lead.money

    def gain(ranking: Ranking) -> Expr:
        return statistic(ranking.curve.outcome.gain(ranking.trial.in_data), same)

    def profit(pair: Pair) -> Expr:
        return statistic(pair.a.trial.profit - pair.b.trial.profit, same)

    gains = np.transpose([interval_of(pair.gains) for pair in pairs])
    profits = np.transpose([interval_of(pair.profits) for pair in pairs])
    verdicts = _verdicts(pairs, winners_at_the_cutoff(pairs), "verdict_at_stop", same)
    columns = (
        *_names(pairs),
        across(
            "Gain difference", pairs, lambda pair: gain(pair.a) - gain(pair.b), PERCENT, "gain_difference"
        ),
        *interval_columns("gain_difference", gains, same, PERCENT),
        across(f"{capital(objective.action.earning)} difference", pairs, profit, money, "profit_difference"),
        *interval_columns("profit_difference", profits, same, money),
        verdicts,
    )
    return Table(columns, title="Differences at those cutoffs", answers=(columns[1], verdicts))


def _swaps(study: Study, pairs: Sequence[Pair], same: Expr) -> Table:
    columns = list(_names(pairs))
    for side, (name, key) in enumerate((("A", "only_a"), ("B", "only_b"))):
        contacts = np.array([pair.only[side].contacts for pair in pairs])
        positives = np.array([pair.only[side].positives for pair in pairs])
        label = f"{capital(study.objective.action.done)} only by {name}"
        rows = Column(label, statistic(contacts, same), for_counts(contacts), f"{key}_rows")
        label = f"{capital(study.words.positives)} among them"
        hits = Column(label, statistic(positives, same), for_counts(positives), f"{key}_positives")
        rate = Column("Their rate", statistic(hits / rows, same), study.lead.curve.totals.base_rate.format)
        columns += [rows, hits, rate]
    return Table(tuple(columns), title="Rows that only one of the two selects")
