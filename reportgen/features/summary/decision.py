"""Shows the figures at the cutoff, and what other shares of the ranking would give."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.core.curve import AtDepth
from reportgen.core.cutoff import spend_on
from reportgen.core.inputs import capital
from reportgen.core.outcomes import NamedFigure, Outcome
from reportgen.core.outlook import BAD_RATE, PRECISION
from reportgen.core.ranking import ENOUGH_ROWS, Ranking
from reportgen.core.study import Needs, Study
from reportgen.core.thresholds import Level, Selection
from reportgen.dataset import Floats
from reportgen.features.columns import likely_between
from reportgen.features.contribution import Contribution, LiveFinding, found
from reportgen.features.summary.headline import Headline, about, missed_target, scope_after_drift
from reportgen.formulas.cells import Cell, CellGroup, Column
from reportgen.formulas.expression import UNDEFINED, Constant, Expr, Typed
from reportgen.formulas.formats import (
    LIFT,
    PERCENT,
    TEXT,
    WHOLE,
    WHOLE_PERCENT,
    for_counts,
    show_share,
    spell_share,
)
from reportgen.formulas.functions import absolute, all_of, is_number, not_, ratio, statistic, when
from reportgen.formulas.text import joined, say
from reportgen.report.blocks import (
    DOCUMENTS,
    EVERYWHERE,
    PAGE,
    WORKBOOK,
    Block,
    Figures,
    Records,
    Sentence,
    Table,
    remark,
)
from reportgen.report.description import Check, Section

# Other shares of the ranking: the one that the reader tries, and the usual few

TOP_DEPTHS = np.array([0.01, 0.02, 0.05, 0.1, 0.2])
USEFUL_LIFT = 2.0


def _lift_is_useful(gained: Level) -> Level:
    return lambda top: gained(top) * top.whole.rows / gained(top.whole) - USEFUL_LIFT * top.rows


def needs_of_other_shares(outcome: type[Outcome]) -> Needs:
    return Needs(TOP_DEPTHS.tolist(), [_lift_is_useful(outcome.gained)] if outcome.has_lift else [])


def trial_sentence(study: Study) -> Expr:
    """Say what the share that the reader typed gives, beside the cell that they typed it into."""
    objective, tried, money = study.objective, study.tried, study.lead.money
    action, cell_group = objective.action, CellGroup("At the share tried, in words")
    acted_on = action.acted_on(tried)
    opening = say(
        "{end} {share}: {count} {acted}",
        end="Safest" if action.rule_names_the_rest else "Top",
        share=spell_share(study.inputs.depth),
        count=WHOLE.spell(acted_on.rows),
        acted=action.acted.lower(),
    )
    profit = cell_group.cell(
        "Profit", objective.if_priced(objective.prices.profit(tried, cell_group)), money, "tried_profit"
    )
    more = cell_group.cell(
        "Less the profit at the cutoff", objective.if_priced(profit - study.profit), money, "tried_gap"
    )
    less, beyond = " less than the best", " more, but it breaks your limit or target"
    against = when(
        objective.target.is_threshold,
        joined(when(more > 0, " more", " less"), " than at your threshold"),
        when(more > 0, beyond, less),
    )
    earned = say(
        ", a {earning} of {profit}, which is {gap}{against}",
        earning=action.earning,
        profit=money.spell(profit),
        gap=money.spell(absolute(more)),
        against=against,
    )
    reached = action.result(tried, study.lead.curve.outcome, Constant(study.words.gained))
    sentence = joined(
        opening,
        when(
            objective.priced,
            cell_group.figure("With prices", earned),
            cell_group.figure("Without prices", joined(",", reached)),
        ),
        ".",
    )
    return when(is_number(study.inputs.depth), sentence, study.inputs.depth.note)


def _on_a_list(study: Study) -> Expr:
    """Say what a typed share gives on a list, where it sets the cutoff itself unless a target does."""
    objective, depth, action = study.objective, study.inputs.depth, study.objective.action
    earned = say(
        ", for a {earning} of {profit}", earning=action.earning, profit=study.lead.money.spell(study.profit)
    )
    result = say(
        "This share now sets the cutoff on the list: {count} {acted}{earned}.",
        count=WHOLE.spell(action.acted_on(study.selection).rows),
        acted=action.acted.lower(),
        earned=when(objective.priced, earned, ""),
    )
    result = CellGroup("At the share tried, in words").figure("On the list", result)
    ignored = "Your target sets the cutoff on the list, so this share is not used."
    return when(is_number(depth), when(objective.by_depth, result, ignored), depth.note)


def analyse_other_shares(study: Study) -> Contribution:
    """Tabulate the usual shares. A list has shares of its own, so the report then shows no table."""
    blocks: list[Block] = []
    records = []
    for ranking in sorted(study.rankings, key=lambda each: each is not study.lead):
        table, figures = _usual_shares(ranking, is_lead=ranking is study.lead)
        blocks.append(table)
        if ranking.curve.outcome.has_lift and np.isfinite(ends := _lift_runs_out(ranking)):
            text = f"Past the top {show_share(ends)}, the lift stays under {USEFUL_LIFT:g}."
            blocks.append(remark(statistic(text, ranking.same_data), table.media))
        records += [
            Records("depths", ranking.keys, {"depth": TOP_DEPTHS} | figures),
            *_further_records(ranking),
        ]
    records.sort(key=lambda each: [ranking.keys for ranking in study.rankings].index(each.keys))
    guide = f"This shows what some usual shares of the {study.words.rows} would give."
    section = Section("Other shares", "Other shares", guide, tuple(blocks), sheet=study.lead.bins_sheet)
    return Contribution([section] if study.lead.listed is None else [], records)


def _figures_at_a_share(
    ranking: Ranking, selection: Selection, cell_group: CellGroup
) -> Iterator[NamedFigure]:
    objective, scale = ranking.objective, ranking.audience.scale
    scaled = (
        selection
        if isinstance(scale, Constant)
        else selection.each(lambda figure: figure * scale)
        .placed(CellGroup(cell_group.title, cell_group.suffix, "scaled"), ranking.curve.count)
        .within(ranking.cutoff.selection.whole)
    )
    yield from objective.action.readouts(scaled, ranking.curve.outcome)
    profit = objective.if_priced(objective.prices.profit(scaled, cell_group))
    yield NamedFigure("profit", capital(objective.action.earning), profit, ranking.money)


def _usual_shares(ranking: Ranking, is_lead: bool) -> tuple[Table, dict[str, object]]:
    cell_group, action = ranking.cell_group("The usual shares"), ranking.objective.action
    depths = cell_group.typed("Top share", TOP_DEPTHS, WHOLE_PERCENT, "usual_share")
    selection = AtDepth(ranking.curve, cell_group, depths, ranking.curve.at).selection
    readouts = list(_figures_at_a_share(ranking, selection, cell_group))
    shown = (*action.tiles(ranking.curve.outcome), "profit")
    columns = {
        each.key: Column(each.label, cell_group.figure(each.label, each.figure, each.format), each.format)
        for each in readouts
        if each.key in shown
    }
    shares = 1 - TOP_DEPTHS if action.rule_names_the_rest else TOP_DEPTHS
    table = Table(
        (Column(action.share_name, Typed(shares), WHOLE_PERCENT), *columns.values()),
        answers=tuple(column for key, column in columns.items() if key in ("gain", "profit")),
        title=ranking.name,
        folded=not is_lead,
        media=DOCUMENTS if ranking.groups is None else PAGE,
    )
    return table, {each.key: each.figure.value for each in readouts}


def _lift_runs_out(ranking: Ranking) -> float:
    return ranking.curve.last_crossing(_lift_is_useful(ranking.curve.outcome.gained))


def _further_records(ranking: Ranking) -> Iterator[Records]:
    at_depth = ranking.at_depth
    figures = {
        each.key: each.figure.value
        for each in _figures_at_a_share(ranking, at_depth.selection, CellGroup(""))
    }
    yield Records("chosen_depth", ranking.keys, {"depth": at_depth.depth.value} | figures)
    if ranking.curve.outcome.has_lift:
        names = ("gain_low", "gain_high", "cumulative_lift_low", "cumulative_lift_high")
        bounds = np.ravel(ranking.bootstrap.intervals_at(at_depth.depth))
        yield Records(
            "chosen_depth",
            ranking.keys,
            {"lift_below_2_at": _lift_runs_out(ranking), **dict(zip(names, bounds, strict=True))},
        )
        yield Records(
            "depths",
            ranking.keys,
            dict(zip(names, ranking.bootstrap.gain_interval(TOP_DEPTHS), strict=False)),
        )
    if ranking.curve.confusion is not None:
        yield Records.of_cells("chosen_depth", ranking.keys, ranking.matrix_of(at_depth.selection).matrix)


# The cutoff's four tiles, the list beside the inputs, and the `decision` table

# Programs read these results from the workbook, by these names.
CELL_NAMES = {
    "threshold": "best_threshold",
    "contacts": "best_contacts",
    "profit": "best_profit",
    "profit_expected": "profit_expected",
    "total_cost": "total_cost",
    "approved": "approved",
    "bad_rate": "bad_rate",
}
# The public table has these columns whatever the action. They are empty where they do not apply.
OF_ANY_ACTION = (
    *("spend", "return_on_spend", "total_cost", "approved", "approval_rate", "bad_rate"),
    *("tp", "fp", "fn", "tn"),
)
DEFINITIONS = (
    (
        "Cutoff",
        "With prices, it is the threshold with the highest profit that meets the target and fits the limits. "
        "Without prices, the target, the limit or the share that you type sets it.",
    ),
    (
        "To expect next time",
        "The best cutoff is picked on the same rows that measure it, so part of its profit is luck. To take "
        "that out, the cutoff is picked on four fifths of the rows and measured on the other fifth, in turn.",
    ),
)
THINNED = (
    "Thresholds lists only some of the scores, so a rerun with these inputs may find a slightly "
    "better cutoff."
)


class DecisionFigures:
    """These cells describe the cutoff. Each stands once: on a tile, or in the list beside the inputs."""

    def __init__(self, study: Study, headline: Headline) -> None:
        self._study, lead = study, study.lead
        action, outcome = study.objective.action, lead.curve.outcome
        readouts = {each.key: each for each in _readouts(study, study.selection, study.profit)}
        keys = [*action.tiles(outcome), "profit"]
        if lead.audience.is_list and "positives" in readouts:
            label = f"{capital(study.words.positives)} to expect"
            readouts["positives"] = replace(readouts["positives"], label=label)
            keys = ["positives" if key == "cumulative_lift" else key for key in keys]
        caption = when(
            headline.is_qualified,
            f"{readouts['profit'].label} on {scope_after_drift(study)}",
            readouts["profit"].label,
        )
        self.tiles = tuple(
            replace(
                self._cell(self._for_a_tile(readouts.pop(key)), is_tile=True),
                caption=caption if key == "profit" else None,
            )
            for key in keys
        )
        readouts.pop("tp", None)  # the same figure stands there under its everyday name
        self.others = tuple(map(self._cell, (*self._about_the_place(), *readouts.values())))

    def _cell(self, readout: NamedFigure, is_tile: bool = False) -> Cell:
        name = CELL_NAMES.get(readout.key)
        return Cell(
            readout.label,
            readout.figure,
            readout.format,
            name=name,
            note=readout.note,
            is_result=is_tile or name is not None,
        )

    def _about_the_place(self) -> Iterator[NamedFigure]:
        study, lead = self._study, self._study.lead
        threshold = study.chosen(
            "Last score", lambda each: each.cutoff_rule.threshold, lead.curve.counts.threshold.format
        )
        noun = "score" if study.groups is None else study.groups.measure.score_name
        label, format = (
            f"Last {noun} {study.objective.action.done}",
            lead.curve.counts.threshold.format.saying("–"),
        )
        yield NamedFigure("threshold", label, threshold, format, study.chosen("What sets it", _what_sets_it))
        for like in lead.audience.readouts(lead.cutoff.placement):

            def own(ranking: Ranking, key: str = like.key) -> Expr:
                """Return a model's figure for the list. It is undefined if the list lacks its scores."""
                return next(
                    (
                        each.figure
                        for each in ranking.audience.readouts(ranking.cutoff.placement)
                        if each.key == key
                    ),
                    UNDEFINED,
                )

            yield replace(like, figure=study.chosen(like.label, own, like.format))

    def _for_a_tile(self, readout: NamedFigure) -> NamedFigure:
        study, selection = self._study, self._study.selection
        note: Expr | str = readout.note
        if readout.key == "profit":
            note = when(
                study.objective.priced,
                study.chosen("Note on the profit", lambda each: _on_the_profit(study, each)),
                "Type your prices to see it.",
            )
        elif readout.key in ("contacts", "approved"):
            share = (selection.rest if readout.key == "approved" else selection).depth
            whole = "the list" if study.lead.audience.is_list else f"all {study.words.rows}"
            note = say("That is {share} of {whole}.", share=spell_share(share), whole=whole)
        elif interval := _intervals_at_the_cutoff(study).get(readout.key):
            note = when(study.same_decision, interval, note)
        return replace(
            readout,
            note=note,
            format=WHOLE if readout.key in ("positives", "extra_responses") else readout.format,
        )

    def front_tiles(self) -> list[Block]:
        """Return the tiles. Without prices, a mail shows an overall figure in place of the profit."""
        study, (*first, last) = self._study, self.tiles
        if not study.objective.priced.value:
            overall = study.lead.curve.outcome.overall(study.words)
            last = Cell(overall.label, overall.figure, overall.format, note=overall.note)
        return [
            Figures(self.tiles, tiles=True),
            Figures((*first, last), tiles=True, media=frozenset({"email"})),
        ]

    def inputs(self) -> list[Block]:
        study = self._study
        action = study.objective.action
        named = Cell("Action", Constant(action.name), TEXT, name="action", note=action.meaning)
        base_rate = (
            [study.inputs.base_rate]
            if study.inputs.base_rate is not None and study.lead.curve.totals.weights
            else []
        )
        choice = [] if study.choice is None else [study.choice.cell]
        study.inputs.depth.annotate(trial_sentence(study) if study.lead.listed is None else _on_a_list(study))
        cells = (*choice, *study.objective.cells, *base_rate, study.inputs.depth, named)
        return [
            Figures(cells, title="Inputs: type in the shaded cells", media=WORKBOOK),
            Figures(self.others, title="At the cutoff", beside=True, media=WORKBOOK),
            *self._note_on_thinning(),
        ]

    def _note_on_thinning(self) -> Iterator[Block]:
        """Say when a rerun may find a better cutoff than the thinned table holds."""
        study = self._study
        if any(each.curve.merged is not None for each in study.rankings):
            objective, lead = study.objective, study.lead
            is_limited = study.chosen("A limit holds it back", lambda ranking: ranking.cutoff.is_limited)
            is_exact = all_of(objective.by_profit, not_(objective.target.is_set), not_(is_limited))
            if lead.curve.amount is not None:  # the best cutoffs for amounts move with the base rate
                is_exact = all_of(is_exact, lead.same_data)
            exact = (
                "" if not any(each.counted.statistics.hull_shortfall for each in study.rankings) else THINNED
            )
            yield remark(when(lead.same_decision, "", when(is_exact, exact, THINNED)))


def _readouts(study: Study, selection: Selection, profit: Expr) -> Iterator[NamedFigure]:
    """Yield what a selection reaches, what it earns, and its confusion matrix."""
    objective, outcome, words, money = (
        study.objective,
        study.lead.curve.outcome,
        study.words,
        study.lead.money,
    )
    action, name = objective.action, capital(outcome.extra + objective.action.earning)
    yield from action.readouts(selection, outcome)
    if study.has_responses and selection.amount is not None and not action.rule_names_the_rest:
        label = "Amount caught" if action.name == "review" else f"Amount of those {action.done}"
        yield NamedFigure("amount", label, selection.amount, money)
    yield NamedFigure("profit", name, profit, money)
    cell_group = CellGroup("Money at the cutoff")
    if objective.prices.unit_cost is not None:
        spend = cell_group.figure("Spend", spend_on(objective, selection.rows), money, "cutoff_spend")
        yield NamedFigure("spend", "Spend", spend, money, f"{action.selected} × the cost of each.")
        returned = objective.if_priced(ratio(profit, spend))
        yield NamedFigure("return_on_spend", "Return on spend", returned, PERCENT, f"{name} / spend.")
    if action.name == "review":
        at_stake = cell_group.figure(
            "What all the positives would cost",
            objective.if_priced(objective.prices.at_stake(selection.whole)),
            money,
        )
        yield NamedFigure(
            "total_cost",
            "Cost that remains",
            objective.if_priced(at_stake - profit),
            money,
            "What is missed, plus what the reviews cost.",
        )
    expected = study.chosen(f"{name} to expect", lambda each: _expected(study, each), money)
    note = when(
        study.same_decision if objective.priced.value else Constant(False),
        "This leaves out the luck of picking the best cutoff.",
        "Rerun the report with these inputs to see it.",
    )
    yield NamedFigure("profit_expected", f"{name} to expect next time", expected, money, note)
    everyone = objective.if_priced(objective.prices.profit(action.blanket(selection.whole), cell_group))
    yield NamedFigure("profit_everyone", f"{name} of {action.blanket_policy}", everyone, money)
    break_even = objective.prices.break_even_rate(selection.whole, cell_group)
    # Groups that differ in their amounts have no one rate at which they pay.
    if break_even is not UNDEFINED and not (study.groups and study.groups.measure.of_amount):
        note = Constant(f"A {action.unit} pays where the {outcome.rate_name} is above this.")
        yield NamedFigure(
            "break_even_rate",
            "Break-even rate",
            objective.if_priced(break_even),
            outcome.totals.base_rate.format,
            note,
        )
    if study.has_responses:
        count, rest = for_counts(selection.responses.value, selection.rows.value), selection.rest
        figures = {
            "tp": selection.responses,
            "fp": selection.others,
            "fn": rest.responses,
            "tn": selection.whole.others - selection.others,
        }
        for (key, figure), meaning in zip(figures.items(), action.matrix, strict=True):
            yield NamedFigure(
                key, f"{meaning.format(Positives=capital(words.positives))} ({key.upper()})", figure, count
            )


def _expected(study: Study, ranking: Ranking) -> Expr:
    """Return the profit to expect, which is shown only while the inputs are as they were run."""
    if not study.objective.priced.value:
        return UNDEFINED
    as_run = ranking.cell_group("Statistics, as they were run").cell(
        "Profit to expect next time", statistic(study.outlook(ranking).profit), ranking.money
    )
    return when(ranking.same_decision, as_run, UNDEFINED)


def _what_sets_it(ranking: Ranking) -> Expr:
    cutoff, objective = ranking.cutoff, ranking.objective
    best: Expr = Constant("It has the highest profit.")
    if np.isfinite(cutoff.near_best).all():
        shares = sorted(
            1 - each if objective.action.rule_names_the_rest else each for each in cutoff.near_best
        )
        low, high = map(show_share, shares)
        nearly = f"With {low} to {high} {objective.action.acted_done}, you earn within 5% of the best."
        best = when(ranking.same_decision, nearly, best)
    unlimited = when(
        objective.target.is_set,
        "Your target sets it.",
        when(objective.by_profit, best, "Your share sets it."),
    )
    reason = when(cutoff.is_limited, "It is the best within your limits.", unlimited)
    return when(objective.decides, reason, "This is an example. Type prices or a limit to find the best.")


def _on_the_profit(study: Study, ranking: Ranking) -> Expr:
    objective, outlook, money = study.objective, study.outlook(ranking), ranking.money
    after_an_edit = (
        "Part of this is luck."
        if outlook.profit_is_lower or outlook.gain_is_lower
        else "At the prices that you typed."
    )
    if not objective.priced.value:
        return Constant(after_an_edit)
    note = likely_between(outlook.profit_interval, money)
    if ranking.cutoff_is_thin:
        note = f"Very rough: it rests on fewer than {ENOUGH_ROWS} rows."
    if outlook.profit_is_lower:
        note = f"Plan on about {about(outlook.profit, money)}. {note}"
    return when(ranking.same_decision, note.strip(), after_an_edit)


def _rate_intervals(study: Study, ranking: Ranking) -> dict[str, Floats]:
    """Return the intervals of the positive rate among the rows selected, and of the bad rate."""
    intervals = dict.fromkeys(("rate", "bad_rate"), np.full(2, np.nan))
    if study.has_responses:
        intervals["rate"] = study.outlook(ranking).rate_interval(PRECISION)
        if study.objective.action.rule_names_the_rest:
            intervals["bad_rate"] = study.outlook(ranking).rate_interval(BAD_RATE)
    return intervals


def _intervals_at_the_cutoff(study: Study) -> dict[str, str]:
    """Word the interval of each figure that has one, by the figure's key."""
    ranking, cutoff, outcome = study.lead, study.lead.cutoff, study.lead.curve.outcome
    rate, bad_rate = _rate_intervals(study, ranking).values()
    texts = {
        "rate": likely_between(rate, PERCENT),
        "bad_rate": likely_between(bad_rate, outcome.totals.base_rate.format),
    }
    if not outcome.has_lift or ranking.audience.is_list or not cutoff.rows.value > 0:
        return texts
    gain, lift = ranking.bootstrap.intervals_at(cutoff.depth)
    # At the very top, the draws are coarser than the cutoff.
    if not gain[0] <= outcome.gain(cutoff.in_data).value <= gain[1]:
        return texts
    return texts | {"gain": likely_between(gain, PERCENT), "cumulative_lift": likely_between(lift, LIFT)}


def _on_the_target(study: Study) -> Iterator[Sentence]:
    """Say how far from its target a rate may be next time, unless the headline says that it is missed."""
    target, lead = study.objective.target, study.lead
    if (rate := target.rate_given) is None or missed_target(study, lead).value:
        return
    low, high = study.outlook(lead).rate_interval(rate, next_time=True)
    if np.isfinite(low):
        level = target.level.value
        may_miss = low < level if rate.is_floor else high > level
        text = (
            f"{'On the list' if lead.audience.is_list else 'Next time'}, the {rate.name} is likely to be "
            f"between {show_share(low)} and {show_share(high)}, so the target of {show_share(level)} "
            f"{'may be missed' if may_miss else 'should be met'}."
        )
        yield Sentence(when(study.same_decision, text, ""), media=EVERYWHERE)


def analyse(study: Study, figures: DecisionFigures) -> Contribution:
    objective, lead = study.objective, study.lead
    records = [Records("decision", each.keys, _record(study, each)) for each in study.every_ranking]
    section = Section(
        "Cutoff",
        "The cutoff",
        "These are the other figures at the cutoff that the summary recommends.",
        (Figures(figures.others, media=PAGE),),
    )
    results = CellGroup("Further results for programs to read")
    named = [replace(results.cell("Rule", study.rule, TEXT, "best_rule"), is_result=True)]
    if lead.listed is None:
        gain = results.cell(
            "Gain at the share tried", lead.curve.outcome.gain(study.tried), PERCENT, "gain_at_depth"
        )
        named.append(replace(gain, is_result=True))
    return Contribution(
        [section],
        records,
        list(_target_not_met(study)),
        sentences=list(_on_the_target(study)),
        checks=[Check("The cutoff can be worked out", is_number(study.selection.responses))],
        definitions=[(capital(objective.action.earning), objective.prices.definition), *DEFINITIONS],
        named=named,
    )


def _record(study: Study, ranking: Ranking) -> dict[str, object]:
    cutoff, rule, objective = ranking.cutoff, ranking.cutoff_rule, ranking.objective
    readouts = (
        *ranking.audience.readouts(cutoff.placement),
        *_readouts(study, cutoff.selection, cutoff.profit),
    )
    figures: dict[str, object] = {"rule": rule.rule.value, "threshold": rule.threshold.value}
    figures |= {each.key: each.figure.value for each in readouts}
    if study.has_responses and not ranking.audience.is_list:  # a population does not scale these
        figures |= {cell.key or "": cell.value for cell in ranking.matrix_of(cutoff.in_data).matrix}
    figures |= {
        "depth": cutoff.selection.depth.value,
        "profit_expected": study.outlook(ranking).profit,
        "basis": cutoff.basis,
        "break_even_rate": figures.get("break_even_rate", np.nan),
        "profit_forgone": cutoff.profit_forgone.value,
        "target_reached": objective.target.level_at(cutoff.margin).value,
        "near_best_from": cutoff.near_best[0],
        "near_best_to": cutoff.near_best[1],
        "tied_rows": rule.tied.value,
        "tied_rows_taken": rule.tied_taken.value,
    }
    intervals = {"profit": study.outlook(ranking).profit_interval, **_rate_intervals(study, ranking)}
    for key, (low, high) in intervals.items():
        figures |= {f"{key}_low": low, f"{key}_high": high}
    figures |= {key: np.nan for key in OF_ANY_ACTION if key not in figures}
    if "extra_responses" in figures:
        figures["positives"] = figures["extra_responses"]
    if study.cross_validation is not None:
        figures["profit_cross_validated"] = figures["profit_expected"]
    if not objective.decides.value:
        figures = dict.fromkeys(figures, np.nan)
    return {"action": objective.action.name, "chosen": ranking is study.lead, **figures}


def _target_not_met(study: Study) -> Iterator[LiveFinding]:
    if text := missed_target(study, study.lead).value:
        finding = found("target_not_met", "warning", text, study.lead, study.lead.same_decision)
        yield replace(finding, on_summary=False)  # the headline starts with it
