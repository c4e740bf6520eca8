"""Rewiring, robin's statistics, and the scores of resampling."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from explorer.core.cluster.louvain import Louvain
from explorer.core.graph.rewire import Rewirer
from explorer.core.grouping import Grouping
from explorer.core.matrix import Matrix
from explorer.core.validate.curve_tests import Difference, areas, differences, ranks
from explorer.core.validate.robustness import LEVELS, replicate
from explorer.core.validate.stability import Stability, thinned
from tests.support.data import blobs, graph_of, seeds


@given(seeds, st.integers(5, 80), st.floats(0, 2))
def test_rewiring_keeps_degrees_and_weights_and_makes_no_loop_or_double_edge(seed, cells, share):
    graph = graph_of(blobs(cells, 3, seed=seed)[0], 4, "rank")
    changed = Rewirer(graph)(share, np.random.default_rng(seed))
    before, after = graph.to_scipy().toarray(), changed.to_scipy().toarray()
    assert_array_equal(after, after.T)
    assert_array_equal((after > 0).sum(axis=1), (before > 0).sum(axis=1))
    assert_array_equal(np.sort(after, axis=None), np.sort(before, axis=None))
    assert not after.diagonal().any()


def test_rewiring_and_curves_are_like_robins(reference):
    expected, graph, rng = reference.json("robin"), graph_of(reference.pcs, 20), np.random.default_rng(0)
    for percent, share in expected["fraction_of_edges_replaced"].items():
        kept = Rewirer(graph)(int(percent) / 100, rng).to_scipy().multiply(graph.to_scipy()).nnz
        assert 1 - kept / len(graph.indices) == pytest.approx(share, abs=0.015)
    found, methods = [], [Louvain(1)]
    for own in (graph, Rewirer(graph)(1, rng)):
        before = [methods[0].run(own, 0)]
        found.append(np.mean([areas(replicate(own, methods, before, (0, n))[:, 0]) for n in range(10)]))
    assert_allclose(found, expected["robust_weighted"]["auc"], rtol=0.35)


@pytest.mark.parametrize(
    "name",
    ["robust_unweighted", "robust_weighted", "compare_unweighted", "compare_weighted", "compare_walktrap_unweighted"],
)
def test_statistics_match_robins(reference, name):
    run = reference.json("robin")[name]
    a, b = np.array(run["a"]), np.array(run["b"])
    found = Difference.of(a, b)
    assert_allclose([areas(a).mean(), areas(b).mean()], run["auc"], rtol=2e-4)  # R integrates numerically
    assert found.gp_log_bayes_factor == pytest.approx(run["gp_log_bayes_factor"], abs=0.05)
    assert_allclose(found.interval_p, run["itp_p"], atol=0.02)  # robin draws its swaps at random
    assert_allclose(found.interval_p_adjusted, run["itp_p_adjusted"], atol=0.02)


def test_a_tie_is_called_a_tie():
    rng = np.random.default_rng(1)
    curves = [LEVELS * (slope + rng.normal(0, 0.01, (10, 13))) for slope in (0.3, 0.1, 0.1)]
    found = differences([*curves, curves[2]])
    assert ranks([*curves, curves[2]], found, [5, 1, 5, 5]) == [3, None, 1, 1]
    assert ranks([*curves, curves[2]], found, [5] * 4) == [4, 1, 1, 1] and found[2, 3].interval_p_adjusted == (1,) * 9
    exact = stats.permutation_test((areas(curves[1]) - areas(curves[2]),), np.mean, permutation_type="samples")
    assert found[1, 2].area_p == pytest.approx(exact.pvalue) and areas(curves[0]).mean() == pytest.approx(0.054, 0.02)


def test_stability_scores_of_a_worked_example():
    original = Grouping.by_size(np.array([0, 0, 0, 0, 1, 1, 1, 2, -1]))
    draws = [np.array([0, 1, 2, 3, 4, 5, 8]), np.array([0, 0, 1, 4, 5])]
    again = [Grouping.by_size(np.array(labels)) for labels in ([0, 0, 0, 1, 1, 1, 2], [0, 0, 0, 1, -1])]
    found, nan = Stability.of(original, draws, again), np.nan
    assert_allclose(found.clusters, [(3 / 4 + 1) / 2, (2 / 3 + 1 / 2) / 2, nan], 1e-6)
    assert_allclose(found.cells, [7 / 8, 7 / 8, 3 / 4, 1 / 6, 7 / 12, 1 / 3, nan, nan, nan], 1e-6)
    assert found.ratios[0, 0] == pytest.approx((0.3 + 1) / 2) and np.isnan(found.ratios[2]).all()


@given(seeds, st.floats(0.1, 0.9))
def test_thinning_is_binomial(seed, share):
    counts = np.random.default_rng(seed).poisson(3, (200, 50))
    left = thinned(Matrix.of(counts), share, seed).rows(np.arange(200)).toarray()
    assert (left <= counts).all() and left.sum() / counts.sum() == pytest.approx(share, abs=0.02)
    assert np.square(left - share * counts).sum() / counts.sum() == pytest.approx(share * (1 - share), 0.15)
