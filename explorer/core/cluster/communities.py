"""igraph's ways of finding communities in the neighbour graph."""

import random
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.core.cluster.method import Method
from explorer.core.cluster.tree import Tree, TreeMethod
from explorer.core.declare import setting
from explorer.core.graph.graph import Graph
from explorer.core.grouping import Grouping
from explorer.core.isolated import run_isolated


@dataclass(frozen=True)
class Walktrap(TreeMethod):
    name = "walktrap"
    label = "Walktrap"
    library = "igraph"
    family = "Graph"
    input = "graph"
    max_cells = 10_000
    citation = "Pons and Latapy 2006, Journal of Graph Algorithms and Applications 10:191"
    about = "Joins cells from which short random walks end in the same places. Slow, and it splits off small groups."

    steps: int = setting(
        int, 4, "Walk length", "Longer walks see more of the graph and give larger clusters.", bounds=(1, 10)
    )

    def tree(self, data: Graph, seed: int) -> Tree:
        return _communities(data, "walktrap", seed, steps=self.steps)


@dataclass(frozen=True)
class FastGreedy(TreeMethod):
    name = "fast-greedy"
    label = "Fast greedy"
    library = "igraph"
    family = "Graph"
    input = "graph"
    max_cells = 15_000
    citation = "Clauset, Newman and Moore 2004, Physical Review E 70:066111"
    about = "Makes the merge that adds most modularity, and never undoes one. Large clusters swallow their neighbours."

    def tree(self, data: Graph, seed: int) -> Tree:
        return _communities(data, "fastgreedy", seed)


@dataclass(frozen=True)
class Infomap(Method):
    name = "infomap"
    label = "Infomap"
    library = "igraph"
    family = "Graph"
    input = "graph"
    max_cells = 15_000
    citation = "Rosvall and Bergstrom 2008, PNAS 105:1118"
    about = "Finds the regions in which a random walk lingers. It cuts large populations into many small clusters."

    def run(self, data: Graph, seed: int) -> Grouping:
        return Grouping.by_size(_communities(data, "infomap", seed, trials=2))


@dataclass(frozen=True)
class LabelPropagation(Method):
    name = "label-propagation"
    label = "Label propagation"
    library = "igraph"
    family = "Graph"
    input = "graph"
    max_cells = 30_000
    citation = "Raghavan, Albert and Kumara 2007, Physical Review E 76:036106"
    about = "Each cell takes its neighbours' commonest label until none changes. Results vary much with the seed."

    def run(self, data: Graph, seed: int) -> Grouping:
        return Grouping.by_size(_communities(data, "label_propagation", seed))


def _communities(graph: Graph, method: str, seed: int, **more: int) -> Any:
    return run_isolated(_in_igraph, graph.nodes, *graph.edges(), method, seed, more)


def _in_igraph(nodes: int, pairs: np.ndarray, weights: np.ndarray, method: str, seed: int, more: dict[str, int]) -> Any:
    """Labels, or a tree."""
    import igraph

    igraph.set_random_number_generator(random.Random(seed))
    found = getattr(igraph.Graph(nodes, pairs), f"community_{method}")(weights, **more)
    if not isinstance(found, igraph.VertexDendrogram):
        return np.array(found.membership)
    merges = np.array(found.merges, np.int64).reshape(-1, 2)
    return Tree(np.arange(nodes), nodes, merges, np.arange(1.0, len(merges) + 1), found.optimal_count)
