from dataclasses import dataclass

import numpy as np

from explorer.core.cluster.method import Tree, TreeMethod
from explorer.core.declare import setting
from explorer.core.graph.graph import Graph
from explorer.core.isolated import run_isolated


@dataclass(frozen=True)
class Walktrap(TreeMethod):
    name = "walktrap"
    label = "Walktrap"
    input = "graph"
    max_cells = 20_000
    citation = "Pons and Latapy 2006, Journal of Graph Algorithms and Applications 10:191"
    about = "Joins cells from which short random walks end in the same places. Slow, and it splits off small groups."

    steps: int = setting(
        int, 4, "Walk length", "Longer walks see more of the graph and give larger clusters.", bounds=(1, 10)
    )

    def tree(self, data: Graph) -> Tree:
        return run_isolated(_walktrap, data.nodes, *data.edges(), self.steps)


def _walktrap(nodes: int, pairs: np.ndarray, weights: np.ndarray, steps: int) -> Tree:
    import igraph

    found = igraph.Graph(nodes, pairs).community_walktrap(weights, steps=steps)
    merges = np.array(found.merges, np.int64).reshape(-1, 2)
    return Tree(nodes, merges, np.arange(1.0, len(merges) + 1), found.optimal_count)
