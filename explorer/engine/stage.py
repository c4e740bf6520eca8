"""A stage is a result that can be asked for, named by a hash of all that decides it."""

import sys
from collections.abc import Callable, Sequence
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
    apart: int = 0  # its parents are independent jobs, of so many stages each

    @cached_property
    def key(self) -> str:
        parts = (code_digest(), self.label, self.settings, [parent.key for parent in self.parents])
        return xxhash.xxh3_128_hexdigest(repr(parts).encode())

    @property
    def jobs(self) -> list[tuple["Stage[Any]", ...]]:
        return [self.parents[start : start + self.apart] for start in range(0, len(self.parents), self.apart)]

    @cached_property
    def lineage(self) -> frozenset[str]:
        """Its own key and its ancestors'."""
        return frozenset([self.key]).union(*(parent.lineage for parent in self.parents))


def side_by_side(label: str, jobs: Sequence[tuple[Stage[Any], ...]]) -> Stage[list[tuple[Any, ...]]]:
    """Each job's results. The jobs may run at the same time, or on other computers."""
    size, stages = len(jobs[0]), tuple(stage for job in jobs for stage in job)

    def by_job(*results: Any) -> list[tuple[Any, ...]]:
        return [results[start : start + size] for start in range(0, len(results), size)]

    return Stage(label, by_job, stages, size, transient=True, apart=size)


def digest(*arrays: np.ndarray) -> str:
    """Stands for arrays among a stage's settings."""
    return " ".join(xxhash.xxh3_128_hexdigest(np.ascontiguousarray(array).data) for array in arrays)


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}


@cache
def code_digest() -> str:
    """A hash of the source and the libraries' versions, so that no result outlives the code that made it."""
    libraries = repr((sys.version_info[:2], versions()))
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return xxhash.xxh3_128_hexdigest(b"".join([*(path.read_bytes() for path in sources), libraries.encode()]))
