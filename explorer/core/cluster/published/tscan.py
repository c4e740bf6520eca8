from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from explorer.core.cluster.method import Method, clusters_setting
from explorer.core.cluster.mixtures import GaussianMixture
from explorer.core.cluster.published.steps import FAMILY, scree_bend
from explorer.core.declare import setting
from explorer.core.findings import Findings
from explorer.core.grouping import Grouping

_COUNTS = range(2, 10)


@dataclass(frozen=True)
class Tscan(Method):
    name = "tscan"
    label = "TSCAN"
    library = "scikit-learn"
    family = FAMILY
    input = "pcs"
    max_cells = 8000
    citation = "after Ji and Ji 2016, Nucleic Acids Research 44:e117"
    about = "A Gaussian mixture, a tree through its centres, and an order along that. It draws a path through any data."
    departures = (
        "It takes our genes and components, as its filter empties droplet data; pseudotime is the distance along the "
        "path, not the place in the order."
    )

    clusters: int | None = clusters_setting()
    reverse: bool = setting(
        bool, False, "Reverse pseudotime", "The data cannot say which end of the path is the start."
    )

    def run(self, data: np.ndarray, seed: int) -> Grouping:
        from scipy.sparse.csgraph import minimum_spanning_tree
        from scipy.spatial.distance import cdist

        points = data[:, : scree_bend(data, 2)].astype(np.float64)
        groups = GaussianMixture(self.clusters, "full").choose(points, _COUNTS, seed)
        if len(groups) < 2:
            return groups
        centres = groups.means(points)
        tree = minimum_spanning_tree(cdist(centres, centres) + 1 - np.eye(len(centres)))
        path = _main_path(tree, groups.sizes)[:: -1 if self.reverse else 1]
        links = np.array([cells[0] for cells in groups.members()])[np.column_stack(tree.nonzero())]
        return groups.with_findings(
            Findings({"Pseudotime": _pseudotime(points, groups.codes, centres, path)}, links=links)
        )


def _main_path(tree: object, sizes: np.ndarray) -> list[int]:
    """The one through most clusters; of equal ones, that with most cells."""
    from scipy.sparse.csgraph import shortest_path

    steps, before = shortest_path(tree, directed=False, unweighted=True, return_predecessors=True)
    paths = []
    for first, last in np.argwhere(np.triu(steps == steps.max())).tolist():
        paths.append([last])
        while paths[-1][-1] != first:
            paths[-1].append(int(before[first, paths[-1][-1]]))
    return max(paths, key=lambda path: sizes[path].sum())[::-1]


def _pseudotime(points: np.ndarray, codes: np.ndarray, centres: np.ndarray, path: list[int]) -> np.ndarray:
    """Each cell is projected on the edge towards its nearer neighbouring cluster. Cells off the path get NaN."""
    times, nearest, start = np.full(len(points), np.nan), np.full(len(points), np.inf), 0.0
    for a, b in pairwise(path):
        length = max(float(np.linalg.norm(edge := centres[b] - centres[a])), 1e-12)
        for own, other in ((a, b), (b, a)):
            distances = np.linalg.norm(points - centres[other], axis=1)
            cells = (codes == own) & (distances < nearest)
            times[cells], nearest[cells] = start + (points[cells] - centres[a]) @ edge / length, distances[cells]
        start += length
    return (times - np.nanmin(times)) / max(np.nanmax(times) - np.nanmin(times), 1e-12)
