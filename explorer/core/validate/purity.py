"""bluster's neighbour purity: whose cells lie around each cell."""

import numpy as np

from explorer.core.graph.neighbors import neighbors_of
from explorer.core.grouping import Grouping
from explorer.core.parallel import each, spans

_NEIGHBORS = 50
_ALL_UP_TO, _FROM_EACH = 5000, 100


def neighborhoods(points: np.ndarray, clusters: Grouping, cells: np.ndarray, radius: float) -> np.ndarray:
    """Some cells by clusters: each cluster's share of the cells within the radius, as if all were of one size."""
    ordered = points[np.concatenate(clusters.members())]
    lengths, starts = np.einsum("ij,ij->i", ordered, ordered), clusters.sizes.cumsum() - clusters.sizes

    def around(some: slice) -> np.ndarray:
        own = points[cells[some]]
        squares = lengths - 2 * own @ ordered.T
        within = squares <= (radius**2 * (1 + 1e-6) + 1e-6 * lengths.max() - np.einsum("ij,ij->i", own, own))[:, None]
        return np.add.reduceat(within, starts, axis=1, dtype=np.int32) / clusters.sizes

    weights = np.vstack(list(each(around, spans(len(cells), 1 + 3_000_000 // len(points)), progress=True)))
    return weights / weights.sum(axis=1, keepdims=True)


def usual_radius(points: np.ndarray) -> float:
    """The median distance to the 50th neighbour."""
    cells = np.random.default_rng(0).permutation(len(points))[:_ALL_UP_TO]
    return float(np.median(neighbors_of(cells, points, min(_NEIGHBORS, len(points) - 1)).distances[:, -1]))


def purity_matrix(points: np.ndarray, clusters: Grouping, most: int) -> np.ndarray:
    """The mean neighbourhood of each of the first clusters; its diagonal is their purity. Large data are sampled."""
    rng, shown = np.random.default_rng(0), min(clusters.count, most)
    some = [c if len(points) <= _ALL_UP_TO else rng.permutation(c)[:_FROM_EACH] for c in clusters.members()[:shown]]
    cells = np.concatenate(some)
    return clusters.take(cells).means(neighborhoods(points, clusters, cells, usual_radius(points))[:, :shown])
