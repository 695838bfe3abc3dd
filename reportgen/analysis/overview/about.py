"""This module builds the About sheet, which says where the numbers came from and what they mean."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from reportgen.analysis.overview.how_read import reading_of
from reportgen.analysis.shared.contribution import MOST_FINDINGS, Contribution, LiveFinding, finding_sentence
from reportgen.analysis.shared.input_findings import describe_all_left_out, describe_join
from reportgen.formulas.text import plain
from reportgen.limits import CLASSES as MOST_CLASSES
from reportgen.options.declaring import flag_of
from reportgen.options.settings import COLUMNS, COMPARING, DECISION, GROUPS, OPTIONS, TABLES, Settings
from reportgen.report.blocks import WORKBOOK, Facts, remark
from reportgen.report.description import Section
from reportgen.version import __version__
from reportgen.workings.study import Study

FIXED = (
    "Statistics",
    "Intervals, tests, AUC and the figures to expect next time are shown as they were run. Once you "
    "change an input that they depend on, a line under them says so.",
)
PRIVACY = (
    "This report holds counts and scores, and no identifiers. Even so, a threshold row or a small group can "
    "describe one person."
)


def about(
    study: Study, parts: Sequence[Contribution], findings: Sequence[LiveFinding], made: datetime
) -> Section:
    definitions = [each for part in parts for each in part.definitions]
    blocks = (
        *map(finding_sentence, findings[MOST_FINDINGS:]),
        Facts(tuple(_source(study, made)), title="Source"),
        Facts(tuple(_settings(study.settings)), title="Settings of this run"),
        Facts(tuple(definitions), title="Definitions"),
        Facts((FIXED,), media=WORKBOOK),
        remark(PRIVACY),
    )
    return Section(
        "About",
        "About this report",
        "This says where the numbers come from, and what they mean.",
        blocks,
        folded=True,
    )


def input_facts(study: Study) -> dict[str, Any]:
    origin = study.source.origin
    return {
        **{name: fact for name, fact in asdict(origin).items() if name not in ("scoring", "labelled")},
        "rows_left_out": origin.rows_read - origin.rows_used,
        "left_out": [
            {"reason": each.reason, "rows": each.rows, "first_rows": list(each.first_rows)}
            | ({"positives": each.labelled.positives} if each.labelled else {})
            for each in origin.left_out
        ],
        "models": [
            asdict(model) | {"direction": model.direction or "high", "rest": list(model.rest[:MOST_CLASSES])}
            for model in study.source.models
        ],
    }


def _source(study: Study, made: datetime) -> Iterator[tuple[str, str]]:
    origin = study.source.origin
    yield "Data", plain(origin.name) + (f", sheet {plain(origin.sheet)}" if origin.sheet else "")
    if origin.encoding:
        yield "Encoding", origin.encoding
    if origin.sha256:
        yield "SHA-256", origin.sha256
    if origin.join:
        yield "Outcomes", plain(origin.join.name)
        if origin.join.sha256:
            yield "Outcomes' SHA-256", origin.join.sha256
        yield "Matching", describe_join(origin.join)
    yield "Rows read", f"{origin.rows_read:,}"
    yield "Rows used", f"{origin.rows_used:,}"
    yield "Rows left out", describe_all_left_out(origin, study.words.positives) or "None"
    yield "Read as", reading_of(study)
    yield "Made", f"{made:%Y-%m-%d} by reportgen {__version__}"


def _settings(settings: Settings) -> Iterator[tuple[str, str]]:
    """Yield only what decides the numbers. Paths, queries and recipients stay on the sender's machine."""
    for name, option in OPTIONS.items():
        value = getattr(settings, name)
        is_source = name in ("contacts", "previous")  # a path, a frame or a report
        matters = option.group in (COLUMNS, GROUPS, TABLES, DECISION, COMPARING) and not is_source
        if (
            matters
            and value is not False
            and value not in (None, ())
            and (name != "period_unit" or settings.period)
            and (name != "positives" or not settings.rate)
        ):
            values = value if isinstance(value, tuple) else (value,)
            yield flag_of(name), ", ".join(map(_as_given, values))


def _as_given(value: object) -> str:
    if isinstance(value, tuple):
        return "=".join(map(_as_given, value))
    return f"{value:.15g}" if isinstance(value, float) else plain(str(value), 60)
