from dataclasses import dataclass

import numpy as np

from explorer.core.cluster.method import Method, distance_setting, repeatably
from explorer.core.declare import setting
from explorer.core.grouping import Grouping


@dataclass(frozen=True)
class AffinityPropagation(Method):
    name = "affinity-propagation"
    label = "Affinity propagation"
    library = "scikit-learn"
    family = "Message passing"
    input = "distances"
    max_cells = 1500
    citation = "Frey and Dueck 2007, Science 315:972"
    about = "Cells pass messages until some emerge as exemplars. It likes round clusters, and splits large ones."

    cost: float = setting(
        float, 2.0, "Cost of a cluster",
        "In hundredths of the cells' whole scatter; a higher cost gives fewer clusters.",
        bounds=(0.01, 100), slider=(0.25, 5, 0.25),
    )  # fmt: skip
    distance: str = distance_setting()

    def run(self, data: np.ndarray, seed: int) -> Grouping:
        from sklearn import cluster

        similarity = -np.square(data, dtype=np.float64)
        # Among few cells, a cluster still costs what a typical pair does, as in the paper.
        preference = self.cost * min(similarity.mean() * len(data) / 200, similarity.mean())
        model = cluster.AffinityPropagation(
            damping=0.9, max_iter=400, convergence_iter=30, copy=False, preference=preference, affinity="precomputed",
            random_state=seed,
        )  # fmt: skip
        with repeatably():
            model.fit(similarity)
        return Grouping.by_size(
            model.labels_, ("The messages did not settle; try another cost.",) * (model.n_iter_ >= 400)
        )
