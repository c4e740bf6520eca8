"""Methods that build a tree once. The number of clusters only moves the cut."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.core.cluster.method import Method, clamp_clusters, clusters_setting
from explorer.core.findings import Findings
from explorer.core.graph.graph import Graph
from explorer.core.grouping import Grouping
from explorer.core.validate.links import weights_between

_MOST_BRANCHES = 300
_RESOLUTION = 0.5
_STRAY = 3  # leaves


@dataclass(frozen=True, eq=False)
class Tree:
    """Merge i joins two earlier nodes into node leaves + i. A graph in pieces leaves several roots."""

    leaf_of: np.ndarray  # for each cell
    leaves: int
    merges: np.ndarray
    heights: np.ndarray
    natural: int = 0  # the number of clusters that the method itself would choose, if it has a view
    notes: tuple[str, ...] = ()
    findings: Findings | None = None

    @classmethod
    def of_linkage(cls, steps: np.ndarray, leaf_of: np.ndarray | None = None) -> "Tree":
        leaves = len(steps) + 1
        return cls(
            np.arange(leaves) if leaf_of is None else leaf_of, leaves, steps[:, :2].astype(np.int64), steps[:, 2].copy()
        )

    @classmethod
    def of_splits(cls, parts: list[np.ndarray], splits: list[tuple[int, float]]) -> "Tree":
        """Split i divided a part, at a height, into the parts 2i + 1 and 2i + 2. Part 0 has all cells."""
        divided = [part for part, _ in splits[::-1]]
        leaves = [part for part in range(len(parts)) if part not in divided]
        node, leaf_of = {part: place for place, part in enumerate(leaves + divided)}, np.empty(len(parts[0]), np.int64)
        for part in leaves:
            leaf_of[parts[part]] = node[part]
        merges = np.array([(node[2 * i + 1], node[2 * i + 2]) for i in range(len(splits))][::-1], np.int64)
        return cls(leaf_of, len(leaves), merges.reshape(-1, 2), np.array([height for _, height in splits[::-1]]))

    @classmethod
    def of_merges(cls, leaf_of: np.ndarray, merges: list[tuple[int, int]], heights: list[float]) -> "Tree":
        """Each merge names two leaves. The first stands for both from then on."""
        node, pairs = list(range(len(merges) + 1)), []
        for step, (first, second) in enumerate(merges):
            pairs.append((node[first], node[second]))
            node[first] = len(node) + step
        return cls(leaf_of, len(node), np.array(pairs, np.int64).reshape(-1, 2), np.array(heights, float))

    @property
    def roots(self) -> int:
        return self.leaves - len(self.merges)

    @property
    def finest(self) -> int:
        """Leaves that join at no height do not differ, so no cut may divide them."""
        return self.leaves - int(np.count_nonzero(self.heights == 0))

    def branches(self, count: int) -> np.ndarray:
        """For each leaf, the top node of its branch when there are `count`."""
        top = list(range(2 * self.leaves))
        for step, (left, right) in reversed(list(enumerate(self.merges[: self.leaves - count].tolist()))):
            top[left] = top[right] = top[self.leaves + step]
        return np.array(top[: self.leaves])

    def best_count(self, graph: Graph) -> int:
        """The cut with the highest modularity in the cells' graph."""
        count = max(min(self.finest, _MOST_BRANCHES), self.roots)
        nodes, codes = np.unique(self.branches(count), return_inverse=True)
        links = weights_between(graph, codes[self.leaf_of], len(nodes)).toarray()
        links /= links.sum()
        links -= _RESOLUTION * np.outer(links.sum(axis=1), links.sum(axis=1))
        members, gains = {node: [place] for place, node in enumerate(nodes.tolist())}, [0.0]
        for step in range(self.leaves - count, len(self.merges)):
            left, right = (members.pop(node) for node in self.merges[step].tolist())
            gains.append(gains[-1] + links[np.ix_(left, right)].sum())
            members[self.leaves + step] = left + right
        return count - int(np.flatnonzero(np.array(gains) >= max(gains) - 1e-9)[-1])


@dataclass(frozen=True)
class TreeMethod(Method):
    clusters: int | None = clusters_setting()

    def tree(self, data: Any, seed: int) -> Tree:
        raise NotImplementedError

    def run(self, data: Any, seed: int) -> Grouping:
        """Both steps at once, for a method that takes the graph."""
        return self.cut(self.tree(data, seed), data)

    def cut(self, tree: Tree, graph: Graph | None = None) -> Grouping:
        """The graph is needed where neither the user nor the method says where to cut."""
        chosen = self.clusters or tree.natural
        count, notes = clamp_clusters(chosen or (tree.best_count(graph) if graph else 1), tree.finest)
        if count < tree.roots:
            count, notes = (
                tree.roots,
                (f"The graph is in {tree.roots} separate pieces, so there cannot be fewer clusters.",),
            )
        labels = tree.branches(count)
        if not chosen:
            notes = ("The tree is cut where its branches best fit the neighbour graph.",)
            if tree.leaves > _MOST_BRANCHES and (stray := np.bincount(labels)[labels] <= _STRAY).any():
                labels[stray], notes = -1, (f"{notes[0]} Stray cells on branches of their own are unassigned.",)
        return Grouping.by_size(labels[tree.leaf_of], (*tree.notes, *notes)).with_findings(tree.findings)
