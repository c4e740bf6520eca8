from dataclasses import dataclass

import numpy as np

from explorer.core.cluster.resolution import ResolutionMethod
from explorer.core.graph import modularity
from explorer.core.graph.graph import Graph


@dataclass(frozen=True)
class Louvain(ResolutionMethod):
    name = "louvain"
    label = "Louvain"
    citation = "Blondel et al. 2008, Journal of Statistical Mechanics P10008"
    about = "Leiden's forerunner, with the same aim. A cluster can end up in pieces that are not linked."

    def divide(self, graph: Graph, resolution: float, seed: int, watch: modularity.Watch | None = None) -> np.ndarray:
        return modularity.louvain(graph, resolution, seed, watch)
