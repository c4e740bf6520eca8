"""What a reader finds in a file, before anything is chosen."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.core.matrix import Matrix, compressed, row_chunks
from explorer.core.parallel import spans
from explorer.io.limits import check_memory, check_reading, check_shape

_SAMPLED_RUNS, _RUN = 5, 40
# RNA velocity's layers hold parts of the counts, or quantities derived from them.
_VELOCITY = ("spliced", "unspliced", "ambiguous", "spanning", "nascent", "mature", "ms", "mu")
MOST_DIMENSIONS = 500
_BYTES_TO_TURN = 20  # for each value of a matrix that is stored gene by gene


@dataclass(frozen=True, eq=False)
class Contents:
    """Cells by genes. `values` is a sparse matrix, or anything with a shape that gives rows for a slice."""

    values: Any
    cells: pd.DataFrame
    genes: pd.DataFrame
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Layer:
    """One of a file's matrices. It is read only if it is looked at."""

    read: Callable[[], Contents]
    secondary: bool = False  # chosen only on request, or if there is no other

    @classmethod
    def of(cls, values: Any, cells: pd.DataFrame, genes: pd.DataFrame, secondary: bool = False) -> "Layer":
        return cls(lambda: Contents(values, cells, genes), secondary)

    @cached_property
    def contents(self) -> Contents:
        found = self.read()
        check_shape(found.values.shape[0], found.values.shape[1], _stored(found.values))
        if tuple(found.values.shape) != (len(found.cells), len(found.genes)):
            raise ValueError("its matrix does not match its lists of cells and genes")
        return found

    @cached_property
    def sample(self) -> sparse.csr_matrix:
        """A few runs of cells from all over the matrix."""
        runs = spans(self._rows.shape[0], _RUN)
        parts = [compressed(self._rows[run]) for run in runs[:: 1 + len(runs) // _SAMPLED_RUNS]]
        return sparse.vstack(parts, "csr") if parts else sparse.csr_matrix(self._rows.shape)

    def load(self, fill_missing: bool) -> Matrix:
        rows, (cells, genes) = self._rows, self._rows.shape

        def read(span: slice) -> sparse.csr_matrix:
            chunk = compressed(rows[span])
            if fill_missing:
                chunk.data = np.where(np.isnan(chunk.data), 0, chunk.data)
            return chunk

        stored = _stored(rows)
        chunks = row_chunks(cells, stored)
        if stored == cells * genes:  # dense
            stored = min(stored, 2 * cells * self.sample.nnz // max(1, self.sample.shape[0]))
            if chunks and (tile := getattr(rows, "chunks", None)):  # or each tile would be unpacked many times
                chunks = spans(cells, -(-chunks[0].stop // tile[0]) * tile[0])
        check_reading(stored)
        return Matrix.pack(read, chunks, genes, stored)

    @cached_property
    def _rows(self) -> Any:
        values = self.contents.values
        if getattr(values, "format", "csr") == "csr":
            return values
        check_memory(_stored(values) * _BYTES_TO_TURN)
        values = values if sparse.issparse(values) else values.to_memory()
        if values.format == "csc" and not 0 <= values.indices.min(initial=0) <= values.indices.max(initial=0) < len(
            self.contents.cells
        ):
            raise ValueError("its matrix has entries outside its own rows")
        return values.tocsr()


def _stored(values: Any) -> int:
    if hasattr(values, "group"):  # anndata's sparse matrix on disk
        return int(values.group["data"].size)
    return int(getattr(values, "nnz", int(values.shape[0]) * int(values.shape[1])))


@dataclass(frozen=True, eq=False)
class Source:
    layers: dict[str, Layer]  # of equally good ones, the first is read
    embeddings: dict[str, Any] = field(default_factory=dict)  # an earlier analysis: cells by dimensions


def is_velocity(layer: str) -> bool:
    return layer.lower() in _VELOCITY or "velocity" in layer.lower()
