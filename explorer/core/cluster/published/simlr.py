from dataclasses import dataclass

import numpy as np

from explorer.core.cluster.kmeans import KMeans
from explorer.core.cluster.method import Method, clusters_setting
from explorer.core.cluster.published.steps import FAMILY, possible
from explorer.core.graph.neighbors import Neighbors, find_neighbors
from explorer.core.graph.weights import by_rank
from explorer.core.grouping import Grouping
from explorer.core.progress import report

_REACH, _LINKS, _ROUNDS, _MOST_ESTIMATED = 60, 10, 10, 25
_NEW_SHARE, _GROWTH = 0.2, 1.5


@dataclass(frozen=True)
class Simlr(Method):
    name = "simlr"
    label = "SIMLR"
    family = FAMILY
    input = "pcs"
    max_cells = 1500
    citation = "after Wang et al. 2017, Nature Methods 14:414"
    about = "Learns a similarity with k blocks from 55 Gaussian kernels. It will make k blocks of any data."
    departures = (
        "Kernels cover each cell's 60 nearest in the components; there are 10 rounds and no diffusion; k-means runs on "
        "the eigenvectors, not a t-SNE; k is at the largest gap between eigenvalues. The kernels' weights are "
        "from memory."
    )

    clusters: int | None = clusters_setting()

    def run(self, data: np.ndarray, seed: int) -> Grouping:
        near = find_neighbors(data, min(_REACH, len(data) - 1), seed)
        kernels, links = _kernel_distances(near), min(_LINKS, near.indices.shape[1] - 1)
        distances = kernels.mean(axis=0)
        ordered = np.sort(distances, axis=1)
        softness = pull = max(float(np.mean(links * ordered[:, links] - ordered[:, :links].sum(axis=1))) / 2, 1e-6)
        similarity = onto_simplex(-distances / (2 * softness))
        count, notes = possible(self.clusters or _largest_gap(_modes(near, similarity, _MOST_ESTIMATED + 1)[0]), data)
        for done in range(_ROUNDS):
            report(done / _ROUNDS)
            modes = _modes(near, similarity, count)[1]
            apart = np.square(modes[:, None] - modes[near.indices]).sum(axis=2)
            similarity += _NEW_SHARE * (onto_simplex(-(distances + pull * apart) / (2 * softness)) - similarity)
            weights = np.exp(-np.einsum("kij,ij->k", kernels, similarity) / len(data) * _LINKS)
            distances, pull = np.tensordot(weights / weights.sum(), kernels, 1), pull * _GROWTH
        modes = _modes(near, similarity, count)[1]
        modes /= np.maximum(np.linalg.norm(modes, axis=1, keepdims=True), 1e-12)
        return Grouping.by_size(KMeans(count).run(np.ascontiguousarray(modes), seed).codes, notes)


def _kernel_distances(near: Neighbors) -> np.ndarray:
    """Kernels by cells by neighbours."""
    found = []
    for size in range(10, 31, 2):
        spacing = near.distances[:, :size].mean(axis=1) + 1e-9
        scaled = near.distances / ((spacing[:, None] + spacing[near.indices]) / 2)
        found += [1 - np.exp(-np.square(scaled / width) / 2) for width in np.linspace(1, 2, 5)]
    return np.array(found, np.float64)


def onto_simplex(rows: np.ndarray) -> np.ndarray:
    """The nearest rows that are not negative and sum to 1."""
    ordered = -np.sort(-rows, axis=1)
    return np.maximum(
        rows - ((ordered.cumsum(axis=1) - 1) / np.arange(1, rows.shape[1] + 1)).max(axis=1, keepdims=True), 0
    )


def _modes(near: Neighbors, similarity: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The lowest eigenvalues and vectors of the normalised Laplacian."""
    from scipy.linalg import eigh

    links = by_rank(near.indices, similarity).toarray().astype(np.float32)
    links += links.T
    scale = links.sum(axis=1) ** -0.5
    return eigh(
        np.eye(len(links), dtype=np.float32) - links * scale * scale[:, None],
        subset_by_index=(0, min(count, len(links)) - 1),
    )


def _largest_gap(values: np.ndarray) -> int:
    return 1 + int(np.diff(np.sqrt(np.maximum(values, 0) + 0.002)).argmax())
