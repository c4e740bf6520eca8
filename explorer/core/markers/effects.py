"""Cohen's d and the log fold change of detection, of one cluster against each cluster."""

import numpy as np
from scipy import sparse

from explorer.core.markers.moments import Moments
from explorer.core.parallel import kernel


def pairwise_effects(moments: Moments, cluster: int, lfc: float) -> tuple[np.ndarray, np.ndarray]:
    """Clusters by genes, each. Blocks are weighted by their pairs of cells; NaN where no block is shared."""
    row_in = np.full(moments.block.max() + 1, -1)
    row_in[moments.block[moments.cluster == cluster]] = np.flatnonzero(moments.cluster == cluster)
    partner = row_in[moments.block]  # for each row, our cluster's row in the same block
    theirs = np.flatnonzero(partner >= 0)
    ours = partner[theirs]
    effects = np.empty((2, len(theirs), moments.mean.shape[1]), np.float32)
    _compare(moments.size, moments.mean, moments.variance, moments.detected, ours, theirs, np.float32(lfc), *effects)
    np.log2(effects[1], out=effects[1])
    if moments.block.any():
        weights = np.zeros((moments.cluster.max() + 1, len(theirs)), np.float32)
        weights[moments.cluster[theirs], np.arange(len(theirs))] = moments.size[ours] * moments.size[theirs]
        effects = np.array([_average(effect, sparse.csr_array(weights)) for effect in effects])
    return effects[0], effects[1]


def _average(values: np.ndarray, weights: sparse.csr_array) -> np.ndarray:
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return (weights @ np.where(known, values, 0)) / (weights @ known)


@kernel
def _compare(
    size: np.ndarray, mean: np.ndarray, variance: np.ndarray, detected: np.ndarray, ours: np.ndarray,
    theirs: np.ndarray, lfc: np.float32, cohen: np.ndarray, ratio: np.ndarray,
) -> None:  # fmt: skip
    for i in range(len(ours)):
        a, b = np.uint64(ours[i]), np.uint64(theirs[i])
        for gene in range(mean.shape[1]):
            # Variances are averaged plainly, so that a large cluster does not decide the scale.
            gap = mean[a, gene] - mean[b, gene] - lfc
            d = gap / np.sqrt((variance[a, gene] + variance[b, gene]) * np.float32(0.5))
            cohen[i, gene] = d if gap != 0 else np.float32(0)
        # scran's pseudo-counts are in proportion to size; they reduce to this one shift of both shares.
        cells_a, cells_b, shift = (
            np.float32(size[a]),
            np.float32(size[b]),
            np.float32(1 / min(size[a], size[b])),
        )
        for gene in range(mean.shape[1]):
            ratio[i, gene] = (detected[a, gene] / cells_a + shift) / (detected[b, gene] / cells_b + shift)
