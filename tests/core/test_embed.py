import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial import Delaunay
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import TSNE, trustworthiness

from explorer.core import progress
from explorer.core.embed.geometry import fit_square, inside, label_places
from explorer.core.embed.repulsion import BoxTree
from explorer.core.embed.tsne import Tsne, affinities, gradient
from explorer.core.embed.umap import Umap
from explorer.core.graph.neighbors import find_neighbors
from explorer.engine.cache import Cache
from explorer.engine.jobs import Engine
from explorer.engine.pipeline import Pipeline
from explorer.engine.reading import reading
from explorer.engine.settings import Settings
from explorer.resources import SAMPLE
from tests.support.data import blobs, grouping, seeds, shared_neighbors


def laid_out(layout, points):
    return layout.run(points, find_neighbors(points, min(layout.reach, len(points) - 1)), 0)


def kept_and_purity(points, xy, labels):
    before, after = find_neighbors(points, 15).indices, find_neighbors(xy, 15).indices
    return shared_neighbors(before, after), (labels[after] == labels[:, None]).mean()


@pytest.fixture(scope="module")
def blood():
    engine = Engine(Cache(None))
    pipeline = Pipeline(engine.get(reading([SAMPLE])), Settings.of())
    return engine.get(pipeline.components).scores, engine.get(pipeline.clusters).codes


def test_umap_keeps_as_much_as_umap_learn(blood):
    points, labels = blood
    kept, purity = kept_and_purity(points, laid_out(Umap(), points).xy, labels)
    assert kept >= 0.257 - 0.01 and purity >= 0.959 - 0.01  # from umap-learn 0.6.1, which takes a minute to compile


def test_umap_learn_lays_out_our_neighbours():
    program = """if True:
        from explorer.core.embed.umap import Neighbors, np, umap_learn
        from sklearn.neighbors import NearestNeighbors
        points = (np.random.default_rng(0).normal(size=(30, 5)) + 9 * (np.arange(30) % 2)[:, None]).astype("f4")
        distances, indices = NearestNeighbors(n_neighbors=4).fit(points).kneighbors()
        xy = umap_learn(points, Neighbors(indices.astype("i4"), distances.astype("f4")), 0.3, 0)
        assert (NearestNeighbors(n_neighbors=4).fit(xy).kneighbors()[1].T % 2 == np.arange(30) % 2).all()"""
    subprocess.run([sys.executable, "-c", program], env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, check=True)


def test_tsne_keeps_as_much_as_scikit_learn(blood):
    points = blood[0][:800]
    theirs = TSNE(random_state=0).fit_transform(points)
    assert trustworthiness(points, laid_out(Tsne(), points).xy) >= trustworthiness(points, theirs) - 0.01


@given(seeds, st.integers(20, 400), st.sampled_from([1e-3, 1, 10]))
def test_tsnes_gradient_is_near_the_exact_one(seed, cells, spread):
    xy = spread * blobs(cells, 3, 2, seed=seed)[0]
    graph, tree = affinities(find_neighbors(blobs(cells, 3, seed=seed)[0], 15), 5), BoxTree(cells)
    tree.sort(xy)
    near = squareform(1 / (1 + pdist(xy, "sqeuclidean")))
    pull = (graph.to_scipy().toarray() - near / near.sum()) * near
    exact = pull.sum(axis=1, keepdims=True) * xy - pull @ xy
    assert np.linalg.norm(gradient(graph, tree, xy, 1) - exact) < 0.05 * np.linalg.norm(exact)


@pytest.mark.parametrize("layout", [Umap(), Tsne()])
def test_layouts_separate_islands_survive_copies_and_show_their_progress(layout):
    points, labels = blobs(240, 3, apart=20)
    points[:20], labels[:20] = points[0], labels[0]
    frames = []
    token = progress.listener.set(lambda _, preview: preview is None or frames.append(preview))
    xy = laid_out(layout, points).xy
    progress.listener.reset(token)
    assert np.isfinite(xy).all()
    assert kept_and_purity(points, xy, labels)[1] > 0.99
    assert len(frames) > 10 and not np.array_equal(frames[0], frames[-1])


@pytest.mark.parametrize("layout", [Umap(map_neighbors=500), Tsne(500)])
def test_neighbourhoods_larger_than_the_data_are_lowered_with_a_note(layout):
    found = laid_out(layout, blobs(12, 2)[0])
    assert np.isfinite(found.xy).all()
    assert "lowered from 500" in found.notes[0]


@given(seeds)
def test_a_lasso_holds_what_its_triangles_hold(seed):
    rng = np.random.default_rng(seed)
    angles = np.sort(rng.uniform(0, 2 * np.pi, 7))
    corners, xy = np.column_stack([np.cos(angles), np.sin(angles)]), rng.normal(size=(300, 2))
    assert np.array_equal(inside(xy, corners), Delaunay(corners).find_simplex(xy) >= 0)


def test_a_label_sits_on_the_larger_island_not_between_them():
    rng = np.random.default_rng(0)
    xy = fit_square(np.repeat([[0, 0], [10, 0]], [70, 30], axis=0) + rng.normal(0, 0.1, (100, 2)))
    assert_allclose(label_places(xy, grouping(np.zeros(100)), np.array([0]))[0], xy[:70].mean(axis=0), atol=0.02)
