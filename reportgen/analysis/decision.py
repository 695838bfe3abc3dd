"""The Decision sheet: the inputs, the stop, and what it earns."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.analysis import depth
from reportgen.analysis.overview.headline import Headline
from reportgen.analysis.overview.terms import caveat, missed_target
from reportgen.analysis.shared import stop_notes
from reportgen.analysis.shared.contribution import Contribution, LiveFinding, found
from reportgen.analysis.shared.picking import picked_cell, readouts_of, values_of
from reportgen.analysis.shared.profit_plots import profit_chart
from reportgen.formulas.cells import Cell
from reportgen.formulas.expression import UNDEFINED, Constant, Expr
from reportgen.formulas.formats import PERCENT, TEXT
from reportgen.formulas.functions import when
from reportgen.report.blocks import WORKBOOK, Block, Charts, Figures, Sentence, remark
from reportgen.report.description import Section
from reportgen.report.records import Records
from reportgen.workings.outcomes.outcome import Readout
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study
from reportgen.workings.words import capital

CELL_NAMES = {
    "rule": "best_rule",
    "threshold": "best_threshold",
    "contacts": "best_contacts",
    "profit": "best_profit",
    "profit_expected": "profit_expected",
    "total_cost": "total_cost",
    "approved": "approved",
    "bad_rate": "bad_rate",
}
# In the table whatever the action, and empty where they do not apply.
OF_ANY_ACTION = ("spend", "total_cost", "approved", "approval_rate", "bad_rate", "tp", "fp", "fn", "tn")
STOP = (
    "Stop",
    "With prices, the threshold with the highest profit that meets the target within the limits, and the "
    "fewest rows on a draw. Without, the one that the target, the limit or the depth sets.",
)
EXPECTED = (
    "On new rows",
    "The counts are dealt into five folds. The stop is chosen on four and measured on the fifth, in turn.",
)


def analyse(study: Study, headline: Headline) -> Contribution:
    objective, lead = study.objective, study.lead
    stops = readouts_of(study.every_ranking, _at_the_stop)
    money = readouts_of(study.every_ranking, partial(_in_money, study))
    at_depths, depth_records = depth.at_depths(study)

    def cells(readouts: Mapping[Ranking, Mapping[str, Readout]]) -> tuple[Cell, ...]:
        return tuple(picked_cell(study, readouts, key, CELL_NAMES.get(key)) for key in readouts[lead])

    title = "The plan for the list" if lead.audience.is_list else "The stop"
    blocks: list[Block] = [
        Sentence(headline.cell, "headline", media=WORKBOOK),
        Figures(_input_cells(study), title="Inputs: type in the shaded cells", media=WORKBOOK),
        Charts((profit_chart(study),), beside=True, shown_while=objective.priced),
        Figures(cells(money), title="What it earns", shown_while=objective.priced),
        remark(study.chosen("Beside the profit", stop_notes.economics)),
        Figures(cells(stops), title=f"{title}, in {study.basis}" if study.basis else title),
        *at_depths,
        remark(caveat(study), WORKBOOK),
    ]
    records = [
        Records("decision", each.keys, _record(study, each, {**stops[each], **money[each]}))
        for each in study.every_ranking
    ]
    return Contribution(
        [Section("Decision", "Decision", "Where to stop, and what it earns.", tuple(blocks))],
        [*records, *depth_records],
        list(_target_not_met(study)),
        definitions=[(capital(objective.action.earning), objective.prices.definition), STOP, EXPECTED],
    )


def _input_cells(study: Study) -> tuple[Cell, ...]:
    action = study.objective.action
    named = Cell("Action", Constant(action.name), TEXT, name="action", note=action.meaning)
    base_rate = [study.inputs.base_rate] if study.lead.curve.totals.weights else []
    choice = [] if study.choice is None else [study.choice.cell]
    return named, *choice, *study.objective.cells, *base_rate, study.inputs.depth


def _at_the_stop(ranking: Ranking) -> Iterator[Readout]:
    stop, cutoff, action = ranking.stop, ranking.cutoff, ranking.objective.action
    label = action.rule_heading
    yield Readout("rule", label, cutoff.rule, TEXT, stop_notes.what_sets_it(ranking))
    scores, label = ranking.curve.counts.threshold.format, f"Last score {action.done}"
    yield Readout("threshold", label, cutoff.threshold, scores, stop_notes.precision(ranking))
    yield from ranking.audience.readouts(stop.position)
    for each in action.readouts(stop.selection, ranking.curve.outcome):
        yield each
        if each.key == "contacts":
            yield Readout(
                "depth", f"Share {action.done}", stop.selection.depth, PERCENT, stop_notes.near_best(ranking)
            )
    if ranking.curve.confusion is not None:
        matrix = ranking.matrix_of(stop.in_data).matrix
        for cell, meaning in zip(matrix, action.matrix, strict=True):
            note = stop_notes.in_the_data(
                ranking, cell, meaning.format(Positives=capital(ranking.words.positives))
            )
            yield Readout(cell.key or "", cell.label, cell.content, cell.format, note)


def _in_money(study: Study, ranking: Ranking) -> Iterator[Readout]:
    stop, objective, money = ranking.stop, ranking.objective, ranking.money
    name = capital(ranking.curve.outcome.extra + objective.action.earning)
    yield Readout("profit", name, stop.profit, money, stop_notes.profit_interval(ranking))
    expected = study.outlook(ranking).profit.held_out
    note = "Cross-validated: the stop is chosen on some rows and measured on others."
    yield Readout("profit_expected", f"{name} on new {ranking.words.rows}", expected, money, note)
    if objective.prices.unit_cost is not None:
        yield Readout("spend", "Spend", stop.spend, money)
    if objective.action.name == "review":
        total = objective.if_priced(objective.prices.at_stake(stop.selection.whole) - stop.profit)
        yield Readout("total_cost", "Total cost", total, money, "What is missed, and what the flags cost.")


def _record(study: Study, ranking: Ranking, readouts: Mapping[str, Readout]) -> dict[str, object]:
    stop, cutoff, objective = ranking.stop, ranking.cutoff, ranking.objective
    target = objective.target
    further: dict[str, Expr] = {
        "basis": stop.basis,
        "return_on_spend": objective.if_priced(stop.profit / stop.spend),
        "break_even_rate": stop.break_even_rate,
        "profit_everyone": stop.blanket_profit,
        "profit_forgone": stop.profit_forgone,
        "target_reached": when(target.is_rate, target.level_at(stop.margin), UNDEFINED),
        "near_best_from": stop.near_best[0],
        "near_best_to": stop.near_best[1],
        "tied_rows": cutoff.tied,
        "tied_rows_taken": cutoff.tied_taken,
    }
    figures = values_of(readouts) | {key: each.value for key, each in further.items()}
    figures |= dict(zip(("profit_low", "profit_high"), ranking.stop_profit_interval, strict=True))
    figures |= {key: np.nan for key in OF_ANY_ACTION if key not in figures}
    if "extra_responses" in figures:
        figures["positives"] = figures["extra_responses"]
    if study.cross_validation is not None:
        figures["profit_cross_validated"] = figures["profit_expected"]
    if not objective.decides.value:
        figures = dict.fromkeys(figures, np.nan)
    return {"action": objective.action.name, "chosen": ranking is study.lead, **figures}


def _target_not_met(study: Study) -> Iterator[LiveFinding]:
    if text := missed_target(study, study.lead).value:
        finding = found("target_not_met", "warning", text, study.lead, study.lead.same_decision)
        yield replace(finding, on_summary=False)  # the headline starts with it
