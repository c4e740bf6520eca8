"""Weights that fall with the distance to each neighbour."""

import numpy as np
from scipy import sparse

from explorer.core.graph.graph import Graph
from explorer.core.graph.neighbors import Neighbors
from explorer.core.parallel import each, spans


def by_rank(nearest: np.ndarray, values: np.ndarray) -> sparse.csr_matrix:
    """A square matrix with each cell's values in the columns of its neighbours."""
    cells, k = nearest.shape
    return sparse.csr_matrix((values.flatten(), nearest.flatten(), np.arange(cells + 1) * k), shape=(cells, cells))


def fuzzy_graph(nearest: Neighbors) -> Graph:
    """Each cell's memberships fall from 1 and sum to log2(k). An edge is the union of both directions."""
    cells, others = nearest.indices.shape

    def memberships(span: slice) -> np.ndarray:
        distances = nearest.distances[span]
        first_apart = np.where(distances > 0, distances, np.inf).min(axis=1, keepdims=True)
        return exponential_weights(np.maximum(distances - first_apart, 0), total=np.log2(others + 1))

    directed = by_rank(nearest.indices, np.vstack(list(each(memberships, spans(cells, 2500)))))
    return Graph.of(directed + directed.T - directed.multiply(directed.T))


def exponential_weights(gaps: np.ndarray, total: float | None = None, entropy: float | None = None) -> np.ndarray:
    """exp(-rate * gap), each row's rate chosen so that its sum, or its entropy, is as given."""
    gaps = gaps / (gaps.mean(axis=1, keepdims=True) + np.float32(1e-20))
    log_rate, step = np.zeros((len(gaps), 1), np.float32), np.float32(5)
    for _ in range(16):
        scaled = gaps * np.exp(log_rate)
        weights = np.exp(-np.minimum(scaled, 60))
        sums = np.einsum("ij->i", weights)
        too_flat = sums > total if entropy is None else np.log(sums) + np.vecdot(weights, scaled) / sums > entropy
        log_rate += np.where(too_flat, step, -step)[:, None]
        step /= 2
    return weights
