import random

import igraph
import leidenalg
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata
from sklearn.metrics import adjusted_rand_score

from explorer.core.cluster.communities import FastGreedy, Walktrap
from explorer.core.cluster.leiden import Leiden
from explorer.core.cluster.linkage import Hierarchical, Ward
from explorer.core.distances import DISTANCES, pairwise
from explorer.core.graph import modularity
from tests.support.data import blobs, graph_of, seeds


def in_igraph(graph):
    pairs, weights = graph.edges()
    return igraph.Graph(graph.nodes, pairs, edge_attrs={"weight": weights})


@pytest.mark.parametrize("resolution", [0.2, 1, 3])
@pytest.mark.parametrize("weights", ["seurat", "rank", "knn"])
def test_modularity_is_as_high_as_igraphs(resolution, weights):
    graph = graph_of(blobs(3000, 12, apart=1.3)[0], 15, weights)
    theirs = in_igraph(graph)
    peers = {
        modularity.leiden: lambda: theirs.community_leiden("modularity", "weight", resolution),
        modularity.louvain: lambda: theirs.community_multilevel("weight", resolution=resolution),
    }
    igraph.set_random_number_generator(random.Random(0))
    for ours, peer in peers.items():
        found = np.mean([theirs.modularity(ours(graph, resolution, seed), "weight", resolution) for seed in range(3)])
        assert found >= np.mean([theirs.modularity(peer(), "weight", resolution) for _ in range(3)]) - 0.002


@given(seeds, st.integers(2, 8), st.floats(0.01, 20))
def test_leidens_clusters_are_connected(seed, k, resolution):
    graph = graph_of(blobs(150, 3, 2, 1.5, seed)[0], k, "knn")
    labels, links = modularity.leiden(graph, resolution, seed), graph.to_scipy()
    within = links.multiply(labels[:, None] == labels).tocsr()
    within.eliminate_zeros()
    assert connected_components(within)[0] == len(set(labels))


def test_modularity_reaches_rs_range(reference):
    graph, summary = graph_of(reference.pcs, 10, "rank"), reference.json("graph_summary")
    for name in ("leiden", "louvain"):
        found = in_igraph(graph).modularity(getattr(modularity, name)(graph, 1, 0), "weight")
        assert found >= summary[f"{name}_rank_20_runs"]["modularity_min"] - 0.0005


@pytest.mark.parametrize(
    ("objective", "kind"),
    [("cpm", leidenalg.CPMVertexPartition), ("leidenalg", leidenalg.RBConfigurationVertexPartition)],
)
def test_other_objectives_are_leidenalgs_own(objective, kind):
    graph = graph_of(blobs(300, 1)[0])
    expected = leidenalg.find_partition(in_igraph(graph), kind, weights="weight", resolution_parameter=0.1, seed=4)
    assert adjusted_rand_score(Leiden(0.1, objective=objective).run(graph, 4).codes, expected.membership) == 1


@pytest.mark.parametrize(("method", "name"), [(Walktrap(), "walktrap"), (FastGreedy(), "fast_greedy")])
def test_igraphs_trees_match_r(reference, method, name):
    found = method.cut(method.tree(graph_of(reference.pcs, 10, "rank"), 0))
    assert adjusted_rand_score(found.codes, reference.table("memberships")[name]) == 1


@pytest.mark.parametrize("name", ["ward_d2", "average", "complete"])
def test_linkages_match_r(reference, name):
    tree = (
        Ward().tree(reference.pcs, 0)
        if name == "ward_d2"
        else Hierarchical(linkage=name).tree(pairwise(reference.pcs, "euclidean"), 0)
    )
    assert_allclose(tree.heights, reference.table("hclust_heights")[name], rtol=1e-5)
    for count in (6, 12):
        assert adjusted_rand_score(Ward(count).cut(tree).codes, reference.table("memberships")[f"{name}_k{count}"]) == 1


def test_a_graph_in_pieces_cannot_be_cut_into_fewer():
    found = Walktrap(clusters=1).cut(Walktrap().tree(graph_of(blobs(150, 3, apart=20)[0]), 0))
    assert len(found) == 3
    assert "3 separate pieces" in found.notes[0]


def test_the_automatic_cut_has_the_highest_modularity_of_all():
    points = blobs(200, 5, apart=1.2)[0]
    graph, tree = graph_of(points), Ward().tree(points, 0)
    scores = [in_igraph(graph).modularity(Ward(count).cut(tree).codes, "weight", 0.5) for count in range(1, 40)]
    assert tree.best_count(graph) == 1 + np.argmax(scores)


@given(seeds, st.sampled_from(list(DISTANCES)))
def test_distances_match_scipy(seed, name):
    rng = np.random.default_rng(seed)
    rows = (rng.gamma(1, 1, (140, 12)) * (rng.random((140, 12)) < 0.6) + np.eye(140, 12)).astype(np.float32)
    rows[:, 0] += 0.1
    metric = {"manhattan": "cityblock", "maximum": "chebyshev", "pearson": "correlation", "spearman": "correlation"}
    expected = pdist(rankdata(rows, axis=1) if name == "spearman" else rows, metric.get(name, name.replace("-", "")))
    assert_allclose(
        pairwise(rows, name), squareform(expected), atol=1e-3 if name == "jensen-shannon" else 1e-5, rtol=1e-5
    )
