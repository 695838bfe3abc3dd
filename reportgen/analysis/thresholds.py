"""The threshold table: what is selected as the threshold walks down the ranking."""

from reportgen.analysis.part import Part, base_rate_remark
from reportgen.report.blocks import PAGE, Table
from reportgen.report.cells import Cell, Column
from reportgen.report.description import Section
from reportgen.report.formats import TEXT
from reportgen.report.functions import absolute, last, when
from reportgen.report.records import Records
from reportgen.workings.study import Study
from reportgen.workings.view import View

DEFINITIONS = (
    ("Threshold", "A row is selected when its score is at the threshold or better. Ties are never split."),
    ("Depth, support", "The share of all rows selected."),
)
CONFUSION_DEFINITIONS = (
    ("TP, FP, FN, TN", "Positives selected, negatives selected, positives missed, negatives left alone."),
    ("Gain, TPR", "The share of all positives captured: TP / (TP + FN)."),
    ("Cumulative lift", "TPR / support: the rate among the rows selected, as a multiple of the base rate."),
)


def analyse(study: Study) -> Part:
    tables = [_table(view) for view in study.every_view]
    pairs = list(zip(study.every_view, tables, strict=True))
    return Part(
        [
            Section(
                f"Thresholds {view.name}".strip(),
                view.titled("Thresholds"),
                _guide(study, view),
                (table, *base_rate_remark(view, PAGE)),
            )
            for view, table in pairs
        ],
        [
            Records.of_table("uplift" if study.is_uplift else "thresholds", view.keys, table)
            for view, table in pairs
        ],
        checks=[_ends_at_everyone(view) for view in study.every_view],
        definitions=DEFINITIONS + (CONFUSION_DEFINITIONS if study.has_responses else ()),
    )


def _table(view: View) -> Table:
    counts = view.curve.counts
    columns: list[Column] = [counts.step, counts.threshold, *counts.typed]
    if counts.last_rank is not None and counts.last_rank is not counts.step:
        columns.append(counts.last_rank)
    columns += [*view.curve.columns, view.stop.profits, view.rule]
    if view.merged is not None:
        columns.append(view.merged)
    return Table(
        tuple(columns),
        real_rows=counts.real_rows,
        sampled=True,
        folded=len(view.curve) > 21,
    )


def _guide(study: Study, view: View) -> str:
    if study.groups is not None:
        fitted = "In-sample. " if view.split == study.groups.training else ""
        if view.is_live:
            return (
                f"{fitted}Each row adds the next group on Ranking. Groups with equal probability share "
                "their totals."
            )
        guide = f"{fitted}Each row selects the groups with this probability or more."
    else:
        guide = (
            "Each row selects the scores at its threshold or "
            f"{'higher' if view.tally.high_is_best else 'lower'}."
        )
    scores = view.ranking.statistics.distinct_scores
    if len(view.tally) < scores:
        guide += f" The table keeps {len(view.tally):,} of {scores:,} thresholds, and each row is exact."
    return guide


def _ends_at_everyone(view: View) -> Cell:
    curve = view.curve
    ends = absolute(last(curve.depth) - 1)
    if curve.confusion is not None:
        ends = ends + absolute(last(curve.confusion.tpr) - 1)
    label = "Thresholds end at 100% depth" + (" and gain" if curve.confusion else "")
    return Cell(view.titled(label), when(ends < 1e-9, "OK", "Check"), TEXT)
