"""From data to a study: rank each model in each split, and set up its workings."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.counting.grouping import count_groups, scored_by_group
from reportgen.counting.memory import MemorySource
from reportgen.counting.significance import Z_99, auc_interval
from reportgen.counting.source import Counted, Source
from reportgen.counting.tally import AMOUNT, NEGATIVES, POSITIVES, ByClass, Sums
from reportgen.counting.thinning import Request
from reportgen.errors import InputError, did_you_mean, listed, quoted
from reportgen.formulas.cells import Cell, Topic
from reportgen.formulas.text import plain
from reportgen.options.settings import Settings
from reportgen.sample import Dataset, Model
from reportgen.workings.at_depth import TOP_DEPTHS
from reportgen.workings.counts import counts_of
from reportgen.workings.curve import Curve
from reportgen.workings.cutting import Cutter, cutter_for
from reportgen.workings.groups import LIVE_GROUPS, GroupChain, unseen_probability
from reportgen.workings.inputs import Inputs
from reportgen.workings.ranking import Ranking, titled
from reportgen.workings.stop import Reach
from reportgen.workings.study import Study, has_classes
from reportgen.workings.totals import constant_totals
from reportgen.workings.words import Words

ENOUGH_TO_JUDGE_DIRECTION = 10
SLICES = 150


def prepare(data: Dataset | Source, settings: Settings) -> Study:
    labelled = bool(settings.label or settings.positives)
    words = Words.of(settings, labelled)
    names = _distinct([plain(model.name, 40) for model in data.models])
    inputs = Inputs(settings, words.currency, names, _chosen_model(data.models, names, settings.model))
    corrects = labelled and not settings.treatment and not has_classes(settings)
    true_rate = inputs.base_rate if corrects else None
    groups = None
    if isinstance(data, Dataset) and data.sample.groups is not None:
        counts = count_groups(data, settings.min_group)
        groups = GroupChain(counts, data.roles.training, inputs.base_rate, bool(settings.weight))
        unseen = unseen_probability(groups.totals[data.roles.training]).value
        data = scored_by_group(data, counts, groups.probability.value, unseen)
    source = MemorySource(data) if isinstance(data, Dataset) else data
    ranker = _Ranker(settings, source, inputs, words, true_rate, groups, labelled)
    splits: list[str | None] = sorted(source.splits, key=lambda split: split != source.roles.training)
    every_ranking = tuple(
        ranker.ranking(number, split) for number in range(len(source.models)) for split in splits or [None]
    )
    rankings = tuple(ranking for ranking in every_ranking if ranking.split == source.roles.holdout)
    if groups is None and labelled and not settings.treatment:
        for ranking in rankings:
            if ranking.model.direction is None:
                whole = (
                    ranking.counted if ranking.split is None else source.rank(ranking.number, None, _least)
                )
                _check_direction(ranking.model, whole, several=len(rankings) > 1)
    return Study(settings, source, inputs, words, rankings, every_ranking, groups)


@dataclass(frozen=True)
class _Ranker:
    settings: Settings
    source: Source
    inputs: Inputs
    words: Words
    true_rate: Cell | None
    groups: GroupChain | None
    labelled: bool

    def plan(self, cutter: Cutter, counted: Sums) -> Request:
        settings, totals = self.settings, constant_totals(ByClass.of(counted), self.true_rate)
        limit = float(Reach(Topic(""), self.inputs, totals.rows).rows_allowed.value)
        depths = np.append(TOP_DEPTHS, self.inputs.depth_in_use.value)
        is_live = self.groups is not None and self.groups.is_live
        return Request(
            LIVE_GROUPS if is_live else settings.max_thresholds,
            totals.class_weights,
            np.concatenate((cutter.positions(totals.rows), depths * totals.rows.value, [limit])),
            cutter.thresholds,
            slices=SLICES,
            decides=True,
            limit=limit if limit < totals.rows.value * (1 - 1e-12) else None,
            cost=settings.cost,
            value=settings.value,
            calibrates=self.labelled and self.groups is None and not settings.treatment,
        )

    def ranking(self, number: int, split: str | None) -> Ranking:
        model, groups = self.source.models[number], self.groups
        keys = {"model": model.name} if len(self.source.models) > 1 else {}
        keys |= {} if split is None else {"split": split}
        cutter = cutter_for(self.settings, model, self.true_rate)
        counted = self.source.rank(number, split, partial(self.plan, cutter))
        tally = counted.tally
        if not self.labelled and tally.total(AMOUNT) == 0:
            raise InputError(
                f"The amounts in {quoted(self.settings.amount)} add up to 0, so no share of them can be "
                "gained. Name another column with --amount."
            )
        if groups is None:
            counts = counts_of(tally, Topic(titled("Totals", keys)), self.true_rate, labelled=self.labelled)
        else:
            counts = groups.counts_of(split, tally)
        size = self.settings.population or counts.totals.rows.value
        largest_sum = max(
            abs(tally.total(AMOUNT)) if AMOUNT in tally else 0, (self.settings.cost or 0) * size
        )
        money = self.words.money(largest_sum)
        unedited, is_live = (groups.same_counts, groups.is_live) if groups else (None, False)
        curve = Curve(counts, money)
        return Ranking(
            number,
            model,
            split,
            keys,
            counted,
            curve,
            self.inputs,
            cutter,
            money,
            self.words,
            unedited,
            is_live,
        )


def _least(_: Sums) -> Request:
    return Request(rows=2)


def _check_direction(model: Model, counted: Counted, several: bool) -> None:
    tally, auc = counted.tally, counted.statistics.auc
    rows = min(tally.effective(POSITIVES), tally.effective(NEGATIVES))
    highest = auc_interval(auc, counted.statistics.auc_variance, Z_99)[1]
    if rows > ENOUGH_TO_JUDGE_DIRECTION - 1e-6 and not math.isnan(highest) and highest < 0.5:
        column = f"{plain(model.score_column or '', 60)}=" if several else ""
        raise InputError(
            f"High scores in {quoted(model.score_column)} rank clearly worse than random (AUC {auc:.3f}). "
            f"If low scores are the ones to act on, give --direction {column}low. If the wrong label "
            f"counts as positive, give --positive. To report it as it is, give --direction {column}high."
        )


def _chosen_model(models: tuple[Model, ...], shown: list[str], wanted: str | None) -> int:
    if wanted is None:
        return 0
    for names in ([model.name for model in models], shown):
        for number, name in enumerate(names):
            if name.casefold() == wanted.strip().casefold():
                return number
    raise InputError(f"--model {quoted(wanted)} is not among {listed(shown)}.{did_you_mean(wanted, shown)}")


def _distinct(names: list[str]) -> list[str]:
    """Shortening can make two names equal."""
    return [name if names.count(name) == 1 else f"{name} ({number})" for number, name in enumerate(names, 1)]
