"""Writes a report's description as an email draft. Nothing is ever sent."""

import hashlib
from collections.abc import Mapping, Sequence
from email.errors import HeaderParseError
from email.header import Header
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import getaddresses
from pathlib import PurePath

from reportgen.errors import InputError, quoted
from reportgen.formulas.text import plain
from reportgen.outputs.html.blocks import shown_block, shown_blocks
from reportgen.outputs.html.page import Templates
from reportgen.outputs.pictures import chart_png
from reportgen.outputs.terminal import mail_tables, mail_text
from reportgen.report.colours import PAPER, readable_on, shading_colour, tint
from reportgen.report.description import Description

MEDIA_TYPES = {
    ".xlsx": ("application", "vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    ".html": ("text", "html"),
    ".pptx": ("application", "vnd.openxmlformats-officedocument.presentationml.presentation"),
}
LONGEST_SUBJECT, SHORTEST_TITLE = 80, 20


def draft_bytes(
    description: Description, recipients: Sequence[str], attachments: Mapping[str, bytes]
) -> bytes:
    branding, templates = description.branding, Templates(description.branding)
    summary = description.sections[0]
    blocks = shown_blocks(summary, "email", branding.accent)
    drawing = next(block for block in blocks if block["kind"] == "charts")["drawings"][0]
    tables = [shown_block(table, branding.accent) for table in mail_tables(description)]
    names = [plain(name, 255) for name in attachments]
    context = {"title": description.title, "guide": summary.guide, "attachments": names}

    # The first header marks a draft for Outlook, which also needs there to be no Date or Message-ID.
    # The second marks it for Apple Mail.
    message = EmailMessage(policy=SMTP)
    message["X-Unsent"] = "1"
    message["X-Uniform-Type-Identifier"] = "com.apple.mail-draft"
    # The policy's own folding can move a whole subject to the next line, where it gains a leading space.
    subject = Header(subject_line(description.title, description.subject), header_name="Subject")
    message.set_raw("Subject", subject.encode(maxlinelen=76))
    if recipients:
        message["To"] = addresses_of(recipients)
    message.set_content(
        templates.render("email.txt", summary=mail_text(description), **context), cte="quoted-printable"
    )
    body = templates.render(
        "email.html",
        blocks=blocks,
        tables=tables,
        drawing=drawing,
        has_logo=branding.logo is not None,
        accent=readable_on(PAPER, branding.accent),
        pale=tint(shading_colour(branding.accent), 0.92),
        tile_ink=readable_on(PAPER, shading_colour(branding.accent)),
        **context,
    )
    message.add_alternative(body, subtype="html", cte="quoted-printable")
    _, html_part = message.iter_parts()
    assert isinstance(html_part, EmailMessage)
    picture = chart_png(drawing.chart, branding.accent)
    html_part.add_related(
        picture, "image", "png", cid="<chart@reportgen>", filename="chart.png", disposition="inline"
    )
    html_part.set_param("type", "text/html")  # RFC 2387 asks a related part to name its root's type
    if branding.logo is not None:
        html_part.add_related(
            branding.logo.content,
            "image",
            branding.logo.subtype,
            cid="<logo@reportgen>",
            disposition="inline",
        )
    for name, content in zip(names, attachments.values(), strict=True):
        kind, subtype = MEDIA_TYPES[PurePath(name).suffix]
        charset = {"charset": "utf-8"} if kind == "text" else None
        message.add_attachment(content, kind, subtype, filename=_inert(name), params=charset)

    # The library's own boundaries are random, and the same report must give the same bytes.
    stem = hashlib.sha256(body.encode()).hexdigest()[:24]
    for number, part in enumerate(message.walk()):
        if part.is_multipart():
            part.set_boundary(f"=_{stem}_{number}")
    return message.as_bytes()


def subject_line(title: str, decision: str) -> str:
    """Join the title and the decision. Only the title is cut, because half a decision could mislead.

    >>> subject_line("Spring catalogue", "Contact the top 25%")
    'Spring catalogue: Contact the top 25%'
    """
    title, decision = _inert(title), _inert(decision)
    room = LONGEST_SUBJECT - len(f": {decision}")
    if room < min(len(title), SHORTEST_TITLE):
        return plain(title, LONGEST_SUBJECT)
    return f"{plain(title, room)}: {decision}"


def addresses_of(recipients: Sequence[str]) -> list[Address]:
    addresses = []
    for given in recipients:
        try:
            if plain(given, len(given)) != given:
                raise ValueError
            for name, address in getaddresses([given.replace(";", ",").strip(", ")]):
                if not address.isascii():
                    raise ValueError
                addresses.append(Address(_inert(name), addr_spec=address))
        except (ValueError, IndexError, HeaderParseError):
            raise InputError(
                f"--to needs an address such as name@example.com, not {quoted(given)}."
            ) from None
    return addresses


def _inert(text: str) -> str:
    """Stop a mail program from decoding =?...?= in users' text, because the result could break the line."""
    return text.replace("=?", "=\u200b?")
