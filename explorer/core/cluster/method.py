"""What every clustering method declares."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from scipy import sparse

from explorer.core.declare import Step, clamp, setting
from explorer.core.grouping import Grouping


def clusters_setting(default: int | None) -> Any:
    return setting(
        int, default, "Clusters (k)", "Divide the cells into exactly this many clusters.",
        bounds=(1, 1000), slider=(1, 40),
    )  # fmt: skip


def clamp_clusters(asked: int, most: int) -> tuple[int, tuple[str, ...]]:
    return clamp("The number of clusters", asked, most)


@dataclass(frozen=True)
class Method(Step):
    """`run` gets the neighbour graph or the cells' principal components, as `input` says."""

    input: ClassVar[Literal["graph", "pcs"]]
    about: ClassVar[str]  # what it assumes, and when it fails

    @property
    def stops(self) -> tuple[float, ...]:
        """The resolution slider's positions, if the method has a resolution."""
        return ()

    def run(self, data: Any, seed: int) -> Grouping:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Tree:
    """Merge i joins two earlier nodes into node cells + i. A graph in pieces leaves several roots."""

    cells: int
    merges: np.ndarray
    heights: np.ndarray
    natural: int  # the number of clusters that the method itself would choose


@dataclass(frozen=True)
class TreeMethod(Method):
    """Builds a tree once. The number of clusters only moves the cut."""

    clusters: int | None = clusters_setting(None)

    def tree(self, data: Any) -> Tree:
        raise NotImplementedError

    def cut(self, tree: Tree) -> Grouping:
        count, notes = clamp_clusters(self.clusters or tree.natural, tree.cells)
        roots = tree.cells - len(tree.merges)
        if count < roots:
            count, notes = (
                roots,
                (f"The graph is in {roots} separate pieces, so there cannot be fewer clusters.",),
            )
        children = tree.merges[: tree.cells - count].ravel()
        parents = tree.cells + np.arange(len(children)) // 2
        links = sparse.coo_matrix((np.ones(len(children)), (children, parents)), shape=(2 * tree.cells,) * 2)
        return Grouping.by_size(sparse.csgraph.connected_components(links, directed=False)[1][: tree.cells], notes)

    def run(self, data: Any, seed: int) -> Grouping:
        return self.cut(self.tree(data))
