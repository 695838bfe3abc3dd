"""This module writes the rows of the list that the cutoff selects, best first, and their control group."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.analysis.overview.headline import about, why_nobody
from reportgen.analysis.shared.input_findings import describe_left_out
from reportgen.formulas.expression import Constant
from reportgen.formulas.formats import show_share
from reportgen.formulas.text import counted
from reportgen.outputs.contact_files import contact_files
from reportgen.reading import ListRows
from reportgen.sample import NewRows
from reportgen.workings.cutting import Binning
from reportgen.workings.decision.listed import ListPlan
from reportgen.workings.study import Study


@dataclass(frozen=True)
class ContactList:
    files: dict[str, bytes]  # by what each adds to the report's name, such as "-contacts.csv"
    message: str
    counts: dict[str, Any]

    @property
    def csv(self) -> bytes:
        return self.files["-contacts.csv"]


def contact_list(study: Study, list_rows: ListRows, new_rows: NewRows) -> ContactList:
    ranking, cutoff = study.lead, study.lead.cutoff
    assert isinstance(ranking.audience, ListPlan)
    listed, is_control = ranking.audience.listed, ranking.audience.control_group(cutoff.placement)
    order = listed.best_rows(len(is_control))
    edges = Binning(study.settings.bins, weighted=False).positions(Constant(len(listed)))
    files: dict[str, bytes] = {}
    guarded = 0
    for name, places in {
        "contacts": ~is_control,
        **({"control": is_control} if study.objective.hold_back else {}),
    }.items():
        ranks = np.flatnonzero(places) + 1
        added: dict[str, Any] = {"rank": ranks, "bin": np.searchsorted(edges, ranks) + 1}
        if study.objective.action.rule_names_the_rest:  # or the list could be taken for those to approve
            added["decision"] = np.full(len(ranks), "decline")
        written, cells = contact_files(list_rows, order[ranks - 1], added)
        files |= {f"-{name}.{extension}": content for extension, content in written.items()}
        guarded += cells
    counts = {
        "rows": len(listed),
        "selected": len(is_control),
        "held_back": int(is_control.sum()),
        "tied_rows": round(ranking.cutoff_rule.tied.value),
        "tied_rows_taken": round(ranking.cutoff_rule.tied_taken.value),
        "unseen_group_rows": 0 if new_rows.places is None else _unseen(study, new_rows),
        "cells_guarded": guarded,
        "rows_left_out": sum(each.rows for each in list_rows.left_out),
    }
    sentences = [
        *_caution_about_luck(study),
        *_sentences(study, counts),
        *map(describe_left_out, list_rows.left_out),
    ]
    return ContactList(files, " ".join(sentences), counts)


def _unseen(study: Study, new_rows: NewRows) -> int:
    assert study.groups is not None and new_rows.places is not None
    return int(np.count_nonzero(np.append(study.groups.rows.value, 0)[new_rows.places] == 0))


def _sentences(study: Study, counts: dict[str, Any]) -> Iterator[str]:
    ranking, objective = study.lead, study.objective
    listed = f"{counts['selected'] - counts['held_back']:,} of {counts['rows']:,} {study.words.rows}"
    if objective.action.rule_names_the_rest:
        yield f"The list has the {listed} to decline. The rule for approving: {ranking.cutoff_rule.rule.value}."
    elif not counts["selected"]:
        yield f"The contact list is empty. {why_nobody(study).value}"
    else:
        limited = ", as far as the budget or capacity goes" if ranking.cutoff.is_limited.value else ""
        depth = f"the top {show_share(study.inputs.depth_in_use.value)}, " if objective.by_depth.value else ""
        whom = (
            f"those with {ranking.cutoff_rule.rule.value}"
            if ranking.rules
            else ranking.cutoff_rule.rule.value
        )
        yield f"The contact list has {listed}: {'' if limited else depth}{whom}{limited}."
    if objective.hold_back and counts["selected"]:
        yield f"The control file has {counts['held_back']:,} more, drawn at random from those selected."
    if counts["tied_rows"]:
        yield (
            f"Of the {counts['tied_rows']:,} tied at the cutoff, {counts['tied_rows_taken']:,} were taken "
            "at random."
        )
    if counts["unseen_group_rows"] and counts["selected"]:
        yield (
            f"{counted(counts['unseen_group_rows'], 'row')} in groups that the data never had got the base "
            "rate."
        )
    if guarded := counts["cells_guarded"]:
        yield (
            f"{counted(guarded, 'cell')} that a spreadsheet would run as a formula got a leading apostrophe."
        )


def _caution_about_luck(study: Study) -> Iterator[str]:
    outlook = study.outlook(study.lead)
    if outlook.profit_is_lower:
        kind = "loss" if outlook.profit < 0 else study.objective.action.earning
        figure = about(abs(outlook.profit), study.lead.money)
        yield f"Plan on a {kind} of about {figure}, since part of the result in the data was luck."
