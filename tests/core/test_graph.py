import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

from explorer.core.graph.neighbors import find_neighbors
from explorer.core.graph.snn import NeighborGraph
from tests.support.data import blobs, graph_of, seeds, shared_neighbors


@given(seeds, st.integers(2, 300), st.integers(1, 40), st.booleans())
def test_small_data_get_their_exact_neighbours(seed, cells, dimensions, with_copies):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(cells, dimensions)).astype(np.float32)
    if with_copies:
        points[: cells // 2] = points[0]
    k = rng.integers(1, cells)
    found, distances = find_neighbors(points, k), cdist(points, points)
    np.fill_diagonal(distances, np.inf)
    assert_allclose(found.distances, np.sort(distances)[:, :k], atol=1e-5)
    assert_allclose(np.take_along_axis(distances, found.indices, 1), found.distances, atol=1e-5)
    assert all(len(set(row)) == k for row in found.indices)


@pytest.mark.parametrize(("groups", "dimensions"), [(1, 30), (25, 30), (1, 3)])
def test_large_data_reach_the_promised_recall(groups, dimensions):
    points, _ = blobs(25_000, groups, dimensions, apart=1.5)
    exact = NearestNeighbors(n_neighbors=21).fit(points).kneighbors(points[:2000])[1][:, 1:]
    found = find_neighbors(points, 20).indices[:2000]
    assert shared_neighbors(found, exact) >= 0.98


def test_neighbours_match_biocneighbors(reference):
    found, expected = find_neighbors(reference.pcs, 10), reference.table("knn_k10").sort_values(["cell", "rank"])
    assert np.array_equal(found.indices.ravel(), expected["neighbor"])
    assert_allclose(found.distances.ravel(), expected["distance"], rtol=1e-5)


@pytest.mark.parametrize(
    ("weights", "k", "name"),
    [
        ("rank", 10, "snn_bluster_rank_k10"),
        ("number", 10, "snn_bluster_number_k10"),
        ("jaccard", 10, "snn_bluster_jaccard_k10"),
        ("seurat", 20, "snn_seurat_k20"),
        ("knn", 10, "knn_graph_k10"),
    ],
)
def test_graphs_match_bluster_and_seurat(reference, weights, k, name):
    (pairs, found), expected = graph_of(reference.pcs, k, weights).edges(), reference.table(name)
    assert np.array_equal(pairs, expected[["from", "to"]])
    assert_allclose(found, expected.get("weight", 1), rtol=1e-6)


@given(seeds, st.integers(2, 8), st.sampled_from(["rank", "number", "jaccard"]))
def test_weights_follow_their_definitions(seed, k, weights):
    found = find_neighbors(blobs(25, 2, seed=seed)[0], k)
    ranks = [{cell: rank for rank, cell in enumerate([i, *row])} for i, row in enumerate(found.indices)]

    def weight(a, b):
        if a is b or not (shared := a.keys() & b.keys()):
            return 0
        return {
            "rank": max(k - min(a[cell] + b[cell] for cell in shared) / 2, 1e-6),
            "number": len(shared),
            "jaccard": len(shared) / len(a.keys() | b.keys()),
        }[weights]

    graph = NeighborGraph(k, weights).run(found).to_scipy().toarray()
    assert_allclose(graph, [[weight(a, b) for b in ranks] for a in ranks], rtol=1e-6)
