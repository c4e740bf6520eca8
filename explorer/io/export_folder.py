"""The folder of an export. It lists what was written, so that a later export replaces that and nothing else."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import xxhash

from explorer.core.errors import Refusal
from explorer.io.folders import EXPORT_LIST
from explorer.io.results import all_or_none

_OF_A_RUN = "cells.csv", "markers.csv", "summary.json"


def unused(path: Path) -> Path:
    names = (path.with_stem(path.stem + f"-{number}" * (number > 1)) for number in count(1))
    return next(own for own in names if not own.exists())


@contextmanager
def export_folder(folder: Path, inputs: Sequence[Path]) -> Iterator[tuple[Path, Callable[[str], bool]]]:
    """A folder to write into, and a test of whether a file of the last export is as that left it.

    A file that the user has changed since is kept, under another name.
    """
    if any(own.is_dir() and folder.exists() and folder.samefile(own) for own in inputs):
        raise Refusal(f"{folder} is an input, and the export would be taken for more data. Choose a folder within it.")
    listing = folder / EXPORT_LIST
    before: dict[str, str] = json.loads(listing.read_bytes()) if listing.exists() else {}
    before = {name: own for name, own in before.items() if (folder / name).resolve().is_relative_to(folder.resolve())}

    def is_untouched(name: str) -> bool:
        return (folder / name).is_file() and before.get(name) == _digest(folder / name)

    def is_input(place: Path) -> bool:
        return any(
            place.resolve().is_relative_to(own.resolve())
            for own in inputs
            if not folder.resolve().is_relative_to(own.resolve())
        )

    with all_or_none(folder) as draft:
        yield draft, is_untouched
        written = {own.relative_to(draft).as_posix(): _digest(own) for own in draft.rglob("*") if own.is_file()}
        there = [name for name in written if (folder / name).exists()]
        for name in there:
            if is_input(folder / name):
                raise Refusal(f"The export would replace {folder / name}, which is an input. Choose another folder.")
            if name not in before and not (name in _OF_A_RUN and all((folder / own).exists() for own in _OF_A_RUN)):
                raise Refusal(
                    f"The export would replace {folder / name}, which no export wrote. Choose another folder."
                )
        for name in there:
            if name in before and not is_untouched(name):
                (folder / name).rename(unused((folder / name).with_stem(f"{Path(name).stem} (earlier)")))
        for name in before.keys() - written.keys():
            if name.endswith(".csv") and is_untouched(name) and not is_input(folder / name):
                (folder / name).unlink()
        (draft / EXPORT_LIST).write_text(json.dumps(written), encoding="utf-8")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()
