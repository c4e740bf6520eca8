"""Looking through folders."""

import os
from collections.abc import Iterator
from pathlib import Path

from explorer.core.errors import Refusal
from explorer.io.limits import MAX_FILES

EXPORT_LIST = ".export.json"


def is_zarr(folder: Path) -> bool:
    return (folder / ".zgroup").exists() or (folder / "zarr.json").exists()


def walk(folder: Path, into_stores: bool = False) -> Iterator[Path]:
    """The files that are not hidden or in an export. A zarr store counts as one, unless it is to be looked into."""
    seen, visited = 0, set[Path]()
    for name, folders, files in os.walk(folder, followlinks=True):
        here = Path(name)
        folders[:] = [f for f in folders if not f.startswith((".", "__MACOSX")) and (here / f).resolve() not in visited]
        folders[:] = [f for f in folders if not (here / f / EXPORT_LIST).exists()]
        visited.add(here.resolve())
        if (seen := seen + len(files) + len(folders)) > MAX_FILES:
            raise Refusal(f"{folder} holds more than {MAX_FILES:,} files. Choose the folder of the data itself.")
        if is_zarr(here) and not into_stores:
            folders.clear()
            yield here
        else:
            yield from (here / file for file in files if not file.startswith((".", "~$")))


def stamp(path: Path) -> list[tuple[str, int, int, int]]:
    """What changes whenever the input does. A Matrix Market file is read with its neighbours."""
    try:
        files = list(walk(path, into_stores=True)) if path.is_dir() else [path]
        path.stat()
        if ".mtx" in path.name.lower() and path.is_file():
            files = list(path.parent.iterdir())
        states = [(file, file.stat()) for file in sorted(files) if file.exists()]
    except OSError as error:
        raise Refusal(f"{path} cannot be opened: {error.strerror}.") from error
    return [(str(file), state.st_size, state.st_mtime_ns, state.st_ctime_ns) for file, state in states]
