"""Random swaps of the ends of edges, which keep every cell's number of links."""

import numpy as np

from explorer.core.graph.graph import Graph
from explorer.core.parallel import kernel


def rewired(graph: Graph, share: float, rng: np.random.Generator) -> Graph:
    """After `share` as many trials as there are edges. The lost edges' weights go, shuffled, to the new ones."""
    entries = len(graph.indices)
    owners = np.repeat(np.arange(graph.nodes, dtype=np.uint32), np.diff(graph.indptr).astype(np.int64))
    indices, weights = graph.indices.copy(), graph.weights.copy()
    trials = rng.integers(entries, size=(round(share * entries / 2), 2), dtype=np.uint32)
    _swap(graph.indptr, owners, indices, weights, trials)
    new = np.flatnonzero((weights < 0) & (owners < indices))
    _weigh(graph.indptr, owners, indices, weights, new, rng.permutation(-weights[new]))
    return Graph(graph.indptr, indices, weights)


@kernel
def _find(indptr: np.ndarray, indices: np.ndarray, node: int, other: int) -> int:
    """One more than the entry that leads from a node to another, or 0. Without an early exit, it is vectorised."""
    row, found = indices[indptr[node] : indptr[node + 1]], np.uint32(0)
    for place in range(len(row)):
        found = np.uint32(found | (np.uint32(place + 1) if row[place] == other else np.uint32(0)))
    return np.int64(indptr[node]) + np.int64(found) if found else 0  # type: ignore[return-value]


@kernel
def _swap(indptr: np.ndarray, owners: np.ndarray, indices: np.ndarray, weights: np.ndarray, trials: np.ndarray) -> None:
    """a-b and c-d become a-d and c-b, unless that makes a loop or a double edge. A negative weight marks a new edge."""
    for trial in range(len(trials)):
        ab, cd = trials[trial, 0], trials[trial, 1]
        a, b, c, d = owners[ab], indices[ab], owners[cd], indices[cd]
        if a == d or c == b or _find(indptr, indices, a, d) or _find(indptr, indices, c, b):
            continue
        ba, dc = _find(indptr, indices, b, a) - 1, _find(indptr, indices, d, c) - 1
        indices[ab], indices[dc], indices[cd], indices[ba] = d, a, b, c
        weights[ab] = weights[dc] = -abs(weights[ab])
        weights[cd] = weights[ba] = -abs(weights[cd])


@kernel
def _weigh(
    indptr: np.ndarray, owners: np.ndarray, indices: np.ndarray, weights: np.ndarray, new: np.ndarray, given: np.ndarray
) -> None:
    for i in range(len(new)):
        weights[new[i]] = weights[_find(indptr, indices, indices[new[i]], owners[new[i]]) - 1] = given[i]
