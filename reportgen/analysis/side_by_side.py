"""A table with a row for each ranking: for models, classes and splits alike."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.analysis.part import across, interval_columns, labels
from reportgen.report.blocks import EVERYWHERE, Block, Table, remark
from reportgen.report.cells import Column
from reportgen.report.formats import LIFT, PERCENT, STATISTIC, for_counts, for_rates, spell_share
from reportgen.report.functions import all_of
from reportgen.report.text import say
from reportgen.workings.study import Study
from reportgen.workings.view import View
from reportgen.workings.words import capital


def key_columns(study: Study, views: Sequence[View]) -> list[Column]:
    titles = {"model": "Class" if study.settings.class_scores else "Label" if study.has_classes else "Model"}
    return [labels(titles.get(key, "Split"), [view.keys[key] for view in views]) for key in views[0].keys]


def side_by_side(study: Study, views: Sequence[View]) -> tuple[Table, Block]:
    totals = [view.curve.totals for view in views]
    count = for_counts([each.positives.value for each in totals])
    intervals = list(zip(*(view.auc_interval for view in views), strict=True))
    same = all_of(*dict.fromkeys(view.same_counts for view in views))
    profit = across("Best profit", views, lambda view: view.stop.profit, study.lead.stop.money)
    columns = (
        *key_columns(study, views),
        across(capital(study.words.rows), totals, lambda each: each.rows, count),
        across(capital(study.words.positives), totals, lambda each: each.positives, count),
        across(
            "Base rate",
            totals,
            lambda each: each.base_rate,
            for_rates(min(each.base_rate.value for each in totals)),
        ),
        across("AUC", views, lambda view: view.quality.auc, STATISTIC, "auc"),
        *interval_columns(None, intervals, same, STATISTIC),
        across("Gini", views, lambda view: view.quality.gini, STATISTIC, "gini"),
        across("KS", views, lambda view: view.quality.ks, STATISTIC, "ks"),
        across("Gain", views, lambda view: view.at_depth.gain, PERCENT, "gain"),
        across("Cumulative lift", views, lambda view: view.at_depth.lift, LIFT, "cumulative_lift"),
    )
    if len({view.split for view in views}) == 1:  # profits of splits of different sizes do not compare
        columns += (replace(profit, on_page=bool(study.lead.stop.priced.value)),)
    depth = spell_share(study.inputs.depth_in_use)
    return Table(columns, media=EVERYWHERE - {"email"}), remark(
        say("Gain and cumulative lift are for the top {depth}.", depth=depth)
    )
