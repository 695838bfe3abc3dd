"""Ranks each model in each split, and refuses rankings that would give confident but wrong advice."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from reportgen.core.counting import TallyAndStatistics
from reportgen.core.curve import ThresholdTable
from reportgen.core.deciles import Binning, binning_for
from reportgen.core.group_counts import GroupCounts, scored_by_group
from reportgen.core.inputs import Inputs, Words
from reportgen.core.objective import Objective
from reportgen.core.outcomes import Amounts, Outcome, Responses, Uplift, arm_rates
from reportgen.core.ranking import Ranking, titled
from reportgen.core.sources import MemorySource, Source
from reportgen.core.statistics import Z_99, auc_interval
from reportgen.core.study import Needs, Study, choice_among, has_classes, number_named, request_for
from reportgen.core.tally import AMOUNT, ARMS, NEGATIVES, POSITIVES, Sums, Tally, squared
from reportgen.core.thinning import Request
from reportgen.core.thresholds import counts_of
from reportgen.dataset import Dataset, Floats, Model, NewRows
from reportgen.errors import InputError, quoted
from reportgen.features.contact_list.plan import ListScores
from reportgen.features.groups.calculation import LIVE_GROUPS, GroupTable, is_live, rules_in_words
from reportgen.features.groups.cross_validation import CrossValidation
from reportgen.formulas.cells import Cell, CellGroup, Column
from reportgen.formulas.expression import Typed
from reportgen.formulas.formats import WHOLE, show_share
from reportgen.formulas.text import plain
from reportgen.options.settings import Settings

# Rankings that would give confident but wrong advice are refused, with the option that puts them right.

ENOUGH_TO_JUDGE_DIRECTION = 10
UNEVEN_ARMS = 0.005  # chi-squared per row; two equal groups with 46.5% and 53.5% treated reach it


def check_direction(model: Model, counted: TallyAndStatistics, several: bool) -> None:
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


def check_missing_codes(model: Model, tally: Tally) -> None:
    """Ask about a highest or lowest score such as -999, if it lies far from all the others."""
    scores = tally.scores
    if len(scores) < 3:
        return
    ends = [(scores[0], tally.following[0]), (scores[-1], scores[-2])]
    others = [nearest if _looks_like_a_code(end) else end for end, nearest in ends]
    span = abs(others[0] - others[1])
    codes = sorted(end for end, nearest in ends if _looks_like_a_code(end) and abs(end - nearest) > span)
    if codes:
        written = [f"{code:.0f}" for code in codes]
        raise InputError(
            f"The column {quoted(model.score_column)} holds {' and '.join(written)}, far from its other "
            f"scores. If that means “not scored”, give --missing {','.join(written)} to leave those rows "
            "out. If it is a real score, give --missing none.",
            column=model.score_column,
        )


def _looks_like_a_code(score: float) -> bool:
    return bool(re.fullmatch(r"-9{2,}|9{3,}|-?9{2,}[78]", f"{score:.15g}"))


def check_amounts(tally: Tally, settings: Settings) -> None:
    if AMOUNT not in tally:
        return
    name, total, column = quoted(settings.amount), tally.total(AMOUNT), settings.amount
    if not settings.is_labelled:
        if total == 0:
            raise InputError(
                f"The amounts in {name} add up to 0, so no share of them can be gained. Name another column "
                "with --amount.",
                column=column,
            )
    elif settings.action == "approve":
        if total > 0 and settings.good_profit is None and settings.bad_loss is None:
            raise InputError(
                f"The amounts in {name} show a gain on the positives, which are the ones to decline. "
                "--amount "
                "must be each row's result, with losses below 0, and --positive the bad outcome. Or give "
                "--good-profit and --bad-loss.",
                column=column,
            )
    elif total < 0 and _is_priced_by_amounts(settings):
        raise InputError(
            f"The amounts of the positives in {name} add up to a loss, so selecting them earns nothing. If "
            "they are to be declined, give --action approve with no cost. If these are losses that "
            "selecting prevents, write them above 0.",
            option="action",
            column=column,
        )


def _is_priced_by_amounts(settings: Settings) -> bool:
    has_cost = settings.cost is not None or settings.false_alarm_cost is not None
    return has_cost and settings.value is None and settings.miss_cost is None


def check_arms(ranking: Ranking) -> None:
    """Refuse an experiment in which the share of treated rows differs between the groups or the bins.

    The uplift compares all the treated rows above a cutoff with all the controls there. If one arm has more
    of the likely responders, that difference is counted as an effect of contact.
    """
    if ranking.groups is None:
        sums = {name: ranking.tally.between(name, ranking.bin_edges) for name in ARMS}
        effective_rows = sum(np.nan_to_num(arm.rows) for arm in arm_rates(ranking.tally, ranking.bin_edges))
    else:
        sums = dict(ranking.groups.source.by_split[ranking.split])
        squares = sum(sums.get(squared(name), sums[name]) for name in ARMS)
        effective_rows = sum(sums[name] for name in ARMS) ** 2 / np.maximum(squares, 1e-300)
    treated, rows = sums[ARMS[0]] + sums[ARMS[1]], np.sum([sums[name] for name in ARMS], axis=0)
    overall, used = treated.sum() / rows.sum(), rows > 0
    if not 0 < overall < 1:
        return
    shares, sizes = treated[used] / rows[used], np.asarray(effective_rows)[used]
    # This is how far Pearson's chi-squared lies above what a fair draw gives on average.
    excess = sizes @ (shares - overall) ** 2 / (overall * (1 - overall)) - len(shares)
    if excess > max(30, 8 * math.sqrt(2 * len(shares)), UNEVEN_ARMS * sizes.sum()):
        low, high = (
            show_share(shares[pick((shares - overall) * np.sqrt(sizes))]) for pick in (np.argmin, np.argmax)
        )
        part = "part of the ranking" if ranking.groups is None else "group"
        raise InputError(
            f"{low} of the rows were treated in one {part} and {high} in another, so the treated rows and "
            "the controls are not alike, and the uplift would be wrong. Take out any rows that were not "
            "assigned at random. If the chances differed by design, give a --weight that holds 1 divided "
            "by twice each row's chance of landing in its arm.",
            option="weight",
        )


def check_list_scale(ranking: Ranking, name: str) -> None:
    """Refuse a list on another scale, such as percentages beside fractions, unless only order counts."""
    objective, known = ranking.objective, ranking.tally.scores
    if ranking.listed is None or not (objective.by_profit.value or objective.target.is_set.value):
        return
    middle, least, most = ranking.listed.scores[len(ranking.listed.scores) // 2], known.min(), known.max()
    if abs(middle - (least + most) / 2) > 1.5 * (most - least) and ranking.rules is not None:
        raise InputError(
            f"The scores in {quoted(name)} are around {middle:.4g}, but those in the data run from "
            f"{least:.4g} to {most:.4g}. Put them on the same scale, or choose with --depth."
        )


# This part turns data into a study, by ranking each model in each split.

NeedsOf = Callable[[type[Outcome]], Sequence[Needs]]


def prepare(
    data: Dataset | Source,
    settings: Settings,
    needs_of: NeedsOf,
    new_rows: NewRows | None = None,
    group_counts: GroupCounts | None = None,
) -> Study:
    words, inputs = Words.of(settings), Inputs(settings)
    objective = Objective(settings, words, inputs)
    kind = Uplift if settings.treatment else Responses if settings.is_labelled else Amounts
    true_rate = inputs.base_rate if kind is Responses and not has_classes(settings) else None
    groups = None
    if isinstance(data, Dataset) and group_counts is not None:
        places = None if new_rows is None else new_rows.places
        groups = GroupTable(group_counts, data.roles.training, true_rate, words, settings.is_labelled, places)
        data = scored_by_group(data, groups.scores)
    source = MemorySource(data) if isinstance(data, Dataset) else data
    listed = {} if new_rows is None else _list_scores(new_rows, source, objective, groups)
    ranker = _Ranker(settings, source, objective, words, kind, needs_of(kind), true_rate, groups, listed)
    splits: list[str | None] = sorted(source.splits, key=lambda split: split != source.roles.training)
    every_ranking = ranker.rankings(splits or [None])
    rankings = tuple(ranking for ranking in every_ranking if ranking.split == source.roles.holdout)
    for ranking in rankings if groups is None and kind is Responses else ():
        if ranking.model.direction is None:
            whole = ranking.counted if ranking.split is None else source.rank(ranking.number, None, _least)
            check_direction(ranking.model, whole, several=len(rankings) > 1)
    for ranking in rankings if kind is Uplift else ():
        check_arms(ranking)
    choice = None
    if len(rankings) > 1:
        choice = choice_among(rankings, settings.model, are_rivals=not has_classes(settings))
    elif settings.model is not None:
        number_named(source.models, settings.model)
    study = Study(settings, source, inputs, objective, words, rankings, every_ranking, groups, choice)
    if groups is not None:
        study = replace(study, cross_validate=_cross_validated)
    study = _without_lucky_cutoffs(study)
    if new_rows is not None:
        if study.lead.listed is None:
            raise InputError(
                f"The --contacts file has no scores in {quoted(study.lead.model.score_column)}, which is the "
                "model to decide with. Add them, or name another with --model."
            )
        check_list_scale(study.lead, new_rows.name)
    return study


def _cross_validated(ranking: Ranking) -> CrossValidation | None:
    """Cross-validate groups, unless the data has a holdout of its own or too few rows."""
    if ranking.groups is None or ranking.split is not None or not CrossValidation.is_possible(ranking):
        return None
    return CrossValidation(ranking, ranking.groups.source.folds())


def _without_lucky_cutoffs(study: Study) -> Study:
    """Select nobody in each ranking whose best profit is only luck."""
    lucky = {
        each: replace(each, lucky_profit=float(each.cutoff.profit.value))
        for each in (study.rankings if study.has_ranking else ())
        if study.outlook(each).profit_is_luck
    }
    if not lucky:
        return study
    rankings, every_ranking = (
        tuple(lucky.get(each, each) for each in some) for some in (study.rankings, study.every_ranking)
    )
    return replace(study, rankings=rankings, every_ranking=every_ranking)


def _list_scores(
    new_rows: NewRows, source: Source, objective: Objective, groups: GroupTable | None
) -> dict[int, Floats]:
    """Return the list's scores, by the number of each model that it has scores for."""
    if not objective.decides.value:
        raise InputError(
            "--contacts needs a way to choose: give prices such as --cost and --value, a target such as "
            "--min-recall, or --depth or --capacity."
        )
    if groups is not None and new_rows.places is not None:
        return {0: groups.scores[new_rows.places]}
    columns = (new_rows.scores.get(model.score_column or "") for model in source.models)
    scored = {
        number: scores
        for number, scores in enumerate(columns)
        if scores is not None and np.isfinite(scores).any()
    }
    if not scored:
        raise InputError(f"No row of {quoted(new_rows.name)} has a score, so there is nobody to choose from.")
    return scored


@dataclass(frozen=True)
class _Ranker:
    settings: Settings
    source: Source
    objective: Objective
    words: Words
    kind: type[Outcome]
    needs: Sequence[Needs]
    true_rate: Cell | None
    groups: GroupTable | None
    listed: Mapping[int, Floats]

    @cached_property
    def _list_size(self) -> Cell | None:
        sizes = [np.isfinite(scores).sum() for scores in self.listed.values()]
        return (
            CellGroup("The list").cell("Rows on the list", Typed(float(max(sizes))), WHOLE, "list_size")
            if sizes
            else None
        )

    def _plan(self, binning: Binning, needs: Sequence[Needs], counted: Sums) -> Request:
        rows = LIVE_GROUPS if is_live(self.groups) else self.settings.max_thresholds
        request = request_for(counted, needs, self.objective, binning, self.true_rate, self._list_size, rows)
        return replace(request, calibrates=self.kind is Responses and self.groups is None)

    def rankings(self, splits: Sequence[str | None]) -> tuple[Ranking, ...]:
        """Rank each model in each split, starting with the one that a given threshold belongs to."""
        models, settings = self.source.models, self.settings
        places = [(number, split) for number in range(len(models)) for split in splits]
        by_name = sorted(places, key=lambda place: place[1] != self.source.roles.holdout)
        suffixes = {place: f"_{at + 1}" * bool(at) for at, place in enumerate(by_name)}
        owners: dict[str | None, Ranking] = {}
        if settings.threshold is not None and not has_classes(settings):
            owner = 0 if settings.model is None else number_named(models, settings.model)
            owners = {split: self._ranking(owner, split, suffixes[owner, split], None) for split in splits}
        return tuple(
            owners[split]
            if owners and owners[split].number == number
            else self._ranking(number, split, suffixes[number, split], owners.get(split))
            for number, split in places
        )

    def _ranking(self, number: int, split: str | None, suffix: str, threshold_of: Ranking | None) -> Ranking:
        settings, model, groups = self.settings, self.source.models[number], self.groups
        keys = {"model": model.name} if len(self.source.models) > 1 else {}
        keys |= {} if split is None else {"split": split}
        binning, needs = binning_for(settings, model, self.true_rate), self.needs
        if threshold_of is not None:
            share = threshold_of.rows_at_threshold.value / threshold_of.curve.totals.rows.value
            needs = [*needs, Needs([share])]
        counted = self.source.rank(number, split, partial(self._plan, binning, needs))
        tally, cell_group = counted.tally, CellGroup(titled("Totals", keys), suffix)
        check_amounts(tally, settings)
        if settings.missing is None and groups is None:
            check_missing_codes(model, tally)
        amount = tally.total(AMOUNT) if AMOUNT in tally else 0
        money = self.objective.money(self.words, sum(tally.totals), amount)
        if groups is None:
            counts = counts_of(tally, cell_group, self.true_rate, money, labelled=settings.is_labelled)
        else:
            by_amount = groups.measure.of_amount and settings.action == "contact"
            counts = replace(groups.counts_of(split, tally, cell_group, money), by_amount=by_amount)
        merged = None
        if not is_live(groups) and tally.merged.any():
            content = Typed(tally.merged.astype(int))
            merged = Column(
                "Covers several scores", content, WHOLE, name="step_thinned" + suffix, on_page=False
            )
        return Ranking(
            number,
            model,
            split,
            keys,
            suffix,
            counted,
            ThresholdTable(counts, money, merged),
            self.objective,
            binning,
            self.words,
            is_judged=split == self.source.roles.holdout,
            groups=groups,
            word_groups=None if groups is None else partial(rules_in_words, groups),
            listed=ListScores.ranked(self.listed[number], tally) if number in self.listed else None,
            list_size=self._list_size,
            threshold_of=threshold_of,
        )


def _least(_: Sums) -> Request:
    return Request(rows=2)
