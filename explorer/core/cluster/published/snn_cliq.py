from dataclasses import dataclass

import numpy as np

from explorer.core.cluster.method import Method
from explorer.core.cluster.published.steps import FAMILY
from explorer.core.declare import setting
from explorer.core.graph.neighbors import find_neighbors
from explorer.core.graph.snn import NeighborGraph
from explorer.core.grouping import Grouping
from explorer.core.progress import report

_DENSITY, _OVERLAP, _SMALLEST = 0.7, 0.5, 3


@dataclass(frozen=True)
class SnnCliq(Method):
    name = "snn-cliq"
    label = "SNN-Cliq"
    family = FAMILY
    input = "pcs"
    max_cells = 2000
    citation = "after Xu and Su 2015, Bioinformatics 31:1974"
    about = "Joins overlapping near-cliques of the shared-neighbour graph. It gives many small clusters, or one chain."
    departures = "The lists grow with the cells, as 3 would leave hundreds of clusters; weights are bluster's ranks."

    list_length: int | None = setting(
        int, None, "Neighbours listed", "Longer lists give larger clusters; by default 3 + a 200th of the cells.",
        bounds=(2, 50), slider=(2, 30),
    )  # fmt: skip

    def run(self, data: np.ndarray, seed: int) -> Grouping:
        length = min(self.list_length or 3 + len(data) // 200, len(data) - 1)
        weights = NeighborGraph(length, "rank").run(find_neighbors(data, length, seed)).to_scipy(np.float32).toarray()
        linked = weights > 0
        sets = _merged(np.array([_quasi_clique(linked, cell) for cell in range(len(data))]))
        pull = np.where(sets, sets @ weights / np.maximum(sets.sum(axis=1, keepdims=True) - 1, 1), -1)
        labels = np.where(sets.any(axis=0), pull.argmax(axis=0), -1) if len(sets) else np.full(len(data), -1)
        return Grouping.by_size(np.where(np.bincount(labels + 1)[labels + 1] >= _SMALLEST, labels, -1))


def _quasi_clique(linked: np.ndarray, cell: int) -> np.ndarray:
    """The cell and its neighbours, less the least linked of those until each is linked to most of the rest."""
    report()
    members = np.flatnonzero(linked[cell])
    among, left = linked[np.ix_(members, members)], len(members)
    links = among.sum(axis=1) + 1.0
    while left and links[weakest := links.argmin()] < np.floor(_DENSITY * left + 1):
        links -= among[weakest]
        links[weakest], left = np.inf, left - 1
    clique = np.zeros(len(linked), bool)
    clique[[cell, *members[np.isfinite(links)]]] = left + 1 >= _SMALLEST
    return clique


def _merged(sets: np.ndarray) -> np.ndarray:
    """The largest set takes in each that it overlaps by half of the smaller, and so on until none is left."""
    while True:
        sets = sets[np.argsort(-sets.sum(axis=1), kind="stable")][: np.count_nonzero(sets.any(axis=1))]
        sizes, waiting, grown = sets.sum(axis=1), np.ones(len(sets), bool), []
        while waiting.any():
            report()
            own, taken = np.zeros(sets.shape[1], bool), np.arange(len(sets)) == waiting.argmax()
            while taken.any():
                own, waiting = own | sets[taken].any(axis=0), waiting & ~taken
                taken = waiting & (sets[:, own].sum(axis=1) >= _OVERLAP * np.minimum(sizes, own.sum()))
            grown.append(own)
        if len(grown) == len(sets):
            return sets
        sets = np.array(grown)
