"""Files that may be compressed."""

import re
from collections.abc import Generator, Iterator
from pathlib import Path

from xopen import xopen

from explorer.core.errors import Refusal
from explorer.core.progress import report
from explorer.io.limits import check_unpacked

COMPRESSED = re.compile(r"\.(gz|bz2|xz)$", re.IGNORECASE)
_BLOCK, _LONGEST_LINE = 2**21, 2**29


def blocks(path: Path) -> Generator[bytes, None, None]:
    """The unpacked content in pieces, with progress."""
    size, unpacked = path.stat().st_size, 0
    with path.open("rb") as raw, xopen(raw, "rb", threads=0) as file:
        while block := file.read(_BLOCK):
            check_unpacked(unpacked := unpacked + len(block))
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
