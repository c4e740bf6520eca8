"""A student's export. It is fetched by the browser, since the folders here are the teacher's."""

import shutil
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from explorer.core import memory
from explorer.engine.export.bundle import PROJECT
from explorer.state.seat import Seat

DOWNLOAD = "/download/"
_LEFT_OUT = PROJECT, "replay.py"  # they lead to the teacher's files
_TEXTS = ".json", ".md", ".html"


def downloads_of(seat: Seat) -> Path:
    return seat.shelf.folder / "download"


def hand_over(seat: Seat, write: Callable[[Path], Path]) -> str:
    """The name of the file to fetch. It takes the place of the student's last one."""
    with tempfile.TemporaryDirectory(dir=memory.scratch_space()) as scratch:
        made = write(Path(scratch, "export"))
        if made.is_dir():
            folder, made = made, made.with_suffix(".zip")
            with zipfile.ZipFile(made, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                for file in sorted(folder.glob("[!.]*.*")):
                    if file.suffix in _TEXTS:
                        archive.writestr(file.name, seat.conceal(file.read_text(encoding="utf-8")))
                    elif file.name not in _LEFT_OUT:
                        archive.write(file, file.name)
        shutil.rmtree(target := downloads_of(seat), ignore_errors=True)
        target.mkdir(parents=True, exist_ok=True)
        return Path(shutil.move(made, target / made.name)).name
