import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, silhouette_samples

from explorer.core.colours import PALETTE, Coloured
from explorer.core.compare.overlap import Overlap
from explorer.core.errors import Refusal
from explorer.core.validate.silhouette import silhouette
from tests.support.data import blobs, grouping, seeds


@given(seeds, st.integers(2, 30))
def test_exact_widths_match_scikit_learn(seed, groups):
    points, labels = blobs(groups + seed % 200 + 1, groups, apart=1, seed=seed)
    assert_allclose(silhouette(points, grouping(labels)).widths, silhouette_samples(points, labels), atol=1e-5)


def test_approximate_widths_use_root_mean_square_distances():
    points, labels = blobs(200, 2, apart=1)
    found = silhouette(points, grouping(labels), exact_up_to=100)
    to = np.sqrt([cdist(points, points[labels == label], "sqeuclidean").mean(axis=1) for label in (0, 1)])
    own, other = to[labels, np.arange(200)], to[1 - labels, np.arange(200)]
    assert not found.exact
    assert_allclose(found.widths, (other - own) / np.maximum(own, other), atol=1e-5)


@pytest.mark.parametrize(("kind", "exact_up_to"), [("sil", 500), ("approx", 0)])
def test_widths_match_r(reference, kind, exact_up_to):
    found, expected = silhouette(reference.pcs, reference.clusters, exact_up_to), reference.table("cell_diagnostics")
    assert_allclose(found.widths, expected[f"{kind}_width"], atol=1e-5)
    assert np.array_equal(np.take(reference.clusters.names, found.other), expected[f"{kind}_other"])


def test_misplaced_cells_lean_to_where_they_belong():
    points, labels = blobs(90, 3, apart=10)
    labels[np.flatnonzero(labels == 2)[:4]] = 0
    leanings = silhouette(points, grouping(labels)).leanings(grouping(labels), 3)
    assert leanings.tolist() == [[30, 0, 4], [0, 30, 0], [0, 0, 26]]


def test_one_cluster_has_no_silhouette():
    with pytest.raises(Refusal, match="not defined"):
        silhouette(blobs(20, 1)[0], grouping(np.zeros(20)))


@given(seeds, st.integers(1, 40), st.integers(1, 40))
def test_the_adjusted_rand_index_matches_scikit_learn(seed, first, second):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(first, size=60), rng.integers(second, size=60)
    assert Overlap.of(grouping(a), grouping(b)).adjusted_rand() == pytest.approx(adjusted_rand_score(a, b))


@given(seeds)
def test_a_renumbered_partition_is_ordered_onto_the_diagonal_and_keeps_its_colours(seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(8, size=300)
    a, b = grouping(codes), grouping(rng.permutation(8)[codes])
    assert Overlap.of(a, b).ordered(60)[2].trace() == 300
    before = Coloured.of("A", a)
    assert np.array_equal(Coloured.of("B", b, before).slots[b.codes], before.slots[a.codes])


def test_the_larger_half_of_a_split_keeps_the_colour():
    before = Coloured.of("A", grouping([0] * 5 + [1] * 5))
    assert Coloured.of("B", grouping([0] * 5 + [1] * 2 + [2] * 3), before).slots.tolist() == [0, 2, 1]
    assert len(set(PALETTE)) == 60
