"""Log-normalised expression, computed from the counts as it is needed and never stored whole."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from explorer.core.declare import Step, setting
from explorer.core.grouping import Grouping
from explorer.core.matrix import Matrix
from explorer.core.parallel import each, kernel, spans

R = TypeVar("R")

NATURAL = float(np.log(2))
_TABLE = 24  # nearly all counts are smaller, so a cell needs few logarithms


class Rows(NamedTuple):
    """Consecutive cells' log values, as compressed rows."""

    indptr: np.ndarray
    indices: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, rows: sparse.csr_matrix) -> "Rows":
        kind = np.uint16 if rows.shape[1] <= 2**16 else np.uint32
        return cls(rows.indptr.astype(np.uint64), rows.indices.astype(kind), rows.data.astype(np.float32, copy=False))

    def to_scipy(self, genes: int) -> sparse.csr_matrix:
        parts = self.values, self.indices.astype(np.int32), self.indptr.astype(np.int32)
        return sparse.csr_matrix(parts, (len(self.indptr) - 1, genes))

    def sums(self, genes: int) -> np.ndarray:
        """Each gene's sum, and its sum of squares."""
        sums = np.zeros((genes, 2))
        _add_moments(self.indices, self.values, sums)
        return sums


@dataclass(frozen=True, eq=False)
class Expression:
    """The value of a count x is unit * log2(1 + x * scale). A scale of 0 passes values that are logs already."""

    matrix: Matrix = field(metadata={"shared": True})
    rows: np.ndarray  # the cells in use, as rows of the matrix
    scale: np.ndarray  # one per cell in use
    unit: float = 1.0  # or NATURAL
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.rows.setflags(write=False)
        self.scale.setflags(write=False)

    @property
    def cells(self) -> int:
        return len(self.rows)

    @property
    def genes(self) -> int:
        return self.matrix.genes

    def take(self, cells: np.ndarray) -> "Expression":
        return replace(self, rows=self.rows[cells], scale=self.scale[cells])

    def unlogged(self, values: np.ndarray) -> np.ndarray:
        return np.expm1(values * np.float32(NATURAL / self.unit))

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
            self.unit,
            column,
            np.zeros(_TABLE, np.float32),
            *out,
        )
        used = int(out.indptr[-1])
        return out if used == room else Rows(out.indptr, out.indices[:used].copy(), out.values[:used].copy())

    def dense(self, genes: np.ndarray) -> np.ndarray:
        return self.read(slice(None), genes).to_scipy(len(genes)).toarray()

    def group_means(
        self, groups: Grouping, genes: np.ndarray | None, of: Callable[[np.ndarray], np.ndarray] = lambda own: own
    ) -> np.ndarray:
        """Groups by genes: the means of the values, or `of` a function of them that keeps zero."""
        shares = 1 / groups.sizes[groups.codes]
        members = sparse.csc_matrix((shares, (groups.codes, np.arange(self.cells))), (len(groups), self.cells))

        def part(span: slice) -> np.ndarray:
            rows = self.read(span, genes)
            block = rows._replace(values=of(rows.values)).to_scipy(self.genes if genes is None else len(genes))
            return (members[:, span].tocsr() @ block).toarray()

        return np.asarray(sum(each(part, self.chunks(), progress=True)))

    def each(self, work: Callable[[Rows], R], genes: np.ndarray | None = None) -> Iterator[R]:
        return each(lambda span: work(self.read(span, genes)), self.chunks(), progress=True)


def mean_and_variance(sums: Iterable[np.ndarray], cells: int) -> tuple[np.ndarray, np.ndarray]:
    """Of each gene, from the `Rows.sums` of all cells."""
    total, squares = np.transpose(sum(sums))
    return total / cells, np.maximum(squares - total * total / cells, 0) / max(cells - 1, 1)


@dataclass(frozen=True)
class Normalization(Step):
    name = "normalization"
    label = "Normalising"
    citation = "Lun, Bach and Marioni 2016, Genome Biology 17:75"

    normalization: str = setting(
        str, "library", "Normalisation", "How the cells' different depths are evened out before the log is taken.",
        choices={
            "library": "Library size (scuttle)",
            "median": "Median total (scanpy)",
            "seurat": "LogNormalize (Seurat)",
            "pooled": "Pooled size factors (scran)",
        },
    )  # fmt: skip

    def run(self, matrix: Matrix, rows: np.ndarray, sizes: np.ndarray) -> Expression:
        """`sizes` are the totals of the cells in use or, for "pooled", their size factors."""
        if self.normalization in ("library", "pooled"):
            return Expression(matrix, rows, sizes.mean() / sizes)
        return Expression(matrix, rows, (np.median(sizes) if self.normalization == "median" else 1e4) / sizes, NATURAL)


def already_normalized(matrix: Matrix, rows: np.ndarray, values: str) -> Expression:
    """Only the log is taken, if it has not been. Logs of an unknown base are taken for natural ones."""
    needs_log = values in ("per_million", "normalized")
    return Expression(matrix, rows, np.full(len(rows), float(needs_log)), NATURAL if values == "lognorm" else 1.0)


@kernel
def _add_moments(genes: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    for e in range(len(genes)):
        value = np.float64(values[e])
        sums[genes[e], 0] += value
        sums[genes[e], 1] += value * value


@kernel
def _log_rows(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, rows: np.ndarray, scale: np.ndarray, unit: float,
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
            table[small] = unit * np.log2(1 + small * scale[i])
        for e in range(start, used):
            count = np.uint32(min(out[e], np.float32(_TABLE - 1)))
            out[e] = table[count] if np.float32(count) == out[e] else unit * np.log2(1 + out[e] * scale[i])
