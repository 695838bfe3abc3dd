"""This module builds the Drivers sheet, which shows the columns that tell the outcomes apart."""

from dataclasses import replace

import numpy as np

from reportgen.core.group_counts import Driver
from reportgen.core.inputs import capital
from reportgen.core.study import Study
from reportgen.core.tally import NEGATIVES, POSITIVES, squared
from reportgen.core.thresholds import Totals
from reportgen.features.columns import across, labels
from reportgen.features.contribution import Contribution
from reportgen.features.groups.calculation import GroupTable
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Constant, Expr, Typed
from reportgen.formulas.formats import LIFT, STATISTIC, TEXT, Format, for_counts, spell_share
from reportgen.formulas.functions import logarithm, statistic, total, when
from reportgen.formulas.text import joined, plain, say
from reportgen.report.blocks import Axis, Block, Chart, Charts, Records, Sentence, Series, Table, remark
from reportgen.report.description import Section

LEADING = 4
WEAK = 0.02  # an information value below which a column is not worth a chart
_STRENGTHS = ((WEAK, "next to none"), (0.1, "weak"), (0.3, "medium"))
_IN_A_SENTENCE = {"(empty)": "empty", "(all others)": "one of the rarer values"}
ONLY_CHANCE = "No groups were found, so these differences may well be chance."
SPREAD = (
    "Spread",
    "This is the standard deviation of the figures of a column's bands, less what chance alone would give.",
)
DEFINITIONS = (
    (
        "WoE",
        "Weight of evidence: ln(a band's share of the positives / its share of the negatives). Where a "
        "band has none of a class, half a row stands in.",
    ),
    ("Information value", "The sum over a column's bands of (positive share - negative share) x WoE."),
)


class DriverTable:
    """This is one column's table. `half_row` is in the units of the counts, which may be weights."""

    def __init__(self, driver: Driver, totals: Totals, half_row: float, same: Expr) -> None:
        self.driver, self.name = driver, plain(driver.column, 60)
        count = for_counts(driver.positives, driver.negatives)
        self.band = labels("Band", driver.bands)
        self.positives = positives = Column("Positives", Typed(driver.positives), count)
        negatives = Column("Negatives", Typed(driver.negatives), count)
        self.rows = Column("Rows", positives + negatives, count)
        weights, base_rate = totals.class_weights, Constant(totals.base_rate.value)
        adjusted = driver.positives * weights.positive
        rate = positives / self.rows
        if totals.weights is not None:
            rate = statistic(
                Constant(adjusted) / Constant(adjusted + driver.negatives * weights.negative), same
            )
        self.rate = Column("Rate", rate, totals.base_rate.format)
        self.lift = Column("Lift", statistic(self.rate / base_rate, same), LIFT)
        of_positives, of_negatives = (
            when(each > 0, each, half_row) / total(each) for each in (positives, negatives)
        )
        self.woe = Column("WoE", statistic(logarithm(of_positives / of_negatives), same), LIFT)
        self.parts = Column(
            "Information value", statistic((of_positives - of_negatives) * self.woe, same), STATISTIC
        )
        self.information = total(self.parts)
        self.counts = (self.rows, positives, negatives)

    @property
    def auc(self) -> float:
        """Return the AUC of the bands, ranked by their own rates."""
        order = np.argsort(self.rate.value)
        positives, negatives = self.driver.positives[order], self.driver.negatives[order]
        return float(positives @ (negatives.cumsum() - negatives / 2) / (positives.sum() * negatives.sum()))

    @property
    def records(self) -> Records:
        figures = {
            "rows": self.rows,
            "positives": self.positives,
            "rate": self.rate,
            "bin_lift": self.lift,
            "woe": self.woe,
        }
        values = {key: column.value for key, column in figures.items()}
        return Records("driver_bands", {"column": self.driver.column}, {"band": self.driver.bands, **values})


def drivers(study: Study, group_table: GroupTable) -> Contribution:
    if not group_table.source.drivers:
        return Contribution()
    if not group_table.measure.is_rate:
        return _drivers_by_spread(study, group_table)
    totals = group_table.totals[group_table.training]
    sums = group_table.source.by_split[group_table.training]
    squares = sum(sums[name].sum() for name in map(squared, (POSITIVES, NEGATIVES)) if name in sums)
    half_row = float(f"{(squares / group_table.rows.value.sum() or 1) / 2:.6g}")
    every = [DriverTable(each, totals, half_row, study.lead.same_data) for each in group_table.source.drivers]
    every.sort(key=lambda each: -each.information.value)
    has_groups = not group_table.source.found_nothing
    leading = [each for each in every[:LEADING] if each.information.value >= WEAK and has_groups]
    guide = f"{_opening(group_table)} A column with a higher information value tells more."
    blocks: list[Block] = [
        *(_sentence(study, each) for each in leading),
        *([Charts(tuple(_chart(study, each) for each in leading))] if leading else []),
        _overview(every, leading),
        *map(_table, leading),
    ]
    if not has_groups:
        blocks.append(remark(ONLY_CHANCE))
    columns = {
        "column": [each.driver.column for each in every],
        "information_value": [float(each.information.value) for each in every],
        "auc": [each.auc for each in every],
        "used": [each.driver.used for each in every],
    }
    return Contribution(
        [Section("Drivers", "Drivers", guide, tuple(blocks))],
        [Records("drivers", {}, columns), *(each.records for each in every)],
        definitions=DEFINITIONS,
    )


def _opening(group_table: GroupTable) -> str:
    fitted = "all rows" if group_table.training is None else f"the '{plain(group_table.training, 40)}' rows"
    return f"This shows how much each column tells about the outcome by itself, on {fitted}."


class MeasuredBands:
    """This holds the amount per row or the uplift in each band of one column."""

    def __init__(self, driver: Driver, group_table: GroupTable, same: Expr) -> None:
        self.driver, self.name, self.band = driver, plain(driver.column, 60), labels("Band", driver.bands)
        rows, figures = driver.positives + driver.negatives, group_table.per_row(driver.sums)
        self.rows = Column("Rows", Typed(rows), for_counts(rows))
        self.figure = Column(capital(group_table.measure.name), statistic(figures, same), group_table.format)
        shares, errors = rows / rows.sum(), group_table.measure.variance(driver.sums)
        variance = np.nansum(shares * ((figures - group_table.average.value) ** 2 - (1 - shares) * errors))
        self.spread = float(np.sqrt(max(variance, 0)))

    @property
    def chart(self) -> Chart:
        label = self.figure.label
        return Chart(
            f"{label} by {self.name}",
            f"This shows the {label.lower()} in each band of {self.name}.",
            Axis(self.name, TEXT),
            Axis(label, self.figure.format),
            (Series(label, self.band, self.figure, "bars"),),
            by_category=True,
        )


def _drivers_by_spread(study: Study, group_table: GroupTable) -> Contribution:
    """Compare the columns for an amount or an uplift, which have no information value."""
    every = [MeasuredBands(each, group_table, study.lead.same_data) for each in group_table.source.drivers]
    every.sort(key=lambda each: -each.spread)
    leading = [each for each in every if each.spread and each.driver.used][:LEADING]
    columns = {
        "column": [each.driver.column for each in every],
        "spread": [each.spread for each in every],
        "used": [each.driver.used for each in every],
    }
    spread = Column(
        "Spread",
        statistic(np.array(columns["spread"]), study.lead.same_data),
        group_table.format,
        shading="bar",
    )
    names = labels("Column", [each.name for each in every])
    used = labels("In the groups", ["yes" if each.driver.used else "no" for each in every])
    blocks: list[Block] = [
        *([Charts(tuple(each.chart for each in leading))] if leading else []),
        Table((names, spread, used), answers=(spread,), title="Columns, most telling first"),
        *(
            Table((each.band, each.rows, each.figure), folded=True, title=f"Bands of {each.name}")
            for each in leading
        ),
        *([remark(ONLY_CHANCE)] if group_table.source.found_nothing else []),
    ]
    bands = [
        Records(
            "driver_bands",
            {"column": each.driver.column},
            {"band": each.driver.bands, "rows": each.rows.value, group_table.measure.key: each.figure.value},
        )
        for each in every
    ]
    guide = f"{_opening(group_table)} A column with a wider spread tells more."
    return Contribution(
        [Section("Drivers", "Drivers", guide, tuple(blocks))],
        [Records("drivers", {}, columns), *bands],
        definitions=[SPREAD],
    )


def _overview(every: list[DriverTable], leading: list[DriverTable]) -> Table:
    def information(each: DriverTable) -> Expr | float:
        return float(each.information.value)

    value = replace(across("Information value", every, information, STATISTIC), shading="bar")
    strength: Expr = Constant("strong")
    for bound, word in reversed(_STRENGTHS):
        strength = when(value < bound, word, strength)
    return Table(
        (
            labels("Column", [each.name for each in every]),
            value,
            Column("Strength", statistic(strength), TEXT),
            Column("AUC", Typed([each.auc for each in every]), STATISTIC),
            labels("In the groups", ["yes" if each.driver.used else "no" for each in every]),
        ),
        answers=(value,),
        title="Columns, most telling first",
    )


def _sentence(study: Study, bands: DriverTable) -> Sentence:
    def at(row: int) -> dict[str, Expr | str]:
        band = bands.band.value[row]
        return {"band": _IN_A_SENTENCE.get(band, band), "rate": spell_share(Constant(bands.rate.value[row]))}

    # A band of a few rows often has the most extreme rate, and the least to say.
    is_large = bands.rows.value >= min(bands.rows.value.sum() / 100, np.sort(bands.rows.value)[-2])
    rates = np.where(is_large, bands.rate.value, np.nan)
    words = {"column": bands.name, "positives": study.words.positives}
    highest = say("Where {column} is {band}, {rate} are {positives}", **words, **at(int(np.nanargmax(rates))))
    return Sentence(
        joined(highest, say(", against {rate} where it is {band}.", **at(int(np.nanargmin(rates)))))
    )


def _chart(study: Study, bands: DriverTable) -> Chart:
    share = Format(max(bands.rate.format.decimals - 1, 0), percent=True)
    return Chart(
        f"Rate by {bands.name}",
        f"The share of {study.words.rows} that are {study.words.positives}, in each band of {bands.name}.",
        Axis(bands.name, TEXT),
        Axis(f"Share that are {study.words.positives}", share, 0),
        (Series("Rate", bands.band, bands.rate, "bars"),),
        by_category=True,
    )


def _table(bands: DriverTable) -> Table:
    return Table(
        (bands.band, *bands.counts, bands.rate, bands.lift, bands.woe, bands.parts),
        {column: total(column) for column in (*bands.counts, bands.parts)},
        folded=True,
        answers=(bands.rate,),
        title=f"Bands of {bands.name}",
    )
