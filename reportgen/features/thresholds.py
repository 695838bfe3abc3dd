"""Builds the threshold table, which shows what each threshold selects."""

from collections.abc import Iterator

from reportgen.core.ranking import Ranking
from reportgen.core.study import Study
from reportgen.features.columns import base_rate_remark
from reportgen.features.contribution import Contribution
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import UNDEFINED, Constant, Typed
from reportgen.formulas.formats import TEXT
from reportgen.formulas.functions import absolute, largest, when
from reportgen.report.blocks import DOCUMENTS, PAGE, Records, RowMark, Table
from reportgen.report.description import Check, Section

DEFINITIONS = (
    ("Threshold", "A row is selected when its score is at the threshold or better."),
    ("Support", "The share of all rows that are selected."),
)


def analyse(study: Study) -> Contribution:
    tables = {ranking: _table(study, ranking) for ranking in study.every_ranking}
    sections = [
        Section(
            f"Thresholds {ranking.name}".strip(),
            ranking.titled("Thresholds"),
            _guide(study, ranking),
            (tables[ranking], *base_rate_remark(ranking, PAGE)),
            family=("Thresholds", ranking.name),
            supporting=True,
        )
        for ranking in sorted(tables, key=lambda each: each is not study.lead)
    ]
    return Contribution(
        sections,
        [
            Records.of_table(ranking.curve.outcome.table_name, ranking.keys, table)
            for ranking, table in tables.items()
        ],
        checks=[check for ranking in study.every_ranking for check in _ends_at_everyone(ranking)],
        definitions=DEFINITIONS + study.lead.curve.outcome.definitions,
    )


def decision_columns(ranking: Ranking) -> list[Column]:
    """Return the columns that the cutoff is found with."""
    return [*ranking.audience.columns, *ranking.cutoff.columns]


def _table(study: Study, ranking: Ranking) -> Table:
    curve, counts, action = ranking.curve, ranking.curve.counts, ranking.objective.action
    readouts = action.readouts(curve.selection, curve.outcome)
    own = [
        Column(each.label, each.figure, each.format, each.key)
        for each in readouts
        if each.key in action.columns
    ]
    columns: list[Column] = [counts.step, counts.threshold]
    if ranking.groups is not None:
        from reportgen.features.groups.calculation import groups_added

        columns.append(
            Column(
                "Group added",
                Typed(groups_added(ranking.groups, counts.threshold.value)),
                TEXT,
                "group_added",
            )
        )
    columns += [*counts.typed, *curve.columns, *own]
    if ranking.is_judged:
        columns += decision_columns(ranking)
    if ranking.trial is not ranking.cutoff:
        columns += ranking.trial.columns
    columns += [
        *([ranking.rule] if ranking.groups is None else []),
        *([] if curve.merged is None else [curve.merged]),
    ]
    return Table(
        tuple(dict.fromkeys(columns)),
        real_rows=counts.real_rows,
        sampled=True,
        answers=(
            curve.depth,
            *(own or [curve.outcome.captured]),
            *([ranking.cutoff.profits] if ranking.is_judged else []),
        ),
        marks=tuple(_marks(ranking)),
        names="step_{}" + ranking.suffix,
        media=PAGE if ranking.is_live else DOCUMENTS,  # in the workbook, Groups has it
    )


def _marks(ranking: Ranking) -> Iterator[RowMark]:
    if ranking.is_judged:
        position = ranking.cutoff.placement.own_position
        step = when(position.contacts > 0, position.step, UNDEFINED)
        yield RowMark("Cutoff", when(position.splits_a_step, UNDEFINED, step))
        yield RowMark("Cutoff, in part", when(position.splits_a_step, step, UNDEFINED))
    if ranking.curve.confusion is not None:
        yield RowMark("KS", Constant(ranking.ks_peak.step))


def _guide(study: Study, ranking: Ranking) -> str:
    if study.groups is not None:
        fitted = "These are the training rows. " if ranking.split and not ranking.is_judged else ""
        guide = f"{fitted}Each row selects the groups with this {study.groups.measure.score_name} or more."
    else:
        guide = (
            "Each row selects the scores at its threshold or "
            f"{'higher' if ranking.tally.high_is_best else 'lower'}."
        )
    scores = ranking.counted.statistics.distinct_scores
    if len(ranking.tally) < scores:
        guide += (
            f" The table lists {len(ranking.tally):,} of the {scores:,} thresholds, and each row is exact."
        )
    return guide


def _ends_at_everyone(ranking: Ranking) -> Iterator[Check]:
    curve = ranking.curve
    yield Check(ranking.titled("Support ends at 100%"), absolute(largest(curve.depth) - 1) < 1e-9)
    if curve.confusion is not None:
        yield Check(ranking.titled("TPR ends at 100%"), absolute(largest(curve.confusion.tpr) - 1) < 1e-9)
