"""A file's bytes, whether on disk, gzipped or piped in."""

import gzip
import hashlib
import io
import os
import sys
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, cast

from reportgen.errors import InputError, did_you_mean, quoted
from reportgen.options.file_options import FileOptions
from reportgen.reading.formats.decoding import utf8_blocks

_GZIP = b"\x1f\x8b"


class File:
    """Can be read more than once. A pipe is therefore held in memory."""

    def __init__(self, source: "str | os.PathLike[str]") -> None:
        self._path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser fails on "~$book.xlsx")
        self._piped: bytes | None = None
        self.name = os.fsencode(self._path.name).decode(errors="replace")
        self.fraction_read = 0.0
        with self._explaining_errors():
            if source == "-":
                self.name, self._piped = "standard input", _standard_input()
            elif self._path.is_dir():
                raise InputError(f"{quoted(self.name)} is a folder. Name a file in it.")
            elif not self._path.is_file():
                self._piped = self._path.read_bytes()
        self._digest: str | None = None
        self._hashing = threading.Thread(target=self._hash, daemon=True)
        self._hashing.start()

    def sha256(self) -> str | None:
        self._hashing.join()
        return self._digest

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        with self._explaining_errors(), self._stored() as stored:
            yield _unpacked(stored)

    def text_blocks(self, options: FileOptions) -> Iterator[bytes]:
        with self._explaining_errors(), self._stored() as stored:
            size = max(stored.seek(0, os.SEEK_END), 1)
            for block in utf8_blocks(_unpacked(stored), options):
                self.fraction_read = min(stored.tell() / size, 1.0)
                yield block

    def _stored(self) -> IO[bytes]:
        return self._path.open("rb") if self._piped is None else io.BytesIO(self._piped)

    def _hash(self) -> None:
        digest = hashlib.sha256()
        # The reader meets the same fault, and reports it.
        with suppress(OSError), self._stored() as stored:
            while block := stored.read(1 << 22):
                digest.update(block)
            self._digest = digest.hexdigest()

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, NotADirectoryError):
            near = ""
            with suppress(OSError):
                near = did_you_mean(self.name, [entry.name for entry in self._path.parent.iterdir()])
            raise InputError(
                f"There is no file {quoted(self._path, 200)}.{near or ' Check the path.'}"
            ) from None
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError(f"{quoted(self.name)} is damaged or cut short. Export it again.") from None
        except OSError as error:
            raise InputError(
                f"{quoted(self.name)} cannot be read: {error.strerror or 'unknown fault'}. "
                "Check its permissions, and close it in any program that has locked it."
            ) from None


def _standard_input() -> bytes:
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("Nothing is piped to standard input. Pipe the data in, or name a file.")
    return sys.stdin.buffer.read() if hasattr(sys.stdin, "buffer") else sys.stdin.read().encode()


def _unpacked(stored: IO[bytes]) -> IO[bytes]:
    stored.seek(0)
    is_packed = stored.read(2) == _GZIP
    stored.seek(0)
    return cast(IO[bytes], gzip.GzipFile(fileobj=stored)) if is_packed else stored
