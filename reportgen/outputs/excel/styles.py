"""Makes each cell style once, and names it by its role."""

from typing import Any

from reportgen.report import colours
from reportgen.report.colours import INK, MUTED, RULE

INPUT_INK, INPUT_FILL, INPUT_BORDER = "#0B3FA8", "#FFF8DC", "#C9B56B"
ALARM_INK, ALARM_FILL = "#B00020", "#FDE7E9"
SUPPORTING_TAB = "#B8BEC8"
STATUS_FILLS = {"Green": "#D8F0E3", "Amber": "#FFE7B3", "Red": "#F8CFC8"}


class Styles:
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
