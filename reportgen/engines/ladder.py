"""Reads a few exact rows of a tally that stays in the engine."""

import math
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from reportgen.counting.tally import AMOUNT, NEGATIVES, POSITIVES, REACH, Tally
from reportgen.counting.thinning import WHOLE_PERCENTS, Request, optional_depths
from reportgen.engines import sql
from reportgen.engines.bands import Accumulated
from reportgen.engines.engine import FEW_ROWS, Engine, Numbers
from reportgen.sample import Floats, Integers

CELLS = 1_000


class Ladder:
    """Starts with the last row of each part and of each *cell*, a run of `cell_size` places.

    Those rows tell which cell holds any other, so a search joins each row with only a few probes.
    """

    def __init__(self, engine: Engine, accumulated: Accumulated, high_is_best: bool) -> None:
        self.engine, self.high_is_best = engine, high_is_best
        self.table, self.measures, self.places = accumulated.table, accumulated.measures, accumulated.places
        self.cell_size = math.ceil(max(span.stop for span in self.places.values()) / CELLS)
        self.cell = f"place // {self.cell_size}"
        ends = ", ".join(f"{span[0]}, {span[-1]}" for span in self.places.values())
        self._known = self._rows(
            f"{self.table} WHERE (place + 1) % {self.cell_size} = 0 OR place IN ({ends})"
        )

    def _rows(self, source: str) -> Numbers:
        running = ", ".join(f"to_{name}" for name in self.measures)
        return _in_order(self.engine.numbers(f"SELECT place, sort_key, next_key, {running} FROM {source}"))

    def read(self, places: Iterable[Integers]) -> None:
        """Adds these rows to those that are known."""
        wanted = np.setdiff1d(np.concatenate([np.zeros(0), *places]), self._known["place"])
        pages = [self._known]
        for page in _pages(len(wanted)):
            table = self.engine.send({"wanted": wanted[page].astype(np.int64)})
            pages.append(self._rows(f"{self.table} JOIN {table} ON place = wanted"))
        self._known = _in_order(
            {name: np.concatenate([each[name] for each in pages]) for name in self._known}
        )

    def known_places(self, part: int) -> Integers:
        return self._known["place"][self._of(part)].astype(np.int64)

    def _of(self, part: int) -> slice:
        return slice(
            *np.searchsorted(self._known["place"], (self.places[part].start, self.places[part].stop))
        )

    def tally(self, part: int) -> Tally:
        """The rows that are known so far."""
        rows = {name: values[self._of(part)] for name, values in self._known.items()}
        following = np.append(self._flipped(rows["next_key"][:-1]), np.nan)
        # An engine adds in any order, so a sum of weights can dip in its last digit.
        running = {
            name: rows[f"to_{name}"] if name == AMOUNT else np.maximum.accumulate(rows[f"to_{name}"])
            for name in self.measures
        }
        return Tally(self._flipped(rows["sort_key"]), following, running, self.high_is_best)

    def requested(self, requests: Mapping[int, Request]) -> Iterator[Integers]:
        """The places that `Ranking.of` will want for each part, apart from the landmarks of a decision."""
        probes = []
        for part, request in requests.items():
            # A short tally is kept whole, and a long one must be long enough to be thinned as in memory.
            kept_whole = max(request.rows, request.slices)
            yield np.array(self.places[part][: kept_whole + 1])
            if len(self.places[part]) > kept_whole:
                probes.append(self._probes(part, request))
        if not probes or self.cell_size == 1:
            return
        every = {name: np.concatenate([each[name] for each in probes]) for name in probes[0]}
        for page in _pages(len(every["level"])):
            places = self._first_reaching({name: values[page] for name, values in every.items()})
            yield np.concatenate((places - 1, places, places[every["needs_next"][page]] + 1))

    def _probes(self, part: int, request: Request) -> dict[str, np.ndarray]:
        """Each looks for the first row in which a sum of the key and the running counts reaches a level."""
        tally, places = self.tally(part), self.known_places(part)
        contacts, keys = tally.contacts(request.weights), self._flipped(tally.scores)
        depths = optional_depths(request)
        if request.rows < len(WHOLE_PERCENTS):  # a table this short has no room for them
            depths = np.setdiff1d(depths, WHOLE_PERCENTS[:-1])
        positions = np.append(request.positions, depths * contacts[-1]) - REACH * contacts[-1]
        thresholds = np.clip(self._flipped(request.thresholds), keys[0], keys[-1])
        rows = np.append(np.searchsorted(keys, thresholds), np.searchsorted(contacts, positions))
        rows = np.minimum(rows, len(places) - 1)
        by_key = np.arange(len(rows)) < len(thresholds)
        return {
            "first_place": np.append(places[0], places[:-1] + 1)[rows],
            "last_place": places[rows],
            "level": np.append(thresholds, positions),
            "per_key": by_key.astype(float),
            "per_positive": ~by_key * float(request.weights.positive),
            "per_negative": ~by_key * float(request.weights.negative),
            "needs_next": np.arange(len(rows)) < len(rows) - len(depths),
        }

    def _first_reaching(self, probes: Mapping[str, np.ndarray]) -> Integers:
        places = probes["last_place"].copy()
        table = self.engine.send(
            {**probes, "probe": np.arange(len(places)), "cell": places // self.cell_size}
        )
        reached = (
            f"sort_key * per_key + to_{POSITIVES} * per_positive + to_{NEGATIVES} * per_negative >= level"
        )
        # Inside the aggregate, these tests cannot tempt an engine into a range join.
        is_candidate = f"place BETWEEN first_place AND last_place AND {reached}"
        first = f"MIN(CASE WHEN {is_candidate} THEN place ELSE last_place END)"
        rows = f"{self.table} JOIN {table} ON {self.cell} = cell"
        found = self.engine.numbers(sql.grouped({"probe": "probe"}, {"first_reaching": first}, rows))
        places[found["probe"].astype(np.intp)] = found["first_reaching"]
        return places

    def _flipped(self, values: Floats) -> Floats:
        """Scores as keys, or keys as scores."""
        return 0.0 - values if self.high_is_best else values + 0.0


def _in_order(rows: Numbers) -> Numbers:
    order = np.argsort(rows["place"])
    return {name: values[order] for name, values in rows.items()}


def _pages(rows: int) -> Iterator[slice]:
    return (slice(start, start + FEW_ROWS) for start in range(0, rows, FEW_ROWS))
