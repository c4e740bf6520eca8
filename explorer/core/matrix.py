"""The one copy of the data: cells by genes, sparse, in the narrowest types that hold it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import xxhash
from scipy import sparse

from explorer.core.errors import Refusal
from explorer.core.memory import large_empty
from explorer.core.parallel import each, kernel, spans

_CHUNK_VALUES = 1_000_000
_DAMAGED, _UNTIDY, _NOT_FINITE, _NEGATIVE, _WIDE = 1, 2, 4, 8, 16


@dataclass(frozen=True, eq=False)
class Matrix:
    """Compressed rows. Genes ascend within a row, and every stored value is finite and positive."""

    indptr: np.ndarray  # int64
    indices: np.ndarray  # uint16, or uint32 for more genes
    data: np.ndarray  # uint16 for counts that fit, otherwise float32
    genes: int

    def __post_init__(self) -> None:
        for array in (self.indptr, self.indices, self.data):
            array.setflags(write=False)

    @property
    def cells(self) -> int:
        return len(self.indptr) - 1

    @property
    def chunk_rows(self) -> int:
        """How many rows make a piece of work that fits the processor's cache."""
        return _rows_holding(_CHUNK_VALUES, self.cells, len(self.data))

    def digest(self) -> str:
        content = xxhash.xxh3_128(f"{self.genes} {self.data.dtype}".encode())
        for array in (self.indptr, self.indices, self.data):
            content.update(array.data)
        return content.hexdigest()

    @classmethod
    def of(cls, values: Any) -> "Matrix":
        """From any array or sparse matrix in memory, which is left as it is."""
        rows = values.tocsr() if sparse.issparse(values) else values
        stored = rows.nnz if sparse.issparse(rows) else int(np.count_nonzero(rows))
        return cls.from_rows(lambda span: rows[span], rows.shape, stored)

    @classmethod
    def from_rows(cls, read: Callable[[slice], Any], shape: tuple[int, int], most: int) -> "Matrix":
        """Check and pack rows as they are read. `most` bounds the number of non-zero values."""
        cells, genes = int(shape[0]), int(shape[1])
        indptr = np.zeros(cells + 1, np.int64)
        indices = large_empty(most, np.uint16 if genes <= 2**16 else np.uint32)
        data = large_empty(most, np.uint16)
        chunks = spans(cells, min(_rows_holding(2 * _CHUNK_VALUES, cells, most), 1 + 20_000_000 // max(genes, 1)))
        for span, (rows, wide) in zip(chunks, each(lambda s: _tidy(read(s)), chunks, progress=True), strict=True):
            start = indptr[span.start]
            if wide and data.dtype == np.uint16:
                narrow, data = data, large_empty(most, np.float32)
                data[:start] = narrow[:start]
            indptr[span.start : span.stop + 1] = start + rows.indptr.astype(np.int64)
            indices[start : start + rows.nnz] = rows.indices
            data[start : start + rows.nnz] = rows.data
        return cls(indptr, indices[: indptr[-1]], data[: indptr[-1]], genes)


def _rows_holding(values: int, cells: int, stored: int) -> int:
    return max(1, values * cells // max(stored, 1))


def _tidy(chunk: Any) -> tuple[sparse.csr_matrix, bool]:
    """Rows in canonical form, and whether their values need more than 16-bit integers."""
    rows = sparse.csr_matrix(chunk, dtype=np.float32)
    indptr, indices = rows.indptr.astype(np.int32, copy=False), rows.indices.astype(np.int32, copy=False)
    found = _inspect(indptr, indices, rows.data, rows.shape[1])
    if found & _DAMAGED:
        raise Refusal("The matrix is damaged: it has entries outside its own rows and columns.")
    if found & _NOT_FINITE:
        raise Refusal(
            "The matrix has missing (NaN) or infinite values, as after joining samples with different genes. "
            "Save it with the shared genes only, or with zeros in their place."
        )
    if found & _NEGATIVE:
        raise Refusal("The matrix has negative values. Counts or log-normalised values are needed.")
    if found & _UNTIDY:
        rows = rows.copy()
        rows.sum_duplicates()
        rows.eliminate_zeros()
        return _tidy(rows)
    return rows, bool(found & _WIDE)


@kernel
def _inspect(indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, genes: int) -> int:
    not_finite = negative = untidy = wide = damaged = False
    for e in range(len(data)):
        value = data[e]
        not_finite |= not value < np.float32(np.inf)
        negative |= value < 0
        untidy |= value == 0
        wide |= (value > np.float32(65535)) | (value != np.floor(value))
        damaged |= (indices[e] < 0) | (indices[e] >= genes)
    for row in range(len(indptr) - 1):
        if not 0 <= indptr[row] <= indptr[row + 1] <= len(data):
            return _DAMAGED
        own = indices[indptr[row] : indptr[row + 1]]
        for e in range(len(own) - 1):
            untidy |= own[e] >= own[e + 1]
    return damaged * _DAMAGED + untidy * _UNTIDY + not_finite * _NOT_FINITE + negative * _NEGATIVE + wide * _WIDE
