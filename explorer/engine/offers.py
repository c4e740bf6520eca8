"""The data sets that can be chosen by name: the sample, the simulated ones for teaching, and a teacher's own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from explorer.core import memory, populations, simulate
from explorer.engine.reading import absolute_paths
from explorer.io.piecewise import write_simulated
from explorer.resources import SAMPLE

_SMALL = {"cells": 1500, "genes": 2000, "depth": 3000, "seed": 0, "samples": 1}
_SIMULATED: dict[str, tuple[str, dict[str, Any]]] = {
    "nested": ("nested types", {"shape": "nested", "types": 12, "cells": 2000, "depth": 9000}),
    "continuum": ("continuum", {"shape": "continuum", "types": 3}),
    "rare": ("rare type", {"shape": "rare", "types": 3}),
    "batches": ("batches", {"shape": "nested", "types": 3, "samples": 2, "depth": 4000}),
    "one": ("single population", {"shape": "one", "types": 1}),
    "shapes": ("awkward shapes", {"shape": "awkward", "types": 1, "cells": 1000, "genes": 200, "depth": 40_000}),
}


@dataclass(frozen=True, eq=False)
class Offer:
    title: str
    paths: tuple[str, ...]
    recipe: dict[str, Any] | None = None  # if it is simulated

    def provide(self) -> None:
        """Simulated data become a file beside the saved work, which needs them to stay as they are."""
        if self.recipe and not (path := Path(self.paths[0])).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_simulated(path, simulate.Simulation.of(**self.recipe))


def offers(own: Sequence[Sequence[str | Path]] = ()) -> dict[str, Offer]:
    """By the keys that lessons and links use. Each of one's `own` is the inputs of one data set; they come first."""
    found = {"sample": Offer("The sample: real blood cells", (str(SAMPLE),))}
    for key, (words, recipe) in _SIMULATED.items():
        path = memory.work_folder().absolute() / "simulated" / _edition() / f"Simulated {words}.h5ad"
        found[f"simulated-{key}"] = Offer(path.stem, (str(path),), _SMALL | recipe)
    first: dict[str, Offer] = {}
    for inputs in map(absolute_paths, own):
        if (paths := tuple(map(str, inputs))) not in [offer.paths for offer in (found | first).values()]:
            title = ", ".join(re.sub(r"(\.[a-z]\w{1,4})+$", "", path.name) or path.name for path in inputs[:3])
            titles = (title + f" {number}" * (number > 1) for number in range(1, len(own) + 2))
            title = next(free for free in titles if key_of(free) not in found | first)
            first[key_of(title)] = Offer(title, paths)
    return first | found


def key_of(title: str) -> str:
    return re.sub(r"\W+", "-", title.casefold()).strip("-") or "data"


@cache
def _edition() -> str:
    """Changes whenever the simulated counts might."""
    sources = [Path(str(module.__file__)).read_bytes() for module in (simulate, populations)]
    return xxhash.xxh32_hexdigest(repr((sources, _SMALL, _SIMULATED, np.__version__)).encode())
