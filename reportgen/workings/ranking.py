"""One ranking with everything worked out from it. Each part is made once, when first asked for."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from reportgen.counting.significance import Rates, auc_interval
from reportgen.counting.source import Counted
from reportgen.counting.tally import NEGATIVES, POSITIVES, ByClass, Tally
from reportgen.counting.thinning import WHOLE_PERCENTS
from reportgen.formulas.cells import Cell, Column, Topic
from reportgen.formulas.expression import Expr, Typed
from reportgen.formulas.formats import PRECISE, TEXT, WHOLE_PERCENT, Format, for_counts
from reportgen.formulas.functions import all_of, any_of
from reportgen.formulas.text import plain
from reportgen.report.records import Keys
from reportgen.sample import Floats, Model
from reportgen.workings.at_depth import AtDepth, ReferenceLines
from reportgen.workings.bins import Bins
from reportgen.workings.bootstrap import Bootstrap
from reportgen.workings.confusion import Confusion
from reportgen.workings.counts import EVERYONE, NOBODY
from reportgen.workings.curve import Curve
from reportgen.workings.cutting import Cutter
from reportgen.workings.decision.audience import Population
from reportgen.workings.decision.listed import ListPlan, ListScores
from reportgen.workings.decision.objective import Objective
from reportgen.workings.decision.stop import Cutoff, Stop
from reportgen.workings.grouped.chain import GroupChain, is_live
from reportgen.workings.inputs import Inputs, same_counts
from reportgen.workings.ks_peak import KsPeak
from reportgen.workings.quality import Quality, fixed_quality, live_quality
from reportgen.workings.rules import Rules
from reportgen.workings.selection import Selection
from reportgen.workings.words import Words

ENOUGH_ROWS = 30  # to rest a stop on


@dataclass(frozen=True, eq=False)
class Ranking:
    number: int  # of its model
    model: Model
    split: str | None
    keys: Keys  # what tells it from the other rankings
    counted: Counted
    curve: Curve
    objective: Objective
    cutter: Cutter
    words: Words
    groups: GroupChain | None = None
    listed: ListScores | None = None  # the list that the stop is applied to, where it has this model's scores
    list_size: Expr | None = None

    @property
    def inputs(self) -> Inputs:
        return self.objective.inputs

    @property
    def money(self) -> Format:
        return self.curve.outcome.money

    @property
    def is_live(self) -> bool:
        """Whether its order follows edits."""
        return is_live(self.groups)

    @property
    def tally(self) -> Tally:
        return self.counted.tally

    @property
    def weights(self) -> ByClass:
        return self.curve.totals.class_weights

    @property
    def name(self) -> str:
        return name_of(self.keys)

    @property
    def model_name(self) -> str:
        return plain(self.model.name, 40)

    def titled(self, title: str) -> str:
        return titled(title, self.keys)

    def topic(self, title: str) -> Topic:
        return Topic(self.titled(title))

    # What an edit can outdate

    @cached_property
    def same_counts(self) -> Cell:
        if self.groups is not None:
            return self.groups.same_counts
        return same_counts(self.topic("Totals"), self.curve.counts.step, self.curve.counts.typed)

    @cached_property
    def same_data(self) -> Cell:
        if self.curve.totals.weights is None:
            return self.same_counts
        same = all_of(self.same_counts, self.inputs.same_base_rate)
        return self.topic("Totals").cell("Counts and base rate are as they were run", same, TEXT, "same_data")

    @property
    def same_at_depth(self) -> Expr:
        return all_of(self.same_data, self.inputs.same_depth)

    @property
    def same_decision(self) -> Expr:
        return all_of(self.same_data, self.objective.unedited)

    # Live results

    @cached_property
    def rules(self) -> Rules | None:
        """Groups are named, not cut at a score."""
        return None if self.groups else Rules(self.model, self.objective.action.rule_names_the_rest)

    @cached_property
    def rule(self) -> Column:
        groups = self.curve.counts.groups
        if self.rules is None:
            assert groups is not None
            return groups.rule_of_rest if self.objective.action.rule_names_the_rest else groups.rule
        label, first = ("Approve", EVERYONE) if self.rules.names_the_rest else ("Rule", NOBODY)
        return Column(label, Typed([first, *self.rules.at(*self.rule_edges)]), TEXT, on_page=False)

    @property
    def rule_edges(self) -> tuple[Floats, Floats]:
        """For each threshold, the last score that its rule must select and the first that it must not."""
        tally = self.tally
        return (tally.scores, tally.following) if self.listed is None else self.listed.beside(tally)

    @cached_property
    def bins(self) -> Bins:
        return Bins(
            self.curve,
            self.cutter,
            self.topic("Bin edges"),
            self.money,
            (self.words.rows, self.words.positives),
        )

    @cached_property
    def audience(self) -> Population | ListPlan:
        topic = self.topic("Whom the stop applies to")
        if self.listed is None:
            return Population(self.curve, self.objective, topic, self.list_size)
        return ListPlan(
            self.curve, self.objective, self.listed, self.counted.slices, self.rules, topic, self.same_data
        )

    @cached_property
    def stop(self) -> Stop:
        return Stop(self.curve, self.objective, self.audience, self.titled("The stop"), self.money)

    @cached_property
    def trial(self) -> Stop:
        """The stop that models are compared by. A list has no outcomes, and flatters the noisier score."""
        if self.listed is None:
            return self.stop
        like_the_data = Population(
            self.curve, self.objective, self.topic("Trial on the data"), self.list_size
        )
        return Stop(self.curve, self.objective, like_the_data, self.titled("Stop in the trial"), self.money)

    @cached_property
    def cutoff(self) -> Cutoff:
        return Cutoff(self.stop, self.rule, self.rules, self.topic("The stop as a rule"))

    @cached_property
    def stop_is_thin(self) -> Expr:
        """With a large population or a true base rate, a stop of thousands can rest on a handful of rows."""
        objective, totals = self.objective, self.curve.totals
        acted_on = objective.action.acted_on(self.stop.in_data)
        squares = totals.weighted(POSITIVES, acted_on.responses) + totals.weighted(NEGATIVES, acted_on.others)
        effective = (self.tally.effective(POSITIVES) + self.tally.effective(NEGATIVES)) / sum(
            self.tally.totals
        )
        is_few = acted_on.rows * acted_on.rows * effective < squares * (ENOUGH_ROWS - 1e-9)
        is_sought = any_of(objective.priced, objective.target.is_rate)
        return all_of(is_sought, acted_on.rows > 0, acted_on.depth < 1 - 1e-9, is_few)

    @cached_property
    def at_depth(self) -> AtDepth[Cell]:
        topic = self.topic("At the chosen depth")
        return AtDepth(self.curve, self.inputs.depth_in_use, topic.cell, partial(self.curve.at, topic))

    @cached_property
    def grid(self) -> AtDepth[Column]:
        topic = self.topic("Curves")
        depths = topic.typed("Depth", WHOLE_PERCENTS, WHOLE_PERCENT)
        return AtDepth(self.curve, depths, topic.column, partial(self.curve.roughly_along, topic))

    def grid_to(self, topic: Topic, reach: Expr) -> AtDepth[Column]:
        depths = topic.column("Depth", self.grid.depth * reach, PRECISE)
        return AtDepth(self.curve, depths, topic.column, partial(self.curve.roughly_along, topic))

    @cached_property
    def lines(self) -> ReferenceLines:
        return ReferenceLines(self.topic("Reference lines"), self.curve.totals.base_rate)

    def matrix_of(self, selection: Selection) -> Confusion[Cell]:
        count = for_counts(selection.responses.value, selection.rows.value)
        return Confusion(Cell, selection.responses, selection.others, self.curve.totals, count)

    @cached_property
    def quality(self) -> Quality:
        topic = self.topic("Ranking quality")
        if self.is_live and self.curve.confusion is not None:
            return live_quality(topic, self.curve.confusion)
        return fixed_quality(topic, self.counted.statistics, self.same_counts, self.same_data)

    @cached_property
    def ks_peak(self) -> KsPeak:
        assert self.curve.confusion is not None
        return KsPeak(self.topic("Peak of KS"), self.curve.counts, self.curve.confusion)

    # Uncertainty, fixed at what this run was given

    @property
    def auc_interval(self) -> tuple[float, float]:
        return auc_interval(self.counted.statistics.auc, self.counted.statistics.auc_variance)

    @property
    def bin_edges(self) -> Floats:
        return np.asarray(self.bins.edge.value[self.bins.real_rows])

    @cached_property
    def bin_rates(self) -> Rates:
        return Rates.of_bins(self.tally, self.bin_edges, self.weights)

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.counted.slices, self.curve, self.objective)

    @cached_property
    def stop_profit_interval(self) -> Floats:
        has_one = self.stop.priced.value and not self.stop_is_thin.value
        return self.bootstrap.profit_interval(self.stop) if has_one else np.full(2, np.nan)


def name_of(keys: Keys) -> str:
    return ", ".join(plain(value, 40) for value in keys.values())


def titled(title: str, keys: Keys) -> str:
    return f"{title}: {name_of(keys)}" if keys else title
