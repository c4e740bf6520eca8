"""Small inputs with a planted truth, made without the product's own simulator."""

import numpy as np
import pandas as pd
from anndata import AnnData
from hypothesis import strategies as st
from scipy import sparse

from explorer.core.graph.neighbors import find_neighbors
from explorer.core.graph.snn import NeighborGraph
from explorer.core.grouping import Grouping
from explorer.core.markers.gene_index import index_genes
from explorer.core.matrix import Matrix
from explorer.core.preprocess.normalize import Expression, Normalization

seeds = st.integers(0, 2**31)


def planted(sizes, genes=300, seed=0):
    """Type t has genes G(20t) to G(20t + 19) ten times as high. The last five genes are mitochondrial."""
    rng = np.random.default_rng(seed)
    kind = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    rates = rng.gamma(2, 0.6, genes) * np.where(np.arange(genes) // 20 == kind[:, None], 10, 1)
    counts = rng.poisson(rates * rng.uniform(0.7, 1.4, (len(kind), 1)))
    obs = pd.DataFrame(
        {"type": pd.Categorical([f"type {t}" for t in kind])}, index=[f"cell-{i}" for i in range(len(kind))]
    )
    names = [f"G{g}" if g < genes - 5 else f"MT-{g}" for g in range(genes)]
    return AnnData(sparse.csr_matrix(counts, dtype=np.float32), obs=obs, var=pd.DataFrame(index=names))


def as_table(data):
    return pd.DataFrame(sparse.csr_array(data.X).toarray(), data.obs_names, data.var_names)


def two_batches(sizes=(120, 100, 80), seed=0):
    """Planted types, each half in a batch that has genes G200 to G229 much higher."""
    data, rng = planted(sizes, seed=seed), np.random.default_rng(seed + 1)
    counts, second = data.X.toarray(), np.arange(data.n_obs) % 2 == 1
    counts[second, 200:230] += rng.poisson(3, (second.sum(), 30))
    data.X, data.obs["run"] = sparse.csr_matrix(counts), pd.Categorical(np.where(second, "b", "a"))
    return data


def blobs(cells, groups, dimensions=10, apart=4.0, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(cells) % groups
    points = rng.normal(0, apart, (groups, dimensions))[labels] + rng.normal(size=(cells, dimensions))
    return points.astype(np.float32), labels


def graph_of(points, neighbors=15, weights="seurat"):
    return NeighborGraph(neighbors, weights).run(find_neighbors(points, min(neighbors, len(points) - 1)))


def shared_neighbors(first, second):
    """The share of each cell's neighbours that two lists have in common."""
    return (first[:, :, None] == second[:, None]).sum() / first.size


def grouping(labels):
    names, codes = np.unique(np.asarray(labels), return_inverse=True)
    return Grouping(codes.astype(np.int32), tuple(map(str, names)))


def logged(values):
    """Values that are logs already, as the kernels take them."""
    return Expression(Matrix.of(values), np.arange(values.shape[0]), np.zeros(values.shape[0]))


def normalized(counts, method="library"):
    totals = np.asarray(counts.sum(axis=1), float).ravel()
    return Normalization(method).run(Matrix.of(counts), np.arange(len(totals)), totals)


def indexed(values):
    return index_genes(logged(values))


def dense(expression):
    rows = expression.read(slice(0, expression.cells))
    parts = rows.values, rows.indices.astype(int), rows.indptr.astype(int)
    return sparse.csr_matrix(parts, shape=(expression.cells, expression.genes)).toarray()


def tied_values(rng, cells, genes):
    """Log-like values with many zeros and ties, all exact in float32."""
    return rng.integers(1, 9, (cells, genes)) / 4 * (rng.random((cells, genes)) < rng.random(genes))
