"""Writes a set of files whole or not at all, and never over anything that someone would miss."""

import errno
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from reportgen.errors import InputError, quoted
from reportgen.outputs.fingerprints import is_untouched


def check_targets(targets: Iterable[Path], inputs: Sequence[Path], force: bool) -> None:
    targets = list(targets)
    page = next((target for target in targets if target.suffix == ".html"), None)
    for target in targets:
        try:
            if target.exists():
                _check_existing(target, inputs, force, page)
        except OSError as error:
            raise _cannot_write(target, error) from None


def _check_existing(target: Path, inputs: Sequence[Path], force: bool, page: Path | None) -> None:
    name = _named(target)
    if any(source.exists() and target.samefile(source) for source in inputs):
        raise InputError(
            f"{name} is an input of this run, and is never overwritten. Choose another name with --out."
        )
    if not target.is_file():
        raise InputError(f"{name} is in the way, and is no ordinary file. Choose another name with --out.")
    if force:
        return
    # What Excel and LibreOffice leave beside a file while it is open.
    if any(target.with_name(lock).exists() for lock in (f"~${target.name}", f".~lock.{target.name}#")):
        raise InputError(
            f"{name} is open in a spreadsheet program. Close it, or choose another name with --out."
        )
    if target.stat().st_size and not is_untouched(target, page):
        raise InputError(
            f"{name} already exists, and is not ours or has been saved since we wrote it. "
            "Choose another name with --out, or replace it with --force."
        )


def save(files: Mapping[Path, bytes], inputs: Sequence[Path], force: bool) -> None:
    check_targets(files, inputs, force)
    target = next(iter(files))
    try:
        with ExitStack() as tidy, ExitStack() as undo:
            drafts = {}
            for target, content in files.items():
                drafts[target] = _beside(target, "new")
                tidy.callback(_remove, drafts[target])
                _write(drafts[target], content, like=target)
            earlier = []
            for target, draft in drafts.items():
                real = target.resolve()
                if real.exists():
                    earlier.append(_beside(target, "old"))
                    undo.callback(_restore, earlier[-1], real)
                    real.replace(earlier[-1])
                else:
                    undo.callback(_remove, real)
                draft.replace(real)
            undo.pop_all()
            for path in earlier:
                tidy.callback(_remove, path)
    except OSError as error:
        raise _cannot_write(target, error) from None


def _beside(target: Path, stage: str) -> Path:
    real = target.resolve()
    return real.with_name(f".{real.name[:40]}.{os.urandom(4).hex()}.{stage}")


def _write(path: Path, content: bytes, like: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        if like.exists():
            shutil.copymode(like, path)  # a report that was kept private stays so
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # some file systems only report a full disk here


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _restore(earlier: Path, target: Path) -> None:
    if earlier.exists():
        earlier.replace(target)


def _named(target: Path) -> str:
    return quoted(target, 200)


def _cannot_write(target: Path, error: OSError) -> InputError:
    cause = f"{error.strerror}. Choose another place with --out"
    if error.errno == errno.ENOSPC:
        cause = "the disk is full. Free some space, or choose another place with --out"
    elif isinstance(error, PermissionError):
        cause = (
            "it is open in Excel, or its folder is not yours to write in. Close it, or choose another "
            "place with --out"
        )
    return InputError(f"Cannot write {_named(target)}: {cause}. Nothing was changed.")
