"""The one copy of the data: cells by genes, sparse, in the narrowest types that hold it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import xxhash
from scipy import sparse

from explorer.core.errors import Refusal
from explorer.core.mapped import large_empty, let_go, shortened
from explorer.core.parallel import each, kernel, run_each, spans

T = TypeVar("T")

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
        parts = each(_hashed, [self.indices, self.data, self.indptr])
        return f"{self.genes} {self.data.dtype} {' '.join(parts)}"

    def rows(self, rows: np.ndarray) -> sparse.csr_matrix:
        """A copy of some rows."""
        indptr = np.append(0, (self.indptr[rows + 1] - self.indptr[rows]).cumsum())
        indices, data = np.empty(indptr[-1], np.int32), np.empty(indptr[-1], np.float32)
        _copy_rows(self.indptr, self.indices, self.data, rows.astype(np.int64), indices, data)
        return sparse.csr_matrix((data, indices, indptr), (len(rows), self.genes))

    def take(self, rows: np.ndarray) -> "Matrix":
        pieces = [rows[span] for span in spans(len(rows), _rows_holding(_CHUNK_VALUES, len(rows), len(self.data)))]
        return Matrix.pack(self.rows, pieces, self.genes, len(self.data))

    @classmethod
    def stack(cls, parts: Sequence[tuple["Matrix", np.ndarray]], genes: int) -> "Matrix":
        """One part's cells after another's. Each comes with the new place of each of its genes, or -1."""

        def moved(piece: tuple[Matrix, np.ndarray, slice]) -> sparse.csr_matrix:
            matrix, places, span = piece
            rows = matrix.rows(np.arange(span.start, span.stop))
            rows = sparse.csr_matrix((rows.data, places[rows.indices], rows.indptr), (rows.shape[0], genes))
            rows.data[rows.indices < 0] = 0
            rows.eliminate_zeros()
            return rows

        pieces = [(m, places.astype(np.int32), span) for m, places in parts for span in spans(m.cells, m.chunk_rows)]
        return cls.pack(moved, pieces, genes, sum(len(matrix.data) for matrix, _ in parts))

    @classmethod
    def of(cls, values: Any) -> "Matrix":
        """From any array or sparse matrix in memory, which is left as it is."""
        rows = values.tocsr() if sparse.issparse(values) else values
        stored = rows.nnz if sparse.issparse(rows) else rows.size
        return cls.pack(lambda span: rows[span], row_chunks(rows.shape[0], stored), rows.shape[1], stored)

    @classmethod
    def pack(cls, read: Callable[[T], Any], pieces: Sequence[T], genes: int, expected: int) -> "Matrix":
        """Check and pack the rows of each piece as they are read. About `expected` values are not zero."""
        ends, used = [np.zeros(1, np.int64)], 0
        indices = large_empty(expected, np.uint16 if genes <= 2**16 else np.uint32)
        data = large_empty(expected, np.uint16)
        for rows, wide in each(lambda piece: _tidy(read(piece)), pieces, progress=True):
            room = len(indices) if used + rows.nnz <= len(indices) else 2 * (used + rows.nnz)
            indices = _regrown(indices, used, room, indices.dtype)
            data = _regrown(data, used, room, np.float32 if wide else data.dtype)
            indices[used : used + rows.nnz], data[used : used + rows.nnz] = rows.indices, rows.data
            ends.append(used + rows.indptr[1:].astype(np.int64))
            used += rows.nnz
        return cls(np.concatenate(ends), shortened(indices, used), shortened(data, used), int(genes))


def row_chunks(cells: int, stored: int) -> list[slice]:
    """The runs of rows in which to read a matrix that stores so many values."""
    return spans(cells, _rows_holding(_CHUNK_VALUES, cells, stored))


def compressed(chunk: Any) -> sparse.csr_matrix:
    """As float32 rows. From a dense array this is several times as fast as SciPy's own conversion."""
    if sparse.issparse(chunk):
        return sparse.csr_matrix(chunk, dtype=np.float32)
    dense = np.asarray(chunk)
    if dense.flags.f_contiguous and not dense.flags.c_contiguous:
        return compressed(dense.T).T.tocsr()
    places = np.flatnonzero(dense != 0)
    indptr = np.searchsorted(places, np.arange(len(dense) + 1) * dense.shape[1])
    return sparse.csr_matrix((dense.ravel()[places].astype(np.float32), places % dense.shape[1], indptr), dense.shape)


def _hashed(array: np.ndarray) -> str:
    state = xxhash.xxh3_128()
    for span in spans(len(array), 16 * _CHUNK_VALUES):
        state.update(array[span].data)
        let_go()
    return state.hexdigest()


def _regrown(array: np.ndarray, used: int, room: int, dtype: Any) -> np.ndarray:
    if (room, dtype) == (len(array), array.dtype):
        return array
    grown = large_empty(room, dtype)
    run_each(lambda span: np.copyto(grown[span], array[span]), spans(used, 16 * _CHUNK_VALUES))
    return grown


def _rows_holding(values: int, cells: int, stored: int) -> int:
    return max(1, values * cells // max(stored, 1))


@kernel
def _copy_rows(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    rows: np.ndarray,
    out_indices: np.ndarray,
    out: np.ndarray,
) -> None:
    used = np.uint64(0)
    for row in rows:
        for e in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            out_indices[used], out[used] = indices[e], data[e]
            used += np.uint64(1)


def _tidy(chunk: Any) -> tuple[sparse.csr_matrix, bool]:
    """Rows in canonical form, and whether their values need more than 16-bit integers."""
    rows = compressed(chunk)
    indptr, indices = rows.indptr.astype(np.int32, copy=False), rows.indices.astype(np.int32, copy=False)
    found = _inspect(indptr, indices, rows.data, rows.shape[1])
    if found & _DAMAGED:
        raise Refusal("The matrix is damaged: it has entries outside its own rows and columns.")
    if found & _NOT_FINITE:
        raise Refusal(
            "The matrix has missing (NaN) or infinite values, as after joining samples with different genes. "
            "If they stand for zeros, choose “Read missing values as zero” (--fill-missing)."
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
