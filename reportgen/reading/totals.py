"""Totals among rows of counts. Such a row has a blank or totals-like name, and counts that equal the sum."""

import re

import numpy as np
from numpy.typing import NDArray

from reportgen.errors import quoted
from reportgen.reading.cells import Cells
from reportgen.reading.plan import Wanted
from reportgen.reading.values.spelling import fold, is_missing
from reportgen.sample import Flags, Floats

TOTALS_ROW = "a totals row"

_WORDS = (
    r"(sub[- ]?|grand ?)?tota(l|ls|le|les|al|ux)|sum|summe|suma|somme|soma|all|overall|gesamt\w*|insgesamt"
    r"|\w*ergebnis|zwischensumme|razem|итого|всего|合计|总计|合計|総計"
)
_TOTALS_WORD = re.compile(rf"\b({_WORDS})\b|^σ$")
_NEAR = 0.25
# Each candidate costs a pass over the rows.
_MOST_CELLS_COMPARED = 200_000_000


def has_totals_word(text: str) -> bool:
    return len(text) < 80 and _TOTALS_WORD.search(fold(text)) is not None


def is_totals_word(text: str) -> bool:
    return _TOTALS_WORD.fullmatch(fold(text).strip(" :*()")) is not None


def leave_out_totals(cells: Cells, wanted: Wanted) -> None:
    names = list(wanted.counts) or ([wanted.amount] if wanted.amount and not wanted.labels else [])
    if not names:
        return
    rows = cells.rows
    worded, unnamed, open_cells = _candidates(cells, names)
    candidates = worded | unnamed
    if len(wanted.counts) > 1:
        candidates = np.logical_or.reduce([candidates, *open_cells.values()])
    if not (candidates & rows.in_use).any():
        return
    counts = np.nan_to_num(
        np.column_stack([cells.numbers[name].values for name in names]), posinf=0, neginf=0
    )
    counts[~rows.in_use] = 0
    places = np.flatnonzero(candidates & counts.any(axis=1))

    summed = np.zeros(len(counts), np.int64)  # how many rows each row is the sum of
    if len(places) * len(counts) <= _MOST_CELLS_COMPARED:
        summed[places] = [_rows_summed(cells, counts, place, open_cells, worded) for place in places.tolist()]
    totals = np.zeros_like(candidates)
    # Subtotals come as a set. Where only a few fit, "All" or a blank is a real value and they fit by chance.
    named = places[worded[places]]
    fits = (summed[named] > 0) | _close_a_block(counts, named, worded)
    totals[named[fits]] = 2 * fits.sum() >= len(named)
    blanks = places[~(worded | unnamed)[places]]
    totals[blanks] = summed[blanks].all() and (summed[blanks] > 1).any()

    # What remains of a table with one grand total adds up to twice that total.
    half = counts[~totals].sum(axis=0) / 2
    grand = places[(worded | unnamed)[places] & ~totals[places] & _equal(counts[places], half)]
    totals[grand[-1:]] = True
    rows.leave_out(totals, TOTALS_ROW, is_data=False)
    _refuse_near_total(cells, counts, names)


def _refuse_near_total(cells: Cells, counts: Floats, names: list[str]) -> None:
    """A "Total" that was rounded, or not updated after an edit, would double the data as surely."""
    places = np.flatnonzero(cells.rows.in_use)
    if len(places) < 3:
        return
    for place in places[[0, -1]].tolist():
        name = next((cell for cell in cells.edges.get(place, ()) if is_totals_word(cell)), None)
        own, others = counts[place], counts[places].sum(axis=0) - counts[place]
        if name is not None and fold(name) != "all" and own.any() and np.allclose(own, others, rtol=_NEAR):
            at = int(np.abs(own - others).argmax())
            raise cells.rows.error(
                place,
                names[at],
                f"{quoted(name)} looks like a totals row, but has {own[at]:,.15g} where the other rows add "
                f"up to {others[at]:,.15g}. Delete the row, or rename it if it is data.",
            )


def _equal(counts: Floats, sums: Floats) -> Flags:
    return np.asarray(np.isclose(counts, sums, rtol=1e-12, atol=0.005).all(axis=-1))


def _candidates(cells: Cells, counts: list[str]) -> tuple[Flags, Flags, dict[str, Flags]]:
    """Rows with a totals word, rows with no name at all, and per column the cells that may mean "any"."""
    worded, unnamed = np.zeros_like(cells.rows.in_use), cells.rows.in_use.copy()
    open_cells = {}
    for name, column in cells.texts.items():
        has_word, blank = column.where(has_totals_word), column.where(_is_blank)
        if has_word[cells.rows.in_use].all():  # such as "All customers" on every row
            continue
        worded |= has_word
        unnamed &= blank
        open_cells[name] = has_word | blank
    for name, numbers in cells.numbers.items():
        if name not in counts:
            unparsed = np.isnan(numbers.values[numbers.places])
            texts = zip(numbers.places[unparsed].tolist(), numbers.texts.filter(unparsed), strict=True)
            worded[[place for place, text in texts if has_totals_word(text)]] = True
            if not cells.texts:
                unnamed &= np.isnan(numbers.values)
    for column_cells in zip(*cells.edges.values(), strict=False):
        marked = [
            place for place, cell in zip(cells.edges, column_cells, strict=True) if has_totals_word(cell)
        ]
        worded[marked] |= len(marked) == 1
    return worded, unnamed, open_cells


def _is_blank(text: str) -> bool:
    return is_missing(text) or not fold(text).strip("-–—*")


def _close_a_block(counts: Floats, places: NDArray[np.intp], worded: Flags) -> Flags:
    """Which add up the rows between them and the totals row before or after them, or all rows."""
    running = np.cumsum(np.where(worded[:, None], 0, counts), axis=0)
    ends = np.vstack([np.zeros_like(running[:1]), running[places], running[-1:]])
    blocks = np.diff(ends, axis=0)
    own = counts[places]
    return _equal(own, blocks[:-1]) | _equal(own, blocks[1:]) | _equal(own, running[-1])


def _rows_summed(
    cells: Cells, counts: Floats, place: int, open_cells: dict[str, Flags], worded: Flags
) -> int:
    """For a row such as (North, All): the number of other North rows if it is their sum, and else 0."""
    members = cells.rows.in_use & ~worded
    for name, is_open in open_cells.items():
        codes = cells.texts[name].codes
        members &= ~is_open if is_open[place] else codes == codes[place]
    members[place] = False
    return int(members.sum()) if _equal(counts[place], counts[members].sum(axis=0)) else 0
