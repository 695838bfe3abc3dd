"""This module writes each group as SQL, and the selected groups as one condition."""

from collections.abc import Sequence

from reportgen.analysis.grouped.results import GroupResults
from reportgen.formulas.cells import CellGroup, Column
from reportgen.formulas.expression import Expr, Typed
from reportgen.formulas.formats import TEXT, WHOLE
from reportgen.formulas.functions import look_up, statistic, when
from reportgen.formulas.text import plain
from reportgen.report.blocks import Sentence, Table, remark
from reportgen.report.description import Section
from reportgen.workings.grouped.chain import GroupTable
from reportgen.workings.study import Study

NO_ROW = "1 = 0"
_CELL_ROOM = 30_000  # characters; a cell holds 32,767
_MOST_PREPARED = 50  # groups for which the SQL of every cutoff is written out
_ALTERNATIVES = 250  # in one pair of brackets, because databases limit the depth of an expression
_ONLY_IN_JSON = "This SQL does not fit in a cell. It is in the report's JSON."
_RERUN = "Rerun the report with your changes to get the SQL for them."
_CELL_GROUP = CellGroup("The SQL for each number of groups selected, from none")


def selection_in_sql(chain: GroupTable, results: GroupResults, groups: int) -> str:
    """Return the condition for so many of the top groups, or for a lender for all the others."""
    order = results.order[: int(chain.ranked_groups.value)]
    named = order[groups:] if results.approves else order[:groups]
    return _any_of([chain.source.conditions[group] for group in named])


def _any_of(conditions: Sequence[str]) -> str:
    if len(conditions) > _ALTERNATIVES:
        starts = range(0, len(conditions), _ALTERNATIVES)
        conditions = [_any_of(conditions[start : start + _ALTERNATIVES]) for start in starts]
    # The outer brackets keep it whole when someone adds an AND.
    return "(" + " OR ".join(f"({each})" for each in conditions) + ")" if conditions else NO_ROW


def rules_section(study: Study, chain: GroupTable, results: GroupResults) -> Section:
    conditions = [_for_a_cell(chain.source.conditions[group]) for group in results.order]
    whom = "groups to approve" if results.approves else "selected groups"
    part = "Only part of the last group is selected, but this condition takes all of it."
    unseen = "An empty or a new value goes to whichever group's SQL is true for it."
    table = Table(
        (
            Column("Group", Typed(results.name.value), TEXT),
            Column("Rank", statistic(results.rank, chain.same_counts), WHOLE),
            Column("SQL condition", Typed(conditions), TEXT),
        ),
        title="Each group",
    )
    blocks = (
        Sentence(
            CellGroup("The SQL").cell("Condition", _condition(study, chain, results), TEXT, "sql_condition"),
            title=f"The {whom}, as one condition",
        ),
        remark(when(results.is_cut, part, "")),
        table,
        *([remark(unseen)] if chain.source.searched else []),
    )
    guide = "This is standard SQL for a WHERE clause, to find the same groups in a database."
    # A few short rules fit on About, which saves the workbook a sheet.
    sheet = "About" if len(conditions) <= _MOST_PREPARED and not chain.source.drivers else None
    return Section("Rules", "Rules in SQL", guide, blocks, folded=True, supporting=True, sheet=sheet)


def _condition(study: Study, chain: GroupTable, results: GroupResults) -> Expr:
    """No formula writes SQL. The sheet picks from the conditions that this run prepared."""
    every = int(chain.ranked_groups.value)
    if every > _MOST_PREPARED:
        as_run = _for_a_cell(selection_in_sql(chain, results, int(results.groups.value)))
        return when(study.lead.same_decision, _CELL_GROUP.cell("As it was run", Typed(as_run), TEXT), _RERUN)
    prepared = [_for_a_cell(selection_in_sql(chain, results, groups)) for groups in range(every + 1)]
    return when(
        chain.same_counts,
        look_up(_CELL_GROUP.typed("SQL", prepared, TEXT, "prepared_sql"), results.groups + 1),
        _RERUN,
    )


def _for_a_cell(condition: str) -> str:
    """SQL that has been shortened or cleaned would select other rows."""
    return condition if plain(condition, _CELL_ROOM) == condition else _ONLY_IN_JSON
