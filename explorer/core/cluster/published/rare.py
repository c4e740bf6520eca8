"""Two pipelines for rare cells. Both look at every cell, however many there are."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from explorer.core.cluster.kmedoids import KMedoids
from explorer.core.cluster.method import Method, clusters_setting, repeatably
from explorer.core.cluster.published.steps import FAMILY, LISTED_GENES
from explorer.core.cluster.representatives import Representatives
from explorer.core.cluster.seen import Seen
from explorer.core.distances import pairwise
from explorer.core.findings import Findings, Genes
from explorer.core.grouping import Grouping
from explorer.core.markers.gene_index import index_genes
from explorer.core.preprocess.normalize import Expression, Rows
from explorer.core.preprocess.variable_genes import by_gini, gene_moments

_RARE = 0.05  # of the cells
_FEWEST_GENES, _FEWEST_CELLS, _MOST_COMPARED, _RADIUS = 2, 3, 3000, 0.4
_LEAST_COUNT, _FALSE_RATE = 5, 1e-3
_FEWEST_GINI, _MOST_GINI, _GINI_Z = 30, 150, 3.72  # p < 1e-4


@dataclass(frozen=True)
class RaceId(Method):
    name = "raceid"
    label = "RaceID"
    family = FAMILY
    input = "cells"
    needs_count = True
    citation = "after Grün et al. 2015, Nature 525:251, and 2016, Cell Stem Cell 19:266"
    about = "k-medoids, then new clusters of cells that have far more of some genes than theirs. Doublets do so too."
    departures = (
        "k-medoids is on cosine distances of 2,000 cells' components, and k is Leiden's count; no cell is filtered or "
        "downsampled; only high counts make an outlier; outliers are grouped by their genes, and lone ones only marked."
    )

    clusters: int | None = clusters_setting()

    def run(self, data: Seen, seed: int) -> Grouping:
        some = Representatives.of(data.pcs, 2000, seed)
        main = some.extend(KMedoids(self.clusters).run(pairwise(data.pcs[some.cells], "cosine"), seed))
        high = _outlying(data.expression, main)
        outliers = high.getnnz(axis=1) >= _FEWEST_GENES
        labels, lists = _gathered(data.expression, high, main.codes, seed)
        note = f"{outliers.sum():,} outliers make {len(lists)} clusters beside the {main.count} of k-medoids."
        marked = outliers | (labels >= main.count)
        return Grouping.by_size(labels, (*main.notes, note)).with_findings(Findings(marked=marked, lists=lists))


def _outlying(expression: Expression, groups: Grouping) -> sparse.csr_matrix:
    """Cells by genes: the counts that a negative binomial with the cluster's mean and the usual noise rules out."""
    from scipy.stats import nbinom

    def counts(rows: Rows) -> sparse.csr_matrix:
        return rows._replace(values=expression.unlogged(rows.values)).to_scipy(expression.genes)

    mean, variance = gene_moments(expression, lambda rows: expression.unlogged(rows.values))
    seen = variance > 1e-12
    noise = np.polynomial.Polynomial.fit(np.log(mean[seen]), np.log(variance[seen]), min(2, len(set(mean[seen])) - 1))
    levels = np.geomspace(mean[seen].min() / 2, 4 * mean.max(), 200)
    share = 1 / np.maximum(np.exp(noise(np.log(levels))) / levels, 1.001)
    # The second of a cell's genes passes Benjamini and Hochberg's test at this p-value.
    limits = nbinom.isf(_FEWEST_GENES * _FALSE_RATE / seen.sum(), levels * share / (1 - share), share)
    limits = np.maximum(
        np.interp(expression.group_means(groups, None, expression.unlogged), levels, limits), _LEAST_COUNT
    )
    # A shallow cell's counts are not scaled up, or one stray molecule would count as several.
    damping = (
        np.minimum(1, np.median(expression.scale) / expression.scale)
        if expression.scale.all()
        else np.ones(expression.cells)
    )
    found = []
    for span, rows in zip(expression.chunks(), expression.each(counts), strict=True):
        cells = span.start + np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
        rows.data = rows.data * damping[cells] > limits[groups.codes[cells], rows.indices]
        rows.eliminate_zeros()
        found.append(rows)
    return sparse.vstack(found, format="csr")


@dataclass(frozen=True)
class GiniClust(Method):
    name = "giniclust"
    label = "GiniClust"
    family = FAMILY
    input = "cells"
    citation = "after Jiang et al. 2016, Genome Biology 17:144"
    about = "Groups the cells that share genes which few cells have. All common types stay together as one cluster."
    departures = (
        "No cell is filtered; it takes 30 to 150 genes, each with its own cutoff, and passes over those that are on in "
        "a tenth of the cells; DBSCAN is on cosine distances, and a group takes in every cell with half its level."
    )

    def run(self, data: Seen, seed: int) -> Grouping:
        expression, index = data.expression, index_genes(data.expression)
        excess = by_gini(expression, index).score
        known = np.flatnonzero(~np.isnan(excess))
        passing = np.clip(
            (excess[known] > excess[known].mean() + _GINI_Z * excess[known].std()).sum() if len(known) else 0,
            _FEWEST_GINI,
            _MOST_GINI,
        )
        on = sparse.lil_matrix((expression.genes, expression.cells), dtype=bool)
        for gene in known[np.argsort(-excess[known], kind="stable")[:passing]].tolist():
            cells, values = index.nonzero(gene)
            if len(high := cells[values >= 0.6 * values[-_FEWEST_CELLS:].mean()]) <= 2 * _RARE * expression.cells:
                on[gene, high] = True
        labels, lists = _gathered(expression, on.T.tocsr(), np.zeros(expression.cells, int), seed)
        groups = Grouping.by_size(labels)
        rare = groups.sizes < _RARE * expression.cells
        note = f"{rare.sum()} clusters have under {_RARE:.0%} of the cells, and are marked as rare."
        return Grouping(groups.codes, groups.names, (note,), Findings(marked=rare[groups.codes], lists=lists))


def _gathered(
    expression: Expression, high: sparse.csr_matrix, labels: np.ndarray, seed: int
) -> tuple[np.ndarray, tuple[Genes, ...]]:
    """The labels, with a new one for each group of cells that are high in the same genes; and those genes."""
    from sklearn.cluster import DBSCAN

    high, labels = high.astype(np.float32), labels.copy()
    cells = np.flatnonzero(high.getnnz(axis=1) >= _FEWEST_GENES)
    if len(cells) < _FEWEST_CELLS:
        return labels, ()
    # Of too many, those with the rarest genes are the likeliest to be compared.
    rarity = high[cells] @ (1 / np.maximum(high.getnnz(axis=0), _FEWEST_CELLS)) / high[cells].getnnz(axis=1)
    cells = np.sort(
        cells[np.argsort(np.random.default_rng(seed).exponential(size=len(cells)) / rarity)[:_MOST_COMPARED]]
    )
    with repeatably():
        found = DBSCAN(_RADIUS, min_samples=_FEWEST_CELLS, metric="cosine").fit(high[cells]).labels_
    groups, best, lists = [cells[found == own] for own in range(found.max() + 1)], np.full(len(labels), 0.5), []
    if not groups:
        return labels, ()
    weights = np.zeros((expression.genes, len(groups)), np.float32)
    for place, members in enumerate(groups):
        often = high[members].getnnz(axis=0)
        lists.append(np.argsort(-often, kind="stable")[: min(LISTED_GENES, (often >= often.max() / 3).sum())])
        weights[lists[-1], place] = 1
    first, scores = (
        labels.max() + 1,
        np.vstack(list(expression.each(lambda rows: rows.to_scipy(expression.genes) @ weights))),
    )
    before = labels.copy()
    for place, members in enumerate(groups):
        usual = np.median(scores[before == np.bincount(before[members]).argmax(), place])
        level = (scores[:, place] - usual) / max(np.median(scores[members, place]) - usual, 1e-9)
        # Another cluster may have these genes by nature.
        level[~np.isin(before, before[members])] = 0
        labels[level > best], best = first + place, np.maximum(best, level)
    lefts = [np.flatnonzero(labels == first + place) for place in range(len(groups))]
    return labels, tuple(
        Genes("Singled out by", own, int(left[0])) for own, left in zip(lists, lefts, strict=True) if len(left)
    )
