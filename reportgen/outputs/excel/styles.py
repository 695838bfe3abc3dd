"""Defines how cells look, both as written and after an edit."""

from typing import Any

from xlsxwriter.utility import xl_rowcol_to_cell

from reportgen.formulas.cells import Column, Placed
from reportgen.formulas.formats import WHOLE
from reportgen.report import colours
from reportgen.report.colours import (
    FURTHER_COLOURS,
    INK,
    MUTED,
    PAPER,
    RULE,
    WARNING_FILL,
    shading_colour,
    tint,
)

INPUT_INK, INPUT_FILL, INPUT_BORDER = "#0B3FA8", "#FFF8DC", "#C9B56B"
ALARM_INK, ALARM_FILL = "#B00020", "#FDE7E9"
SUPPORTING_TAB = "#B8BEC8"
STATUS_FILLS = {"Green": "#D8F0E3", "Amber": "#FFE7B3", "Red": "#F8CFC8"}


class Styles:
    """Makes each cell style once, and finds it by its role, such as "header" or "input"."""

    def __init__(self, workbook: Any, accent: str) -> None:
        self._workbook = workbook
        self._made: dict[tuple[Any, ...], Any] = {}
        self.accent = accent
        strong, pale = (
            colours.readable_on(colours.PAPER, accent),
            colours.tint(colours.shading_colour(accent), 0.92),
        )
        wrapped = {"text_wrap": True, "valign": "top"}
        ruled = {"bottom": 1, "bottom_color": "#E8EAEE"}
        indented = {"align": "left", "indent": 1}
        warning = {"font_color": colours.WARNING_INK, "bg_color": colours.WARNING_FILL}
        divided = {"left": 1, "left_color": colours.tint(strong, 0.35)}
        tile = {"bg_color": pale, **indented, "right": 5, "right_color": colours.PAPER}
        self._roles: dict[str, dict[str, Any]] = {
            "title": {"font_size": 18, "bold": True, "font_color": strong},
            "red line": {"bold": True, "font_color": ALARM_INK},
            "guide": {"font_color": MUTED, **wrapped},
            "heading": {"font_size": 12, "bold": True, "font_color": strong, "valign": "bottom"},
            "subheading": {"bold": True, "font_color": MUTED, "valign": "bottom"},
            "headline": {"font_size": 15, "bold": True, "text_wrap": True},
            "body": {"text_wrap": True},
            "warning": {**warning, **indented, "text_wrap": True, "top": 2, "top_color": colours.PAPER},
            "possible warning": {"font_color": colours.WARNING_INK, **indented, "text_wrap": True},
            "note": {"font_color": MUTED, "font_size": 10, "text_wrap": True},
            "header": {
                "bold": True,
                "font_color": colours.PAPER,
                "bg_color": strong,
                "text_wrap": True,
                "valign": "top",  # the filter's button stands at the bottom
                "font_size": 10,
                **divided,
            },
            "value": ruled,
            "input": {
                "font_color": INPUT_INK,
                "bg_color": INPUT_FILL,
                "border": 1,
                "border_color": INPUT_BORDER,
            },
            "total": {"bold": True, "top": 1, "top_color": INK, "bottom": 1, "bottom_color": RULE},
            "label": {**ruled, "text_wrap": True},
            "figure": {**ruled, "bold": True},
            "beside": {**ruled, **indented, "font_color": MUTED, "font_size": 10, "text_wrap": True},
            "tile label": {**tile, "font_color": MUTED, "valign": "bottom"},
            "tile": {**tile, "font_size": 20, "bold": True, "font_color": strong, "shrink": True},
            "tile note": {**tile, "font_color": MUTED, "font_size": 9, **wrapped},
            "link": {**ruled, "font_color": strong, "underline": 1},
        }

    def __call__(self, role: str, **changes: Any) -> Any:
        key = (role, *changes.items())
        if key not in self._made:
            properties = {"font_color": INK, "valign": "vcenter", **self._roles[role], **changes}
            self._made[key] = self._workbook.add_format(properties)
        return self._made[key]

    def conditional(self, **look: Any) -> Any:
        """Return a style that holds only what a conditional format changes."""
        key = tuple(look.items())
        if key not in self._made:
            self._made[key] = self._workbook.add_format(look)
        return self._made[key]


# Google Sheets allows a conditional format to read only its own sheet.
RED_LINE_SHOWS = 'TRIM($A$2)<>""'
Box = tuple[int, int, int, int]  # first row, first column, last row, last column


def whole_code(count: Placed) -> str:
    """Return a format for whole counts. In a column it leaves room for the decimals of other rows."""
    return WHOLE.code + ("_." + "_0" * count.format.decimals if isinstance(count, Column) else "")


class Shader:
    """Adds conditional formats, so that the look of a cell follows an edit."""

    def __init__(self, worksheet: Any, styles: Styles) -> None:
        self._worksheet, self._styles = worksheet, styles

    def shade(self, column: Column, box: Box) -> None:
        accent = shading_colour(self._styles.accent)
        if column.shading == "bar":
            bar = {"type": "data_bar", "bar_color": tint(accent, 0.68), "bar_solid": True}
            self._worksheet.conditional_format(
                *box, bar | {"bar_no_border": True, "min_type": "num", "min_value": 0}
            )
        elif column.shading == "heat":
            # The same fixed scale in every column, so that they compare.
            low, high = tint(FURTHER_COLOURS[0], 0.72), tint(accent, 0.45)
            scale: dict[str, Any] = {"type": "3_color_scale"}
            for name, (value, colour) in {"min": (0, low), "mid": (1, PAPER), "max": (4, high)}.items():
                scale |= {f"{name}_type": "num", f"{name}_value": value, f"{name}_color": colour}
            self._worksheet.conditional_format(*box, scale)
        elif column.shading == "status":
            for status, fill in STATUS_FILLS.items():
                self._while(f'LEFT({{cell}},{len(status)})="{status}"', box, bg_color=fill)

    def keep_counts_whole(self, count: Placed, box: Box) -> None:
        fraction = f"ROUND({{cell}},{count.format.decimals})-ROUND({{cell}},0)"
        self._while(f"{fraction}=0", box, num_format=whole_code(count))
        self._while(f"{fraction}<>0", box, num_format=count.format.code)

    def strike_out_under_a_red_line(self, box: Box) -> None:
        self._while(RED_LINE_SHOWS, box, font_strikeout=True, font_color=MUTED)

    def redden_under_a_red_line(self, box: Box) -> None:
        self._while(RED_LINE_SHOWS, box, bg_color=ALARM_FILL, font_color=ALARM_INK)

    def hide_while(self, condition: str, box: Box) -> None:
        self._while(condition, box, font_color=PAPER)

    def warn_unless_empty(self, box: Box) -> None:
        self._while('TRIM({cell})<>""', box, bg_color=WARNING_FILL)

    def _while(self, condition: str, box: Box, **look: Any) -> None:
        formula = "=" + condition.format(cell=xl_rowcol_to_cell(box[0], box[1]))
        rule = {"type": "formula", "criteria": formula, "format": self._styles.conditional(**look)}
        self._worksheet.conditional_format(*box, rule)
