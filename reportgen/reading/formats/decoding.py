"""Turns bytes in any encoding into blocks of whole lines in UTF-8."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO

from reportgen import limits
from reportgen.errors import InputError, quoted
from reportgen.options.file_options import FileOptions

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
        self.has_mark = False  # of byte order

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
