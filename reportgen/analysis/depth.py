"""What a given depth captures: the chosen one, the usual few, and where the lift runs out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analysis.shared.contribution import base_rate_remark, interval_columns, interval_text
from reportgen.counting.thinning import USEFUL_LIFT
from reportgen.formulas.cells import Cell, Column
from reportgen.formulas.expression import UNDEFINED, Constant, Expr, Typed, as_expression
from reportgen.formulas.formats import LIFT, PERCENT, WHOLE, WHOLE_PERCENT, Format, for_counts, spell_share
from reportgen.formulas.functions import all_of, is_number, largest, lesser, look_up, when
from reportgen.formulas.text import say
from reportgen.report.blocks import PAGE, Block, Figures, Slider, Table
from reportgen.report.records import Records
from reportgen.workings.at_depth import TOP_DEPTHS, AtDepth
from reportgen.workings.confusion import Confusion
from reportgen.workings.curve import crossing
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study
from reportgen.workings.words import capital


@dataclass(frozen=True)
class DepthResults:
    blocks: Sequence[Block]
    records: Sequence[Records]


def analyse_at_depth(study: Study) -> DepthResults:
    depths = Column("Top", Typed(TOP_DEPTHS), WHOLE_PERCENT, "depth")
    tops = {
        ranking: _columns(study, ranking, AtDepth(ranking.curve, ranking.topic("Top depths"), depths))
        for ranking in study.rankings
    }
    chosen = {ranking: list(_figures(study, ranking)) for ranking in study.rankings}
    cells = [_picked_cell(study, each) for each in zip(*chosen.values(), strict=True)]
    columns = [_picked_column(study, each) for each in zip(*tops.values(), strict=True)]
    fitted = ", in-sample" if study.in_sample else ""
    most = study.chosen(
        "Deepest", lambda ranking: ranking.stop.reach.rows_allowed / ranking.curve.totals.rows
    )
    blocks = [
        Slider(study.inputs.depth, study.inputs.depth_in_use, most, title="Try a depth"),
        Figures(tuple(cells), title=f"At the chosen depth{fitted}"),
        Table((depths, *columns), title=f"At the usual depths{fitted}"),
        *base_rate_remark(study.lead, PAGE),
    ]
    records = []
    for ranking in study.rankings:
        records.append(
            Records.of_table(
                "depths", ranking.keys, Table((depths, *tops[ranking], *_intervals(study, ranking)))
            )
        )
        records.append(Records.of_cells("chosen_depth", ranking.keys, chosen[ranking]))
        if not study.is_uplift:
            names = ("gain_low", "gain_high", "cumulative_lift_low", "cumulative_lift_high")
            records.append(
                Records(
                    "chosen_depth",
                    ranking.keys,
                    dict(zip(names, np.ravel(ranking.intervals_at_depth), strict=True)),
                )
            )
    return DepthResults(blocks, records)


def _picked_cell(study: Study, cells: Sequence[Cell]) -> Cell:
    """The same figure of every ranking, as one cell that follows the choice on the Decision sheet."""
    like = cells[study.lead.number]

    def note(ranking: Ranking) -> Expr:
        return as_expression(cells[ranking.number].note)

    remark = like.note if isinstance(like.note, str) else note
    return study.cell(
        like.label, lambda ranking: cells[ranking.number].content, like.format, remark, like.name
    )


def _picked_column(study: Study, columns: Sequence[Column]) -> Column:
    like = columns[study.lead.number]
    return replace(
        like, content=study.chosen(like.label, lambda ranking: columns[ranking.number].content, like.format)
    )


def _readouts(study: Study, ranking: Ranking, reading: AtDepth) -> Iterator[tuple[str, Expr, Format, str]]:
    """Counts are on the scale of the list to be contacted."""
    scale, words = ranking.stop.reach.scale, study.words
    yield "Contacts", reading.contacts * scale, WHOLE, "contacts"
    gained = reading.gained * scale
    if study.is_uplift:
        yield f"Extra {words.positives}", gained, reading.gained.format, "extra_responses"
        yield "Uplift", reading.gained / reading.contacts, ranking.curve.totals.base_rate.format, "uplift"
    elif study.has_responses:
        yield capital(words.positives), gained, for_counts(gained.value), "positives"
        yield "Rate", reading.gained / reading.contacts, ranking.curve.totals.base_rate.format, "rate"
    else:
        yield "Amount", gained, ranking.money, "amount"
    yield "Gain", reading.gain, PERCENT, "gain"
    if not study.is_uplift:
        yield "Cumulative lift", reading.lift, LIFT, "cumulative_lift"
    yield (
        "Profit",
        ranking.stop.if_priced(reading.position.read(ranking.stop.profits)),
        ranking.stop.money,
        "profit",
    )


def _columns(study: Study, ranking: Ranking, reading: AtDepth) -> list[Column]:
    return [
        Column(*readout, on_page=bool(np.isfinite(readout[1].value).any()))
        for readout in _readouts(study, ranking, reading)
    ]


def _intervals(study: Study, ranking: Ranking) -> tuple[Column, ...]:
    if study.is_uplift:
        return ()
    return interval_columns("gain", ranking.gain_interval(TOP_DEPTHS), ranking.same_data, PERCENT)


def _figures(study: Study, ranking: Ranking) -> Iterator[Cell]:
    reading, totals = ranking.at_depth, ranking.curve.totals
    yield Cell("Depth", reading.depth, PERCENT, "depth", note=_precision(ranking))
    notes: dict[str, Expr | str] = {}
    if not study.is_uplift:
        gain, lifts = ranking.intervals_at_depth
        notes["gain"] = interval_text(gain, PERCENT, ranking.same_at_depth)
        notes["cumulative_lift"] = interval_text(lifts, LIFT, ranking.same_at_depth)
    if study.has_responses:
        notes["rate"] = say("The base rate is {rate}.", rate=spell_share(totals.base_rate))
    for label, content, format, key in _readouts(study, ranking, reading):
        yield Cell(
            label,
            content,
            format,
            key,
            name="gain_at_depth" if key == "gain" else None,
            note=notes.get(key, ""),
        )
    if study.has_responses:
        yield from _confusion(ranking)
    if not study.is_uplift:
        depth = _lift_runs_out(ranking)
        note = when(is_number(depth), "It stays below from there on.", "It is never that high.")
        yield Cell(
            f"Cumulative lift under {USEFUL_LIFT:g} from", depth, PERCENT, "lift_below_2_at", note=note
        )


def _confusion(ranking: Ranking) -> Iterator[Cell]:
    """On the scale of the rows given, as on the Thresholds sheet."""
    reading, topic = ranking.at_depth, ranking.topic("At the chosen depth")
    count = for_counts(reading.gained.value, reading.contacts.value)

    def cell(label: str, content: Expr, format: Format, key: str) -> Cell:
        return Cell(label, content, format, key, topic=topic.title)

    table = Confusion(cell, reading.gained, reading.contacts - reading.gained, ranking.curve.totals, count)
    noun = capital(ranking.words.positives)
    meanings = (f"{noun} selected", "Others selected", f"{noun} missed", "Others left alone")
    for each, meaning in zip(table.matrix, meanings, strict=True):
        yield Cell(
            each.label, each, count, each.key, note=f"{meaning}, among the {ranking.words.rows} in the data."
        )


def _precision(ranking: Ranking) -> Expr:
    if ranking.merged is None:
        return Constant("Exact.")
    position = ranking.at_depth.position
    between = all_of(position.after(ranking.merged) > 0, position.splits_a_step)
    return when(between, "Interpolated between kept thresholds: rerun for exact.", "Exact.")


def _lift_runs_out(ranking: Ranking) -> Expr:
    curve = ranking.curve

    def excess(gained: Expr, contacts: Expr) -> Expr:
        return gained * curve.totals.rows / curve.total_gained - USEFUL_LIFT * contacts

    final = largest(curve.counts.step, excess(curve.gained, curve.contacts) >= 0) + 1
    topic = ranking.topic("Where the lift runs out")
    row = topic.cell("Row before", lesser(final, len(curve) - 1), WHOLE)
    depth = crossing(curve, row, lambda at: excess(look_up(curve.gained, at), look_up(curve.contacts, at)))
    return topic.cell("Depth", when(look_up(curve.contacts, row) > 0, depth, UNDEFINED), PERCENT)
