"""Wilcoxon's and Kruskal and Wallis's tests, by their large-sample approximations with tie corrections."""

from dataclasses import dataclass

import numpy as np

from explorer.core.markers.gene_index import GeneIndex
from explorer.core.parallel import kernel, run_each


@dataclass(frozen=True, eq=False)
class RankTest:
    statistic: np.ndarray
    p: np.ndarray

    def adjusted(self) -> np.ndarray:
        """By Benjamini and Hochberg. Genes that cannot be tested count as p = 1."""
        from scipy.stats import false_discovery_control

        return false_discovery_control(np.nan_to_num(self.p, nan=1))


def wilcoxon(index: GeneIndex, first: np.ndarray, second: np.ndarray) -> RankTest:
    """Two-sided, with the continuity correction, between two masks of cells. The statistic is the first's U."""
    from scipy import special

    excess, sizes, spread = _rank_sums(index, np.select([first, second], [0, 1], -1))
    deviation = np.sqrt(sizes.prod() * (sizes.sum() + 1.0) / 12 * spread)
    z = np.divide(np.maximum(np.abs(excess[:, 0]) - 0.5, 0), deviation, out=np.zeros(index.genes), where=spread > 0)
    return RankTest(excess[:, 0] + sizes.prod() / 2, 2 * special.ndtr(-z))


def kruskal_wallis(index: GeneIndex, codes: np.ndarray) -> RankTest:
    from scipy import special

    excess, sizes, spread = _rank_sums(index, codes)
    plain = 12 / (sizes.sum() * (sizes.sum() + 1)) * (excess**2 / sizes).sum(axis=1)
    statistic = plain / np.where(spread > 0, spread, np.nan)
    return RankTest(statistic, special.chdtrc(len(sizes) - 1, statistic))


def _rank_sums(index: GeneIndex, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each group's rank sum less its expectation, the groups' sizes, and the variance that ties leave."""
    codes = codes.astype(np.int32)
    sizes = np.bincount(codes[codes >= 0]).astype(np.float64)
    excess, ties, cells = np.zeros((index.genes, len(sizes))), np.zeros(index.genes), sizes.sum()
    run_each(
        lambda g: _add_ranks(g.start, *index.arrays, codes, sizes, cells, excess[g], ties[g]),
        index.chunks(),
        progress=True,
    )
    return excess, sizes, 1 - ties / (cells * cells * cells - cells)


@kernel
def _add_ranks(
    first: int, starts: np.ndarray, cells: np.ndarray, values: np.ndarray, codes: np.ndarray, sizes: np.ndarray,
    total: float, excess: np.ndarray, ties: np.ndarray,
) -> None:  # fmt: skip
    """Every cell first gets the zeros' rank, which the others then trade in."""
    for gene in range(len(excess)):
        start, stop = np.int64(starts[first + gene]), np.int64(starts[first + gene + 1])
        zeros = total
        for e in range(start, stop):
            zeros -= codes[cells[e, 0]] >= 0
        for group in range(len(sizes)):
            excess[gene, group] = sizes[group] * (zeros - total) / 2
        ties[gene], below = zeros * zeros * zeros - zeros, zeros
        while start < stop:
            end, tied = start, 0.0
            while end < stop and values[end, 1] == values[start, 1]:
                tied += codes[cells[end, 0]] >= 0
                end += 1
            for e in range(start, end):
                if codes[cells[e, 0]] >= 0:
                    excess[gene, codes[cells[e, 0]]] += below + (tied - zeros) / 2
            ties[gene] += tied * tied * tied - tied
            start, below = end, below + tied
