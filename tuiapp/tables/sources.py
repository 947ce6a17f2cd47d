"""Paths to bytes, and bytes to UTF-8."""

import codecs
import io
import os
import sys
import zlib
from typing import IO

from engine import InputError
from tuiapp.tables import limits
from tuiapp.tables.phrases import clean, quoted

GZIP_MAGIC, ZIP_MAGIC, ARRAY_MAGIC = b"\x1f\x8b", b"PK\x03\x04", b"\x93NUMPY"
WORKBOOK_MAGIC = (ZIP_MAGIC, b"\xd0\xcf\x11\xe0")
_BINARY = (GZIP_MAGIC, ARRAY_MAGIC, *WORKBOOK_MAGIC)
_LEGACY = {"cp1252": "Windows-1252", "gb2312": "GB2312"}


def load_bytes(path: str) -> bytes:
    """The content of a file, or of standard input for "-"."""
    try:
        if path == "-":
            if sys.stdin is None:
                raise OSError("it is closed")
            return _drain(sys.stdin.buffer)
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            limits.check_bytes(size)
            # Pipes and devices report no size.
            if not size:
                return _drain(file)
            if not file.peek().startswith(_BINARY):
                _check_lines(file, size)
            return file.read(size)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        cause = str(getattr(error, "strerror", None) or error).lower()
        message = f"cannot read {'stdin' if path == '-' else clean(path)}: {cause}"
        raise InputError(message, "unreadable") from error


def decompress(data: bytes) -> bytes:
    """The content of gzip data; any other data as it is."""
    if not data.startswith(GZIP_MAGIC):
        return data
    import gzip

    try:
        return _drain(gzip.GzipFile(fileobj=io.BytesIO(data)))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError("the gzip file is damaged or cut short", "unreadable") from error


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str | None]:
    """The text as UTF-8 with line feeds, and the name of a legacy encoding if one was assumed."""
    assumed = None
    if encoding is None and not data.isascii():
        encoding = _likeliest_encoding(data)
        assumed = _LEGACY.get(encoding)
        if encoding == "utf_8":
            encoding = None
    if encoding is not None:
        data = _decoded(data, encoding).encode(errors="replace")
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if 4 * data.count(0, 0, 1000) > len(data[:1000]):
        raise InputError("the file is not text, or is UTF-16 without a byte-order mark", "encoding")
    return data, assumed


def _likeliest_encoding(data: bytes) -> str:
    import charset_normalizer

    # A table is no prose in any language, so no reading is thrown out, and only its oddness is compared.
    matches = charset_normalizer.from_bytes(
        data,
        steps=1,
        chunk_size=2048,
        threshold=100,
        language_threshold=2,
        preemptive_behaviour=False,
        cp_isolation=["utf_8", "utf_16", *_LEGACY],
    )
    encodings = [match.encoding for match in matches]
    if not encodings:
        raise InputError("the file is not text in a known encoding, a workbook or a .npy array", "encoding")
    return "utf_8" if "utf_8" in encodings else encodings[0]


def _decoded(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not text in the encoding {quoted(encoding)}", "encoding") from error
    except (LookupError, ValueError) as error:
        raise InputError(f"there is no text encoding {quoted(encoding)}", "encoding") from error


def _check_lines(file: IO[bytes], size: int) -> None:
    """Refuse a line far over the limit before the file is in memory, by probing here and there."""
    for offset in range(0, size - limits.MAX_LINE_BYTES, limits.MAX_LINE_BYTES):
        file.seek(offset)
        if not _has_line_end(probe := file.read(2**12)):
            _check_piece(probe + file.read(limits.MAX_LINE_BYTES))
    file.seek(0)


def _has_line_end(piece: bytes) -> bool:
    return b"\n" in piece or b"\r" in piece


def _check_piece(piece: bytes) -> None:
    if not _has_line_end(piece):
        limits.check_line(len(piece))


def _drain(stream: IO[bytes] | io.BufferedIOBase) -> bytes:
    content, is_text = io.BytesIO(), True
    while piece := stream.read(limits.MAX_LINE_BYTES + 1):
        limits.check_bytes(content.tell() + len(piece))
        if not content.tell():
            is_text = not piece.startswith(_BINARY)
        if is_text:
            _check_piece(piece)
        content.write(piece)
    return content.getvalue()
