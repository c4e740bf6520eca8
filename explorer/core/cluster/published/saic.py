from dataclasses import dataclass
from itertools import product

import numpy as np

from explorer.core.cluster.kmeans import fit_centres
from explorer.core.cluster.method import Method, clusters_setting, repeatably
from explorer.core.cluster.published.steps import FAMILY, group_means, k_means, possible
from explorer.core.cluster.seen import Seen
from explorer.core.findings import Findings, Genes
from explorer.core.grouping import Grouping
from explorer.core.parallel import each

_COUNTS, _LIMITS = range(3, 11), (1e-3, 1e-6, 1e-9)
_MOST_ROUNDS, _FEWEST_GENES, _LISTED = 6, 5, 40


@dataclass(frozen=True)
class Saic(Method):
    name = "saic"
    label = "SAIC"
    family = FAMILY
    input = "cells"
    max_cells = 2000
    citation = "after Yang et al. 2017, BMC Genomics 18:689"
    about = "k-means and a choice of the genes that differ between its clusters, in turns. It favours few clusters."
    departures = "The first k-means is on the components; there are 3 thresholds and up to 6 rounds. From memory."

    clusters: int | None = clusters_setting()

    def run(self, data: Seen, seed: int) -> Grouping:
        from sklearn.metrics import davies_bouldin_score

        values, (most, notes) = data.values(), possible(self.clusters or _COUNTS[-1], data.pcs)

        def attempt(count: int, limit: float) -> tuple[float, np.ndarray, np.ndarray]:
            labels = k_means(data.pcs, count, seed)
            for _ in range(_MOST_ROUNDS):
                p = anova(values, labels, count)
                genes = np.argsort(p, kind="stable")[: max(_FEWEST_GENES, (p < limit).sum())]
                before, own = labels, values[:, genes]
                labels = fit_centres(own, count, init=group_means(own, before, count)).labels_
                if np.array_equal(labels, before):
                    break
            with repeatably():
                return davies_bouldin_score(own, labels) if 1 < len(set(labels)) < len(own) else np.inf, labels, genes

        tried = list(product([most] if self.clusters or most < _COUNTS[0] else range(_COUNTS[0], most + 1), _LIMITS))
        _, labels, genes = min(each(lambda own: attempt(*own), tried, progress=True), key=lambda own: own[0])
        signature = Genes(f"The first of {len(genes):,} signature genes", data.genes[genes[:_LISTED]])
        return Grouping.by_size(labels, notes if self.clusters else ()).with_findings(Findings(lists=(signature,)))


def anova(values: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """Each gene's p-value. It only selects: the clusters were drawn from these genes."""
    from scipy.special import fdtrc

    cells, overall = len(values), values.mean(axis=0, dtype=float)
    between = np.bincount(labels, minlength=count) @ np.square(group_means(values, labels, count) - overall)
    within = np.maximum(np.einsum("ij,ij->j", values, values) - cells * overall**2 - between, 1e-9)
    above, below = max(count - 1, 1), max(cells - count, 1)
    return fdtrc(above, below, between / above / (within / below))
