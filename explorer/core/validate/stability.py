"""How well clusters come back when the cells are drawn again, or their counts are thinned."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from explorer.core.compare.overlap import Overlap
from explorer.core.grouping import Grouping
from explorer.core.matrix import Matrix
from explorer.core.parallel import spans

DRAWS = 20
DEPTHS = 0.5, 0.25, 0.1  # shares of the counts
_MOST_PAIRED = 100  # clusters


@dataclass(frozen=True, eq=False)
class Stability:
    """NaN is for what was never drawn, and for unassigned cells."""

    clusters: np.ndarray  # Hennig's mean Jaccard index with the most similar new cluster
    cells: np.ndarray  # the mean Jaccard index between a cell's old cluster and its new one
    ratios: np.ndarray  # bluster's median pairwise Rand ratios, among the first clusters

    @classmethod
    def of(cls, original: Grouping, draws: Sequence[np.ndarray], again: Sequence[Grouping]) -> "Stability":
        """Each of `again` clusters the cells of one draw."""
        paired = min(original.count, _MOST_PAIRED)
        clusters, cells, ratios = (
            np.full((len(draws), *shape), np.nan, np.float32)
            for shape in ((len(original),), original.codes.shape, (paired, paired))
        )
        for number, (drawn, new) in enumerate(zip(draws, again, strict=True)):
            old, present = original.take(drawn), np.unique(original.codes[drawn])
            overlap = Overlap.of(old, new)
            shared = overlap.counts.tocsr()[old.codes, new.codes] * (new.codes < new.count)
            jaccard = shared / (old.sizes[old.codes] + new.sizes[new.codes] - shared)
            cells[number, drawn] = np.where(old.codes < old.count, jaccard, np.nan)
            np.fmax.at(clusters[number], original.codes[drawn], cells[number, drawn])
            first = present[present < paired]
            ratios[number][np.ix_(first, first)] = overlap.pairwise_rand(np.arange(len(first)))
        means = (np.ma.masked_invalid(scores).mean(axis=0).filled(np.nan) for scores in (clusters, cells))
        return cls(
            next(means)[: original.count], next(means), np.ma.median(np.ma.masked_invalid(ratios), 0).filled(np.nan)
        )


def draw(cells: int, seed: int, number: int) -> np.ndarray:
    """As many cells, with replacement."""
    return np.sort(np.random.default_rng([seed, number]).integers(cells, size=cells))


def thinned(matrix: Matrix, share: float, seed: int) -> Matrix:
    """Each molecule is kept with this chance."""

    def thin(span: slice) -> sparse.csr_matrix:
        rows = matrix.rows(np.arange(span.start, span.stop))
        rows.data[:] = np.random.default_rng([seed, span.start]).binomial(np.rint(rows.data).astype(np.int64), share)
        rows.eliminate_zeros()
        return rows

    return Matrix.pack(thin, spans(matrix.cells, matrix.chunk_rows), matrix.genes, len(matrix.data))
