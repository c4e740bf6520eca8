import anndata
import igraph
import numpy as np
import pytest
from hypothesis import given
from scipy import sparse
from scipy.stats import spearmanr
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances_argmin
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import explorer
from explorer.core.cluster.kmeans import KMeans
from explorer.core.cluster.leiden import Leiden
from explorer.core.cluster.louvain import Louvain
from explorer.core.cluster.trace import Moment
from explorer.core.graph.graph import Graph
from explorer.core.simulate import Simulation
from explorer.io.piecewise import write_simulated
from tests.support.data import blobs, graph_of, seeds


def drawn(components=10, **recipe):
    data = explorer.simulate(**{"cells": 800, "genes": 1000, "types": 3, "depth": 8000} | recipe)
    counts = data.X.toarray()
    return data.obs, PCA(components).fit_transform(np.log1p(5000 * counts / counts.sum(axis=1, keepdims=True)))


def is_learnt(pcs, labels):
    return cross_val_score(KNeighborsClassifier(3), pcs, labels, cv=3, scoring="balanced_accuracy").mean() > 0.95


def test_each_shape_holds_the_truth_that_it_states():
    truth, pcs = drawn(shape="continuum", types=2)
    assert abs(spearmanr(pcs[:, 0], truth["time"])[0]) > 0.97
    truth, pcs = drawn(shape="rare", cells=2000)
    assert (truth["type"] == "rare").sum() in (15, 16) and is_learnt(pcs, truth["type"])
    truth, pcs = drawn(samples=3)
    assert is_learnt(pcs, truth["sample"]) and is_learnt(pcs, truth["type"])
    truth, pcs = drawn(2, shape="awkward", genes=200, depth=40_000)
    radius = np.linalg.norm(pcs - pcs[truth["type"] == "ring"].mean(axis=0), axis=1)
    assert radius[truth["type"] == "core"].max() < radius[truth["type"] == "ring"].min()
    assert drawn(shape="one")[0]["type"].nunique() == 1


def test_the_file_holds_what_python_gets(tmp_path):
    recipe = {"cells": 700, "genes": 300, "types": 4, "depth": 500, "seed": 3, "shape": "nested", "samples": 2}
    write_simulated(tmp_path / "a.h5ad", Simulation.of(**recipe))
    written, made = anndata.read_h5ad(tmp_path / "a.h5ad"), explorer.simulate(**recipe)
    assert not (written.X != made.X).nnz and (written.obs["sample"].to_numpy() == made.obs["sample"].to_numpy()).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_steps_of_k_means_are_lloyds_and_lead_to_its_result(seed):
    points, method = blobs(400, 3, apart=0.5, seed=seed)[0], KMeans(4)
    *rounds, end = method.trace(points, seed)
    for moment in rounds:
        centres = [points[moment.centre_of == centre].mean(axis=0) for centre in range(4)]
        assert (
            len(set(zip(pairwise_distances_argmin(points, np.array(centres)), moment.groups.codes, strict=True))) == 4
        )
    assert len(rounds) > 2 and np.all(np.diff([own.score[1] for own in (*rounds, end)]) < 1e-3)
    assert end.score[1] == pytest.approx(rounds[-1].score[1], rel=0.002) and repr(end.groups) == repr(
        method.run(points, seed)
    )


@given(seeds)
def test_the_steps_in_a_graph_have_igraphs_modularity_and_leidens_parts_are_whole(seed):
    graph = graph_of(blobs(150, 3, apart=0.7, seed=seed)[0], 4, "knn")
    theirs = igraph.Graph(graph.nodes, graph.edges()[0])
    for method in (Louvain(1), Leiden(1)):
        moments = method.trace(graph, seed)
        assert repr(moments[-1].groups) == repr(method.run(graph, seed))
        for own in moments:
            assert own.score[1] == pytest.approx(theirs.modularity(own.groups.codes), abs=1e-5)
            assert not (len(own.broken) and "refined" in own.title)


def test_a_group_whose_link_has_left_is_in_pieces():
    path = Graph.of(sparse.diags([[1.0] * 5] * 2, [-1, 1]))
    assert Moment.in_graph("", "", path, np.array([0, 0, 1, 0, 0, 2])).broken.tolist() == [0]
