"""Each gene's non-zero values, sorted once. Every rank statistic of every partition is then one pass."""

from dataclasses import dataclass

import numpy as np

from explorer.core.mapped import large_empty
from explorer.core.parallel import THREADS, each, kernel, run_each, spans
from explorer.core.preprocess.normalize import Expression

_CHUNK_VALUES = 1_000_000
_STRIPE = 32  # chunks


@dataclass(frozen=True, eq=False)
class GeneIndex:
    starts: np.ndarray  # uint64: where each gene's entries begin, then their number
    entries: np.ndarray  # uint64: the float32 value's bits above the cell's number, so that they sort by value
    cells: int

    def __post_init__(self) -> None:
        self.starts.setflags(write=False)
        self.entries.setflags(write=False)

    @property
    def genes(self) -> int:
        return len(self.starts) - 1

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For kernels: the starts, and two views in which entry e has its cell at [e, 0] and its value at [e, 1]."""
        return (
            self.starts,
            self.entries.view(np.uint32).reshape(-1, 2),
            self.entries.view(np.float32).reshape(-1, 2),
        )

    def chunks(self) -> list[slice]:
        """Runs of genes with about equal work."""
        return _gene_chunks(self.starts)

    def longest(self, genes: slice) -> int:
        return int(np.diff(self.starts[genes.start : genes.stop + 1]).max())

    def nonzero(self, gene: int) -> tuple[np.ndarray, np.ndarray]:
        """The cells that express a gene and their values, ascending."""
        starts, cells, values = self.arrays
        own = slice(starts[gene], starts[gene + 1])
        return cells[own, 0], values[own, 1]

    def values(self, gene: int) -> np.ndarray:
        """Of all cells."""
        dense, (cells, values) = np.zeros(self.cells, np.float32), self.nonzero(gene)
        dense[cells] = values
        return dense


def _gene_chunks(starts: np.ndarray) -> list[slice]:
    work = starts + 200 * np.arange(len(starts), dtype=np.uint64)
    cuts = np.unique([*np.searchsorted(work, np.arange(0, work[-1], _CHUNK_VALUES)), len(starts) - 1]).tolist()
    return list(map(slice, cuts, cuts[1:]))


def index_genes(expression: Expression) -> GeneIndex:
    matrix, chunks = expression.matrix, expression.chunks()
    stripes = [chunks[s] for s in spans(len(chunks), max(1, min(len(chunks) // (4 * THREADS), _STRIPE)))]

    def count(stripe: list[slice]) -> np.ndarray:
        counts = np.zeros(expression.genes, np.uint64)
        _count_genes(matrix.indptr, matrix.indices, expression.rows[stripe[0].start : stripe[-1].stop], counts)
        return counts

    counts = np.array(list(each(count, stripes)))
    starts = np.concatenate([np.zeros(1, np.uint64), counts.sum(axis=0).cumsum()])
    places = starts[:-1] + counts.cumsum(axis=0) - counts
    entries = large_empty(int(starts[-1]), np.uint64)

    def fill(stripe: int) -> None:
        """Gathered by gene apart, a stripe goes into the whole in runs. Single entries would touch a page each."""
        ends = counts[stripe].cumsum() - counts[stripe]
        gathered = np.empty(int(counts[stripe].sum()), np.uint64)
        for span in stripes[stripe]:
            rows = expression.read(span)
            _scatter(span.start, rows.indptr, rows.indices, rows.values.view(np.uint32), ends, gathered)
        _copy_runs(gathered, counts[stripe], places[stripe], entries)

    def sort(genes: slice) -> None:
        for gene in range(genes.start, genes.stop):
            entries[starts[gene] : starts[gene + 1]].sort()

    run_each(fill, range(len(stripes)), progress=True)
    run_each(sort, _gene_chunks(starts), progress=True)
    return GeneIndex(starts, entries, expression.cells)


@kernel
def _count_genes(indptr: np.ndarray, indices: np.ndarray, rows: np.ndarray, counts: np.ndarray) -> None:
    for row in rows:
        for e in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            counts[indices[e]] += np.uint64(1)


@kernel
def _scatter(
    first: int,
    indptr: np.ndarray,
    genes: np.ndarray,
    bits: np.ndarray,
    places: np.ndarray,
    entries: np.ndarray,
) -> None:
    for row in range(len(indptr) - 1):
        for e in range(indptr[row], indptr[row + 1]):
            entries[places[genes[e]]] = (np.uint64(bits[e]) << np.uint64(32)) | np.uint64(first + row)
            places[genes[e]] += np.uint64(1)


@kernel
def _copy_runs(gathered: np.ndarray, lengths: np.ndarray, places: np.ndarray, entries: np.ndarray) -> None:
    used = np.uint64(0)
    for gene in range(len(lengths)):
        for e in range(lengths[gene]):
            entries[places[gene] + e] = gathered[used + e]
        used += lengths[gene]
