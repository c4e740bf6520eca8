import igraph
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.cluster import KMeans

from explorer.core.compare.overlap import Overlap, changed_company
from explorer.core.compare.splits import SplitTree, explanations
from explorer.core.preprocess.qc import Quality
from explorer.core.validate.links import modularity, pairwise_modularity
from explorer.core.validate.purity import neighborhoods, purity_matrix, usual_radius
from explorer.core.validate.scatter import gap, within_squares
from tests.support.data import blobs, graph_of, grouping, seeds


def measures(a, b):
    overlap = Overlap.of(grouping(a), grouping(b))
    return {
        "vi": overlap.variation_of_information(),
        "nmi": overlap.normalized_mutual_information(),
        "split-join": overlap.split_join(),
    }


def upper(rows):
    matrix = np.array([[np.nan if isinstance(value, str | None) else value for value in row] for row in rows])
    return matrix[np.triu_indices(len(matrix))]


@given(seeds, st.integers(1, 20), st.integers(1, 20))
def test_measures_match_igraph(seed, first, second):
    rng = np.random.default_rng(seed)
    a, b = (np.unique(rng.integers(count, size=60), return_inverse=True)[1].tolist() for count in (first, second))
    for name, found in measures(a, b).items():
        assert found == pytest.approx(igraph.compare_communities(a, b, name), abs=1e-9)


def test_measures_and_pairwise_rand_match_r(reference):
    walktrap = reference.table("memberships")["walktrap"]
    expected = next(iter(reference.json("compare_partitions").values()))
    for name, found in measures(reference.cells["cluster"], walktrap).items():
        assert found == pytest.approx(expected[name.replace("-", ".")])
    found = Overlap.of(reference.clusters, grouping(walktrap)).pairwise_rand(np.arange(6))
    assert_allclose(upper(found), upper(reference.json("pairwise_rand")["ratio_adjusted"]), atol=1e-12)


def test_purity_and_modularity_match_bluster(reference):
    expected, clusters = reference.table("cell_diagnostics"), reference.clusters
    around = neighborhoods(reference.pcs, clusters, np.arange(500), usual_radius(reference.pcs))
    assert_allclose(around[np.arange(500), clusters.codes], expected["purity"], atol=1e-6)
    assert_allclose(
        purity_matrix(reference.pcs, clusters, 60).diagonal(),
        expected.groupby(clusters.codes)["purity"].mean(),
        atol=1e-6,
    )
    graph, expected = graph_of(reference.pcs, 10, "rank"), reference.json("pairwise_modularity")
    assert_allclose(upper(pairwise_modularity(graph, clusters, 60)), upper(expected["ratio"]), rtol=1e-5, atol=1e-9)


@given(seeds, st.integers(1, 9))
def test_modularity_and_scatter_match_igraph_and_scikit_learn(seed, count):
    points = blobs(120, 3, apart=1, seed=seed)[0]
    model, graph = KMeans(count, random_state=0, tol=0).fit(points), graph_of(points)
    pairs, weights = graph.edges()
    assert modularity(graph, grouping(model.labels_)) == pytest.approx(
        igraph.Graph(120, pairs).modularity(model.labels_, weights), abs=1e-6
    )
    assert within_squares(points, grouping(model.labels_)) == pytest.approx(model.inertia_, 1e-4)


def test_the_gap_peaks_at_the_planted_count():
    points = blobs(300, 4, 5, apart=6)[0]
    gaps = [gap(points, grouping(KMeans(k, n_init=5, random_state=0).fit_predict(points)), 0) for k in range(1, 8)]
    assert 1 + np.argmax(gaps) == 4


def test_only_the_smaller_part_of_a_split_changed_company():
    assert changed_company(grouping([0, 0, 0, 1, 1]), grouping([2, 2, 1, 0, 0])).tolist() == [
        False,
        False,
        True,
        False,
        False,
    ]


def test_the_tree_finds_forks_and_stable_levels_and_keeps_children_under_their_parents():
    cells = np.arange(80)
    halves, thirds = cells // 40, np.where(cells < 10, 2, cells // 40)
    tree = SplitTree.of(tuple(map(grouping, [cells * 0] * 3 + [halves] * 3 + [thirds] * 2)))
    assert tree.forks.tolist() == [[2, 0, 0, 1], [5, 0, 0, 2]] and tree.stable == ((3, 5),)
    assert tree.places[-1].argmax() == 1


def test_a_split_along_depth_or_sample_is_explained():
    cells, rng = np.arange(200), np.random.default_rng(0)
    quality = Quality(cells + 100.0, rng.random(200), rng.random(200))
    by_depth = explanations(cells[:100], cells[100:], quality, grouping(cells % 2))
    assert by_depth["total"] == 1 and by_depth["sample"] == 0.5 and by_depth["mito_percent"] < 0.6
    assert explanations(cells[::2], cells[1::2], quality, grouping(cells % 2))["sample"] == 1
