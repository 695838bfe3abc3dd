"""This module reduces a chunk to its share of the statistics and the tally rows that the report may need."""

from dataclasses import dataclass

import numpy as np

from reportgen.counting.chunks import SortedChunk
from reportgen.counting.crossings import found_rows, searches_of
from reportgen.counting.hull import hull_rows
from reportgen.counting.request import PayoffSearch, Request
from reportgen.counting.score_sums import ScoreSums, score_sums
from reportgen.counting.statistics import Share, share_of, widest
from reportgen.counting.tally import ByClass, Tally, distinct, ranges
from reportgen.counting.thinning import optional_depths
from reportgen.sample import Floats, Integers


@dataclass(frozen=True)
class Summary:
    tally: Tally
    scores: int  # This is the number of distinct scores.
    share: Share
    score_sums: ScoreSums | None
    hull_gaps: Floats | float  # `hull_rows` explains these.

    @property
    def is_complete(self) -> bool:
        return len(self.tally) == self.scores


def summarise(request: Request, whole_up_to: int, most_vertices: int, chunk: SortedChunk) -> Summary:
    """Summarise a chunk. If it has at most `whole_up_to` distinct scores, all of them are kept."""
    bounds, gaps = chunk.bounds, np.zeros(1)
    corners = chunk.tally(chunk.corners)
    if chunk.scores <= whole_up_to:
        ends = chunk.ends
    else:
        optional = optional_depths(request) * np.dot(ByClass.of(bounds.totals), request.weights)
        places = [requested_places(chunk, request), chunk.locate(optional, request.weights)]
        places += [_places_for_search(chunk, corners, search) for search in searches_of(request)]
        needed = [np.array([widest(corners, bounds.totals)[0]] if all(ByClass.of(bounds.totals)) else [])]
        if request.hulls:
            vertices, gaps = hull_rows(corners, request, most_vertices)
            needed.append(vertices)
        ends = distinct(chunk.around(np.concatenate(places)), chunk.corners[distinct(*needed)])
    return Summary(
        chunk.tally(ends),
        chunk.scores,
        share_of(corners, bounds.before, bounds.totals, request.weights),
        score_sums(chunk, ends, request.weights) if request.calibrates else None,
        gaps,
    )


def requested_places(chunk: SortedChunk, request: Request) -> Integers:
    positions = request.positions if request.limit is None else np.append(request.positions, request.limit)
    return np.concatenate((chunk.locate(positions, request.weights), chunk.last_passing(request.thresholds)))


def _places_for_search(chunk: SortedChunk, corners: Tally, search: PayoffSearch) -> Integers:
    """Return the places in the chunk that answer a search.

    Between two corners a sum only rises or only falls, so the rows there are read only if it crosses a level.
    """
    places = chunk.corners[found_rows(corners, search)]
    reached = [each.is_reached(corners) for each in search.allowed]
    runs = np.flatnonzero(np.any([each[1:] != each[:-1] for each in reached], axis=0))
    if not len(runs):
        return places
    within = ranges(chunk.corners[runs], chunk.corners[runs + 1] + 1)
    ends = distinct(places, within[chunk.is_end[within]])
    return ends[found_rows(chunk.tally(ends), search)]
