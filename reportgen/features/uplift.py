"""Shows whom contact really moves, with the Qini curve and the uplift in each bin."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.core.curve import Points
from reportgen.core.outcomes import AmountUplift, Arms, Uplift, arm_rates
from reportgen.core.ranking import Ranking
from reportgen.core.resampling import percentile_interval
from reportgen.core.statistics import ALPHA, area_over_random, uplift_interval, z_critical
from reportgen.core.study import Study, same_data
from reportgen.dataset import Floats
from reportgen.features.charts import (
    MOST_CURVES,
    bin_axis,
    curves,
    drawn_rankings,
    in_the_data,
    marked_profit_chart,
    on_the_decision,
    share_axis,
    with_cutoff,
)
from reportgen.features.columns import UpliftColumns, across, band, interval_columns, key_columns, whiskers
from reportgen.features.contribution import Contribution, LiveFinding, found
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import ONE_DECIMAL, WHOLE, Format
from reportgen.formulas.functions import statistic, total
from reportgen.formulas.text import bin_numbers
from reportgen.report.blocks import (
    DOCUMENTS,
    EVERYWHERE,
    PAGE,
    Axis,
    Block,
    Chart,
    Charts,
    Records,
    Series,
    Table,
    remark,
)
from reportgen.report.description import Section

THIN = 30
AREA = (
    "The Qini area is the area between Radcliffe's Qini curve and the line for picking at random. It says "
    "how many more responses the ranking adds than picking at random, averaged over every share contacted."
)
DEFINITIONS = (
    ("Uplift", "This is the response rate of the treated rows minus that of the control group."),
    (
        "Qini",
        "This is treated positives − control positives × treated rows / control rows, added up down the "
        "ranking.",
    ),
    ("Qini area", AREA),
    (
        "Extra responses",
        "This is what contacting every selected row would add: Qini × rows / treated rows. The profit is "
        "worked out from it.",
    ),
)


OF_AMOUNTS = (
    "Amount uplift",
    "This is the amount per treated row minus the amount per control row. With an amount, Qini and its area "
    "add up amounts in place of positives, and so does the profit unless a value per response is given.",
)


def analyse(study: Study) -> Contribution:
    rankings = sorted(study.every_ranking, key=lambda ranking: ranking not in study.rankings)
    overall = _overall(study, rankings)
    blocks: list[Block] = [overall, remark(AREA)]
    records, tables = [], {}
    for row, ranking in enumerate(rankings):
        tables[ranking] = _by_bin(ranking, is_lead=ranking is study.lead)
        blocks.append(tables[ranking])
        figures = {column.key: column.value[row] for column in overall.columns if column.key}
        records += [
            Records.of_table("uplift_bins", ranking.keys, tables[ranking]),
            Records("summary", ranking.keys, figures),
        ]
    by_bin, profit = _uplift_chart(study.lead, tables[study.lead]), marked_profit_chart(study)
    is_priced = study.objective.priced.value
    charts = (_extra_chart(study), profit if is_priced else by_bin)
    blocks.append(Charts((_qini_chart(study, rankings[:MOST_CURVES]), *([by_bin] if is_priced else []))))
    if not is_priced:
        blocks.append(Charts((profit,), shown_while=study.objective.priced, media=PAGE))
    guide = (
        "This compares treated rows with control rows of like scores. The difference is what contact causes."
    )
    return Contribution(
        [Section("Uplift", "Uplift", guide, tuple(blocks))],
        records,
        [finding for ranking in study.rankings for finding in _findings(ranking)],
        charts=charts,
        definitions=(*DEFINITIONS, *([OF_AMOUNTS] if study.settings.amount else [])),
    )


def _outcome(ranking: Ranking) -> Uplift:
    assert isinstance(ranking.curve.outcome, Uplift)
    return ranking.curve.outcome


def _arms(ranking: Ranking) -> Arms:
    return _outcome(ranking).arms


def _area_interval(ranking: Ranking) -> Floats:
    draws = ranking.bootstrap.draws
    assert draws.qini is not None
    return np.ravel(percentile_interval(area_over_random(draws.depth, draws.qini)[:, None]))


def _label(key: str) -> str:
    return key.replace("_", " ").capitalize()


def _mean(arm: str, gained: str, ranking: Ranking) -> Expr:
    totals = _outcome(ranking).arm_totals
    return totals[f"{arm}_{gained}"] / totals[arm]


def _gained(study: Study) -> str:
    """Name what contact is meant to add: the amount if there is one, and otherwise the positives."""
    return study.words.amount or study.words.positives


def _bin_sums(ranking: Ranking) -> dict[str, Floats]:
    return {measure: ranking.tally.between(measure, ranking.bin_edges) for measure in ranking.tally.running}


def _overall(study: Study, rankings: Sequence[Ranking]) -> Table:
    rate, count = study.lead.curve.totals.base_rate.format, study.lead.curve.count
    compared: list[Column] = []
    for gained, figure, title, format in (
        ("positives", "rate", "uplift", rate),
        ("amount", "amount_per_row", "amount_uplift", Format(2, prefix=study.words.currency)),
    ):
        if f"treated_{gained}" in _outcome(study.lead).arm_totals:
            treated, control = (
                across(
                    _label(f"{arm}_{figure}"),
                    rankings,
                    partial(_mean, arm, gained),
                    format,
                    f"{arm}_{figure}",
                )
                for arm in ("treated", "control")
            )
            compared += [treated, control, Column(_label(title), treated - control, format, title)]
    intervals = np.transpose([_area_interval(ranking) for ranking in rankings])
    columns = (
        *key_columns(study, rankings),
        across(
            "Treated", rankings, lambda ranking: _outcome(ranking).arm_totals["treated"], count, "treated"
        ),
        across(
            "Control", rankings, lambda ranking: _outcome(ranking).arm_totals["control"], count, "control"
        ),
        *compared,
        across(
            "Qini area",
            rankings,
            lambda ranking: statistic(ranking.counted.statistics.qini_area, ranking.same_data),
            ONE_DECIMAL,
            "qini_area",
        ),
        *interval_columns("qini_area", intervals, same_data(rankings), ONE_DECIMAL),
    )
    return Table(columns, title="Overall", media=EVERYWHERE - {"email"})


def _by_bin(ranking: Ranking, is_lead: bool) -> Table:
    bins = ranking.bins
    treated, control = (arm.each(lambda column: bins.held(column, column.key)) for arm in _arms(ranking).each)
    compared = UpliftColumns(ranking, _bin_sums(ranking), ranking.same_data, (treated, control))
    shares = () if bins.amounts is None else bins.amounts.columns  # An experiment has no share of an amount.
    columns = (*(each for each in bins.columns if each not in shares), *compared.columns)
    counts = (bins.rows, *treated.columns, *control.columns)
    media = EVERYWHERE - {"email"} if is_lead and not ranking.is_live else DOCUMENTS
    return Table(
        columns,
        {column: total(column) for column in counts},
        bins.real_rows,
        is_spare=bins.is_spare,
        folded=not is_lead,
        title=ranking.titled(f"By {bins.noun.lower()}, best first"),
        media=media,
    )


def _extra_chart(study: Study) -> Chart:
    """Draw what contacting each share would add. It has the same basis as the headline."""
    rankings, outcome = drawn_rankings(study), study.lead.curve.outcome
    title = f"Extra {_gained(study)}"

    def extra(ranking: Ranking, points: Points) -> Column:
        return points.column(title, outcome.gained(points.selection) * ranking.audience.scale, ONE_DECIMAL)

    series, first = curves(rankings, on_the_decision, extra, title), rankings[0]
    at_random = first.cell_group("Reference lines").column(
        title, first.lines.depth * outcome.gained(first.cutoff.selection.whole), ONE_DECIMAL
    )
    chart = Chart(
        f"{title} from contacting",
        f"This shows the extra {_gained(study)} that contacting each share would add.",
        share_axis(study, first.listed is not None),
        Axis(title, WHOLE),
        (*series, Series("At random", first.lines.depth, at_random, "baseline")),
    )
    return with_cutoff(study, chart, outcome.gained)


def _qini_chart(study: Study, rankings: Sequence[Ranking]) -> Chart:
    def qini(ranking: Ranking, points: Points) -> Column:
        """Return the Qini at each point. It is drawn as 0 until both arms have a row."""
        return points.column("Qini", points.read(_arms(ranking).qini), ONE_DECIMAL)

    series, first = curves(rankings, in_the_data, qini, "Qini"), rankings[0]
    points, draws = first.data_points, first.bootstrap.draws
    if len(rankings) == 1 and draws.qini is not None:
        interval = percentile_interval(draws.at(draws.qini, points.depth.value))
        series = [replace(series[0], interval=band(qini(first, points), interval, first.same_data))]
    cell_group = first.cell_group("Reference lines")
    of_everyone = cell_group.cell(
        "Qini of everyone", first.curve.totals.final(_arms(first).qini), ONE_DECIMAL
    )
    at_random = cell_group.column("Qini", first.lines.depth * of_everyone, ONE_DECIMAL)
    return Chart(
        "Qini",
        f"This shows the extra {study.words.amount or 'responses'} among the treated rows alone, added "
        "up down the ranking.",
        share_axis(study),
        Axis(f"Extra {_gained(study)} among the treated", WHOLE),
        (*series, Series("At random", first.lines.depth, at_random, "baseline")),
    )


def _uplift_chart(ranking: Ranking, table: Table) -> Chart:
    uplift, low, high = table.columns[-3:]
    noun = ranking.bins.noun.lower()
    figure, format = "response rate", Format(max(uplift.format.decimals - 1, 0), percent=True)
    if isinstance(ranking.curve.outcome, AmountUplift):
        figure, format = "amount per row", low.format
    return Chart(
        ranking.titled(f"Uplift by {noun}"),
        f"This shows how much contact raised the {figure} in each {noun}, with a 95% interval.",
        bin_axis(ranking),
        Axis(f"Rise in {figure} from contact", format),
        (
            Series(
                "Uplift",
                ranking.bins.number,
                uplift,
                "bars",
                interval=whiskers(uplift, (low.value, high.value), ranking.same_data),
            ),
        ),
        by_category=True,
    )


def _findings(ranking: Ranking) -> Iterator[LiveFinding]:
    treated, control = arm_rates(ranking.tally, ranking.bin_edges)
    low, high = _area_interval(ranking)
    of_amount = isinstance(ranking.curve.outcome, AmountUplift)
    if not low > 0 and ranking.groups is None:  # Groups are judged on rows that did not rank them.
        unit = f"in {ranking.words.amount}" if of_amount else "responses"
        text = (
            "The ranking is not clearly better than picking at random. What it adds is likely between "
            f"{ONE_DECIMAL.show(low)} and {ONE_DECIMAL.show(high)} {unit}."
        )
        yield found("no_better_than_random", "warning", text, ranking)
    thin = ~(np.minimum(treated.rows, control.rows) > THIN - 1e-6)
    if thin.any():
        text = (
            f"In {bin_numbers(thin)}, the treated or the control group has fewer than {THIN} rows, so "
            "the uplift there is rough or unknown."
        )
        yield found("thin_arms", "warning", text, ranking)
    harmed = uplift_interval(_bin_sums(ranking), of_amount, z_critical(ALPHA / 2 / len(thin)))[1] < 0
    # The last groups were put last for how these same rows did, so noise alone would make them look harmed.
    if harmed.any() and (ranking.groups is None or ranking.split is not None):
        text = (
            f"Contact does harm in {bin_numbers(harmed)}: those who were contacted clearly "
            f"{'brought in' if of_amount else 'responded'} less than those who were not."
        )
        yield found("contact_does_harm", "warning", text, ranking)
