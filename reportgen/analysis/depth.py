"""This module shows what other shares of the ranking give: the one that is tried, and the usual few."""

from collections.abc import Iterator

import numpy as np

from reportgen.analysis.shared.contribution import Contribution
from reportgen.formulas.cells import CellGroup, Column
from reportgen.formulas.expression import Constant, Expr, Typed
from reportgen.formulas.formats import WHOLE, WHOLE_PERCENT, show_share, spell_share
from reportgen.formulas.functions import absolute, is_number, statistic, when
from reportgen.formulas.text import joined, say
from reportgen.report.blocks import DOCUMENTS, PAGE, Block, Table, remark
from reportgen.report.description import Section
from reportgen.report.records import Records
from reportgen.workings.needs import Needs
from reportgen.workings.outcomes.outcome import NamedFigure, Outcome
from reportgen.workings.points import AtDepth
from reportgen.workings.ranking import Ranking
from reportgen.workings.selection import Level, Selection
from reportgen.workings.study import Study
from reportgen.workings.words import capital

TOP_DEPTHS = np.array([0.01, 0.02, 0.05, 0.1, 0.2])
USEFUL_LIFT = 2.0


def _lift_is_useful(gained: Level) -> Level:
    return lambda top: gained(top) * top.whole.rows / gained(top.whole) - USEFUL_LIFT * top.rows


def needs(outcome: type[Outcome]) -> Needs:
    return Needs(TOP_DEPTHS.tolist(), [_lift_is_useful(outcome.gained)] if outcome.has_lift else [])


def trial_sentence(study: Study) -> Expr:
    """Say what the share that the reader typed gives, beside the cell that they typed it into."""
    objective, tried, money = study.objective, study.tried, study.lead.money
    action, cell_group = objective.action, CellGroup("At the share tried, in words")
    acted_on = action.acted_on(tried)
    opening = say(
        "{end} {share}: {count} {acted}",
        end="Safest" if action.rule_names_the_rest else "Top",
        share=spell_share(study.inputs.depth),
        count=WHOLE.spell(acted_on.rows),
        acted=action.acted.lower(),
    )
    profit = cell_group.cell(
        "Profit", objective.if_priced(objective.prices.profit(tried, cell_group)), money, "tried_profit"
    )
    more = cell_group.cell(
        "Less the profit at the cutoff", objective.if_priced(profit - study.profit), money, "tried_gap"
    )
    less, beyond = " less than the best", " more, but it breaks your limit or target"
    against = when(
        objective.target.is_threshold,
        joined(when(more > 0, " more", " less"), " than at your threshold"),
        when(more > 0, beyond, less),
    )
    earned = say(
        ", a {earning} of {profit}, which is {gap}{against}",
        earning=action.earning,
        profit=money.spell(profit),
        gap=money.spell(absolute(more)),
        against=against,
    )
    reached = action.result(tried, study.lead.curve.outcome, Constant(study.words.gained))
    sentence = joined(
        opening,
        when(
            objective.priced,
            cell_group.figure("With prices", earned),
            cell_group.figure("Without prices", joined(",", reached)),
        ),
        ".",
    )
    return when(is_number(study.inputs.depth), sentence, study.inputs.depth.note)


def analyse(study: Study) -> Contribution:
    """Tabulate the usual shares. A list has shares of its own, so the report then shows no table."""
    blocks: list[Block] = []
    records = []
    for ranking in sorted(study.rankings, key=lambda each: each is not study.lead):
        table, figures = _usual_shares(ranking, is_lead=ranking is study.lead)
        blocks.append(table)
        if ranking.curve.outcome.has_lift and np.isfinite(ends := _lift_runs_out(ranking)):
            text = f"Past the top {show_share(ends)}, the lift stays under {USEFUL_LIFT:g}."
            blocks.append(remark(statistic(text, ranking.same_data), table.media))
        records += [
            Records("depths", ranking.keys, {"depth": TOP_DEPTHS} | figures),
            *_further_records(ranking),
        ]
    records.sort(key=lambda each: [ranking.keys for ranking in study.rankings].index(each.keys))
    guide = f"This shows what some usual shares of the {study.words.rows} would give."
    section = Section("Other shares", "Other shares", guide, tuple(blocks), sheet=study.lead.bins_sheet)
    return Contribution([section] if study.lead.listed is None else [], records)


def _readouts(ranking: Ranking, selection: Selection, cell_group: CellGroup) -> Iterator[NamedFigure]:
    objective, scale = ranking.objective, ranking.audience.scale
    scaled = (
        selection
        if isinstance(scale, Constant)
        else selection.each(lambda figure: figure * scale)
        .placed(CellGroup(cell_group.title, cell_group.suffix, "scaled"), ranking.curve.count)
        .within(ranking.cutoff.selection.whole)
    )
    yield from objective.action.readouts(scaled, ranking.curve.outcome)
    profit = objective.if_priced(objective.prices.profit(scaled, cell_group))
    yield NamedFigure("profit", capital(objective.action.earning), profit, ranking.money)


def _usual_shares(ranking: Ranking, is_lead: bool) -> tuple[Table, dict[str, object]]:
    cell_group, action = ranking.cell_group("The usual shares"), ranking.objective.action
    depths = cell_group.typed("Top share", TOP_DEPTHS, WHOLE_PERCENT, "usual_share")
    selection = AtDepth(ranking.curve, cell_group, depths, ranking.curve.at).selection
    readouts = list(_readouts(ranking, selection, cell_group))
    shown = (*action.tiles(ranking.curve.outcome), "profit")
    columns = {
        each.key: Column(each.label, cell_group.figure(each.label, each.figure, each.format), each.format)
        for each in readouts
        if each.key in shown
    }
    shares = 1 - TOP_DEPTHS if action.rule_names_the_rest else TOP_DEPTHS
    table = Table(
        (Column(action.share_name, Typed(shares), WHOLE_PERCENT), *columns.values()),
        answers=tuple(column for key, column in columns.items() if key in ("gain", "profit")),
        title=ranking.name,
        folded=not is_lead,
        media=DOCUMENTS if ranking.groups is None else PAGE,
    )
    return table, {each.key: each.figure.value for each in readouts}


def _lift_runs_out(ranking: Ranking) -> float:
    return ranking.curve.last_crossing(_lift_is_useful(ranking.curve.outcome.gained))


def _further_records(ranking: Ranking) -> Iterator[Records]:
    at_depth = ranking.at_depth
    figures = {each.key: each.figure.value for each in _readouts(ranking, at_depth.selection, CellGroup(""))}
    yield Records("chosen_depth", ranking.keys, {"depth": at_depth.depth.value} | figures)
    if ranking.curve.outcome.has_lift:
        names = ("gain_low", "gain_high", "cumulative_lift_low", "cumulative_lift_high")
        bounds = np.ravel(ranking.bootstrap.intervals_at(at_depth.depth))
        yield Records(
            "chosen_depth",
            ranking.keys,
            {"lift_below_2_at": _lift_runs_out(ranking), **dict(zip(names, bounds, strict=True))},
        )
        yield Records(
            "depths",
            ranking.keys,
            dict(zip(names, ranking.bootstrap.gain_interval(TOP_DEPTHS), strict=False)),
        )
    if ranking.curve.confusion is not None:
        yield Records.of_cells("chosen_depth", ranking.keys, ranking.matrix_of(at_depth.selection).matrix)
