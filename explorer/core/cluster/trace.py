"""A method at work: how the cells are grouped after each of its steps."""

from dataclasses import dataclass

import numpy as np

from explorer.core.graph.graph import Graph
from explorer.core.grouping import Grouping
from explorer.core.validate.links import modularity


@dataclass(frozen=True, eq=False)
class Moment:
    title: str
    how: str
    groups: Grouping
    score: tuple[str, float]  # what the method is improving
    centre_of: np.ndarray | None = None  # the centre that each cell is averaged into, or -1
    broken: np.ndarray | None = None  # the groups whose cells are not all linked, if there is a graph

    @classmethod
    def in_graph(cls, title: str, how: str, graph: Graph, labels: np.ndarray) -> "Moment":
        from scipy.sparse.csgraph import connected_components

        groups, within = Grouping.by_size(labels), graph.to_scipy(np.float32)
        within.data *= np.repeat(groups.codes, np.diff(within.indptr)) == groups.codes[within.indices]
        within.eliminate_zeros()
        firsts = np.unique(connected_components(within, directed=False)[1], return_index=True)[1]
        broken = np.flatnonzero(np.bincount(groups.codes[firsts]) > 1)
        return cls(title, how, groups, ("Modularity", modularity(graph, groups)), broken=broken)
