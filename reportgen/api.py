"""Defines the report that `build` returns, and that the command prints and saves."""

import json
import math
import os
import warnings
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, overload

from reportgen.errors import InputError, did_you_mean, listed, quoted
from reportgen.extras import require_extra
from reportgen.options.keywords import in_python_words
from reportgen.options.settings import Settings
from reportgen.outputs import files
from reportgen.outputs.fingerprints import FileHashes
from reportgen.outputs.saving import COMPANIONS, Destination, input_paths, stale_notice, stem_of
from reportgen.outputs.terminal import summary_text
from reportgen.pipeline import build_from
from reportgen.report.chart_names import charts_by_name
from reportgen.report.description import Finding
from reportgen.report.records import public_tables

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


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
        self._lead_keys = built.study.lead.keys if built.study.has_ranking else {}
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

    @property
    def metrics(self) -> dict[str, float]:
        """Return the figures in `summary` and `decision` for the ranking that the report decides with.

        Figures that do not apply are left out. Where both tables have a name, it is the one in `summary`.
        """
        figures: dict[str, float] = {}
        for table in ("summary", "decision"):
            records = [each for each in self.description.records if each.table == table]
            own = [each for each in records if each.keys == self._lead_keys]
            for row in public_tables(own, math.nan).get(table, []):
                for name, value in row.items():
                    if type(value) in (int, float) and math.isfinite(value):
                        figures.setdefault(name, float(value))
        return figures

    @property
    def charts(self) -> list[str]:
        """Return the names of the charts that `plot` can draw, such as "gain" and "roc"."""
        return list(charts_by_name(self.description))

    def plot(self, name: str = "gain", ax: "Axes | None" = None) -> "Axes":
        """Draw one of the report's `charts` on a Matplotlib Axes, or on a new figure, and return the Axes."""
        from reportgen.outputs.pictures import plot_chart

        charts = charts_by_name(self.description)
        if name not in charts:
            raise InputError(
                f"This report has no chart named {quoted(name)}.{did_you_mean(str(name), charts)} "
                f"Its charts are {listed(list(charts), 40)}."
            )
        return plot_chart(charts[name], ax)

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
    def to_excel(self, target: "Target | pd.ExcelWriter[Any]", *, force: bool = False) -> None:
        """Write the workbook to a path or a binary file, or add its sheets to a pandas ExcelWriter.

        An existing file is replaced only if reportgen wrote it and nobody has changed it, or if `force` is
        set.
        """
        if _is_open_workbook(target):
            from reportgen.outputs.excel.open_workbook import add_to_open_workbook

            add_to_open_workbook(target, self.description)
        else:
            self._write(target, lambda _: files.workbook(self.description), force)

    @overload
    def to_html(self, target: None = None) -> str: ...

    @overload
    def to_html(self, target: Target, *, force: bool = False) -> None: ...

    @in_python_words()
    def to_html(self, target: Target | None = None, *, force: bool = False) -> str | None:
        """Write the page to a path or a binary file. With no target, return it as text.

        A notebook shows that text as the page itself.
        """
        if target is None:
            from reportgen.outputs.notebook import PageText

            return PageText(files.page(self.description, ()).decode())
        self._write(target, lambda hashes: files.page(self.description, hashes), force)
        return None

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
        from reportgen.outputs.notebook import summary_html

        return summary_html(self.description)


def _is_open_workbook(target: object) -> bool:
    return hasattr(type(target), "book") or hasattr(target, "worksheets")


def _refuse_open_workbook(target: object) -> None:
    """Refuse a pandas ExcelWriter. It passes for a path, and writing there would lose its other sheets."""
    if _is_open_workbook(target):
        raise InputError(
            "Only to_excel can write to an ExcelWriter or another open workbook. Call "
            "report.to_excel(writer), or give a path here."
        )
