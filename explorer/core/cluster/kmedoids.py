from dataclasses import dataclass

import numpy as np

from explorer.core.cluster.method import Method, clamp_clusters, clusters_setting, distance_setting
from explorer.core.distances import MOST_CELLS
from explorer.core.grouping import Grouping

_STARTS = 3


@dataclass(frozen=True)
class KMedoids(Method):
    name = "kmedoids"
    label = "k-medoids"
    library = "kmedoids"
    family = "Partitioning"
    input = "distances"
    max_cells = MOST_CELLS
    needs_count = has_centres = True
    citation = "Schubert and Rousseeuw 2021, Information Systems 101:101804"
    about = (
        "Gives each cell to the nearest of k typical cells. Outliers sway it less than k-means; it splits large groups."
    )

    clusters: int | None = clusters_setting()
    distance: str = distance_setting()

    def run(self, data: np.ndarray, seed: int) -> Grouping:
        from kmedoids import fasterpam

        count, notes = clamp_clusters(self.clusters, len(data))
        rng, distances = np.random.default_rng(seed), np.array(data)
        starts = [fasterpam(distances, count, random_state=int(s), n_cpu=1) for s in rng.integers(2**31, size=_STARTS)]
        return Grouping.by_size(min(starts, key=lambda found: found.loss).labels, notes)
