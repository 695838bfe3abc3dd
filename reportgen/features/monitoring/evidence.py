"""Measures how a ranking, its scores and its inputs changed, and whether chance explains it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from reportgen.core.deciles import Binning
from reportgen.core.ranking import Ranking
from reportgen.core.sources import Facet
from reportgen.core.statistics import Rates, chi_squared_critical, z_critical
from reportgen.core.study import Study
from reportgen.core.tally import AS_COUNTED, NEGATIVES, POSITIVES, ByClass, Sums, Tally
from reportgen.core.thinning import Linear, Request
from reportgen.dataset import Categories, Dates, Flags, Floats, Integers
from reportgen.errors import InputError, quoted
from reportgen.features.calibration import Fit
from reportgen.formulas.expression import Constant
from reportgen.formulas.text import plain

# Applying a cutoff to other rows

DIGITS_LOST = 1e-14  # a spreadsheet keeps 15 digits of a threshold, which must still select its own tie


@dataclass(frozen=True)
class CutoffScores:
    """A cutoff selects every row that passes `whole`, and a share of the further rows that pass `partly`."""

    whole: float
    partly: float
    share: float

    @classmethod
    def of(cls, tally: Tally, weights: ByClass, selected: float, written: float) -> "CutoffScores":
        """Find the scores that select so many rows. `written` is the score in the rule, or NaN."""
        row, contacts = int(tally.locate(selected, weights)[0]), np.append(0.0, tally.contacts(weights))
        share = float(np.round((selected - contacts[row]) / (contacts[row + 1] - contacts[row]), 9))
        scores = np.append(
            np.inf if tally.high_is_best else -np.inf, inclusive(tally.scores, tally.high_is_best)
        )
        partly = scores[row + 1]
        # A rule has few digits, so it lies a little past the last score that it selected.
        if share == 1 and (written - partly) * (written - tally.following[row]) < 0:
            partly = written
        return cls(scores[row], partly, share)

    @property
    def thresholds(self) -> Floats:
        return np.array([self.whole, self.partly])

    def within(self, tally: Tally, measure: str) -> float:
        """Return how much of a measure the cutoff selects in another tally."""
        whole, partly = tally.at(measure, self.thresholds)
        return float(whole + self.share * (partly - whole))


def inclusive(thresholds: Floats, high_is_best: bool) -> Floats:
    """Move each threshold just far enough that rounding cannot drop the rows that equal it."""
    return np.asarray(thresholds + np.abs(thresholds) * (-DIGITS_LOST if high_is_best else DIGITS_LOST))


# Each check measures how far every part lies from the reference, and whether chance could explain that.
# A part is a period, a split or a run.

JUST_PAST = 1 + 1e-11  # where positives follow one another at one FPR, this reads the last of them
MATERIAL_RECALIBRATION = 0.1
FEWEST_ROWS = 30  # a period with fewer clears no alarm, however small the other periods are
ENOUGH_OF_A_CLASS = 100  # to see a red change in a rate or in Gini, however large the other periods are
ENOUGH_ROWS = 300  # for scores and inputs: chance then seldom takes a period's PSI as far as amber
Tallies = Sequence[Tally | None]  # None for a part with no outcomes
Variances = Callable[[Integers], Floats]  # of some parts' figures, if nothing changed among those parts


@dataclass(frozen=True)
class Evidence:
    """This holds what one check measured in every part. NaN marks a part that cannot be judged."""

    value: Floats
    reference: Floats
    change: Floats  # what the limits apply to; above 0 is worse
    beyond_noise: Flags
    base: int  # the part that the others are compared with
    rows: Floats  # that each figure rests on
    is_ample: Flags  # whether those rows would show a red change

    def is_too_small(self, part: int, to_overrule: int) -> bool:
        """Return whether a part has too few rows to show that another part's fault has gone."""
        least = max(self.rows[to_overrule] / 2, FEWEST_ROWS)
        return bool(self.rows[part] < least and not self.is_ample[part])

    @property
    def judged(self) -> list[int]:
        """List the parts that were judged after the reference, or before it if the reference comes last."""
        comes_last = self.base == len(self.value) - 1
        parts = np.flatnonzero(np.isfinite(self.change)).tolist()
        return [part for part in parts if part > self.base or (comes_last and part < self.base)]


def ranking_decay(gini: Floats, variance: Floats, tallies: Tallies, start: int, tail: float) -> Evidence:
    positives, negatives = _effective_rows(tallies)
    spread = 1 / positives + np.nan_to_num(1 / negatives)
    freedom = np.where(np.isfinite(variance), np.fmin(positives, negatives) - 1, 0)
    z = z_critical(tail)

    def variances(parts: Integers) -> Floats:
        # One part's own variance shrinks as its Gini rises, which would make a lucky reference look certain.
        degrees = freedom[parts].sum()
        if not degrees > 0:
            return np.full(len(parts), np.nan)
        pooled = np.nansum(freedom[parts] * variance[parts] / spread[parts]) / degrees
        pooled = max(pooled, 1 / (degrees + 2))  # a few rows that fall neatly show no spread at all
        students_t = 1 + (z**2 + 1) / (4 * degrees) + (5 * z**4 + 16 * z**2 + 3) / (96 * degrees**2)
        return np.asarray(pooled * spread[parts] * students_t**2)

    return _fall(gini, variances, start, tail, _sizes(tallies))


def amount_decay(gini: Floats, variance: Floats, rows: Floats, start: int, tail: float) -> Evidence:
    return _fall(gini, lambda parts: variance[parts], start, tail, (rows, rows >= ENOUGH_ROWS))


def at_fpr(fpr: float, negatives: float) -> Linear:
    """Return the level that a part's tally must cross exactly for `stop_decay`."""
    return Linear({NEGATIVES: 1.0}, -float(_false_positives(fpr, negatives)))


def stop_decay(tallies: Tallies, fpr: float, pooled: Tally, start: int, tail: float) -> Evidence:
    """Measure the fall in TPR at one FPR.

    `pooled` gives the slope of the ROC curve, through which noise among the negatives moves the TPR.
    """
    positives, negatives = _effective_rows(tallies)
    tpr = np.array([_tpr_at(each, fpr) if each and all(each.totals) else np.nan for each in tallies])
    reach = np.sqrt(np.maximum(fpr * (1 - fpr), 1 / negatives) / negatives)
    low, high = np.maximum(fpr - 2 * reach, 0), np.minimum(fpr + 2 * reach, 1)
    slope = (_tpr_at(pooled, high) - _tpr_at(pooled, low)) / (high - low)

    def variances(parts: Integers) -> Floats:
        common = np.average(tpr[parts], weights=positives[parts])
        return np.asarray(common * (1 - common) / positives[parts] + (slope * reach)[parts] ** 2)

    return _fall(tpr, variances, start, tail, _sizes(tallies))


def rate_shift(tallies: Tallies, weights: ByClass, start: int, tail: float) -> Evidence:
    """Measure the rise or fall in the base rate, as a share of the rarer class in the reference."""
    rate, counted = _overall_rates(tallies, weights).rate, _overall_rates(tallies, AS_COUNTED)
    base = _base(rate, start)
    change = np.abs(rate - rate[base]) / max(min(rate[base], 1 - rate[base]), 1e-12)
    moved = _share_moved(counted, base, tail / 2)
    return Evidence(rate, np.full(len(rate), rate[base]), change, moved, base, *_sizes(tallies))


def volume_shift(selected: Rates, start: int, tail: float) -> Evidence:
    """Measure the rise or fall in the share of rows that the cutoff selects, against the reference's."""
    share, base = selected.rate, _base(selected.rate, start)
    # Where the reference selects nobody, one row stands in, so that the change is a number.
    change = np.abs(share - share[base]) / (share[base] or 1 / selected.rows[base])
    moved = _share_moved(selected, base, tail / 2)
    is_ample = selected.rows * share[base] >= ENOUGH_OF_A_CLASS
    return Evidence(share, np.full(len(share), share[base]), change, moved, base, selected.rows, is_ample)


def missing_scores(missing: Rates, start: int, tail: float) -> Evidence:
    share, base = missing.rate, _base(missing.rate, start)
    moved = _share_moved(missing, base, tail)
    sizes = missing.rows, missing.rows >= ENOUGH_ROWS
    return Evidence(share, np.full(len(share), share[base]), share - share[base], moved, base, *sizes)


def miscalibrated(fits: Sequence[Fit | None], tallies: Tallies, start: int, tail: float) -> Evidence:
    """Compare each part's outcomes with its own scores, so that the reference can fail too."""
    observed, expected, gap, misplaced = np.transpose(
        [
            (each.observed, each.expected, each.gap, max(each.misplaced(tail))) if each else [np.nan] * 4
            for each in fits
        ]
    )
    is_real = np.asarray(misplaced > 0)
    change = np.asarray(np.where(is_real, misplaced, gap), dtype=float)
    return Evidence(observed, expected, change, is_real, start, *_sizes(tallies))


def calibration_moved(evidence: Evidence, tallies: Tallies, tail: float) -> Flags:
    """Return whether observed over expected differs from the reference's by more than chance explains."""
    root = np.sqrt(evidence.value / np.maximum(evidence.reference, 1e-12))
    base = _base(root, evidence.base)
    positives = np.fmax(_effective_rows(tallies)[0], 0.5)

    def variances(parts: Integers) -> Floats:
        counts = (
            positives[parts].sum() * evidence.reference[parts] / max(evidence.reference[parts].sum(), 1e-12)
        )
        return np.asarray(
            np.average(root[parts] ** 2, weights=positives[parts]) / (4 * np.maximum(counts, 1e-12))
        )

    is_material = np.abs(root**2 - root[base] ** 2) >= MATERIAL_RECALIBRATION * root[base] ** 2
    return np.asarray(is_material & _moved(root, variances, base, tail / 2))


def _fall(
    value: Floats, variances: Variances, start: int, tail: float, sizes: tuple[Floats, Flags]
) -> Evidence:
    base = _base(value, start)
    change = (value[base] - value) / max(abs(value[base]), 1e-12)
    return Evidence(
        value, np.full(len(value), value[base]), change, _moved(value, variances, base, tail), base, *sizes
    )


def _sizes(tallies: Tallies) -> tuple[Floats, Flags]:
    """Return each part's rows that have an outcome, and whether it has plenty of both outcomes."""
    rows = np.nan_to_num(_effective_rows(tallies))
    return rows.sum(axis=0), rows.min(axis=0) >= ENOUGH_OF_A_CLASS


def _base(value: Floats, start: int) -> int:
    """Return the reference or, if that has no such figure, the first part after it that has one."""
    return start + int(np.isfinite(value[start:]).argmax())


def _moved(value: Floats, variances: Variances, base: int, tail: float) -> Flags:
    """Test each part against the reference, against all parts since then, and as the end of a trend.

    Later parts play no role, so a status stays as it is when further periods arrive.
    """
    known, moved = np.flatnonzero(np.isfinite(value)), np.zeros(len(value), dtype=bool)
    critical = z_critical(tail), z_critical(tail / 2)
    for part in known[known != base] if base in known else ():
        parts = np.array([base, *known[(known > base) & (known < part)], part])
        weight = 1 / np.maximum(variances(parts), 1e-30)
        is_last = (parts == part).astype(float)
        ends_only = np.where((parts == base) | (parts == part), weight, 0)
        tests = ((is_last, ends_only), (is_last, weight), (np.abs(parts - base), weight))
        towards = np.sign(value[part] - value[base]) * value[parts]
        moved[part] = any(_slope_z(course, towards, by) > critical[len(parts) > 2] for course, by in tests)
    return moved


def _slope_z(course: Floats, value: Floats, weight: Floats) -> float:
    centred = course - np.sum(weight * course) / weight.sum()
    return float(np.sum(weight * centred * (value - value[0])) / np.sqrt(np.sum(weight * centred**2)))


def _share_moved(shares: Rates, base: int, tail: float) -> Flags:
    """Test shares on Anscombe's arcsine scale, where the variance depends only on the rows."""
    angle = np.arcsin(np.sqrt((shares.rate * shares.rows + 3 / 8) / (shares.rows + 3 / 4)))
    return _moved(angle, lambda parts: 1 / (4 * shares.rows[parts] + 2), base, tail)


def _overall_rates(tallies: Tallies, weights: ByClass) -> Rates:
    rates = [each and Rates.of_bins(each, each.contacts(weights)[-1:], weights) for each in tallies]
    return Rates(
        *np.transpose([(each.rate[0], each.rows[0]) if each else (np.nan, np.nan) for each in rates])
    )


def _effective_rows(tallies: Tallies) -> Floats:
    """Return each part's positives and negatives, as unweighted rows, with NaN where there are none."""
    rows = np.array(
        [[each.effective(name) if each else 0 for each in tallies] for name in (POSITIVES, NEGATIVES)]
    )
    return np.where(rows > 0, rows, np.nan)


def _false_positives(fpr: Floats | float, negatives: float) -> Floats:
    return np.asarray((fpr * JUST_PAST + 1e-15) * negatives)


def _tpr_at(tally: Tally, fpr: Floats | float) -> Floats:
    reached = _false_positives(fpr, tally.total(NEGATIVES))
    return np.asarray(
        np.interp(reached, tally.from_origin(NEGATIVES), tally.from_origin(POSITIVES))
        / tally.total(POSITIVES)
    )


# How far the scores have shifted from the reference's

# With few rows the index has a heavier tail than chi-squared: 5% here raised false alarms in 8% of runs.
NOISE_TAIL = 0.01


@dataclass(frozen=True)
class Stability:
    """This holds the counts by band from which the population stability index (PSI) is worked out.

    `counts` are in effective rows, so that smoothing and noise do not depend on the scale of the weights.
    """

    parts: list[str]
    counts: Floats  # a row for each part, and a column for each band
    base: int  # the reference
    tail: float  # how often chance alone may pass the noise level

    @classmethod
    def of(cls, parts: list[str], counts: Floats, base: int, tail: float) -> "Stability":
        return cls(parts, counts[:, counts.any(axis=0)], base, tail)

    @cached_property
    def rows(self) -> Floats:
        """Return the rows of each part, with NaN for a part that has none."""
        rows = self.counts.sum(axis=1)
        return np.where(rows > 0, rows, np.nan)

    @cached_property
    def index(self) -> Floats:
        sums = [_terms(counts, self.counts[self.base]).sum() for counts in self.counts]
        return np.where(self.rows > 0, sums, np.nan)

    @cached_property
    def noise(self) -> Floats:
        """Return the index that chance alone seldom exceeds."""
        degrees = self.counts.shape[1] - 1
        critical = chi_squared_critical(self.tail, degrees) if degrees else np.nan
        noise = (1 / self.rows + 1 / self.rows[self.base]) * critical
        return np.where(np.arange(len(noise)) == self.base, np.nan, noise)

    @property
    def smoothed(self) -> list[str]:
        has_gap = ~(self.counts * self.counts[self.base]).all(axis=1) & (self.rows > 0)
        return [part for part, gap in zip(self.parts, has_gap, strict=True) if gap]


@dataclass(frozen=True)
class Scores:
    """These figures describe every scored row of each part, whether it has an outcome or not."""

    stability: Stability
    scored: Floats
    selected: Rates  # the share that the cutoff selects


def scores_by(study: Study, ranking: Ranking, facet: Facet, parts: list[str], reference: str) -> Scores:
    source, lowest = study.source, ranking.binning.thresholds
    if ranking.binning.bands is None:
        binning = Binning(ranking.binning.bins, ranking.binning.weighted)
        on_reference = source.scores_by(
            ranking.number, facet, lambda sums: at_bin_ends(binning, sums), only=reference
        )
        lowest = lowest_in_bins(binning, on_reference[reference]) if on_reference else lowest
    given = study.settings.threshold
    cutoff = CutoffScores.of(
        ranking.tally, ranking.weights, ranking.cutoff.rows.value, np.nan if given is None else given
    )
    thresholds = np.append(lowest, cutoff.thresholds)
    tallies = source.scores_by(ranking.number, facet, lambda _: Request(0, thresholds=thresholds))
    if reference not in tallies:
        raise InputError(
            f"No row of {quoted(reference)} has a score, so nothing can be compared with it. Name another "
            "with --reference.",
            option="reference",
        )
    scored = np.array([tallies[part].total(POSITIVES) if part in tallies else 0.0 for part in parts])
    effective = np.array([tallies[part].effective(POSITIVES) if part in tallies else 0.0 for part in parts])
    counts = in_rows(band_counts(tallies, parts, lowest), effective)
    tail = NOISE_TAIL / (max(len(tallies) - 1, 1) * len(study.rankings))
    stability = Stability.of(parts, counts, parts.index(reference), tail)
    selected = [cutoff.within(tallies[part], POSITIVES) if part in tallies else np.nan for part in parts]
    return Scores(stability, scored, Rates(selected / scored, stability.rows))


def at_bin_ends(binning: Binning, sums: Sums) -> Request:
    return Request(0, positions=binning.positions(Constant(sums[POSITIVES])))


def lowest_in_bins(binning: Binning, tally: Tally) -> Floats:
    """Return the last value of each bin, with ties kept whole. The last bin is open-ended, and has none."""
    ends = np.unique(tally.locate(at_bin_ends(binning, tally.sums).positions))
    return tally.scores[ends[:-1]]


def band_counts(tallies: Mapping[str, Tally], parts: list[str], lowest: Floats) -> Floats:
    def counts(tally: Tally) -> Floats:
        return np.diff(np.append(tally.at(POSITIVES, lowest), tally.total(POSITIVES)), prepend=0.0)

    return np.array(
        [counts(tallies[part]) if part in tallies else np.zeros(len(lowest) + 1) for part in parts]
    )


def in_rows(counts: Floats, rows: Floats) -> Floats:
    """Scale each part's counts so that they add up to its number of rows."""
    sums = counts.sum(axis=1)
    return np.asarray(counts * (rows / np.where(sums > 0, sums, 1))[:, None])


def _terms(counts: Floats, reference: Floats) -> Floats:
    added = 0 if (counts * reference).all() else 0.5  # an empty band would make the logarithm infinite
    new, old = ((each + added) / (each + added).sum() for each in (counts, reference))
    return np.asarray((new - old) * np.log(new / old))


# Which input moved, judged by counting each watched column in the reference's bands

EMPTY, OTHER = "empty", "any other value"
DECILES = Binning(10, weighted=True)
MOST_CATEGORIES = 30
# A rarer value joins the others: alone it would only add noise, and it might name a person.
LEAST_SHARE, LEAST_ROWS = 0.005, 5
INPUT_NOISE_TAIL = 0.002


@dataclass(frozen=True)
class Watched:
    column: str
    bands: list[str]
    stability: Stability

    @property
    def shares(self) -> Floats:
        return np.asarray(self.stability.counts / self.stability.rows[:, None])

    def moved_most(self, part: int) -> int:
        """Return the band whose share changed most."""
        return int(
            np.nan_to_num(np.abs(self.shares[part] - self.shares[self.stability.base])).round(12).argmax()
        )


def watch(study: Study, column: str, facet: Facet, scores: Stability) -> Watched:
    """Count a column in bands. `scores` says which parts there are, and how many rows each is worth."""
    parts, counted = scores.parts, study.source.counts_by(column, facet)
    if study.source.type_of(column) is not Categories:
        bands, counts = _numbers(study, column, facet, scores)
    else:
        bands, counts = _categories(counted, scores)
    empty = [counted.get(part, {}).get("", 0.0) for part in parts]
    counts = in_rows(np.column_stack((counts, empty)), np.nan_to_num(scores.rows))
    names = [(*bands, EMPTY)[band] for band in np.flatnonzero(counts.any(axis=0))]
    return Watched(
        column, names, Stability.of(parts, counts, scores.base, INPUT_NOISE_TAIL / len(study.settings.watch))
    )


def worst_columns(watched: Sequence[Watched]) -> list[int]:
    """For each part, pick the column with the highest index, among those beyond chance if there are any."""
    index = np.nan_to_num([each.stability.index for each in watched])
    beyond = np.array([each.stability.index > each.stability.noise for each in watched])
    return list(np.where(beyond | ~beyond.any(axis=0), index, -1).argmax(axis=0).tolist())


def shift(stability: Stability) -> Evidence:
    index, sizes = stability.index, (stability.rows, stability.rows >= ENOUGH_ROWS)
    return Evidence(index, np.zeros(len(index)), index, index > stability.noise, stability.base, *sizes)


def input_shift(watched: Sequence[Watched]) -> Evidence:
    worst = [(shift(watched[column].stability), part) for part, column in enumerate(worst_columns(watched))]
    index = np.array([evidence.value[part] for evidence, part in worst])
    beyond_noise = np.array([evidence.beyond_noise[part] for evidence, part in worst])
    return replace(shift(watched[0].stability), value=index, change=index, beyond_noise=beyond_noise)


def _categories(counted: Mapping[str, Mapping[str, float]], scores: Stability) -> tuple[list[str], Floats]:
    reference = counted[scores.parts[scores.base]]
    least = max(LEAST_SHARE, LEAST_ROWS / scores.rows[scores.base]) * sum(reference.values()) * (1 - 1e-9)
    common = [value for value, rows in reference.items() if value and rows >= least]
    kept = sorted(common, key=lambda value: (-reference[value], value))[:MOST_CATEGORIES]
    named = {"", *kept}

    def counts(found: Mapping[str, float]) -> list[float]:
        others = sum(rows for value, rows in found.items() if value not in named)
        return [*(found.get(value, 0.0) for value in kept), others]

    names = [f"“{plain(value, 40)}”" for value in kept]
    return [*names, OTHER], np.array([counts(counted.get(part, {})) for part in scores.parts])


def _numbers(study: Study, column: str, facet: Facet, scores: Stability) -> tuple[list[str], Floats]:
    reference = scores.parts[scores.base]
    on_reference = study.source.values_by(
        column, facet, lambda sums: at_bin_ends(DECILES, sums), only=reference
    )
    lowest, alone = _edges(on_reference[reference]) if on_reference else (np.empty(0), set())
    tallies = study.source.values_by(column, facet, lambda _: Request(0, thresholds=lowest))
    rising = [None, *lowest[::-1].tolist(), None]
    are_dates = study.source.type_of(column) is Dates
    names = [_name_of_dates(*ends) if are_dates else _name(*ends, alone) for ends in pairwise(rising)]
    return names, band_counts(tallies, scores.parts, lowest)[:, ::-1]


def _edges(reference: Tally) -> tuple[Floats, set[float]]:
    """Cut at the deciles, highest first. A value that fills one alone, such as 0, gets its own band."""
    is_common = ~reference.merged & (reference.steps(POSITIVES) >= reference.total(POSITIVES) / DECILES.bins)
    alone = reference.scores[is_common]
    edges = np.concatenate((lowest_in_bins(DECILES, reference), alone, np.nextafter(alone, np.inf)))
    return np.unique(edges)[::-1], set(alone.tolist())


def _name(low: float | None, high: float | None, alone: set[float]) -> str:
    if low in alone:
        return f"{low:.10g}"
    start = ""
    if low is not None:
        below = float(np.nextafter(low, -np.inf))
        start = f"over {below:.10g}" if below in alone else f"{low:.10g}"
        if high is None:
            return start if below in alone else f"{start} and over"
    return "any number" if high is None else f"{start} to under {high:.10g}".removeprefix(" to ")


def _name_of_dates(low: float | None, high: float | None) -> str:
    """Name a band of dates. Days are whole, so an edge just past one day is the next day."""

    def day(edge: float, shift: int = 0) -> str:
        return str(np.datetime64(math.ceil(edge) + shift, "D"))

    if low is None:
        return "any date" if high is None else f"before {day(high)}"
    if high is None:
        return f"{day(low)} or later"
    return day(low) if day(low) >= day(high, -1) else f"{day(low)} to {day(high, -1)}"
