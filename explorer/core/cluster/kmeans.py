from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.core.cluster.method import Method, clamp_clusters, clusters_setting, repeatably
from explorer.core.grouping import Grouping
from explorer.core.parallel import each

_STARTS = 10
_SAMPLE = 20_000  # cells on which the starts compete; the winner is then refined on all


@dataclass(frozen=True)
class KMeans(Method):
    name = "kmeans"
    label = "k-means"
    library = "scikit-learn"
    family = "Partitioning"
    input = "pcs"
    needs_count = has_centres = True
    citation = "Lloyd 1982, IEEE Transactions on Information Theory 28:129"
    about = "Gives each cell to the nearest of k centres. It splits large or long groups and misses rare ones."

    clusters: int | None = clusters_setting()

    def run(self, data: np.ndarray, seed: int) -> Grouping:
        rng = np.random.default_rng(seed)
        sample = data[np.sort(rng.permutation(len(data))[:_SAMPLE])]
        count, notes = clamp_clusters(self.clusters, len(np.unique(sample, axis=0)))
        seeds = rng.integers(2**31, size=_STARTS)
        starts = each(lambda s: fit_centres(sample, count, random_state=s), seeds, progress=True)
        best = min(starts, key=lambda model: model.inertia_)
        if len(sample) < len(data):
            best = fit_centres(data, count, init=best.cluster_centers_)
        return Grouping.by_size(best.labels_, notes)


def fit_centres(points: np.ndarray, count: int, n_init: int = 1, **start: object) -> Any:
    from sklearn import cluster

    with repeatably():
        return cluster.KMeans(count, n_init=n_init, **start).fit(points)
