"""A threshold table starts from these counts: a running total of each measure at each step."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.counting import tally as measures
from reportgen.counting.tally import AMOUNT, AMOUNT_OF, ARMS, NEGATIVE_AMOUNT, NEGATIVES, POSITIVES, Tally
from reportgen.formulas.cells import Cell, CellGroup, Column
from reportgen.formulas.expression import Expr, Typed
from reportgen.formulas.formats import WHOLE, Format, for_counts, for_scores
from reportgen.formulas.functions import largest, last
from reportgen.sample import Flags
from reportgen.workings.totals import Totals, totals_of

LABELS = {
    POSITIVES: "Positives",
    NEGATIVES: "Negatives",
    AMOUNT: "Amount",
    NEGATIVE_AMOUNT: "Amount of negatives",
    measures.EXTRA_RESPONSES: "Extra responses",
    measures.TREATED_POSITIVES: "Treated positives",
    measures.TREATED_NEGATIVES: "Treated negatives",
    measures.CONTROL_POSITIVES: "Control positives",
    measures.CONTROL_NEGATIVES: "Control negatives",
}


@dataclass(frozen=True)
class ThresholdCounts:
    """Step 1 is the best score or group. Step 0, at which nobody is selected, has no row."""

    step: Column
    threshold: Column
    running: Mapping[str, Expr]  # as counted, before any class weights
    totals: Totals
    real_rows: Flags  # the steps that add rows; a group that ties with the one before it adds none
    typed: tuple[Column, ...] = ()  # the counts, where they stand in this table itself
    high_is_best: bool = True
    # Where the steps are groups that a reader can edit, some rows are spare, and this is how many are not.
    steps_in_use: Cell | None = None
    is_spare: Expr | None = None
    are_groups: bool = False
    may_add_nobody: bool = False  # whether the first step can be empty, as a group can be in the holdout


def step_column(rows: int) -> Column:
    return Column("Step", Typed(np.arange(1.0, rows + 1)), WHOLE, on_page=False, is_key=True)


def threshold_column(content: Expr) -> Column:
    return Column("Threshold", content, for_scores(content.value), "threshold")


def counts_of(
    tally: Tally,
    cell_group: CellGroup,
    true_rate: Cell | None = None,
    money: Format = WHOLE,
    *,
    labelled: bool = True,
) -> ThresholdCounts:
    """Type a tally's running totals into columns."""
    if ARMS[0] in tally:
        names = {arm: (LABELS[arm], arm) for arm in ARMS}
        if not labelled:
            names = {ARMS[0]: ("Treated", "treated"), ARMS[2]: ("Control", "control")}
        for amount in (AMOUNT_OF[arm] for arm in ARMS if AMOUNT_OF[arm] in tally):
            label = amount.replace("negative_amount", "amount of negatives").replace("_", " ").capitalize()
            names[amount] = (label, "" if AMOUNT_OF[ARMS[1]] in tally else amount)
    else:
        names = (
            {POSITIVES: ("TP", "tp"), NEGATIVES: ("FP", "fp")} if labelled else {POSITIVES: ("Rows", "rows")}
        )
        if NEGATIVE_AMOUNT in tally:
            names |= {AMOUNT: ("Amount of positives", ""), NEGATIVE_AMOUNT: ("Amount of negatives", "")}
        elif AMOUNT in tally:
            names[AMOUNT] = ("Amount", "amount")
    typed, sums = {}, {}
    for measure, (label, key) in names.items():
        values, is_money = tally.running[measure], measure in AMOUNT_OF.values()
        if true_rate is not None:  # the public columns are then the adjusted ones
            label, key = f"{label} as counted", ""
        is_public = key != "" and not key.endswith("negatives")
        format = money if is_money else for_counts(values)
        typed[measure] = Column(label, Typed(values), format, key if is_public else None, on_page=is_public)
        sums[measure] = last(typed[measure]) if is_money else largest(typed[measure])
    return ThresholdCounts(
        step_column(len(tally)),
        threshold_column(Typed(tally.scores)),
        typed,
        totals_of(cell_group, sums, true_rate),
        np.ones(len(tally), bool),
        tuple(typed.values()),
        tally.high_is_best,
    )
