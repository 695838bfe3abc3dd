"""This module finds which input moved, by counting each watched column in the reference's bands."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from reportgen.analysis.checks.evidence import ENOUGH_ROWS, Evidence
from reportgen.analysis.checks.stability import Stability, at_bin_ends, band_counts, in_rows, lowest_in_bins
from reportgen.counting.request import Request
from reportgen.counting.source import Facet
from reportgen.counting.tally import POSITIVES, Tally
from reportgen.formulas.text import plain
from reportgen.sample import Categories, Dates, Floats
from reportgen.workings.cutting import Binning
from reportgen.workings.study import Study

EMPTY, OTHER = "empty", "any other value"
DECILES = Binning(10, weighted=True)
MOST_CATEGORIES = 30
# A rarer value joins the others: alone it would only add noise, and it might name a person.
LEAST_SHARE, LEAST_ROWS = 0.005, 5
NOISE_TAIL = 0.002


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
        column, names, Stability.of(parts, counts, scores.base, NOISE_TAIL / len(study.settings.watch))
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
