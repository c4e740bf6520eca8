import random

import igraph
import leidenalg
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

from explorer.core.cluster import METHODS, modularity
from explorer.core.cluster.leiden import Leiden
from explorer.core.cluster.walktrap import Walktrap
from explorer.core.cluster.ward import Ward
from explorer.core.errors import Refusal
from tests.support.data import blobs, graph_of, seeds

every_method = pytest.mark.parametrize("method", METHODS.values())


def given_to(method, points):
    return graph_of(points) if method.input == "graph" else points


def in_igraph(graph):
    pairs, weights = graph.edges()
    return igraph.Graph(graph.nodes, pairs, edge_attrs={"weight": weights})


@every_method
def test_every_method_finds_planted_groups(method):
    points, truth = blobs(300, 4)
    assert adjusted_rand_score(truth, method(clusters=4).run(given_to(method, points), 0).codes) == 1
    assert method.about and method.citation and method.label


@every_method
@pytest.mark.parametrize("count", [1, 2, 7, 12])
def test_every_method_gives_the_count_asked_for_numbered_by_size_and_repeatably(method, count):
    data = given_to(method, blobs(200, 1)[0])
    found = method(clusters=count).run(data, 3)
    assert found.names == tuple(str(number + 1) for number in range(count))
    assert np.all(np.diff(found.sizes) <= 0) and found.sizes.min() > 0
    assert np.array_equal(found.codes, method(clusters=count).run(data, 3).codes)


@every_method
def test_more_clusters_than_cells_are_lowered_with_a_note(method):
    found = method(clusters=500).run(given_to(method, blobs(30, 2)[0]), 0)
    assert len(found) == 30
    assert "lowered from 500 to 30" in found.notes[0]


@pytest.mark.parametrize("method", [Ward(), Walktrap()])
def test_costly_methods_refuse_large_data(method):
    with pytest.raises(Refusal, match="up to 20,000 cells"):
        method.check_size(20_001)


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


def test_walktrap_matches_r(reference):
    found = Walktrap().run(graph_of(reference.pcs, 10, "rank"), 0)
    assert adjusted_rand_score(found.codes, reference.table("memberships")["walktrap"]) == 1


def test_ward_matches_r(reference):
    tree = Ward().tree(reference.pcs)
    assert_allclose(tree.heights, reference.table("hclust_heights")["ward_d2"], rtol=1e-5)
    for count in (6, 12):
        assert (
            adjusted_rand_score(Ward(count).cut(tree).codes, reference.table("memberships")[f"ward_d2_k{count}"]) == 1
        )


def test_a_graph_in_pieces_cannot_be_cut_into_fewer():
    found = Walktrap(clusters=1).run(graph_of(blobs(150, 3, apart=20)[0]), 0)
    assert len(found) == 3
    assert "3 separate pieces" in found.notes[0]
