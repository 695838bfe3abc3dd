"""Each check measures how far every part lies from the reference, and whether chance could explain that.

A part is a period, a split or a run.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.shared.predictions import Fit
from reportgen.counting.request import Linear
from reportgen.counting.significance import Rates, z_critical
from reportgen.counting.tally import AS_COUNTED, NEGATIVES, POSITIVES, ByClass, Tally
from reportgen.sample import Flags, Floats, Integers

JUST_PAST = 1 + 1e-11  # where positives follow one another at one FPR, this reads the last of them
MATERIAL_RECALIBRATION = 0.1
FEWEST_ROWS = 30  # a period with fewer clears no alarm, however small the other periods are
ENOUGH_OF_A_CLASS = 100  # to see a red change in a rate or in Gini, however large the other periods are
ENOUGH_ROWS = 300  # for scores and inputs: chance then seldom takes a period's PSI as far as amber
Tallies = Sequence[Tally | None]  # None for a part with no outcomes
Variances = Callable[[Integers], Floats]  # of some parts' figures, if nothing changed among those parts


@dataclass(frozen=True)
class Evidence:
    """Each array has an entry for every part. NaN marks a part that cannot be judged."""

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
    """Set each part's outcomes against its own scores, so that the reference can fail too."""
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
    """Test shares on Anscombe's arcsine scale, where a share's variance turns on its rows alone."""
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
