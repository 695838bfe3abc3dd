"""This module raises the findings about the search, and about small and unseen groups."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from reportgen.analysis.shared.contribution import LiveFinding
from reportgen.counting.group_counts import POOLED, Searched, group_sizes
from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.formulas.formats import show_share
from reportgen.formulas.text import and_list, counted, plain
from reportgen.report.description import Finding
from reportgen.workings.grouped.chain import GroupTable
from reportgen.workings.study import Study

SMALL_GROUP = 30


def findings(study: Study, chain: GroupTable) -> Iterator[LiveFinding]:
    yield from _counts_edited(study)
    yield from _search(study, chain)
    if (searched := chain.source.searched) is not None:
        yield from _all_positive(study, searched)
        yield from _unreadable_cells(searched)
    yield from _small_groups(study, chain)
    yield from _unseen_groups(study, chain)


def _counts_edited(study: Study) -> Iterator[LiveFinding]:
    if (edits := study.source.origin.edited_counts) is not None:
        text = (
            f"This report uses the counts as they were edited in “{plain(edits.name, 80)}”, not those of the "
            f"data: {counted(edits.groups_changed, 'group')} changed, and {edits.groups_added:,} added."
        )
        yield LiveFinding(Finding("counts_edited", "warning", text), None)


def _search(study: Study, chain: GroupTable) -> Iterator[LiveFinding]:
    searched = chain.source.searched
    if searched is None:
        return
    if chain.source.found_nothing:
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


def _small_groups(study: Study, chain: GroupTable) -> Iterator[LiveFinding]:
    source = chain.source
    sizes = group_sizes(source.by_split[chain.training])
    rows = "effective rows" if study.words.weighted else "rows"
    small = (sizes > 0) & (sizes < SMALL_GROUP)
    if source.pooled:
        where = "were merged into one" if len(source.columns) == 1 else "were merged with similar groups"
        text = (
            f"{counted(source.pooled, 'group')} of fewer than {study.settings.min_group:,} {rows} {where}, "
            f"shown as {POOLED}."
        )
        yield LiveFinding(Finding("small_groups", "note", text), None)
    if small.any() and not source.found_nothing:
        share = chain.rows.value[chain.is_real][small].sum() / chain.rows.value.sum()
        text = (
            f"{small.sum():,} of {counted(len(sizes), 'group')} {'has' if small.sum() == 1 else 'have'} "
            f"fewer than {SMALL_GROUP} {rows} ({show_share(share)} of the data), so their place in the "
            "ranking may be chance. Merging small groups would help."
        )
        # Advice to select nobody or everyone does not rest on the order of the groups.
        matters = 0 < study.lead.cutoff.depth.value < 1 - 1e-9
        level: Literal["warning", "note"] = "warning" if matters and share >= 0.05 else "note"
        yield LiveFinding(Finding("small_groups", level, text), chain.same_counts, on_summary=matters)


def _unseen_groups(study: Study, chain: GroupTable) -> Iterator[LiveFinding]:
    if chain.training is None:
        return
    holdout = chain.source.by_split[study.lead.split]
    rows = (holdout[POSITIVES] + holdout[NEGATIVES])[chain.rows.value[chain.is_real] == 0]
    if rows.any():
        text = (
            f"{counted((rows > 0).sum(), 'group')} with {counted(rows.sum(), 'holdout row')} never "
            "appeared in training, and got the overall rate of the training rows."
        )
        yield LiveFinding(Finding("unseen_groups", "note", text), chain.same_counts)
    if chain.source.adopted:
        adopted = counted(chain.source.adopted, "holdout row")
        text = f"Groups with {adopted} never appeared in training, and were merged with similar groups."
        yield LiveFinding(Finding("unseen_groups", "note", text), None)
