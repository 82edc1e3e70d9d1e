"""This module decompresses and decodes a file's text, within the size limits."""

import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, AnyStr

import pyarrow as pa

from ...errors import DataError
from . import limits

BYTE_BLOCK = 1 << 20
_BLOCK = 1 << 18
# Arrow knows these endings itself, but only in lower case.
_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}


def byte_blocks(path: Path) -> Iterator[bytes]:
    with _opened(path) as stream:
        yield from _limited(path, iter(partial(stream.read, BYTE_BLOCK), b""))


def text_blocks(path: Path, encoding: str, errors: str = "strict") -> Iterator[str]:
    """Yield the decoded text of a file in blocks, with every line end turned into ``\\n``."""
    try:
        with io.TextIOWrapper(_opened(path), encoding, errors) as text:
            yield from _limited(path, iter(partial(text.read, _BLOCK), ""))
    except (UnicodeError, LookupError) as error:
        raise DataError(
            f"{path.name} cannot be read as {encoding.removesuffix('-sig')} text. If it is a text "
            "file, name its encoding, such as encoding='cp1252' or encoding='utf-16'."
        ) from error


def _opened(path: Path) -> Any:
    return pa.input_stream(path, _CODECS.get(path.suffix.lower()))


def _limited(path: Path, blocks: Iterator[AnyStr]) -> Iterator[AnyStr]:
    """Pass the blocks on, and raise once the file has unpacked to more than the limit."""
    packed, unpacked = path.stat().st_size, 0
    for block in blocks:
        unpacked += len(block)
        limits.require_unpackable(path.name, packed, unpacked)
        yield block


def whole_lines(blocks: Iterator[str], name: str) -> Iterator[str]:
    """Yield the same text in blocks that end where a line does."""
    rest = ""
    for block in blocks:
        if len(rest) + len(block.partition("\n")[0]) > limits.LINE_CHARACTERS:
            raise DataError(
                f"{name} has a line of over {limits.LINE_CHARACTERS:,} characters, which is the "
                "limit. Check that it is a text file with a line per event."
            )
        lines, end, rest = (rest + block).rpartition("\n")
        if end:
            yield lines + end
    if rest:
        yield rest
