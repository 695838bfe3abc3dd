"""The files of a run: their names, their bytes, and the inputs that they must not replace."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reportgen.options.settings import Settings
from reportgen.outputs import fingerprints
from reportgen.report.description import Description


@dataclass(frozen=True)
class Targets:
    workbook: Path
    page: Path
    draft: Path | None
    contacts: Path | None

    @classmethod
    def of(cls, data: Any, settings: Settings) -> "Targets":
        out = settings.out or Path()
        if out.is_dir():
            out /= _default_name(data)
        elif out.suffix.lower() in (".xlsx", ".html", ".eml"):
            out = out.with_suffix("")
        return cls(
            Path(f"{out}.xlsx"),
            Path(f"{out}.html"),
            Path(f"{out}.eml") if settings.email else None,
            Path(f"{out}-contacts.csv") if settings.contacts else None,
        )

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.workbook, self.page, self.draft, self.contacts) if path]


def _default_name(data: Any) -> str:
    if not isinstance(data, str | os.PathLike) or str(data) == "-":
        return "report"
    source = Path(data)
    name = next((part for part in reversed(source.parts) if not set(part) & set("*?")), "")
    stem = Path(name.removesuffix(".gz")).stem
    return f"{stem}-report" if stem.strip(".") else "report"


def input_paths(data: Any, settings: Settings) -> list[Path]:
    paths = [settings.contacts, *settings.settings, settings.logo]
    if isinstance(data, str | os.PathLike):
        paths.append(Path("/dev/stdin") if str(data) == "-" else Path(data).expanduser())
    return [path.absolute() for path in paths if path]


# Each writer is imported when it is used, so that a run pays only for what it makes.


def workbook(description: Description) -> bytes:
    from reportgen.outputs.excel.workbook import workbook_bytes

    return fingerprints.sealed_workbook(workbook_bytes(description))


def page(description: Description, contacts: bytes | None = None) -> bytes:
    from reportgen.outputs.html.page import page_text

    return fingerprints.sealed_page(page_text(description).encode(), contacts)


def draft(description: Description, settings: Settings, attachments: dict[str, bytes]) -> bytes:
    from reportgen.outputs.mail import draft_bytes

    return fingerprints.sealed_mail(draft_bytes(description, settings.to, attachments))


def every_file(
    description: Description, settings: Settings, targets: Targets, contacts: bytes | None
) -> dict[Path, bytes]:
    files = {targets.workbook: workbook(description), targets.page: page(description, contacts)}
    if targets.draft:  # the contact list names people, so it is never attached
        files[targets.draft] = draft(
            description, settings, {path.name: content for path, content in files.items()}
        )
    if targets.contacts and contacts is not None:
        files[targets.contacts] = contacts
    return files
