"""Tells our own untouched files from all others: each carries the hash of the rest of its bytes.

Any program that saves the file again breaks the match or drops the seal.
"""

import hashlib
import re
from pathlib import Path

_BLANK = b"reportgen-sha256=" + b"0" * 64
_SEAL = re.compile(rb"reportgen-sha256=[0-9a-f]{64}")
_NEAR = 200  # a seal lies within this many bytes of one end
_LARGEST = 500_000_000


def sealed_workbook(content: bytes) -> bytes:
    """A zip file ends with the length of its comment, and then the comment."""
    return _signed(content[:-2] + len(_BLANK).to_bytes(2, "little"), b"")


def sealed_page(content: bytes, companion: bytes | None = None) -> bytes:
    """A CSV file has no room for a seal, so the page vouches for the one written with it."""
    vouching = b"" if companion is None else b"\n<!-- " + _vouching_for(companion) + b" -->"
    return _signed(content + vouching + b"\n<!-- ", b" -->\n")


def sealed_mail(content: bytes) -> bytes:
    return _signed(b"X-Seal:\r\n ", b"\r\n" + content)


def is_untouched(path: Path, page: Path | None = None) -> bool:
    """`page` is the earlier page that may vouch for it."""
    if path.stat().st_size > _LARGEST:
        return False
    content = path.read_bytes()
    for found in (_SEAL.search(content, 0, _NEAR), _SEAL.search(content, max(len(content) - _NEAR // 2, 0))):
        if found and _signed(content[: found.start()], content[found.end() :]) == content:
            return True
    return page is not None and page.is_file() and _vouching_for(content) in page.read_bytes()[-2 * _NEAR :]


def _signed(before: bytes, after: bytes) -> bytes:
    digest = hashlib.sha256(before + _BLANK + after).hexdigest().encode()
    return before + _BLANK[:-64] + digest + after


def _vouching_for(content: bytes) -> bytes:
    return b"companion-sha256=" + hashlib.sha256(content).hexdigest().encode()
