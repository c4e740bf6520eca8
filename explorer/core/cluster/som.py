from dataclasses import dataclass

import numpy as np

from explorer.core.cluster.linkage import link
from explorer.core.cluster.tree import Tree, TreeMethod
from explorer.core.declare import setting
from explorer.core.graph.neighbors import nearest

_STEPS_FOR_A_UNIT = 120


@dataclass(frozen=True)
class SelfOrganizingMap(TreeMethod):
    name = "som"
    label = "Self-organising map"
    library = "minisom"
    family = "Neural"
    input = "pcs"
    max_cells = 30_000
    citation = "Kohonen 1982, Biological Cybernetics 43:59"
    about = "Drapes a grid of units over the cells, then merges the units by Ward's rule. Rare types may get no unit."

    side: int = setting(int, 10, "Grid side", "A larger grid has more units, and follows finer detail.", bounds=(2, 30))

    def tree(self, data: np.ndarray, seed: int) -> Tree:
        from minisom import MiniSom

        points = data.astype(np.float64)
        som = MiniSom(
            self.side, self.side, points.shape[1], sigma=self.side / 5, sigma_decay_function="asymptotic_decay",
            decay_function="linear_decay_to_zero", random_seed=seed,
        )  # fmt: skip
        som.random_weights_init(points)
        som.train(points, _STEPS_FOR_A_UNIT * self.side**2, random_order=True)
        units = som.get_weights().reshape(-1, points.shape[1]).astype(np.float32)
        used, leaf_of = np.unique(nearest(data, units, 1)[:, 0], return_inverse=True)
        return Tree.of_linkage(link(units[used], "ward") if len(used) > 1 else np.empty((0, 4)), leaf_of)
