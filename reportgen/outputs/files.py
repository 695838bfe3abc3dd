"""Builds the bytes of each file. Each writer is imported on use, so a run pays only for what it makes."""

from collections.abc import Mapping

from reportgen.options.settings import Settings
from reportgen.outputs import fingerprints
from reportgen.outputs.saving import COMPANIONS, DECK, DRAFT, PAGE, WORKBOOK, Destination
from reportgen.report.description import Description


def workbook(description: Description) -> bytes:
    from reportgen.outputs.excel.workbook import workbook_bytes

    return fingerprints.fingerprinted_package(workbook_bytes(description))


def page(description: Description, hashes: fingerprints.FileHashes) -> bytes:
    from reportgen.outputs.html.page import page_text

    return fingerprints.fingerprinted_page(page_text(description).encode(), hashes)


def deck(description: Description) -> bytes:
    from reportgen.outputs.slides.deck import deck_bytes

    return fingerprints.fingerprinted_package(deck_bytes(description))


def draft(description: Description, settings: Settings, attachments: dict[str, bytes]) -> bytes:
    from reportgen.outputs.mail import draft_bytes

    return fingerprints.fingerprinted_mail(draft_bytes(description, settings.to, attachments))


def every_file(
    description: Description, settings: Settings, destination: Destination, lists: Mapping[str, bytes]
) -> dict[str, bytes]:
    """Return the bytes of every file, by the ending that it adds to the report's name, such as ".xlsx"."""
    slides = {DECK: deck(description)} if settings.slides else {}
    hashes = destination.hashes_for(filter(destination.is_input, COMPANIONS))
    hashes |= {(fingerprints.digest_of(content), suffix) for suffix, content in {**slides, **lists}.items()}
    files = {WORKBOOK: workbook(description), PAGE: page(description, hashes), **slides}
    if settings.email:  # the lists name people, so they are never attached
        attachments = {destination.path(suffix).name: content for suffix, content in files.items()}
        files[DRAFT] = draft(description, settings, attachments)
    return files | dict(lists)
