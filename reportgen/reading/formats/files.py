"""Opens a file's bytes, whether the file is on disk, compressed or piped in."""

import hashlib
import io
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from reportgen import limits
from reportgen.errors import InputError, did_you_mean, quoted
from reportgen.options.file_options import FileOptions
from reportgen.reading.formats.decoding import Decoder, check_line_ends
from reportgen.reading.formats.unpacking import DAMAGE, packing_of, unpacked


class File:
    """A file can be read more than once, so piped input is held in memory."""

    def __init__(self, source: "str | os.PathLike[str]", options: FileOptions) -> None:
        self.decoder = Decoder(options)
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
                with self._path.open("rb") as pipe:
                    self._piped = _drained(pipe)
            with self._stored() as stored:
                self.packing = packing_of(stored)
        self._digest: str | None = None

    def beside(self, *names: str) -> list[Path]:
        """Return those of the named files that are in this file's folder. `{stem}` stands for its name."""
        paths = (self._path.with_name(name.format(stem=self._path.stem)) for name in names)
        return [path for path in paths if self._piped is None and path.is_file()]

    def start_hashing(self) -> Callable[[], str | None]:
        """Start hashing the file in a thread, and return a function that waits for its SHA-256."""
        hashing = threading.Thread(target=self._hash, daemon=True)
        hashing.start()

        def digest() -> str | None:
            hashing.join()
            return self._digest

        return digest

    @property
    def encoding(self) -> str | None:
        """Return the encoding of the text read so far, or None if that is UTF-8."""
        return None if self.decoder.encoding in ("utf-8", "ascii") else self.decoder.encoding

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        with self._explaining_errors(), self._stored() as stored:
            yield unpacked(stored, self.packing, self.name)

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        with self.opened() as stream:
            yield io.BytesIO(stream.read()) if self.packing else stream

    def text_blocks(self) -> Iterator[bytes]:
        with self._explaining_errors(), self._stored() as stored:
            size = max(stored.seek(0, os.SEEK_END), 1)
            for block in self.decoder.blocks(unpacked(stored, self.packing, self.name)):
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
        except (*DAMAGE, OSError) as error:
            if not isinstance(error, OSError) or error.errno is None:  # as bzip2 reports damage
                raise InputError(f"{quoted(self.name)} is damaged or cut short. Export it again.") from None
            raise InputError(
                f"{quoted(self.name)} cannot be read: {error.strerror}. "
                "Check its permissions, and close it in any program that has locked it."
            ) from None


def _standard_input() -> bytes:
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("Nothing is piped to standard input. Pipe the data in, or name a file.")
    return _drained(sys.stdin.buffer) if hasattr(sys.stdin, "buffer") else sys.stdin.read().encode()


def _drained(pipe: IO[bytes]) -> bytes:
    held = io.BytesIO()
    while block := pipe.read(limits.LINE_BYTES):
        if len(block) == limits.LINE_BYTES:
            check_line_ends(block)
        held.write(block)
    return held.getvalue()
