"""The Decision sheet: inputs, the best stop, and the results at a chosen depth."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from reportgen.analysis import depth
from reportgen.analysis.overview.headline import SENTENCE, caveat, headline
from reportgen.analysis.shared import plots
from reportgen.analysis.shared.contribution import Contribution, interval_text
from reportgen.formulas.cells import Cell, Topic
from reportgen.formulas.expression import UNDEFINED, Constant, Expr
from reportgen.formulas.formats import PERCENT, TEXT, WHOLE, Format, for_counts, spell_share
from reportgen.formulas.functions import all_of, any_of, is_number, not_, when
from reportgen.formulas.text import joined, say
from reportgen.report.blocks import (
    DOCUMENTS,
    EVERYWHERE,
    PAGE,
    WORKBOOK,
    Block,
    Charts,
    Figures,
    Sentence,
    remark,
)
from reportgen.report.description import Section
from reportgen.report.records import Records
from reportgen.workings.ranking import ENOUGH_ROWS, Ranking
from reportgen.workings.study import Study
from reportgen.workings.words import capital

ROUNDED = "Shown rounded, so hand over the rule."
INVITATION = "Type a cost and a value above."


@dataclass(frozen=True)
class Result:
    key: str
    label: str
    format: Format
    figure: Callable[[Ranking], Expr]
    note: Callable[[Ranking], Expr] | str = ""
    name: str | None = None


def analyse(study: Study) -> Contribution:
    lead, results = study.lead, list(_results(study))
    priced = bool(lead.stop.priced.value)
    shown = DOCUMENTS if priced else WORKBOOK
    inputs = _input_cells(study)
    given = tuple(
        cell.again(note="") for cell in inputs if isinstance(cell.value, str) or is_number(cell).value
    )
    at_depth = depth.analyse_at_depth(study)
    answer = Topic("Headline").cell("Answer", headline(study), SENTENCE, "headline")
    blocks: list[Block] = [
        Sentence(answer, "headline", media=WORKBOOK),
        Figures(inputs, title="Inputs: type in the shaded cells", media=WORKBOOK),
        Charts((plots.profit_chart(study),), beside=True, media=shown),
        Figures(_best_stop_cells(study, results), title="Best stop", media=shown),
        *([Figures(given, title="Assumptions", media=PAGE)] if given else []),
        *at_depth.blocks,
        remark(caveat(study), WORKBOOK),
    ]
    if not priced:
        blocks.append(
            remark("To find where to stop, type a cost and a value on the workbook's Decision sheet.", PAGE)
        )
    records = [
        Records(
            "decision",
            ranking.keys,
            {result.key: result.figure(ranking).value for result in results} | _extras(study, ranking),
        )
        for ranking in study.every_ranking
    ]
    guide = "Where to stop, what it earns, and what a given depth captures."
    definitions = [
        (
            "Profit",
            "Responses × value − contacts × cost. With an amount and no value, the amounts are what is "
            "earned.",
        ),
        (
            "Best stop",
            "The threshold with the highest profit within the limits, and the fewest contacts on a draw.",
        ),
    ]
    return Contribution(
        [Section("Decision", "Decision", guide, tuple(blocks))],
        [*records, *at_depth.records],
        sentences=[Sentence(answer, "headline", media=EVERYWHERE)],
        subject=str(answer.value),
        definitions=definitions,
    )


def _input_cells(study: Study) -> tuple[Cell, ...]:
    inputs = study.inputs
    cells = [inputs.model, inputs.cost, inputs.value, inputs.budget, inputs.capacity, inputs.population]
    cells += [inputs.base_rate if study.lead.curve.totals.weights else None, inputs.depth]
    return tuple(cell for cell in cells if cell is not None)


def _best_stop_cells(study: Study, results: Sequence[Result]) -> tuple[Cell, ...]:
    cells = [study.cell(each.label, each.figure, each.format, each.note, each.name) for each in results]
    if study.cross_validation is not None:
        note = when(
            study.inputs.same_money,
            "What to expect on new rows.",
            "What to expect on new rows, read from the cross-validated gain curve.",
        )
        after_profit = [each.key for each in results].index("profit") + 1
        honest = study.cross_validation.profit.again("Profit, cross-validated", note)
        cells.insert(0 if study.honest else after_profit, honest)
    return tuple(cells)


def _results(study: Study) -> Iterator[Result]:
    lead, words = study.lead, study.words
    money, rate = lead.money, lead.curve.totals.base_rate.format
    yield Result("rule", "Rule", TEXT, _rule, lambda ranking: _rule_note(study, ranking))
    scores = lead.curve.counts.threshold.format
    yield Result(
        "threshold",
        "Last score selected",
        scores,
        lambda ranking: ranking.stop.threshold,
        _precision,
        "best_threshold",
    )
    yield Result("contacts", "Contacts", WHOLE, lambda ranking: ranking.stop.contacts, name="best_contacts")
    yield Result("depth", "Depth", PERCENT, lambda ranking: ranking.stop.depth, _near_best)
    if lead.curve.responses is not None:
        label = f"Extra {words.positives}" if study.is_uplift else f"{capital(words.positives)} reached"
        yield Result(
            "positives", label, for_counts(lead.stop.gained.value), lambda ranking: ranking.stop.gained
        )
    yield Result(
        "gain",
        "Gain",
        PERCENT,
        lambda ranking: ranking.stop.gain,
        "Of what contacting everyone adds. Over 100% where contact further down does harm."
        if study.is_uplift
        else f"The share of all {words.gained}.",
    )
    yield Result("spend", "Spend", money, lambda ranking: ranking.stop.spend)
    label = "Profit, in-sample" if study.cross_validation else "Extra profit" if study.is_uplift else "Profit"
    yield Result("profit", label, money, lambda ranking: ranking.stop.profit, _profit_interval, "best_profit")
    yield Result(
        "return_on_spend",
        "Return on spend",
        PERCENT,
        lambda ranking: ranking.stop.return_on_spend,
        "Profit / spend.",
    )
    if lead.curve.responses is not None:
        note = f"A contact pays where the {'uplift' if study.is_uplift else 'response rate'} is above this."
        yield Result(
            "break_even_rate", "Break-even rate", rate, lambda ranking: ranking.stop.break_even_rate, note
        )
    yield Result(
        "profit_everyone", "Profit of contacting everyone", money, lambda ranking: ranking.stop.everyone
    )


def _extras(study: Study, ranking: Ranking) -> dict[str, float]:
    """Figures that the sheet gives in its notes."""
    stop = ranking.stop
    extras = dict(zip(("profit_low", "profit_high"), ranking.best_profit_interval, strict=True))
    extras |= {"near_best_from": stop.near_best[0].value, "near_best_to": stop.near_best[1].value}
    extras |= {"tied_rows": stop.tied.value, "tied_rows_taken": stop.tied_taken.value}
    if study.cross_validation is not None:
        extras["profit_cross_validated"] = study.cross_validation.profit.value
    return extras


def _splits_kept_rows(ranking: Ranking) -> Expr:
    """Whether a limit falls between two rows of a thinned table, which looks like a tie but is none."""
    assert ranking.merged is not None
    return all_of(ranking.stop.tied > 0, ranking.stop.position.after(ranking.merged) > 0)


def _rule(ranking: Ranking) -> Expr:
    stop = ranking.stop
    rule = when(stop.rows > 0, stop.position.after(ranking.rule), "Contact nobody")
    if ranking.merged is not None:
        rule = when(
            _splits_kept_rows(ranking), say("the best {contacts}", contacts=WHOLE.spell(stop.contacts)), rule
        )
    return stop.if_priced(rule)


def _rule_note(study: Study, ranking: Ranking) -> Expr:
    stop = ranking.stop
    part = say(
        "Of the {tied} at the last score, take only {taken}.",
        tied=WHOLE.spell(stop.tied),
        taken=WHOLE.spell(stop.tied_taken),
    )
    whole = when(stop.is_limited, "The budget or capacity sets this stop.", "No limit stands in the way.")
    if ranking.merged is not None:
        part = when(_splits_kept_rows(ranking), "Rerun with this limit for its threshold.", part)
    if study.groups is not None:
        part, whole = (joined("Ranking names the groups. ", note) for note in (part, whole))
    invitation = "Type a cost above." if ranking.curve.amount is not None else INVITATION
    return when(stop.priced, when(stop.tied > 0, part, whole), invitation)


def _precision(ranking: Ranking) -> Expr:
    """A thinned table holds the best stop for any prices, but not for any limit."""
    stop = ranking.stop
    if ranking.merged is None:
        return stop.if_priced(Constant(ROUNDED))
    same_limit = all_of(
        ranking.same_data, stop.reach.rows_allowed.equals(float(stop.reach.rows_allowed.value))
    )
    between = all_of(stop.is_limited, not_(same_limit))
    if ranking.curve.amount is not None:
        between = any_of(between, all_of(not_(is_number(ranking.inputs.value)), not_(ranking.same_data)))
    exact: Expr = Constant(f"Exact, over every score. {ROUNDED}")
    if shortfall := ranking.counted.statistics.hull_shortfall:
        bound = (
            f"Short of the best by at most {shortfall * 100:.2g}% of all there is to earn: rerun for exact."
        )
        exact = when(ranking.same_decision, exact, bound)
    return stop.if_priced(when(between, "Interpolated between kept thresholds: rerun for exact.", exact))


def _near_best(ranking: Ranking) -> Expr:
    stop, (first, final) = ranking.stop, ranking.stop.near_best
    about = "" if ranking.merged is None else when(ranking.same_decision, "", "about ")
    text = say(
        "Within 5% of the best from {about}{first} to {final}.",
        about=about,
        first=spell_share(first),
        final=spell_share(final),
    )
    return stop.if_priced(when(stop.rows > 0, text, UNDEFINED))


def _profit_interval(ranking: Ranking) -> Expr:
    interval: Expr = Constant("Rerun with these prices for an interval.")
    if ranking.stop.priced.value:
        interval = interval_text(ranking.best_profit_interval, ranking.money, ranking.same_decision)
    thin = f"Very rough: it rests on fewer than {ENOUGH_ROWS} rows of data."
    return ranking.stop.if_priced(when(ranking.stop_is_thin, thin, interval))
