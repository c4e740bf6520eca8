"""Random swaps of the ends of edges, which keep every cell's number of links."""

import numpy as np

from explorer.core.graph.graph import Graph
from explorer.core.lanes import prefetch, prefetch_row
from explorer.core.parallel import kernel


class Rewirer:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._owners = np.repeat(np.arange(graph.nodes, dtype=np.uint32), np.diff(graph.indptr).astype(np.int64))
        self._mates = np.empty(len(graph.indices), np.uint32)  # the entry of the same edge, from its other end
        _find_mates(graph.indptr, self._owners, graph.indices, self._mates)

    def __call__(self, share: float, rng: np.random.Generator) -> Graph:
        """After `share` as many trials as there are edges. The lost edges' weights go, shuffled, to the new ones."""
        graph, entries = self._graph, len(self._mates)
        indices, weights, mates = graph.indices.copy(), graph.weights.copy(), self._mates.copy()
        trials = rng.integers(entries, size=(round(share * entries / 2), 2), dtype=np.uint32)
        _swap(graph.indptr, self._owners, indices, mates, weights, trials)
        new = np.flatnonzero((weights < 0) & (self._owners < indices))
        weights[new] = weights[mates[new]] = rng.permutation(-weights[new])
        return Graph(graph.indptr, indices, weights)


@kernel
def _find(indptr: np.ndarray, indices: np.ndarray, node: int, other: int) -> int:
    """One more than the place of another node in a node's row, or 0. Without an early exit, it is vectorised."""
    row, found = indices[indptr[node] : indptr[node + 1]], np.uint32(0)
    for place in range(len(row)):
        found = np.uint32(found | (np.uint32(place + 1) if row[place] == other else np.uint32(0)))
    return found  # type: ignore[return-value]


@kernel
def _find_mates(indptr: np.ndarray, owners: np.ndarray, indices: np.ndarray, mates: np.ndarray) -> None:
    for entry in range(len(mates)):
        prefetch_row(indices, indptr[indices[min(entry + 8, len(mates) - 1)]])
        mates[entry] = np.int64(indptr[indices[entry]]) + _find(indptr, indices, indices[entry], owners[entry]) - 1


@kernel
def _swap(
    indptr: np.ndarray, owners: np.ndarray, indices: np.ndarray, mates: np.ndarray, weights: np.ndarray,
    trials: np.ndarray,
) -> None:  # fmt: skip
    """a-b and c-d become a-d and c-b, unless that makes a loop or a double edge. A negative weight marks a new edge."""
    for trial in range(len(trials)):
        for side in range(2):  # a later trial's entries, and then those that they lead to
            far, near = trials[min(trial + 8, len(trials) - 1), side], trials[min(trial + 4, len(trials) - 1), side]
            for array in (owners, indices, mates):
                prefetch(array, far)
            for entry in (near, mates[near]):
                prefetch(weights, entry)
                prefetch(indices, entry)
                prefetch(mates, entry)
            prefetch_row(indices, indptr[owners[near]])
        ab, cd = trials[trial, 0], trials[trial, 1]
        a, b, c, d, ba, dc = owners[ab], indices[ab], owners[cd], indices[cd], mates[ab], mates[cd]
        if a == d or c == b or _find(indptr, indices, a, d) or _find(indptr, indices, c, b):
            continue
        indices[ab], indices[dc], indices[cd], indices[ba] = d, a, b, c
        mates[ab], mates[dc], mates[cd], mates[ba] = dc, ab, ba, cd
        weights[ab] = weights[dc] = -abs(weights[ab])
        weights[cd] = weights[ba] = -abs(weights[cd])
