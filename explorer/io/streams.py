"""Files that may be compressed."""

import os
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from xopen import xopen

from explorer.core.errors import Refusal
from explorer.core.progress import report
from explorer.io.limits import check_unpacked

COMPRESSED = re.compile(r"\.(gz|bz2|xz)$", re.IGNORECASE)
_BLOCK, _LONGEST_LINE = 2**21, 2**29


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    with _nameless(path) as raw, xopen(raw, "rb", threads=0) as file:
        yield file


def is_packed(path: Path) -> bool:
    """Whether it begins as gzip, bzip2, xz, Zstandard or zip do."""
    with path.open("rb") as file:
        return file.read(6).startswith((b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"PK\x03\x04"))


def _nameless(path: Path) -> IO[bytes]:
    """xopen then goes by the content. Browsers unpack downloads, and leave the suffix .gz."""
    return os.fdopen(os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb")


def blocks(path: Path) -> Generator[bytes, None, None]:
    """The unpacked content in pieces, with progress."""
    size, done = path.stat().st_size, 0
    with _nameless(path) as raw, xopen(raw, "rb", threads=0) as file:
        while block := file.read(_BLOCK):
            check_unpacked(done := done + len(block))
            report(raw.tell() / size)
            yield block


def whole_lines(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """The same bytes, cut only after the ends of lines."""
    held: list[bytes] = []
    for piece in pieces:
        if end := 1 + max(piece.rfind(b"\n"), piece.rfind(b"\r")):
            yield b"".join([*held, piece[:end]])
            held = []
        held.append(piece[end:])
        if sum(map(len, held)) > _LONGEST_LINE:
            raise Refusal("It is not a table: it has a line of over 500 MB.")
    yield b"".join([*held, b"\n"])
