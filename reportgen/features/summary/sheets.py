"""Lays out the first sheet, Summary, and the last one to read, About."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

import numpy as np

from reportgen.core.counting import TallyAndStatistics
from reportgen.core.inputs import capital
from reportgen.core.ranking import gini_of
from reportgen.core.statistics import auc_interval
from reportgen.core.study import Study
from reportgen.core.thresholds import Totals
from reportgen.features.contribution import MOST_FINDINGS, Contribution, LiveFinding, finding_sentence
from reportgen.features.summary.findings import describe_all_left_out, describe_join
from reportgen.formulas.cells import Cell
from reportgen.formulas.expression import Constant
from reportgen.formulas.text import and_list, counted, plain
from reportgen.limits import CLASSES as MOST_CLASSES
from reportgen.options.parsing import flag_of
from reportgen.options.settings import COLUMNS, COMPARING, DECISION, GROUPS, OPTIONS, TABLES, Settings
from reportgen.report.blocks import (
    DOCUMENTS,
    EVERYWHERE,
    WORKBOOK,
    Block,
    Charts,
    Contents,
    Facts,
    Records,
    Sentence,
    remark,
)
from reportgen.report.description import Section
from reportgen.version import __version__

# How the data was read: the positive class, the direction and the arms


def reading_of(study: Study) -> str:
    model, settings = study.lead.model, study.settings
    sentences = []
    if settings.class_scores:
        sentences.append(
            f"Each class of {_named(model.label_column)} is ranked against the rest by its own score."
        )
    elif study.has_classes:
        sentences.append("Each label is ranked by its own score.")
    elif (join := study.source.origin.join) and join.unlisted_are_negative:
        sentences.append(
            f"{capital(study.words.positives)} are the {study.words.rows} listed in {plain(join.name, 80)}."
        )
    elif settings.rate:
        sentences.append(
            f"{capital(study.words.positives)} are {_named(settings.rate)} times {_named(settings.total)}."
        )
    elif model.label_column is not None and model.positive_class is not None:
        sentences.append(
            f"{capital(study.words.positives)} have {_named(model.positive_class)} under "
            f"{_named(model.label_column)}."
        )
        if model.rest:
            sentences.append(f"{and_list([_named(label) for label in model.rest])} all count as negative.")
    elif settings.positives:
        sentences.append(f"{capital(study.words.positives)} are counted in {_named(settings.positives)}.")
    if study.groups is not None:
        sentences.append(f"Groups with the highest {study.groups.measure.score_name} come first.")
    elif model.grades:
        sentences.append(
            f"The grades run from {_named(model.grades[0])}, first, to {_named(model.grades[-1])}."
        )
    elif study.has_ranking:
        low = [
            _named(ranking.model.score_column) for ranking in study.rankings if not ranking.tally.high_is_best
        ]
        if len(study.rankings) == 1:
            sentences.append(f"{'Low' if low else 'High'} {_named(model.score_column)} comes first.")
        else:
            everywhere = len(low) == len(study.rankings)
            exceptions = f", except in {', '.join(low)}" if low and not everywhere else ""
            sentences.append(f"{'Low' if everywhere else 'High'} scores come first{exceptions}.")
    roles = study.source.roles
    if roles.treated is not None:
        sentences.append(f"Treated is {_named(roles.treated)}, and control is {_named(roles.control)}.")
    return " ".join(sentences)


def _named(users_text: str | None) -> str:
    return f"“{plain(users_text or '', 40)}”"


# The public `summary` table


def ranking_figures(counted: TallyAndStatistics, totals: Totals) -> dict[str, float]:
    """Return the columns that `summary`, `segments` and `periods` share."""
    statistics = counted.statistics
    auc = np.array([statistics.auc, *auc_interval(statistics.auc, statistics.auc_variance)])
    figures = {
        "rows": totals.rows.value,
        "positives": totals.positives.value,
        "base_rate": totals.base_rate.value,
    }
    for name, values in (("auc", auc), ("gini", gini_of(Constant(auc)).value)):
        figures |= dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))
    return figures | {"ks": statistics.ks, "average_precision": statistics.average_precision}


def summary_records(study: Study) -> Iterator[Records]:
    for ranking in study.every_ranking:
        totals = ranking.curve.totals
        figures = ranking_figures(ranking.counted, totals)
        if not study.settings.is_labelled:
            figures |= {"positives": np.nan, "base_rate": np.nan}
        if totals.amount is not None:
            figures["amount"] = totals.amount.value
        if totals.correction is not None and totals.correction.applies.value:
            figures["positives_counted"] = totals.correction.positives_counted.value
        yield Records("summary", ranking.keys, figures)


# The Summary sheet

MOST_LEADING_SENTENCES = 3  # on the first screen, besides the answer and its rule


@dataclass(frozen=True)
class FirstScreen:
    """This is what the report says first, before any analysis adds to it."""

    title: str
    headline: Cell
    subject: str
    terms: Sequence[Block]  # the rule, and for outputs without input cells the prices and limits
    tiles: Sequence[Block]
    inputs: Sequence[Block]  # with the figures that stand beside them
    caveat: str


def _concerns(each: LiveFinding, study: Study) -> bool:
    """Return whether a finding matters here. A note on a ranking that is not used would only distract."""
    return each.finding.level == "warning" or each.about in (None, study.lead)


def summary(
    study: Study, front: FirstScreen, parts: Sequence[Contribution], findings: Sequence[LiveFinding]
) -> Section:
    shown = [each for each in findings[:MOST_FINDINGS] if each.on_summary and _concerns(each, study)]
    urgent = [each for each in shown if each.finding.level == "warning" or each.is_verdict]
    sentences = [*(sentence for part in parts for sentence in part.sentences), *map(finding_sentence, urgent)]
    sentences.sort(key=lambda each: (not each.text.value, each.tone != "warning"))
    charts = tuple(chart for part in parts for chart in part.charts)
    more = len(findings) - MOST_FINDINGS
    blocks: list[Block] = [
        Sentence(front.headline, "headline", media=EVERYWHERE),
        *front.terms,
        *sentences[:MOST_LEADING_SENTENCES],
        *front.tiles,
        *front.inputs,
        Charts(charts, media=DOCUMENTS | {"email"}),
        *sentences[MOST_LEADING_SENTENCES:],
        *(block for part in parts for block in part.background),
        *(finding_sentence(each) for each in shown if each not in urgent),
        *(tiles for part in parts for tiles in part.tiles),
        *([remark(f"About lists {counted(more, 'more finding')}.")] if more > 0 else []),
        remark(front.caveat, EVERYWHERE),
        Contents(title="Contents", media=WORKBOOK),
    ]
    origin = study.source.origin
    guide = f"{counted(origin.rows_used, 'row')} from {plain(origin.name, 80)}. {reading_of(study)}"
    return Section("Summary", plain(study.settings.title or front.title), guide, tuple(blocks))


# The About sheet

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
