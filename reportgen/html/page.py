"""A description as one self-contained HTML page."""

import base64

from reportgen.html.shown import shown_blocks
from reportgen.html.templating import Templates
from reportgen.report.colours import PAPER, readable_on
from reportgen.report.description import Description

DARK_PAPER = "#14181F"


def page_text(description: Description) -> str:
    look = description.look
    sections = [
        {"name": section.name, "title": section.title, "guide": section.guide, "blocks": blocks}
        for section in description.sections
        if (blocks := shown_blocks(section, "page", look.accent))
    ]
    logo = (
        look.logo and f"data:image/{look.logo.subtype};base64,{base64.b64encode(look.logo.content).decode()}"
    )
    return Templates(look).render(
        "page.html",
        title=description.title,
        sections=sections,
        logo=logo,
        accent=look.accent,
        accent_on_light=readable_on(PAPER, look.accent, 5.5),
        accent_on_dark=readable_on(DARK_PAPER, look.accent, 7),
    )
