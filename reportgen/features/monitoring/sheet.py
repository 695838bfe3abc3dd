"""Lays out the Checks sheet, and gathers everything that monitoring adds to a report."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.core.inputs import capital
from reportgen.core.ranking import Ranking
from reportgen.core.study import Study
from reportgen.features.columns import labels
from reportgen.features.contribution import Contribution, LiveFinding
from reportgen.features.monitoring import periods, previous
from reportgen.features.monitoring import tracks as splits
from reportgen.features.monitoring.evidence import Watched, shift
from reportgen.features.monitoring.tracks import Track
from reportgen.features.monitoring.verdict import (
    STATUSES,
    WORDING,
    CheckResult,
    Verdict,
    levels_of,
    limit_cells,
    real_change,
)
from reportgen.formulas.cells import Cell, Column
from reportgen.formulas.expression import TRUE, Constant, Expr, Stack, Typed
from reportgen.formulas.formats import (
    NOT_AVAILABLE,
    ONE_DECIMAL,
    PERCENT,
    STATISTIC,
    TEXT,
    for_counts,
    show_count,
    show_share,
)
from reportgen.formulas.functions import is_number, statistic, when
from reportgen.formulas.text import plain
from reportgen.options.parsing import CHECKS, Limits, limits_in_use
from reportgen.report.blocks import EVERYWHERE, Block, Figures, Records, Sentence, Table, remark
from reportgen.report.description import Section

# The tables of the checks

HEADINGS = {"period": "Period", "split": "Split", "run": "Run"}


def _status(title: str, words: Expr) -> Column:
    return Column(title, words, TEXT, shading="status")


def _parts(track: Track) -> Column:
    names = [f"{name} (reference)" if part == track.base else name for part, name in enumerate(track.parts)]
    return labels(HEADINGS[track.over], names[::-1])


def latest_table(
    verdict: Verdict, limits: Mapping[str, tuple[Cell, Cell]], title: str, folded: bool
) -> Table:
    """Make a row for each check. Its status follows the limits that a reader types."""
    latest, track = verdict.latest, verdict.track

    def limit(label: str, level: int) -> Column:
        cells = [(limits[each.check][level], CHECKS[each.check][level]) for each in latest]
        in_use = [when(is_number(cell), cell, default) for cell, default in cells]
        return Column(label, Stack(in_use), STATISTIC, on_page=False)

    changes = np.array([real_change(track.evidence[each.check])[each.part] for each in latest])
    change = Column("Change, if not chance", Typed(changes), STATISTIC, on_page=False)
    amber, red = limit("Amber from", 0), limit("Red from", 1)
    by_size = when(change >= red, "Red", when(change >= amber, "Amber", "Green"))
    status = _status("Status", when(is_number(change), by_size, "Green"))
    parts = labels(HEADINGS[track.over], [track.parts[each.part] for each in latest])
    results = [plain(_result(each, verdict.limits[each.check])) for each in latest]
    columns = (
        labels("Check", [WORDING[each.check].title for each in latest]),
        status,
        *([parts] if track.over == "period" or len(track.parts) > 2 else []),
        Column("What it found", Constant(np.array(results, dtype=object)), TEXT),
        change,
        amber,
        red,
    )
    return Table(columns, title=title, folded=folded, answers=(status,))


def _result(found: CheckResult, limits: Limits) -> str:
    words, track = WORDING[found.check], found.track
    # A share is written as the warnings write it, so that a reader finds their figures here.
    show = show_share if words.format.percent else words.format.show
    result = f"{words.figure_of(track)}: {show(found.value)}"
    if found.check == "miscalibrated":
        predicted, actual = show_count(found.reference), show_count(found.value)
        result = f"{predicted} {found.words.positives} predicted, {actual} found"
        result += found.bins_off and f", but off in {found.bins_off}"
    elif found.check not in ("score_shift", "input_shift") and np.isfinite(found.reference):
        result += f", against {show(found.reference)} in {found.then}"
    if found.check == "stop_decay":
        result += f", with {show_share(track.fpr)} of the others picked"
    may_be_chance = found.change >= limits.amber and not track.evidence[found.check].beyond_noise[found.part]
    return result + (". This may be chance." if may_be_chance else "")


def status_grid(verdict: Verdict, title: str, folded: bool) -> Table:
    columns = [_parts(verdict.track)]
    for check, evidence in verdict.track.evidence.items():
        words = [
            capital(STATUSES[level]) if np.isfinite(change) else NOT_AVAILABLE
            for level, change in zip(verdict.levels[check], evidence.change, strict=True)
        ]
        columns.append(_status(WORDING[check].title, Typed(words[::-1])))
    return Table(tuple(columns), title=title, folded=folded)


def figures_table(track: Track, title: str) -> Table:
    columns = [_parts(track)]
    for check, evidence in track.evidence.items():
        words, values = WORDING[check], evidence.value[::-1]
        format = for_counts(values) if check == "miscalibrated" else words.format
        columns.append(Column(words.figure_of(track), Typed(values), format))
        if check == "miscalibrated":
            label = f"Predicted {track.ranking.words.positives}"
            columns.append(Column(label, Typed(evidence.reference[::-1]), ONE_DECIMAL))
    return Table(tuple(columns), title=title, folded=True)


def inputs_table(verdict: Verdict) -> Table:
    track, limits = verdict.track, verdict.limits["input_shift"]
    part, watched = _latest_inputs(verdict)
    statuses = [capital(STATUSES[levels_of(shift(each.stability), limits)[part]]) for each in watched]
    moved = [(each, each.moved_most(part)) for each in watched]
    columns = (
        labels("Input", [each.column for each in watched]),
        _status("Status", Typed(statuses)),
        Column("Shift (CSI)", Typed(np.array([each.stability.index[part] for each in watched])), STATISTIC),
        labels("Values that moved most", [each.bands[band] for each, band in moved]),
        *_shares(track, part, moved),
    )
    return Table(columns, title=f"Which input moved, by {track.over}")


def bands_table(verdict: Verdict) -> Table:
    track, (part, watched) = verdict.track, _latest_inputs(verdict)
    bands = [(each, band) for each in watched for band in range(len(each.bands))]
    columns = (
        labels("Input", [each.column for each, _ in bands]),
        labels("Values", [each.bands[band] for each, band in bands]),
        *_shares(track, part, bands),
    )
    return Table(columns, title=f"Each input in detail, by {track.over}", most_page_rows=400, folded=True)


def _latest_inputs(verdict: Verdict) -> tuple[int, list[Watched]]:
    """Return the part that decides the check, and its inputs from the most shifted down."""
    track = verdict.track
    part = next((each.part for each in verdict.latest if each.check == "input_shift"), track.base)
    return part, sorted(track.watched, key=lambda each: -each.stability.index[part])


def _shares(track: Track, part: int, bands: Sequence[tuple[Watched, int]]) -> Iterator[Column]:
    for row in (track.base, part):
        shares = np.array([each.shares[row, band] for each, band in bands])
        yield Column(f"Share in {track.name_of(row)}", Typed(shares), PERCENT)


def check_records(verdicts: Sequence[Verdict]) -> Records:
    """Make the public table of one ranking's checks."""
    rows = [
        {
            "check": check,
            "period": verdict.track.parts[part],
            "value": float(evidence.value[part]),
            "reference": float(evidence.reference[part]),
            "status": STATUSES[verdict.levels[check][part]],
            "change": float(evidence.change[part]),
            "over": verdict.track.over,
        }
        for verdict in verdicts
        for check, evidence in verdict.track.evidence.items()
        for part in np.flatnonzero(np.isfinite(evidence.change)).tolist()
    ]
    keys = {key: value for key, value in verdicts[0].track.ranking.keys.items() if key != "split"}
    return _records("checks", keys, rows)


def input_records(tracks: Sequence[Track]) -> Records:
    rows = [
        {
            "column": each.column,
            "period": track.parts[part],
            "csi": float(each.stability.index[part]),
            "csi_noise": float(each.stability.noise[part]),
            "band": each.bands[band := each.moved_most(part)],
            "share": float(each.shares[part, band]),
            "reference_share": float(each.shares[track.base, band]),
            "over": track.over,
        }
        for track in tracks
        for each in track.watched
        for part in np.flatnonzero(each.stability.rows > 0).tolist()
        if part != track.base
    ]
    return _records("inputs", {}, rows)


def _records(table: str, keys: dict[str, str], rows: Sequence[dict[str, Any]]) -> Records:
    return Records(table, keys, {name: [row[name] for row in rows] for name in (rows[0] if rows else ())})


# The Checks sheet, and what Summary says about it

GUIDE = "A check turns amber when a change is both too large to be chance and larger than its limit."
TITLES = {
    "period": "The latest period",
    "split": "Compared with the training rows",
    "run": "Compared with the earlier report",
}
AS_RUN = (
    "A limit that you type changes the status beside each check. Everything else about the checks stays as "
    "it was run, also when the cutoff moves."
)
DEFINITIONS = (
    (
        "PSI, CSI",
        "These measure how far the scores (PSI) or an input (CSI) have shifted, and 0 means not at all. The "
        "rows are sorted into bands, and each band adds (new share − old share) × ln(new share / old share).",
    ),
    (
        "Top of the ranking",
        "This check goes down each ranking until it has taken in the same share of the negatives (FPR) as "
        "the cutoff does. It then compares the shares of the positives that are reached (TPR).",
    ),
)


def checks(study: Study, tracks: Sequence[Track]) -> Contribution:
    limits = limits_in_use(study.settings.amber, study.settings.red)
    used = {check for track in tracks for check in track.evidence}
    cells = {check: limit_cells(check, each) for check, each in limits.items() if check in used}
    verdicts = [Verdict(track, limits) for track in tracks]
    in_order = sorted(
        verdicts, key=lambda each: (each.track.ranking is study.lead, each.severity), reverse=True
    )
    # A ranking may be checked both over periods and against an earlier report. The worse comes first.
    over_time = {
        ranking: [each for each in in_order if each.track.ranking is ranking and each.track.over != "split"]
        for ranking in study.rankings
    }
    lead = next(iter(over_time[study.lead]), None)
    blocks = (
        *(block for each in in_order for block in _blocks(study, each, cells)),
        Figures(tuple(cell for pair in cells.values() for cell in pair), title="Limits"),
        remark(AS_RUN),
        *(
            bands_table(each)
            for each in in_order
            if each.track.watched and each.latest and each.track.ranking is study.lead
        ),
    )
    records = [
        check_records(own)
        for ranking in study.rankings
        if (own := [each for each in verdicts if each.track.ranking is ranking])
    ]
    records += [input_records([track for track in tracks if track.ranking is study.lead])]

    def of_the_worst(label: str, words: Callable[[Verdict], str], same: Expr = TRUE) -> Expr:
        texts = {ranking: words(own[0]) if own else "" for ranking, own in over_time.items()}
        if len(set(texts.values())) == 1:
            return statistic(texts[study.lead], same)
        return study.chosen(label, lambda ranking: statistic(texts[ranking], same))

    sentences, qualifier = [], None
    if any(over_time.values()):
        has_warnings = lead is not None and bool(lead.raised)
        # The terminal prints the warnings by themselves.
        media = EVERYWHERE - {"terminal"} if has_warnings else EVERYWHERE
        text = of_the_worst(
            "Verdict of the checks", lambda each: each.under_the_headline, study.lead.same_data
        )
        sentences.append(Sentence(text, "warning" if has_warnings else "body", media=media))
    if any(each.has_drifted for each in verdicts):
        qualifier = of_the_worst(
            "Warning for the headline", lambda each: f"{each.opening}." if each.has_drifted else ""
        )
    return Contribution(
        [Section("Checks", "Checks", GUIDE, blocks)],
        [each for each in records if each.columns],
        list(_findings(verdicts, over_time, lead)),
        sentences,
        qualifier=qualifier,
        definitions=DEFINITIONS,
    )


def _findings(
    verdicts: Sequence[Verdict], over_time: Mapping[Ranking, Sequence[Verdict]], shown: Verdict | None
) -> Iterator[LiveFinding]:
    for own in over_time.values():
        for place, each in enumerate(own):
            yield from each.findings(is_shown=each is shown, after=own[:place])
    for each in verdicts:
        if each.track.over == "split":
            yield from each.findings(is_shown=False)


def _blocks(study: Study, verdict: Verdict, limits: Mapping[str, tuple[Cell, Cell]]) -> Iterator[Block]:
    track, ranking = verdict.track, verdict.track.ranking
    folded = ranking is not study.lead

    def titled(title: str) -> str:
        return f"{title}: {ranking.model_name}" if len(study.rankings) > 1 else title

    yield Sentence(statistic(verdict.sentence, ranking.same_data), title=titled(TITLES[track.over]))
    if not verdict.latest:
        return
    if verdict.earlier_faults:
        yield Sentence(Constant(verdict.earlier_faults))
    yield latest_table(verdict, limits, titled("Each check") if folded else "", folded)
    if len(track.parts) > 2:
        order = ", latest first" if track.over == "period" else ""
        yield status_grid(verdict, titled(f"Status by {track.over}{order}"), folded)
        yield figures_table(track, titled(f"Figures by {track.over}{order}"))
    if track.watched and not folded:
        yield inputs_table(verdict)


# Running every check


def analyse(study: Study) -> Contribution:
    settings = study.settings
    followed = [
        *([periods.analyse(study)] if settings.period else []),
        *([previous.analyse(study)] if settings.previous else []),
    ]
    tracks = [track for _, tracks in followed for track in tracks] + (
        splits.tracks(study) if settings.split else []
    )
    sheet = checks(study, tracks)
    parts = [sheet, *(part for part, _ in followed)]
    return replace(
        sheet,
        sections=[each for part in parts for each in part.sections],
        records=[each for part in parts for each in part.records],
        findings=[each for part in parts for each in part.findings],
        sentences=[each for part in parts for each in part.sentences],
    )
