"""The figures at the top of the summary, and the public `summary` table."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from reportgen.analysis.shared.contribution import interval_text
from reportgen.counting.significance import auc_interval
from reportgen.counting.source import Counted
from reportgen.formulas.cells import Cell
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import LIFT, PERCENT, STATISTIC, WHOLE, Format, spell_share
from reportgen.formulas.functions import when
from reportgen.formulas.text import say
from reportgen.report.blocks import DOCUMENTS, WORKBOOK, Figures, Medium
from reportgen.report.records import Records
from reportgen.workings.quality import gini_of
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study
from reportgen.workings.totals import Totals
from reportgen.workings.words import capital

BESIDE_WORKBOOK: frozenset[Medium] = frozenset({"page", "email"})


def ranking_figures(counted: Counted, totals: Totals) -> dict[str, float]:
    """The columns that `summary`, `segments` and `periods` share."""
    statistics = counted.statistics
    auc = np.array([statistics.auc, *auc_interval(statistics.auc, statistics.auc_variance)])
    figures = {
        "rows": totals.rows.value,
        "positives": totals.positives.value,
        "base_rate": totals.base_rate.value,
    }
    for name, values in (("auc", auc), ("gini", gini_of(Constant(auc)).value)):
        figures |= dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))
    return figures | {"ks": statistics.ks, "average_precision": statistics.average_precision}


def summary_records(study: Study) -> Iterator[Records]:
    for ranking in study.every_ranking:
        totals = ranking.curve.totals
        figures = ranking_figures(ranking.counted, totals)
        if ranking.curve.responses is None:
            figures |= {"positives": np.nan, "base_rate": np.nan}
        if totals.amount is not None:
            figures["amount"] = totals.amount.value
        yield Records("summary", ranking.keys, figures)


def leading_tiles(study: Study) -> list[Figures]:
    lead, words = study.lead, study.words
    rows = study.cell(
        capital(words.rows), lambda ranking: ranking.curve.totals.rows, lead.curve.totals.rows.format, ""
    )
    tiles = list(_uplift_tiles(study) if study.is_uplift else _gain_tiles(study))

    def profit_note(ranking: Ranking) -> Expr:
        stop = ranking.stop
        priced = say("Contacting everyone: {profit}", profit=stop.money.spell(stop.everyone))
        return when(stop.priced, priced, "Type your prices on Decision")

    profit = study.cell("Best profit", lambda ranking: ranking.stop.profit, lead.stop.money, profit_note)
    if (folds := study.cross_validation) is not None:
        honest, rosy = (
            folds.profit_flatters,
            say("In-sample: {profit}", profit=lead.money.spell(lead.stop.profit)),
        )
        profit = replace(
            profit,
            content=when(honest, folds.profit, profit.content),
            note=when(honest, rosy, profit.note),
            caption=when(honest, "Profit, cross-validated", "Best profit, in-sample"),
        )
    return [
        Figures((*tiles, profit), tiles=True, media=WORKBOOK),
        Figures((*tiles, profit if lead.stop.priced.value else rows), tiles=True, media=BESIDE_WORKBOOK),
    ]


def _at_the_top(study: Study, cell: Cell) -> Cell:
    return replace(
        cell, caption=say("{label}, top {top}", label=cell.label, top=spell_share(study.inputs.depth_in_use))
    )


def _gain_tiles(study: Study) -> Iterator[Cell]:
    lead, folds = study.lead, study.cross_validation
    if study.has_responses:
        rate = lead.curve.totals.base_rate.format
        yield study.cell(
            "Base rate", lambda ranking: ranking.curve.totals.base_rate, rate, "What random picking finds"
        )
    else:
        yield study.cell("Total amount", lambda ranking: ranking.curve.total_gained, lead.money)
    if folds is not None and folds.ranking_flatters:
        for honest, rosy in ((folds.gain, lead.at_depth.gain), (folds.lift, lead.at_depth.lift)):
            note = say("Cross-validated. In-sample: {rosy}", rosy=rosy.format.spell(rosy))
            yield _at_the_top(study, honest.again(rosy.label, note))
        return

    def interval(index: int, format: Format) -> Callable[[Ranking], Expr]:
        return lambda ranking: interval_text(ranking.intervals_at_depth[index], format, ranking.same_at_depth)

    yield _at_the_top(
        study, study.cell("Gain", lambda ranking: ranking.at_depth.gain, PERCENT, interval(0, PERCENT))
    )
    yield _at_the_top(
        study, study.cell("Cumulative lift", lambda ranking: ranking.at_depth.lift, LIFT, interval(1, LIFT))
    )


def _uplift_tiles(study: Study) -> Iterator[Cell]:
    def overall(ranking: Ranking) -> Expr:
        return ranking.curve.total_gained / ranking.curve.totals.rows

    def uplift(ranking: Ranking) -> Expr:
        return ranking.at_depth.gained / ranking.at_depth.contacts

    def extra(ranking: Ranking) -> Expr:
        return ranking.at_depth.gained * ranking.stop.reach.scale

    rate = study.lead.curve.totals.base_rate.format
    yield study.cell("Overall uplift", overall, rate, "Treated rate − control rate")
    yield _at_the_top(study, study.cell("Uplift", uplift, rate, "The same, among the best scores"))
    yield _at_the_top(
        study, study.cell(f"Extra {study.words.positives}", extra, WHOLE, "If all of them are contacted")
    )


def quality_tiles(study: Study) -> list[Figures]:
    if not study.has_responses:
        return []

    def interval(of: Callable[[Expr], Expr]) -> Callable[[Ranking], Expr]:
        return lambda ranking: interval_text(
            of(Constant(np.array(ranking.auc_interval))).value, STATISTIC, ranking.same_counts
        )

    fitted = ", in-sample" if study.in_sample else ""
    tiles = (
        study.cell(f"AUC{fitted}", lambda ranking: ranking.quality.auc, STATISTIC, interval(lambda auc: auc)),
        study.cell(f"Gini{fitted}", lambda ranking: ranking.quality.gini, STATISTIC, interval(gini_of)),
        study.cell(
            f"KS{fitted}", lambda ranking: ranking.quality.ks, STATISTIC, "Widest gap between TPR and FPR"
        ),
        study.cell(
            f"Average precision{fitted}",
            lambda ranking: ranking.quality.average_precision,
            STATISTIC,
            "Random gives the base rate",
        ),
    )
    if study.honest is not None:
        tiles = (
            study.honest.auc.again("AUC, cross-validated", "What new rows would give"),
            tiles[0],
            *tiles[2:],
        )
    return [Figures(tiles, tiles=True, media=DOCUMENTS | {"terminal"})]
