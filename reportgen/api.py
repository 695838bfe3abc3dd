"""Defines the report that `build` returns, and that the command prints and saves."""

import html
import json
import os
import warnings
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from reportgen.errors import InputError
from reportgen.extras import require_extra
from reportgen.options.keywords import in_python_words
from reportgen.options.settings import Settings
from reportgen.outputs import files
from reportgen.outputs.fingerprints import FileHashes
from reportgen.outputs.saving import COMPANIONS, Destination, input_paths, stale_notice, stem_of
from reportgen.outputs.terminal import summary_text
from reportgen.pipeline import build_from
from reportgen.report.description import Finding
from reportgen.report.records import public_tables

if TYPE_CHECKING:
    import pandas as pd


Target = str | os.PathLike[str] | BinaryIO


class Report:
    """Holds a finished report's tables and findings, and saves the files that show them."""

    def __init__(
        self, data: Any, settings: Settings, progress: Callable[[float], None] | None = None
    ) -> None:
        if settings.slides:
            require_extra("slides", "--slides")
        built = build_from(data, settings, progress)
        self.description = built.description
        self._settings = built.study.settings
        self._inputs = input_paths(data, settings)
        self._named_after = data if isinstance(data, str | os.PathLike) else None
        self.contacts = built.contacts
        """This holds the contact list's files, message and counts, or None without `contacts`."""

    @property
    def headline(self) -> str:
        """Return the answer in one sentence."""
        return self.description.headline

    @property
    def findings(self) -> list[Finding]:
        """Return the warnings and notes, most important first. Each has a `code`, a `level` and a `text`."""
        return list(self.description.findings)

    @property
    def input(self) -> dict[str, Any]:
        """Return the source's name and hash, and how many rows were read, used and left out."""
        return dict(self.description.input)

    @cached_property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """Return every table by name, such as `summary`, `bins`, `thresholds` and `decision`."""
        import pandas as pd

        return {
            name: pd.DataFrame(rows)
            for name, rows in public_tables(self.description.records, float("nan")).items()
        }

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints, as plain Python values."""
        contacts = (
            {"contacts": {"message": self.contacts.message, **self.contacts.counts}} if self.contacts else {}
        )
        return {
            "headline": self.headline,
            "tables": public_tables(self.description.records, None),
            "findings": [asdict(finding) for finding in self.findings],
            "input": self.input,
            **contacts,
        }

    def to_json(self) -> str:
        """Return what `--json` prints, as text."""
        return json.dumps(self.to_dict(), allow_nan=False)

    @in_python_words()
    def to_excel(self, target: Target, *, force: bool = False) -> None:
        """Write the workbook to a path or a binary file.

        An existing file is replaced only if reportgen wrote it and nobody has changed it, or if `force` is
        set.
        """
        self._write(target, lambda _: files.workbook(self.description), force)

    @in_python_words()
    def to_html(self, target: Target, *, force: bool = False) -> None:
        """Write the page to a path or a binary file."""
        self._write(target, lambda hashes: files.page(self.description, hashes), force)

    @in_python_words()
    def save(
        self,
        out: str | os.PathLike[str] | None = None,
        *,
        force: bool = False,
        tell: Callable[[str], object] = warnings.warn,
    ) -> list[Path]:
        """Write the workbook and the page, and any email draft, slides or contact list. Return their paths.

        Files that an earlier run saved under this name, and that this run does not replace, are removed, or
        renamed if someone could miss them. `tell` is called with a sentence about each.
        """
        _refuse_open_workbook(out)
        place = self._settings.out if out is None else Path(out).expanduser()
        destination = self._destination(stem_of(self._named_after, place), force)
        lists = self.contacts.files if self.contacts else {}
        with destination.lock():
            written = files.every_file(self.description, self._settings, destination, lists)
            moved = destination.save_all(written)
        for stale in moved.items():
            tell(stale_notice(*stale))
        return list(map(destination.path, written))

    def _destination(self, stem: Path, force: bool) -> Destination:
        return Destination(stem, self._inputs, force or self._settings.force)

    def _write(self, target: Target, content: Callable[[FileHashes], bytes], force: bool) -> None:
        _refuse_open_workbook(target)
        if isinstance(target, str | os.PathLike):
            path = Path(target).expanduser()
            destination = self._destination(path.parent / path.stem, force)
            with destination.lock():
                destination.save_one(path.suffix, content(destination.hashes_for(COMPANIONS)))
        else:
            target.write(content(()))

    def __repr__(self) -> str:
        return summary_text(self.description)

    @in_python_words()
    def _repr_html_(self) -> str:
        """Return the page for a notebook, in a frame that keeps its styles apart from the notebook's."""
        # Without a base of its own, a link within the page would lead to the notebook's address.
        page = (
            files.page(self.description, ()).decode().replace("<head>", '<head><base href="about:srcdoc">', 1)
        )
        title = html.escape(self.description.title)
        frame = 'sandbox="allow-scripts allow-downloads" style="width:100%;height:760px;border:0"'
        return f'<iframe title="{title}" {frame} srcdoc="{html.escape(page)}"></iframe>'


def _refuse_open_workbook(target: object) -> None:
    """Refuse a pandas ExcelWriter. It passes for a path, and writing there would lose its other sheets."""
    if hasattr(type(target), "book") or hasattr(type(target), "worksheets"):
        raise InputError(
            "The report is a whole workbook, so it cannot be added to an ExcelWriter or another open "
            "workbook. Give it a file of its own, as in report.to_excel('report.xlsx'). To add one of its "
            "tables to your workbook, use report.tables['bins'].to_excel(writer, sheet_name='Bins')."
        )
