"""Builds a report's files and saves them together. No file that someone would miss is ever replaced."""

import errno
import glob
import hashlib
import io
import os
import re
import shutil
import stat
import sys
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import polars as pl

from reportgen import limits
from reportgen.errors import InputError, quoted
from reportgen.options.settings import Settings
from reportgen.report.description import Branding, Description, Logo

# This part recognises the files that reportgen wrote and nobody has changed since.
# Each carries a fingerprint, which is the hash of the rest of the file. Any program that saves the file
# again breaks the match or drops the fingerprint.

_BLANK = b"reportgen-sha256=" + b"0" * 64
_FINGERPRINT = re.compile(rb"reportgen-sha256=[0-9a-f]{64}")
_NEAR = 200  # a fingerprint lies within this many bytes of one end
_LARGEST = 500_000_000
_PROPERTIES, _PROPERTIES_END = "docProps/core.xml", b"</cp:coreProperties>"
_RECORDED_HASH = re.compile(rb"<!-- companion-sha256=([0-9a-f]{64})(?: (\S+))? -->")

# A CSV file has no room for a fingerprint, so the page records its hash and the ending of its name.
FileHashes = Collection[tuple[str, str]]


def fingerprinted_package(content: bytes) -> bytes:
    """Return a workbook or a deck with its fingerprint in the document's identifier property."""
    with ZipFile(io.BytesIO(content)) as original:
        parts, properties = original.infolist(), original.read(_PROPERTIES)
        identifier = b"<dc:identifier>" + _BLANK + b"</dc:identifier>"
        properties = properties.replace(_PROPERTIES_END, identifier + _PROPERTIES_END)
        properties = properties.replace(_BLANK, _package_fingerprint(original, properties))
        # The sheets come before the properties, so they need not be compressed again.
        place = original.namelist().index(_PROPERTIES)
        buffer = io.BytesIO()
        buffer.write(content[: parts[place].header_offset])
        with ZipFile(buffer, "w") as fingerprinted:
            fingerprinted.filelist += parts[:place]
            for part in parts[place:]:
                fingerprinted.writestr(
                    part, properties if part is parts[place] else original.read(part), ZIP_DEFLATED
                )
    return buffer.getvalue()


def fingerprinted_page(content: bytes, hashes: FileHashes) -> bytes:
    comments = "".join(f"\n<!-- companion-sha256={digest} {suffix} -->" for digest, suffix in sorted(hashes))
    return _with_fingerprint(content + comments.encode() + b"\n<!-- ", b" -->\n")


def fingerprinted_mail(content: bytes) -> bytes:
    return _with_fingerprint(b"X-Seal:\r\n ", b"\r\n" + content)


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def hashes_recorded_in(pages: Iterable[Path]) -> FileHashes:
    """Return the hashes that these pages record for the files that were saved with them.

    An early version recorded a hash without a file name, which always meant the contact list.
    """
    return {
        (digest.decode(), suffix.decode(errors="replace") or "-contacts.csv")
        for page in pages
        if page.is_file()
        for digest, suffix in _RECORDED_HASH.findall(_content(page))
    }


def is_untouched(path: Path, hashes: FileHashes) -> bool:
    """Return whether the file is exactly as reportgen wrote it."""
    content = _content(path)
    if digest_of(content) in dict(hashes):
        return True
    for found in (
        _FINGERPRINT.search(content, 0, _NEAR),
        _FINGERPRINT.search(content, max(len(content) - _NEAR // 2, 0)),
    ):
        if found and _with_fingerprint(content[: found.start()], content[found.end() :]) == content:
            return True
    return _is_untouched_package(content)


def began_as_our_mail(path: Path) -> bool:
    return _FINGERPRINT.search(_content(path), 0, _NEAR) is not None


def _is_untouched_package(content: bytes) -> bool:
    try:
        with ZipFile(io.BytesIO(content)) as package, package.open(_PROPERTIES) as part:
            properties = part.read(1_000_000)
            found = _FINGERPRINT.search(properties)
            return found is not None and found[0] == _package_fingerprint(
                package, properties.replace(found[0], _BLANK)
            )
    except (BadZipFile, KeyError, RuntimeError, zlib.error):  # RuntimeError: encrypted, or oddly compressed
        return False


def _package_fingerprint(package: ZipFile, properties: bytes) -> bytes:
    """Hash a zip by the checksum and size that it lists for each part, which saves unpacking it."""
    parts = [(part.filename, part.CRC, part.file_size) for part in package.infolist()]
    listing = repr(sorted(part for part in parts if part[0] != _PROPERTIES))
    return _fingerprint(properties + listing.encode())


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.stat().st_size <= _LARGEST else b"too large to be ours"


def _with_fingerprint(before: bytes, after: bytes) -> bytes:
    return before + _fingerprint(before + _BLANK + after) + after


def _fingerprint(content: bytes) -> bytes:
    return _BLANK[:-64] + digest_of(content).encode()


# This part changes a set of files together, or not at all.
# A file is replaced by one rename, so even after a hard kill each name holds a whole file, old or new.


def replace_together(files: Mapping[Path, bytes], moves: Mapping[Path, Path | None]) -> None:
    """Rename the files in `moves`, or remove those whose new name is None. Then write `files` in order.

    If any step fails, the earlier steps are undone.
    """
    target = next(iter(files))
    try:
        with ExitStack() as tidy, ExitStack() as undo:
            drafts, copies = {}, {}
            for target, content in files.items():
                drafts[target] = _hidden_name(target, "new")
                tidy.callback(_remove, drafts[target])
                _write(drafts[target], content, like=target)
                if target.exists():
                    copies[target] = _hidden_name(target, "old")
                    tidy.callback(_remove, copies[target])
                    shutil.copy2(target, copies[target])
            for target, new_name in moves.items():
                moved = new_name or _hidden_name(target, "old")
                undo.callback(_move_back, moved, target)
                target.replace(moved)
            for target, draft in drafts.items():
                undo.callback(_put_back, target.resolve(), copies.get(target), draft)
                _put(draft, target.resolve())
            undo.pop_all()
    except OSError as error:
        raise cannot_write(target, error) from None
    for target in (*files, *moves):
        for leftover in hidden_beside(target):
            _remove(leftover)


@contextmanager
def locked(target: Path) -> Iterator[None]:
    """Hold a lock on this name, and refuse if another run holds it. A run that is killed releases it too."""
    with ExitStack() as stack:
        try:
            lock = Path(f"{_hidden_stem(target)}.lock")
            lock.parent.mkdir(parents=True, exist_ok=True)
            is_ours = _take_lock(lock, stack)
        except OSError as error:
            raise cannot_write(target, error) from None
        if not is_ours:
            raise InputError(
                f"Another run is saving {named(target)} right now. Try again, or choose another name with "
                "--out. Nothing was changed."
            )
        yield


def _take_lock(lock: Path, stack: ExitStack) -> bool:
    """Return whether the lock file is now ours. Closing the `stack` releases and removes it."""
    if sys.platform == "win32":
        try:  # Windows removes such a file when it is closed, however the process ends
            stack.callback(os.close, os.open(lock, os.O_CREAT | os.O_EXCL | os.O_TEMPORARY))
        except FileExistsError:
            return False
        return True
    import fcntl

    file = stack.enter_context(lock.open("ab"))
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The run before may have removed the file between our opening it and locking it.
        if not os.path.samestat(os.fstat(file.fileno()), lock.stat()):
            return False
    except (BlockingIOError, FileNotFoundError):
        return False
    stack.callback(_remove, lock)
    return True


def hidden_beside(target: Path) -> list[Path]:
    """Return the hidden drafts and copies of a file, which only a run that was killed leaves behind."""
    stem = _hidden_stem(target)
    return list(stem.parent.glob(f"{glob.escape(stem.name)}????????.[no][el][wd]"))


def _hidden_stem(target: Path) -> Path:
    """Return how the hidden names for this file start. A checksum keeps long names short and distinct."""
    real = target.resolve()
    return real.with_name(f".{real.name[:40]}.{zlib.crc32(os.fsencode(real.name)):08x}")


def _hidden_name(target: Path, stage: str) -> Path:
    return Path(f"{_hidden_stem(target)}{os.urandom(4).hex()}.{stage}")


def _write(path: Path, content: bytes, like: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        if like.exists():
            shutil.copymode(like, path)  # a report that was kept private stays so
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # some file systems only report a full disk here


def _make_writable(path: Path) -> None:
    """Clear the read-only flag, because Windows will neither replace nor remove such a file."""
    with suppress(OSError):
        path.chmod(path.stat().st_mode | stat.S_IWUSR)


def _put(source: Path, target: Path) -> None:
    _make_writable(target)
    source.replace(target)


def _remove(path: Path) -> None:
    _make_writable(path)
    with suppress(OSError):
        path.unlink()


def _put_back(target: Path, copy: Path | None, draft: Path) -> None:
    if copy is None:
        _remove(target)
    elif draft.exists():  # it never took the target's place
        with suppress(OSError):
            shutil.copymode(copy, target)
    else:
        _put(copy, target)


def _move_back(moved: Path, target: Path) -> None:
    if moved.exists():
        moved.replace(target)


def named(target: Path) -> str:
    return quoted(target, 200)


def cannot_write(target: Path, error: OSError) -> InputError:
    cause = f"{error.strerror}. Choose another place with --out"
    if error.errno == errno.ENOSPC:
        cause = "the disk is full. Free some space, or choose another place with --out"
    elif isinstance(error, PermissionError):
        cause = (
            "it is open in Excel, or you may not write in its folder. Close it, or choose another "
            "place with --out"
        )
    return InputError(f"Cannot write {named(target)}: {cause}. Nothing was changed.")


# This part decides where a report's files go.
# No file that someone would miss is overwritten, and no file of an earlier run stays beside the new report
# under its current name.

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
    def _recorded_hashes(self) -> FileHashes:
        """Return the hashes that the earlier page records for the files that were saved with it.

        Hidden drafts of the page count too, because a killed run may have saved a list but not yet its page.
        """
        page = self.path(PAGE)
        try:
            return hashes_recorded_in([page, *hidden_beside(page)])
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
        if not (self.force or target.stat().st_size == 0 or is_untouched(target, self._recorded_hashes)):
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
                is_spare = not is_record and is_untouched(path, self._recorded_hashes)
                yield path, None if is_spare else _outdated_name(path)

    def _was_written_by_us(self, suffix: str) -> bool:
        path = self.path(suffix)
        return path.is_file() and (bool(self.hashes_for([suffix])) or began_as_our_mail(path))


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
        from reportgen.outputs.html.page import TEMPLATES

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


# This part builds the bytes of each file. A writer is imported only when it is used, to save time.


def workbook(description: Description) -> bytes:
    from reportgen.outputs.excel.workbook import workbook_bytes

    return fingerprinted_package(workbook_bytes(description))


def page(description: Description, hashes: FileHashes) -> bytes:
    from reportgen.outputs.html.page import page_text

    return fingerprinted_page(page_text(description).encode(), hashes)


def deck(description: Description) -> bytes:
    from reportgen.outputs.slides import deck_bytes

    return fingerprinted_package(deck_bytes(description))


def draft(description: Description, settings: Settings, attachments: dict[str, bytes]) -> bytes:
    from reportgen.outputs.mail import draft_bytes

    return fingerprinted_mail(draft_bytes(description, settings.to, attachments))


def every_file(
    description: Description, settings: Settings, destination: Destination, lists: Mapping[str, bytes]
) -> dict[str, bytes]:
    """Return the bytes of every file, by the ending that it adds to the report's name, such as ".xlsx"."""
    slides = {DECK: deck(description)} if settings.slides else {}
    hashes = destination.hashes_for(filter(destination.is_input, COMPANIONS))
    hashes |= {(digest_of(content), suffix) for suffix, content in {**slides, **lists}.items()}
    files = {WORKBOOK: workbook(description), PAGE: page(description, hashes), **slides}
    if settings.email:  # the lists name people, so they are never attached
        attachments = {destination.path(suffix).name: content for suffix, content in files.items()}
        files[DRAFT] = draft(description, settings, attachments)
    return files | dict(lists)


# This part checks the user's logo and templates before any work is done.


def branding_of(settings: Settings) -> Branding:
    if settings.templates is not None and not settings.templates.is_dir():
        raise InputError(f"--templates needs a folder, and {quoted(settings.templates)} is none.")
    return Branding(settings.accent, _logo(settings), settings.templates)


def _logo(settings: Settings) -> Logo | None:
    if settings.logo is None:
        return None
    from xlsxwriter.image import Image

    name = quoted(settings.logo.name)
    try:
        with settings.logo.open("rb") as file:
            content = file.read(limits.LOGO_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the logo {name}: {error.strerror}.") from None
    if len(content) > limits.LOGO_BYTES:
        raise InputError(
            f"The logo {name} is over {limits.LOGO_BYTES // 1000} KB, too much for an email. Save it smaller."
        )
    try:
        image = Image(io.BytesIO(content))
        kind = image.image_type.lower() if image.width and image.height else None
    except Exception:  # a cut-off file fails wherever XlsxWriter happens to be reading
        kind = None
    if kind not in ("png", "jpeg"):
        raise InputError(f"The logo {name} must be a PNG or JPEG picture.")
    return Logo(content, kind)
