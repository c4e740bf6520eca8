"""What a tab was asked to open, and files on their way from the browser."""

import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from explorer.core import memory
from explorer.core.errors import Refusal
from explorer.engine.reading import Inputs, absolute_paths, reading
from explorer.engine.shelf import Shelf, copy_input, is_dropped, located, project_among
from explorer.engine.stage import Stage
from explorer.io.archive import place_within
from explorer.io.choices import Choices
from explorer.io.dataset import Dataset
from explorer.io.limits import MAX_FILES, MAX_UPLOAD
from explorer.io.streams import is_packed
from explorer.state.seat import Allowance, Seat

_TEXTS = ".csv", ".tsv", ".txt", ".gmt"
_ONLY_TEXTS = f"In a workshop only plain text can be uploaded ({', '.join(_TEXTS)}), and not compressed."
_LEAST_FILE = 2**16  # bytes that even an empty file counts for


class Upload:
    """Files written to disk as their pieces arrive. They are deleted once nothing refers to them."""

    def __init__(self, sizes: dict[str, int], allowance: Allowance | None = None) -> None:
        """With an `allowance`, only a little plain text is taken: what is packed could unpack to any size."""
        total, self._plain = sum(sizes.values()), allowance is not None
        if allowance:
            if not all(name.lower().endswith(_TEXTS) for name in sizes):
                raise Refusal(_ONLY_TEXTS)
            allowance.spend(sum(max(size, _LEAST_FILE) for size in sizes.values()))
        if total > MAX_UPLOAD or len(sizes) > MAX_FILES:
            raise Refusal(
                f"That is {total / 2**30:.1f} GB in {len(sizes):,} files, and up to 2 GB can be dropped. Type its "
                "path instead."
            )
        self._temporary = tempfile.TemporaryDirectory(dir=memory.scratch_space())
        if total > shutil.disk_usage(self._temporary.name).free:
            raise Refusal("The disk has no room for a copy of these files. Type their path instead.")
        self._folder = Path(self._temporary.name, "dropped")
        self._files = {name: place_within(self._folder, name) for name in sizes}
        self._left = dict(sizes)
        for file in self._files.values():
            file.touch()

    def write(self, name: str, piece: bytes) -> None:
        if len(piece) > self._left[name]:
            raise Refusal(f"{name} changed while it was sent. Drop it again.")
        with self._files[name].open("ab") as file:
            self._left[name] -= file.write(piece)
        if self._plain and is_packed(self._files[name]):
            raise Refusal(_ONLY_TEXTS)

    @property
    def paths(self) -> list[Path]:
        """What was dropped: files and folders."""
        from natsort import natsorted

        return natsorted(self._folder.iterdir())


@dataclass(frozen=True, eq=False)
class Opening:
    inputs: Inputs
    choices: Choices = field(default_factory=Choices)
    uploads: tuple[Upload, ...] = ()  # that it needs
    read: Dataset | None = None  # if it has been read already
    project: Path | None = None  # the file that the work on it is in, if that was what was opened
    again: bool = False  # the same inputs, with other choices

    def choosing(self, *uploads: Upload, **choices: Any) -> "Opening":
        return Opening(
            self.inputs, replace(self.choices, **choices), (*self.uploads, *uploads), None, self.project, True
        )

    @property
    def title(self) -> str:
        return ", ".join(Path(name).name for name in list(self.inputs)[:3])

    @property
    def paths(self) -> tuple[str, ...]:
        return () if isinstance(self.inputs, Mapping) else tuple(map(str, absolute_paths(self.inputs)))

    def plan(self, seat: Seat) -> Stage[tuple["Opening", Stage[Dataset]]]:
        """Even naming the stage takes a look through the folders, which must not hold up the screen."""

        def look() -> tuple[Opening, Stage[Dataset]]:
            if (data := self.read) is not None:
                return self, Stage(self.choices.label, lambda: data, settings=uuid4(), transient=True)
            own = self._as_last_time(seat.shelf)
            if key := seat.key_for(own.paths):
                seat.offers[key].provide()
            elif seat.is_student:
                raise Refusal("Those data are not offered in this workshop.")
            return own, reading(own.inputs, own.choices)

        return Stage("Looking at the files", look, settings=uuid4(), transient=True)

    def _as_last_time(self, shelf: Shelf) -> "Opening":
        """A project file stands for its inputs. Inputs that were worked on are read as they were then."""
        if path := project_among(self.inputs):
            header = located(path)
            if is_dropped(path):  # its place will not last
                copy_input(path, path := shelf.spare(header.fingerprint))
            return Opening(header.inputs, header.choices, self.uploads, project=path)
        if self.paths and not self.again and self.choices == Choices():
            for _, header in shelf.projects():
                if header.inputs == self.paths and all(Path(own).exists() for own in header.choices.annotations):
                    return replace(self, choices=header.choices)
        return self


def typed_paths(text: str) -> list[str]:
    """Several are divided by semicolons. Windows copies a path in quotes."""
    return [path for part in text.split(";") if (path := part.strip().strip("\"'"))]
