"""Counts sorted chunks into a thinned tally with its statistics."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen.core import tally, thinning
from reportgen.core.resampling import auc_variance, cluster_sums, merged_clusters
from reportgen.core.sorting import (
    WEIGHT,
    ChunkBounds,
    SortedChunk,
    SortedChunks,
    by_part,
    flipped,
    requests_of,
)
from reportgen.core.statistics import Share, Statistics, share_of, statistics_from, widest
from reportgen.core.tally import AS_COUNTED, TREATED_POSITIVES, ByClass, Tally, distinct, joined, ranges
from reportgen.core.thinning import (
    PayoffSearch,
    Request,
    RequestPlan,
    found_rows,
    hull_rows,
    near_best,
    optional_depths,
    searches_of,
    sliced,
    thin,
)
from reportgen.dataset import Floats, Integers

# Sums of the scores, which calibration needs


@dataclass(frozen=True)
class ScoreSums:
    steps: dict[str, Floats]  # This is what each kept row adds to the running sums.
    squares: ByClass


def score_sums(chunk: SortedChunk, ends: Integers, weights: ByClass) -> ScoreSums | None:
    """Add up the scores between the ends, or return None if they cannot be probabilities.

    The last of the ends must be the chunk's last row.
    """
    bounds, keys = chunk.bounds, chunk.keys
    if not bounds.high_is_best or keys[0] < -1 or keys[-1] > 0:
        return None
    weight, positives, starts = chunk.rows.get(WEIGHT), chunk.positive_places, np.append(0, ends[:-1] + 1)
    if chunk.scores == 1:  # This may be only one piece of a long tie, so the bounds give its weights.
        keys, positives = keys[[0, 0]], np.array([0])
        weight = np.subtract(ByClass.of(bounds.after), ByClass.of(bounds.before))
    firsts = np.searchsorted(positives, starts)
    has_positives = np.diff(firsts, append=len(positives)) > 0

    def by_class(values: Floats) -> tuple[Floats, Floats]:
        weighted = values if weight is None else values * weight
        of_positives = np.zeros(len(ends))
        of_positives[has_positives] = np.add.reduceat(weighted.take(positives), firsts[has_positives])
        return of_positives, np.add.reduceat(weighted, starts) - of_positives

    scores = 0.0 - keys
    steps = dict(zip((tally.POSITIVE_SCORES, tally.NEGATIVE_SCORES), by_class(scores), strict=True))
    if weights != AS_COUNTED:
        odds = scores * weights.positive
        corrected = by_class(odds / (odds + (1 - scores) * weights.negative))
        steps[tally.CORRECTED_POSITIVE_SCORES], steps[tally.CORRECTED_NEGATIVE_SCORES] = corrected
    return ScoreSums(steps, ByClass(*(float(each.sum()) for each in by_class(np.square(scores, out=scores)))))


def running_scores(chunks: Sequence[ScoreSums]) -> tuple[dict[str, Floats], ByClass]:
    """Return the running sums of the scores at the chunks' kept rows, and the sums of their squares."""
    running = {
        name: np.cumsum(np.concatenate([each.steps[name] for each in chunks])) for name in chunks[0].steps
    }
    return running, ByClass(*np.sum([each.squares for each in chunks], axis=0).tolist())


# Summarising one chunk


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


# Finding a few exact rows, by reading only the chunks that hold them


def requested_tallies(ranked: SortedChunks, plan: RequestPlan) -> dict[int, Tally]:
    """Return a short tally for each part, with the rows around the requested positions and thresholds."""
    requests, chunk_bounds = requests_of(ranked, plan), ranked.chunk_bounds

    def is_wanted(bounds: ChunkBounds) -> bool:
        request = requests[bounds.part]
        asked = (
            bounds.reaching(request.positions, request.weights),
            bounds.keys_positives_among(request.thresholds),
        )
        return bounds.is_first or bounds.is_last or any(map(len, asked))

    def visit(numbers: Iterable[int]) -> dict[int, tuple[Tally, list[int]]]:
        work = {number: partial(_requested_rows, requests[chunk_bounds[number].part]) for number in numbers}
        return dict(ranked.each(work)) if work else {}

    found = visit(number for number, bounds in enumerate(chunk_bounds) if is_wanted(bounds))
    beside = {number + side for number, (_, sides) in found.items() for side in sides}
    found |= visit(beside.intersection(range(len(chunk_bounds))) - found.keys())
    tallies = ((number, found[number][0]) for number in sorted(found))
    return {part: joined(each) for part, each in by_part(ranked, tallies).items()}


def _requested_rows(request: Request, chunk: SortedChunk) -> tuple[Tally, list[int]]:
    """Return the chunk's requested rows, and which neighbouring chunks (-1 or 1) hold a row next to one."""
    places = requested_places(chunk, request)
    outer_places = [0] * chunk.bounds.is_first + [len(chunk) - 1] * chunk.bounds.is_last
    keys = chunk.keys.take([*places, *outer_places], mode="clip")
    sides = [side for side, outer in ((-1, chunk.keys[0]), (1, chunk.keys[-1])) if outer in keys]
    return chunk.tally(chunk.around(places)), sides


# Counting all the chunks. The result does not depend on where the rows were cut into chunks.

# The chunks share these allowances. A chunk with no more scores than its share keeps them all.
EVERY_SCORE_UP_TO = 50_000
VERTICES_IN_ALL, VERTICES_AT_LEAST = 32_000, 500


@dataclass(frozen=True)
class TallyAndStatistics:
    """This holds a thinned tally, and the statistics that were worked out before it was thinned."""

    tally: Tally
    statistics: Statistics
    slices: Tally  # This shorter tally is the one that is resampled.


def count(
    ranked: SortedChunks, plan: RequestPlan, *, has_clusters: bool = False
) -> dict[int, TallyAndStatistics]:
    """Count the sorted rows, and return the result for each part."""
    chunk_bounds = ranked.chunk_bounds
    requests = requests_of(ranked, plan)
    few, vertices = (each // max(len(chunk_bounds), 1) for each in (EVERY_SCORE_UP_TO, VERTICES_IN_ALL))

    def summaries_of(numbers: Iterable[int], asked: Mapping[int, Request], whole: int) -> dict[int, Summary]:
        work = {
            part: partial(summarise, asked[part], whole, max(vertices, VERTICES_AT_LEAST)) for part in asked
        }
        return dict(ranked.each({number: work[chunk_bounds[number].part] for number in numbers}))

    summaries = summaries_of(range(len(chunk_bounds)), requests, few)
    # Only now is it known which tallies are short enough to keep whole, and what is nearly the best.
    again, closer = [], {}
    for part, numbers in by_part(ranked, ((number, number) for number in summaries)).items():
        first_keys = np.array([chunk_bounds[number].first_key for number in numbers])
        closer[part], chunks = _near_best_request(
            [summaries[number] for number in numbers], first_keys, requests[part]
        )
        again += [numbers[at] for at in chunks if not summaries[numbers[at]].is_complete]
    if again:
        longest = max(max(each.rows, each.slices) for each in requests.values())
        summaries |= summaries_of(again, closer, max(few, longest))
    counted = {
        part: _merged(each, requests[part]) for part, each in by_part(ranked, summaries.items()).items()
    }
    return _with_clusters(ranked, counted) if has_clusters else counted


def _near_best_request(
    summaries: Sequence[Summary], first_keys: Floats, request: Request
) -> tuple[Request, Iterable[int]]:
    """Return a request that also finds the nearly best cutoffs, and the chunks to read again for it."""
    if sum(each.scores for each in summaries) <= max(request.rows, request.slices):
        return request, range(len(summaries))
    if not request.searches or all(each.is_complete for each in summaries):
        return request, ()
    tally = joined([each.tally for each in summaries])
    nearly: list[PayoffSearch] = [
        near for each in request.searches if (near := near_best(tally, each, request))
    ]
    # Each chunk has kept its best row, so the first and last that are good enough lie in the right chunks.
    scores = tally.scores[distinct(np.empty(0, np.intp), *(found_rows(tally, near) for near in nearly))]
    chunks = np.searchsorted(first_keys, flipped(scores, tally.high_is_best), side="right") - 1
    return replace(request, searches=(*request.searches, *nearly)), distinct(chunks).tolist()


def _merged(summaries: Sequence[Summary], request: Request) -> TallyAndStatistics:
    """Join the summaries of one part's chunks, and thin the resulting tally."""
    tally, scores = joined([each.tally for each in summaries]), sum(each.scores for each in summaries)
    statistics = statistics_from([each.share for each in summaries], tally, request.weights, scores)
    slices = tally if scores <= request.slices else sliced(tally, request)
    if len(score_sums := [each.score_sums for each in summaries if each.score_sums]) == len(summaries):
        running, squares = running_scores(score_sums)
        tally = replace(tally, running={**tally.running, **running})
        statistics = replace(statistics, score_squares=squares)
    if scores <= request.rows:
        return TallyAndStatistics(tally, statistics, slices)
    has_ks = all(tally.totals) and TREATED_POSITIVES not in tally
    needed: Integers = np.array([widest(tally, tally.sums)[0]] if has_ks else [], np.intp)
    if request.hulls:
        vertices, gaps = thinning.hull_rows(tally, request, thinning.MOST_VERTICES)
        gaps += np.max(np.broadcast_arrays(*(each.hull_gaps for each in summaries)), axis=0)
        heights = np.array([np.abs(each).max() for each in thinning.earnings_of(tally, request.weights)])
        statistics = replace(statistics, hull_shortfall=float((gaps / np.where(gaps > 0, heights, 1)).max()))
        needed = distinct(needed, vertices)
    return TallyAndStatistics(thin(tally, request, needed), statistics, slices)


def _with_clusters(
    ranked: SortedChunks, counted: Mapping[int, TallyAndStatistics]
) -> dict[int, TallyAndStatistics]:
    """Read every row again to add up each slice by id, and correct the AUC's variance for repeated ids."""
    work = {
        part: partial(cluster_sums, flipped(each.slices.scores, each.slices.high_is_best))
        for part, each in counted.items()
    }
    found = ranked.each({number: work[each.part] for number, each in enumerate(ranked.chunk_bounds)})
    robust = {}
    for part, pieces in by_part(ranked, found).items():
        plain = counted[part]
        clusters = merged_clusters(pieces, len(plain.slices))
        robust[part] = TallyAndStatistics(
            replace(plain.tally, clusters=clusters.cells),
            replace(plain.statistics, auc_variance=auc_variance(clusters.influence())),
            replace(plain.slices, clusters=clusters.cells),
        )
    return robust
