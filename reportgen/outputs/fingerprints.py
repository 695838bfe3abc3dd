"""Recognises the files that reportgen wrote and nobody has changed since.

Each carries a fingerprint, which is the hash of the rest of the file. Any program that saves the file again
breaks the match or drops the fingerprint.
"""

import hashlib
import io
import re
import zlib
from collections.abc import Collection, Iterable
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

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
