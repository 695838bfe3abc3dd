"""The decile table, and how sure its figures are."""

from collections.abc import Iterator
from dataclasses import replace

from reportgen.analysis.part import Part, base_rate_remark, interval_columns, padded
from reportgen.report.blocks import DOCUMENTS, EVERYWHERE, WORKBOOK, Block, Table, remark
from reportgen.report.cells import Cell, Column
from reportgen.report.description import Section
from reportgen.report.expression import Constant, Expr
from reportgen.report.formats import LIFT, PERCENT, TEXT
from reportgen.report.functions import absolute, when
from reportgen.report.records import Records
from reportgen.workings.confusion import cumulative_lift
from reportgen.workings.study import Study
from reportgen.workings.view import View


def analyse(study: Study) -> Part:
    if study.is_uplift:
        return Part()
    blocks: list[Block] = []
    records = []
    for view in sorted(study.every_view, key=lambda view: view not in study.views):
        bins = view.bins
        table = Table(
            bins.columns,
            {column: bins.totals[column] for column in bins.columns if column in bins.totals},
            bins.real_rows,
            folded=view not in study.views,
            title=view.name,
            media=EVERYWHERE if view is study.lead else DOCUMENTS,
        )
        further = [*_in_money(view, table), _intervals(view)]
        blocks += [table, *_remarks(view), *further]
        records += [Records.of_table("bins", view.keys, each) for each in (table, *further)]
    name = "Deciles" if study.settings.bins == 10 else "Bins"
    guide = "Best first. Bin lift is one bin's own; gain and cumulative lift cover everything down to it."
    return Part(
        [Section(name, name, study.in_sample + guide, tuple(blocks))],
        records,
        checks=[_adds_up(view) for view in study.every_view],
        definitions=_definitions(study),
    )


def _in_money(view: View, table: Table) -> Iterator[Table]:
    if columns := view.bins.money_columns:
        number = Column("Bin", view.bins.number, view.bins.number.format)
        totals = {columns[0]: view.bins.totals[columns[0]]}
        yield replace(table, columns=(number, *columns), totals=totals, title=view.titled("In money"))


def _intervals(view: View) -> Table:
    bins, rows = view.bins, len(view.bins.number)
    depths = bins.depth.value[bins.real_rows]
    gain = [padded(bound, rows) for bound in view.gain_interval(depths)]
    lift = [cumulative_lift(Constant(bound), bins.depth).value for bound in gain]
    columns = [Column("Bin", bins.number, bins.number.format)]
    if view.curve.confusion is not None:
        rate = [padded(bound, rows) for bound in view.bin_rates.wilson()]
        columns += interval_columns("rate", rate, view.same_data, bins.rate.format, "Rate,")
    columns += interval_columns(bins.gain.key, gain, view.same_data, PERCENT, f"{bins.gain.label},")
    columns += interval_columns(
        bins.cumulative_lift.key, lift, view.same_data, LIFT, f"{bins.cumulative_lift.label},"
    )
    title = view.titled("95% intervals")
    return Table(tuple(columns), real_rows=bins.real_rows, folded=True, title=title)


def _remarks(view: View) -> Iterator[Block]:
    yield from base_rate_remark(view)
    if view.merged is not None:
        exact = "These figures are exact."
        between = (
            "Interpolated: after that edit, the bin edges fall between the thresholds kept. Rerun for "
            "exact figures."
        )
        yield remark(when(view.same_data, exact, between), WORKBOOK)


def _adds_up(view: View) -> Cell:
    bins, totals = view.bins, view.curve.totals
    gap: Expr = absolute(bins.totals[bins.rows] - totals.rows)
    if view.curve.confusion is not None:
        gap = gap + absolute(bins.totals[bins.positives] - totals.positives)
    return Cell(
        view.titled("Bins add up to the totals"), when(gap <= totals.rows * 1e-9, "OK", "Check"), TEXT
    )


def _definitions(study: Study) -> list[tuple[str, str]]:
    ties = "A tie that spans an edge is shared in proportion, so a bin can hold a fraction of a positive."
    if study.cutter.keep_ties:
        ties = "An edge inside a tie moves to the end of that tie, and bins left empty are dropped."
    definitions = [("Bins", f"Equal parts of the ranking, best first. {ties}")]
    if study.has_responses:
        definitions.append(("Bin lift", "One bin's positive rate as a multiple of the base rate."))
    if study.lead.curve.amount is not None:
        definitions.append(
            ("Amount gain", "The share of the total amount captured. Its lift is that share / depth.")
        )
    return definitions
