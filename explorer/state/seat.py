"""Whose tab it is: the computer's own user, who may do anything, or a student, who gets only what is offered."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from explorer.core import memory
from explorer.core.errors import Refusal
from explorer.engine.jobs import Engine
from explorer.engine.offers import Offer
from explorer.engine.shelf import Shelf

MOST_UPLOADED = 20 * 2**20  # by one student, in all


@dataclass
class Allowance:
    left: int = MOST_UPLOADED

    def spend(self, size: int) -> None:
        if size > self.left:
            raise Refusal(
                f"In a workshop you can upload {MOST_UPLOADED / 2**20:.0f} MB in all. This is {size / 2**20:.1f} MB, "
                f"and {self.left / 2**20:.1f} MB are left."
            )
        self.left -= size


@dataclass(frozen=True, eq=False)
class Seat:
    engine: Engine
    offers: dict[str, Offer]
    shelf: Shelf = field(default_factory=Shelf)
    allowance: Allowance | None = None  # a student has one
    entrance: str = "/"  # the path that links lead to

    @property
    def is_student(self) -> bool:
        return self.allowance is not None

    def key_for(self, paths: Sequence[str]) -> str | None:
        """Of the offer that these inputs are."""
        return next((key for key, offer in self.offers.items() if offer.paths == tuple(paths)), None)

    def conceal(self, text: str) -> str:
        """For a student, without the folders of this computer."""
        for folder in self._folders if self.is_student else ():
            text = text.replace(folder + os.sep, "")
        return text

    @cached_property
    def _folders(self) -> list[str]:
        offered = (Path(path).parent for offer in self.offers.values() for path in offer.paths)
        folders = {own.absolute() for own in (*offered, self.shelf.folder, memory.cache_folder())}
        spellings = {text for own in folders if own.name for text in (str(own), str(own).replace("\\", "\\\\"))}
        return sorted(spellings, key=len, reverse=True)
