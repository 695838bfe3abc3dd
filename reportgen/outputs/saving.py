"""Decides where a report's files go.

No file that someone would miss is overwritten, and no file of an earlier run stays beside the new report
under its current name.
"""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from pathlib import Path
from typing import Any

import polars as pl

from reportgen.errors import InputError
from reportgen.options.settings import Settings
from reportgen.outputs import fingerprints
from reportgen.outputs.replacing import cannot_write, hidden_beside, locked, named, replace_together

# What each file adds to the report's name.
WORKBOOK, PAGE, DRAFT, DECK = ".xlsx", ".html", ".eml", ".pptx"
CONTACTS, CONTROL = "-contacts.csv", "-control.csv"
LISTS = (CONTACTS, "-contacts.xlsx", CONTROL, "-control.xlsx")
COMPANIONS = (DRAFT, DECK, *LISTS)

# A file is named in 'quotes' or "quotes", or bare as in FROM scores.csv.
_NAME_IN_SQL = re.compile(r"""'((?:[^']|'')*)'|"((?:[^"]|"")*)"|\$\$(.*?)\$\$|(\w+(?:\.\w+)+)""")
_SQL_COMMENT = re.compile(r"""('[^']*'|"[^"]*")|--[^\n]*|/\*.*?\*/""", re.DOTALL)
_JOINED_TEXTS = re.compile(r"'\s*\|\|\s*'")
_POLARS_SCAN = re.compile(r"SCAN \[(.+?)(?:, \.\.\. .*)?\]$", re.MULTILINE)


@dataclass(frozen=True)
class Destination:
    """Checks and saves the files that share one report's name."""

    stem: Path
    inputs: Sequence[Path]
    force: bool

    def path(self, suffix: str) -> Path:
        return Path(f"{self.stem}{suffix}")

    def lock(self) -> AbstractContextManager[None]:
        """Keep other runs from saving under this name. Hold it from the first look at the earlier files."""
        return locked(self.path(PAGE))

    @cached_property
    def _recorded_hashes(self) -> fingerprints.FileHashes:
        """Return the hashes that the earlier page records for the files that were saved with it.

        Hidden drafts of the page count too, because a killed run may have saved a list but not yet its page.
        """
        page = self.path(PAGE)
        try:
            return fingerprints.hashes_recorded_in([page, *hidden_beside(page)])
        except OSError as error:
            raise cannot_write(page, error) from None

    def hashes_for(self, suffixes: Iterable[str]) -> set[tuple[str, str]]:
        """Return the hashes that the earlier page records for these files, so a new page can keep them."""
        present = [suffix for suffix in suffixes if self.path(suffix).exists()]
        return {(digest, suffix) for digest, suffix in self._recorded_hashes if suffix in present}

    def is_input(self, suffix: str) -> bool:
        target = self.path(suffix)
        return target.exists() and any(each.exists() and target.samefile(each) for each in self.inputs)

    def check(self, suffixes: Iterable[str]) -> None:
        """Raise InputError unless each of these files may be written."""
        for suffix in suffixes:
            try:
                if self.path(suffix).exists():
                    self._check_existing(suffix)
            except OSError as error:
                raise cannot_write(self.path(suffix), error) from None

    def _check_existing(self, suffix: str) -> None:
        target, elsewhere = self.path(suffix), "Choose another name with --out"
        if self.is_input(suffix):
            raise InputError(
                f"{named(target)} is one of the files that this run reads, so it is never overwritten. "
                f"{elsewhere}."
            )
        if not target.is_file():
            raise InputError(f"{named(target)} already exists as a folder or a special file. {elsewhere}.")
        self._check_closed(target)
        if not (
            self.force
            or target.stat().st_size == 0
            or fingerprints.is_untouched(target, self._recorded_hashes)
        ):
            raise InputError(
                f"{named(target)} already exists. Either reportgen did not write it, or someone has saved it "
                f"since. {elsewhere}, or replace it with --force."
            )

    def _check_closed(self, target: Path) -> None:
        """Refuse a file that is open in Office or LibreOffice, which then keep a lock file beside it."""
        locks = (f"~${target.name}", f".~lock.{target.name}#")
        if not self.force and any(target.with_name(lock).exists() for lock in locks):
            program = "a slide program" if target.suffix == DECK else "a spreadsheet program"
            raise InputError(
                f"{named(target)} is open in {program}. Close it, or choose another name with --out."
            )

    def save_one(self, suffix: str, content: bytes) -> None:
        self.check([suffix])
        replace_together({self.path(suffix): content}, {})

    def save_all(self, files: Mapping[str, bytes]) -> dict[Path, Path | None]:
        """Save the files. Return each outdated file with its new name, or with None if it was removed."""
        self.check(files)
        try:
            moves = dict(self._outdated_files(files))
        except OSError as error:
            raise cannot_write(self.stem, error) from None
        page_last = sorted(files, key=lambda suffix: suffix == PAGE)
        replace_together({self.path(suffix): files[suffix] for suffix in page_last}, moves)
        return moves

    def _outdated_files(self, files: Mapping[str, bytes]) -> Iterator[tuple[Path, Path | None]]:
        """Yield each file of an earlier run that must go, with its new name, or with None to remove it."""
        ours = [
            suffix for suffix in COMPANIONS if self._was_written_by_us(suffix) and not self.is_input(suffix)
        ]
        # Who was held back, and who was not, is the only record of an experiment that may be under way.
        redrawn = CONTROL in ours and any(
            self.path(suffix).read_bytes() != files.get(suffix)
            for suffix in (CONTACTS, CONTROL)
            if suffix in ours
        )
        for suffix in ours:
            path, is_record = self.path(suffix), redrawn and suffix in LISTS
            if is_record or suffix not in files:
                self._check_closed(path)
                is_spare = not is_record and fingerprints.is_untouched(path, self._recorded_hashes)
                yield path, None if is_spare else _outdated_name(path)

    def _was_written_by_us(self, suffix: str) -> bool:
        path = self.path(suffix)
        return path.is_file() and (bool(self.hashes_for([suffix])) or fingerprints.began_as_our_mail(path))


def _outdated_name(path: Path) -> Path:
    endings = chain([""], (f"-{number}" for number in count(2)))
    names = (path.with_stem(f"{path.stem}-outdated{ending}") for ending in endings)
    return next(name for name in names if not name.exists())


def stale_notice(path: Path, new_name: Path | None) -> str:
    if new_name is None:
        return f"Removed {named(path)}, which belonged to the earlier report."
    return f"Renamed {named(path)} to {named(new_name)}, because it belongs to the earlier report."


def stem_of(data: Any, out: Path | None) -> Path:
    """Return the path of the report's files, without an extension."""
    out = out or Path()
    if out.is_dir():
        return out / _default_name(data)
    return out.with_suffix("") if out.suffix.lower() in (WORKBOOK, PAGE, DRAFT, DECK) else out


def _default_name(data: Any) -> str:
    if not isinstance(data, str | os.PathLike) or str(data) == "-":
        return "report"
    source = Path(data)
    name = next((part for part in reversed(source.parts) if not set(part) & set("*?")), "")
    stem = Path(re.sub(r"\.(gz|bz2|xz|zip)$", "", name)).stem
    return f"{stem}-report" if stem.strip(".") else "report"


def suffixes_asked_for(settings: Settings) -> list[str]:
    """Return the endings of the files to write, as far as they are known before the data is read."""
    wanted = {
        DECK: settings.slides,
        DRAFT: settings.email,
        CONTACTS: settings.contacts is not None,
        CONTROL: settings.hold_back,
    }
    return [WORKBOOK, PAGE, *(suffix for suffix, option in wanted.items() if option)]


def input_paths(data: Any, settings: Settings) -> list[Path]:
    """Return every file that the data and the options name, also by a pattern or inside a query."""
    options = [value for name, value in vars(settings).items() if name != "out" and isinstance(value, Path)]
    names = [*_names_in(data), *_names_in(settings.outcomes), *_names_in_sql(settings.query or "")]
    names += _names_in(settings.contacts)
    paths = [*options, *settings.settings, *(path for name in names for path in _matching(name))]
    if settings.templates is not None:
        from reportgen.outputs.html.templating import TEMPLATES

        paths += [settings.templates / each.name for each in TEMPLATES.iterdir()]
    return [path.absolute() for path in paths]


def _names_in(data: Any) -> list[str]:
    """Return the paths or patterns from which this data is read. A frame in memory has none."""
    if isinstance(data, str | os.PathLike):
        return ["/dev/stdin" if str(data) == "-" else os.fsdecode(data)]
    if isinstance(data, pl.LazyFrame):
        return _POLARS_SCAN.findall(data.explain(optimized=False))
    if hasattr(type(data), "sql_query"):  # a DuckDB relation
        return list(_names_in_sql(data.sql_query()))
    if hasattr(type(data), "inputFiles"):  # a Spark DataFrame
        from urllib.request import url2pathname

        return [url2pathname(url[5:]) for url in data.inputFiles() if url.startswith("file:")]
    return []


def _names_in_sql(query: str) -> Iterator[str]:
    """Yield each text in a query that could be a file's name. One that is not matches no file."""
    query = _JOINED_TEXTS.sub("", _SQL_COMMENT.sub(lambda found: found[1] or " ", query))
    for single, double, dollars, bare in _NAME_IN_SQL.findall(query):
        name = single.replace("''", "'") or double.replace('""', '"') or dollars or bare
        if re.search(r"\w", name):  # a text such as '*' would match every file
            yield name.removeprefix("file://")


def _matching(name: str) -> list[Path]:
    """Return the file of this name, or else the files that match it as a pattern."""
    name = os.path.expanduser(name)  # noqa: PTH111 (unlike Path's own method, it never raises)
    if "\0" in name:
        return []
    return [Path(name)] if os.path.lexists(name) else list(map(Path, glob.glob(name, recursive=True)))  # noqa: PTH207
