"""The Checks sheet, and what the summary says of it."""

from collections.abc import Callable, Iterator, Sequence

from reportgen.analysis.checks import tables
from reportgen.analysis.checks.status import live_limits
from reportgen.analysis.checks.tracks import Track
from reportgen.analysis.checks.verdict import Verdict
from reportgen.analysis.shared.contribution import Contribution
from reportgen.formulas.expression import Expr
from reportgen.formulas.functions import is_about, when
from reportgen.formulas.text import joined
from reportgen.options.checks import CHECKS
from reportgen.report.blocks import EVERYWHERE, Block, Figures, Sentence, remark
from reportgen.report.description import Section
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study

GUIDE = "A check leaves green only when the change is more than chance explains, and reaches its limit."
TITLES = {"period": "Latest period", "split": "Against training", "run": "Against the earlier report"}
STOP_MOVED = "The stop has moved. The top of the ranking is still checked where the stop was run."
DEFINITIONS = (
    (
        "PSI, CSI",
        "How far the scores, or an input, have shifted: the sum of (new share − reference share) × "
        "ln(new / reference) over bands frozen on the reference.",
    ),
    (
        "TPR at a fixed FPR",
        "The share of positives selected when as large a share of negatives is selected as at "
        "this run's stop.",
    ),
)


def checks(study: Study, tracks: Sequence[Track]) -> Contribution:
    used = {check for track in tracks for check in track.evidence}
    limits = live_limits(study.settings, (check for check in CHECKS if check in used))
    verdicts = [Verdict(track, limits) for track in tracks]
    over_time = {ranking: _worst_first(verdicts, ranking) for ranking in study.rankings}
    lead = next(iter(over_time[study.lead]), None)
    in_order = sorted(verdicts, key=lambda each: (each.track.ranking is not study.lead, -each.priority.value))
    cells = tuple(cell for each in limits.values() for cell in each.cells)
    blocks = (
        *(block for each in in_order for block in _blocks(study, each)),
        Figures(cells, title="Limits"),
        *(
            tables.bands_table(each.track)
            for each in in_order
            if each.track.watched and each.latest and each.track.ranking is study.lead
        ),
    )
    records = [
        tables.check_records(own)
        for ranking in study.rankings
        if (own := [each for each in verdicts if each.track.ranking is ranking])
    ]
    records += [tables.input_records([track for track in tracks if track.ranking is study.lead])]

    def of_the_worst(label: str, words: Callable[[Verdict], Expr]) -> Expr:
        def of(ranking: Ranking) -> Expr:
            match over_time[ranking]:
                case [only]:
                    return words(only)
                case [first, second]:
                    return when(first.priority >= second.priority, words(first), words(second))
            return joined("")

        return study.chosen(label, of)

    findings = [
        finding
        for own in over_time.values()
        for place, each in enumerate(own)
        for finding in each.findings(is_shown=each is lead, after=own[:place])
    ]
    findings += [
        finding
        for each in verdicts
        if each.track.over == "split"
        for finding in each.findings(is_shown=False)
    ]
    sentences = []
    if any(over_time.values()):
        has_warnings = lead is not None and bool(lead.raised)
        # The terminal prints the warnings by themselves.
        media = EVERYWHERE - {"terminal"} if has_warnings else EVERYWHERE
        text = of_the_worst("Verdict of the checks", lambda each: each.under_the_headline)
        sentences.append(Sentence(text, "warning" if has_warnings else "body", media=media))
    return Contribution(
        [Section("Checks", "Checks", GUIDE, blocks)],
        [each for each in records if each.columns],
        findings,
        sentences,
        qualifier=of_the_worst("Why not to count on it", _qualifier) if any(over_time.values()) else None,
        definitions=DEFINITIONS,
    )


def _worst_first(verdicts: Sequence[Verdict], ranking: Ranking) -> list[Verdict]:
    """Over periods and against the earlier report. The summary speaks of the worse."""
    own = (each for each in verdicts if each.track.ranking is ranking and each.track.over != "split")
    return sorted(own, key=lambda each: -each.priority.value)


def _qualifier(verdict: Verdict) -> Expr:
    return when(verdict.has_drifted, joined(verdict.opening, "."), "") if verdict.latest else joined("")


def _blocks(study: Study, verdict: Verdict) -> Iterator[Block]:
    track, ranking = verdict.track, verdict.track.ranking
    folded = ranking is not study.lead

    def titled(title: str) -> str:
        return f"{title}: {ranking.model_name}" if len(study.rankings) > 1 else title

    yield Sentence(verdict.sentence, title=titled(TITLES[track.over]))
    if not verdict.latest:
        return
    if (earlier := verdict.earlier_faults) is not None:
        yield Sentence(earlier)
    yield tables.latest_table(verdict, titled("Each check") if folded else "", folded)
    if "stop_decay" in track.evidence and track.over != "run":
        yield remark(when(is_about(ranking.stop.depth, ranking.stop.depth.value), "", STOP_MOVED))
    if len(track.parts) > 2:
        order = ", latest first" if track.over == "period" else ""
        yield tables.status_grid(verdict, titled(f"Status by {track.over}{order}"), folded)
        yield tables.figures_table(track, titled(f"Figures by {track.over}, as they were run"))
    if track.watched and not folded:
        yield tables.inputs_table(track, verdict.limits["input_shift"])
