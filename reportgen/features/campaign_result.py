"""Says whether a finished campaign beat its control group, and what it earned."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.inputs import capital
from reportgen.core.outcomes import Uplift, arm_rates
from reportgen.core.statistics import Rates, difference_interval
from reportgen.core.study import Study
from reportgen.core.tally import ARM_PREFIXES, ARMS
from reportgen.core.thresholds import Selection
from reportgen.dataset import Floats
from reportgen.errors import InputError
from reportgen.features.columns import (
    UpliftColumns,
    across,
    interval_columns,
    interval_text,
    labels,
    sums_by_segment,
    uplift_chart,
    whiskers,
)
from reportgen.features.contribution import Contribution, LiveFinding, found
from reportgen.features.summary.sheets import FirstScreen
from reportgen.formulas.cells import Cell, CellGroup, Column
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import TEXT, WHOLE, Format
from reportgen.formulas.functions import absolute, all_of, is_number, largest, last, statistic, when
from reportgen.formulas.text import and_list, joined, plain, say
from reportgen.options.parsing import flag_of
from reportgen.report.blocks import (
    DOCUMENTS,
    EVERYWHERE,
    WORKBOOK,
    Axis,
    Chart,
    Figures,
    Records,
    Sentence,
    Series,
    Table,
)
from reportgen.report.description import Section

NEED_A_SCORE = ("budget", "capacity", "depth", "threshold", "population", "split", "contacts")
THIN = 30
MAY_HAVE_LOST = "That profit could be chance, and the campaign may really have lost money."
CAVEAT = "The comparison is fair only if the control group was drawn at random."
CELL_GROUP = CellGroup("The campaign")


@dataclass(frozen=True)
class Result:
    """These are the figures for the rows that were in fact contacted."""

    table: Table
    treated_rate: Expr
    control_rate: Expr
    uplift: Cell
    contacted: Selection
    control: Expr
    interval: Floats  # of the uplift
    rates: tuple[Rates, Rates]


def analyse(study: Study) -> tuple[FirstScreen, Contribution]:
    for name in NEED_A_SCORE:
        if getattr(study.settings, name) is not None:
            raise InputError(f"{flag_of(name)} needs --score: without one, there is no ranking to cut.")
    if study.settings.amount or study.source.roles.treated is None:
        return _of_each_arm(study)
    lead, objective, words = study.lead, study.objective, study.words
    result = _result(study)
    contacted, money = result.contacted, lead.money
    extra = Cell(
        f"Extra {words.positives}", contacted.responses, WHOLE, "extra_responses", cell_group=CELL_GROUP.title
    )
    cost = objective.prices.cells[0]
    spend = Cell(
        "Spend", objective.if_priced(contacted.rows * cost), money, "spend", cell_group=CELL_GROUP.title
    )
    profit = Cell("Extra profit", objective.profit(contacted), money, "profit", cell_group=CELL_GROUP.title)
    extras = result.interval * contacted.rows.value
    # These are formulas, so that they follow the prices that the reader types.
    low, high = (
        CELL_GROUP.cell(
            f"Profit, {end}",
            objective.profit(
                replace(
                    contacted, responses=CELL_GROUP.cell(f"Extra responses, {end}, as run", Constant(bound))
                )
            ),
            money,
        )
        for end, bound in zip(("low", "high"), extras, strict=True)
    )
    between = say("Likely between {low} and {high}.", low=money.spell(low), high=money.spell(high))
    notes = {
        result.uplift: interval_text(result.interval, result.uplift.format, lead.same_counts),
        extra: interval_text(extras, WHOLE, lead.same_counts),
        spend: Constant(""),
        profit: when(objective.priced, between, "Type your prices to see it."),
    }
    headline = Cell("Answer", _answer(study, result, profit), TEXT, name="headline", is_result=True)
    names = ("uplift", "extra_responses", "spend", "best_profit")
    cells = (
        replace(cell.again(note=note), name=name, is_result=True)
        for name, (cell, note) in zip(names, notes.items(), strict=True)
    )
    tiles = Figures(tuple(cells), tiles=True, media=EVERYWHERE)
    may_have_lost = when(all_of(objective.priced, low < 0, profit > 0), MAY_HAVE_LOST, "")
    front = FirstScreen(
        "Campaign result",
        headline,
        _verdict(result) + (f", at a loss of {money.show(-profit.value)}" if profit.value < 0 else ""),
        [
            Sentence(may_have_lost, media=EVERYWHERE),
            Sentence(when(objective.priced, objective.prices.statement(), ""), media=EVERYWHERE - DOCUMENTS),
        ],
        [tiles],
        [Figures(objective.prices.cells, title="Inputs: type in the shaded cells", media=WORKBOOK)],
        CAVEAT,
    )
    blocks = (result.table,)
    figures = {
        "treated": contacted.rows.value,
        "control": result.control.value,
        "treated_rate": result.treated_rate.value,
        "control_rate": result.control_rate.value,
        "uplift": result.uplift.value,
        **dict(zip(("uplift_low", "uplift_high"), result.interval, strict=True)),
        **{cell.key or "": cell.value for cell in (extra, spend, profit)},
        "profit_low": low.value,
        "profit_high": high.value,
    }
    return front, Contribution(
        [
            Section(
                "Campaign",
                "What the campaign earned",
                "This compares those who were contacted with the control group, who were not.",
                blocks,
            )
        ],
        [
            Records("summary", {}, figures),
            *([_Comparison(study).records] if study.settings.compares_every_arm else []),
        ],
        _findings(study, result),
        charts=[_chart(study, result)],
        definitions=[("Uplift", "The rate among the contacted minus the rate in the control group.")],
    )


def _result(study: Study) -> Result:
    lead, outcome = study.lead, study.lead.curve.outcome
    assert isinstance(outcome, Uplift)
    arms, rate, count = outcome.arms, outcome.totals.base_rate.format, outcome.count
    everyone = np.array([outcome.totals.rows.value])
    treated, control = arm_rates(lead.tally, everyone)
    rows = across(capital(study.words.rows), (arms.treated, arms.control), last, count)
    positives = across(capital(study.words.positives), arms.gained(of_amount=False), last, count)
    bounds = np.hstack((treated.wilson(), control.wilson()))
    columns = (
        labels("Group", ["Contacted", "Control"]),
        rows,
        positives,
        Column("Rate", positives / rows, rate),
    )
    treated_rate, control_rate = outcome.overall_rates
    uplift = CELL_GROUP.cell(
        "Rise in response rate (uplift)", treated_rate - control_rate, rate, "overall_uplift"
    )
    return Result(
        Table((*columns, *interval_columns(None, bounds, lead.same_counts, rate)), media=EVERYWHERE),
        treated_rate,
        control_rate,
        uplift,
        Selection(
            CELL_GROUP.cell("Contacted", last(arms.treated), count, "total_contacted"), last(arms.qini)
        ),
        last(arms.control),
        np.ravel(difference_interval(treated, control)),
        (treated, control),
    )


def _verdict(result: Result) -> str:
    low, high = result.interval
    if high < 0:
        return "Contact did worse than the control"
    return "Contact beat the control" if low > 0 else "Contact did not clearly beat the control"


def _answer(study: Study, result: Result, profit: Cell) -> Expr:
    rate, extra, is_clear = result.uplift.format, result.contacted.responses, np.prod(result.interval) > 0
    earned = joined(
        when(profit < 0, ", for a loss of ", ", for an extra profit of "),
        profit.format.spell(absolute(profit)),
    )
    return say(
        "{verdict}: {treated} responded, against {control}. {so} {extra} {more} {positives} among the "
        "{rows} contacted{earned}.",
        verdict=when(study.lead.same_counts, _verdict(result), "Contact against the control"),
        treated=rate.spell(result.treated_rate),
        control=rate.spell(result.control_rate),
        so="That is" if is_clear else "The gap could be chance. If it is real, it is",
        extra=WHOLE.spell(absolute(extra)),
        more=when(extra < 0, "fewer", "more"),
        positives=study.words.positives,
        rows=WHOLE.spell(result.contacted.rows),
        earned=when(is_number(profit), earned, ""),
    )


def _chart(study: Study, result: Result) -> Chart:
    group, _, _, rate, low, high = result.table.columns
    reach = whiskers(rate, (low.value, high.value), study.lead.same_counts)
    return Chart(
        "Contacted and control",
        "The positive rate among the contacted and in the control group, with 95% intervals.",
        Axis("Group", TEXT),
        Axis("Positive rate", Format(max(rate.format.decimals - 1, 0), percent=True), 0),
        (Series("Rate", group, rate, "bars", interval=reach),),
        by_category=True,
    )


def _findings(study: Study, result: Result) -> list[LiveFinding]:
    lead, (low, high) = study.lead, result.interval
    span = " and ".join(map(result.uplift.format.show, result.interval))
    findings = []
    if high < 0:
        text = f"Contact clearly lowered the response rate. The change is likely between {span}."
        findings.append(found("contact_does_harm", "warning", text, lead))
    elif not low > 0:
        text = (
            f"The test cannot tell whether contact helped. The change in the rate is likely between {span}."
        )
        findings.append(found("too_close_to_call", "warning", text, lead))
    if min(each.rows[0] for each in result.rates) < THIN:
        findings.append(
            found("thin_arms", "warning", f"A group has fewer than {THIN} rows, so this is rough.", lead)
        )
    return findings


class _Comparison:
    """This has a row for each arm but the control, and compares that arm with the control."""

    def __init__(self, study: Study) -> None:
        lead, roles, objective = study.lead, study.source.roles, study.objective
        if roles.treated is None:
            names, by_arm = sums_by_segment(study.source, lead)
        else:
            names, by_arm = (
                [roles.treated],
                {name: np.array([each]) for name, each in lead.tally.sums.items()},
            )
        others = np.flatnonzero(by_arm[ARMS[0]] + by_arm[ARMS[1]])
        self.names = [names[arm] for arm in others.tolist()]
        sums = {
            name: np.full(len(others), each.sum()) if name.startswith(ARM_PREFIXES[1]) else each[others]
            for name, each in by_arm.items()
        }
        self.arm = labels("Arm", self.names)
        self.compared = compared = UpliftColumns(lead, sums, lead.same_counts)
        rows = compared.treated.rows
        extras = [
            Column(f"Extra {noun}", rows * columns[2], format, key)
            for noun, columns, format, key in (
                (study.words.positives, compared.rate, WHOLE, "extra_responses"),
                ("amount", compared.amount, lead.money, "extra_amount"),
            )
            if columns
        ]
        contacted = Selection(
            rows, extras[0] if compared.rate else rows, extras[-1] if compared.amount else None
        )
        self.profit = Column("Extra profit", objective.profit(contacted), lead.money, "profit")
        self.table = Table(
            (self.arm, *compared.columns, *extras, self.profit, compared.note), answers=(compared.uplift,)
        )
        keys = {"treated": "rows", "treated_rate": "rate", "treated_amount_per_row": "amount_per_row"}
        columns = Records.of_table("arms", {}, self.table).columns
        self.records = Records(
            "arms", {}, {"arm": self.names, **{keys.get(key, key): each for key, each in columns.items()}}
        )


def _of_each_arm(study: Study) -> tuple[FirstScreen, Contribution]:
    """Report an experiment that has several offers, or whose outcome is an amount."""
    lead, objective, comparison = study.lead, study.objective, _Comparison(study)
    compared, names = comparison.compared, [f"“{plain(name, 40)}”" for name in comparison.names]
    control, best = f"“{plain(study.source.roles.control or '', 40)}”", int(np.argmax(compared.uplift.value))
    has_won = compared.low.value[best] > 0
    subject = f"{names[best]} {'beat' if has_won else 'did not clearly beat'} {control}"
    if compared.high.value[best] < 0:
        subject = f"{names[best]} did worse than {control}"
    if len(names) > 1:
        subject = f"Of {len(names)} arms, {names[best]} did best. It{subject.removeprefix(names[best])}"
    results = [
        f"{what} was {own.format.show(own.value[best])}, against {other.format.show(other.value[best])}"
        for what, columns in (
            ("the response rate", compared.rate),
            (f"the average {study.words.amount}", compared.amount),
        )
        for own, other in ([columns[:2]] if columns else [])
    ]
    answer = statistic(f"{subject}: {', and '.join(results)}.", lead.same_counts)
    shown = [column for columns in (compared.rate, compared.amount) for column in columns[2:]]
    brief = Table(
        tuple(
            Column(each.label, each, each.format)
            for each in (comparison.arm, compared.treated.rows, *shown, comparison.profit)
        ),
        media=EVERYWHERE - DOCUMENTS,
    )
    tiles = tuple(
        Cell(
            f"{uplift.label} of {names[best]}",
            statistic(uplift.value[best], lead.same_counts),
            low.format,
            name=uplift.key,
            note=interval_text(np.array([low.value[best], high.value[best]]), low.format, lead.same_counts),
            is_result=True,
        )
        for uplift, low, high in (columns[2:] for columns in (compared.rate, compared.amount) if columns)
    )
    most = objective.if_priced(largest(comparison.profit))
    note = when(objective.priced, "", "Type your prices to see it.")
    tiles += (
        Cell(
            "Most extra profit from one arm", most, lead.money, name="best_profit", note=note, is_result=True
        ),
    )
    front = FirstScreen(
        "Campaign result",
        Cell("Answer", answer, TEXT, name="headline", is_result=True),
        subject,
        [Sentence(when(objective.priced, objective.prices.statement(), ""), media=EVERYWHERE - DOCUMENTS)],
        [Figures(tiles, tiles=True, media=EVERYWHERE), brief],
        [Figures(objective.prices.cells, title="Inputs: type in the shaded cells", media=WORKBOOK)],
        CAVEAT,
    )
    findings = []
    for code, flags, text in (
        ("contact_does_harm", compared.high.value < 0, "{} clearly did worse than the control group."),
        ("too_close_to_call", compared.could_be_zero, "The test cannot tell whether {} helped."),
        (
            "thin_arms",
            np.minimum(compared.treated.rows.value, compared.control.rows.value) < THIN,
            f"The result for {{}} is rough, because an arm has fewer than {THIN} rows.",
        ),
    ):
        if flags.any():
            arms = and_list([names[arm] for arm in np.flatnonzero(flags).tolist()])
            findings.append(found(code, "warning", text.format(arms), lead))
    guide = f"This compares each arm with the control group, {control}."
    return front, Contribution(
        [Section("Campaign", "What each arm earned", guide, (comparison.table,))],
        [comparison.records],
        findings,
        charts=[uplift_chart("Uplift by arm", comparison.arm, compared, lead.same_counts)],
        definitions=[("Uplift", "This is an arm's rate, or its amount per row, minus the control group's.")],
    )
