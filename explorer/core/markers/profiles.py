"""Chosen genes' values in each cluster, for dot plots, heatmaps and violins."""

from dataclasses import dataclass

import numpy as np

from explorer.core.grouping import Grouping
from explorer.core.markers.gene_index import GeneIndex

_LEVELS = 32


@dataclass(frozen=True, eq=False)
class Profiles:
    """Genes by clusters."""

    mean: np.ndarray
    detected: np.ndarray
    density: np.ndarray  # one more axis, from zero to the gene's highest value; each peaks at 1
    highest: np.ndarray  # of each gene

    @property
    def relative(self) -> np.ndarray:
        """The means, as shares of each gene's highest."""
        return self.mean / np.maximum(self.mean.max(axis=1, keepdims=True), 1e-12)


def profiles(index: GeneIndex, clusters: Grouping, genes: list[int]) -> Profiles:
    shape = len(genes), len(clusters)
    found = Profiles(np.zeros(shape), np.zeros(shape), np.zeros((*shape, _LEVELS)), np.zeros(len(genes)))
    smoothing = np.exp(-0.5 * np.subtract.outer(np.arange(_LEVELS), np.arange(_LEVELS)) ** 2 / 1.5**2)
    smoothing[smoothing < 0.01] = 0
    for row, gene in enumerate(genes):
        cells, values = index.nonzero(gene)
        codes, found.highest[row] = clusters.codes[cells], values.max(initial=0)
        expressing = np.bincount(codes, minlength=len(clusters))
        found.mean[row] = np.bincount(codes, values, len(clusters)) / clusters.sizes
        found.detected[row] = expressing / clusters.sizes
        level = np.rint(values / (found.highest[row] or 1) * (_LEVELS - 1)).astype(int)
        counts = np.bincount(codes * _LEVELS + level, minlength=len(clusters) * _LEVELS).reshape(-1, _LEVELS)
        counts[:, 0] += clusters.sizes - expressing
        density = counts @ smoothing
        found.density[row] = density / density.max(axis=1, keepdims=True)
    return found
