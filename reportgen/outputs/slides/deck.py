"""This module stacks each slide's blocks under its title, and packs the deck."""

import copy
import io
from collections.abc import Sequence
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.util import Inches, Pt

from reportgen.formulas.text import plain
from reportgen.outputs.slides import master, words
from reportgen.outputs.slides.charts import add_chart
from reportgen.outputs.slides.words import GAP, Box
from reportgen.report.blocks import Block, Charts, Figures, Sentence, Table
from reportgen.report.colours import MUTED, shading_colour
from reportgen.report.description import Description, Logo, Slide

BODY = Box(master.MARGIN, 1.65, master.WIDTH - 2 * master.MARGIN, 5.25)
LEAST_CHART = 3.2
LOGO_BOX = (1.6, 0.35)
SCALES = (1.2, 1.1, 1, 0.9, 0.8, 0.7, 0.6, 0.5)

Piece = Block | list[Sentence]  # sentences that follow one another share a text box


def deck_bytes(description: Description) -> bytes:
    deck = master.empty_deck(description.branding.accent)
    for slide in description.slides:
        _add_slide(deck, slide, description)
    properties = deck.core_properties
    properties.title = plain(description.title, 255)
    properties.comments = properties.last_modified_by = ""
    properties.created = properties.modified = description.made
    deck.save(buffer := io.BytesIO())
    return _without_times(buffer)


def _add_slide(deck: Any, slide: Slide, description: Description) -> None:
    native = deck.slides.add_slide(deck.slide_layouts[master.TITLE_ONLY])
    shapes, accent = native.shapes, description.branding.accent
    title = shapes.title.text_frame.paragraphs[0].add_run()
    title.text = slide.conclusion
    points = words.fitting_points(
        slide.conclusion, master.TITLE_POINTS, BODY.width, master.TITLE_HEIGHT - 0.1
    )
    title.font.size = None if points == master.TITLE_POINTS else Pt(points)

    pieces = _pieces(slide.blocks)
    has_only_words = not any(isinstance(piece, Charts | Table) for piece in pieces)
    scales = [each for each in SCALES if each <= 1 or has_only_words]
    scale = next((each for each in scales if _spare_height(pieces, each) >= 0), SCALES[-1])
    top, spare = BODY.top, max(_spare_height(pieces, scale), 0)
    for piece in pieces:
        growth = min(spare, _most_growth(piece))
        box = Box(BODY.left, top, BODY.width, _height(piece, scale) + growth)
        spare -= growth
        top += box.height + GAP * 2
        match piece:
            case list():
                words.add_sentences(shapes, piece, box, scale)
            case Figures():
                words.add_tiles(shapes, piece, box, shading_colour(accent))
            case Table():
                words.add_table(shapes, piece, box, scale, shading_colour(accent))
            case Charts():
                for chart, place in zip(piece.charts, box.across(len(piece.charts)), strict=True):
                    add_chart(shapes, chart, place, accent, description.made)
    _add_footer(native, description)


def _pieces(blocks: Sequence[Block]) -> list[Piece]:
    pieces: list[Piece] = []
    for block in blocks:
        if isinstance(block, Sentence) and pieces and isinstance(pieces[-1], list):
            pieces[-1].append(block)
        else:
            pieces.append([block] if isinstance(block, Sentence) else block)
    return pieces


def _height(piece: Piece, scale: float) -> float:
    match piece:
        case list():
            return words.sentences_height(piece, BODY.width, scale)
        case Table():
            return sum(words.row_heights(piece, BODY.width, scale))
        case Figures():
            return words.TILE_HEIGHT
        case Charts():
            return LEAST_CHART
    raise TypeError(f"{type(piece).__name__} cannot be shown on a slide")


def _most_growth(piece: Piece) -> float:
    """Return how much of a slide's spare height a piece may take, in inches."""
    match piece:
        case Charts():
            return BODY.height
        case Table():
            return 0.4 * (len(piece.columns[0]) + 1)
        case Figures():
            return 1
    return 0


def _spare_height(pieces: Sequence[Piece], scale: float) -> float:
    return BODY.height - sum(_height(piece, scale) for piece in pieces) - GAP * 2 * (len(pieces) - 1)


def _add_footer(slide: Any, description: Description) -> None:
    """Add the footer and the slide number, which the library does not copy from the layout."""
    for shape in slide.slide_layout.placeholders:
        kind = shape.placeholder_format.type
        if kind in (PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER):
            element = copy.deepcopy(shape.element)
            element.xpath(".//p:cNvPr")[0].set("id", str(max(each.shape_id for each in slide.shapes) + 1))
            slide.shapes[-1].element.addnext(element)
            if kind == PP_PLACEHOLDER.FOOTER:
                words.write(slide.shapes[-1].text_frame, [(plain(description.title, 100), 12, MUTED, False)])
    if description.branding.logo is not None:
        _add_logo(slide.shapes, description.branding.logo)


def _add_logo(shapes: Any, logo: Logo) -> None:
    picture = shapes.add_picture(io.BytesIO(logo.content), 0, 0)
    scale = min(Inches(LOGO_BOX[0]) / picture.width, Inches(LOGO_BOX[1]) / picture.height)
    width, height = picture.width.inches * scale, picture.height.inches * scale
    master.place(picture, master.WIDTH - master.MARGIN - 0.6 - width, 7, width, height)
    picture.element.xpath(".//p:cNvPr")[0].set("descr", "Logo")


def _without_times(package: io.BytesIO) -> bytes:
    """Remove the time of day from each part, so that the same report gives the same bytes."""
    buffer = io.BytesIO()
    with ZipFile(package) as stamped, ZipFile(buffer, "w") as timeless:
        for name in sorted(stamped.namelist(), key=lambda name: name.startswith("docProps/")):
            timeless.writestr(ZipInfo(name), stamped.read(name), ZIP_DEFLATED)
    return buffer.getvalue()
