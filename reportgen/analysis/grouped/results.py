"""The groups, best first: how each does on the rows that the headline rests on, and whether it is taken."""

from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.formulas.cells import Column
from reportgen.formulas.formats import LIFT, PERCENT, TEXT, WHOLE
from reportgen.formulas.functions import all_of, look_up, when
from reportgen.workings.grouped.chain import TOPIC, GroupChain, of_split
from reportgen.workings.study import Study


class GroupResults:
    def __init__(self, study: Study, chain: GroupChain) -> None:
        lead = study.lead
        split, totals, stop, count = lead.split, lead.curve.totals, lead.stop, lead.curve.count
        positives, negatives = (
            totals.weighted(measure, look_up(chain.typed[split][measure], chain.number_at))
            for measure in (POSITIVES, NEGATIVES)
        )
        self.positives = Column(of_split("Positives", split), positives, count)
        self.rows = Column(of_split("Rows", split), self.positives + negatives, count)
        self.share = Column("Share of rows", self.rows / totals.rows, PERCENT)
        self.rate = chain.ranked_probability
        if split is not None:
            self.rate = Column(of_split("Rate", split), self.positives / self.rows, self.rate.format)
        self.lift = Column(of_split("Lift", split), self.rate / totals.base_rate, LIFT)

        assert lead.curve.counts.groups is not None
        reached = when(stop.rows > 0, stop.position.after(lead.curve.counts.groups.selected), 0)
        self.groups = TOPIC.cell("Groups selected, wholly or in part", reached, WHOLE)
        self.is_selected = chain.number <= self.groups
        self.is_cut = all_of(self.groups > 0, stop.position.splits_a_step)
        last_rank = look_up(chain.ranked_rank, when(self.groups > 0, self.groups, 1))
        cut_rank = TOPIC.cell("Rank that is selected in part", when(self.is_cut, last_rank, 0), WHOLE)
        taken = when(chain.ranked_rank.equals(cut_rank), "in part", "yes")
        others = when(chain.number <= chain.ranked_groups, "no", "")
        self.approves = study.objective.action.rule_names_the_rest
        self.selected = Column(
            "Declined" if self.approves else "Selected", when(self.is_selected, taken, others), TEXT
        )
