from dataclasses import dataclass

import numpy as np
from threadpoolctl import ThreadpoolController

from explorer.core.cluster.method import Method, clamp_clusters, clusters_setting
from explorer.core.grouping import Grouping
from explorer.core.parallel import each

_STARTS = 10
_SAMPLE = 20_000  # cells on which the starts compete; the winner is then refined on all


@dataclass(frozen=True)
class KMeans(Method):
    name = "kmeans"
    label = "k-means"
    input = "pcs"
    citation = "Lloyd 1982, IEEE Transactions on Information Theory 28:129"
    about = "Gives each cell to the nearest of k centres. It splits large or long groups and misses rare ones."

    clusters: int = clusters_setting(8)

    def run(self, data: np.ndarray, seed: int) -> Grouping:
        from sklearn import cluster

        rng = np.random.default_rng(seed)
        sample = data[np.sort(rng.permutation(len(data))[:_SAMPLE])]
        count, notes = clamp_clusters(self.clusters, len(np.unique(sample, axis=0)))

        openmp = ThreadpoolController().select(user_api="openmp")

        def fit(points: np.ndarray, **start: object) -> cluster.KMeans:
            with openmp.limit(limits=1):  # sums taken by several threads round differently
                return cluster.KMeans(count, n_init=1, **start).fit(points)

        starts = each(lambda s: fit(sample, random_state=s), rng.integers(2**31, size=_STARTS), progress=True)
        best = min(starts, key=lambda model: model.inertia_)
        if len(sample) < len(data):
            best = fit(data, init=best.cluster_centers_)
        return Grouping.by_size(best.labels_, notes)
