"""The Checks sheet, and what the summary says of it."""

from collections.abc import Iterator, Sequence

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
TITLES = {"period": "Latest period", "split": "Holdout against training", "run": "Against the earlier report"}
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
    # The summary speaks of the first comparison over time that every ranking has.
    over = next((each.track.over for each in verdicts if each.track.over != "split"), None)
    shown = {each.track.ranking: each for each in verdicts if each.track.over == over}
    lead = shown.get(study.lead)
    in_order = sorted(verdicts, key=lambda each: each.track.ranking is not study.lead)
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

    def sentence(ranking: Ranking) -> Expr:
        return shown[ranking].sentence if ranking in shown else joined("")

    def qualifier(ranking: Ranking) -> Expr:
        failed = joined("")
        for each in verdicts:
            if each.track.ranking is ranking and each.latest and each.track.over == "period":
                failed = when(each.has_drifted, joined(each.opening, "."), failed)
        return failed

    sentences = []
    if lead is not None:
        has_warnings = any(each.finding.level == "warning" for each in lead.findings(is_shown=True))
        # The terminal prints the warnings by themselves.
        media = EVERYWHERE - {"terminal"} if has_warnings else EVERYWHERE
        text = study.chosen("Verdict of the checks", sentence)
        sentences.append(Sentence(text, "warning" if has_warnings else "body", media=media))
    return Contribution(
        [Section("Checks", "Checks", GUIDE, blocks)],
        [each for each in records if each.columns],
        [finding for each in verdicts for finding in each.findings(is_shown=each is lead)],
        sentences,
        qualifier=study.chosen("Why not to count on it", qualifier) if over == "period" else None,
        definitions=DEFINITIONS,
    )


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
        yield tables.status_grid(verdict, titled(f"Status by {track.over}, latest first"), folded)
        yield tables.figures_table(track, titled(f"Figures by {track.over}, as they were run"))
    if track.watched and not folded:
        yield tables.inputs_table(track, verdict.limits["input_shift"])
