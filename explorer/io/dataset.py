"""A data set as the engine sees it, whatever files it came from."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import xxhash

from explorer.core.grouping import Grouping
from explorer.core.matrix import Matrix


@dataclass(frozen=True, eq=False)
class Focus:
    """How the user's work bears on the analysis."""

    rows: np.ndarray | None = None  # the cells that may take part, if not all
    note: str = ""  # why those
    merges: dict[str, tuple[int, ...]] = field(default_factory=dict)  # clusters, by the repr of their partition
    saved: dict[str, Any] = field(default_factory=dict)  # a project file's stages, by the keys that they replace
    batch_of_all: str | None = None  # in a zoom: what all cells are corrected for, or "". It can stand for the samples.

    @cached_property
    def digest(self) -> str:
        """Of the rows."""
        return "" if self.rows is None else xxhash.xxh3_128_hexdigest(self.rows.astype(np.int64).data)


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    matrix: Matrix
    values: str  # one of `values.KINDS`
    cells: np.ndarray  # names as read; they may repeat
    genes: np.ndarray  # distinct names
    mitochondrial: np.ndarray
    comparable: np.ndarray  # the genes that may shape the clusters: listed by every input, and no spike-ins
    categories: dict[str, Grouping]
    numbers: dict[str, np.ndarray]
    sample: str | None  # the category that names the samples
    embeddings: dict[str, np.ndarray]  # of an earlier analysis
    finished: bool  # the file carries such an analysis
    alternatives: dict[str, tuple[str, ...]]  # what else could have been read, by `Setting.among`
    notes: tuple[str, ...]
    digest: str  # of the matrix, and of what is known of its genes
    fingerprint: str  # of the values and the cells' names. Saved work is found by it, so its recipe must not change.
    focus: Focus = field(default_factory=Focus)
    pins: dict[str, Grouping] = field(default_factory=dict)  # partitions that the user keeps, over all cells

    @property
    def size(self) -> int:
        """How many cells may take part."""
        return len(self.cells if self.focus.rows is None else self.focus.rows)

    @property
    def in_view(self) -> str:
        """Stands for those cells and their values."""
        return self.digest + self.focus.digest

    def find_gene(self, typed: str) -> int | None:
        """By its name as written or, failing that, in any letter case."""
        return self._gene_numbers.get(typed.strip(), self._gene_numbers.get(typed.strip().casefold()))

    @cached_property
    def _gene_numbers(self) -> dict[str, int]:
        exact = {name: number for number, name in enumerate(self.genes)}
        return {name.casefold(): number for name, number in exact.items()} | exact
