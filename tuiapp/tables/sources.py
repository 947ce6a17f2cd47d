"""Paths to bytes, and bytes to text."""

import io
import os
import sys
import zlib
from typing import IO

from engine.errors import InputError
from tuiapp.tables import limits
from tuiapp.tables.phrases import clean

_CHUNK = 2**24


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
            return file.read(size) if size else _drain(file)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        cause = str(getattr(error, "strerror", None) or error).lower()
        raise InputError(f"cannot read {'stdin' if path == '-' else clean(path)}: {cause}") from error


def decompress(data: bytes) -> bytes:
    """The content of gzip data; any other data as it is."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    import gzip

    try:
        return _drain(gzip.GzipFile(fileobj=io.BytesIO(data)))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError("the gzip file is damaged or cut short") from error


def decode(data: bytes) -> str:
    """The text, with every line ending in a line feed."""
    import charset_normalizer

    # Scored as prose, a table of digits can look better in cp1252 than in the UTF-8 it is written in.
    # The tiny sample and the high threshold leave the choice to which encodings decode the bytes.
    match = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, threshold=100, cp_isolation=["utf_8", "utf_16", "gb2312", "cp1252"]
    ).best()
    if match is None:
        raise InputError("the file is not text in a known encoding, a workbook or a .npy array")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")


def _drain(stream: IO[bytes] | io.BufferedIOBase) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        limits.check_bytes(content.tell() + len(chunk))
        content.write(chunk)
    return content.getvalue()
