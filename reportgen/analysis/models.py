"""This analysis compares several models on the same rows, pair by pair."""

from collections.abc import Sequence

import numpy as np

from reportgen.analysis.shared import plots
from reportgen.analysis.shared.columns import across, interval_columns, labels
from reportgen.analysis.shared.contribution import Contribution
from reportgen.analysis.shared.pairs import Pair, interval_of, pairs_of, winners_at_the_cutoff, winners_by_auc
from reportgen.analysis.shared.side_by_side import key_columns, quality_columns
from reportgen.analysis.shared.verdict import verdict
from reportgen.counting.significance import Z_95, holm, two_sided_p
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Expr, Typed
from reportgen.formulas.formats import PERCENT, PRECISE, TEXT, Format, for_counts
from reportgen.formulas.functions import all_of, statistic
from reportgen.report.blocks import DOCUMENTS, EVERYWHERE, Charts, Sentence, Table, remark
from reportgen.report.description import Section
from reportgen.report.records import Records
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study
from reportgen.workings.words import capital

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
    profits = tuple(plots.profit_chart(study, rankings) for rankings in plots.in_batches(study.rankings))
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
