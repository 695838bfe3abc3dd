"""Lays out the Groups sheet and the rules in SQL, and raises the findings about groups."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from reportgen.core.group_counts import POOLED, Measure, Searched, group_sizes
from reportgen.core.inputs import capital
from reportgen.core.ranking import Ranking
from reportgen.core.study import Study
from reportgen.core.tally import AMOUNT, NEGATIVE_AMOUNT, NEGATIVES, POSITIVES
from reportgen.core.thresholds import Selection
from reportgen.features.charts import gain_chart, lift_chart
from reportgen.features.columns import UpliftColumns
from reportgen.features.contribution import Contribution, LiveFinding
from reportgen.features.groups.calculation import (
    LIVE_GROUPS,
    LONGEST_RULE,
    GroupTable,
    adjusted_sums,
    of_split,
)
from reportgen.features.groups.cross_validation import order_holds_up
from reportgen.features.groups.drivers import drivers
from reportgen.features.thresholds import decision_columns
from reportgen.formulas.cells import CellGroup, Column
from reportgen.formulas.expression import UNDEFINED, Constant, Expr, RowNumbers, Typed
from reportgen.formulas.formats import LIFT, PERCENT, TEXT, WHOLE, show_share
from reportgen.formulas.functions import absolute, all_of, look_up, number_or, statistic, total, when
from reportgen.formulas.text import and_list, counted, plain
from reportgen.report.blocks import PAGE, WORKBOOK, Block, Chart, Charts, Records, Sentence, Table, remark
from reportgen.report.description import Check, Finding, Section

# This part lists the groups in rank order, with how each does and whether it is selected.

TOP_GROUPS = 3


class GroupResults:
    """These are columns with a row for each group, best first. They are for the page, where no count can
    change.
    """

    def __init__(self, study: Study, group_table: GroupTable) -> None:
        lead, action, measure = study.lead, study.objective.action, group_table.measure
        split, totals = lead.split, lead.curve.totals
        self.order = group_table.in_rank_order

        def ranked(column: Column) -> Expr:
            return look_up(column, Constant(self.order + 1.0))

        self.name = Column("Group", ranked(group_table.name), TEXT)
        self.rank = Column("Rank", number_or(ranked(group_table.rank), group_table.ranked_groups + 1), WHOLE)
        self.score = Column(
            group_table.score.label, ranked(group_table.score), group_table.format, shading="bar"
        )
        self.listed = (
            []
            if group_table.listed is None
            else [Column(group_table.listed.label, ranked(group_table.listed), WHOLE)]
        )
        # Rows are shown as they were counted. Only shares and rates are adjusted to a base rate.
        counted, count = (
            {name: ranked(each) for name, each in group_table.typed[split].items()},
            group_table.row_counts[split][0].format,
        )
        rows = sum(map(ranked, group_table.row_counts[split]), start=Constant(0))
        self.rows = Column(of_split(capital(study.words.rows), split), rows, count)
        self.counts: list[Column] = []  # These lead up to `figure`, and `notes` follow it.
        self.notes: list[Column] = []
        if measure.is_uplift:
            compared = uplift_columns(study, group_table, split, self.order)
            own = _added_by_contact(compared, self.rows)
            *figures, figure, low, high = compared.amount if measure.of_amount else compared.rate
            self.counts, self.notes = figures, [low, high, compared.note]
        else:
            own = Selection.of_counts(counted, totals)
            if group_table.is_labelled:
                label = of_split(capital(study.words.positives), split)
                self.counts.append(Column(label, counted[POSITIVES], count))
            gained = own.amount if measure.of_amount and own.amount is not None else own.responses
            if measure.of_amount:
                self.counts.append(Column(of_split("Amount", split), gained, lead.money))
            figure = Column("", gained / own.rows)
        label = f"Share of {study.words.rows}" + ", adjusted" * bool(totals.weights)
        self.share = Column(label, own.rows / totals.rows, PERCENT)
        # This is the group's rate, amount per row or uplift, on the rows that the report judges by.
        self.figure = Column(of_split(capital(measure.name), split), figure.content, group_table.format)
        if split is None and measure.is_rate:
            self.figure = self.score
        whole = lead.curve.selection.whole
        gained_in_all = whole.amount if measure.of_amount and whole.amount is not None else whole.responses
        self.lift = Column(of_split("Lift", split), self.figure / (gained_in_all / whole.rows), LIFT)
        self.ranked_by = [self.figure, *self.notes]

        # A lender earns from a group by not selecting it.
        own, profit = own.within(whole), study.objective.profit
        gain = (
            profit(own.nobody) - profit(own)
            if action.rule_names_the_rest
            else profit(own) - profit(own.nobody)
        )
        label = capital(lead.curve.outcome.extra + action.earning)
        self.profit = Column(of_split(label, split), gain * lead.audience.scale, lead.money)

        self.approves = action.rule_names_the_rest
        self.groups, self.is_cut = study.groups_selected, lead.cutoff_rule.tied > 0
        self.is_selected = Constant(np.arange(1.0, len(self.order) + 1)) <= self.groups
        is_last = self.rank.equals(look_up(self.rank, self.groups))
        yes, no = ("no", "yes") if self.approves else ("yes", "no")
        verdict = when(self.is_selected, when(all_of(self.is_cut, is_last), "in part", yes), no)
        self.selected = Column(capital(action.acted_done), verdict, TEXT)


def uplift_columns(
    study: Study, group_table: GroupTable, split: str | None, groups: np.ndarray
) -> UpliftColumns:
    """Compare the treated with the controls of these groups, in one split, as they were run."""
    sums = {name: each[groups] for name, each in group_table.source.by_split[split].items()}
    return UpliftColumns(study.lead, sums, group_table.same_counts)


def uplift_notes(study: Study, group_table: GroupTable) -> list[Column]:
    """Return the interval of each uplift in the table of groups, and a mark where the uplift could be 0."""
    if not group_table.measure.is_uplift:
        return []
    compared = uplift_columns(study, group_table, group_table.training, np.flatnonzero(group_table.is_real))

    def with_spare_rows(column: Column, blank: float | str) -> Column:
        values = np.full(len(group_table.is_real), blank, object if column.format.is_text else float)
        values[group_table.is_real] = column.value
        return Column(column.label, statistic(values, group_table.same_counts), column.format.saying(""))

    bounds = (with_spare_rows(each, np.nan) for each in (compared.low, compared.high))
    return [*bounds, with_spare_rows(compared.note, "")]


def _added_by_contact(compared: UpliftColumns, rows: Expr) -> Selection:
    """Return the extra responses and the extra amount from contacting all the rows of each group."""
    responses, amount = (rows * each[2] if each else None for each in (compared.rate, compared.amount))
    return Selection(rows, rows if responses is None else responses, amount)


def top_groups(study: Study, group_table: GroupTable) -> list[Block]:
    """Return a small table of the first groups, for the summary. For a lender, those are the riskiest."""
    shown = min(TOP_GROUPS, int(group_table.ranked_groups.value))
    if shown < 2:
        return []
    step = Column("Step", RowNumbers(shown), WHOLE, on_page=False)
    is_rate = group_table.measure.is_rate
    label = f"Share that are {study.words.positives}" if is_rate else group_table.score.label
    score = Column(label, group_table.at_steps(group_table.score, step), group_table.format)
    columns = (
        Column("Group", group_table.at_steps(group_table.name, step), TEXT),
        Column(
            of_split(capital(study.words.rows), group_table.training),
            group_table.at_steps(group_table.rows, step),
            group_table.row_counts[group_table.training][0].format,
        ),
        score,
    )
    beside = [Column("Times the average", score / group_table.average, LIFT)] if is_rate else []
    if group_table.measure.is_uplift:
        beside = [
            uplift_columns(study, group_table, group_table.training, group_table.in_rank_order[:shown]).note
        ]
        beside = beside if any(beside[0].value) else []
    rank = Column("Rank", group_table.at_steps(group_table.rank, step), WHOLE)
    title = f"The {study.objective.action.end} groups"
    return [
        Table((*columns, step), title=title, media=WORKBOOK),
        Table((rank, *columns, *beside), title=title, media=PAGE | {"email"}),
    ]


# The Groups sheet: the whole calculation from top to bottom, as a textbook sets it out.

PAGE_ROWS = 100
INDENT = "\N{NO-BREAK SPACE}" * 4  # A page would drop ordinary spaces.


def calculation(study: Study, group_table: GroupTable, results: GroupResults) -> Section:
    blocks: list[Block] = [_groups(study, group_table), _ranking_for_the_page(study, group_table, results)]
    if group_table.is_live:
        rankings = sorted(study.every_ranking, key=lambda each: each is not study.lead)
        blocks += [_thresholds(group_table, each, each is study.lead) for each in rankings]
        blocks.append(_thresholds_for_the_terminal(study, group_table))
    if study.lead.curve.outcome.has_lift:
        charts = (gain_chart(study, study.rankings), lift_chart(study, study.rankings))
        blocks.append(Charts(tuple(map(_without_extras, charts)), title="3. Gain and lift", media=WORKBOOK))
    if len(group_table.source.branches) > 1:
        blocks.append(_tree(study, group_table))
    fitted = (
        "its own rows" if group_table.training is None else f"its '{plain(group_table.training, 40)}' rows"
    )
    editing = "In the workbook, you can change a shaded cell or add a group in a spare row."
    if not group_table.is_live:
        editing = f"With over {LIVE_GROUPS:,} groups, the counts cannot be edited."
    guide = f"A group's {group_table.measure.score_name} comes from {fitted}. {editing}"
    return Section("Groups", "Groups", guide, tuple(blocks))


def checks(group_table: GroupTable) -> Iterator[Check]:
    if not group_table.is_live:
        return
    for split, totals in group_table.totals.items():
        sides: dict[str, list[Expr]] = {"rows": [totals.rows]}
        if group_table.is_labelled:
            sides = {"positives and negatives": [totals.positives, totals.negatives]}
        if group_table.measure.is_uplift:
            sums, half = (
                list(map(total, group_table.row_counts[split])),
                len(group_table.row_counts[split]) // 2,
            )
            sides["treated and control rows"] = [
                sum(arm, start=Constant(0)) for arm in (sums[:half], sums[half:])
            ]
        for words, counts in sides.items():
            advice = (
                f"{of_split('The counts', split)} on Groups must hold {'both ' * (len(counts) - 1)}{words}."
            )
            yield Check(of_split(f"There are {words}", split), all_of(*(each > 0 for each in counts)), advice)
    if group_table.rows in group_table.counts:
        return
    gap = total(group_table.rows)
    for column in [arm.rows for arm in group_table.arms] or group_table.row_counts[group_table.training]:
        gap -= total(column)
    advice = (
        "A count on Groups was moved, or a row was inserted. Undo that (Ctrl+Z), and add a group in "
        "a spare row."
    )
    yield Check(
        "The groups' rows add up", absolute(gap) < group_table.totals[group_table.training].rounding, advice
    )


def _without_extras(chart: Chart) -> Chart:
    """Keep the curve and the line to beat."""
    return replace(
        chart, series=(chart.series[0], *(each for each in chart.series if each.style == "baseline"))
    )


def _groups(study: Study, group_table: GroupTable) -> Table:
    summed = dict.fromkeys(
        (*group_table.counts, group_table.rows, *([] if group_table.listed is None else [group_table.listed]))
    )
    columns = (
        group_table.name,
        *group_table.labels,
        *group_table.counts,
        group_table.rows,
        *group_table.working,
        group_table.score,
    )
    notes = uplift_notes(study, group_table)
    return Table(
        tuple(dict.fromkeys((*columns, *notes, group_table.rank, group_table.step, *summed))),
        {column: total(column) for column in summed},
        real_rows=group_table.is_real,
        title="1. Counts and "
        f"{'probabilities' if group_table.measure.is_rate else group_table.measure.score_name}",
        media=WORKBOOK,  # the page has the same groups, ranked
    )


def _ranking_for_the_page(study: Study, group_table: GroupTable, results: GroupResults) -> Table:
    has_score = (
        group_table.measure.is_rate or group_table.training is not None
    )  # or it would repeat the figure
    columns = (
        *(results.rank, results.name, results.rows, results.share, *results.counts),
        *([results.score] if has_score else []),
        *results.ranked_by,
        *([results.lift] if group_table.measure.is_rate else []),
        *([results.profit] if study.objective.priced.value else []),
        *results.listed,
        results.selected,
    )
    return Table(
        tuple(dict.fromkeys(columns)),
        most_page_rows=PAGE_ROWS,
        answers=(results.name, results.score if has_score else results.figure, results.selected),
        media=PAGE,
    )


def _tree(study: Study, group_table: GroupTable) -> Table:
    """Show how the search split the training rows. A branch that is not split further is a group."""
    branches, same = group_table.source.branches, study.lead.same_data
    sums = {
        name: np.array([each[list(branch.groups)].sum() for branch in branches])
        for name, each in group_table.source.by_split[group_table.training].items()
    }
    lines = [INDENT * each.depth + plain(each.words, LONGEST_RULE) for each in branches]
    ranks = [group_table.rank.value[each.groups[0]] if len(each.groups) == 1 else np.nan for each in branches]
    rows = statistic(sums[POSITIVES] + sums[NEGATIVES], same)
    figure = Column(
        capital(group_table.measure.name), statistic(group_table.per_row(sums), same), group_table.format
    )
    return Table(
        (
            Column("Branch", Typed(lines), TEXT),
            Column(capital(study.words.rows), rows, group_table.row_counts[group_table.training][0].format),
            figure,
            Column("Rank of the group", statistic(np.array(ranks), same), WHOLE.saying("")),
        ),
        most_page_rows=2 * PAGE_ROWS,
        answers=(figure,),
        title=of_split("The groups as a tree", group_table.training),
    )


def _thresholds(group_table: GroupTable, ranking: Ranking, is_lead: bool) -> Table:
    curve, counts = ranking.curve, ranking.curve.counts
    assert counts.is_spare is not None
    name = Column(
        "Group", when(counts.is_spare, UNDEFINED, group_table.at_steps(group_table.name, counts.step)), TEXT
    )
    return Table(
        (
            name,
            counts.step,
            counts.threshold,
            *curve.outcome.textbook_columns,
            *(decision_columns(ranking) if is_lead else ()),
            *(ranking.trial.columns if is_lead and ranking.listed and curve.amount is not None else ()),
        ),
        is_spare=counts.is_spare,
        names="step_{}" + ranking.suffix,
        title=of_split(
            "2. The groups in rank order" if is_lead else "The same order on other rows", ranking.split
        ),
        media=WORKBOOK,
    )


def _thresholds_for_the_terminal(study: Study, group_table: GroupTable) -> Table:
    ranking, counts = study.lead, study.lead.curve.counts
    assert counts.is_spare is not None
    rank, name = (
        Column(each.label, group_table.at_steps(each, counts.step), each.format)
        for each in (group_table.rank, group_table.name)
    )
    columns = (rank, name, counts.threshold, *ranking.curve.outcome.textbook_columns)
    if not group_table.measure.is_rate:
        rows, score, *notes = (
            Column(each.label, group_table.at_steps(each, counts.step), each.format)
            for each in (group_table.rows, group_table.score, *uplift_notes(study, group_table))
        )
        columns = (rank, name, rows, score, *notes)
    return Table(columns, real_rows=~counts.is_spare.value, media=frozenset({"terminal"}))


# This part writes each group as SQL, and the selected groups as one condition.

NO_ROW = "1 = 0"
_CELL_ROOM = 30_000  # characters; a cell holds 32,767
_MOST_PREPARED = 50  # groups for which the SQL of every cutoff is written out
_ALTERNATIVES = 250  # in one pair of brackets, because databases limit the depth of an expression
_ONLY_IN_JSON = "This SQL does not fit in a cell. It is in the report's JSON."
_RERUN = "Rerun the report with your changes to get the SQL for them."
_CELL_GROUP = CellGroup("The SQL for each number of groups selected, from none")


def selection_in_sql(group_table: GroupTable, results: GroupResults, groups: int) -> str:
    """Return the condition for so many of the top groups, or for a lender for all the others."""
    order = results.order[: int(group_table.ranked_groups.value)]
    named = order[groups:] if results.approves else order[:groups]
    if group_table.source.searched is not None and len(named):
        return group_table.source.shortest_rule(named.tolist()).sql
    return _any_of([group_table.source.conditions[group] for group in named])


def _any_of(conditions: Sequence[str]) -> str:
    if len(conditions) > _ALTERNATIVES:
        starts = range(0, len(conditions), _ALTERNATIVES)
        conditions = [_any_of(conditions[start : start + _ALTERNATIVES]) for start in starts]
    # The outer brackets keep it whole when someone adds an AND.
    return "(" + " OR ".join(f"({each})" for each in conditions) + ")" if conditions else NO_ROW


def rules_section(study: Study, group_table: GroupTable, results: GroupResults) -> Section:
    conditions = [_for_a_cell(group_table.source.conditions[group]) for group in results.order]
    whom = "groups to approve" if results.approves else "selected groups"
    part = "Only part of the last group is selected, but this condition takes all of it."
    unseen = "An empty or a new value goes to whichever group's SQL is true for it."
    table = Table(
        (
            Column("Group", Typed(results.name.value), TEXT),
            Column("Rank", statistic(results.rank, group_table.same_counts), WHOLE),
            Column("SQL condition", Typed(conditions), TEXT),
        ),
        title="Each group",
    )
    blocks = (
        Sentence(
            CellGroup("The SQL").cell(
                "Condition", _condition(study, group_table, results), TEXT, "sql_condition"
            ),
            title=f"The {whom}, as one condition",
        ),
        remark(when(results.is_cut, part, "")),
        table,
        *([remark(unseen)] if group_table.source.searched else []),
    )
    guide = "This is standard SQL for a WHERE clause, to find the same groups in a database."
    # A few short rules fit on About, which saves the workbook a sheet.
    sheet = "About" if len(conditions) <= _MOST_PREPARED and not group_table.source.drivers else None
    return Section("Rules", "Rules in SQL", guide, blocks, folded=True, supporting=True, sheet=sheet)


def _condition(study: Study, group_table: GroupTable, results: GroupResults) -> Expr:
    """Return the SQL for the selected groups. The sheet picks it from those that this run prepared."""
    every = int(group_table.ranked_groups.value)
    if every > _MOST_PREPARED:
        as_run = _for_a_cell(selection_in_sql(group_table, results, int(results.groups.value)))
        return when(study.lead.same_decision, _CELL_GROUP.cell("As it was run", Typed(as_run), TEXT), _RERUN)
    prepared = [_for_a_cell(selection_in_sql(group_table, results, groups)) for groups in range(every + 1)]
    return when(
        group_table.same_counts,
        look_up(_CELL_GROUP.typed("SQL", prepared, TEXT, "prepared_sql"), results.groups + 1),
        _RERUN,
    )


def _for_a_cell(condition: str) -> str:
    """Return the SQL only if a cell can hold it unchanged, since changed SQL would select other rows."""
    return condition if plain(condition, _CELL_ROOM) == condition else _ONLY_IN_JSON


# This part raises the findings about the search, and about small and unseen groups.

SMALL_GROUP = 30


def findings(study: Study, group_table: GroupTable) -> Iterator[LiveFinding]:
    yield from _counts_edited(study)
    yield from _search(study, group_table)
    if (searched := group_table.source.searched) is not None:
        yield from _all_positive(study, searched)
        yield from _unreadable_cells(searched)
    yield from _no_better_than_random(study, group_table)
    yield from _small_groups(study, group_table)
    yield from _unseen_groups(study, group_table)


def _counts_edited(study: Study) -> Iterator[LiveFinding]:
    if (edits := study.source.origin.edited_counts) is not None:
        text = (
            f"This report uses the counts as they were edited in “{plain(edits.name, 80)}”, not those of the "
            f"data: {counted(edits.groups_changed, 'group')} changed, and {edits.groups_added:,} added."
        )
        yield LiveFinding(Finding("counts_edited", "warning", text), None)


def _search(study: Study, group_table: GroupTable) -> Iterator[LiveFinding]:
    searched = group_table.source.searched
    if searched is None:
        return
    if group_table.source.found_nothing:
        text = (
            f"Nothing was found: no groups made from the {counted(searched.columns, 'column')} searched do "
            "better than chance on rows that the search had not seen."
        )
        yield LiveFinding(Finding("nothing_found", "warning", text), None, on_summary=False)
    by_reason = defaultdict(list)
    for each in study.source.origin.set_aside:
        by_reason[each.reason].append(plain(each.column, 40))
    if by_reason:
        parts = "; ".join(f"{and_list(names, 8)} ({reason})" for reason, names in by_reason.items())
        yield LiveFinding(Finding("columns_set_aside", "note", f"Columns not used: {parts}."), None)
    if searched.sampled is not None:
        text = (
            f"The groups were found on a sample of {searched.sampled:,} of the {searched.cases:,.0f} "
            f"{study.words.rows}, and then counted exactly on all of them."
        )
        yield LiveFinding(Finding("searched_on_sample", "note", text), None)


def _no_better_than_random(study: Study, group_table: GroupTable) -> Iterator[LiveFinding]:
    """Judge a ranking by amount or uplift on rows that did not make it. The AUC judges one by rate."""
    if group_table.measure.is_rate or group_table.source.found_nothing or order_holds_up(study, group_table):
        return
    text = (
        f"The order of the groups by {group_table.measure.name} is not clearly better than random "
        "picking, so do "
        "not rely on it."
    )
    yield LiveFinding(Finding("no_better_than_random", "warning", text), group_table.same_counts)


def _all_positive(study: Study, searched: Searched) -> Iterator[LiveFinding]:
    for columns, rows in searched.all_positive.items():
        names = and_list([f"“{plain(name, 40)}”" for name in columns])
        picks, it = ("column {} picks", "it") if len(columns) == 1 else ("columns {} pick", "one of them")
        text = (
            f"The {picks.format(names)} out {rows:,} {study.words.rows} that are all, or nearly all, "
            f"{study.words.positives}. That is rarely real. If {it} was only known after the outcome, "
            "run the report again without it."
        )
        yield LiveFinding(Finding("too_good", "warning", text), None)


def _unreadable_cells(searched: Searched) -> Iterator[LiveFinding]:
    for name, each in searched.unreadable.items():
        text = (
            f"In “{plain(name, 40)}”, {counted(each.cells, 'cell')} could not be read and counted as empty, "
            f"starting at row {each.first_row:,}."
        )
        yield LiveFinding(Finding("cells_unreadable", "note", text), None)


def _small_groups(study: Study, group_table: GroupTable) -> Iterator[LiveFinding]:
    source = group_table.source
    sizes = group_sizes(source.by_split[group_table.training])
    rows = "effective rows" if study.words.weighted else "rows"
    small = (sizes > 0) & (sizes < SMALL_GROUP)
    if source.pooled:
        where = "were merged into one" if len(source.columns) == 1 else "were merged with similar groups"
        text = (
            f"{counted(source.pooled, 'group')} of fewer than {study.settings.min_group:,} {rows} {where}, "
            f"shown as {POOLED}."
        )
        yield LiveFinding(Finding("small_groups", "note", text), None)
    # The size of found groups is the choice of the search, unless the user has set it.
    if small.any() and not source.found_nothing and (source.searched is None or study.settings.min_group):
        share = group_table.rows.value[group_table.is_real][small].sum() / group_table.rows.value.sum()
        text = (
            f"{small.sum():,} of {counted(len(sizes), 'group')} {'has' if small.sum() == 1 else 'have'} "
            f"fewer than {SMALL_GROUP} {rows} ({show_share(share)} of the data), so their place in the "
            "ranking may be chance. Merging small groups would help."
        )
        # Advice to select nobody or everyone does not rest on the order of the groups.
        matters = 0 < study.lead.cutoff.depth.value < 1 - 1e-9
        level: Literal["warning", "note"] = "warning" if matters and share >= 0.05 else "note"
        yield LiveFinding(Finding("small_groups", level, text), group_table.same_counts, on_summary=matters)


def _unseen_groups(study: Study, group_table: GroupTable) -> Iterator[LiveFinding]:
    if group_table.training is None:
        return
    holdout = group_table.source.by_split[study.lead.split]
    rows = (holdout[POSITIVES] + holdout[NEGATIVES])[group_table.rows.value[group_table.is_real] == 0]
    if rows.any():
        text = (
            f"{counted((rows > 0).sum(), 'group')} with {counted(rows.sum(), 'holdout row')} never "
            f"appeared in training, and got the overall {group_table.measure.name} of the training rows."
        )
        yield LiveFinding(Finding("unseen_groups", "note", text), group_table.same_counts)
    if group_table.source.adopted:
        adopted = counted(group_table.source.adopted, "holdout row")
        text = f"Groups with {adopted} never appeared in training, and were merged with similar groups."
        yield LiveFinding(Finding("unseen_groups", "note", text), None)


# This part puts the parts of a grouped report together.


def grouped_report(study: Study) -> Contribution:
    group_table = study.groups
    assert isinstance(group_table, GroupTable)
    results, by_column = GroupResults(study, group_table), drivers(study, group_table)
    condition = selection_in_sql(group_table, results, int(results.groups.value))
    return Contribution(
        [
            calculation(study, group_table, results),
            *by_column.sections,
            rules_section(study, group_table, results),
        ],
        [
            _records(study, group_table, results),
            Records("decision", study.lead.keys, {"condition": [condition]}),
            *by_column.records,
        ],
        list(findings(study, group_table)),
        background=top_groups(study, group_table),
        checks=list(checks(group_table)),
        definitions=[*_definitions(group_table.measure), *by_column.definitions],
    )


def _definitions(measure: Measure) -> list[tuple[str, str]]:
    if measure.is_rate:
        return [("Probability", "Positives / rows within a group. It is that group's score.")]
    if measure.is_uplift:
        return [("Could be 0", "The group's 95% interval includes 0, so contact may do nothing there.")]
    if measure.lowest_first:
        return [
            ("Loss per row", "This is a group's amount per row with the opposite sign, so a gain is below 0.")
        ]
    return [("Amount per row", "This is a group's amount divided by its rows. It is that group's score.")]


def _figures(study: Study, group_table: GroupTable) -> dict[str, Any]:
    """Return each group's rate, amounts and uplift, on the training rows."""
    sums = group_table.source.by_split[group_table.training]
    if group_table.measure.is_uplift:
        compared = uplift_columns(
            study, group_table, group_table.training, np.flatnonzero(group_table.is_real)
        )
        return {each.key: each.value for each in (*compared.columns, compared.note) if each.key}
    figures: dict[str, Any] = {}
    adjusted = adjusted_sums(sums, group_table.totals[group_table.training])
    if group_table.is_labelled:
        figures["probability"] = Measure().per_row(adjusted)
    if group_table.measure.is_rate:
        figures["probability"] = group_table.score.value[group_table.is_real]
    if AMOUNT in sums:
        figures["amount"] = sums[AMOUNT] + sums.get(NEGATIVE_AMOUNT, 0)
        figures["amount_per_row"] = Measure(of_amount=True).per_row(adjusted)
    return figures


def _records(study: Study, group_table: GroupTable, results: GroupResults) -> Records:
    source, places = group_table.source, np.argsort(results.order)
    columns = (
        *group_table.counts,
        group_table.rows,
        *([] if group_table.listed is None else [group_table.listed]),
    )
    figures = {
        **{column.key: column.value[group_table.is_real] for column in columns if column.key},
        **_figures(study, group_table),
        "rank": results.rank.value[places],
        **({} if group_table.measure.is_uplift else {"lift": results.lift.value[places]}),
        "profit": np.broadcast_to(results.profit.value, len(places))[places],
        "selected": results.is_selected.value[places],
        "rule": source.rules,
        "condition": source.conditions,
    }
    # A group column may itself be called "rank" or "rows".
    names = [f"group_{name}" if name in figures else name for name in source.columns]
    return Records("groups", {}, {**dict(zip(names, zip(*source.keys, strict=True), strict=True)), **figures})
