"""Running totals at every distinct score. Bands of scores are ranked side by side, never the whole."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.counting.tally import NEGATIVE_SCORES, NEGATIVES, POSITIVE_SCORES, POSITIVES
from reportgen.engines import sql
from reportgen.engines.engine import Engine, Numbers

BAND_SCORES = 100_000
MOST_BANDS = 128
_SAMPLED_PER_BAND = 24


@dataclass(frozen=True)
class Accumulated:
    """`table` has a row per part and score, best first by `place`, which runs on from part to part.

    It holds each measure, its running total as to_MEASURE, and `sort_key` and `next_key`, which ascend.
    """

    table: str
    measures: tuple[str, ...]
    places: dict[int, range]  # of each part


def accumulate(
    engine: Engine, scores: str, measures: Sequence[str], calibrates: bool, share_of_run: float
) -> Accumulated:
    """`scores` has a row for each part and sort_key. Ties are already one row, so they swell no band."""
    extent = {"size": "COUNT(*)", "first_key": "MIN(sort_key)", "last_key": "MAX(sort_key)"}
    parts = engine.numbers(sql.grouped({"part": "part"}, extent, scores))
    band = _band(engine, scores, int(parts["size"].sum()))
    banded = f"(SELECT *, {band} AS band FROM {scores})"
    steps = {name: name for name in measures}
    if calibrates and parts["first_key"].min() >= -1 and parts["last_key"].max() <= 0:
        steps[POSITIVE_SCORES] = f"-sort_key * {POSITIVES}"
        steps[NEGATIVE_SCORES] = f"-sort_key * {NEGATIVES}"
    sums = {"size": "COUNT(*)", "first_key": "MIN(sort_key)"}
    sums |= {f"sum_{name}": f"SUM({step})" for name, step in steps.items()}
    bands = engine.numbers(sql.grouped({"part": "part", "band": "band"}, sums, banded))
    order = np.lexsort((bands["band"], bands["part"]))
    bands = {name: values[order] for name, values in bands.items()}

    window = "PARTITION BY s.part, s.band ORDER BY sort_key"
    so_far = f"OVER ({window} ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)"
    columns = {
        "part": "s.part",
        "place": f"first_place + ROW_NUMBER() OVER ({window}) - 1",
        "sort_key": "sort_key",
        "next_key": f"COALESCE(LEAD(sort_key) OVER ({window}), key_after)",
        **{name: name for name in measures},
        **{f"to_{name}": f"before_{name} + SUM({step}) {so_far}" for name, step in steps.items()},
    }
    starts = engine.send(_starts(bands, list(steps)))
    joined = f"{banded} s JOIN {starts} b ON s.part = b.part AND s.band = b.band"
    engine.meter.begin(share_of_run)
    table = engine.keep(f"{sql.select(columns)} FROM {joined}")
    order = np.argsort(parts["part"])
    ends = np.cumsum(parts["size"][order])
    spans = zip(parts["part"][order], ends - parts["size"][order], ends, strict=True)
    return Accumulated(table, tuple(steps), {int(part): range(int(a), int(b)) for part, a, b in spans})


def _band(engine: Engine, scores: str, size: int) -> str:
    """Each part is cut at quantiles of a sample of its distinct scores, whatever their skew and outliers."""
    bands = min(math.ceil(size / BAND_SCORES), MOST_BANDS)
    if bands == 1:
        return "0"
    one_in = math.ceil(size / (bands * _SAMPLED_PER_BAND)) | 1
    sample = engine.numbers(f"SELECT part, sort_key FROM {scores} WHERE HASH(sort_key, part) % {one_in} = 0")
    cases = []
    for part in np.unique(sample["part"]):
        keys = np.sort(sample["sort_key"][sample["part"] == part])
        if cuts := keys[_SAMPLED_PER_BAND::_SAMPLED_PER_BAND].tolist():
            cases.append(f"WHEN part = {int(part)} THEN {sql.cuts_below('sort_key', cuts)}")
    return f"CASE {' '.join(cases)} ELSE 0 END" if cases else "0"


def _starts(bands: Numbers, measures: Sequence[str]) -> dict[str, np.ndarray]:
    """What each band takes over from the ones before it."""
    new_part = np.flatnonzero(np.diff(bands["part"])) + 1
    starts = {
        "part": bands["part"].astype(np.int64),
        "band": bands["band"].astype(np.int64),
        "first_place": (np.cumsum(bands["size"]) - bands["size"]).astype(np.int64),
        "key_after": np.roll(bands["first_key"], -1),
    }
    for name in measures:
        of_parts = np.split(bands[f"sum_{name}"], new_part)
        starts[f"before_{name}"] = np.concatenate([np.append(0.0, np.cumsum(each[:-1])) for each in of_parts])
    return starts
