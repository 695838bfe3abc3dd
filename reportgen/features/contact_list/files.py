"""Writes the selected rows of a list, and its control group, as files that are safe to open."""

import codecs
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray
from xlsxwriter import Workbook

from reportgen.core.deciles import Binning
from reportgen.core.study import Study
from reportgen.dataset import Integers, NewRows
from reportgen.features.contact_list.plan import ListPlan
from reportgen.features.contact_list.reading import ListRows
from reportgen.features.summary.findings import describe_left_out
from reportgen.features.summary.headline import about, why_nobody
from reportgen.formulas.expression import Constant
from reportgen.formulas.formats import show_share
from reportgen.formulas.text import counted
from reportgen.reading.formats.table import FormattedCell, RawTable, as_text_in_full, one_ahead

# The list as a CSV file that is safe to open in a spreadsheet

_RUN_LINES, _LINES_AT_ONCE = 800_000, 50_000

# After a sign, text can call a function or refer to a cell only where an operand may stand. Digits,
# brackets and money signs alone are a phone number or an amount, and letters right after digits are a unit.
_OPERAND = r"[\s$]*[\pL_\\'\x22\[#]"
_RUNS_AS_FORMULA = (
    r"^\s*(?:[=＝]\s*[^\s=]|=+[^=]|[+\-@＋－＠]"
    rf"(?s:{_OPERAND}|.*(?:[-+*/^&=<>(),;:@%{{＋－（]{_OPERAND}|\pL[\w.]*\(|[|!]|\d:\$?(?:\d|\d{{3,}})\b)))"
)


def csv_of(
    header: Sequence[str],
    parts: Iterable[tuple[Integers, pl.DataFrame]],
    added: Sequence[NDArray[Any]],
    separator: str,
    encoding: str | None,
) -> tuple[bytes, int]:
    """Return the file, and how many cells were escaped so that they cannot run as formulas.

    Each part holds the places of some rows in the list, and their text.
    """
    top, guarded = _lines(pl.DataFrame([list(header)], orient="row"), separator)
    runs: defaultdict[int, _Run] = defaultdict(_Run)
    runs[-1].add(np.zeros(1, np.int32), top)
    for places, cells in parts:
        extras = (
            pl.Series(f"added {at}", values[places], pl.String if values.dtype == object else None)
            for at, values in enumerate(added)
        )
        lines, disarmed = _lines(cells.with_columns(extras), separator)
        guarded += disarmed
        frame = pl.DataFrame({"place": places, "line": lines, "run": places // np.int32(_RUN_LINES)})
        for (run,), own in frame.partition_by("run", as_dict=True).items():
            runs[run].add(own["place"].to_numpy(), own["line"])
    # Excel reads UTF-8 only after a byte-order mark; plain ASCII is better off without one.
    is_ascii = all(run.text.isascii() for run in runs.values())
    # A group's rule comes from the data, so it can hold a letter that the list's encoding lacks.
    encoder = codecs.getincrementalencoder(encoding or ("ascii" if is_ascii else "utf-8-sig"))("replace")
    file = io.BytesIO()
    for place in sorted(runs):
        file.writelines(map(encoder.encode, runs.pop(place).in_order()))
    return file.getvalue(), guarded


class _Run:
    """This holds neighbouring lines of the list as plain text, which takes less memory than cells do."""

    def __init__(self) -> None:
        self.text = bytearray()
        self._places: list[Integers] = []
        self._lengths: list[Integers] = [np.zeros(1, np.uint32)]

    def add(self, places: Integers, lines: pl.Series) -> None:
        self.text += lines.str.join("").item().encode()
        self._places.append(places.copy())
        self._lengths.append(lines.str.len_bytes().to_numpy().copy())

    def in_order(self) -> Iterator[str]:
        ends = np.cumsum(np.concatenate(self._lengths), dtype=np.int64)
        lines = pa.LargeStringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(self.text))
        order, column = np.argsort(np.concatenate(self._places)), pl.Series(lines)
        for start in range(0, len(order), _LINES_AT_ONCE):
            yield column.gather(order[start : start + _LINES_AT_ONCE]).str.join("").item()


def _lines(cells: pl.DataFrame, separator: str) -> tuple[pl.Series, int]:
    fields, guarded = [], 0
    for column in cells.iter_columns():
        field = pl.col(column.name).cast(pl.String).fill_null("")
        if column.dtype == pl.String:
            runs = column.str.contains(_RUNS_AS_FORMULA)
            if runs.any():
                guarded += int(runs.sum())
                field = pl.when(runs).then("'" + field).otherwise(field)
            breaks = column.str.contains_any([separator, '"', "\r", "\n"])
            if breaks.any():
                field = (
                    pl.when(breaks)
                    .then('"' + field.str.replace_all('"', '""', literal=True) + '"')
                    .otherwise(field)
                )
        fields.append(field)
    return cells.select(line=pl.concat_str(fields, separator=separator) + "\n").to_series(), guarded


# The list as a workbook, where each cell keeps its type and its number format

_LONG_NUMBER = 1e11  # from here on, General shows 1.23457E+11
_ROWS_MEASURED, _WIDEST = 1_000, 50
_UNDATED = datetime(1980, 1, 1)  # as the parts of a zip are, so that the same list gives the same bytes


def xlsx_of(
    header: Sequence[str], rows: Sequence[Sequence[FormattedCell]], added: Sequence[NDArray[Any]]
) -> bytes:
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": _UNDATED})
        sheet, bold = book.add_worksheet("List"), book.add_format({"bold": True, "bottom": 1})

        @cache
        def style(code: str | int | None) -> Any:
            return None if code is None else book.add_format({"num_format": code})

        for place, title in enumerate(header):
            sheet.write_string(0, place, title, bold)
            texts = (row[place].text for row in rows[:_ROWS_MEASURED] if place < len(row))
            sheet.set_column(place, place, min(max(len(title) + 2, *map(len, texts), 6), _WIDEST) + 3)
        for at, cells in enumerate(rows):
            for place, (text, value, code) in enumerate(cells):
                if isinstance(value, bool):
                    sheet.write_boolean(at + 1, place, value)
                elif value is not None:
                    is_long = abs(value) >= _LONG_NUMBER and value.is_integer()
                    sheet.write_number(at + 1, place, value, style(code or ("0" if is_long else None)))
                elif text:
                    sheet.write_string(at + 1, place, text)
            for place, values in enumerate(added, len(cells)):
                write = sheet.write_string if isinstance(values[at], str) else sheet.write_number
                write(at + 1, place, values[at])
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(rows), len(header) - 1)
        sheet.repeat_rows(0)
        sheet.fit_to_pages(1, 0)
    return file.getvalue()


# Writing some rows of a list in each format


def contact_files(
    list_rows: ListRows, rows: Integers, added: Mapping[str, NDArray[Any]]
) -> tuple[dict[str, bytes], int]:
    """Return each file by its extension, and how many cells were escaped so that they cannot run as formulas.

    `rows` are places in the list, in the order to write them. Each column in `added` has a value for each.
    """
    table = list_rows.table
    header = list(table.header)
    for name in added:
        while name.casefold() in (each.strip().casefold() for each in header):
            name = f"contact_{name}"
        header.append(name)
    places = rows if list_rows.is_data.all() else np.flatnonzero(list_rows.is_data)[rows]
    files = {}
    if table.shown is None:
        parts = _chosen_texts(table, places, len(list_rows.is_data))
    else:
        cells = table.shown(places.tolist())
        files["xlsx"] = xlsx_of(header, cells, list(added.values()))
        columns = [
            pl.Series(str(at), [row[at].text for row in cells], pl.String) for at in range(len(table.header))
        ]
        parts = iter([(np.arange(len(cells)), pl.DataFrame(columns))])
    # Between spaces, an empty cell would be lost.
    separator = "," if table.separator in (None, " ") else str(table.separator)
    extras = list(added.values())
    if separator == ";" and not _has_decimal_points(table):
        extras = [_with_commas(each) if each.dtype.kind == "f" else each for each in extras]
    csv, guarded = csv_of(header, parts, extras, separator, list_rows.encoding)
    return {"csv": csv, **files}, guarded


def _has_decimal_points(table: RawTable) -> bool:
    """Test whether the list's first rows hold a number like 0.5. Most files with semicolons write 0,5."""
    frame = next(iter(table.chunks(range(len(table.header)), ()))).frame
    return any(as_text_in_full(each).str.contains(r"^-?\d+\.\d+$").any() for each in frame.iter_columns())


def _with_commas(numbers: NDArray[Any]) -> NDArray[Any]:
    return pl.Series(numbers).cast(pl.String).str.replace(".", ",", literal=True).to_numpy()


def _chosen_texts(table: RawTable, places: Integers, height: int) -> Iterator[tuple[Integers, pl.DataFrame]]:
    """Yield, for each chunk of the file, where its chosen rows go in the list, and their cells."""
    destinations = np.full(height, -1, np.min_scalar_type(-height))
    destinations[places] = np.arange(len(places), dtype=destinations.dtype)
    columns, start = range(len(table.header)), 0
    for chunk in one_ahead(table.chunks(columns, ())):
        own = destinations[start : (start := start + chunk.frame.height)]
        chosen = chunk.frame.filter(own >= 0)
        yield own[own >= 0], pl.DataFrame([as_text_in_full(chosen.get_column(str(at))) for at in columns])


# The selected rows, best first, and their control group

NEW_GROUP = "(not in the data)"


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
        if study.groups is not None and new_rows.places is not None:
            rules = np.array([*study.groups.source.rules, NEW_GROUP], object)
            added["group"] = rules[new_rows.places[order[ranks - 1]]]
        added["expected_rate"] = ranking.audience.expected_rates(ranks).round(6) + 0.0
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
        rule = ranking.cutoff_rule.rule.value
        yield f"The list has the {listed} to decline. The rule for approving: {rule}."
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
            f"{counted(counts['unseen_group_rows'], 'row')} in groups that the data never had got the "
            f"{'base rate' if study.is_ranked_by_rate else 'average'}."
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
