from dataclasses import dataclass

import numpy as np

from explorer.core.cluster.linkage import link_square
from explorer.core.cluster.method import Method, clusters_setting
from explorer.core.cluster.published.steps import FAMILY, LISTED_GENES, evenly, k_means, possible, z_scores
from explorer.core.cluster.seen import Seen
from explorer.core.cluster.tree import Tree
from explorer.core.distances import pairwise
from explorer.core.findings import Findings, Genes, Heatmap
from explorer.core.grouping import Grouping
from explorer.core.markers.gene_index import index_genes
from explorer.core.markers.rank_tests import wilcoxon
from explorer.core.parallel import each

_DIMENSIONS = 15
_LEAST_AUROC, _MOST_P = 0.85, 0.01
_MOST_ESTIMATED = 30


@dataclass(frozen=True)
class Sc3(Method):
    name = "sc3"
    label = "SC3"
    family = FAMILY
    input = "cells"
    max_cells = 1000
    citation = "after Kiselev et al. 2017, Nature Methods 14:483"
    about = (
        "The consensus of k-means on six views of the cells' distances. Its estimate of k runs high on droplet data."
    )
    departures = (
        "The variable genes replace the dropout filter; k-means has 2 starts; the estimate of k is at most 30; further "
        "cells follow their nearest, not an SVM; markers are adjusted by Bonferroni's method, not Holm's."
    )

    clusters: int | None = clusters_setting()

    def run(self, data: Seen, seed: int) -> Grouping:
        from scipy.cluster.hierarchy import leaves_list

        values = data.values()
        count, notes = possible(self.clusters or estimate(values), values)
        views = [
            (pairwise(values, name), way) for name in ("euclidean", "pearson", "spearman") for way in (_pca, _laplacian)
        ]
        low, high = max(2, int(0.04 * len(values))), max(3, int(np.ceil(0.07 * len(values))))
        sizes = np.unique(np.linspace(low, high, _DIMENSIONS).round().astype(int))
        spaces = list(each(lambda view: view[1](view[0], high), views))
        tasks = [space[:, :size] for space in spaces for size in sizes]
        votes = np.hstack(
            [
                np.eye(count, dtype=np.float32)[own]
                for own in each(lambda own: k_means(own, count, seed, 2), tasks, progress=True)
            ]
        )
        consensus = votes @ votes.T / len(tasks)
        steps = link_square(pairwise(consensus, "euclidean"), "complete")
        groups, shown = Grouping.by_size(Tree.of_linkage(steps).branches(count)), evenly(leaves_list(steps))
        heatmap = Heatmap(
            "The share of k-means runs that put two cells together", consensus[np.ix_(shown, shown)], shown
        )
        notes += (f"The eigenvalues that exceed Tracy and Widom's bound suggest {count} clusters.",) * (
            not self.clusters
        )
        return Grouping(groups.codes, groups.names, notes, Findings(heatmap=heatmap, lists=_markers(data, groups)))


def estimate(values: np.ndarray) -> int:
    """The eigenvalues of the cells' correlations that chance would not give, at p < 0.001."""
    z, (cells, genes) = z_scores(values.T.astype(np.float64)), values.shape
    a, b = np.sqrt(genes - 1), np.sqrt(cells)
    bound = (a + b) ** 2 + 3.273 * (a + b) * (1 / a + 1 / b) ** (1 / 3)
    return int(np.clip((np.linalg.eigvalsh(z.T @ z) > bound).sum(), 1, _MOST_ESTIMATED))


def _pca(distances: np.ndarray, count: int) -> np.ndarray:
    z = z_scores(distances)
    return _leading(z.T @ z, count)


def _laplacian(distances: np.ndarray, count: int) -> np.ndarray:
    links = np.exp(-distances / max(distances.max(), 1e-12))
    scale = links.sum(axis=1) ** -0.5
    return _leading(links * scale * scale[:, None], count)


def _leading(matrix: np.ndarray, count: int) -> np.ndarray:
    return np.linalg.eigh(matrix.astype(np.float64)).eigenvectors[:, : -count - 1 : -1].astype(np.float32)


def _markers(data: Seen, groups: Grouping) -> tuple[Genes, ...]:
    index, lists = index_genes(data.expression), []
    for cluster, cells in enumerate(groups.members() if len(groups) > 1 else ()):
        test = wilcoxon(index, groups.codes == cluster, groups.codes != cluster)
        auroc = test.statistic / (len(cells) * (len(groups.codes) - len(cells)))
        best = np.argsort(-auroc, kind="stable")[:LISTED_GENES]
        best = best[(auroc[best] > _LEAST_AUROC) & (test.p[best] * index.genes < _MOST_P)]
        lists.append(Genes(f"Markers with an AUROC over {_LEAST_AUROC}", best, int(cells[0])))
    return tuple(lists)
