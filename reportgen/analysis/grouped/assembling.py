"""This module puts the parts of a grouped report together."""

import numpy as np

from reportgen.analysis.grouped.calculation import calculation, checks
from reportgen.analysis.grouped.drivers import drivers
from reportgen.analysis.grouped.findings import findings
from reportgen.analysis.grouped.results import GroupResults, top_groups
from reportgen.analysis.grouped.rules import rules_section, selection_in_sql
from reportgen.analysis.shared.contribution import Contribution
from reportgen.report.records import Records
from reportgen.workings.grouped.chain import GroupTable
from reportgen.workings.study import Study


def grouped_report(study: Study) -> Contribution:
    chain = study.groups
    assert isinstance(chain, GroupTable)
    results, by_column = GroupResults(study, chain), drivers(study, chain)
    condition = selection_in_sql(chain, results, int(results.groups.value))
    return Contribution(
        [
            calculation(study, chain, results),
            *by_column.sections,
            rules_section(study, chain, results),
        ],
        [
            _records(chain, results),
            Records("decision", study.lead.keys, {"condition": [condition]}),
            *by_column.records,
        ],
        list(findings(study, chain)),
        background=top_groups(study, chain),
        checks=list(checks(chain)),
        definitions=[
            ("Probability", "Positives / rows within a group. It is that group's score."),
            *by_column.definitions,
        ],
    )


def _records(chain: GroupTable, results: GroupResults) -> Records:
    source, places = chain.source, np.argsort(results.order)
    columns = (*chain.counts, chain.rows, chain.probability)
    figures = {
        **{column.key: column.value[chain.is_real] for column in columns if column.key},
        "rank": results.rank.value[places],
        "lift": results.lift.value[places],
        "selected": results.is_selected.value[places],
        "rule": source.rules,
        "condition": source.conditions,
    }
    # A group column may itself be called "rank" or "rows".
    names = [f"group_{name}" if name in figures else name for name in source.columns]
    return Records("groups", {}, {**dict(zip(names, zip(*source.keys, strict=True), strict=True)), **figures})
