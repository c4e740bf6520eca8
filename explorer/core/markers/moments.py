"""Each gene's mean, variance and detection in each cluster, or in each cluster of each block."""

from dataclasses import dataclass

import numpy as np

from explorer.core.grouping import Grouping
from explorer.core.lanes import read_ahead
from explorer.core.markers.gene_index import GeneIndex
from explorer.core.parallel import kernel, run_each


@dataclass(frozen=True, eq=False)
class Moments:
    """One row for each cluster and block that have cells in common, ordered by cluster."""

    cluster: np.ndarray
    block: np.ndarray
    size: np.ndarray
    mean: np.ndarray
    variance: np.ndarray  # NaN for a single cell
    detected: np.ndarray  # the number of cells above zero

    def averages(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cluster's mean and detected share, less the blocks' effects, with the first block as baseline."""
        share = self.detected / self.size[:, None].astype(np.float32)
        if not self.block.any():
            return self.mean, share
        clusters, root = self.cluster.max() + 1, np.sqrt(self.size)[:, None]
        design = (self.cluster[:, None] == np.arange(clusters)) * root
        for block in range(1, self.block.max() + 1):
            wider = np.hstack([design, (self.block == block)[:, None] * root])
            if np.linalg.matrix_rank(wider) == wider.shape[1]:
                design = wider
        solve = (np.linalg.pinv(design)[:clusters] * root.T).astype(np.float32)
        padded = (share + 0.01) / 1.02
        odds = np.exp(solve @ np.log(padded / (1 - padded)))
        return solve @ self.mean, np.clip(1.02 * odds / (1 + odds) - 0.01, 0, 1)


def moments(index: GeneIndex, clusters: Grouping, blocks: Grouping | None = None) -> Moments:
    count = 1 if blocks is None else len(blocks)
    both = clusters.codes * np.int64(count) + (0 if blocks is None else blocks.codes)
    sizes = np.bincount(both)
    present, row = np.flatnonzero(sizes), ((sizes > 0).cumsum() - 1).astype(np.uint32)[both]
    size = sizes[present]
    mean, variance, detected = np.empty((3, len(size), index.genes), np.float32)

    def work(genes: slice) -> None:
        sums = np.zeros((genes.stop - genes.start, len(size), 3))
        _add_up(genes.start, *index.arrays, row, np.empty(index.longest(genes), np.uint32), sums)
        detected[:, genes], total, squares = sums.T
        mean[:, genes] = average = total / size[:, None]
        spread = squares - total * average
        spread[spread < 1e-12 * squares] = 0  # a constant gene, but for rounding
        variance[:, genes] = spread / np.where(size > 1, size - 1, np.nan)[:, None]

    run_each(work, index.chunks(), progress=True)
    return Moments(present // count, present % count, size, mean, variance, detected)


@kernel
def _add_up(
    first: int, starts: np.ndarray, cells: np.ndarray, values: np.ndarray, row: np.ndarray, rows: np.ndarray,
    sums: np.ndarray,
) -> None:  # fmt: skip
    for gene in range(len(sums)):
        start, stop, own = starts[first + gene], starts[first + gene + 1], sums[gene]
        # Looking the rows up first is twice as fast: the sums then never wait for an address.
        for e in range(start, stop):
            read_ahead(cells, e + e)
            rows[e - start] = row[cells[e, 0]]
        for e in range(start, stop):
            at, value = rows[e - start], np.float64(values[e, 1])
            own[at, 0] += 1
            own[at, 1] += value
            own[at, 2] += value * value
