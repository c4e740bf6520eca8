from dataclasses import dataclass

import numpy as np

from explorer.core.cluster.method import Tree, TreeMethod, clusters_setting
from explorer.core.isolated import run_isolated

_DEFAULT_CLUSTERS = 8


@dataclass(frozen=True)
class Ward(TreeMethod):
    name = "ward"
    label = "Ward"
    input = "pcs"
    max_cells = 20_000  # all pairwise distances are held, twice: 3.2 GB
    citation = "Ward 1963, Journal of the American Statistical Association 58:236"
    about = "Merges the two groups that add least variance, again and again. It prefers round clusters of like size."

    clusters: int = clusters_setting(_DEFAULT_CLUSTERS)

    def tree(self, data: np.ndarray) -> Tree:
        steps = run_isolated(_linkage, data)
        return Tree(len(data), steps[:, :2].astype(np.int64), steps[:, 2].copy(), _DEFAULT_CLUSTERS)


def _linkage(points: np.ndarray) -> np.ndarray:
    from scipy.cluster.hierarchy import linkage

    return linkage(points, "ward")
