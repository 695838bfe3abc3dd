"""The threshold table: what is selected as the threshold walks down the ranking."""

from collections.abc import Iterator

from reportgen.analysis.shared.columns import base_rate_remark
from reportgen.analysis.shared.contribution import Contribution
from reportgen.formulas.cells import Cell, Column
from reportgen.formulas.expression import UNDEFINED
from reportgen.formulas.formats import TEXT
from reportgen.formulas.functions import absolute, last, when
from reportgen.report.blocks import PAGE, RowMark, Table
from reportgen.report.description import Section
from reportgen.report.records import Records
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study

DEFINITIONS = (
    ("Threshold", "A row is selected when its score is at the threshold or better. Ties are never split."),
    ("Depth, support", "The share of all rows selected."),
)


def analyse(study: Study) -> Contribution:
    tables = [_table(study, ranking) for ranking in study.every_ranking]
    pairs = list(zip(study.every_ranking, tables, strict=True))
    return Contribution(
        [
            Section(
                f"Thresholds {ranking.name}".strip(),
                ranking.titled("Thresholds"),
                _guide(study, ranking),
                (table, *base_rate_remark(ranking, PAGE)),
                family=("Thresholds", ranking.name),
                supporting=True,
            )
            for ranking, table in sorted(pairs, key=lambda pair: pair[0] is not study.lead)
        ],
        [Records.of_table(ranking.curve.outcome.table_name, ranking.keys, table) for ranking, table in pairs],
        checks=[_ends_at_everyone(ranking) for ranking in study.every_ranking],
        definitions=DEFINITIONS + study.lead.curve.outcome.definitions,
    )


def _table(study: Study, ranking: Ranking) -> Table:
    counts = ranking.curve.counts
    columns: list[Column] = [counts.step, counts.threshold, *counts.typed]
    if (groups := counts.groups) is not None:
        columns = list(dict.fromkeys((*columns, groups.last_rank, groups.added)))
    curve, action = ranking.curve, ranking.objective.action
    readouts = action.readouts(curve.selection, curve.outcome)
    own = [
        Column(each.label, each.figure, each.format, each.key)
        for each in readouts
        if each.key in action.columns
    ]
    columns += [
        *curve.columns,
        *own,
        *ranking.audience.columns,
        ranking.stop.profits,
        ranking.stop.search.margins,
    ]
    columns += [
        *([ranking.rule] if groups is None else []),
        *([] if curve.merged is None else [curve.merged]),
    ]
    return Table(
        tuple(columns),
        real_rows=counts.real_rows,
        sampled=True,
        answers=(curve.depth, *(own or [curve.outcome.captured]), ranking.stop.profits),
        marks=tuple(_marks(study, ranking)),
    )


def _marks(study: Study, ranking: Ranking) -> Iterator[RowMark]:
    if ranking in study.rankings:
        yield RowMark("Stop", when(ranking.stop.depth > 0, ranking.stop.position.row + 1, UNDEFINED))
    if ranking.curve.confusion is not None:
        yield RowMark("KS", ranking.ks_peak.row)


def _guide(study: Study, ranking: Ranking) -> str:
    if study.groups is not None:
        fitted = study.in_sample or (
            "In the training data. " if ranking.split == study.groups.training else ""
        )
        if ranking.is_live:
            return (
                f"{fitted}Each row adds the next group of the ranking. Groups with equal probability share "
                "their totals."
            )
        guide = f"{fitted}Each row selects the groups with this probability or more."
    else:
        guide = (
            "Each row selects the scores at its threshold or "
            f"{'higher' if ranking.tally.high_is_best else 'lower'}."
        )
    scores = ranking.counted.statistics.distinct_scores
    if len(ranking.tally) < scores:
        guide += f" The table keeps {len(ranking.tally):,} of {scores:,} thresholds, and each row is exact."
    return guide


def _ends_at_everyone(ranking: Ranking) -> Cell:
    curve = ranking.curve
    ends = absolute(last(curve.depth) - 1)
    if curve.confusion is not None:
        ends = ends + absolute(last(curve.confusion.tpr) - 1)
    label = "Thresholds end at 100% depth" + (" and gain" if curve.confusion else "")
    return Cell(ranking.titled(label), when(ends < 1e-9, "OK", "Check"), TEXT)
