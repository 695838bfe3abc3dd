"""The counts that a threshold table starts from. Row one is the origin, where nobody is selected."""

from collections.abc import Mapping

import numpy as np

from reportgen.counting import tally as measures
from reportgen.counting.tally import AMOUNT, ARMS, NEGATIVE_AMOUNT, NEGATIVES, POSITIVES, Tally
from reportgen.formulas.cells import Cell, Column, Topic
from reportgen.formulas.expression import Expr, Typed
from reportgen.formulas.formats import WHOLE, for_counts, for_scores
from reportgen.formulas.functions import running_total, total
from reportgen.frozen import frozen
from reportgen.sample import Flags
from reportgen.workings.totals import Totals, Weights, totals_of

NOBODY, EVERYONE = "nobody", "everyone"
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


@frozen
class GroupSteps:
    """What each row of a threshold table means in groups."""

    last_rank: Column  # down to which it selects
    selected: Column  # how many groups that is
    added: Column
    rule: Column  # in words that name them
    rule_of_rest: Column  # the same for all the others


@frozen
class Counts:
    step: Column  # 0, 1, 2, ...
    threshold: Column
    running: Mapping[str, Expr]  # as counted, before any class weights
    totals: Totals
    real_rows: Flags  # one for each distinct score: not the origin, and no repeats
    typed: tuple[Column, ...] = ()  # the counts, where they stand in this table itself
    high_is_best: bool = True
    groups: GroupSteps | None = None


def step_column(rows: int) -> Column:
    return Column("Step", Typed(np.arange(rows + 1.0)), WHOLE, on_page=False)


def threshold_column(content: Expr) -> Column:
    return Column("Threshold", content, for_scores(content.value), "threshold")


def counts_of(
    tally: Tally, topic: Topic, correction: Cell | Weights | None = None, *, labelled: bool = True
) -> Counts:
    if ARMS[0] in tally:
        labels = {arm: LABELS[arm] for arm in ARMS}
    else:
        labels = {POSITIVES: "Positives", NEGATIVES: "Negatives"} if labelled else {POSITIVES: "Rows"}
        labels |= {amount: LABELS[amount] for amount in (AMOUNT, NEGATIVE_AMOUNT) if amount in tally}
    typed = {}
    for measure, label in labels.items():
        steps = np.concatenate(([0.0], tally.steps(measure)))
        typed[measure] = Column(f"{label} added", Typed(steps), for_counts(steps), on_page=False)
    return Counts(
        step_column(len(tally)),
        threshold_column(Typed(np.concatenate(([np.nan], tally.scores)))),
        {measure: running_total(column) for measure, column in typed.items()},
        totals_of(topic, {measure: total(column) for measure, column in typed.items()}, correction),
        np.arange(len(tally) + 1) > 0,
        tuple(typed.values()),
        tally.high_is_best,
    )
