"""This module puts sentences, tiles and tables on a slide.

PowerPoint fits no text until it is edited, so the room that a text needs is estimated.
"""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pptx.dml.color import RGBColor
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.util import Inches, Pt

from reportgen.formulas.formats import TEXT
from reportgen.outputs.html.shown import shown_block
from reportgen.report.blocks import Figures, Sentence, Table
from reportgen.report.colours import INK, MUTED, PAPER, WARNING_INK, readable_on, tint

LETTER, LINE = 0.47, 1.2  # in ems: the width of a letter, on the generous side, and the height of a line
GAP = 0.15
TILE_HEIGHT = 1.75
TONES = {"headline": (24, INK), "body": (20, INK), "warning": (18, WARNING_INK), "note": (14, MUTED)}
TABLE_POINTS = 16
PARAGRAPH_POINTS = 9


@dataclass(frozen=True)
class Box:
    """This is a place on a slide, in inches."""

    left: float
    top: float
    width: float
    height: float

    @property
    def lengths(self) -> list[Inches]:
        return [Inches(each) for each in (self.left, self.top, self.width, self.height)]

    def across(self, parts: int) -> list["Box"]:
        width = (self.width - GAP * (parts - 1)) / parts
        return [Box(self.left + at * (width + GAP), self.top, width, self.height) for at in range(parts)]


def rgb(colour: str) -> Any:
    return RGBColor(*bytes.fromhex(colour[1:]))  # type: ignore[no-untyped-call]


def text_height(text: str, points: float, width: float) -> float:
    lines = textwrap.wrap(text, max(int(width * 72 / (points * LETTER)), 1))
    return max(len(lines), 1) * points * LINE / 72


def fitting_points(text: str, points: int, width: float, height: float) -> int:
    return next((size for size in range(points, 9, -1) if text_height(text, size, width) <= height), 9)


def write(frame: Any, lines: Sequence[tuple[str, float, str, bool]], align: PP_ALIGN = PP_ALIGN.LEFT) -> None:
    """Write a paragraph for each line, which gives its text, size and colour, and whether it is bold."""
    frame.word_wrap = True
    for number, (text, points, colour, bold) in enumerate(lines):
        paragraph = frame.add_paragraph() if number else frame.paragraphs[0]
        paragraph.alignment = align
        run = paragraph.add_run()
        run.font.name = "+mn-lt"  # the theme's, which LibreOffice does not pass on to a footer
        run.text, run.font.size, run.font.bold, run.font.color.rgb = text, Pt(points), bold, rgb(colour)


def _points(sentence: Sentence, scale: float) -> float:
    """Return the size of a sentence. A note can shrink with the others, but it never grows."""
    return TONES[sentence.tone][0] * (min(scale, 1) if sentence.tone == "note" else scale)


def sentences_height(sentences: Sequence[Sentence], width: float, scale: float) -> float:
    return sum(
        text_height(TEXT.show(each.text.value), _points(each, scale), width) + PARAGRAPH_POINTS / 72
        for each in sentences
    )


def add_sentences(shapes: Any, sentences: Sequence[Sentence], box: Box, scale: float) -> None:
    frame = shapes.add_textbox(*box.lengths).text_frame
    frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
    lines = [
        (
            TEXT.show(each.text.value),
            _points(each, scale),
            TONES[each.tone][1],
            each.tone == "headline",
        )
        for each in sentences
    ]
    write(frame, lines)
    for paragraph in frame.paragraphs:
        paragraph.space_after = Pt(PARAGRAPH_POINTS)


def add_tiles(shapes: Any, tiles: Figures, box: Box, accent: str) -> None:
    figures, pale = shown_block(tiles, accent)["figures"], tint(accent, 0.92)
    places = box.across(len(figures))
    looks = ((16, 0.3, MUTED, False), (40, 0.67, readable_on(pale, accent), True), (14, 0.5, MUTED, False))
    sizes = [
        min(fitting_points(text, points, places[0].width - 0.4, height) for text in texts)
        for texts, (points, height, _, _) in zip(zip(*figures, strict=True), looks, strict=True)
    ]
    for texts, place in zip(figures, places, strict=True):
        tile = shapes.add_textbox(*place.lengths)
        tile.name = texts[0]
        tile.fill.solid()
        tile.fill.fore_color.rgb = rgb(pale)
        frame = tile.text_frame
        frame.auto_size, frame.margin_left = MSO_AUTO_SIZE.NONE, Inches(0.2)
        frame.margin_top = Inches(0.2 + (box.height - TILE_HEIGHT) / 2)
        write(frame, [(text, size, *look[2:]) for text, size, look in zip(texts, sizes, looks, strict=True)])


def _grid(table: Table) -> list[list[str]]:
    """Return the texts of each column, with its heading first."""
    return [[column.label, *map(column.format.show, table.real(column).tolist())] for column in table.columns]


def _widths(table: Table, width: float, scale: float) -> list[float]:
    """Share out the width so that no figure or word breaks. The long texts get the room that is left."""
    grid = _grid(table)
    least = [min(max(len(word) for text in texts for word in [*text.split(), ""]), 20) + 3 for texts in grid]
    wanted = [min(max(map(len, texts)) + 3, 90) - each for texts, each in zip(grid, least, strict=True)]
    spare = max(width * 72 / (TABLE_POINTS * scale * LETTER) - sum(least), 0)
    letters = [
        each + more * min(spare / (sum(wanted) or 1), 1) for each, more in zip(least, wanted, strict=True)
    ]
    return [width * each / sum(letters) for each in letters]


def row_heights(table: Table, width: float, scale: float) -> list[float]:
    widths = _widths(table, width, scale)
    return [
        max(
            text_height(text, TABLE_POINTS * scale, room - 0.2)
            for text, room in zip(row, widths, strict=True)
        )
        + 0.16 * scale
        for row in zip(*_grid(table), strict=True)
    ]


def add_table(shapes: Any, table: Table, box: Box, scale: float, accent: str) -> None:
    grid = _grid(table)
    native = shapes.add_table(len(grid[0]), len(grid), *box.lengths).table
    heights = row_heights(table, box.width, scale)
    for row, height in zip(native.rows, heights, strict=True):
        row.height = Inches(height + (box.height - sum(heights)) / len(heights))
    for across, (column, texts, width) in enumerate(
        zip(table.columns, grid, _widths(table, box.width, scale), strict=True)
    ):
        native.columns[across].width = Inches(width)
        for down, text in enumerate(texts):
            cell, is_heading = native.cell(down, across), down == 0
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            cell.fill.solid()
            stripe = PAPER if down % 2 else tint(accent, 0.92)
            cell.fill.fore_color.rgb = rgb(readable_on(PAPER, accent) if is_heading else stripe)
            line = (text, TABLE_POINTS * scale, PAPER if is_heading else INK, is_heading)
            write(cell.text_frame, [line], PP_ALIGN.LEFT if column.format.is_text else PP_ALIGN.RIGHT)
