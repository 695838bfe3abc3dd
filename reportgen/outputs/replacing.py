"""Changes a set of files together, or not at all.

A file is replaced by one rename, so even after a hard kill each name holds a whole file, old or new.
"""

import errno
import glob
import os
import shutil
import stat
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from reportgen.errors import InputError, quoted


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
