"""A data set as the engine sees it, whatever files it came from."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from explorer.core.grouping import Grouping
from explorer.core.matrix import Matrix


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
    pins: dict[str, Grouping] = field(default_factory=dict)  # partitions that the user keeps, over all cells

    def find_gene(self, typed: str) -> int | None:
        """By its name as written or, failing that, in any letter case."""
        return self._gene_numbers.get(typed.strip(), self._gene_numbers.get(typed.strip().casefold()))

    @cached_property
    def _gene_numbers(self) -> dict[str, int]:
        exact = {name: number for number, name in enumerate(self.genes)}
        return {name.casefold(): number for name, number in exact.items()} | exact
