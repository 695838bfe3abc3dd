"""Shows what has changed since an earlier report, and what its cutoff does today."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from reportgen.core.inputs import capital
from reportgen.core.study import Study
from reportgen.core.tally import NEGATIVES, POSITIVES
from reportgen.core.thresholds import Selection
from reportgen.features.columns import labels
from reportgen.features.contribution import Contribution
from reportgen.features.monitoring.saved_counts import column_of
from reportgen.features.monitoring.tracks import Runs, Track
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Constant, Expr, Typed
from reportgen.formulas.formats import PERCENT, STATISTIC, TEXT, Format, for_counts, show_share
from reportgen.formulas.functions import statistic
from reportgen.formulas.text import plain
from reportgen.report.blocks import EVERYWHERE, Block, Records, Sentence, Table, remark
from reportgen.report.description import Section


def analyse(study: Study) -> tuple[Contribution, list[Track]]:
    assert study.earlier is not None
    runs = Runs.of(study, study.earlier)
    track, ranking = runs.track(), runs.ranking
    then, now = _then(runs), _now(runs)
    overall, cutoffs = _overall(runs, track, then.whole), _cutoffs(runs, then, now)
    sentence = Sentence(statistic(_sentence(study, runs, then, now), ranking.same_decision))
    blocks = (sentence, overall, cutoffs, *_remarks(runs))
    guide = f"This data is compared with the earlier report, {plain(study.earlier.name, 60)}."
    keys = {key: value for key, value in ranking.keys.items() if key != "split"}
    records = [
        Records("previous", keys, {"run": list(track.parts)}),
        Records.of_table("previous", keys, overall),
        Records(
            "previous_cutoff",
            keys,
            {"cutoff": ["earlier", "earlier", "new"], "run": ["earlier", "now", "now"]},
        ),
        Records.of_table("previous_cutoff", keys, cutoffs),
    ]
    section = Section("Since last time", "Since last time", guide, blocks)
    return Contribution([section], records, sentences=[Sentence(sentence.text, media=EVERYWHERE)]), [track]


def _then(runs: Runs) -> Selection:
    """Return what the earlier cutoff selected in the earlier data."""

    def selection(positives: float, negatives: float) -> Selection:
        return Selection(Constant(positives + negatives), Constant(positives))

    selected = (runs.cutoff.within(runs.then, measure) for measure in (POSITIVES, NEGATIVES))
    return selection(*selected).within(selection(*runs.then.totals))


def _now(runs: Runs) -> Selection:
    """Return what the earlier cutoff selects in this data."""
    curve = runs.ranking.curve
    counted = {
        measure: Constant(np.nan if runs.now is None else runs.cutoff.within(runs.now, measure))
        for measure in curve.counts.running
    }
    return Selection.of_counts(counted, curve.totals).within(curve.selection.whole)


def _as_run(same: Expr, label: str, figures: Iterable[Expr], format: Format, key: str) -> Column:
    return Column(
        label, statistic(np.array([each.value for each in figures], dtype=float), same), format, key
    )


def _overall(runs: Runs, track: Track, then: Selection) -> Table:
    ranking = runs.ranking
    wholes, words = (then, ranking.curve.selection.whole), ranking.words
    count, column = for_counts([each.responses.value for each in wholes]), partial(_as_run, ranking.same_data)
    psi = track.evidence["score_shift"].value[1] if "score_shift" in track.evidence else np.nan
    columns = (
        labels("Report", ["Last time", "Now"]),
        column(capital(words.rows), (each.rows for each in wholes), count, "rows"),
        column(capital(words.positives), (each.responses for each in wholes), count, "positives"),
        column(
            "Overall rate", (each.rate for each in wholes), ranking.curve.totals.base_rate.format, "base_rate"
        ),
        column("Gini (1 is perfect)", map(Constant, runs.gini), STATISTIC, "gini"),
        column("Shift of the scores (PSI)", map(Constant, (np.nan, psi)), STATISTIC, "psi"),
    )
    return Table(columns, answers=columns[3:], title=ranking.titled("The whole ranking"))


def _cutoffs(runs: Runs, then: Selection, now: Selection) -> Table:
    ranking = runs.ranking
    objective, words, action = ranking.objective, ranking.words, ranking.objective.action
    tops, column = (then, now, ranking.cutoff.in_data), partial(_as_run, ranking.same_decision)
    acted_on = [action.acted_on(top) for top in tops]
    count = for_counts([each.responses.value for each in acted_on])
    profits = [Constant(runs.saved.profit), *(objective.profit(top) for top in tops[1:])]
    rates, gains = (each.rate for each in acted_on), (top.responses / top.whole.responses for top in tops)
    rate = column(action.rate_name, rates, ranking.curve.totals.base_rate.format, "rate")
    profit = column(capital(action.earning), profits, ranking.money, "profit")
    rule = plain(runs.saved.rule, 2000)
    columns = (
        labels("Cutoff", ["Old cutoff, old data", "Old cutoff, this data", "New cutoff, this data"]),
        column(action.acted, (each.rows for each in acted_on), count, "rows"),
        column(f"Share of all {words.rows}", (each.depth for each in acted_on), PERCENT, "share"),
        column(
            f"{capital(words.positives)} among them",
            (each.responses for each in acted_on),
            count,
            "positives",
        ),
        rate,
        column(f"Share of {words.positives} {action.reached}", gains, PERCENT, "gain"),
        profit,
        Column("Rule", Typed([rule, rule, ranking.cutoff_rule.rule.value]), TEXT, "rule"),
    )
    return Table(columns, answers=(rate, profit), title=ranking.titled("At the cutoff"))


def _sentence(study: Study, runs: Runs, then: Selection, now: Selection) -> str:
    ranking, objective = runs.ranking, study.objective
    if runs.now is None:
        return "Last time's cutoff does not apply: the two reports do not rank by the same scores or groups."
    name = f" for {ranking.model_name}" if len(study.rankings) > 1 else ""
    before, share = (show_share(objective.action.acted_on(each).depth.value) for each in (then, now))
    sentence = (
        f"Last time's cutoff{name} now {objective.action.rule_verb} {share} of the {study.words.rows}, "
        f"against {before} then."
    )
    if not objective.priced.value:
        return sentence
    old, new = (ranking.money.show(objective.profit(each).value) for each in (now, ranking.cutoff.in_data))
    return f"{sentence} On this data it earns {old}, and the new cutoff earns {new}."


def _remarks(runs: Runs) -> Iterator[Block]:
    if np.isfinite(runs.saved.profit):
        yield remark("The old data is valued at last time's prices, and this data at today's.")
    if runs.now is not None and 0 < runs.cutoff.share < 1:
        yield remark(
            f"The old cutoff takes only {PERCENT.show(runs.cutoff.share)} of the rows that share its last "
            "score, in the old data and in this data alike."
        )
    if runs.now is not None and runs.saved.score_column != column_of(runs.ranking):
        yield remark(
            f"The earlier report ranked by “{runs.saved.score_column}”, and this one by "
            f"“{column_of(runs.ranking)}”. They are compared as one score."
        )
