"""A description as one self-contained HTML page."""

import base64

from reportgen.outputs.html.shown import shown_blocks
from reportgen.outputs.html.templating import Templates
from reportgen.report.colours import PAPER, readable_on
from reportgen.report.description import Description

DARK_PAPER = "#14181F"


def page_text(description: Description) -> str:
    branding = description.branding
    sections = [
        {"name": section.name, "title": section.title, "guide": section.guide, "blocks": blocks}
        for section in description.sections
        if (blocks := shown_blocks(section, "page", branding.accent))
    ]
    logo = (
        branding.logo
        and f"data:image/{branding.logo.subtype};base64,{base64.b64encode(branding.logo.content).decode()}"
    )
    return Templates(branding).render(
        "page.html",
        title=description.title,
        sections=sections,
        logo=logo,
        accent=branding.accent,
        accent_on_light=readable_on(PAPER, branding.accent, 5.5),
        accent_on_dark=readable_on(DARK_PAPER, branding.accent, 7),
    )
