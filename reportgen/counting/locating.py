"""This module finds a few exact rows of a ranking's tally, and reads only the chunks that hold them."""

from collections.abc import Iterable
from functools import partial

from reportgen.counting.chunk_bounds import ChunkBounds
from reportgen.counting.chunks import SortedChunk, SortedChunks, by_part, requests_of
from reportgen.counting.request import Plan, Request
from reportgen.counting.summaries import requested_places
from reportgen.counting.tally import Tally, joined


def requested_tallies(ranked: SortedChunks, plan: Plan) -> dict[int, Tally]:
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
