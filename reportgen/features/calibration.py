"""Tests whether the scores can be read as probabilities, overall and bin by bin."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.core.ranking import Ranking
from reportgen.core.statistics import ALPHA, Rates, holm, jeffreys_p, two_sided
from reportgen.core.study import Study
from reportgen.core.tally import (
    CORRECTED_NEGATIVE_SCORES,
    CORRECTED_POSITIVE_SCORES,
    NEGATIVE_SCORES,
    POSITIVE_SCORES,
    ByClass,
    Tally,
)
from reportgen.dataset import Flags, Floats
from reportgen.features.columns import interval_columns, padded, whiskers
from reportgen.features.contribution import Contribution, LiveFinding, found
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Constant
from reportgen.formulas.formats import ONE_DECIMAL, PRECISE, TEXT, WHOLE, Format, show_count, telling_apart
from reportgen.formulas.functions import statistic, total
from reportgen.formulas.text import bin_numbers
from reportgen.options.parsing import NOISE_TAIL, limits_in_use
from reportgen.report.blocks import Axis, Block, Chart, Charts, Records, Sentence, Series, Table, remark
from reportgen.report.description import Section

# This part sets the positives that the scores predict beside those that were observed.

Measures = tuple[str, str]  # the measures that add up a prediction over the positives, and over the negatives
RAW_SCORES = (POSITIVE_SCORES, NEGATIVE_SCORES)
CORRECTED_SCORES = (CORRECTED_POSITIVE_SCORES, CORRECTED_NEGATIVE_SCORES)
MOST_OF_IT = 0.8


@dataclass(frozen=True)
class Predictions:
    """Each array has one entry for each bin. The counts include the class weights."""

    rows: Floats
    expected: Floats
    rates: Rates

    @classmethod
    def of_bins(cls, tally: Tally, edges: Floats, weights: ByClass, measures: Measures) -> "Predictions":
        expected = np.dot(weights, [tally.between(measure, edges, weights) for measure in measures])
        return cls(np.diff(edges, prepend=0.0), expected, Rates.of_bins(tally, edges, weights))

    @classmethod
    def of_all(cls, tally: Tally, weights: ByClass, measures: Measures) -> "Predictions":
        return cls.of_bins(tally, tally.contacts(weights)[-1:], weights, measures)

    @property
    def observed(self) -> Floats:
        return np.asarray(np.nan_to_num(self.rates.rate) * self.rows)

    @property
    def predicted_rate(self) -> Floats:
        return self.expected / np.where(self.rows > 0, self.rows, np.nan)

    @cached_property
    def jeffreys_p(self) -> Floats:
        return jeffreys_p(self.rates, self.predicted_rate)

    @property
    def two_sided_p(self) -> Floats:
        return two_sided(self.jeffreys_p)


@dataclass(frozen=True)
class Fit:
    """This tests the fit overall and bin by bin, because errors at the two ends can cancel."""

    overall: Predictions
    by_bin: Predictions

    @classmethod
    def of_bins(cls, tally: Tally, edges: Floats, weights: ByClass, measures: Measures) -> "Fit":
        return cls(
            Predictions.of_all(tally, weights, measures), Predictions.of_bins(tally, edges, weights, measures)
        )

    @classmethod
    def of(cls, ranking: Ranking, measures: Measures) -> "Fit":
        return cls.of_bins(ranking.tally, ranking.bin_edges, ranking.weights, measures)

    @property
    def expected(self) -> float:
        return float(self.overall.expected[0])

    @property
    def observed(self) -> float:
        return float(self.overall.observed[0])

    @property
    def gaps(self) -> Floats:
        return self.by_bin.observed - self.by_bin.expected

    @cached_property
    def _adjusted_p(self) -> Floats:
        adjusted = self.by_bin.two_sided_p
        tested = np.isfinite(adjusted)
        adjusted[tested] = holm(adjusted[tested].tolist())
        return adjusted

    @property
    def off(self) -> Flags:
        """Mark the bins that fail their test, allowing for how many bins are tested."""
        return self._adjusted_p < ALPHA

    @property
    def gap(self) -> float:
        """Return the gap over all rows, as a share of the positives expected."""
        return abs(self.observed - self.expected) / max(self.expected, 1e-12)

    def misplaced(self, tail: float) -> tuple[float, float]:
        """Return the gap overall, and in the bins that fail. Each is 0 where chance could explain it."""
        in_bins = float(np.abs(self.gaps[self.off]).sum()) / max(self.expected, 1e-12)
        return (
            self.gap if self.overall.two_sided_p[0] < tail else 0.0,
            in_bins if (self._adjusted_p < tail).any() else 0.0,
        )

    def is_off_in_all(self, tail: float) -> bool:
        """Return whether the overall gap explains most of the error, so that no bin needs naming."""
        in_all, in_bins = self.misplaced(tail)
        return in_all >= MOST_OF_IT * in_bins


def are_probabilities(ranking: Ranking) -> bool:
    return ranking.counted.statistics.score_squares is not None and not ranking.model.grades


def is_corrected(ranking: Ranking) -> bool:
    return CORRECTED_SCORES[0] in ranking.tally


def measures_to_judge(ranking: Ranking) -> Measures:
    """With a true base rate, the scores may fit the sample or the population. This takes the nearer."""

    def miss(measures: Measures) -> float:
        overall = Predictions.of_all(ranking.tally, ranking.weights, measures)
        return abs(float(overall.expected[0] - overall.observed[0]))

    return min((RAW_SCORES, CORRECTED_SCORES), key=miss) if is_corrected(ranking) else RAW_SCORES


# This part tests whether the scores can be read as probabilities, overall and bin by bin.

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
