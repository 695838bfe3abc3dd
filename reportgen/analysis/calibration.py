"""This analysis tests whether the scores can be read as probabilities, overall and bin by bin."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.shared.columns import interval_columns, padded
from reportgen.analysis.shared.contribution import Contribution, LiveFinding, found
from reportgen.analysis.shared.intervals import whiskers
from reportgen.analysis.shared.predictions import (
    CORRECTED_SCORES,
    RAW_SCORES,
    Fit,
    Predictions,
    are_probabilities,
    is_corrected,
    measures_to_judge,
)
from reportgen.counting.significance import ALPHA
from reportgen.counting.tally import POSITIVE_SCORES
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Constant
from reportgen.formulas.formats import ONE_DECIMAL, PRECISE, TEXT, WHOLE, Format, show_count, telling_apart
from reportgen.formulas.functions import statistic, total
from reportgen.formulas.text import bin_numbers
from reportgen.options.checks import NOISE_TAIL, limits_in_use
from reportgen.report.blocks import Block, Charts, Sentence, Table, remark
from reportgen.report.charts import Axis, Chart, Series
from reportgen.report.description import Section
from reportgen.report.records import Records
from reportgen.sample import Floats
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study

P_VALUE = Format(4, never_zero=True)
GUIDE = "This tests whether the scores can be read as probabilities. Gain and lift do not depend on that."
DEFINITIONS = (
    ("Brier score", "The mean squared difference between the score and the outcome (1 or 0)."),
    (
        "Jeffreys test",
        "Its p-value is near 0 where the scores are too low, and near 1 where they are too high. The "
        "verdict allows for the number of bins.",
    ),
)


@dataclass(frozen=True)
class Calibration:
    """This is the fit of the scores as they are or, if that fits better, adjusted to the true rate."""

    ranking: Ranking
    corrected: bool
    fit: Fit

    @classmethod
    def of(cls, ranking: Ranking) -> "Calibration":
        measures = measures_to_judge(ranking)
        return cls(ranking, measures != RAW_SCORES, Fit.of(ranking, measures))

    @property
    def totals(self) -> str:
        expected, observed = show_count(self.fit.expected), show_count(self.fit.observed)
        scores = "once adjusted to the rate in the population, they" if self.corrected else "they"
        return f"{scores} predict {expected} {self.ranking.words.positives}, and there are {observed}"

    @property
    def bins_off(self) -> str:
        return f"The scores are off as probabilities in {bin_numbers(self.fit.off)}."

    def fault(self, limit: float) -> str | None:
        """Say what is wrong, if chance cannot explain it and it misplaces this share of the positives."""
        fit, misplaced = self.fit, max(self.fit.misplaced(NOISE_TAIL))
        if not misplaced or misplaced < limit:
            return None
        if fit.is_off_in_all(NOISE_TAIL):
            side = "low" if fit.observed > fit.expected else "high"
            return f"The scores are too {side} as probabilities: {self.totals}."
        return f"{self.bins_off} In all, {self.totals}."


def analyse(study: Study) -> Contribution:
    calibrations = [Calibration.of(ranking) for ranking in study.rankings if are_probabilities(ranking)]
    if not calibrations:
        return Contribution()
    blocks: list[Block] = []
    records, charts = [], []
    for each in calibrations:
        ranking, overall, brier = each.ranking, each.fit.overall, _brier(each.ranking)
        table, chart = _by_bin(each, folded=each is not calibrations[0])
        blocks += [_overall(each), table, *_remarks(each, brier)]
        charts.append(chart)
        figures = {"brier": brier, "expected_positives": overall.expected, "jeffreys_p": overall.jeffreys_p}
        records += [
            Records.of_table("calibration", ranking.keys, table),
            Records("summary", ranking.keys, figures),
        ]
    section = Section("Calibration", "Calibration", GUIDE, (*blocks, Charts(tuple(charts))), folded=True)
    findings = [finding for each in calibrations for finding in _miscalibrated(study, each)]
    return Contribution([section], records, findings, definitions=DEFINITIONS)


def _miscalibrated(study: Study, calibration: Calibration) -> Iterator[LiveFinding]:
    """Warn of scores that are off as probabilities, unless the checks of periods or splits do so."""
    settings = study.settings
    fault = calibration.fault(limits_in_use(settings.amber, settings.red)["miscalibrated"].amber)
    are_classes = set(calibration.ranking.tally.scores[:3]) <= {0, 1}  # another finding says so
    if fault and not (are_classes or settings.period or settings.split):
        yield found("miscalibrated", "warning", f"{fault} The ranking is not affected.", calibration.ranking)


def _overall(calibration: Calibration) -> Sentence:
    ranking, fit = calibration.ranking, calibration.fit
    opening = f"The scores are not clearly off in any {ranking.bins.noun.lower()}."
    gap = "is too large to be chance" if fit.overall.two_sided_p[0] < ALPHA else "may be chance"
    if fit.off.any():
        opening = calibration.bins_off
        if fit.overall.two_sided_p[0] >= ALPHA and fit.gaps[fit.off].min() < 0 < fit.gaps[fit.off].max():
            gap = "is small only because the errors cancel each other"
    text = (
        f"{opening} In all, {calibration.totals}. That gap {gap} "
        f"(Jeffreys p-value {P_VALUE.show(fit.overall.jeffreys_p[0])})."
    )
    return Sentence(statistic(text, ranking.same_data), title=ranking.name)


def _remarks(calibration: Calibration, brier: float) -> Iterator[Sentence]:
    ranking = calibration.ranking
    rate = ranking.curve.totals.base_rate.value
    text = (
        f"The Brier score is {PRECISE.show(brier)}; lower is better. Predicting the overall rate for "
        f"everyone scores {PRECISE.show(rate * (1 - rate))}."
    )
    if is_corrected(ranking):
        text += (
            " The adjusted rate suits a model that learnt from a sample like this one. The "
            f"{'adjusted' if calibration.corrected else 'predicted'} rate fits better here, and is the "
            "one tested."
        )
    yield remark(statistic(text, ranking.same_data))


def _brier(ranking: Ranking) -> float:
    squares, tally, weights = ranking.counted.statistics.score_squares, ranking.tally, ranking.weights
    assert squares is not None
    of_positives = squares.positive - 2 * tally.total(POSITIVE_SCORES) + tally.totals.positive
    return max(
        float(np.dot((of_positives, squares.negative), weights) / ranking.curve.totals.rows.value), 0.0
    )


def _by_bin(calibration: Calibration, folded: bool) -> tuple[Table, Chart]:
    ranking, tested = calibration.ranking, calibration.fit.by_bin
    bins, rate, same = ranking.bins, ranking.bins.rate.format, ranking.same_data

    def column(label: str, values: Floats, format: Format, key: str) -> Column:
        return Column(label, statistic(padded(values, len(bins.number)), same), format, key)

    readings = [("Predicted rate", RAW_SCORES, "predicted")]
    readings += [("Adjusted rate", CORRECTED_SCORES, "predicted_corrected")] * is_corrected(ranking)
    predicted = []
    for label, measures, key in readings:
        means = Predictions.of_bins(
            ranking.tally, ranking.bin_edges, ranking.weights, measures
        ).predicted_rate
        predicted.append(column(label, means, telling_apart(np.fmin.reduce(means, keepdims=True), rate), key))
    observed = Column("Observed rate", statistic(bins.rate, same), rate, "observed")
    interval = [padded(bound, len(observed)) for bound in ranking.bin_rates.wilson()]
    expected = column("Expected", tested.expected, ONE_DECIMAL, "expected_positives")
    positives = Column("Observed", statistic(bins.positives, same), bins.positives.format, "positives")
    sides = np.where(tested.jeffreys_p < 0.5, "Too low", "Too high")
    verdicts = np.where(calibration.fit.off, sides, np.where(tested.rows > 0, "Fits", "Empty")).tolist()
    verdicts += ["Empty"] * (len(observed) - len(verdicts))
    verdict = Column("Verdict", statistic(Constant(np.array(verdicts, dtype=object)), same), TEXT, "verdict")
    labels, rows = bins.labels_again(), Column("Rows", statistic(bins.rows, same), bins.rows.format, "rows")
    columns = (
        *labels,
        rows,
        *predicted,
        observed,
        *interval_columns("observed", interval, same, rate),
        Column("Observed − predicted", statistic(observed - predicted[0], same), rate, "gap"),
        expected,
        positives,
        column("Jeffreys p-value", tested.jeffreys_p, P_VALUE, "jeffreys_p"),
        verdict,
    )
    totals = {rows: total(rows), expected: statistic(total(expected), same), positives: total(positives)}
    reach, noun = whiskers(observed, interval, same), bins.noun.lower()
    chart = Chart(
        ranking.titled("Predicted and observed"),
        f"Each {noun}'s mean score stands beside its observed rate, which has a 95% interval.",
        Axis(f"{bins.noun}, {ranking.objective.action.top} first", WHOLE),
        Axis("Positive rate", Format(max(rate.decimals - 1, 0), percent=True), 0),
        (
            Series("Observed", labels[0], observed, "bars", interval=reach),
            *(
                Series(each.label.removesuffix(" rate"), labels[0], each, "bars", colour)
                for each, colour in zip(predicted, (4, 2), strict=False)
            ),
        ),
        by_category=True,
    )
    return Table(
        columns,
        totals,
        bins.real_rows,
        folded=folded,
        answers=(verdict,),
        title=ranking.titled(f"By {noun}") if ranking.keys else "",
    ), chart
