"""Everything an analysis may look at: the settings, the source, and each ranking's workings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.counting.source import Source
from reportgen.earlier import EarlierReport
from reportgen.formulas.cells import Cell, Column, Placed, Topic
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import PRECISE, TEXT, Format
from reportgen.formulas.functions import all_of, choose, greater, lesser
from reportgen.options.settings import Settings
from reportgen.report.records import Keys
from reportgen.workings.at_depth import AtDepth
from reportgen.workings.decision.objective import Objective
from reportgen.workings.grouped.chain import GroupChain
from reportgen.workings.grouped.cross_validation import CrossValidation
from reportgen.workings.grouped.outlook import GroupOutlook
from reportgen.workings.inputs import Choice, Inputs
from reportgen.workings.outlook import Outlook
from reportgen.workings.ranking import Ranking
from reportgen.workings.words import Words


@dataclass(frozen=True, eq=False)
class Study:
    settings: Settings
    source: Source
    inputs: Inputs
    objective: Objective
    words: Words
    rankings: tuple[Ranking, ...]  # one per model, on the rows that the headline rests on
    every_ranking: tuple[Ranking, ...]  # also those of the other splits
    groups: GroupChain | None
    choice: Choice | None  # of the ranking to decide with, where there are several
    earlier: EarlierReport | None = None  # to compare with

    @property
    def lead(self) -> Ranking:
        """The ranking that the decision was run with."""
        return self.rankings[0 if self.choice is None else int(self.choice.number.value) - 1]

    def chosen(self, label: str, figure: Callable[[Ranking], Expr], format: Format = TEXT) -> Expr:
        """A figure of whichever ranking is picked on the Decision sheet."""
        if self.choice is None:
            return figure(self.lead)

        def placed(ranking: Ranking) -> Expr:
            # A place for each ranking's own keeps the choosing formula short.
            content, topic = figure(ranking), ranking.topic("Figures to choose from")
            if isinstance(content, Placed | Constant):
                return content
            return (topic.column if np.ndim(content.value) else topic.cell)(label, content, format)

        return choose(self.choice.number, [placed(ranking) for ranking in self.rankings])

    def cell(
        self,
        label: str,
        figure: Callable[[Ranking], Expr],
        format: Format,
        note: Callable[[Ranking], Expr] | str = "",
        name: str | None = None,
    ) -> Cell:
        """A cell, with its note, that follows the choice."""
        remark = note if isinstance(note, str) else self.chosen(f"{label}: note", note)
        return Cell(label, self.chosen(label, figure, format), format, name=name, note=remark)

    def is_picked(self, ranking: Ranking) -> Expr:
        return Constant(True) if self.choice is None else self.choice.number.equals(ranking.number + 1)

    @property
    def has_ranking(self) -> bool:
        """An experiment without a score has only its two arms to compare."""
        return self.groups is not None or self.lead.model.score_column is not None

    @property
    def has_responses(self) -> bool:
        """Whether this is an ordinary gain report: labelled, and no experiment."""
        return self.lead.curve.confusion is not None

    @property
    def has_classes(self) -> bool:
        return has_classes(self.settings)

    @property
    def split_keys(self) -> Keys:
        """For the public tables that span all the models."""
        return {} if self.lead.split is None else {"split": self.lead.split}

    @property
    def basis(self) -> str:
        """Completes "in ..." for figures of groups that are judged on the rows that ranked them."""
        return "this data" if self.groups is not None and self.lead.split is None else ""

    @property
    def in_sample(self) -> str:
        """The same, to put before such figures."""
        return self.basis and f"In {self.basis}. "

    @cached_property
    def cross_validation(self) -> CrossValidation | None:
        if self.groups is None or self.lead.split is not None or not CrossValidation.is_possible(self.lead):
            return None
        return CrossValidation(self.lead, self.groups.source.folds())

    @cached_property
    def close_ups(self) -> dict[Ranking, AtDepth[Column]] | None:
        """Grids over just the top, for stops so shallow that a whole chart would not show them."""
        depths = [ranking.stop.depth for ranking in self.rankings]
        if (
            self.groups is not None
            or self.lead.listed is not None
            or not 0 < self.lead.stop.depth.value < 0.02
        ):
            return None
        reach = Topic("Close-up").cell("Deepest drawn", lesser(1, greater(*depths, 1e-5) * 4), PRECISE)
        return {each: each.grid_to(each.topic("Close-up"), reach) for each in self.rankings}

    def outlook(self, ranking: Ranking) -> Outlook:
        return self._outlooks[ranking]

    @cached_property
    def _outlooks(self) -> dict[Ranking, Outlook]:
        folds = self.cross_validation
        return {each: GroupOutlook(each, folds) if folds else Outlook(each) for each in self.every_ranking}


def same_data(rankings: Sequence[Ranking]) -> Expr:
    return all_of(*(ranking.same_data for ranking in rankings))


def has_classes(settings: Settings) -> bool:
    """Whether each ranking has an outcome, and so a base rate, of its own."""
    return bool(settings.class_scores) or len(settings.label) > 1
