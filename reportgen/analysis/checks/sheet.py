"""This module lays out the Checks sheet, and says what the summary tells of it."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from reportgen.analysis.checks import tables
from reportgen.analysis.checks.status import limit_cells
from reportgen.analysis.checks.tracks import Track
from reportgen.analysis.checks.verdict import Verdict
from reportgen.analysis.shared.contribution import Contribution, LiveFinding
from reportgen.formulas.cells import Cell
from reportgen.formulas.expression import TRUE, Constant, Expr
from reportgen.formulas.functions import statistic
from reportgen.options.checks import limits_in_use
from reportgen.report.blocks import EVERYWHERE, Block, Figures, Sentence, remark
from reportgen.report.description import Section
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study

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
            tables.bands_table(each)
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
    yield tables.latest_table(verdict, limits, titled("Each check") if folded else "", folded)
    if len(track.parts) > 2:
        order = ", latest first" if track.over == "period" else ""
        yield tables.status_grid(verdict, titled(f"Status by {track.over}{order}"), folded)
        yield tables.figures_table(track, titled(f"Figures by {track.over}{order}"))
    if track.watched and not folded:
        yield tables.inputs_table(verdict)
