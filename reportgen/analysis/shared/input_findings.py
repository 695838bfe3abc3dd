"""This module raises the findings about reading the data, such as rows that were left out."""

from collections.abc import Iterator

from reportgen.analysis.shared.contribution import LiveFinding
from reportgen.counting.significance import z_critical
from reportgen.formulas.formats import show_share
from reportgen.formulas.text import and_list, counted, plain
from reportgen.report.description import Finding
from reportgen.sample import Join, Labelled, LeftOut, Origin

MANY_LEFT_OUT = 0.05
POOR_MATCH = 0.1  # of the outcomes, left without a row
# Rows left out differ clearly when chance is no explanation, and they move the overall rate by this share.
_ALPHA, _MATTERS = 0.001, 0.02
_MERGES_SHOWN = 3


def input_findings(origin: Origin, positives: str) -> Iterator[LiveFinding]:
    """Yield the findings about the input. `positives` is the report's word for the positives."""
    findings = [
        *_left_out(origin, positives),
        *_rates_differ(origin),
        *_merged(origin),
        *_poor_match(origin.join),
    ]
    return (LiveFinding(finding, None) for finding in findings)


def describe_all_left_out(origin: Origin, positives: str) -> str:
    lost = _labelled_left_out(origin)
    sentences = [describe_left_out(each) for each in origin.left_out]
    if lost.cases and origin.labelled:
        every = lost.positives + origin.labelled.positives
        sentences.append(f"The rows left out hold {lost.positives:,} of the {every:,} {positives}.")
    return " ".join(sentences)


def describe_join(join: Join) -> str:
    meaning = "count as negative" if join.unlisted_are_negative else "have no outcome"
    return (
        f"{counted(join.matched, 'row')} matched. Only in the data: {join.only_in_data:,}, which {meaning}. "
        f"Only in the outcomes: {join.only_in_outcomes:,}, which are not used."
    )


def describe_left_out(left_out: LeftOut) -> str:
    rows = [f"{row:,}" for row in left_out.first_rows]
    where = ""
    if rows:
        first = "first at " if left_out.rows > len(rows) else ""
        where = f" ({first}{'row' if len(rows) == 1 else 'rows'} {', '.join(rows)})"
    return f"{counted(left_out.rows, 'row')} left out: {plain(left_out.reason, 300)}{where}."


def _labelled_left_out(origin: Origin) -> Labelled:
    known = [each.labelled for each in origin.left_out if each.labelled]
    return Labelled(sum(each.cases for each in known), sum(each.positives for each in known))


def _left_out(origin: Origin, positives: str) -> Iterator[Finding]:
    if origin.left_out:
        many = sum(each.rows for each in origin.left_out if each.is_data) >= MANY_LEFT_OUT * origin.rows_read
        is_serious = many or any(_rates_differ(origin))
        yield Finding(
            "rows_left_out", "warning" if is_serious else "note", describe_all_left_out(origin, positives)
        )


def _rates_differ(origin: Origin) -> Iterator[Finding]:
    lost, used = _labelled_left_out(origin), origin.labelled
    if not lost.cases or not used or not used.cases:
        return
    theirs, ours = lost.positives / lost.cases, used.positives / used.cases
    pooled = (lost.positives + used.positives) / (lost.cases + used.cases)
    noise = (pooled * (1 - pooled) * (1 / lost.cases + 1 / used.cases)) ** 0.5
    # Half a case is the usual allowance for counts this small.
    is_real = abs(theirs - ours) - 0.5 / lost.cases > z_critical(_ALPHA) * noise
    if is_real and abs(pooled - ours) > _MATTERS * pooled:
        text = (
            f"The rows left out are not like the rest: their positive rate is {show_share(theirs)}, against "
            f"{show_share(ours)}. The figures here hold only for rows like those used."
        )
        yield Finding("left_out_differ", "warning", text)


def _merged(origin: Origin) -> Iterator[Finding]:
    merges = [
        f"{and_list([f'“{plain(text, 40)}”' for text in each.spellings[:5]])} in “{plain(each.column, 40)}”"
        for each in origin.merged[:_MERGES_SHOWN]
    ]
    if merges:
        more = f"; and {len(origin.merged) - len(merges):,} more" if len(origin.merged) > len(merges) else ""
        text = f"Spellings that differ only in case were read as one value: {'; '.join(merges)}{more}."
        yield Finding("spellings_merged", "note", text)


def _poor_match(join: Join | None) -> Iterator[Finding]:
    if join is None:
        return
    share = join.only_in_outcomes / (join.only_in_outcomes + join.matched)
    if share >= POOR_MATCH:
        text = (
            f"{counted(join.only_in_outcomes, 'row')} of {plain(join.name, 80)} matched nobody in the data, "
            f"and only {join.matched:,} matched. If they should have, the results are too low."
        )
        yield Finding("poor_match", "warning", text)
    elif not join.unlisted_are_negative and join.only_in_data > join.matched:
        rows = join.matched + join.only_in_data
        text = f"Only {join.matched:,} of the {rows:,} rows are in {plain(join.name, 80)}."
        yield Finding("poor_match", "warning", text)
