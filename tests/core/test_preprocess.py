import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import spearmanr
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression

from explorer.core.markers.gene_index import index_genes
from explorer.core.matrix import Matrix
from explorer.core.preprocess.elbow import elbow
from explorer.core.preprocess.normalize import Normalization
from explorer.core.preprocess.pca import Pca
from explorer.core.preprocess.pooling import pooled_factors
from explorer.core.preprocess.variable_genes import VariableGenes, by_cv2, by_gini, by_trend
from tests.support.data import dense, grouping, logged, normalized, planted, seeds


@given(seeds)
def test_log_values_follow_the_formula_for_small_and_large_counts(seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.choice([0.5, 20, 500], 12), (9, 12)) + np.eye(9, 12) * rng.choice([1, 0.5])
    totals = counts.sum(axis=1, keepdims=True)
    assert_allclose(dense(normalized(counts)), np.log2(1 + counts * totals.mean() / totals), rtol=1e-6)


@pytest.mark.parametrize(("method", "name"), [("library", "logcounts_scuttle"), ("seurat", "lognorm_seurat")])
def test_log_values_match_r(reference, method, name):
    found = normalized(reference.matrix("input_counts"), method)
    assert_allclose(dense(found), reference.matrix(name).toarray(), rtol=1e-6)


def test_median_totals_give_every_cell_the_median():
    counts = planted([31]).X
    found = normalized(counts, "median")
    assert_allclose(np.expm1(dense(found)).sum(axis=1), np.median(counts.toarray().sum(axis=1)), rtol=1e-5)
    assert_allclose(found.unlogged(dense(found)), np.expm1(dense(found)), rtol=1e-5)


def pooled(counts, groups):
    totals = np.asarray(counts.sum(axis=1), float).ravel()
    return pooled_factors(Matrix.of(counts), np.arange(len(totals)), totals, grouping(groups)).factors


@pytest.mark.parametrize("name", ["pooled", "pooled_by_block"])
def test_pooled_factors_match_scran(reference, name):
    groups = reference.cells["block"] if name == "pooled_by_block" else np.zeros(500)
    assert_allclose(pooled(reference.matrix("input_counts"), groups), reference.table("size_factors")[name], rtol=1e-3)


def test_pooled_factors_find_the_true_depth_where_a_few_genes_swell_the_totals():
    rng = np.random.default_rng(0)
    depth, kind = rng.uniform(0.5, 1.5, 400), np.arange(400) % 2
    counts = rng.poisson(depth[:, None] * np.where((np.arange(600) < 12) & (kind[:, None] == 1), 150, 3))
    assert np.std(np.log(pooled(counts, kind) / depth)) < 0.08 < np.std(np.log(counts.sum(axis=1) / depth)) / 3


@pytest.mark.parametrize("prefix", ["", "blocked."])
def test_gene_variances_agree_with_scran(reference, prefix):
    found = by_trend(logged(reference.matrix("logcounts_scuttle")), reference.blocks if prefix else None)
    mean, total, bio = (reference.table("model_gene_var")[prefix + name] for name in ("mean", "total", "bio"))
    assert_allclose([found.abundance, found.variation], [mean, total], rtol=1e-5)
    assert spearmanr(np.nan_to_num(found.score), bio).statistic > 0.97
    assert len(set(VariableGenes(genes=50).run(found)) & set(bio.nlargest(50).index)) >= 46


@pytest.mark.parametrize("score", [by_trend, by_cv2])
def test_variable_genes_are_the_planted_ones(score):
    chosen = VariableGenes(genes=30).run(score(normalized(planted([150, 100, 50], 2000).X)))
    assert len(chosen) == 30 and chosen.max() < 60


def test_genes_that_only_differ_between_samples_are_not_chosen():
    data = planted([100, 100], seed=1)
    samples = grouping(data.obs["type"])
    pooled, within = (VariableGenes(genes=20).run(by_trend(normalized(data.X), given)) for given in (None, samples))
    assert (pooled < 40).sum() == 20 and (within < 40).sum() < 8


def test_cv2_follows_the_line_of_pure_counting_noise():
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.gamma(4, np.geomspace(0.1, 20, 500) / 4, (600, 500)))
    found = by_cv2(Normalization().run(Matrix.of(counts), np.arange(600), np.ones(600)))
    assert_allclose(10**found.variation, counts.var(axis=0, ddof=1) / counts.mean(axis=0) ** 2, rtol=1e-3)
    assert_allclose(10**found.expected, 1 / 4 + 1 / counts.mean(axis=0), rtol=0.25)


def test_the_gini_index_follows_its_definition_and_finds_the_genes_of_rare_cells():
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.gamma(1, 2, 200), (300, 200)) + np.eye(300, 200, dtype=int)
    counts[:, :5] = 0
    counts[:4, :5] = 12
    expression = Normalization().run(Matrix.of(counts), np.arange(300), np.ones(300))
    found = by_gini(expression, index_genes(expression))
    expected = np.abs(counts[:, None] - counts).sum(axis=(0, 1)) / (2 * 300 * 299 * counts.mean(axis=0))
    known = (counts > 0).sum(axis=0) >= 3
    assert_allclose(found.variation[known], expected[known], atol=1e-5)
    assert set(range(5)) <= set(VariableGenes(genes=10).run(found))


@given(seeds, st.sampled_from([("none", 0), ("half", 0.5), ("unit", 1)]), st.integers(0, 2))
def test_components_match_an_exact_decomposition_of_the_scaled_residuals(seed, scale, covariates):
    rng = np.random.default_rng(seed)
    cells, genes = rng.integers(15, 90, 2)
    values = rng.poisson(1 + rng.gamma(1, 1, (cells, 3)) @ rng.gamma(1, 1, (3, genes))).astype(float)
    given, left = None, values
    if covariates:
        given = np.column_stack([values[:, 0] + rng.normal(size=(covariates, cells))[i] for i in range(covariates)])
        left = values - LinearRegression().fit(given, values).predict(given)
        given = np.column_stack([given, given[:, 0], np.ones(cells)])  # a repeated and a constant one change nothing
    exact = PCA(5, svd_solver="full").fit_transform(left / left.std(axis=0, ddof=1) ** scale[1])
    found = Pca(5, scale[0]).run(logged(values), np.arange(genes), seed, given).scores
    assert_allclose(found.var(axis=0), exact.var(axis=0), rtol=2e-3)
    assert_allclose(np.abs(found[:, 0]), np.abs(exact[:, 0]), atol=1e-2 * exact[:, 0].std())


def test_scaled_values_are_capped_as_in_seurat_and_not_scaled_again():
    values = np.random.default_rng(0).poisson(1, (600, 12)).astype(float)
    values[:, :6] *= np.arange(600)[:, None] < 3
    capped = np.minimum((values - values.mean(axis=0)) / values.std(axis=0, ddof=1), 10)
    found = Pca(12, "unit").run(logged(values), np.arange(12), 0).scores
    assert_allclose(found.var(axis=0), PCA(12).fit_transform(capped).var(axis=0), rtol=2e-3, atol=1e-5)


def test_thirty_components_of_noisy_data_keep_the_exact_variance():
    rng = np.random.default_rng(0)
    values = np.log2(1 + rng.poisson(rng.gamma(0.5, 0.2, (1500, 8)) @ rng.gamma(0.5, 1, (8, 1200))))
    found = Pca(30, "none").run(logged(values), np.arange(1200), 0)
    assert_allclose(found.scores.var(axis=0, ddof=1), PCA(30, svd_solver="full").fit(values).explained_variance_, 5e-3)


@pytest.mark.parametrize("types", [1, 3, 8])
def test_the_elbow_counts_the_planted_directions(types):
    assert elbow(Pca(), normalized(planted([600 // types] * types).X), np.arange(300), 0).above_noise == types - 1
