"""Trees built by merging the two nearest groups, again and again."""

from dataclasses import dataclass

import numpy as np

from explorer.core.cluster.method import distance_setting
from explorer.core.cluster.tree import Tree, TreeMethod
from explorer.core.declare import setting
from explorer.core.distances import MOST_CELLS
from explorer.core.isolated import run_isolated


@dataclass(frozen=True)
class Ward(TreeMethod):
    name = "ward"
    label = "Ward"
    library = "scipy"
    family = "Hierarchical"
    input = "pcs"
    max_cells = 8000  # all pairwise distances are held, twice: 0.5 GB
    citation = "Ward 1963, Journal of the American Statistical Association 58:236"
    about = "Merges the two groups that add least variance, again and again. It prefers round clusters of like size."

    def tree(self, data: np.ndarray, seed: int) -> Tree:
        return Tree.of_linkage(run_isolated(link, data, "ward"))


@dataclass(frozen=True)
class Hierarchical(TreeMethod):
    name = "hierarchical"
    label = "Hierarchical"
    library = "scipy"
    family = "Hierarchical"
    input = "distances"
    max_cells = MOST_CELLS
    citation = "Sneath and Sokal 1973, Numerical Taxonomy"
    about = (
        "Merges the two nearest groups, again and again. Outliers take branches of their own; single linkage chains."
    )

    linkage: str = setting(
        str, "average", "Linkage", "Two groups are as far apart as their cells are on average, at most, or at least.",
        choices={"average": "Average", "complete": "Complete", "single": "Single"},
    )  # fmt: skip
    distance: str = distance_setting()

    def tree(self, data: np.ndarray, seed: int) -> Tree:
        return Tree.of_linkage(link_square(data, self.linkage))


def link_square(distances: np.ndarray, method: str) -> np.ndarray:
    """From the distances of all pairs, as a square."""
    return link(distances[np.triu(np.ones(distances.shape, bool), 1)], method)


def link(given: np.ndarray, method: str) -> np.ndarray:
    """From points, or from condensed distances."""
    from scipy.cluster.hierarchy import linkage

    return linkage(given, method)
