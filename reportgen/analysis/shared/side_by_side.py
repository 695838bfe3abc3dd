"""This module builds a table with a row for each ranking: for models, classes and splits alike."""

from collections.abc import Sequence

from reportgen.analysis.shared.columns import across, interval_columns, labels
from reportgen.formulas.cells import Column
from reportgen.formulas.formats import LIFT, PERCENT, STATISTIC, for_counts, for_rates, spell_share
from reportgen.formulas.functions import all_of
from reportgen.formulas.text import say
from reportgen.report.blocks import EVERYWHERE, Block, Table, remark
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study
from reportgen.workings.words import capital


def key_columns(study: Study, rankings: Sequence[Ranking]) -> list[Column]:
    titles = {"model": "Class" if study.settings.class_scores else "Label" if study.has_classes else "Model"}
    return [
        labels(titles.get(key, "Split"), [ranking.keys[key] for ranking in rankings])
        for key in rankings[0].keys
    ]


def quality_columns(rankings: Sequence[Ranking]) -> tuple[Column, ...]:
    intervals = list(zip(*(ranking.auc_interval for ranking in rankings), strict=True))
    same = all_of(*dict.fromkeys(ranking.same_counts for ranking in rankings))
    return (
        across("AUC", rankings, lambda ranking: ranking.quality.auc, STATISTIC, "auc"),
        *interval_columns(None, intervals, same, STATISTIC),
        across("Gini", rankings, lambda ranking: ranking.quality.gini, STATISTIC, "gini"),
        across("KS", rankings, lambda ranking: ranking.quality.ks, STATISTIC, "ks"),
    )


def side_by_side(study: Study, rankings: Sequence[Ranking]) -> tuple[Table, Block]:
    totals = [ranking.curve.totals for ranking in rankings]
    count = for_counts([each.positives.value for each in totals])
    profit = across(
        f"{capital(study.objective.action.earning)} at the cutoff",
        rankings,
        lambda ranking: ranking.cutoff.profit,
        study.lead.cutoff.money,
    )
    columns = (
        *key_columns(study, rankings),
        across(capital(study.words.rows), totals, lambda each: each.rows, count),
        across(capital(study.words.positives), totals, lambda each: each.positives, count),
        across(
            "Overall rate",
            totals,
            lambda each: each.base_rate,
            for_rates(min(each.base_rate.value for each in totals)),
        ),
        *quality_columns(rankings),
        across("Gain", rankings, lambda ranking: ranking.at_depth.gain, PERCENT, "gain"),
        across("Cumulative lift", rankings, lambda ranking: ranking.at_depth.lift, LIFT, "cumulative_lift"),
    )
    if len({each.split for each in rankings}) == 1:  # profits of splits of different sizes do not compare
        columns += (profit,)
    depth = spell_share(study.inputs.depth_in_use)
    return Table(columns, media=EVERYWHERE - {"email"}), remark(
        say(
            "Gain and cumulative lift are for the {end} {depth}.", end=study.objective.action.end, depth=depth
        )
    )
