"""Whether a drawn series is what its oracle expects."""

from itertools import pairwise

import numpy as np

from tests.figures.expecting import (
    CHART_ORACLES,
    Categories,
    Curve,
    Near,
    Path,
    agrees,
    is_about,
    is_undefined,
)

BAND_POINTS = 5  # a bootstrap at each of a band's points would be slow


def faults_of(case, chart):
    oracles = [each for each in CHART_ORACLES if is_about(each, chart.title) and case in each.cases]
    expected = {name: shape for oracle in oracles for name, shape in oracle.work(case, chart).items()}
    plan = expected.get("Plan on this")
    if plan and plan.points and "Plan on this" not in [series.name for series in chart.series]:
        yield f"{chart.title}: the profit to plan on is not marked"
    for series in chart.series if oracles else ():
        # The page names no series where there is only one.
        shapes = [shape for name, shape in expected.items() if series.name in (name, None)]
        faults = [list(_faults(series, shape)) for shape in shapes] or [["it has no oracle"]]
        yield from (f"{chart.title}, {series.name}: {fault}" for fault in min(faults, key=len)[:3])


def _faults(series, shape):
    if isinstance(shape, Path) and not shape.points:
        return ["it should not be drawn"] if series.xs else []
    if not series.xs:
        return ["it is empty"]
    judge = {Curve: _curve_faults, Categories: _category_faults}.get(type(shape), _path_faults)
    return judge(series, shape)


def _matches(series, drawn, expected, slack=0.0):
    if is_undefined(expected):
        return False
    near = expected if isinstance(expected, Near) else Near(expected, 0)
    return agrees(drawn, Near(np.clip(near.value, *series.y_range), near.slack), series.slack[1] + slack)


def _curve_faults(series, curve):
    slack = series.slack[0]
    if min(series.xs) > curve.span[0] + slack or max(series.xs) < curve.span[1] - slack:
        yield f"it runs only from {min(series.xs)} to {max(series.xs)}"
    for x, y in zip(series.xs, series.ys, strict=True):
        expected = curve.y(_snapped(x, slack))
        if not _matches(series, y, expected) and not _passes_close(series, curve, x, y):
            yield f"at {x} it shows {y}, not {expected}"
    if series.band and curve.interval is None:
        yield "its band has no oracle"
    inner = [point for point in series.band if 0.05 <= point[0] <= 0.9]
    for x, *drawn in inner[:: max(len(inner) // BAND_POINTS, 1)] if curve.interval else ():
        yield from _interval_faults(series, x, drawn, curve.interval(_snapped(x, slack)))


def _snapped(x, slack):
    """The round number that a pixel stands for, if there is one."""
    return round(x, 2) if abs(round(x, 2) - x) <= slack and (round(x, 2) or not x) else x


def _passes_close(series, curve, x, y):
    beside = [curve.y(x + side * series.slack[0]) for side in (-1, 1)]
    beside += [curve.y(corner) for corner in curve.corners if abs(corner - x) <= series.slack[0]]
    beside = [each.value if isinstance(each, Near) else each for each in beside]
    return np.nanmin(beside) - series.slack[1] <= y <= np.nanmax(beside) + series.slack[1]


def _interval_faults(series, x, drawn, expected):
    if not all(_matches(series, *pair) for pair in zip(drawn, expected, strict=True)):
        yield f"at {x} its interval is {drawn}, not {expected}"


def _path_faults(series, path):
    scale = np.maximum(series.slack, 1e-8 * np.abs(path.points).max(axis=0))
    drawn, expected = np.transpose([series.xs, series.ys]) / scale, np.array(path.points, dtype=float) / scale
    distance = np.full(len(drawn), np.inf)
    for start, end in pairwise([expected[0], *expected]):
        along = np.clip((drawn - start) @ (end - start) / max(np.sum((end - start) ** 2), 1e-12), 0, 1)
        distance = np.minimum(distance, np.hypot(*(drawn - start - along[:, None] * (end - start)).T))
    yield from (f"{point * scale} is not on it" for point in drawn[distance > 1.5])
    # The page leaves out a point that shares a pixel with the next.
    starts_in_time = path.starts_by is not None and min(series.xs) <= path.starts_by
    for end in expected[[-1] if starts_in_time else [0, -1]]:
        if np.hypot(*(drawn - end).T).min() > 15:
            yield f"it does not reach {end * scale}"
    if series.band:
        yield "its band has no oracle"


def _category_faults(series, categories):
    # A workbook keeps a bar of no height for each bin that an edit might fill.
    points = zip(series.xs, series.ys, strict=True)
    shown = [(label, y) for label, y in points if y or label in categories.values or not series.are_bars]
    if sorted(label for label, _ in shown) != sorted(categories.values):
        yield f"it has {series.xs}, not {list(categories.values)}"
        return
    for label, y in shown:
        if not _matches(series, y, categories.values[label]):
            yield f"{label} shows {y}, not {categories.values[label]}"
    for label, *drawn in (point for point in series.band if point[0] in categories.values):
        yield from _interval_faults(
            series, label, drawn, (categories.intervals or {}).get(label, (None, None))
        )
