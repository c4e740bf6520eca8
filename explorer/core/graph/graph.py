"""An undirected, weighted graph of cells."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from explorer.core.parallel import kernel


@dataclass(frozen=True, eq=False)
class Graph:
    """Compressed rows that list every edge from both ends, in no particular order. No loops."""

    indptr: np.ndarray  # uint64
    indices: np.ndarray  # uint32
    weights: np.ndarray  # float32, positive
    notes: tuple[str, ...] = ()
    inner: np.ndarray | None = None  # where a node stands for many cells: the weight of the edges among them

    def __post_init__(self) -> None:
        for array in self.arrays:
            array.setflags(write=False)

    @classmethod
    def of(cls, symmetric: sparse.spmatrix, notes: tuple[str, ...] = ()) -> "Graph":
        """It takes the matrix's arrays over."""
        rows = sparse.csr_matrix(symmetric)
        indices = rows.indices.astype(np.int32, copy=False).view(np.uint32)
        return cls(rows.indptr.astype(np.uint64), indices, rows.data.astype(np.float32, copy=False), notes)

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.indptr, self.indices, self.weights

    @property
    def nodes(self) -> int:
        return len(self.indptr) - 1

    @cached_property
    def strength(self) -> np.ndarray:
        """The weight of each node's edges."""
        strength = np.zeros(self.nodes)
        _add_rows(self.indptr, self.weights, strength)
        return strength if self.inner is None else strength + self.inner

    def to_scipy(self, dtype: type = np.float64) -> sparse.csr_matrix:
        parts: tuple[np.ndarray, ...] = (
            self.weights.astype(dtype),
            self.indices.astype(np.int64),
            self.indptr.astype(np.int64),
        )
        return sparse.csr_matrix(parts, shape=(self.nodes, self.nodes))

    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        """Each edge once, in sorted order, as pairs of nodes and their weights."""
        upper = sparse.triu(self.to_scipy().sorted_indices(), format="coo")
        return np.column_stack([upper.row, upper.col]), upper.data


@kernel
def _add_rows(indptr: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(sums)):
        total = 0.0
        for e in range(indptr[row], indptr[row + 1]):
            total += weights[e]
        sums[row] = total
