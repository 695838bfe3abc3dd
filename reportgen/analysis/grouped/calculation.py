"""The Groups sheet: the whole calculation from left to right, as it would be done by hand."""

from dataclasses import replace

from reportgen.analysis.grouped.results import GroupResults
from reportgen.analysis.shared import plots
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import Format
from reportgen.formulas.functions import total
from reportgen.formulas.text import plain
from reportgen.report.blocks import PAGE, WORKBOOK, Charts, Table
from reportgen.report.charts import Chart
from reportgen.report.description import Section
from reportgen.workings.confusion import Confusion
from reportgen.workings.grouped.chain import LIVE_GROUPS, GroupChain, of_split
from reportgen.workings.study import Study

PAGE_ROWS = 100


def calculation(study: Study, chain: GroupChain, results: GroupResults) -> Section:
    charts = (plots.gain_chart(study, study.rankings), plots.lift_chart(study, study.rankings))
    ranking = _ranking(chain, results)
    blocks = (
        Charts(tuple(map(_live_part, charts)), pinned=True, media=WORKBOOK),
        _groups(chain),
        replace(ranking, title="2. Ranking", beside=True, media=WORKBOOK),
        replace(ranking, media=PAGE),
        _thresholds(study, chain),
    )
    fitted = "its own rows" if chain.training is None else f"the '{plain(chain.training, 40)}' rows"
    editing = "change a shaded count, or add a group in a spare row, and all the rest follows."
    if not chain.is_live:
        editing = f"changed counts flow on, but with over {LIVE_GROUPS:,} groups the order is fixed."
    return Section(
        "Groups", "Groups", f"A group's probability comes from {fitted}. In the workbook, {editing}", blocks
    )


def _live_part(chart: Chart) -> Chart:
    """A low chart has room for the curve that follows an edit, and the line to beat."""
    curve, baselines = chart.series[0], (each for each in chart.series if each.style == "baseline")
    return replace(
        chart,
        title=f"{chart.title} from these counts",
        series=(replace(curve, name=chart.title, interval=None), *baselines),
    )


def _groups(chain: GroupChain) -> Table:
    return Table(
        (chain.number, *chain.labels, *chain.counts, chain.rows, chain.probability, chain.rank),
        {column: total(column) for column in (*chain.counts, chain.rows)},
        real_rows=chain.is_real,
        title="1. Groups and their probabilities",
        media=WORKBOOK,  # the page has the same groups, ranked
    )


def _ranking(chain: GroupChain, results: GroupResults) -> Table:
    rates = dict.fromkeys((chain.ranked_probability, results.rate))
    return Table(
        (
            *(chain.ranked_rank, chain.names.ranked, results.rows, results.share, results.positives),
            *(*rates, results.lift, results.selected),
        ),
        real_rows=chain.is_real,
        most_page_rows=PAGE_ROWS,
        answers=(chain.names.ranked, chain.ranked_probability, results.selected),
    )


def _thresholds(study: Study, chain: GroupChain) -> Table:
    """With formulas of its own, so that a click on a cell shows the step and not a link."""
    curve = study.lead.curve
    assert curve.confusion is not None and curve.counts.groups is not None

    def column(label: str, content: Expr, format: Format, key: str) -> Column:
        return Column("TPR / support (lift)" if key == "cumulative_lift" else label, content, format)

    table = Confusion(
        column, curve.confusion.tp.content, curve.confusion.fp.content, curve.totals, curve.count
    )
    return Table(
        (
            Column("Down to rank", curve.counts.groups.last_rank, chain.rank.format),
            Column("Threshold", curve.counts.threshold, chain.probability.format),
            *(table.tp, table.fp, table.selected, table.tpr, table.support, table.cumulative_lift),
        ),
        beside=True,
        title=of_split("3. Thresholds", study.lead.split),
        media=WORKBOOK,
    )
