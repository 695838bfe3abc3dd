"""This module builds the table of segments or periods at the cutoff, for whichever ranking is picked."""

from collections.abc import Callable, Mapping

import numpy as np

from reportgen.analysis.shared.breakdown_stop import PartsAtCutoff
from reportgen.analysis.shared.columns import adjustment_note
from reportgen.formulas.cells import CellGroup, Column
from reportgen.formulas.expression import UNDEFINED, Expr
from reportgen.formulas.formats import PERCENT, TEXT, Format, for_counts
from reportgen.formulas.functions import ratio, statistic, total, when
from reportgen.formulas.text import joined, say
from reportgen.report.blocks import Sentence, remark
from reportgen.workings.ranking import Ranking
from reportgen.workings.selection import Selection
from reportgen.workings.study import Study
from reportgen.workings.words import capital

INTERPOLATED = " These figures are estimates for your new cutoff. Rerun the report for exact ones."


def _amount(selection: Selection) -> Expr:
    assert selection.amount is not None
    return selection.amount


class CutoffTable:
    def __init__(self, study: Study, parts: Mapping[Ranking, PartsAtCutoff]) -> None:
        self._study, self._parts, self.lead = study, parts, parts[study.lead].breakdown
        action, words, rate = study.objective.action, study.words, self.lead.base_rate.format
        count = for_counts(parts[study.lead].selection.rows.value)
        cell_group = CellGroup(self.lead.cell_group.title, whose="picked")

        def chosen(label: str, figure: Callable[[Selection], Expr]) -> Expr:
            return cell_group.figure(
                label, study.chosen(label, lambda ranking: figure(parts[ranking].selection), count), count
            )

        def picked(label: str, of: Callable[[Selection], Selection]) -> Selection:
            has_amount = self.lead.whole.amount is not None
            return Selection(
                chosen(f"{label} rows", lambda top: of(top).rows),
                chosen(f"{label} positives", lambda top: of(top).responses),
                chosen(f"{label} amount", lambda top: _amount(of(top))) if has_amount else None,
            )

        top = picked("Selected", lambda top: top).within(picked("All", lambda top: top.whole))
        acted_on, workings = action.acted_on(top), CellGroup(cell_group.title)
        self.same_counts = study.lead.same_counts

        def column(label: str, figure: Expr, format: Format) -> Column:
            """Each figure is worked out on Workings, beside the counts that it needs."""
            known = (
                figure if np.all(top.whole.rows.value > 0) else when(top.whole.rows > 0, figure, UNDEFINED)
            )
            return Column(label, workings.figure(label, known, format), format)

        self.name = Column(self.lead.name.label, statistic(self.lead.name, self.same_counts), TEXT)
        self.rows = column(action.acted, acted_on.rows, count)
        self.share = column(
            "Share approved" if action.rule_names_the_rest else f"Share of its {words.rows}",
            acted_on.depth,
            PERCENT,
        )
        self.positives = column(f"{capital(words.positives)} among them", acted_on.responses, count)
        self.rate = column(action.rate_name, ratio(acted_on.responses, acted_on.rows), rate)
        self.all_rows = column(capital(words.rows), top.whole.rows, self.lead.rows.format)
        self.base_rate = column("Overall rate", top.whole.rate, rate)
        gain = ratio(top.responses, top.whole.responses)
        self.gain = column(f"Share of its {words.positives} {action.reached}", gain, PERCENT)
        self.profit = column(
            capital(action.earning),
            study.objective.if_priced(study.objective.prices.profit(top, workings)),
            study.lead.money,
        )

    @property
    def columns(self) -> tuple[Column, ...]:
        """Return the columns that the tables of segments and of periods start with."""
        return self.name, self.all_rows, self.base_rate, self.rows, self.share, self.positives, self.rate

    @property
    def totals(self) -> dict[Column, Expr]:
        sums = {column: total(column) for column in (self.rows, self.positives)}
        sums |= {
            self.rate: sums[self.positives] / sums[self.rows],
            self.profit: self._study.objective.if_priced(total(self.profit)),
        }
        return sums

    @property
    def remark(self) -> Sentence:
        study = self._study

        def text(ranking: Ranking) -> Expr:
            return say(
                "The same cutoff{name} is used for all of them{rule}.{between}{adjusted}",
                name=f" of {ranking.model_name}" if len(study.rankings) > 1 else "",
                rule=joined(" (", ranking.cutoff_rule.rule, ")") if study.groups is None else "",
                adjusted=adjustment_note(ranking),
                between=when(self._parts[ranking].is_interpolated, INTERPOLATED, ""),
            )

        return remark(study.chosen(f"The cutoff of each {self.lead.facet}", text))
