"""One ranking with everything worked out from it. Each part is made once, when first asked for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.counting.resampling import Draws, percentile_interval, redraw
from reportgen.counting.significance import Rates, auc_interval
from reportgen.counting.source import Counted
from reportgen.counting.tally import NEGATIVES, POSITIVES, ByClass, Tally
from reportgen.counting.thinning import WHOLE_PERCENTS
from reportgen.formulas.cells import Cell, Column, Topic
from reportgen.formulas.expression import Constant, Expr, Typed
from reportgen.formulas.formats import TEXT, WHOLE, WHOLE_PERCENT, Format
from reportgen.formulas.functions import (
    all_of,
    or_else,
    when,
)
from reportgen.formulas.text import numbered, plain
from reportgen.report.records import Keys
from reportgen.sample import Floats, Model
from reportgen.workings.at_depth import AtDepth, ReferenceLines
from reportgen.workings.bins import Bins
from reportgen.workings.confusion import cumulative_lift
from reportgen.workings.counts import NOBODY
from reportgen.workings.curve import Curve
from reportgen.workings.cutting import Cutter
from reportgen.workings.inputs import Inputs, same_counts
from reportgen.workings.ks_peak import KsPeak
from reportgen.workings.quality import Quality, fixed_quality, live_quality
from reportgen.workings.rules import grade_rules, rules
from reportgen.workings.stop import Stop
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
    inputs: Inputs
    cutter: Cutter
    money: Format
    words: Words
    group_counts_unedited: Cell | None = None
    is_live: bool = False  # its order follows edits

    @property
    def tally(self) -> Tally:
        return self.counted.tally

    @property
    def weights(self) -> ByClass:
        return self.curve.totals.class_weights

    @property
    def name(self) -> str:
        return name_of(self.keys)

    def titled(self, title: str) -> str:
        return titled(title, self.keys)

    def topic(self, title: str) -> Topic:
        return Topic(self.titled(title))

    # What an edit can outdate

    @cached_property
    def same_counts(self) -> Cell:
        if self.group_counts_unedited is not None:
            return self.group_counts_unedited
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
        return all_of(self.same_data, self.inputs.same_money)

    @cached_property
    def merged(self) -> Column | None:
        """For a thinned table: 1 where a step covers several scores."""
        if self.is_live or not self.tally.merged.any():
            return None
        return Column("Several scores", Typed(np.append(0, self.tally.merged)), WHOLE, on_page=False)

    # Live results

    @cached_property
    def rule(self) -> Column:
        last_rank = self.curve.counts.last_rank
        if last_rank is not None:
            ranks = numbered("group rank <= ", last_rank)
            return Column("Rule", when(last_rank > 0, ranks, NOBODY), TEXT, on_page=False)
        tally, name = self.tally, plain(self.model.score_column or "score", 40)
        if self.model.grades:
            written = grade_rules(name, [plain(grade, 40) for grade in self.model.grades], tally.scores)
        else:
            written = rules(name, tally.scores, tally.following, tally.high_is_best)
        return Column("Rule", Typed([NOBODY, *written]), TEXT, on_page=False)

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
    def stop(self) -> Stop:
        return Stop(self.curve, self.inputs, self.titled("Best stop"), self.money)

    @cached_property
    def stop_is_thin(self) -> Expr:
        """With a large population, a stop of thousands can rest on a handful of the rows given."""
        rows = self.tally.effective(POSITIVES) + self.tally.effective(NEGATIVES)
        return all_of(self.stop.rows > 0, self.stop.depth < min(ENOUGH_ROWS / rows, 1))

    @cached_property
    def at_depth(self) -> AtDepth:
        return AtDepth(self.curve, self.topic("At the chosen depth"), self.inputs.depth_in_use)

    @cached_property
    def grid(self) -> AtDepth:
        topic = self.topic("Curves")
        return AtDepth(self.curve, topic, topic.typed("Depth", WHOLE_PERCENTS, WHOLE_PERCENT))

    @cached_property
    def lines(self) -> ReferenceLines:
        return ReferenceLines(self.topic("Reference lines"), self.curve.totals.base_rate)

    @cached_property
    def grid_profit(self) -> Column:
        """0 until there are prices, because a chart would draw a remark as a point."""
        profit = or_else(self.grid.position.read(self.stop.profits), 0)
        return self.topic("Curves").column("Profit", profit, self.money)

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
    def draws(self) -> Draws:
        true_rate = None if np.isnan(self.inputs.base_rate.value) else self.inputs.base_rate.value
        return redraw(self.counted.slices, self.weights, true_rate)

    def gain_interval(self, depths: Floats) -> tuple[Floats, Floats]:
        return percentile_interval(drawn_gain(self.curve, self.draws, depths))

    @cached_property
    def gain_band(self) -> tuple[Floats, Floats]:
        return self.gain_interval(WHOLE_PERCENTS)

    @cached_property
    def intervals_at_depth(self) -> tuple[Floats, Floats]:
        """Of the gain and of the cumulative lift at the chosen depth, each as (low, high)."""
        depth = self.inputs.depth_in_use
        gain = np.ravel(self.gain_interval(np.array([depth.value])))
        return gain, cumulative_lift(Constant(gain), depth).value

    @cached_property
    def best_profit_interval(self) -> Floats:
        if not self.stop.priced.value or self.stop_is_thin.value:
            return np.full(2, np.nan)
        return np.ravel(self.profit_interval(np.array([self.stop.depth.value])))

    def drawn_profit(self, draws: Draws, depths: Floats) -> Floats:
        responses = None if self.curve.responses is None else Constant(draws.at(draws.responses, depths))
        amount = None if draws.amount is None else Constant(draws.at(draws.amount, depths))
        contacts = Constant(depths * self.curve.totals.rows.value)
        return np.asarray(self.stop.profit_of(responses, amount, contacts).value)

    def profit_interval(self, depths: Floats) -> tuple[Floats, Floats]:
        return percentile_interval(self.drawn_profit(self.draws, depths))


def drawn_gain(curve: Curve, draws: Draws, depths: Floats) -> Floats:
    gained = draws.responses if curve.responses is not None or draws.amount is None else draws.amount
    return draws.share_at(gained, depths)


def name_of(keys: Keys) -> str:
    return ", ".join(plain(value, 40) for value in keys.values())


def titled(title: str, keys: Keys) -> str:
    return f"{title}: {name_of(keys)}" if keys else title
