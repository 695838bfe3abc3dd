"""Totals among rows of counts. Such a row has a blank or totals-like name, and counts that equal the sum."""

import re

import numpy as np

from reportgen.reading.cells import Cells
from reportgen.reading.measures import count_columns
from reportgen.reading.spelling import fold, is_missing
from reportgen.sample import Flags, Floats
from reportgen.settings import Settings

TOTALS_ROW = "a totals row"

_WORDS = (
    r"(sub-?|grand ?)?tota(l|ls|le|les|al|ux)|sum|summe|suma|somme|soma|all|overall|gesamt\w*|insgesamt"
    r"|\w*ergebnis|zwischensumme|razem|итого|всего|合计|总计|合計|総計"
)
_TOTALS_WORD = re.compile(rf"\b({_WORDS})\b|^σ$")
# Each candidate costs a pass over the rows.
_MOST_CELLS_COMPARED = 200_000_000


def is_totals_word(text: str) -> bool:
    return len(text) < 80 and _TOTALS_WORD.search(fold(text)) is not None


def leave_out_totals(cells: Cells, settings: Settings) -> None:
    names = count_columns(settings) or ([settings.amount] if settings.amount and not settings.label else [])
    if not names:
        return
    rows = cells.rows
    worded, unnamed, open_cells = _candidates(cells, names)
    partly_open = np.logical_or.reduce([worded, *open_cells.values()])
    candidates = rows.in_use & (worded | unnamed | (partly_open if settings.positives else False))
    if not candidates.any():
        return
    counts = np.nan_to_num(
        np.column_stack([cells.numbers[name].values for name in names]), posinf=0, neginf=0
    )
    counts[~rows.in_use] = 0
    totals = np.zeros_like(candidates)
    places = np.flatnonzero(candidates & counts.any(axis=1))
    totals[_block_totals(counts, places[worded[places]], worded)] = True
    if len(places) * len(counts) <= _MOST_CELLS_COMPARED:
        totals[_margin_totals(cells, counts, places[~totals[places]].tolist(), open_cells, worded)] = True
    # What remains of a table with one grand total adds up to twice that total.
    half = counts[~totals].sum(axis=0) / 2
    grand = places[(worded | unnamed)[places] & ~totals[places] & _equal(counts[places], half)]
    totals[grand[-1:]] = True
    rows.leave_out(totals, TOTALS_ROW, is_data=False)


def _equal(counts: Floats, sums: Floats) -> Flags:
    return np.asarray(np.isclose(counts, sums, rtol=1e-12, atol=0.005).all(axis=-1))


def _candidates(cells: Cells, counts: list[str]) -> tuple[Flags, Flags, dict[str, Flags]]:
    """Rows with a totals word, rows with no name at all, and per column the cells that may mean "any"."""
    worded, unnamed = np.zeros_like(cells.rows.in_use), cells.rows.in_use.copy()
    open_cells = {}
    for name, column in cells.texts.items():
        has_word, blank = column.where(is_totals_word), column.where(_is_blank)
        worded |= has_word
        unnamed &= blank
        open_cells[name] = has_word | blank
    for name, numbers in cells.numbers.items():
        if name not in counts:
            unparsed = np.isnan(numbers.values[numbers.places])
            texts = zip(numbers.places[unparsed].tolist(), numbers.texts.filter(unparsed), strict=True)
            worded[[place for place, text in texts if is_totals_word(text)]] = True
            if not cells.texts:
                unnamed &= np.isnan(numbers.values)
    worded[[place for place, row in cells.edges.items() if any(map(is_totals_word, row))]] = True
    return worded, unnamed, open_cells


def _is_blank(text: str) -> bool:
    return is_missing(text) or not fold(text).strip("-–—*")


def _block_totals(counts: Floats, places: np.ndarray, worded: Flags) -> np.ndarray:
    """Subtotals that add up the rows between them and the totals row before or after them."""
    running = np.cumsum(np.where(worded[:, None], 0, counts), axis=0)
    ends = np.vstack([np.zeros_like(running[:1]), running[places], running[-1:]])
    blocks = np.diff(ends, axis=0)
    own = counts[places]
    return places[_equal(own, blocks[:-1]) | _equal(own, blocks[1:]) | _equal(own, running[-1])]


def _margin_totals(
    cells: Cells, counts: Floats, places: list[int], open_cells: dict[str, Flags], worded: Flags
) -> list[int]:
    """Rows such as (North, All) that add up the rows with their other values, wherever those are."""
    totals = []
    for place in places:
        members = cells.rows.in_use & ~worded
        for name, is_open in open_cells.items():
            codes = cells.texts[name].codes
            members &= ~is_open if is_open[place] else codes == codes[place]
        members[place] = False
        # With a blank and no totals word, one equal row is more likely to be chance.
        if members.sum() >= (1 if worded[place] else 2) and _equal(
            counts[place], counts[members].sum(axis=0)
        ):
            totals.append(place)
    return totals
