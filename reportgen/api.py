"""The report that Python users hold, and that the command prints and saves."""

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
from reportgen.outputs.fingerprints import Vouchers
from reportgen.outputs.saving import COMPANIONS, Destination, input_paths, stale_notice, stem_of
from reportgen.outputs.terminal import summary_text
from reportgen.pipeline import build_from
from reportgen.report.description import Finding
from reportgen.report.records import public_tables

if TYPE_CHECKING:
    import pandas as pd


Target = str | os.PathLike[str] | BinaryIO


class Report:
    """A finished report: its tables, its findings, and the files that show them."""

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
        """With the `contacts` option: its files, a message about it, and its counts."""

    @property
    def headline(self) -> str:
        """The answer in one sentence."""
        return self.description.headline

    @property
    def findings(self) -> list[Finding]:
        """What the reader should know, most important first. Each has a `code`, a `level` and a `text`."""
        return list(self.description.findings)

    @property
    def input(self) -> dict[str, Any]:
        """The source's name and hash, and the rows read, used and left out."""
        return dict(self.description.input)

    @cached_property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """Every table by name, such as `summary`, `bins`, `thresholds` and `decision`."""
        import pandas as pd

        return {
            name: pd.DataFrame(rows)
            for name, rows in public_tables(self.description.records, float("nan")).items()
        }

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints, as plain Python values."""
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
        return json.dumps(self.to_dict(), allow_nan=False)

    @in_python_words()
    def to_excel(self, target: Target, *, force: bool = False) -> None:
        """Write the workbook to a path or a binary file. Only `force` replaces a file that is not ours."""
        self._write(target, lambda _: files.workbook(self.description), force)

    @in_python_words()
    def to_html(self, target: Target, *, force: bool = False) -> None:
        """Write the page to a path or a binary file."""
        self._write(target, lambda vouchers: files.page(self.description, vouchers), force)

    @in_python_words()
    def save(
        self,
        out: str | os.PathLike[str] | None = None,
        *,
        force: bool = False,
        tell: Callable[[str], object] = warnings.warn,
    ) -> list[Path]:
        """Write what the command would, with the draft, slides and contact list if they were asked for.

        Those of an earlier run that this one does not replace are removed, or renamed if someone could miss
        them. `tell` gets a sentence about each.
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

    def _write(self, target: Target, content: Callable[[Vouchers], bytes], force: bool) -> None:
        _refuse_open_workbook(target)
        if isinstance(target, str | os.PathLike):
            path = Path(target).expanduser()
            destination = self._destination(path.parent / path.stem, force)
            with destination.lock():
                destination.save_one(path.suffix, content(destination.vouchers_for(COMPANIONS)))
        else:
            target.write(content(()))

    def __repr__(self) -> str:
        return summary_text(self.description)

    @in_python_words()
    def _repr_html_(self) -> str:
        """In a frame of its own, so that its styles and the notebook's never meet."""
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
