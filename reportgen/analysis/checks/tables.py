"""The tables of the Checks sheet, and the public ones behind them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from reportgen.analysis.checks.status import STATUSES, LiveLimits, in_words
from reportgen.analysis.checks.tracks import Track
from reportgen.analysis.checks.verdict import Verdict
from reportgen.analysis.checks.watching import Watched, shift
from reportgen.analysis.checks.wording import WORDING, CheckResult
from reportgen.analysis.shared.columns import labels
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Expr, Stack, Typed
from reportgen.formulas.formats import (
    ONE_DECIMAL,
    PERCENT,
    STATISTIC,
    TEXT,
    for_counts,
    show_count,
    show_share,
)
from reportgen.formulas.functions import fixed
from reportgen.report.blocks import Table
from reportgen.report.records import Records

HEADINGS = {"period": "Period", "split": "Split", "run": "Run"}


def _status(title: str, words: Expr) -> Column:
    return Column(title, words, TEXT, shading="status")


def _parts(track: Track, base: int) -> Column:
    names = [f"{name} (reference)" if part == base else name for part, name in enumerate(track.parts)]
    return labels(HEADINGS[track.over], names[::-1])


def latest_table(verdict: Verdict, title: str, folded: bool) -> Table:
    latest, track = verdict.latest, verdict.track
    statuses = [fixed(in_words(verdict.level_of(each)), track.ranking.same_data) for each in latest]
    results = [_result(each, verdict.limits[each.check]) for each in latest]
    status = _status("Status", Stack(statuses))
    parts = labels(HEADINGS[track.over], [track.parts[each.part] for each in latest])
    columns = (
        labels("Check", [WORDING[each.check].title for each in latest]),
        status,
        *([parts] if track.over == "period" or len(track.parts) > 2 else []),
        Column("What it found", Stack([fixed(text, track.ranking.same_data) for text in results]), TEXT),
    )
    return Table(columns, title=title, folded=folded, answers=(status,))


def _result(found: CheckResult, limits: LiveLimits) -> str:
    words, evidence = WORDING[found.check], found.track.evidence[found.check]
    result = f"{words.figure} {words.format.show(found.value)}"
    if found.check == "miscalibrated":
        result = f"{show_count(found.value)} observed, {show_count(found.reference)} expected"
        result += found.bins_off and f", but off in {found.bins_off}"
    elif found.check == "stop_decay":
        now, before = PERCENT.show(found.value), PERCENT.show(found.reference)
        result = f"TPR {now} at FPR {show_share(found.track.fpr)}, was {before}"
    elif found.check not in ("score_shift", "input_shift") and np.isfinite(found.reference):
        result += f", was {words.format.show(found.reference)}"
    is_large = evidence.change[found.part] >= limits.amber.value
    return result + (": may be chance" if is_large and not evidence.beyond_noise[found.part] else "")


def status_grid(verdict: Verdict, title: str, folded: bool) -> Table:
    track = verdict.track
    columns = (
        _status(WORDING[check].title, fixed(in_words(levels), track.ranking.same_data))
        for check, levels in verdict.levels.items()
    )
    return Table((_parts(track, track.base), *columns), title=title, folded=folded)


def figures_table(track: Track, title: str) -> Table:
    columns = [_parts(track, track.base)]
    for check, evidence in track.evidence.items():
        words, values = WORDING[check], evidence.value[::-1]
        format = for_counts(values) if check == "miscalibrated" else words.format
        columns.append(Column(words.figure, Typed(values), format))
        if check == "miscalibrated":
            columns.append(Column("Expected positives", Typed(evidence.reference[::-1]), ONE_DECIMAL))
    return Table(tuple(columns), title=title, folded=True)


def inputs_table(track: Track, limits: LiveLimits) -> Table:
    part, watched = _latest_inputs(track)
    index = np.array([each.stability.index[part] for each in watched])
    beyond_noise = np.array([shift(each.stability).beyond_noise[part] for each in watched])
    topic = track.ranking.topic(f"Watched inputs by {track.over}")
    moved = [(each, each.moved_most(part)) for each in watched]
    columns = (
        labels("Input", [each.column for each in watched]),
        _status("Status", in_words(limits.levels(topic, "CSI", index, beyond_noise))),
        Column("CSI", Typed(index), STATISTIC),
        labels("Band that moved most", [each.bands[band] for each, band in moved]),
        *_shares(track, part, moved),
    )
    return Table(columns, title=f"Which input moved, by {track.over}")


def bands_table(track: Track) -> Table:
    part, watched = _latest_inputs(track)
    bands = [(each, band) for each in watched for band in range(len(each.bands))]
    columns = (
        labels("Input", [each.column for each, _ in bands]),
        labels("Band", [each.bands[band] for each, band in bands]),
        *_shares(track, part, bands),
    )
    return Table(columns, title=f"Every band of the inputs, by {track.over}", most_page_rows=400, folded=True)


def _latest_inputs(track: Track) -> tuple[int, list[Watched]]:
    """The latest part, or the most shifted split, and its inputs from the most shifted down."""
    shifts = track.evidence["input_shift"]
    parts = shifts.judged or [track.base]
    part = max(parts, key=lambda each: shifts.change[each]) if track.over == "split" else parts[-1]
    return part, sorted(track.watched, key=lambda each: -each.stability.index[part])


def _shares(track: Track, part: int, bands: Sequence[tuple[Watched, int]]) -> Iterator[Column]:
    for row in (track.base, part):
        shares = np.array([each.shares[row, band] for each, band in bands])
        yield Column(f"Share in {track.name_of(row)}", Typed(shares), PERCENT)


def check_records(verdicts: Sequence[Verdict]) -> Records:
    """Of one ranking."""
    rows = [
        {
            "check": check,
            "period": verdict.track.parts[part],
            "value": float(evidence.value[part]),
            "reference": float(evidence.reference[part]),
            "status": STATUSES[int(verdict.levels[check].value[::-1][part])],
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
