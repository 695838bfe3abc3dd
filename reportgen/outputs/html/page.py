"""Writes a report's description as one self-contained HTML page, with a form for its inputs."""

import base64
import math
import re
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from reportgen.errors import InputError, quoted
from reportgen.formulas.cells import Cell
from reportgen.formulas.expression import FALSE, as_expression
from reportgen.formulas.formats import TEXT
from reportgen.options.combinations import NEEDS
from reportgen.options.parsing import flag_of
from reportgen.options.settings import INPUT_CELLS
from reportgen.outputs.html.blocks import shown_block
from reportgen.outputs.html.script import ScriptData
from reportgen.report.blocks import Figures
from reportgen.report.colours import PAPER, readable_on, shading_colour
from reportgen.report.description import Branding, Description, Section

# This part renders Jinja2 templates, and prefers the user's own to ours.

_PACKAGE = Path(__file__).parents[2]
# Inside the package once installed, and beside it in a checkout.
TEMPLATES = next(
    folder for folder in (_PACKAGE / "templates", _PACKAGE.parent / "templates") if folder.is_dir()
)
# A page has one script, so its modules are joined, without their types and indents.
_MODULE_SYNTAX = re.compile(r"^import [^;]*;\n|^export |^ */\*\*(?:[^*]|\*(?!/))*\*/\n|^ +", re.MULTILINE)
# A browser would end a line between the minus and the currency.
_NEGATIVE_MONEY = re.compile(r"(\B-[^\s\d-]{1,4} ?\d[\d,.]*)")


def _unbroken(text: str) -> Markup:
    pieces = enumerate(_NEGATIVE_MONEY.split(text))
    whole = Markup('<span class="whole">{}</span>')
    return Markup().join(whole.format(piece) if at % 2 else piece for at, piece in pieces)


class Templates:
    def __init__(self, branding: Branding) -> None:
        self._own_folder = branding.templates
        self._loader = jinja2.FileSystemLoader(
            [folder for folder in (branding.templates, TEMPLATES) if folder]
        )
        self._environment = jinja2.Environment(
            loader=self._loader,
            autoescape=jinja2.select_autoescape(disabled_extensions=("txt",), default=True),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            optimized=False,  # each template is drawn once, so optimising it costs more than it saves
        )
        self._environment.filters["unbroken"] = _unbroken
        self._environment.globals["verbatim"] = self._verbatim
        self._environment.globals["module"] = lambda name: Markup(
            _MODULE_SYNTAX.sub("", self._verbatim(name))
        )

    def _verbatim(self, name: str) -> Markup:
        """Return a style sheet or script, which needs no compiling."""
        return Markup(self._loader.get_source(self._environment, name)[0])

    def render(self, name: str, **context: Any) -> str:
        try:
            return self._environment.get_template(name).render(context)
        except Exception as error:  # a template can raise anything that Python can
            if self._own_folder is None:
                raise
            culprit, line = _place_of(error, self._own_folder) or (getattr(error, "name", None) or name, None)
            place = f" (line {line})" if line else ""
            raise InputError(
                f"--templates: {quoted(culprit)} cannot be used{place}: {str(error).rstrip('.')}. If it was "
                "copied from an earlier version, make your changes again in a new copy."
            ) from None


def _place_of(error: Exception, folder: Path) -> tuple[str, int | None] | None:
    """Name the innermost of the user's templates that was running, from the lines in the traceback."""
    frames = reversed(traceback.extract_tb(error.__traceback__))
    places = ((Path(frame.filename), frame.lineno) for frame in frames)
    return next(((path.name, line) for path, line in places if path.is_relative_to(folder)), None)


# This part shows the workbook's input cells as a form on the page.

OPTION_OF_CELL = {name: option for option, name in INPUT_CELLS.items()}
PRICES = ("cost", "value", "false_alarm_cost", "miss_cost", "good_profit", "bad_loss")


@dataclass(frozen=True)
class Field:
    name: str | None
    label: str
    text: str
    choices: list[str] | None
    is_share: bool  # it is typed in per cent
    has_keypad: bool  # a phone's keypad has no minus sign


def input_cells(description: Description) -> list[Cell]:
    """Return the cells that a reader can type in and that stand for options."""
    blocks = (block for section in description.sections for block in section.blocks)
    cells = (cell for block in blocks if isinstance(block, Figures) for cell in block.cells)
    return [cell for cell in cells if cell.entry and cell.name in OPTION_OF_CELL]


def shown_form(description: Description, cells: list[Cell], script: ScriptData) -> dict[str, Any]:
    """Describe the form for its template. The share to try stands apart, with its result under it."""
    actions = (each.columns["action"] for each in description.records if "action" in each.columns)
    action = str(next(actions, "contact"))  # the follow-up of a campaign has no decision to name one
    grades = description.input["models"][0]["grades"] or ()
    trial = next((cell for cell in cells if cell.name == INPUT_CELLS["depth"]), None)
    return {
        "kind": "form",
        "title": "What if?",
        "hidden": False,
        "switch": None,
        "view": script.of_form([_rules(cell, grades) for cell in cells], action),
        "fields": [_field(cell) for cell in cells if cell is not trial],
        "trial": None if trial is None else _trial(trial, script),
    }


def _trial(cell: Cell, script: ScriptData) -> dict[str, Any]:
    result = as_expression(cell.note)
    return {"field": _field(cell), "result": TEXT.show(result.value), "view": script.of_sentence(result)}


def _rules(cell: Cell, grades: Sequence[str]) -> dict[str, Any]:
    """Return what the script needs to check a field as the command checks its option, and to save it."""
    assert cell.entry is not None and cell.name is not None
    option = OPTION_OF_CELL[cell.name]
    return {
        "name": cell.name,
        "option": option,
        "flag": flag_of(option),
        "label": cell.label,
        "currency": cell.format.prefix.strip(),
        "isShare": cell.format.percent,
        "isPrice": option in PRICES,
        "advice": cell.entry.advice,
        "least": cell.entry.least,
        "most": cell.entry.most,
        "whole": cell.entry.whole,
        "group": cell.entry.group,
        "needs": list(dict(NEEDS).get(option, ())),
        "grades": list(grades) if option == "threshold" else [],
    }


def _field(cell: Cell) -> Field:
    assert cell.entry is not None
    choices, sign = cell.entry.choices, cell.format.prefix.strip()
    text = _as_typed(cell)
    return Field(
        cell.name,
        f"{cell.label} ({sign})" if sign else cell.label,
        text,
        None if choices is None else list(dict.fromkeys([*choices.value, text])),
        is_share=cell.format.percent,
        has_keypad=cell.entry.least >= 0,
    )


def _as_typed(cell: Cell) -> str:
    if isinstance(cell.value, str):
        return cell.value
    if not math.isfinite(cell.value):
        return ""
    if cell.format.percent:
        return f"{cell.value * 100:.10g}"
    return np.format_float_positional(cell.value, trim="-")


# This part writes a description as one self-contained HTML page.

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
