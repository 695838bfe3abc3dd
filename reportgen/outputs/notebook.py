"""Shows a report in a notebook: a short summary by default, or the whole page on request."""

import base64
import html
from typing import Any

from reportgen.outputs.html.blocks import shown_block
from reportgen.outputs.html.page import Templates
from reportgen.report.blocks import Charts, Figures
from reportgen.report.colours import PAPER, readable_on, shading_colour, tint
from reportgen.report.description import Description


def summary_html(description: Description) -> str:
    """Return the headline, the warnings, the tiles and two charts."""
    from reportgen.outputs.pictures import chart_svg

    accent, blocks = description.branding.accent, description.sections[0].blocks_for("email")
    tiles = [shown_block(each, accent) for each in blocks if isinstance(each, Figures) and each.tiles]
    charts = [chart for each in blocks if isinstance(each, Charts) for chart in each.charts][:2]
    return Templates(description.branding).render(
        "notebook.html",
        title=description.title,
        headline=description.headline,
        warnings=description.warnings,
        tiles=tiles[0]["figures"] if tiles else [],
        pictures=[(each, base64.b64encode(chart_svg(each, accent)).decode()) for each in charts],
        pale=tint(shading_colour(accent), 0.92),
        tile_ink=readable_on(PAPER, shading_colour(accent)),
    )


class PageText(str):
    """Holds the page's HTML as ordinary text, which a notebook shows as the page itself."""

    def _repr_html_(self) -> str:
        """Put the page in a frame, which keeps its styles apart from the notebook's."""
        # Without a base of its own, a link within the page would lead to the notebook's address.
        page = self.replace("<head>", '<head><base href="about:srcdoc">', 1)
        frame = 'sandbox="allow-scripts allow-downloads" style="width:100%;height:760px;border:0"'
        return f'<iframe title="The report" {frame} srcdoc="{html.escape(page)}"></iframe>'

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Keep a notebook from saving the page a second time, as plain text."""
        printer.text(f"<the report's page: {len(self):,} characters of HTML>")
