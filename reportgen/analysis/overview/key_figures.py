"""The figures at the top of the summary, and the public `summary` table."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.analysis.overview.terms import scope_after_drift
from reportgen.analysis.shared.columns import interval_text
from reportgen.analysis.shared.picking import picked_cell, readouts_of
from reportgen.counting.significance import auc_interval
from reportgen.counting.source import Counted
from reportgen.formulas.cells import Cell
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import LIFT, PERCENT, WHOLE, spell_share
from reportgen.formulas.functions import all_of, not_, when
from reportgen.formulas.text import say
from reportgen.report.blocks import Figures
from reportgen.report.records import Records
from reportgen.workings.outcomes.outcome import Readout
from reportgen.workings.quality import gini_of
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study
from reportgen.workings.totals import Totals
from reportgen.workings.words import capital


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
        if not study.settings.is_labelled:
            figures |= {"positives": np.nan, "base_rate": np.nan}
        if totals.amount is not None:
            figures["amount"] = totals.amount.value
        if totals.correction is not None and totals.correction.applies.value:
            figures["positives_counted"] = totals.correction.positives_counted.value
        yield Records("summary", ranking.keys, figures)


def leading_tiles(study: Study, is_qualified: Expr) -> list[Figures]:
    """The stop, as the headline has it. A mail shows no tile that waits for prices."""
    action, outcome = study.objective.action, study.lead.curve.outcome
    readouts = readouts_of(study.rankings, partial(_at_the_stop, study))
    keys = action.tiles(outcome)
    if study.lead.audience.is_list and "positives" in readouts[study.lead]:
        keys = tuple("positives" if key == "cumulative_lift" else key for key in keys)
    tiles = tuple(picked_cell(study, readouts, key) for key in keys)
    profit = _profit_tile(study, is_qualified)
    overall = readouts_of(study.rankings, lambda ranking: [ranking.curve.outcome.overall(study.words)])
    last = profit if study.objective.priced.value else picked_cell(study, overall, *overall[study.lead])
    return [
        Figures((*tiles, profit), tiles=True),
        Figures((*tiles, last), tiles=True, media=frozenset({"email"})),
    ]


def _at_the_stop(study: Study, ranking: Ranking) -> Iterator[Readout]:
    outlook, outcome, action = study.outlook(ranking), ranking.curve.outcome, study.objective.action
    selection = outlook.selection
    top = say("Of the {size} on the list", size=WHOLE.spell(selection.whole.rows))
    notes = {
        "contacts": top
        if ranking.audience.is_list
        else say("The top {depth}", depth=spell_share(selection.depth)),
        "approved": say("{rate} of all", rate=spell_share(selection.rest.depth)),
    }
    intervals = dict(_intervals_at_the_stop(ranking))
    holds = all_of(ranking.same_decision, not_(outlook.selection_is_held_out))
    measured = {each.key: each.figure for each in action.readouts(ranking.stop.selection, outcome)}
    for each in action.readouts(selection, outcome):
        note = notes.get(each.key, each.note)
        if each.key in intervals:
            note = when(holds, intervals[each.key], note)
        if each.key not in notes:
            note = outlook.note_for_tile(replace(each, figure=measured[each.key]), note)
        yield replace(
            each, note=note, format=WHOLE if each.key in ("positives", "extra_responses") else each.format
        )


def _intervals_at_the_stop(ranking: Ranking) -> Iterator[tuple[str, Expr]]:
    stop, outcome = ranking.stop, ranking.curve.outcome
    if outcome.has_lift and not ranking.audience.is_list and stop.rows.value > 0:
        gain, lift = ranking.bootstrap.intervals_at(stop.depth)
        # At the very top, the draws are coarser than the stop.
        if gain[0] <= outcome.gain(stop.in_data).value <= gain[1]:
            yield "gain", interval_text(gain, PERCENT, Constant(True))
            yield "cumulative_lift", interval_text(lift, LIFT, Constant(True))


def _profit_tile(study: Study, is_qualified: Expr) -> Cell:
    objective, money = study.objective, study.lead.money
    name = capital(study.lead.curve.outcome.extra + objective.action.earning)

    def note(ranking: Ranking) -> Expr:
        profit = study.outlook(ranking).profit
        blanket = say(
            "{policy}: {profit}",
            policy=capital(objective.action.blanket_policy),
            profit=money.spell(ranking.stop.blanket_profit),
        )
        lower = say("In this data: {profit}", profit=money.spell(profit.measured))
        return when(
            objective.priced, when(profit.held_out_leads, lower, blanket), "Type your prices to see it"
        )

    def caption(ranking: Ranking) -> Expr:
        own = when(study.outlook(ranking).profit.held_out_leads, f"{name} on new {study.words.rows}", name)
        return when(is_qualified, f"{name} on {scope_after_drift(study)}", own)

    cell = study.cell(name, lambda ranking: study.outlook(ranking).profit.leading, money, note)
    return replace(cell, caption=study.chosen("Caption of the profit", caption))
