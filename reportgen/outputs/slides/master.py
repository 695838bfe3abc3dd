"""This module makes an empty 16:9 deck. Its master holds the colours, so slides added later share them."""

import re
from typing import Any

from pptx import Presentation
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.util import Inches

from reportgen.report.colours import INK, series_colour

# In inches.
WIDTH, HEIGHT, MARGIN = 40 / 3, 7.5, 0.6
TITLE_TOP, TITLE_HEIGHT = 0.35, 1.15
TITLE_POINTS = 28
TITLE_ONLY = 5  # among the library's layouts


def empty_deck(accent: str) -> Any:
    deck: Any = Presentation()
    master = deck.slide_master
    _widen(deck)
    title, _, date, footer, number = master.placeholders
    place(title, MARGIN, TITLE_TOP, WIDTH - 2 * MARGIN, TITLE_HEIGHT)
    place(footer, MARGIN, 7, 9, 0.35)
    place(date, 9.7, 7, 2, 0.35)
    place(number, WIDTH - MARGIN - 1, 7, 1, 0.35)
    for shape in (title, footer):
        shape.text_frame.margin_left = 0
    (style,) = master.element.xpath("p:txStyles/p:titleStyle/a:lvl1pPr")
    style.set("algn", "l")
    style.find("{*}defRPr").attrib.update({"sz": f"{TITLE_POINTS}00", "b": "1"})
    _recolour(master.part.part_related_by(RELATIONSHIP_TYPE.THEME), accent)
    _drop(deck.part.package, RELATIONSHIP_TYPE.THUMBNAIL)  # a picture of the library's empty deck
    _drop(deck.part, RELATIONSHIP_TYPE.PRINTER_SETTINGS)
    return deck


def place(shape: Any, left: float, top: float, width: float, height: float) -> None:
    shape.left, shape.top, shape.width, shape.height = map(Inches, (left, top, width, height))


def _widen(deck: Any) -> None:
    """Stretch the library's 4:3 layouts to 16:9."""
    stretch = Inches(WIDTH) / deck.slide_width
    for page in (deck.slide_master, *deck.slide_layouts):
        for frame in page.element.xpath(".//p:sp/p:spPr/a:xfrm"):
            frame.x, frame.cx = round(frame.x * stretch), round(frame.cx * stretch)
    deck.slide_width, deck.slide_height = Inches(WIDTH), Inches(HEIGHT)
    del deck.element.sldSz.attrib["type"]


def _recolour(theme: Any, accent: str) -> None:
    colours = {f"accent{number + 1}": series_colour(number, accent) for number in range(6)} | {"dk1": INK}
    text = theme.blob.decode()
    for name, colour in colours.items():
        text = re.sub(f"(?s)(<a:{name}>).*?(</a:{name}>)", rf'\1<a:srgbClr val="{colour[1:]}"/>\2', text)
    theme.blob = text.encode()


def _drop(owner: Any, kind: str) -> None:
    for key in [key for key, link in owner._rels.items() if link.reltype == kind]:
        owner.drop_rel(key)
