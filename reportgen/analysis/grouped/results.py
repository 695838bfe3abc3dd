"""This module lists the groups in rank order, with how each does and whether it is selected."""

import numpy as np

from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Constant, Expr, RowNumbers
from reportgen.formulas.formats import LIFT, PERCENT, TEXT, WHOLE
from reportgen.formulas.functions import all_of, look_up, number_or, when
from reportgen.report.blocks import PAGE, WORKBOOK, Block, Table
from reportgen.workings.grouped.chain import GroupTable, of_split
from reportgen.workings.study import Study
from reportgen.workings.words import capital

TOP_GROUPS = 3


class GroupResults:
    """These are columns with a row for each group, best first. They are for the page, where no count can
    change.
    """

    def __init__(self, study: Study, chain: GroupTable) -> None:
        lead, action = study.lead, study.objective.action
        split, totals = lead.split, lead.curve.totals
        self.order = chain.in_rank_order

        def ranked(column: Column) -> Expr:
            return look_up(column, Constant(self.order + 1.0))

        self.name = Column("Group", ranked(chain.name), TEXT)
        self.rank = Column("Rank", number_or(ranked(chain.rank), chain.ranked_groups + 1), WHOLE)
        self.probability = Column(
            "Probability", ranked(chain.probability), chain.probability.format.saying("–"), shading="bar"
        )
        # Rows are shown as they were counted. Only shares and rates are adjusted to a base rate.
        positives, negatives = (ranked(chain.typed[split][measure]) for measure in (POSITIVES, NEGATIVES))
        self.positives = Column(
            of_split(capital(study.words.positives), split), positives, chain.typed[split][POSITIVES].format
        )
        self.rows = Column(
            of_split(capital(study.words.rows), split),
            positives + negatives,
            chain.typed[split][POSITIVES].format,
        )
        adjusted = totals.weighted(POSITIVES, positives) + totals.weighted(NEGATIVES, negatives)
        self.share = Column(
            f"Share of {study.words.rows}" + ", adjusted" * bool(totals.weights),
            adjusted / totals.rows,
            PERCENT,
        )
        self.rate = self.probability
        if split is not None:
            self.rate = Column(
                of_split("Rate", split), totals.weighted(POSITIVES, positives) / adjusted, self.rate.format
            )
        self.lift = Column(of_split("Lift", split), self.rate / totals.base_rate, LIFT)

        self.approves = action.rule_names_the_rest
        self.groups, self.is_cut = study.groups_selected, lead.cutoff_rule.tied > 0
        self.is_selected = Constant(np.arange(1.0, len(self.order) + 1)) <= self.groups
        is_last = self.rank.equals(look_up(self.rank, self.groups))
        yes, no = ("no", "yes") if self.approves else ("yes", "no")
        verdict = when(self.is_selected, when(all_of(self.is_cut, is_last), "in part", yes), no)
        self.selected = Column(capital(action.acted_done), verdict, TEXT)


def top_groups(study: Study, chain: GroupTable) -> list[Block]:
    """Return a small table of the first groups, for the summary. For a lender, those are the riskiest."""
    shown = min(TOP_GROUPS, int(chain.ranked_groups.value))
    if shown < 2:
        return []
    step = Column("Step", RowNumbers(shown), WHOLE, on_page=False)
    typed = chain.typed[chain.training]
    rate = Column(
        f"Share that are {study.words.positives}",
        chain.at_steps(chain.probability, step),
        chain.probability.format.saying("–"),
    )
    rank = Column("Rank", chain.at_steps(chain.rank, step), WHOLE)
    columns = (
        Column("Group", chain.at_steps(chain.name, step), TEXT),
        Column(
            of_split(capital(study.words.rows), chain.training),
            chain.at_steps(chain.rows, step),
            typed[POSITIVES].format,
        ),
        rate,
    )
    lift = Column("Times the average", rate / chain.totals[chain.training].base_rate, LIFT)
    title = f"The {study.objective.action.end} groups"
    return [
        Table((*columns, step), title=title, media=WORKBOOK),
        Table((rank, *columns, lift), title=title, media=PAGE | {"email"}),
    ]
