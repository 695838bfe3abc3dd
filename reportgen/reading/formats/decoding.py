"""Bytes in any encoding become blocks of whole lines in UTF-8."""

import codecs
import io
import math
from collections.abc import Iterator
from typing import IO

from reportgen.errors import quoted
from reportgen.options.file_options import FileOptions

BLOCK_BYTES = 1 << 21

# Strictest first: almost any bytes are valid cp1252.
_USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def utf8_blocks(stream: IO[bytes], options: FileOptions) -> Iterator[bytes]:
    encoding = options.encoding
    decoder = None if encoding is None else _decoder(encoding, options)
    unfinished, at_start = b"", True
    while raw := stream.read(BLOCK_BYTES) + stream.readline():
        if decoder is None and raw.isascii():
            yield raw
            at_start = False
            continue
        if len(raw) % 2 and raw.startswith(codecs.BOM_UTF16_LE):
            raw += stream.read(1)  # the other half of the line end
        encoding = encoding or _detect(raw, options)
        decoder = decoder or _decoder(encoding, options)
        try:
            block = unfinished + decoder.decode(raw).encode()
        except UnicodeError:
            raise options.error(
                "encoding",
                f"The file is not all {quoted(encoding)} text. Give its encoding with "
                f"{options.flag('encoding')}, "
                "such as cp1252, or save it as UTF-8.",
            ) from None
        block = block.removeprefix(codecs.BOM_UTF8) if at_start else block
        end = block.rfind(b"\n") + 1 if len(raw) >= BLOCK_BYTES else len(block)
        unfinished, at_start = block[end:], False
        if end:
            yield block[:end]
    if unfinished:
        yield unfinished


def _detect(raw: bytes, options: FileOptions) -> str:
    from charset_normalizer import from_bytes

    matches = from_bytes(raw, cp_isolation=_USUAL_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    if not matches:
        raise options.error(
            "encoding",
            "The file is not text in UTF-8, UTF-16 or cp1252, nor a workbook or Parquet file. "
            f"If it is text, give its encoding with {options.flag('encoding')}.",
        )
    return min((match.encoding for match in matches), key=_USUAL_ENCODINGS.index)


def _decoder(encoding: str, options: FileOptions) -> codecs.IncrementalDecoder:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)  # refuses codecs that are not for text, such as zip
        return codecs.getincrementaldecoder(encoding)()
    except (LookupError, ValueError):
        raise options.error(
            "encoding",
            f"{options.flag('encoding')} needs the name of an encoding, such as utf-8 or cp1252, "
            f"not {quoted(encoding)}.",
        ) from None
