from dataclasses import dataclass

import numpy as np

from explorer.core.cluster.kmeans import KMeans
from explorer.core.cluster.method import Method, clamp_clusters, clusters_setting
from explorer.core.graph.graph import Graph
from explorer.core.grouping import Grouping


@dataclass(frozen=True)
class Spectral(Method):
    name = "spectral"
    label = "Spectral"
    library = "scipy"
    family = "Graph"
    input = "graph"
    max_cells = 3000  # a dense solver: sparse ones miss the repeated eigenvalues of a graph in pieces
    needs_count = True
    citation = "Ng, Jordan and Weiss 2001, Advances in Neural Information Processing Systems 14"
    about = "k-means on the graph's slowest modes, so clusters may have any shape. Small islands use up the k first."

    clusters: int | None = clusters_setting()

    def run(self, data: Graph, seed: int) -> Grouping:
        from scipy.linalg import eigh

        count, notes = clamp_clusters(self.clusters, data.nodes)
        scale = (1 / np.sqrt(np.maximum(data.strength, 1e-12))).astype(np.float32)
        links = data.to_scipy(np.float32).toarray() * scale * scale[:, None]
        modes = eigh(links, subset_by_index=(data.nodes - count, data.nodes - 1))[1]
        modes /= np.maximum(np.linalg.norm(modes, axis=1, keepdims=True), 1e-12)
        return Grouping.by_size(KMeans(count).run(np.ascontiguousarray(modes), seed).codes, notes)
