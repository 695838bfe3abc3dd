"""This module writes a description as one self-contained HTML page."""

import base64
import re
from collections.abc import Sequence
from typing import Any

from reportgen.formulas.cells import Cell
from reportgen.formulas.expression import FALSE
from reportgen.outputs.html.form import input_cells, shown_form
from reportgen.outputs.html.script_data import ScriptData
from reportgen.outputs.html.shown import shown_block
from reportgen.outputs.html.templating import Templates
from reportgen.report.blocks import Figures
from reportgen.report.colours import PAPER, readable_on, shading_colour
from reportgen.report.description import Description, Section

DARK_PAPER = "#14181F"


def page_text(description: Description) -> str:
    branding, cells = description.branding, input_cells(description)
    script = ScriptData(cells)
    sections = [
        _section(section, script, branding.accent)
        for section in description.sections
        if section.blocks_for("page")
    ]
    summary = sections[0]["blocks"]
    first_chart = next((at for at, block in enumerate(summary) if block["kind"] == "charts"), len(summary))
    summary.insert(first_chart, shown_form(description, cells, script))
    # Programs read some results by name that no block shows, so the page holds them out of sight.
    named = tuple(each for each in description.marks.values() if isinstance(each, Cell) and each.is_result)
    if named:
        unseen = Section("", "", "", (Figures(named, shown_while=FALSE),))
        sections[-1]["blocks"] += _section(unseen, script, branding.accent)["blocks"]
    shade = shading_colour(branding.accent)
    logo = (
        branding.logo
        and f"data:image/{branding.logo.subtype};base64,{base64.b64encode(branding.logo.content).decode()}"
    )
    return Templates(branding).render(
        "page.html",
        title=description.title,
        sections=sections,
        families=_families(sections),
        script_data=script.script_data(),
        logo=logo,
        accent=branding.accent,
        accent_on_light=readable_on(PAPER, branding.accent, 5.5),
        accent_on_dark=readable_on(DARK_PAPER, branding.accent, 7),
        shade=shade,
        shade_on_light=readable_on(PAPER, shade, 5.5),
        shade_on_dark=readable_on(DARK_PAPER, shade, 7),
    )


def _section(section: Section, script: ScriptData, accent: str) -> dict[str, Any]:
    blocks: list[dict[str, Any]] = []
    for block in section.blocks_for("page"):
        shown = shown_block(block, accent)
        shown |= script.of_block(block, shown) | {"notes": []}
        follows_a_table = bool(blocks) and blocks[-1]["kind"] == "table"
        (blocks[-1]["notes"] if follows_a_table and shown.get("tone") == "note" else blocks).append(shown)
    is_folded = section.folded or section.supporting
    if is_folded and len(blocks) == 1:
        blocks[0]["folded"] = False  # one fold is enough
    family, member = section.family or (section.name, "")
    return {
        "name": section.name,
        "title": section.title,
        "guide": section.guide,
        "folded": is_folded,
        "family": family,
        "anchor": re.sub(r"[^a-z0-9]+", "-", family.lower()),
        "member": member,
        "blocks": blocks,
    }


def _families(sections: Sequence[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    """Group the sections that share a heading and a picker. Most stand alone."""
    families: dict[str, list[dict[str, Any]]] = {}
    for section in sections:
        families.setdefault(section["family"], []).append(section)
    return list(families.values())
