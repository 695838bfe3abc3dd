"""The statistics that need every score, summed in the engine. They match `counting.statistics`."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from reportgen.counting.arms import qini_curves_of
from reportgen.counting.statistics import Statistics, variance_of_mean
from reportgen.counting.tally import ARMS, NEGATIVES, POSITIVES, ByClass, Tally
from reportgen.counting.thinning import Request
from reportgen.engines import sql
from reportgen.engines.curves import Curves
from reportgen.engines.ladder import Ladder

# DeLong's placements, in which a tie counts as half.
_BEATS = f"(1 - (to_{NEGATIVES} - {NEGATIVES} / 2) / all_negatives)"
_BEATEN = f"((to_{POSITIVES} - {POSITIVES} / 2) / all_positives)"


def statistics_by_part(ladder: Ladder, requests: Mapping[int, Request]) -> dict[int, Statistics]:
    found = {part: Statistics(len(places)) for part, places in ladder.places.items()}
    tallies = {part: tally for part in found if all((tally := ladder.tally(part)).totals)}
    if not tallies:
        return found
    constants = {
        part: {
            "all_positives": tally.totals.positive,
            "all_negatives": tally.totals.negative,
            "per_positive": requests[part].weights.positive,
            "per_negative": requests[part].weights.negative,
        }
        for part, tally in tallies.items()
    }
    first = next(iter(tallies.values()))
    sums = _by_part(ladder, constants, _sums(first))
    for part, tally in tallies.items():
        constants[part]["auc"] = min(sums[part]["beats"] / tally.totals.positive, 1.0)
    # A second pass, because squares taken around anything but the mean would cancel.
    deviations = {
        measure: f"SUM({first.squares(measure)} * ({placement} - auc) * ({placement} - auc))"
        for measure, placement in ((POSITIVES, _BEATS), (NEGATIVES, _BEATEN))
    }
    for part, spread in _by_part(ladder, constants, deviations).items():
        tally = tallies[part]
        found[part] = replace(
            found[part],
            auc=constants[part]["auc"],
            auc_variance=sum(
                variance_of_mean(spread[name], tally.total(name), tally.total(tally.squares(name)))
                for name in deviations
            ),
            ks=sums[part]["ks"],
            average_precision=sums[part]["precisions"] / tally.totals.positive,
        )
        if ARMS[0] in tally:
            area = sums[part]["qini"] / sum(tally.totals) - qini_curves_of(tally)[0][-1] / 2
            found[part] = replace(found[part], qini_area=float(area))
    return found


def score_squares(ladder: Ladder) -> ByClass:
    sums = {f"of_{name}": f"SUM(sort_key * sort_key * {name})" for name in (POSITIVES, NEGATIVES)}
    found = ladder.engine.numbers(f"{sql.select(sums)} FROM {ladder.table}")
    return ByClass(*(float(values[0]) for values in found.values()))


def _sums(tally: Tally) -> dict[str, str]:
    curves = Curves(tally.running, "per_positive", "per_negative")
    sums = {
        "beats": f"SUM({POSITIVES} * {_BEATS})",
        "ks": f"MAX({curves.separation('all_positives', 'all_negatives')})",
        "precisions": f"SUM({POSITIVES} * {curves.precision})",
    }
    if ARMS[0] in tally:
        sums["qini"] = f"SUM(({POSITIVES} + {NEGATIVES}) * ({curves.qini} + {curves.before.qini}) / 2)"
    return sums


def _by_part(
    ladder: Ladder, constants: Mapping[int, Mapping[str, float]], sums: Mapping[str, str]
) -> dict[int, dict[str, float]]:
    names = next(iter(constants.values()))
    columns = {name: np.array([each[name] for each in constants.values()], float) for name in names}
    table = ladder.engine.send({"of_part": list(constants), **columns})
    rows = f"{ladder.table} JOIN {table} ON part = of_part"
    found = ladder.engine.numbers(
        sql.grouped({"part": "part"}, {f"sum_{n}": s for n, s in sums.items()}, rows)
    )
    return {
        int(part): {name: float(found[f"sum_{name}"][row]) for name in sums}
        for row, part in enumerate(found["part"])
    }
