import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from scipy.stats import spearmanr
from sklearn.decomposition import PCA

from explorer.core.matrix import Matrix
from explorer.core.preprocess import qc
from explorer.core.preprocess.normalize import log_normalize
from explorer.core.preprocess.pca import Pca
from explorer.core.preprocess.variable_genes import VariableGenes, model_variance
from tests.support.data import dense, logged, seeds


def normalized(counts):
    return log_normalize(Matrix.of(counts), np.arange(counts.shape[0]), np.asarray(counts.sum(axis=1), float).ravel())


@given(seeds)
def test_log_values_follow_the_formula_for_small_and_large_counts(seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.choice([0.5, 20, 500], 12), (9, 12)) + np.eye(9, 12) * rng.choice([1, 0.5])
    totals = counts.sum(axis=1, keepdims=True)
    assert_allclose(dense(normalized(counts)), np.log2(1 + counts * totals.mean() / totals), rtol=1e-6)


def test_log_values_match_scuttle(reference):
    expected = reference.matrix("logcounts_scuttle").toarray()
    assert_allclose(dense(normalized(reference.matrix("input_counts"))), expected, rtol=1e-6)


def test_quality_and_its_limits_match_scuttle(reference):
    quality = qc.measure(Matrix.of(reference.matrix("input_counts")), qc.mitochondrial(reference.genes))
    expected, limits = reference.table("qc_cells"), reference.json("qc_thresholds")["all"]
    assert_allclose([quality.total, quality.detected, quality.mito_percent], expected.iloc[:, :3].T)
    assert 2 ** qc.mad_limits(np.log2(quality.total), 3)[0] == pytest.approx(limits["low_lib_size"]["lower"])
    mito = reference.cells["percent_mito"].to_numpy()
    kept = qc.CellFilter().run(qc.Quality(quality.total, quality.detected, mito), True)
    dropped = expected[["low_lib_size", "low_n_features", "high_percent_mito"]].any(axis=1)
    assert np.array_equal(kept.rows, np.flatnonzero(~dropped))


def test_the_filter_drops_planted_outliers_and_no_qc_only_empty_cells():
    rng = np.random.default_rng(0)
    total, detected, mito = rng.uniform(900, 1100, 50), rng.integers(400, 500, 50), rng.uniform(2, 4, 50)
    total[[0, 3]], detected[[1, 3]], mito[2] = (100, 0), (30, 0), 40
    quality = qc.Quality(total, detected, mito)
    assert qc.CellFilter().run(quality, True).rows.tolist() == list(range(4, 50))
    assert qc.CellFilter(qc=False).run(quality, True).rows.tolist() == [0, 1, 2, *range(4, 50)]


def test_a_mad_of_zero_drops_nothing():
    quality = qc.Quality(np.full(30, 500.0), np.full(30, 200), np.append(np.zeros(25), np.ones(5)))
    assert len(qc.CellFilter().run(quality, True).rows) == 30


def test_gene_families_are_told_from_their_look_alikes():
    assert qc.mitochondrial(["MT-CO1", "mt-Nd1", "mt:CoI", "MT1A", "MTOR"]).tolist() == [True] * 3 + [False] * 2
    assert qc.ribosomal(["RPL13A", "Rps4x", "RPLP0", "RPS6KA1", "RPA1"]).tolist() == [True] * 3 + [False] * 2


def test_gene_variances_agree_with_scran(reference):
    found, expected = model_variance(logged(reference.matrix("logcounts_scuttle"))), reference.table("model_gene_var")
    assert_allclose([found.mean, found.total], expected[["mean", "total"]].T, rtol=1e-5)
    assert spearmanr(found.total - found.technical, expected["bio"]).statistic > 0.97
    assert len(set(VariableGenes(50).run(found)) & set(expected["bio"].nlargest(50).index)) >= 46


def test_variable_genes_are_the_planted_ones(three_types):
    chosen = VariableGenes(40).run(model_variance(normalized(three_types.X)))
    assert len(chosen) == 40 and chosen.max() < 60


@given(seeds)
def test_components_match_an_exact_decomposition(seed):
    rng = np.random.default_rng(seed)
    cells, genes = rng.integers(12, 90, 2)
    values = rng.poisson(rng.gamma(1, 1, (cells, 3)) @ rng.gamma(1, 1, (3, genes))).astype(float)
    found, exact = Pca(5).run(logged(values), np.arange(genes), values.mean(axis=0), seed), PCA(5, svd_solver="full")
    scores = exact.fit_transform(values)
    assert_allclose(found.variance, exact.explained_variance_, rtol=2e-3)
    assert_allclose(np.abs(found.scores[:, 0]), np.abs(scores[:, 0]), atol=1e-3 * scores[:, 0].std())


def test_thirty_components_of_noisy_data_keep_the_exact_variance():
    rng = np.random.default_rng(0)
    values = np.log2(1 + rng.poisson(rng.gamma(0.5, 0.2, (1500, 8)) @ rng.gamma(0.5, 1, (8, 1200))))
    found = Pca(30).run(logged(values), np.arange(1200), values.mean(axis=0), 0)
    assert_allclose(
        found.scores.var(axis=0, ddof=1), PCA(30, svd_solver="full").fit(values).explained_variance_, rtol=5e-3
    )
