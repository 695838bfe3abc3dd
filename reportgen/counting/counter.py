"""This module turns sorted chunks into a thinned tally and its statistics.

The result does not depend on where the rows were cut into chunks.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen.counting import hull
from reportgen.counting.chunks import SortedChunks, by_part, requests_of
from reportgen.counting.clusters import auc_variance, cluster_sums, merged_clusters
from reportgen.counting.crossings import found_rows, near_best
from reportgen.counting.request import PayoffSearch, Plan, Request
from reportgen.counting.rows import flipped
from reportgen.counting.score_sums import running_scores
from reportgen.counting.statistics import Statistics, statistics_from, widest
from reportgen.counting.summaries import Summary, summarise
from reportgen.counting.tally import TREATED_POSITIVES, Tally, distinct, joined
from reportgen.counting.thinning import sliced, thin
from reportgen.sample import Floats, Integers

# The chunks share these allowances. A chunk with no more scores than its share keeps them all.
EVERY_SCORE_UP_TO = 50_000
VERTICES_IN_ALL, VERTICES_AT_LEAST = 32_000, 500


@dataclass(frozen=True)
class TallyAndStatistics:
    """This holds a thinned tally, and the statistics that were worked out before it was thinned."""

    tally: Tally
    statistics: Statistics
    slices: Tally  # This shorter tally is the one that is resampled.


def count(ranked: SortedChunks, plan: Plan, *, has_clusters: bool = False) -> dict[int, TallyAndStatistics]:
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
        vertices, gaps = hull.hull_rows(tally, request, hull.MOST_VERTICES)
        gaps += np.max(np.broadcast_arrays(*(each.hull_gaps for each in summaries)), axis=0)
        heights = np.array([np.abs(each).max() for each in hull.earnings_of(tally, request.weights)])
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
