"""The Groups sheet: the whole calculation from top to bottom, as a textbook sets it out."""

from collections.abc import Iterator
from dataclasses import replace

from reportgen.analysis.grouped.results import GroupResults
from reportgen.analysis.shared import plots
from reportgen.analysis.thresholds import decision_columns
from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import UNDEFINED
from reportgen.formulas.formats import TEXT
from reportgen.formulas.functions import absolute, all_of, total, when
from reportgen.formulas.text import plain
from reportgen.report.blocks import PAGE, WORKBOOK, Block, Charts, Table
from reportgen.report.charts import Chart
from reportgen.report.description import Check, Section
from reportgen.workings.grouped.chain import LIVE_GROUPS, GroupTable, of_split
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study

PAGE_ROWS = 100


def calculation(study: Study, chain: GroupTable, results: GroupResults) -> Section:
    charts = (plots.gain_chart(study, study.rankings), plots.lift_chart(study, study.rankings))
    blocks: list[Block] = [_groups(chain), _ranking_for_the_page(results)]
    if chain.is_live:
        rankings = sorted(study.every_ranking, key=lambda each: each is not study.lead)
        blocks += [_thresholds(chain, each, each is study.lead) for each in rankings]
        blocks.append(_thresholds_for_the_terminal(chain, study.lead))
    blocks.append(Charts(tuple(map(_without_extras, charts)), title="3. Gain and lift", media=WORKBOOK))
    fitted = "its own rows" if chain.training is None else f"its '{plain(chain.training, 40)}' rows"
    editing = "In the workbook, you can change a shaded cell or add a group in a spare row."
    if not chain.is_live:
        editing = f"With over {LIVE_GROUPS:,} groups, the counts cannot be edited."
    return Section("Groups", "Groups", f"A group's probability comes from {fitted}. {editing}", tuple(blocks))


def checks(chain: GroupTable) -> Iterator[Check]:
    if not chain.is_live:
        return
    for split, totals in chain.totals.items():
        advice = f"{of_split('The counts', split)} on Groups must hold both positives and negatives."
        yield Check(
            of_split("There are positives and negatives", split),
            all_of(totals.positives > 0, totals.negatives > 0),
            advice,
        )
    counts = chain.typed[chain.training]
    gap = total(chain.rows) - total(counts[POSITIVES]) - total(counts[NEGATIVES])
    advice = (
        "A count on Groups was moved, or a row was inserted. Undo that (Ctrl+Z), and add a group in "
        "a spare row."
    )
    yield Check("The groups' rows add up", absolute(gap) < chain.totals[chain.training].rounding, advice)


def _without_extras(chart: Chart) -> Chart:
    """Keep the curve and the line to beat."""
    return replace(
        chart, series=(chart.series[0], *(each for each in chart.series if each.style == "baseline"))
    )


def _groups(chain: GroupTable) -> Table:
    return Table(
        (
            chain.name,
            *chain.labels,
            *chain.counts,
            chain.rows,
            *chain.adjusted,
            chain.probability,
            chain.rank,
            chain.step,
        ),
        {column: total(column) for column in (*chain.counts, chain.rows)},
        real_rows=chain.is_real,
        title="1. Counts and probabilities",
        media=WORKBOOK,  # the page has the same groups, ranked
    )


def _ranking_for_the_page(results: GroupResults) -> Table:
    rates = dict.fromkeys((results.probability, results.rate))
    return Table(
        (
            results.rank,
            results.name,
            results.rows,
            results.share,
            results.positives,
            *rates,
            results.lift,
            results.selected,
        ),
        most_page_rows=PAGE_ROWS,
        answers=(results.name, results.probability, results.selected),
        media=PAGE,
    )


def _thresholds(chain: GroupTable, ranking: Ranking, is_lead: bool) -> Table:
    curve, counts = ranking.curve, ranking.curve.counts
    assert counts.is_spare is not None
    name = Column("Group", when(counts.is_spare, UNDEFINED, chain.at_steps(chain.name, counts.step)), TEXT)
    return Table(
        (
            name,
            counts.step,
            counts.threshold,
            *curve.outcome.textbook_columns,
            *(decision_columns(ranking) if is_lead else ()),
        ),
        is_spare=counts.is_spare,
        names="step_{}" + ranking.suffix,
        title=of_split(
            "2. The groups in rank order" if is_lead else "The same order on other rows", ranking.split
        ),
        media=WORKBOOK,
    )


def _thresholds_for_the_terminal(chain: GroupTable, ranking: Ranking) -> Table:
    counts = ranking.curve.counts
    assert counts.is_spare is not None
    rank, name = (
        Column(each.label, chain.at_steps(each, counts.step), each.format)
        for each in (chain.rank, chain.name)
    )
    columns = (rank, name, counts.threshold, *ranking.curve.outcome.textbook_columns)
    return Table(columns, real_rows=~counts.is_spare.value, media=frozenset({"terminal"}))
