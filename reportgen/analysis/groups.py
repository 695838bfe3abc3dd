"""The Groups and Ranking sheets, and what to say about small and unseen groups."""

from collections.abc import Iterator

from reportgen.analysis.shared.contribution import Contribution, LiveFinding
from reportgen.counting.grouping import POOLED, group_sizes
from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.formulas.formats import show_share
from reportgen.formulas.functions import total
from reportgen.formulas.text import counted, plain
from reportgen.report.blocks import WORKBOOK, Table
from reportgen.report.description import Finding, Section
from reportgen.report.records import Records
from reportgen.workings.groups import LIVE_GROUPS, GroupChain
from reportgen.workings.study import Study

SMALL_GROUP = 30
PAGE_ROWS = 100


def analyse(study: Study) -> Contribution:
    chain = study.groups
    if chain is None:
        return Contribution()
    counts = [column for columns in chain.typed.values() for column in columns.values()]
    groups = Table(
        (chain.number, *chain.labels, *counts, chain.rows, chain.probability, chain.rank, chain.position),
        {column: total(column) for column in (*counts, chain.rows)},
        media=WORKBOOK,  # the page has the same groups, ranked
    )
    rank, *in_order = map(chain.in_order, (chain.rank, *chain.labels, *counts, chain.rows))
    counted = Table(
        (chain.place, rank, *in_order, chain.ranked_probability, chain.number_at),
        most_page_rows=min(PAGE_ROWS, 1000 // len(in_order)),
    )
    editing = "Change a shaded count, and the ranking and everything after it follow."
    if not chain.is_live:
        editing = (
            f"Changed counts flow on, but with over {LIVE_GROUPS:,} groups the order is fixed: rerun to "
            "re-rank."
        )
    fitted = "its own rows" if chain.training is None else f"the '{plain(chain.training, 40)}' rows"
    return Contribution(
        [
            Section("Groups", "Groups", editing, (groups,)),
            Section(
                "Ranking",
                "Ranking of groups",
                f"Best first. A group's probability comes from {fitted}.",
                (counted,),
            ),
        ],
        [_records(chain, groups)],
        [*_small_groups(study, chain), *_unseen_groups(study, chain)],
        definitions=[("Probability", "Positives / rows within a group. It is that group's score.")],
    )


def _records(chain: GroupChain, table: Table) -> Records:
    figures = Records.of_table("groups", {}, table).columns
    # A group column may itself be called "rank" or "rows".
    names = [f"group_{name}" if name in figures else name for name in chain.source.columns]
    values = zip(*chain.source.keys, strict=True)
    return Records("groups", {}, {**dict(zip(names, values, strict=True)), **figures})


def _small_groups(study: Study, chain: GroupChain) -> Iterator[LiveFinding]:
    sizes = group_sizes(chain.source.by_split[chain.training])
    rows = "effective rows" if study.words.weighted else "rows"
    small = (sizes > 0) & (sizes < SMALL_GROUP)
    if chain.source.pooled:
        text = (
            f"{counted(chain.source.pooled, 'group')} of fewer than {study.settings.min_group:,} {rows} "
            f"went into one, shown as {POOLED}."
        )
        yield LiveFinding(Finding("small_groups", "note", text), None)
    if small.any():
        share = chain.rows.value[small].sum() / chain.rows.value.sum()
        text = (
            f"{small.sum():,} of {counted(len(sizes), 'group')} {'has' if small.sum() == 1 else 'have'} "
            f"fewer than {SMALL_GROUP} {rows} ({show_share(share)} of the data), too few for a steady "
            "probability. --min-group pools small groups."
        )
        yield LiveFinding(
            Finding("small_groups", "warning" if share >= 0.05 else "note", text), chain.same_counts
        )


def _unseen_groups(study: Study, chain: GroupChain) -> Iterator[LiveFinding]:
    if chain.training is None:
        return
    holdout = chain.source.by_split[study.lead.split]
    rows = (holdout[POSITIVES] + holdout[NEGATIVES])[chain.rows.value == 0]
    if rows.any():
        text = (
            f"{counted((rows > 0).sum(), 'group')} with {counted(rows.sum(), 'holdout row')} never "
            "appeared in training, and got the training base rate."
        )
        yield LiveFinding(Finding("unseen_groups", "note", text), chain.same_counts)
