"""Is the new model better? Paired comparisons of several scores on the same rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from reportgen.analysis.shared import plots
from reportgen.analysis.shared.contribution import Contribution, LiveFinding, across, interval_columns, labels
from reportgen.analysis.shared.side_by_side import side_by_side
from reportgen.counting.memory import MemorySource
from reportgen.counting.paired import Pair, Swap, place
from reportgen.counting.resampling import percentile_interval
from reportgen.counting.significance import ALPHA, Z_95, holm, two_sided_p, z_score
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Expr, Typed
from reportgen.formulas.formats import PERCENT, PRECISE, STATISTIC, TEXT, Format, for_counts
from reportgen.formulas.functions import all_of, fixed
from reportgen.formulas.text import and_list, plain
from reportgen.report.blocks import DOCUMENTS, EVERYWHERE, WORKBOOK, Charts, Table, remark
from reportgen.report.description import Finding, Section
from reportgen.report.records import Records
from reportgen.sample import Floats
from reportgen.workings.ranking import Ranking, drawn_gain
from reportgen.workings.study import Study, same_data
from reportgen.workings.words import capital

P_VALUE = Format(4, never_zero=True)
TOO_CLOSE = "too close to call"


@dataclass(frozen=True)
class Comparison:
    a: Ranking
    b: Ranking
    variance: float  # of the difference in AUC
    gain_interval: Floats
    profit_interval: Floats
    only: tuple[Swap, Swap]

    @property
    def difference(self) -> float:
        return self.a.counted.statistics.auc - self.b.counted.statistics.auc

    @property
    def z(self) -> float:
        return z_score(self.difference, self.variance)


def analyse(study: Study) -> Contribution:
    if len(study.rankings) < 2 or study.has_classes or not study.has_responses:
        return Contribution()
    pairs = list(_compare(study))
    adjusted = holm([two_sided_p(pair.z) for pair in pairs])
    winners = [
        (pair.a if pair.difference > 0 else pair.b) if p < ALPHA else None
        for pair, p in zip(pairs, adjusted, strict=True)
    ]
    overall, at_depth = _overall(study, pairs, adjusted, winners), _at_depth(study, pairs)
    swaps = _swaps(study, pairs)
    batches = plots.in_batches(study.rankings)
    curves = [
        chart(study, rankings) for rankings in batches for chart in (plots.gain_chart, plots.lift_chart)
    ]
    profits = tuple(plots.profits_chart(study, rankings) for rankings in batches)
    blocks = (
        *side_by_side(study, study.rankings),
        overall,
        remark(
            "The paired DeLong test. The verdict uses the p-value adjusted for the number of pairs (Holm)."
        ),
        at_depth,
        swaps,
        Charts((*curves, *profits), media=WORKBOOK),
        *([Charts(profits, media=DOCUMENTS - WORKBOOK)] if study.lead.stop.priced.value else []),
    )
    keys = study.split_keys
    names = {
        "model_a": [pair.a.model.name for pair in pairs],
        "model_b": [pair.b.model.name for pair in pairs],
    }
    return Contribution(
        [
            Section(
                "Models",
                "Models compared",
                "The same rows, ranked by each model. Differences are A minus B.",
                blocks,
            )
        ],
        [
            Records("comparison", keys, names),
            *(Records.of_table("comparison", keys, table) for table in (overall, at_depth, swaps)),
        ],
        [_verdict(study, pairs, winners)],
    )


def _compare(study: Study) -> Iterator[Comparison]:
    source, lead = study.source, study.lead
    assert isinstance(source, MemorySource)  # engines refuse several models, having no aligned rows to give
    rows = source.rows_of(lead.split, *range(len(study.rankings)))
    depth = np.array([study.inputs.depth_in_use.value])
    placed = [
        place(rows, ranking.number, ranking.tally.high_is_best, lead.weights, depth[0])
        for ranking in study.rankings
    ]
    for a, b in combinations(study.rankings, 2):
        pair = Pair(rows, placed[a.number], placed[b.number], lead.weights)
        first, second = pair.redraw(lead.curve.totals.rows.value, study.settings.base_rate)
        gain = drawn_gain(a.curve, first, depth) - drawn_gain(b.curve, second, depth)
        profit = a.drawn_profit(first, depth) - b.drawn_profit(second, depth)
        variance = pair.auc_difference_variance(a.counted.statistics.auc - b.counted.statistics.auc)
        yield Comparison(
            a,
            b,
            variance,
            np.ravel(percentile_interval(gain)),
            np.ravel(percentile_interval(profit)),
            pair.swaps(),
        )


def _names(pairs: Sequence[Comparison]) -> tuple[Column, Column]:
    return labels("A", [pair.a.model.name for pair in pairs]), labels(
        "B", [pair.b.model.name for pair in pairs]
    )


def _overall(
    study: Study, pairs: Sequence[Comparison], adjusted: Floats, winners: Sequence[Ranking | None]
) -> Table:
    same = all_of(*(ranking.same_counts for ranking in study.rankings))
    differences = np.array([pair.difference for pair in pairs])
    margin = Z_95 * np.sqrt([pair.variance for pair in pairs])
    z = np.array([pair.z for pair in pairs])
    verdicts = [
        TOO_CLOSE if winner is None else f"{plain(winner.model.name, 40)} is better" for winner in winners
    ]
    columns = (
        *_names(pairs),
        across(
            "AUC difference",
            pairs,
            lambda pair: fixed(pair.a.quality.auc - pair.b.quality.auc, same),
            PRECISE,
            "auc_difference",
        ),
        *interval_columns("auc_difference", (differences - margin, differences + margin), same, PRECISE),
        Column("z", fixed(np.where(np.isfinite(z), z, np.nan), same), Format(2), "z"),
        Column("p", fixed(np.array([two_sided_p(each) for each in z]), same), P_VALUE, "p_value"),
        Column("p, adjusted", fixed(adjusted, same), P_VALUE, "p_value_holm"),
        Column("Verdict", fixed(Typed(verdicts).value, same), TEXT, "verdict"),
    )
    return Table(columns, title="Over the whole ranking", media=EVERYWHERE - {"email"})


def _at_depth(study: Study, pairs: Sequence[Comparison]) -> Table:
    same, lead = all_of(same_data(study.rankings), study.inputs.same_depth), study.lead

    def profit(ranking: Ranking) -> Expr:
        return ranking.at_depth.position.read(ranking.stop.profits)

    money = (
        across(
            "Profit difference",
            pairs,
            lambda pair: lead.stop.if_priced(profit(pair.a) - profit(pair.b)),
            lead.stop.money,
            "profit_difference",
        ),
        *interval_columns(
            "profit_difference",
            np.transpose([pair.profit_interval for pair in pairs]),
            all_of(same, study.inputs.same_money),
            lead.stop.money,
        ),
    )
    columns = (
        *_names(pairs),
        across(
            "Gain difference",
            pairs,
            lambda pair: pair.a.at_depth.gain - pair.b.at_depth.gain,
            PERCENT,
            "gain_difference",
        ),
        *interval_columns(
            "gain_difference", np.transpose([pair.gain_interval for pair in pairs]), same, PERCENT
        ),
        *(replace(column, on_page=bool(lead.stop.priced.value)) for column in money),
    )
    return Table(columns, title="At the chosen depth")


def _swaps(study: Study, pairs: Sequence[Comparison]) -> Table:
    same = all_of(same_data(study.rankings), study.inputs.same_depth)
    columns = list(_names(pairs))
    for side, name in enumerate("AB"):
        contacts = np.array([pair.only[side].contacts for pair in pairs])
        positives = np.array([pair.only[side].positives for pair in pairs])
        rows = Column(
            f"Only {name} selects", fixed(contacts, same), for_counts(contacts), f"only_{name.lower()}_rows"
        )
        hits = Column(
            f"{capital(study.words.positives)} among them",
            fixed(positives, same),
            for_counts(positives),
            f"only_{name.lower()}_positives",
        )
        columns += [
            rows,
            hits,
            Column("Their rate", fixed(hits / rows, same), study.lead.curve.totals.base_rate.format),
        ]
    return Table(tuple(columns), title="Who swaps in and out at that depth")


def _verdict(study: Study, pairs: Sequence[Comparison], winners: Sequence[Ranking | None]) -> LiveFinding:
    best = max(study.rankings, key=lambda ranking: ranking.counted.statistics.auc)

    def named(ranking: Ranking) -> str:
        return f"{plain(ranking.model.name, 40)} (AUC {STATISTIC.show(ranking.counted.statistics.auc)})"

    rivals = {
        pair.b if pair.a is best else pair.a: winner
        for pair, winner in zip(pairs, winners, strict=True)
        if best in (pair.a, pair.b)
    }
    close = [named(rival) for rival, winner in rivals.items() if winner is None]
    if close:
        code, text = (
            "too_close_to_call",
            f"It is too close to call between {and_list([named(best), *close])}.",
        )
    else:
        code, text = (
            "better_model",
            f"{named(best)} ranks better than {and_list([named(rival) for rival in rivals])}, beyond chance.",
        )
    if best is not study.lead:
        text += (
            f" This run decides with {plain(study.lead.model.name, 40)}: pick another on Decision, or "
            "with --model."
        )
    return LiveFinding(
        Finding(code, "note", text),
        all_of(*(ranking.same_counts for ranking in study.rankings)),
        is_verdict=True,
    )
