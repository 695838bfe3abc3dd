"""Opens a file's bytes, unpacks them if they are compressed, and decodes them into lines of text."""

import bz2
import codecs
import gzip
import hashlib
import io
import lzma
import os
import re
import sys
import threading
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

from reportgen import limits
from reportgen.errors import InputError, did_you_mean, listed, quoted
from reportgen.options.combinations import FileOptions

# Turns bytes in any encoding into blocks of whole lines in UTF-8.

BLOCK_BYTES = 1 << 21

_WINDOWS_PAGES = ("cp874", "cp932", "gb18030", "cp949", "cp950", *(f"cp{page}" for page in range(1250, 1259)))
# After a byte that is not ASCII, a pipe can be the second half of a Japanese or Chinese character.
_SEPARATING_PIPE = re.compile(rb"(?<![\x80-\xff])\|")
_CELL = re.compile(rb'(?:[^,;"\t|]|(?<=[\x80-\xff])\|)+')
_NUMBER = re.compile(rb"[-+.%\d]+")


class Decoder:
    """Decodes one file. Unless it is given, the encoding is detected at the first block that is not ASCII."""

    def __init__(self, options: FileOptions) -> None:
        self._options = options
        self.encoding = None if options.encoding is None else _codec_name(options.encoding, options)
        self.has_mark = False  # whether the file starts with a byte order mark

    @property
    def to_write(self) -> str | None:
        """Return the codec that writes the same bytes again, or None for UTF-8 with no byte order mark."""
        if self.encoding in ("utf-8", "ascii"):
            return "utf-8-sig" if self.has_mark else None
        return "utf-16" if self.has_mark and self.encoding in ("utf-16-le", "utf-16-be") else self.encoding

    def blocks(self, stream: IO[bytes]) -> Iterator[bytes]:
        decoder, unfinished, at_start = None, b"", True
        while raw := stream.read(BLOCK_BYTES):
            raw += (line_end := stream.readline(limits.LINE_BYTES))
            if len(line_end) == limits.LINE_BYTES:
                check_line_ends(line_end)
            if at_start:
                self.has_mark = raw.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            if self.encoding is None and not raw.isascii():
                self.encoding = self._detect(raw)
            block = raw
            if self.encoding is not None:
                decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                block = self._decoded(decoder, raw)
            block = block.removeprefix(codecs.BOM_UTF8) if at_start else unfinished + block
            end = (block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1) if line_end else len(block)
            unfinished, at_start = block[end:], False
            if len(unfinished) > limits.LINE_BYTES:
                check_line_ends(unfinished[-limits.LINE_BYTES :])
                end, unfinished = len(block), b""
            if end:
                yield block[:end]
        if unfinished:
            yield unfinished

    def _decoded(self, decoder: codecs.IncrementalDecoder, raw: bytes) -> bytes:
        try:
            return decoder.decode(raw).encode()
        except UnicodeError:
            raise self._options.error(
                "encoding",
                f"Part of the file is not valid {quoted(self.encoding)} text. Give its encoding with "
                f"{self._options.flag('encoding')}, such as cp1252, or save it as UTF-8.",
            ) from None

    def _detect(self, raw: bytes) -> str:
        import chardet

        sample = raw if b"\0" in raw else _header_and_non_ascii_cells(raw)  # UTF-16 cannot be split by byte
        found = chardet.detect(
            sample,
            max_bytes=len(sample),
            include_encodings=("utf-8", "utf-8-sig", "utf-16", *_WINDOWS_PAGES),
            compat_names=False,
        )["encoding"]
        if found is None:
            raise self._options.error(
                "encoding",
                "The file is not a table in a known format. Save it as CSV, xlsx or Parquet. "
                f"If it is text, give its encoding with {self._options.flag('encoding')}.",
            )
        return _codec_name(found, self._options)


def _header_and_non_ascii_cells(raw: bytes) -> bytes:
    """Return the text that shows the encoding. chardet reads only 16 KB, and a table is mostly digits."""
    header, *lines = raw.splitlines()
    pipes = len(_SEPARATING_PIPE.findall(header))
    # In a line with as many pipes as the header, every pipe separates cells.
    lines = [each.replace(b"|", b",", pipes * (each.count(b"|") == pipes)) for each in lines]
    cells = dict.fromkeys(
        cell.strip() for line in lines if not line.isascii() for cell in _CELL.findall(line)
    )
    text = b" ".join([*_CELL.findall(header), *(cell for cell in cells if not cell.isascii())])
    return b" ".join(word for word in text.split() if not _NUMBER.fullmatch(word))


def check_line_ends(text: bytes) -> None:
    """Refuse `text`, which is as long as the longest line allowed, if it has no line ending."""
    if b"\n" not in text and b"\r" not in text:
        raise InputError(
            f"A line is longer than {limits.LINE_BYTES / 1e6:,.0f} MB, which is the limit. "
            "Export the data with one row on each line."
        )


def _codec_name(encoding: str, options: FileOptions) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)  # refuses codecs that are not for text, such as zip
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except (LookupError, ValueError):
        raise options.error(
            "encoding",
            f"{options.flag('encoding')} needs the name of an encoding, such as utf-8 or cp1252, "
            f"not {quoted(encoding)}.",
        ) from None


# Unpacks gzip, bzip2, xz, and a zip archive that holds one file.

DAMAGE = (gzip.BadGzipFile, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)

_PACKING = re.compile(rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh[1-9]1AY&SY)|(?P<xz>\xfd7zXZ)|(?P<zip>PK\x03\x04)")
_WORKBOOK_PARTS = re.compile(r"\[Content_Types]\.xml|mimetype|content\.xml|xl/.*")
_NOT_USER_FILES = re.compile(r"__MACOSX/|(.*/)?(\.DS_Store|Thumbs\.db)$|.*/$")


def packing_of(stored: IO[bytes]) -> str | None:
    """Name the file's compression, or return None if it has none or is a zipped workbook."""
    stored.seek(0)
    found = _PACKING.match(stored.read(10))
    packing = found.lastgroup if found else None
    if packing == "zip" and any(map(_WORKBOOK_PARTS.fullmatch, zipfile.ZipFile(stored).namelist())):
        return None
    return packing


def unpacked(stored: IO[bytes], packing: str | None, name: str) -> IO[bytes]:
    size = stored.seek(0, io.SEEK_END)
    stored.seek(0)
    if packing is None:
        return stored
    openers: dict[str, Any] = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}
    stream = _only_member(stored, name) if packing == "zip" else openers[packing](stored)
    most = max(limits.UNPACKED_BYTES, limits.UNPACKED_RATIO * size)
    return cast(IO[bytes], io.BufferedReader(_SizeLimitedStream(stream, most, name), 1 << 16))


def _only_member(stored: IO[bytes], name: str) -> IO[bytes]:
    archive = zipfile.ZipFile(stored)
    members = [member for member in archive.namelist() if not _NOT_USER_FILES.match(member)]
    if len(members) != 1:
        held = f"{len(members):,} files: {listed(members)}" if members else "no file"
        raise InputError(f"{quoted(name)} holds {held}. Unpack it, and name the one with the data.")
    try:
        return archive.open(members[0])
    except RuntimeError:
        raise InputError(
            f"{quoted(name)} is protected by a password, or uses a compression method that cannot be read. "
            "Unpack it first."
        ) from None


class _SizeLimitedStream(io.RawIOBase):
    def __init__(self, stream: Any, most: int, name: str) -> None:
        self._stream, self._most, self._name = stream, most, name
        self._given = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._given += (size := self._stream.readinto(buffer))
        if self._given > self._most:
            raise InputError(
                f"{quoted(self._name)} unpacks to more than {limits.UNPACKED_BYTES / 1e6:,.0f} MB and to "
                f"more than {limits.UNPACKED_RATIO} times its size, which is the limit. If you trust "
                "the file, unpack it first."
            )
        return int(size)


# Opens a file's bytes, whether the file is on disk, compressed or piped in.


class File:
    """Opens a file as often as needed. Piped input is held in memory, so that it can be read again."""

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
            if not isinstance(error, OSError) or error.errno is None:  # bzip2 reports damage with no errno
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
