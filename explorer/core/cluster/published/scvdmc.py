from dataclasses import dataclass

import numpy as np

from explorer.core.cluster.method import Method, clusters_setting
from explorer.core.cluster.published.steps import FAMILY, group_means, k_means, leidens_count, possible
from explorer.core.cluster.seen import Seen
from explorer.core.findings import Findings, Genes
from explorer.core.grouping import Grouping
from explorer.core.progress import report

_GENES, _MOST_ROUNDS, _LISTED = 300, 20, 40
_SPREAD, _ALIKE = 4, 0.25  # like the paper's w and alpha, but for each cell of a sample
_PULL = 0.05  # of a cluster's cells


@dataclass(frozen=True)
class ScVdmc(Method):
    name = "scvdmc"
    label = "scVDMC"
    family = FAMILY
    input = "cells"
    max_cells = 4000
    citation = "after Zhang et al. 2018, PLoS Computational Biology 14:e1006053"
    about = "k-means in each sample, on shared genes and with centres drawn together. Each sample needs the same types."
    departures = (
        "It starts from k-means on components centred in each sample; 300 genes; its weights grow with the cells, and "
        "the reward for spread only selects genes; an empty cluster takes the other samples' centre; k is "
        "Leiden's count "
        "in the largest sample."
    )

    clusters: int | None = clusters_setting()

    def run(self, data: Seen, seed: int) -> Grouping:
        values, samples, centred = data.values(), data.by_sample(), data.pcs.copy()
        for cells in samples:
            centred[cells] -= centred[cells].mean(axis=0)
        largest = max(samples, key=len)
        count, notes = possible(
            self.clusters or leidens_count(centred[largest] if len(largest) > 9 else centred, seed), centred
        )
        labels, size = k_means(centred, count, seed, 10), len(values) / len(samples)
        for _ in range(_MOST_ROUNDS):
            report()
            before, centres = labels.copy(), _centres(values, labels, samples, count, _PULL * size / count)
            error = sum(
                np.square(values[cells] - own[labels[cells]]).sum(axis=0)
                for cells, own in zip(samples, centres, strict=True)
            )
            spread, unlike = centres.var(axis=1).sum(axis=0), centres.var(axis=0).sum(axis=0)
            genes = np.argsort(error / 2 - size * (_SPREAD * spread - _ALIKE * unlike), kind="stable")[:_GENES]
            for cells, own in zip(samples, centres[:, :, genes], strict=True):
                labels[cells] = (np.square(own).sum(axis=1) - 2 * values[np.ix_(cells, genes)] @ own.T).argmin(axis=1)
            if np.array_equal(labels, before) or len(set(labels)) < count:
                labels = before
                break
        notes += ("No samples are known, so this is k-means with a choice of genes.",) * (len(samples) == 1)
        shared = Genes(f"The first of {len(genes)} shared genes", data.genes[genes[:_LISTED]])
        return Grouping.by_size(labels, notes).with_findings(Findings(lists=(shared,)))


def _centres(values: np.ndarray, labels: np.ndarray, samples: list[np.ndarray], count: int, pull: float) -> np.ndarray:
    """Samples by clusters by genes. Each centre is drawn to the cluster's in all samples, as by `pull` more cells."""
    common, found = group_means(values, labels, count), []
    for cells in samples:
        sizes = np.bincount(labels[cells], minlength=count)[:, None]
        found.append((sizes * group_means(values[cells], labels[cells], count) + pull * common) / (sizes + pull))
    return np.array(found, np.float32)
