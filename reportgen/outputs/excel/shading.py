"""Adds conditional formats, so that the look of a cell follows an edit."""

from typing import Any

from xlsxwriter.utility import xl_rowcol_to_cell

from reportgen.formulas.cells import Column, Placed
from reportgen.formulas.formats import WHOLE
from reportgen.outputs.excel.styles import ALARM_FILL, ALARM_INK, STATUS_FILLS, Styles
from reportgen.report.colours import FURTHER_COLOURS, MUTED, PAPER, WARNING_FILL, shading_colour, tint

# Google Sheets allows a conditional format to read only its own sheet.
RED_LINE_SHOWS = 'TRIM($A$2)<>""'
Box = tuple[int, int, int, int]  # first row, first column, last row, last column


def whole_code(count: Placed) -> str:
    """Return a format for whole counts. In a column it leaves room for the decimals of other rows."""
    return WHOLE.code + ("_." + "_0" * count.format.decimals if isinstance(count, Column) else "")


class Shader:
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
