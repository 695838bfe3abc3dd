"""This module makes the tables of the Checks sheet, and the public tables behind them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from reportgen.analysis.checks.status import STATUSES, levels_of, real_change
from reportgen.analysis.checks.tracks import Track
from reportgen.analysis.checks.verdict import Verdict
from reportgen.analysis.checks.watching import Watched, shift
from reportgen.analysis.checks.wording import WORDING, CheckResult
from reportgen.analysis.shared.columns import labels
from reportgen.formulas.cells import Cell, Column
from reportgen.formulas.expression import Expr, Stack, Typed
from reportgen.formulas.formats import (
    NOT_AVAILABLE,
    ONE_DECIMAL,
    PERCENT,
    STATISTIC,
    TEXT,
    for_counts,
    show_count,
    show_share,
)
from reportgen.formulas.functions import is_number, when
from reportgen.options.checks import CHECKS, Limits
from reportgen.report.blocks import Table
from reportgen.report.records import Records
from reportgen.workings.words import capital

HEADINGS = {"period": "Period", "split": "Split", "run": "Run"}


def _status(title: str, words: Expr) -> Column:
    return Column(title, words, TEXT, shading="status")


def _parts(track: Track) -> Column:
    names = [f"{name} (reference)" if part == track.base else name for part, name in enumerate(track.parts)]
    return labels(HEADINGS[track.over], names[::-1])


def latest_table(
    verdict: Verdict, limits: Mapping[str, tuple[Cell, Cell]], title: str, folded: bool
) -> Table:
    """Make a row for each check. Its status follows the limits that a reader types."""
    latest, track = verdict.latest, verdict.track

    def limit(label: str, level: int) -> Column:
        cells = [(limits[each.check][level], CHECKS[each.check][level]) for each in latest]
        in_use = [when(is_number(cell), cell, default) for cell, default in cells]
        return Column(label, Stack(in_use), STATISTIC, on_page=False)

    changes = np.array([real_change(track.evidence[each.check])[each.part] for each in latest])
    change = Column("Change, if not chance", Typed(changes), STATISTIC, on_page=False)
    amber, red = limit("Amber from", 0), limit("Red from", 1)
    by_size = when(change >= red, "Red", when(change >= amber, "Amber", "Green"))
    status = _status("Status", when(is_number(change), by_size, "Green"))
    parts = labels(HEADINGS[track.over], [track.parts[each.part] for each in latest])
    columns = (
        labels("Check", [WORDING[each.check].title for each in latest]),
        status,
        *([parts] if track.over == "period" or len(track.parts) > 2 else []),
        labels("What it found", [_result(each, verdict.limits[each.check]) for each in latest]),
        change,
        amber,
        red,
    )
    return Table(columns, title=title, folded=folded, answers=(status,))


def _result(found: CheckResult, limits: Limits) -> str:
    words, track = WORDING[found.check], found.track
    # A share is written as the warnings write it, so that a reader finds their figures here.
    show = show_share if words.format.percent else words.format.show
    result = f"{words.figure_of(track)}: {show(found.value)}"
    if found.check == "miscalibrated":
        predicted, actual = show_count(found.reference), show_count(found.value)
        result = f"{predicted} {found.words.positives} predicted, {actual} found"
        result += found.bins_off and f", but off in {found.bins_off}"
    elif found.check not in ("score_shift", "input_shift") and np.isfinite(found.reference):
        result += f", against {show(found.reference)} in {found.then}"
    if found.check == "stop_decay":
        result += f", with {show_share(track.fpr)} of the others picked"
    may_be_chance = found.change >= limits.amber and not track.evidence[found.check].beyond_noise[found.part]
    return result + (". This may be chance." if may_be_chance else "")


def status_grid(verdict: Verdict, title: str, folded: bool) -> Table:
    columns = [_parts(verdict.track)]
    for check, evidence in verdict.track.evidence.items():
        words = [
            capital(STATUSES[level]) if np.isfinite(change) else NOT_AVAILABLE
            for level, change in zip(verdict.levels[check], evidence.change, strict=True)
        ]
        columns.append(_status(WORDING[check].title, Typed(words[::-1])))
    return Table(tuple(columns), title=title, folded=folded)


def figures_table(track: Track, title: str) -> Table:
    columns = [_parts(track)]
    for check, evidence in track.evidence.items():
        words, values = WORDING[check], evidence.value[::-1]
        format = for_counts(values) if check == "miscalibrated" else words.format
        columns.append(Column(words.figure_of(track), Typed(values), format))
        if check == "miscalibrated":
            label = f"Predicted {track.ranking.words.positives}"
            columns.append(Column(label, Typed(evidence.reference[::-1]), ONE_DECIMAL))
    return Table(tuple(columns), title=title, folded=True)


def inputs_table(verdict: Verdict) -> Table:
    track, limits = verdict.track, verdict.limits["input_shift"]
    part, watched = _latest_inputs(verdict)
    statuses = [capital(STATUSES[levels_of(shift(each.stability), limits)[part]]) for each in watched]
    moved = [(each, each.moved_most(part)) for each in watched]
    columns = (
        labels("Input", [each.column for each in watched]),
        _status("Status", Typed(statuses)),
        Column("Shift (CSI)", Typed(np.array([each.stability.index[part] for each in watched])), STATISTIC),
        labels("Values that moved most", [each.bands[band] for each, band in moved]),
        *_shares(track, part, moved),
    )
    return Table(columns, title=f"Which input moved, by {track.over}")


def bands_table(verdict: Verdict) -> Table:
    track, (part, watched) = verdict.track, _latest_inputs(verdict)
    bands = [(each, band) for each in watched for band in range(len(each.bands))]
    columns = (
        labels("Input", [each.column for each, _ in bands]),
        labels("Values", [each.bands[band] for each, band in bands]),
        *_shares(track, part, bands),
    )
    return Table(columns, title=f"Each input in detail, by {track.over}", most_page_rows=400, folded=True)


def _latest_inputs(verdict: Verdict) -> tuple[int, list[Watched]]:
    """Return the part that decides the check, and its inputs from the most shifted down."""
    track = verdict.track
    part = next((each.part for each in verdict.latest if each.check == "input_shift"), track.base)
    return part, sorted(track.watched, key=lambda each: -each.stability.index[part])


def _shares(track: Track, part: int, bands: Sequence[tuple[Watched, int]]) -> Iterator[Column]:
    for row in (track.base, part):
        shares = np.array([each.shares[row, band] for each, band in bands])
        yield Column(f"Share in {track.name_of(row)}", Typed(shares), PERCENT)


def check_records(verdicts: Sequence[Verdict]) -> Records:
    """Make the public table of one ranking's checks."""
    rows = [
        {
            "check": check,
            "period": verdict.track.parts[part],
            "value": float(evidence.value[part]),
            "reference": float(evidence.reference[part]),
            "status": STATUSES[verdict.levels[check][part]],
            "change": float(evidence.change[part]),
            "over": verdict.track.over,
        }
        for verdict in verdicts
        for check, evidence in verdict.track.evidence.items()
        for part in np.flatnonzero(np.isfinite(evidence.change)).tolist()
    ]
    keys = {key: value for key, value in verdicts[0].track.ranking.keys.items() if key != "split"}
    return _records("checks", keys, rows)


def input_records(tracks: Sequence[Track]) -> Records:
    rows = [
        {
            "column": each.column,
            "period": track.parts[part],
            "csi": float(each.stability.index[part]),
            "csi_noise": float(each.stability.noise[part]),
            "band": each.bands[band := each.moved_most(part)],
            "share": float(each.shares[part, band]),
            "reference_share": float(each.shares[track.base, band]),
            "over": track.over,
        }
        for track in tracks
        for each in track.watched
        for part in np.flatnonzero(each.stability.rows > 0).tolist()
        if part != track.base
    ]
    return _records("inputs", {}, rows)


def _records(table: str, keys: dict[str, str], rows: Sequence[dict[str, Any]]) -> Records:
    return Records(table, keys, {name: [row[name] for row in rows] for name in (rows[0] if rows else ())})
