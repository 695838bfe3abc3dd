"""This module picks which of several rankings the report decides with."""

from collections.abc import Sequence

import numpy as np

from reportgen.errors import InputError, did_you_mean, listed, quoted
from reportgen.formulas.text import plain
from reportgen.sample import Model
from reportgen.workings.inputs import Choice
from reportgen.workings.ranking import Ranking


def choice_among(rankings: Sequence[Ranking], wanted: str | None, *, are_rivals: bool) -> Choice:
    """Pick the best model. Classes and labels answer different questions, so of those take the first."""
    names = _distinct([ranking.model_name for ranking in rankings])
    picked = 0
    if wanted is not None:
        picked = number_named([ranking.model for ranking in rankings], wanted)
    elif are_rivals and rankings[0].objective.target.threshold is None:  # a threshold belongs to the first
        on_the_list = [ranking for ranking in rankings if ranking.listed is not None]
        picked = best_of(on_the_list or rankings).number
    return Choice("model", "Decide with", names, picked, "Pick from the list.")


def best_of(rankings: Sequence[Ranking]) -> Ranking:
    """Return the ranking that does best at the cutoff or, if that settles nothing, over all its rows."""

    def standing(ranking: Ranking) -> tuple[float, float]:
        at_cutoff = ranking.trial.merit.value if ranking.objective.decides.value else 0.0
        return float(f"{at_cutoff:.12g}"), overall_quality(ranking)

    return max(rankings, key=standing)


def overall_quality(ranking: Ranking) -> float:
    statistics, gained = ranking.counted.statistics, ranking.curve.outcome.gained(ranking.grid.selection)
    figures = (statistics.qini_area, statistics.auc, float(gained.value.sum()))
    return next(figure for figure in figures if not np.isnan(figure))


def number_named(models: Sequence[Model], wanted: str) -> int:
    full = [model.name for model in models]
    shown = _distinct([plain(name, 40) for name in full])
    for names in (full, shown):
        for spelt in (str, str.casefold):
            if spelt(wanted.strip()) in (known := list(map(spelt, names))):
                return known.index(spelt(wanted.strip()))
    raise InputError(f"--model {quoted(wanted)} is not among {listed(shown)}.{did_you_mean(wanted, shown)}")


def _distinct(names: list[str]) -> list[str]:
    """Number any names that became equal when they were shortened."""
    return [name if names.count(name) == 1 else f"{name} ({number})" for number, name in enumerate(names, 1)]
