"""Makes the decile table, with its odds, its KS and how sure its figures are."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.core.inputs import capital
from reportgen.core.ranking import Ranking
from reportgen.core.study import Study
from reportgen.core.thresholds import cumulative_lift
from reportgen.features.columns import base_rate_remark, interval_columns, padded
from reportgen.features.contribution import Contribution
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import (
    LIFT,
    PERCENT,
    PRECISE,
    STATISTIC,
    Format,
    for_counts,
    show_share,
    telling_apart,
)
from reportgen.formulas.functions import absolute, statistic, total, when
from reportgen.formulas.text import bin_numbers, plain
from reportgen.report.blocks import DOCUMENTS, EVERYWHERE, PAGE, Block, Records, Table, remark
from reportgen.report.description import Check, Section

# This part says where rows with the same score lie across the end of a bin.


def ties_at_edges(study: Study, ranking: Ranking) -> Iterator[str]:
    contacts, edges = (
        ranking.tally.contacts(ranking.weights),
        ranking.binning.positions(ranking.curve.totals.rows),
    )
    rows = ranking.tally.locate(edges, ranking.weights)
    inside = contacts[rows] - edges > 1e-9 * contacts[-1]
    # With weights an edge falls inside a single row as a matter of course; that is no tie.
    scores = ranking.counted.statistics.distinct_scores
    if (study.settings.weight or study.settings.base_rate) and scores > 20 * len(edges):
        inside &= np.diff(contacts, prepend=0.0)[rows] > 20 * contacts[-1] / scores
    if inside.any():
        effect = "Those rows are shared between both sides, so counts can be fractions."
        if ranking.binning.keep_ties:
            effect = f"Those rows stay together, so the {ranking.bins_sheet.lower()} differ in size."
        if study.groups is None:
            yield f"Rows with the same score lie across the end of {bin_numbers(inside)}. {effect}"
        else:
            where = (
                f"On the {ranking.bins_sheet} sheet, a group lies across the end of {bin_numbers(inside)}."
            )
            yield f"{where} {effect.replace('Those rows', 'Its rows')}"


# This part shows both classes in each bin, their odds, and where they lie furthest apart.


def separation_table(ranking: Ranking) -> Table:
    bins, totals, words = ranking.bins, ranking.curve.totals, ranking.words
    is_credit = ranking.objective.action.name == "approve"
    noun = "goods" if is_credit else "negatives"
    bads = "bads" if is_credit and words.positives == "positives" else words.positives
    positives = Column(capital(bads), bins.positives, bins.positives.format)
    others = bins.rows - bins.positives
    negatives = Column(capital(noun), others, for_counts(others.value), "negatives")
    odds = Column(f"Odds, {noun} to one", negatives / positives, LIFT, "odds")
    tpr = Column(f"Share of {bads} so far", bins.gains.gain, PERCENT)
    fpr = Column(f"Share of {noun} so far", bins.fpr, PERCENT, "fpr")
    return Table(
        (*bins.labels_again(), negatives, positives, odds, fpr, tpr, bins.ks),
        {negatives: total(negatives), positives: total(positives), odds: totals.negatives / totals.positives},
        bins.real_rows,
        is_spare=bins.is_spare,
        folded=bins.band is None,
        answers=(odds, bins.ks),
        title=ranking.titled("Odds and KS"),
    )


def peak_sentence(ranking: Ranking, named: bool = False) -> Expr:
    peak, grades = ranking.ks_peak, ranking.model.grades
    if grades:
        place = f"grade {plain(grades[-int(peak.threshold)], 40)}"
    else:
        scores = ranking.curve.counts.threshold.format if ranking.model.score_column else PRECISE
        shown = telling_apart(np.array([peak.threshold]), scores).show(peak.threshold)
        place = f"a {'score' if ranking.model.score_column else 'probability'} of {shown}"
    action = ranking.objective.action
    share = show_share(1 - peak.depth if action.rule_names_the_rest else peak.depth)
    whom = f"approves the safest {share}" if action.rule_names_the_rest else f"selects the top {share}"
    sentence = (
        f"{ranking.name + ': ' if named else ''}KS peaks at {place}, which {whom}. There it is "
        f"{STATISTIC.show(peak.ks)}."
    )
    return statistic(sentence, ranking.same_data)


# This part builds the decile table, and says how sure its figures are.


def analyse(study: Study) -> Contribution:
    blocks: list[Block] = []
    records = []
    for ranking in sorted(study.every_ranking, key=lambda ranking: ranking not in study.rankings):
        bins = ranking.bins
        # A band's name says what its scores are, and Groups shows the groups' probabilities.
        named = bins.scores if ranking.model.band_scores or study.groups else ()
        columns = bins.columns
        if study.groups is not None and bins.amounts is not None:  # One table keeps the formulas short.
            columns = tuple(dict.fromkeys((*columns, *bins.amounts.columns)))
        table = Table(
            tuple(column for column in columns if column not in named),
            {column: bins.totals[column] for column in columns if column in bins.totals},
            bins.real_rows,
            is_spare=bins.is_spare,
            folded=ranking not in study.rankings,
            answers=(bins.gains.gain, bins.gains.cumulative_lift),
            title=ranking.name,
            media=DOCUMENTS
            if ranking is not study.lead
            else EVERYWHERE - {"terminal"}
            if ranking.is_live
            else EVERYWHERE,
        )
        further: list[Block] = [*_in_money(ranking, table)]
        if study.has_responses:
            # The workbook of a grouped report keeps to the textbook's steps.
            media = DOCUMENTS if study.groups is None else PAGE
            further += [
                replace(separation_table(ranking), media=media),
                remark(peak_sentence(ranking), media),
            ]
            records.append(Records("summary", ranking.keys, {"ks_threshold": ranking.ks_peak.threshold}))
        records.append(Records.of_table("bins", ranking.keys, replace(table, columns=bins.columns)))
        shown = [table, *_remarks(study, ranking), *further, _intervals(ranking)]
        blocks += shown if _has_shares(ranking) else _without_shares(ranking, shown)
        records += [Records.of_table("bins", ranking.keys, each) for each in shown if isinstance(each, Table)]
    name, noun = study.lead.bins_sheet, study.lead.bins.noun
    guide = (
        f"The {study.objective.action.top} {study.words.rows} come first. {noun} lift compares one "
        f"{noun.lower()} with the average. Gain and cumulative lift count all the {name.lower()} down to it."
    )
    return Contribution(
        [Section(name, name, guide, tuple(blocks))],
        records,
        checks=[_adds_up(ranking) for ranking in study.every_ranking],
        definitions=_definitions(study),
    )


def _has_shares(ranking: Ranking) -> bool:
    return ranking.curve.amount is None or ranking.curve.outcome.amount_has_shares


def _without_shares(ranking: Ranking, blocks: list[Block]) -> Iterator[Block]:
    """Show the amount per row where gains and losses cancel, as a share of their total means little."""
    bins, amounts = ranking.bins, ranking.bins.amounts
    assert amounts is not None
    each = Column("Amount each", amounts.held / bins.rows, Format(2, prefix=ranking.words.currency))
    swaps = {amounts.bin_lift: (each,), amounts.gain: (), amounts.cumulative_lift: ()}
    for block in blocks if bins.responses else blocks[:-1]:  # the last has the intervals of the gain
        if isinstance(block, Table) and amounts.held in block.columns:
            columns = tuple(new for column in block.columns for new in swaps.get(column, (column,)))
            block = replace(block, columns=columns, answers=(amounts.held, each))
        yield block


def _in_money(ranking: Ranking, table: Table) -> Iterator[Table]:
    if ranking.bins.responses and ranking.bins.amounts and ranking.groups is None:
        columns = ranking.bins.amounts.columns
        totals = {columns[0]: ranking.bins.totals[columns[0]]}
        yield replace(
            table,
            columns=(*ranking.bins.labels_again(), *columns),
            totals=totals,
            answers=(),
            title=ranking.titled("In money"),
        )


def _intervals(ranking: Ranking) -> Table:
    bins, rows = ranking.bins, len(ranking.bins.number)
    depths = bins.depth.value[bins.real_rows]
    gain = [padded(bound, rows) for bound in ranking.bootstrap.gain_interval(depths)]
    lift = [cumulative_lift(Constant(bound), Constant(bins.depth.value)).value for bound in gain]
    columns = list(bins.labels_again())
    if ranking.curve.confusion is not None:
        rate = [padded(bound, rows) for bound in ranking.bin_rates.wilson()]
        columns += interval_columns("rate", rate, ranking.same_data, bins.rate.format, "Rate,")
    columns += interval_columns(
        bins.gains.gain.key, gain, ranking.same_data, PERCENT, f"{bins.gains.gain.label},"
    )
    columns += interval_columns(
        bins.gains.cumulative_lift.key, lift, ranking.same_data, LIFT, f"{bins.gains.cumulative_lift.label},"
    )
    title = ranking.titled("95% intervals")
    return Table(tuple(columns), real_rows=bins.real_rows, is_spare=bins.is_spare, folded=True, title=title)


def _remarks(study: Study, ranking: Ranking) -> Iterator[Block]:
    yield from base_rate_remark(ranking)
    for text in ties_at_edges(study, ranking):
        yield remark(statistic(text, ranking.same_data))
    if ranking.curve.merged is not None and not isinstance(ranking.same_data, Constant):
        between = (
            "After that change, these rows end between two listed thresholds. Rerun the report for "
            "exact figures."
        )
        yield remark(when(ranking.same_data, "", between))


def _adds_up(ranking: Ranking) -> Check:
    bins, totals = ranking.bins, ranking.curve.totals
    held, whole = (
        (bins.rows, totals.rows) if ranking.curve.confusion is None else (bins.positives, totals.positives)
    )
    holds = absolute(bins.totals[held] - whole) <= totals.rows / 1e9
    return Check(ranking.titled(f"The {ranking.bins_sheet.lower()} add up to the total"), holds)


def _definitions(study: Study) -> list[tuple[str, str]]:
    name, noun, top = study.lead.bins_sheet, study.lead.bins.noun, study.objective.action.top
    one = noun.lower()
    ties = f"Rows with the same score can be shared between two, so a {one} can hold a fraction of a row."
    if study.lead.binning.keep_ties:
        ties = "Rows with the same score stay together, so the sizes can differ."
    definitions = [(name, f"These are equal parts of the ranking, {top} first. {ties}")]
    if study.lead.binning.bands is not None:
        definitions = [(name, f"These are the ranges of scores that were given, {top} first.")]
    if study.has_responses:
        odds = (
            f"The odds are a {one}'s negatives for each positive. KS is the gap between the shares of all "
            "positives and of all negatives so far."
        )
        definitions += [
            (f"{noun} lift", f"One {one}'s rate, divided by the overall rate."),
            ("Odds, KS", odds),
        ]
    if study.lead.curve.amount is not None:
        definitions.append(
            ("Amount gain", "The share of the total amount reached. Its lift is that share / support.")
        )
    return definitions
