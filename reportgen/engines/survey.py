"""One pass that sorts an engine's rows into kinds, which then go through reading like any other rows."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen import limits
from reportgen.engines import sql
from reportgen.engines.choosing import UnservedError
from reportgen.engines.columns import Columns
from reportgen.engines.engine import Engine, Given
from reportgen.engines.kinds import KindTexts, RowKinds
from reportgen.errors import InputError, listed
from reportgen.reading.cells import Cells
from reportgen.reading.deriving.derived import derive
from reportgen.reading.plan import Plan
from reportgen.reading.roles.assigning import Assigned, assign_roles
from reportgen.reading.values.numbers import NumberColumn, refuse_unreadable
from reportgen.reading.wishes import Grading
from reportgen.sample import Dataset

MOST_KINDS = 50_000


@dataclass(frozen=True)
class Survey:
    dataset: Dataset  # with a row for each kind, which shows what occurs but not how often
    kinds: Assigned
    texts: dict[str, list[str]]  # of each kind, by the engine's column, as the engine spells them

    @property
    def first_period(self) -> str:
        """Of the rows that stand for anybody."""
        first = []
        for each in (self.dataset.sample, self.dataset.pending):
            if each is not None and each.period is not None:
                codes = each.period.codes if each.weight is None else each.period.codes[each.weight > 0]
                first += [(code, each.period.values[code]) for code in codes.tolist()]
        return min(first)[1] if first else ""


def survey(engine: Engine, given: Given, columns: Columns, plan: Plan) -> Survey:
    settings, wanted = plan.settings, plan.wanted
    roles = (*settings.label, settings.treatment, settings.split, settings.period, *wanted.derived(Grading))
    names = [name for name in dict.fromkeys(roles) if name is not None]
    table = engine.keep(_kinds(columns, names, plan))
    if (size := engine.count(table)) > MOST_KINDS:
        raise UnservedError(
            f"The values of {listed(names or list(columns.numbers))} come in {size:,} combinations, and the "
            f"limit in {engine.name} is {MOST_KINDS:,}. Check that these columns hold classes or dates."
        )
    if not size:
        raise InputError("The data has column names but no rows under them. Check the export or the query.")
    found = engine.fetch(f"SELECT * FROM {table}")

    sizes = np.array(found["size"], np.int64)
    spellings = {columns.texts[name]: found[columns.texts[name]] for name in names}
    texts = {
        name: KindTexts.of(name, [columns.spelt(name, text) for text in found[columns.texts[name]]], sizes)
        for name in names
    }
    # The least number of each kind fails every check that the others do.
    numbers, sums = {}, {}
    for name, number in columns.numbers.items():
        numbers[name] = NumberColumn(name, np.array(found[f"{number}_least"], float))
        sums[name] = np.array(found[f"{number}_sum"], float)
    cells = Cells(RowKinds(sizes), dict(texts), numbers, sums=sums)
    for column in numbers.values():
        refuse_unreadable(column, np.isinf(column.values), cells.rows, None)
    kinds = assign_roles(derive(cells, wanted.derivations), plan, given.name)
    dataset = kinds.dataset()
    return Survey(replace(dataset, origin=replace(dataset.origin, sha256=given.sha256())), kinds, spellings)


def _kinds(columns: Columns, names: list[str], plan: Plan) -> str:
    settings = plan.settings
    keys = {columns.texts[name]: columns.texts[name] for name in names}
    sums = {"size": "COUNT(*)"}
    for name, column in columns.numbers.items():
        is_measure = name in (settings.weight, settings.amount, *plan.wanted.counts)
        keys[f"{column}_state"] = _state(column, is_measure)
        sums |= {f"{column}_least": f"MIN({column})", f"{column}_sum": f"SUM({column})"}
    if settings.positives is not None and settings.total is not None:
        keys["rest"] = f"SIGN({columns.numbers[settings.total]} - {columns.numbers[settings.positives]})"
    return sql.grouped(keys, sums, columns.table)


def _state(column: str, is_measure: bool) -> str:
    """Equal for numbers that every check treats alike."""
    states = [f"{column} IS NULL", f"ABS({column}) = {sql.number(np.inf)}"]
    if is_measure:
        states += [f"ABS({column}) > {sql.number(limits.MEASURE)}", f"{column} < 0", f"{column} = 0"]
        states.append(f"{column} < 1e15 AND {column} <> FLOOR({column})")
    return f"CASE {' '.join(f'WHEN {state} THEN {code}' for code, state in enumerate(states))} ELSE -1 END"
