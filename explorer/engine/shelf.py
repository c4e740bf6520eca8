"""The folder of saved work: one project for each data set, and copies that were set aside."""

import re
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from filelock import FileLock

from explorer.core import memory
from explorer.core.errors import Refusal
from explorer.engine.project_file import SUFFIX, Header, read_header, write
from explorer.engine.reading import Inputs, absolute_paths
from explorer.engine.work import Work
from explorer.io.dataset import Dataset


class Conflict(Exception):
    """Another tab has saved since this one last did."""


def project_among(inputs: Inputs) -> Path | None:
    if isinstance(inputs, Mapping) or len(inputs) != 1 or Path(inputs[0]).suffix.lower() != SUFFIX:
        return None
    return absolute_paths(inputs)[0]


@dataclass(frozen=True)
class Shelf:
    """The user's own, or one student's."""

    folder: Path = field(default_factory=memory.work_folder)

    def place(self, fingerprint: str) -> Path:
        if not re.fullmatch("[0-9a-f]{16}", fingerprint):
            raise Refusal("That is not the address of saved work.")
        return self.folder / f"{fingerprint}{SUFFIX}"

    def spare(self, fingerprint: str) -> Path:
        """A place for a copy."""
        path = self.place(fingerprint)
        stem = f"{path.stem} {time.strftime('%Y-%m-%d %H.%M.%S')}"
        return next(own for n in count() if not (own := path.with_name(f"{stem}{f' {n}' * bool(n)}{SUFFIX}")).exists())

    def projects(self) -> list[tuple[Path, Header]]:
        """Those that can be read, latest first."""
        found = []
        for path in self.folder.glob(f"[!.]*{SUFFIX}"):
            with suppress(Refusal, OSError):
                found.append((-path.stat().st_mtime, path, read_header(path)))
        return [(path, header) for _, path, header in sorted(found)]

    def save(self, path: Path, header: Header, work: Work, data: Dataset, expected: str | None) -> None:
        """Over the `expected` revision only; with None, whatever else is there is set aside first."""
        header = self._with_lasting_inputs(header)
        with self._locked():
            if not path.exists() and header.revision and header.revision == expected:
                return  # no news but results, and the user has deleted the file
            if (there := _revision(path)) not in ("", expected, header.revision):
                if not header.revision or (expected is not None and there is not None):
                    raise Conflict
                shutil.copy2(path, self.spare(header.fingerprint))
            write(path, header, work, data)

    def save_copy(self, path: Path | None, header: Header, work: Work, data: Dataset) -> Path:
        with self._locked():
            path = path or self.spare(header.fingerprint)
            write(path, self._with_lasting_inputs(header), work, data)
        return path

    def _locked(self) -> FileLock:
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        return FileLock(self.folder / ".lock")

    def _with_lasting_inputs(self, header: Header) -> Header:
        """Files that were dropped into the browser lie in the cache. Once there is work on them, they are kept here."""
        paths = *header.inputs, *header.choices.annotations
        if not header.revision:
            return replace(header, inputs=()) if any(map(is_dropped, paths)) else header

        def lasting(path: str) -> str:
            if not is_dropped(path):
                return path
            target = self.folder.absolute() / "dropped" / Path(path).relative_to(memory.cache_folder().absolute())
            if not target.exists():
                copy_input(Path(path), target)
            return str(target)

        choices = replace(header.choices, annotations=tuple(map(lasting, header.choices.annotations)))
        return replace(header, inputs=tuple(map(lasting, header.inputs)), choices=choices)


def located(path: Path) -> Header:
    """A project's header. An input that has moved is looked for beside the file."""
    header, path = read_header(path), path.absolute()

    def find(given: str) -> str:
        name = re.split(r"[\\/]", given)[-1]
        for own in (path.parent / given, path.with_name(name)):
            if own.exists():
                return str(own.absolute())
        raise Refusal(
            f"This work is on {given}, which is not there any more. Put it beside the project file or, in the "
            "dashboard, open it from its new place."
        )

    if not header.inputs:
        raise Refusal("This work is on data that came from Python. Show the same data again, and it is back.")
    choices = replace(header.choices, annotations=tuple(map(find, header.choices.annotations)))
    return replace(header, inputs=tuple(map(find, header.inputs)), choices=choices)


def _revision(path: Path) -> str | None:
    """Empty if there is nothing to lose, and None if the file cannot be read."""
    try:
        return read_header(path).revision if path.exists() else ""
    except Refusal:
        return None


def is_dropped(path: str | Path) -> bool:
    return Path(path).is_relative_to(memory.cache_folder().absolute())


def copy_input(source: Path, target: Path) -> None:
    """Whole or not at all."""
    draft = target.with_name(f".{target.name}.part")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copytree(source, draft, dirs_exist_ok=True) if source.is_dir() else shutil.copyfile(source, draft)
    draft.replace(target)
