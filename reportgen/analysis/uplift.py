"""Whom does contact actually move? The Qini curve and the uplift in each bin."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from reportgen.analysis import plots
from reportgen.analysis.part import Noted, Part, across, band, found, interval_columns, padded, whiskers
from reportgen.analysis.side_by_side import key_columns
from reportgen.counting.inference import ALPHA, Rates, difference_interval, z_critical
from reportgen.counting.resampling import percentile_interval
from reportgen.counting.statistics import area_over_random
from reportgen.counting.tally import ARMS
from reportgen.counting.thinning import WHOLE_PERCENTS
from reportgen.report.blocks import DOCUMENTS, EVERYWHERE, WORKBOOK, Block, Charts, Table, remark
from reportgen.report.cells import Column
from reportgen.report.charts import Axis, Chart, Series
from reportgen.report.description import Section
from reportgen.report.expression import Constant, Expr, Stack
from reportgen.report.formats import ONE_DECIMAL, WHOLE, Format
from reportgen.report.functions import fixed, last, or_else
from reportgen.report.records import Records
from reportgen.report.text import bin_numbers
from reportgen.sample import Floats
from reportgen.workings.curve import Arms
from reportgen.workings.study import Study, same_data
from reportgen.workings.view import View

THIN = 30
AREA = (
    "The trapezoid area between Radcliffe's Qini curve and its random line, with depth running from 0 to 1. "
    "It reads as the mean extra responses over random targeting."
)
DEFINITIONS = (
    ("Uplift", "The treated rate minus the control rate."),
    (
        "Qini",
        "Treated positives − control positives × treated rows / control rows, cumulated down the ranking.",
    ),
    ("Qini area", AREA),
    (
        "Extra responses",
        "Qini × rows / treated rows: what contacting every selected row would add. Profit rests on it.",
    ),
)


def analyse(study: Study) -> Part:
    if not study.is_uplift:
        return Part()
    views = sorted(study.every_view, key=lambda view: view not in study.views)
    overall = _overall(study, views)
    blocks: list[Block] = [overall, remark(f"Qini area: {AREA[0].lower()}{AREA[1:]}")]
    records, tables = [], {}
    for row, view in enumerate(views):
        tables[view] = _by_bin(view, is_lead=view is study.lead)
        blocks.append(tables[view])
        figures = {column.key: column.value[row] for column in overall.columns if column.key}
        records += [
            Records.of_table("uplift_bins", view.keys, tables[view]),
            Records("summary", view.keys, figures),
        ]
    charts = (_qini_chart(study, views[: plots.MOST_CURVES]), _uplift_chart(study.lead, tables[study.lead]))
    guide = "Treated rows against control rows with the same scores. The difference is what contact causes."
    return Part(
        [Section("Uplift", "Uplift", guide, (*blocks, Charts(charts, media=WORKBOOK)))],
        records,
        [finding for view in study.views for finding in _findings(view)],
        charts=charts,
        definitions=DEFINITIONS,
    )


def _arms(view: View) -> Arms:
    assert view.curve.arms is not None
    return view.curve.arms


def _arm_rates(view: View) -> tuple[Rates, Rates]:
    treated, control = (
        Rates.of_bins(view.tally, view.bin_edges, measures=(ARMS[at], ARMS[at + 1])) for at in (0, 2)
    )
    return treated, control


def _area_interval(view: View) -> Floats:
    assert view.draws.qini is not None
    return np.ravel(percentile_interval(area_over_random(view.draws.depth, view.draws.qini)[:, None]))


def _overall(study: Study, views: Sequence[View]) -> Table:
    rate, count = study.lead.curve.totals.base_rate.format, study.lead.curve.count
    treated = across("Treated rate", views, lambda view: _arms(view).overall_rates[0], rate, "treated_rate")
    control = across("Control rate", views, lambda view: _arms(view).overall_rates[1], rate, "control_rate")
    intervals = np.transpose([_area_interval(view) for view in views])
    columns = (
        *key_columns(study, views),
        across("Treated", views, lambda view: last(_arms(view).treated), count, "treated"),
        across("Control", views, lambda view: last(_arms(view).control), count, "control"),
        treated,
        control,
        Column("Uplift", treated - control, rate, "uplift"),
        across(
            "Qini area",
            views,
            lambda view: fixed(view.ranking.statistics.qini_area, view.same_data),
            ONE_DECIMAL,
            "qini_area",
        ),
        *interval_columns("qini_area", intervals, same_data(views), ONE_DECIMAL),
    )
    return Table(columns, title="Overall", media=EVERYWHERE - {"email"})


def _by_bin(view: View, is_lead: bool) -> Table:
    bins, rate = view.bins, view.curve.totals.base_rate.format
    treated_positives, treated, control_positives, control = counts = [
        bins.summed(column.label, bins.so_far(column.label, column)) for column in _arms(view).columns
    ]
    treated_rate = Column("Treated rate", treated_positives / treated, rate, "treated_rate")
    control_rate = Column("Control rate", control_positives / control, rate, "control_rate")
    uplift = Column("Uplift", treated_rate - control_rate, rate.saying("not estimable"), "uplift")
    interval = [padded(bound, len(uplift)) for bound in difference_interval(*_arm_rates(view))]
    columns = (
        *bins.columns,
        *counts,
        treated_rate,
        control_rate,
        uplift,
        *interval_columns("uplift", interval, view.same_data, rate),
    )
    media = EVERYWHERE - {"email"} if is_lead else DOCUMENTS
    return Table(
        columns,
        bins.totals,
        bins.real_rows,
        folded=not is_lead,
        title=view.titled("By bin, best first"),
        media=media,
    )


def _qini_chart(study: Study, views: Sequence[View]) -> Chart:
    def or_zero(qini: Expr) -> Expr:
        return or_else(qini * 1, 0)

    series = []
    for colour, view in enumerate(views):
        position, qini = view.grid.position, _arms(view).qini
        start = or_zero(position.before(qini))
        curve = view.topic("Curves").column(
            "Qini", start + position.share * (or_zero(position.after(qini)) - start), ONE_DECIMAL
        )
        series.append(Series(plots.name_or(view, views, "Qini"), view.grid.depth, curve, colour=colour))
    first = views[0]
    if len(views) == 1 and first.draws.qini is not None:
        interval = percentile_interval(first.draws.at(first.draws.qini, WHOLE_PERCENTS))
        series = [replace(series[0], interval=band(first.topic("Curves"), curve, interval, first.same_data))]
    line = first.topic("Random targeting")
    ends = line.column("Qini", Stack([Constant(0.0), last(_arms(first).qini)]), ONE_DECIMAL)
    series.append(Series("Random", line.typed("Depth", [0, 1], WHOLE), ends, "baseline"))
    return Chart(
        "Qini",
        "The extra responses among treated rows, cumulated down the ranking, against random targeting.",
        plots.depth_axis(study.words),
        Axis(f"Extra {study.words.positives} among the treated", WHOLE),
        tuple(series),
    )


def _uplift_chart(view: View, table: Table) -> Chart:
    uplift, low, high = table.columns[-3:]
    reach = whiskers(view.topic("Uplift by bin"), uplift, (low.value, high.value), view.same_data)
    return Chart(
        view.titled("Uplift by bin"),
        "The treated rate minus the control rate in each bin, with a 95% interval.",
        Axis("Bin, best first", WHOLE),
        Axis("Treated rate − control rate", Format(max(uplift.format.decimals - 1, 0), percent=True)),
        (Series("Uplift", view.bins.number, uplift, "bars", interval=reach),),
        by_category=True,
    )


def _findings(view: View) -> Iterator[Noted]:
    treated, control = _arm_rates(view)
    low, high = _area_interval(view)
    if not low > 0:
        text = (
            "The ranking is not clearly better than random targeting: the 95% interval of its Qini area "
            f"runs from {ONE_DECIMAL.show(low)} to {ONE_DECIMAL.show(high)}."
        )
        yield found("no_better_than_random", "warning", text, view)
    thin = ~(np.minimum(treated.rows, control.rows) > THIN - 1e-6)
    if thin.any():
        text = (
            f"An arm has fewer than {THIN} rows in {bin_numbers(thin)}, so the uplift there is rough or "
            "not estimable."
        )
        yield found("thin_arms", "warning", text, view)
    harmed = difference_interval(treated, control, z_critical(ALPHA / 2 / len(thin)))[1] < 0
    if harmed.any():
        text = (
            f"Contact does harm in {bin_numbers(harmed)}: treated rows respond less than controls, beyond "
            "chance."
        )
        yield found("contact_does_harm", "warning", text, view)
