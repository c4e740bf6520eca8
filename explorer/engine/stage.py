"""A stage is a result that can be asked for, named by a hash of all that decides it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import xxhash

T = TypeVar("T", covariant=True)

_LIBRARIES = (
    "cluster-microscope",
    "anndata",
    "diptest",
    "igraph",
    "kmedoids",
    "leidenalg",
    "minisom",
    "numba",
    "numpy",
    "scikit-learn",
    "scipy",
    "umap-learn",
)


@dataclass(frozen=True, eq=False)
class Stage(Generic[T]):
    label: str  # shown while it runs
    compute: Callable[..., T]  # gets the parents' results
    parents: tuple["Stage[Any]", ...] = ()
    settings: object = ()  # all else that the result depends on; its repr goes into the key
    on_disk: bool = False
    transient: bool = False  # not worth keeping even in memory

    @cached_property
    def key(self) -> str:
        parts = (code_digest(), self.label, self.settings, [parent.key for parent in self.parents])
        return xxhash.xxh3_128_hexdigest(repr(parts).encode())

    @cached_property
    def lineage(self) -> frozenset[str]:
        """Its own key and its ancestors'."""
        return frozenset([self.key]).union(*(parent.lineage for parent in self.parents))


def digest(*arrays: np.ndarray) -> str:
    """Stands for arrays among a stage's settings."""
    return " ".join(xxhash.xxh3_128_hexdigest(np.ascontiguousarray(array).data) for array in arrays)


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}


@cache
def code_digest() -> str:
    """A hash of the source and the libraries' versions, so that no result outlives the code that made it."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return xxhash.xxh3_128_hexdigest(b"".join([*(path.read_bytes() for path in sources), repr(versions()).encode()]))
