"""Tells our own untouched files from all others: each carries a seal, the hash of the rest of its content.

Any program that saves the file again breaks the match or drops the seal.
"""

import hashlib
import io
import re
import zlib
from collections.abc import Collection, Iterable
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

_BLANK = b"reportgen-sha256=" + b"0" * 64
_SEAL = re.compile(rb"reportgen-sha256=[0-9a-f]{64}")
_NEAR = 200  # a seal lies within this many bytes of one end
_LARGEST = 500_000_000
_PROPERTIES, _PROPERTIES_END = "docProps/core.xml", b"</cp:coreProperties>"
_VOUCHER = re.compile(rb"<!-- companion-sha256=([0-9a-f]{64})(?: (\S+))? -->")

# The page vouches for files that have no room for a seal: (its hash, what it adds to the report's name).
Vouchers = Collection[tuple[str, str]]


def sealed_package(content: bytes) -> bytes:
    """A workbook or a deck, with the seal as its identifier, which is a standard document property."""
    with ZipFile(io.BytesIO(content)) as unsealed:
        parts, properties = unsealed.infolist(), unsealed.read(_PROPERTIES)
        identifier = b"<dc:identifier>" + _BLANK + b"</dc:identifier>"
        properties = properties.replace(_PROPERTIES_END, identifier + _PROPERTIES_END)
        properties = properties.replace(_BLANK, _package_seal(unsealed, properties))
        # The sheets come before the properties, so they need not be compressed again.
        place = unsealed.namelist().index(_PROPERTIES)
        buffer = io.BytesIO()
        buffer.write(content[: parts[place].header_offset])
        with ZipFile(buffer, "w") as sealed:
            sealed.filelist += parts[:place]
            for part in parts[place:]:
                sealed.writestr(
                    part, properties if part is parts[place] else unsealed.read(part), ZIP_DEFLATED
                )
    return buffer.getvalue()


def sealed_page(content: bytes, vouchers: Vouchers) -> bytes:
    vouching = "".join(
        f"\n<!-- companion-sha256={digest} {suffix} -->" for digest, suffix in sorted(vouchers)
    )
    return _signed(content + vouching.encode() + b"\n<!-- ", b" -->\n")


def sealed_mail(content: bytes) -> bytes:
    return _signed(b"X-Seal:\r\n ", b"\r\n" + content)


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def vouchers_in(pages: Iterable[Path]) -> Vouchers:
    """A voucher that names no file is from a version that had only the contact list to vouch for."""
    return {
        (digest.decode(), suffix.decode(errors="replace") or "-contacts.csv")
        for page in pages
        if page.is_file()
        for digest, suffix in _VOUCHER.findall(_content(page))
    }


def is_untouched(path: Path, vouchers: Vouchers) -> bool:
    content = _content(path)
    if digest_of(content) in dict(vouchers):
        return True
    for found in (_SEAL.search(content, 0, _NEAR), _SEAL.search(content, max(len(content) - _NEAR // 2, 0))):
        if found and _signed(content[: found.start()], content[found.end() :]) == content:
            return True
    return _is_untouched_package(content)


def began_as_our_mail(path: Path) -> bool:
    return _SEAL.search(_content(path), 0, _NEAR) is not None


def _is_untouched_package(content: bytes) -> bool:
    try:
        with ZipFile(io.BytesIO(content)) as package, package.open(_PROPERTIES) as part:
            properties = part.read(1_000_000)
            found = _SEAL.search(properties)
            return found is not None and found[0] == _package_seal(
                package, properties.replace(found[0], _BLANK)
            )
    except (BadZipFile, KeyError, RuntimeError, zlib.error):  # RuntimeError: encrypted, or oddly compressed
        return False


def _package_seal(package: ZipFile, properties: bytes) -> bytes:
    """A zip lists each part's checksum and size, which stand for its content without unpacking it."""
    parts = [(part.filename, part.CRC, part.file_size) for part in package.infolist()]
    listing = repr(sorted(part for part in parts if part[0] != _PROPERTIES))
    return _seal(properties + listing.encode())


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.stat().st_size <= _LARGEST else b"too large to be ours"


def _signed(before: bytes, after: bytes) -> bytes:
    return before + _seal(before + _BLANK + after) + after


def _seal(content: bytes) -> bytes:
    return _BLANK[:-64] + digest_of(content).encode()
