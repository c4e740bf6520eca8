"""Archives, unpacked into a temporary folder that they cannot leave."""

import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO

from explorer.core import memory
from explorer.core.errors import Refusal
from explorer.core.progress import report
from explorer.io.limits import MAX_FILES, check_unpacked
from explorer.io.streams import COMPRESSED, blocks

# The last kind is one binary file, compressed once more, as GEO serves them.
ARCHIVE = re.compile(r"\.(zip|tgz|tar(\.(gz|bz2|xz))?|(h5|h5ad|hdf5|loom|rds|xlsx?)\.(gz|bz2|xz))$", re.IGNORECASE)


class Unpacker:
    """The limits hold for all archives together. Their files go when `cleanup` closes."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup, self._bytes, self._files = cleanup, 0, 0

    def unpack(self, archive: Path) -> Path:
        """Only plain files are written: never a link or a device."""
        folder = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(dir=memory.scratch_space())))
        if archive.suffix.lower() == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                members = [member for member in zipped.infolist() if not member.is_dir()]
                self._check(folder, sum(member.file_size for member in members), len(members))
                for member in members:
                    self._write(folder, member.filename, _pieces(zipped.open(member)))
        elif re.search(r"\.(tar|tgz)", "".join(archive.suffixes[-2:]), re.IGNORECASE):
            with tarfile.open(archive) as tarred:
                for entry in tarred:
                    self._check(folder, entry.size, 1)
                    if entry.isfile() and (content := tarred.extractfile(entry)):
                        self._write(folder, entry.name, _pieces(content))
        else:
            self._write(folder, COMPRESSED.sub("", archive.name), blocks(archive))
        return folder

    def _check(self, folder: Path, size: int, files: int) -> None:
        self._files += files
        check_unpacked(self._bytes + size)
        if self._files > MAX_FILES:
            raise Refusal(f"It holds more than the limit of {MAX_FILES:,} files.")
        if size > shutil.disk_usage(folder).free:
            raise Refusal(f"The disk has no room for the {size / 1e9:,.1f} GB that it unpacks to.")

    def _write(self, folder: Path, name: str, pieces: Iterable[bytes]) -> None:
        with place_within(folder, name).open("wb") as file:
            for piece in pieces:
                self._bytes += file.write(piece)
                check_unpacked(self._bytes)
                report()


def place_within(folder: Path, name: str) -> Path:
    """The path for a file that someone else has named, with its folders made."""
    given = PureWindowsPath(name)  # knows both kinds of slash, and drives
    if given.anchor or ".." in given.parts or not given.parts:
        raise Refusal(f"The file {name} would be written outside its folder, so nothing was read.")
    path = folder.joinpath(*(part.replace(":", "_") for part in given.parts))
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        yield from iter(partial(file.read, 2**22), b"")
