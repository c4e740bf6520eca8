"""Two pipelines that cluster a t-SNE map."""

from dataclasses import dataclass

import numpy as np

from explorer.core.cluster.density import DensityPeaks
from explorer.core.cluster.method import Method, clusters_setting, repeatably
from explorer.core.cluster.published.steps import FAMILY, k_means, possible, t_sne
from explorer.core.distances import pairwise
from explorer.core.grouping import Grouping
from explorer.core.parallel import each

_MOST_TRIED = 20


@dataclass(frozen=True)
class ConCluster(Method):
    name = "concluster"
    label = "conCluster"
    family = FAMILY
    input = "pcs"
    max_cells = 4000
    citation = "after Gan et al. 2018, BMC Medical Genomics 11:117"
    about = "The consensus of k-means runs on a t-SNE map. It inherits the map's false gaps, and cuts large groups."
    departures = "The map is of our components; the runs have k from 2 to 20. Steps after the map are from memory."

    clusters: int | None = clusters_setting()

    def run(self, data: np.ndarray, seed: int) -> Grouping:
        from sklearn.metrics import calinski_harabasz_score

        xy = t_sne(data, seed)
        tried = range(2, max(3, min(_MOST_TRIED, len(xy) // 10), min(self.clusters or 0, len(xy))) + 1)
        runs = each(lambda k: np.eye(k, dtype=np.float32)[k_means(xy, k, seed + k, 1)], tried[-_MOST_TRIED:])
        votes = np.hstack(list(runs))
        if self.clusters:
            count, notes = possible(self.clusters, votes)
            return Grouping.by_size(k_means(votes, count, seed), notes)
        found = list(each(lambda k: k_means(votes, possible(k, votes)[0], seed), tried, progress=True))
        with repeatably():
            best = max(
                found,
                key=lambda labels: calinski_harabasz_score(votes, labels) if 0 < labels.max() < len(labels) - 1 else 0,
            )
        return Grouping.by_size(best, ("The number of clusters has the highest Calinski-Harabasz index.",))


@dataclass(frozen=True)
class Monocle2(Method):
    name = "monocle2"
    label = "Monocle 2"
    family = FAMILY
    input = "pcs"
    max_cells = 4000
    needs_count = True
    citation = "after Qiu et al. 2017, Nature Methods 14:979"
    about = "A preset: density peaks on a t-SNE map. The map evens out densities, so a peak can be an accident."
    departures = "Density comes from the 10 nearest cells, not a kernel; k is not from thresholds; there is no halo."

    clusters: int | None = clusters_setting()

    def run(self, data: np.ndarray, seed: int) -> Grouping:
        return DensityPeaks(self.clusters).run(pairwise(t_sne(data, seed), "euclidean"), seed)
