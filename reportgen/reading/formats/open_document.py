"""Reads what calamine omits from an ods sheet: its merged cells, and the text that each cell shows."""

import io
import zipfile
from bisect import bisect_left
from collections.abc import Iterator
from xml.etree.ElementTree import Element, iterparse

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def merged_ranges(content: bytes, sheet: str) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """Return the first and last (row, column) of each range that is merged over several rows, from 0."""
    if b"number-rows-spanned" not in _body(content):
        return []
    return [
        ((rows[0], places[0]), (rows[0] + down - 1, places[0] + _number(cell, "columns-spanned") - 1))
        for rows, places, cell in _cells(content, sheet)
        if (down := _number(cell, "rows-spanned")) > 1
    ]


def shown_texts(content: bytes, sheet: str, wanted: list[int], width: int) -> dict[tuple[int, int], str]:
    """Return the text of each cell by (row, column), for the `wanted` rows, which must be sorted."""
    return {
        (row, place): "".join(paragraph.itertext())
        for rows, places, cell in _cells(content, sheet)
        if (paragraph := cell.find("{*}p")) is not None
        for row in wanted[bisect_left(wanted, rows.start) : bisect_left(wanted, rows.stop)]
        for place in range(places.start, min(places.stop, width))
    }


def _body(content: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        return package.read("content.xml")


def _cells(content: bytes, sheet: str) -> Iterator[tuple[range, range, Element]]:
    """Yield each cell with the rows and columns that it fills, since ods stores equal neighbours once."""
    name, top = None, 0
    for event, element in iterparse(io.BytesIO(_body(content)), ("start", "end")):
        if event == "start" and element.tag == f"{_TABLE}table":
            name = element.get(f"{_TABLE}name")
        elif event == "end" and element.tag == f"{_TABLE}table-row":
            if name == sheet:
                rows, left = range(top, top := top + _number(element, "rows-repeated")), 0
                for cell in element:
                    yield rows, range(left, left := left + _number(cell, "columns-repeated")), cell
            element.clear()


def _number(element: Element, of: str) -> int:
    return int(element.get(f"{_TABLE}number-{of}", 1))
