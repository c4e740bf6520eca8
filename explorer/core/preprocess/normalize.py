"""Log-normalised expression, computed from the counts as it is needed and never stored whole."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np

from explorer.core.matrix import Matrix
from explorer.core.parallel import each, kernel, spans

R = TypeVar("R")

_TABLE = 24  # nearly all counts are smaller, so a cell needs few logarithms


class Rows(NamedTuple):
    """Consecutive cells' log values, as compressed rows."""

    indptr: np.ndarray
    indices: np.ndarray
    values: np.ndarray


@dataclass(frozen=True, eq=False)
class Expression:
    """The value of a count x is log2(1 + x * scale). A scale of 0 passes values that are logs already."""

    matrix: Matrix = field(metadata={"shared": True})
    rows: np.ndarray  # the cells in use, as rows of the matrix
    scale: np.ndarray  # one per cell in use

    def __post_init__(self) -> None:
        self.rows.setflags(write=False)
        self.scale.setflags(write=False)

    @property
    def cells(self) -> int:
        return len(self.rows)

    @property
    def genes(self) -> int:
        return self.matrix.genes

    def chunks(self) -> list[slice]:
        return spans(self.cells, self.matrix.chunk_rows)

    def read(self, span: slice, genes: np.ndarray | None = None) -> Rows:
        """Some cells, with all genes or with the chosen ones, renumbered in the order given."""
        matrix, rows = self.matrix, self.rows[span]
        column = np.full(self.genes, -1, np.int32)
        chosen = np.arange(self.genes) if genes is None else genes
        column[chosen] = np.arange(len(chosen))
        room = int((matrix.indptr[rows + 1] - matrix.indptr[rows]).sum())
        out = Rows(
            np.zeros(len(rows) + 1, np.uint64),
            np.empty(room, matrix.indices.dtype),
            np.empty(room, np.float32),
        )
        _log_rows(
            matrix.indptr,
            matrix.indices,
            matrix.data,
            rows,
            self.scale[span],
            column,
            np.zeros(_TABLE, np.float32),
            *out,
        )
        used = int(out.indptr[-1])
        return out if used == room else Rows(out.indptr, out.indices[:used].copy(), out.values[:used].copy())

    def each(self, work: Callable[[Rows], R], genes: np.ndarray | None = None) -> Iterator[R]:
        return each(lambda span: work(self.read(span, genes)), self.chunks(), progress=True)


def log_normalize(matrix: Matrix, rows: np.ndarray, totals: np.ndarray) -> Expression:
    """scuttle's logNormCounts: size factors are the cells' totals, scaled to a mean of 1."""
    return Expression(matrix, rows, totals[rows].mean() / totals[rows])


@kernel
def _log_rows(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, rows: np.ndarray, scale: np.ndarray,
    column: np.ndarray, table: np.ndarray, out_indptr: np.ndarray, out_indices: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    used = np.uint64(0)
    for i in range(len(rows)):
        start = used
        for e in range(np.uint64(indptr[rows[i]]), np.uint64(indptr[rows[i] + 1])):
            gene = column[indices[e]]
            out_indices[used], out[used] = gene, data[e]
            used += np.uint64(gene >= 0)
        out_indptr[i + 1] = used
        if scale[i] == 0:
            continue
        for small in range(1, _TABLE):
            table[small] = np.log2(1 + small * scale[i])
        for e in range(start, used):
            count = np.uint32(min(out[e], np.float32(_TABLE - 1)))
            out[e] = table[count] if np.float32(count) == out[e] else np.log2(1 + out[e] * scale[i])
