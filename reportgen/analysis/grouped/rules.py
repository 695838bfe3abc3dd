"""The Rules sheet: each group as SQL, and the decision as one condition."""

from collections.abc import Sequence

from reportgen.analysis.grouped.results import GroupResults
from reportgen.formulas.cells import Column, Entry, Topic
from reportgen.formulas.expression import Constant, Expr, RowRange, Typed
from reportgen.formulas.formats import TEXT
from reportgen.formulas.functions import all_of, fixed, look_up, when
from reportgen.formulas.text import joined, plain
from reportgen.report.blocks import Sentence, Table, remark
from reportgen.report.description import Section
from reportgen.workings.grouped.chain import SPARE_ROWS, GroupChain, typed_texts
from reportgen.workings.study import Study

NO_ROW = "1 = 0"
_CELL_ROOM = 30_000  # characters; a cell holds 32,767
_LIVE_GROUPS = 200  # past this, the formula that joins their conditions would be too long
_ALTERNATIVES = 250  # in one pair of brackets, because databases limit the depth of an expression
_ONLY_IN_JSON = "This SQL cannot stand in a cell. It is in the report's JSON."
_TOPIC = Topic("The decision in SQL")


def _is_named(chain: GroupChain, results: GroupResults) -> Expr:
    """Which groups the rule names, best first."""
    if results.approves:
        return all_of(chain.number > results.groups, chain.number <= chain.ranked_groups)
    return results.is_selected


def selection_in_sql(chain: GroupChain, results: GroupResults) -> str:
    named = chain.number_at.value[_is_named(chain, results).value].astype(int) - 1
    return _any_of([chain.source.conditions[group] for group in named])


def _any_of(conditions: Sequence[str]) -> str:
    if len(conditions) > _ALTERNATIVES:
        starts = range(0, len(conditions), _ALTERNATIVES)
        conditions = [_any_of(conditions[start : start + _ALTERNATIVES]) for start in starts]
    # The outer brackets keep it whole when someone adds an AND.
    return "(" + " OR ".join(f"({each})" for each in conditions) + ")" if conditions else NO_ROW


def rules_section(study: Study, chain: GroupChain, results: GroupResults, as_run: str) -> Section:
    conditions = chain.source.conditions
    entry = Entry("Type the group's condition.") if chain.is_live else None
    each = typed_texts("SQL condition", list(map(_for_a_cell, conditions)), len(chain.number), entry)
    every = _any_of(conditions)
    if len(conditions) + SPARE_ROWS <= _LIVE_GROUPS and _for_a_cell(every) == every:
        condition = _live_condition(chain, results, each)
    else:
        typed = _TOPIC.cell("As it was run", Typed(_for_a_cell(as_run)), TEXT)
        condition = fixed(typed, study.lead.same_decision, "the SQL")
    whom = "groups to approve" if results.approves else "selected groups"
    part = "The last of the selected groups is only taken in part, but this condition treats it as a whole."
    unseen = (
        "A value that a rule does not mention, such as an empty or a new one, goes where its SQL puts it."
    )
    blocks = (
        Sentence(
            _TOPIC.cell("Condition", condition, TEXT, "sql_condition"), title=f"The {whom}, as one condition"
        ),
        remark(when(results.is_cut, part, "")),
        Table(
            (Column("No.", chain.number, chain.number.format), Column("Group", chain.name, TEXT), each),
            real_rows=chain.is_real,
            title="Each group",
        ),
        *([remark(Constant(unseen))] if chain.source.searched else []),
    )
    guide = "Standard SQL for a WHERE clause, to find the same groups in a database."
    return Section("Rules", "Rules in SQL", guide, blocks, folded=True, supporting=True)


def _live_condition(chain: GroupChain, results: GroupResults, conditions: Column) -> Expr:
    first = results.groups + 1 if results.approves else Constant(1)
    piece = joined(when(chain.number > first, " OR (", "("), look_up(conditions, chain.number_at), ")")
    pieces = _TOPIC.column("Its part", when(_is_named(chain, results), piece, ""), TEXT)
    count = chain.ranked_groups - results.groups if results.approves else results.groups
    return when(count > 0, joined("(", *(RowRange(pieces, row) for row in range(len(pieces))), ")"), NO_ROW)


def _for_a_cell(condition: str) -> str:
    """SQL that has been shortened or cleaned would select other rows."""
    return condition if plain(condition, _CELL_ROOM) == condition else _ONLY_IN_JSON
