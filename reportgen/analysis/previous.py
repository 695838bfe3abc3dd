"""What has changed since an earlier report, and what its cutoff does on today's rows."""

from collections.abc import Iterator

import numpy as np

from reportgen.analysis.checks.runs import Runs
from reportgen.analysis.checks.tracks import Track
from reportgen.analysis.overview.saved_counts import column_of
from reportgen.analysis.shared.breakdown import measure_label
from reportgen.analysis.shared.columns import across, labels
from reportgen.analysis.shared.contribution import Contribution
from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Constant, Expr, Stack, Typed
from reportgen.formulas.formats import PERCENT, STATISTIC, TEXT, for_counts, spell_share
from reportgen.formulas.functions import when
from reportgen.formulas.text import plain, say
from reportgen.report.blocks import EVERYWHERE, Block, Sentence, Table, remark
from reportgen.report.description import Section
from reportgen.report.records import Records
from reportgen.workings.selection import Selection
from reportgen.workings.study import Study
from reportgen.workings.words import capital


def analyse(study: Study) -> tuple[Contribution, list[Track]]:
    assert study.earlier is not None
    runs = Runs.of(study, study.earlier)
    track, ranking = runs.track(), runs.ranking
    then, now = _then(runs), _now(runs)
    overall, cutoffs = _overall(runs, track, then.whole), _cutoffs(runs, then, now)
    sentence = Sentence(
        ranking.topic("Since last time").cell("Sentence", _sentence(study, runs, then, now), TEXT)
    )
    blocks = (sentence, overall, cutoffs, *_remarks(runs))
    guide = f"This data beside the counts in {plain(study.earlier.name, 60)}."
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
    topic, then = runs.ranking.topic("The earlier report"), runs.then
    count = for_counts(then.totals)

    def selection(name: str, positives: float, negatives: float) -> Selection:
        rows = topic.cell(f"Rows {name}", Typed(positives + negatives), count)
        return Selection(rows, topic.cell(f"Positives {name}", Typed(positives), count))

    selected = (runs.stop.within(then, measure) for measure in (POSITIVES, NEGATIVES))
    return selection("down to its stop", *selected).within(selection("in all", *then.totals))


def _now(runs: Runs) -> Selection:
    """What the earlier stop selects in this data."""
    curve, topic = runs.ranking.curve, runs.ranking.topic("The earlier stop, in this data")
    counted = {
        measure: topic.cell(
            f"{measure_label(measure)} counted",
            Typed(np.nan if runs.now is None else runs.stop.within(runs.now, measure)),
            curve.count,
        )
        for measure in curve.counts.running
    }
    return Selection.of_counts(counted, curve.totals).within(curve.selection.whole)


def _overall(runs: Runs, track: Track, then: Selection) -> Table:
    ranking = runs.ranking
    wholes, words = (then, ranking.curve.selection.whole), ranking.words
    count = for_counts([each.responses.value for each in wholes])
    psi = track.evidence["score_shift"].value[1] if "score_shift" in track.evidence else np.nan
    columns = (
        labels("Run", ["Last time", "Now"]),
        across(capital(words.rows), wholes, lambda each: each.rows, count, "rows"),
        across(capital(words.positives), wholes, lambda each: each.responses, count, "positives"),
        across(
            "Base rate", wholes, lambda each: each.rate, ranking.curve.totals.base_rate.format, "base_rate"
        ),
        Column("Gini", Stack([Constant(runs.gini[0]), ranking.quality.gini]), STATISTIC, "gini"),
        Column("PSI", Typed(np.array([np.nan, psi])), STATISTIC, "psi"),
    )
    return Table(columns, answers=columns[3:], title=ranking.titled("The whole ranking"))


def _cutoffs(runs: Runs, then: Selection, now: Selection) -> Table:
    ranking = runs.ranking
    objective, words, action = ranking.objective, ranking.words, ranking.objective.action
    tops = (then, now, ranking.stop.in_data)
    acted_on = [action.acted_on(top) for top in tops]
    count = for_counts([each.responses.value for each in acted_on])
    profits = [Constant(runs.saved.profit), *(objective.profit(top) for top in tops[1:])]
    rate = across(
        action.rate_name, acted_on, lambda each: each.rate, ranking.curve.totals.base_rate.format, "rate"
    )
    profit = Column(capital(action.earning), Stack(profits), ranking.money, "profit")
    rule = Constant(plain(runs.saved.rule, 2000))
    columns = (
        labels("Cutoff", ["Last time's, then", "Last time's, now", "The new one, now"]),
        across(action.acted, acted_on, lambda each: each.rows, count, "rows"),
        across(f"Share of all {words.rows}", acted_on, lambda each: each.depth, PERCENT, "share"),
        across(
            f"{capital(words.positives)} among them",
            acted_on,
            lambda each: each.responses,
            count,
            "positives",
        ),
        rate,
        across(
            f"Share of {words.positives} {action.reached}",
            tops,
            lambda top: top.responses / top.whole.responses,
            PERCENT,
            "gain",
        ),
        profit,
        Column("Rule", Stack([rule, rule, ranking.cutoff.rule]), TEXT, "rule"),
    )
    return Table(columns, answers=(rate, profit), title=ranking.titled("At the cutoff"))


def _sentence(study: Study, runs: Runs, then: Selection, now: Selection) -> Expr:
    ranking, action = runs.ranking, study.objective.action
    if runs.now is None:
        return Constant(
            "Last time's cutoff does not apply: the two reports do not rank by the same scores or groups."
        )
    earns = say(
        " and earns {old}, where the new one earns {new}",
        old=ranking.money.spell(study.objective.profit(now)),
        new=ranking.money.spell(study.objective.profit(ranking.stop.in_data)),
    )
    return say(
        "Last time's cutoff{name} now {verb} {share} of the {rows} ({before} then){earns}.",
        name=f" for {ranking.model_name}" if len(study.rankings) > 1 else "",
        verb=action.rule_verb,
        share=spell_share(action.acted_on(now).depth),
        rows=study.words.rows,
        before=spell_share(action.acted_on(then).depth),
        earns=when(study.objective.priced, earns, ""),
    )


def _remarks(runs: Runs) -> Iterator[Block]:
    if np.isfinite(runs.saved.profit):
        yield remark("The first row is at last time's prices, and the other two at today's.")
    if runs.now is not None and 0 < runs.stop.share < 1:
        yield remark(
            f"Last time's stop took {PERCENT.show(runs.stop.share)} of the rows tied at its cutoff, and so "
            "does the second row."
        )
    if runs.now is not None and runs.saved.score_column != column_of(runs.ranking):
        yield remark(
            f"The earlier report ranked by “{runs.saved.score_column}”, and this one by "
            f"“{column_of(runs.ranking)}”. They are compared as one score."
        )
