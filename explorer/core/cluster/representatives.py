"""How costly methods work at any size: they see some cells, and each other cell follows the nearest of those."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.core.cluster.tree import Tree
from explorer.core.graph.neighbors import nearest
from explorer.core.grouping import Grouping


@dataclass(frozen=True, eq=False)
class Representatives:
    cells: np.ndarray
    follows: np.ndarray  # for each cell, its place among `cells`

    @classmethod
    def of(cls, points: np.ndarray, most: int | None, seed: int) -> "Representatives":
        """At random, since density methods and mixtures read meaning into how many cells are where."""
        if most is None or len(points) <= most:
            return cls(np.arange(len(points)), np.arange(len(points)))
        cells = np.sort(np.random.default_rng(seed).permutation(len(points))[:most])
        follows = nearest(points, points[cells], 1)[:, 0]
        follows[cells] = np.arange(most)
        return cls(cells, follows)

    @property
    def notes(self) -> tuple[str, ...]:
        note = f"The method ran on {len(self.cells):,} random cells; each other cell joined the nearest of those."
        return (note,) * (len(self.cells) < len(self.follows))

    def extend(self, groups: Grouping) -> Grouping:
        labels = np.where(groups.codes < groups.count, groups.codes, -1)
        whole = Grouping.by_size(labels[self.follows], (*self.notes, *groups.notes))
        return whole.with_findings(groups.findings and groups.findings.extended(self.cells, self.follows))

    def extend_tree(self, tree: Tree) -> Tree:
        findings = tree.findings and tree.findings.extended(self.cells, self.follows)
        return replace(tree, leaf_of=tree.leaf_of[self.follows], notes=(*self.notes, *tree.notes), findings=findings)
