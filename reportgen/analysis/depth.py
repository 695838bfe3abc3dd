"""What a given depth captures: the chosen one, the usual few, and where the lift runs out."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.analysis.shared.columns import base_rate_remark, interval_text
from reportgen.analysis.shared.picking import picked_cell, picked_column, readouts_of, values_of
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Constant, Expr, Typed
from reportgen.formulas.formats import LIFT, PERCENT, WHOLE_PERCENT
from reportgen.formulas.functions import all_of, is_number, when
from reportgen.report.blocks import PAGE, Block, Figures, Slider, Table
from reportgen.report.records import Records
from reportgen.workings.at_depth import AtDepth
from reportgen.workings.needs import Needs
from reportgen.workings.outcomes.outcome import Outcome, Readout
from reportgen.workings.ranking import Ranking
from reportgen.workings.selection import Level, Selection
from reportgen.workings.study import Study

TOP_DEPTHS = np.array([0.01, 0.02, 0.05, 0.1, 0.2])
USEFUL_LIFT = 2.0


def _lift_is_useful(gained: Level) -> Level:
    return lambda top: gained(top) * top.whole.rows / gained(top.whole) - USEFUL_LIFT * top.rows


def needs(outcome: type[Outcome]) -> Needs:
    return Needs(TOP_DEPTHS.tolist(), [_lift_is_useful(outcome.gained)] if outcome.has_lift else [])


def at_depths(study: Study) -> tuple[list[Block], list[Records]]:
    """A list has depths of its own, so beside one the Decision sheet gets no blocks."""
    depths = Column("Top", Typed(TOP_DEPTHS), WHOLE_PERCENT, "depth")
    tops = readouts_of(study.rankings, partial(_at_the_usual_depths, depths))
    chosen = readouts_of(study.rankings, _at_the_chosen_depth)
    records = []
    for ranking in study.rankings:
        records += [
            Records("depths", ranking.keys, {"depth": TOP_DEPTHS} | values_of(tops[ranking])),
            Records("chosen_depth", ranking.keys, values_of(chosen[ranking])),
            *_further_records(ranking),
        ]
    fitted = f", in {study.basis}" if study.basis else ""
    names = {"gain": "gain_at_depth"}
    cells = tuple(picked_cell(study, chosen, key, names.get(key)) for key in chosen[study.lead])
    most = study.chosen("Deepest", lambda ranking: ranking.stop.deepest)
    columns = {key: picked_column(study, tops, key) for key in tops[study.lead]}
    blocks: list[Block] = [
        Slider(study.inputs.depth, study.inputs.depth_in_use, most, title="Try a depth"),
        Figures(cells, title=f"At the chosen depth{fitted}"),
        Table(
            (depths, *columns.values()),
            answers=tuple(column for key, column in columns.items() if key in ("gain", "profit")),
            title=f"At the usual depths{fitted}",
        ),
        *base_rate_remark(study.lead, PAGE),
    ]
    return [] if study.lead.audience.is_list else blocks, records


def _readouts(ranking: Ranking, selection: Selection) -> Iterator[Readout]:
    objective, scaled = ranking.objective, selection.scaled(ranking.audience.scale)
    yield from objective.action.readouts(scaled, ranking.curve.outcome)
    yield Readout("profit", objective.action.earning.capitalize(), objective.profit(scaled), ranking.money)


def _at_the_usual_depths(depths: Column, ranking: Ranking) -> Iterator[Readout]:
    topic = ranking.topic("Top depths")
    return _readouts(
        ranking, AtDepth(ranking.curve, depths, topic.column, partial(ranking.curve.along, topic)).selection
    )


def _at_the_chosen_depth(ranking: Ranking) -> Iterator[Readout]:
    curve, notes = ranking.curve, {}
    yield Readout("depth", "Depth", ranking.at_depth.depth, PERCENT, _precision(ranking))
    if curve.outcome.has_lift:
        gain, lift = ranking.bootstrap.intervals_at(ranking.inputs.depth_in_use)
        notes["gain"] = interval_text(gain, PERCENT, ranking.same_at_depth)
        notes["cumulative_lift"] = interval_text(lift, LIFT, ranking.same_at_depth)
    for each in _readouts(ranking, ranking.at_depth.selection):
        yield replace(each, note=notes.get(each.key, ""))
    if curve.outcome.has_lift:
        depth = curve.last_crossing(
            ranking.topic("Where the lift runs out"), _lift_is_useful(curve.outcome.gained)
        )
        note = when(is_number(depth), "It stays below from there on.", "It is never that high.")
        yield Readout("lift_below_2_at", f"Cumulative lift under {USEFUL_LIFT:g} from", depth, PERCENT, note)


def _further_records(ranking: Ranking) -> Iterator[Records]:
    if ranking.curve.confusion is not None:
        yield Records.of_cells(
            "chosen_depth", ranking.keys, ranking.matrix_of(ranking.at_depth.selection).matrix
        )
    if ranking.curve.outcome.has_lift:
        names = ("gain_low", "gain_high", "cumulative_lift_low", "cumulative_lift_high")
        bounds = np.ravel(ranking.bootstrap.intervals_at(ranking.inputs.depth_in_use))
        yield Records("chosen_depth", ranking.keys, dict(zip(names, bounds, strict=True)))
        yield Records(
            "depths",
            ranking.keys,
            dict(zip(names, ranking.bootstrap.gain_interval(TOP_DEPTHS), strict=False)),
        )


def _precision(ranking: Ranking) -> Expr:
    if ranking.curve.merged is None:
        return Constant("Exact.")
    position = ranking.at_depth.position
    between = all_of(position.after(ranking.curve.merged) > 0, position.splits_a_step)
    return when(between, "Interpolated between kept thresholds: rerun for exact.", "Exact.")
