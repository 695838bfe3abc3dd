"""Applies the decision to a file of new rows: whom to contact, best first."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.analysis.health import describe_left_out
from reportgen.counting.memory import MemorySource
from reportgen.counting.ordering import in_order
from reportgen.counting.resampling import SEED
from reportgen.errors import InputError, quoted
from reportgen.formulas.cells import Topic
from reportgen.formulas.expression import Constant
from reportgen.formulas.formats import STATISTIC, show_share
from reportgen.formulas.text import counted, plain
from reportgen.outputs.contact_files import contact_files
from reportgen.reading import read_prospects
from reportgen.sample import Floats, Integers
from reportgen.workings.cutting import Cutter
from reportgen.workings.groups import unseen_probability
from reportgen.workings.inputs import Inputs
from reportgen.workings.rules import rules
from reportgen.workings.stop import Reach, Stop
from reportgen.workings.study import Study


@dataclass(frozen=True)
class ContactList:
    files: dict[str, bytes]  # by what each adds to the report's name, such as "-contacts.csv"
    message: str
    counts: dict[str, Any]

    @property
    def csv(self) -> bytes:
        return self.files["-contacts.csv"]


def contact_list(study: Study, path: Path) -> ContactList:
    settings, ranking, chain = study.settings, study.lead, study.groups
    if not (
        ranking.stop.priced.value
        or settings.depth
        or settings.budget is not None
        or settings.capacity is not None
    ):
        raise InputError(
            "--contacts needs a way to choose: give --cost and --value, or --depth, or --capacity."
        )
    groups = study.source.dataset.sample.groups if isinstance(study.source, MemorySource) else None
    column = ranking.model.score_column
    prospects = read_prospects(path, settings, scores=[column] if column else [], groups=groups)
    scores, unseen = prospects.scores.get(column or ""), np.zeros(0, dtype=bool)
    if chain is not None and prospects.group_codes is not None:
        codes = prospects.group_codes
        known = np.where(chain.rows.value > 0, chain.probability.value, np.nan)[chain.source.place]
        scores = np.where(codes < 0, np.nan, known[codes])
        unseen = np.isnan(scores)
        scores[unseen] = unseen_probability(chain.totals[chain.training]).value
    assert scores is not None
    order = _best_first(scores, ranking.tally.high_is_best)
    if not len(order):
        raise InputError(f"No row of {quoted(path.name)} has a score, so there is nobody to choose from.")
    ranked = scores[order]
    if chain is None:
        _check_scale(study, ranked, path)
    wanted, reason = _wanted(study, ranked)
    limits = Inputs(replace(settings, population=None), "")
    taken = (
        min(wanted, round(Reach(Topic(""), limits, Constant(float(len(order)))).rows_allowed.value))
        if wanted
        else 0
    )
    tied = (
        ranked == ranked[taken - 1]
        if 0 < taken < len(ranked) and ranked[taken] == ranked[taken - 1]
        else ranked[:0]
    )
    edges = Cutter(settings.bins, weighted=False).positions(Constant(len(order)))
    ranks = np.arange(1, taken + 1)
    files, guarded = contact_files(
        prospects, order[:taken], {"rank": ranks, "bin": np.searchsorted(edges, ranks) + 1}
    )

    counts = {
        "rows": len(order),
        "selected": taken,
        "tied_rows": int(tied.sum()),
        "tied_rows_taken": int(tied[:taken].sum()),
        "unseen_group_rows": int(unseen.sum()),
        "cells_guarded": guarded,
        "rows_left_out": sum(each.rows for each in prospects.left_out),
    }
    sentences = _honest_warning(study)
    cut = f", cut from {wanted:,} by the budget or capacity" if taken < wanted else ""
    sentences.append(f"The contact list has {taken:,} of {len(order):,} {study.words.rows}: {reason}{cut}.")
    sentences.append(
        f"Of the {counts['tied_rows']:,} tied at the cutoff, {counts['tied_rows_taken']:,} were taken at "
        "random."
        if len(tied)
        else "No tie was split."
    )
    sentences += _differences(study, wanted / len(order))
    if chain is not None:
        sentences.append(
            f"{counted(unseen.sum(), 'row')} in groups that the data never had got the base rate."
        )
    if guarded:
        sentences.append(
            f"{counted(guarded, 'cell')} that a spreadsheet would run as a formula got a leading apostrophe."
        )
    sentences += map(describe_left_out, prospects.left_out)
    named = {f"-contacts.{extension}": content for extension, content in files.items()}
    return ContactList(named, " ".join(sentences), counts)


def _best_first(scores: Floats, high_is_best: bool) -> Integers:
    """The rows that have a score. Ties go in seeded random order: a file's own is rarely fair."""
    rows = np.flatnonzero(np.isfinite(scores))
    keys = -scores[rows] if high_is_best else scores[rows]
    order, ordered = in_order(keys)
    if np.any(ordered[1:] == ordered[:-1]):
        shuffled = np.random.default_rng(SEED).permutation(len(rows))
        order = shuffled[np.argsort(keys[shuffled], kind="stable")]
    return rows[order]


def _check_scale(study: Study, ranked: Floats, path: Path) -> None:
    """Percentages beside fractions, say, would all pass the threshold. A depth needs only their order."""
    known, middle = study.lead.tally.scores, ranked[len(ranked) // 2]
    least, most = known.min(), known.max()
    if (
        study.lead.stop.priced.value
        and not study.settings.depth
        and abs(middle - (least + most) / 2) > 1.5 * (most - least)
    ):
        raise InputError(
            f"The scores in {quoted(path.name)} are around {middle:.4g}, but those in the data run from "
            f"{least:.4g} to {most:.4g}. Put them on the same scale, or choose with --depth."
        )


def _differences(study: Study, share: float) -> list[str]:
    """Why the list may not be what the headline led one to expect."""
    if not study.lead.stop.priced.value:
        return []
    best = _unlimited_stop(study).depth.value
    if study.settings.depth is not None:
        return [f"The depth was given; without limits, the best stop is the top {show_share(best)}."]
    if abs(share - best) > 0.1 and not 0.5 < share / best < 2:
        return [
            f"{show_share(share)} of the list passes, against {show_share(best)} of the data: check that "
            "it was scored alike."
        ]
    return []


def _unlimited_stop(study: Study) -> Stop:
    return Stop(study.lead.curve, Inputs(replace(study.settings, budget=None, capacity=None), ""), "")


def _wanted(study: Study, ranked: Floats) -> tuple[int, str]:
    """How many to take before any limit, and why."""
    settings, ranking = study.settings, study.lead
    if settings.depth is not None:
        return int(settings.depth * len(ranked) * (1 + 1e-12)), f"the top {show_share(settings.depth)}"
    if not ranking.stop.priced.value:
        return len(ranked), "the best first"
    best = _unlimited_stop(study)
    if best.rows.value == 0:
        return 0, "at these prices no contact pays"
    threshold, high = best.threshold.value, ranking.tally.high_is_best
    passing = int(np.count_nonzero(ranked >= threshold if high else ranked <= threshold))
    # Short enough to read, and exact for the data and for this list alike.
    in_data = ranking.tally.following[ranking.tally.passing([threshold])[0] - 1]
    following = (np.fmax if high else np.fmin).reduce([in_data, *ranked[passing : passing + 1]])
    name = plain(ranking.model.score_column or "probability", 40)
    return passing, f"those with {rules(name, np.array([threshold]), np.array([following]), high)[0]}"


def _honest_warning(study: Study) -> list[str]:
    folds = study.honest
    if folds is None:
        return []
    warning = (
        "Expect less than the in-sample figures: cross-validated, the AUC is "
        f"{STATISTIC.show(folds.auc.value)}"
    )
    if study.lead.stop.priced.value:
        warning += f" and the profit {study.lead.money.show(folds.profit.value)}"
    return [warning + "."]
