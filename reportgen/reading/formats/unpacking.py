"""Unpacks gzip, bzip2, xz, and a zip archive that holds one file."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from typing import IO, Any, cast

from reportgen import limits
from reportgen.errors import InputError, listed, quoted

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
