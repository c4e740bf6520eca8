"""The published pipelines: one contract for all, and each one's own idea."""

import itertools
from pathlib import Path

import anndata
import numpy as np
import pytest
from hypothesis import given
from scipy import sparse, stats
from sklearn.metrics import adjusted_rand_score, roc_auc_score

import explorer
from explorer.core.cluster.published import backspin, dendrosplit, saic, sc3, simlr
from explorer.core.cluster.registry import METHODS, PUBLISHED
from explorer.core.distances import pairwise
from explorer.core.preprocess import cidr
from tests.engine.test_methods import assert_well_formed, cluster
from tests.engine.test_stability import engine, stages
from tests.support.data import blobs, planted, seeds, tied_values, two_batches
from tests.support.outside import outside

every = pytest.mark.parametrize("name", [method.name for method in PUBLISHED])


def ari(data, **options):
    return adjusted_rand_score(data.obs["type"], cluster(data, **options).codes)


def of_counts(counts, **obs):
    return anndata.AnnData(sparse.csr_matrix(counts, dtype=np.float32), obs or None)


@every
def test_it_finds_planted_types_repeatably_and_on_representatives(name, monkeypatch):
    method, data = METHODS[name], planted([120, 100, 80], 150)
    assert method.citation.startswith("after ") and method.departures and method.about
    if method.max_cells:
        monkeypatch.setattr(method, "max_cells", 150)
    options = {"method": name, "clusters": 3, "list_length": 10}
    found = cluster(data, **options)
    assert_well_formed(found, 300)
    assert repr(found) == repr(cluster(data, **options))
    assert ("ran on 150 random cells" in found.notes[0] if found.notes else False) == bool(method.max_cells)
    assert name == "giniclust" or adjusted_rand_score(data.obs["type"], found.codes) > 0.9


@every
def test_it_is_sane_on_tiny_and_degenerate_data(name):
    twice = planted([1, 1], 40)
    for data in (planted([5, 5], 40), of_counts(twice.X[[0, 1] * 10]), planted([30], 6)):
        for count in (None, 1, 500):
            assert_well_formed(cluster(data, method=name, clusters=count, side=3), data.n_obs)


@pytest.mark.parametrize("name", [method.name for method in PUBLISHED if "clusters" in method.settings()])
def test_it_gives_the_count_asked_for(name):
    assert cluster(planted([60, 40], 80), method=name, clusters=5).count == 5


def test_the_manual_lists_the_same_departures():
    page = (Path(__file__).parents[2] / "docs" / "pipelines.md").read_text(encoding="utf-8")
    assert [method.name for method in PUBLISHED if method.departures not in page] == []


def type_of(data, genes):
    """The planted type whose markers these all are."""
    (kind,) = set(np.asarray(genes) // 20)
    return f"type {kind}"


def test_sc3_estimates_k_and_has_its_consensus_and_markers():
    data = planted([50, 40, 30, 30])
    found = cluster(data, method="sc3")
    heatmap, types = found.findings.heatmap, data.obs["type"].to_numpy()
    same = types[heatmap.cells][:, None] == types[heatmap.cells]
    assert found.count == 4 and heatmap.values[same].mean() > 0.8 and heatmap.values[~same].mean() < 0.1
    assert all(len(own.genes) == 10 and type_of(data, own.genes) == types[own.cell] for own in found.findings.lists)
    assert sc3.estimate(np.random.default_rng(0).normal(size=(100, 500))) == 1


def test_clustering_a_t_sne_follows_curved_groups_that_k_means_cuts():
    angle = np.random.default_rng(0).uniform(0, 2 * np.pi, 400)
    rings = np.column_stack([np.cos(angle), np.sin(angle)]) * np.repeat([1, 6], 200)[:, None]
    scores = {
        name: adjusted_rand_score(np.arange(400) // 200, cluster(rings, method=name, clusters=2).codes)
        for name in ("kmeans", "concluster", "monocle2", "simlr")
    }
    assert scores.pop("kmeans") < 0.3 and min(scores.values()) > 0.9, scores


def test_pcareduce_gives_nested_partitions_from_one_more_than_the_components():
    points = blobs(300, 4, dimensions=8, apart=6)[0]
    levels = [cluster(points, method="pcareduce", clusters=count).codes for count in (20, 6, 4, 2)]
    assert levels[0].max() + 1 == 9
    assert all(
        len(set(zip(fine, coarse, strict=True))) == fine.max() + 1 for fine, coarse in itertools.pairwise(levels)
    )


@given(seeds)
def test_cidrs_distance_is_its_definition(seed):
    values = tied_values(np.random.default_rng(seed), 8, 12)
    a, b = values[:, None], values[None]
    plain = (np.square(a - b) * (((a > 0) & (b > 0)) | (np.maximum(a, b) > 1))).sum(axis=2)
    assert cidr.squared_distances(*[sparse.csr_matrix(values)] * 2, 1) == pytest.approx(plain)


def test_cidr_beats_ward_under_heavy_dropout():
    rng, types = np.random.default_rng(0), np.arange(240) % 3
    logs = rng.uniform(2, 7, 600) + (rng.normal(0, 1.2, (3, 600)) * (rng.random(600) < 0.15))[types]
    logs = np.maximum(logs + rng.normal(0, 0.3, logs.shape), 0.1)
    half_missed_at = rng.uniform(3, 5, (240, 1))
    logs[rng.random(logs.shape) < 1 / (1 + np.exp(logs - half_missed_at))] = 0
    data = of_counts(logs, type=types)
    scores = [
        ari(data, clusters=3, **own)
        for own in ({"method": "ward"}, {"method": "cidr"}, {"method": "ward", "reduction": "cidr"})
    ]
    assert min(scores[1:]) > max(scores[0] + 0.2, 0.8), scores


def test_dendrosplit_keeps_only_the_splits_that_genes_bear_out(three_types):
    found = cluster(three_types, method="dendrosplit")
    assert found.count == 3 and all(own.genes.max() < 60 for own in found.findings.lists)
    assert cluster(planted([200]), method="dendrosplit").count == 1
    a, b = np.random.default_rng(0).normal([[[0]], [[0.5]]], 1, (2, 400, 30))
    least = stats.ttest_ind(a, b, equal_var=False).pvalue.min()
    assert dendrosplit.separation(*map(dendrosplit._sums, (a, b)))[0] == pytest.approx(-np.log10(least), rel=0.01)


def test_backspin_sorts_a_gradient_and_gives_each_block_its_genes(three_types):
    places = np.random.default_rng(0).permutation(80).astype(np.float32)
    assert abs(stats.spearmanr(places[backspin.spin(pairwise(places[:, None], "euclidean"))], range(80))[0]) > 0.99
    heatmap = cluster(three_types, method="backspin").findings.heatmap
    types = three_types.obs["type"].to_numpy()[heatmap.cells]
    assert (types[1:] != types[:-1]).sum() == 2 and set(heatmap.genes[heatmap.genes < 60] // 20) == {0, 1, 2}


@pytest.mark.parametrize(
    "options", [{"method": "scvdmc"}, {"method": "sincera"}, {"batch": "run", "correction": "cca"}]
)
@pytest.mark.parametrize("samples", [2, 3])
def test_several_samples_are_clustered_by_type_where_pooled_k_means_fails(options, samples):
    data, rng = two_batches(), np.random.default_rng(0)
    run = np.arange(300) % samples
    data.X = sparse.csr_matrix(rng.poisson(data.X.toarray() * rng.lognormal(0, 1.2, (samples, 300))[run]), dtype="f4")
    data.obs["run"] = run.astype(str)
    pooled = {"method": "kmeans", "clusters": 3, "sample": "run"}
    assert ari(data, **pooled) < 0.5 and ari(data, **pooled | options) > 0.9


@pytest.mark.parametrize("name", ["icgs", "celltree"])
def test_modules_and_topics_are_the_planted_programmes(name, three_types):
    found = cluster(three_types, method=name, topics=3)
    assert {type_of(three_types, own.genes) for own in found.findings.lists[:3]} == set(three_types.obs["type"])
    assert ari(three_types, method="kmeans", clusters=3, reduction="topics", topics=3) == 1


def test_snn_cliq_finds_the_number_itself_whatever_the_density():
    points, truth = blobs(120, 3, apart=40)
    points[truth == 0] = points[truth == 0].mean(axis=0) + 6 * (points[truth == 0] - points[truth == 0].mean(axis=0))
    assert adjusted_rand_score(truth, cluster(points, method="snn-cliq", list_length=8).codes) > 0.95


@given(seeds)
def test_simlrs_projection_is_the_nearest_on_the_simplex(seed):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(5, 7))
    found, others = simlr.onto_simplex(rows), rng.dirichlet(np.full(7, 0.3), (50, 5))
    assert found.min() >= 0 and found.sum(axis=1) == pytest.approx(1)
    assert np.all(np.square(found - rows).sum(axis=-1) <= np.square(others - rows).sum(axis=-1))


def test_simlr_counts_its_blocks():
    assert cluster(blobs(300, 5, apart=6)[0], method="simlr").count == 5


def test_tscan_orders_a_planted_path():
    rng = np.random.default_rng(0)
    time = rng.uniform(0, 3, 400)
    points = np.column_stack([10 * np.cos(time), 10 * np.sin(time), np.zeros((400, 3))]) + rng.normal(0, 0.3, (400, 5))
    found = [cluster(points, method="tscan", reverse=own) for own in (False, True)]
    forth, back = (stats.spearmanr(own.findings.measures["Pseudotime"], time)[0] for own in found)
    assert abs(forth) > 0.99 and back == pytest.approx(-forth) and len(found[0].findings.links) == found[0].count - 1


def test_tscan_orders_a_real_time_course():
    data = anndata.read_h5ad(outside("datasets/hsmm_timecourse.h5ad"))
    found = explorer.run(data, method="tscan", qc=False, layout="pca").cells["pseudotime"]
    time = data.obs["time"].astype(float).to_numpy()
    rho, start = stats.spearmanr(found, time)[0], roc_auc_score(time > 0, found)
    assert abs(rho) > 0.4 and abs(start - 0.5) > 0.3  # many late cells have not differentiated


def test_saic_keeps_the_genes_that_differ(three_types):
    (signature,) = cluster(three_types, method="saic").findings.lists
    assert signature.genes.max() < 60
    values, labels = np.random.default_rng(0).normal(size=(60, 5)), np.arange(60) % 3
    assert saic.anova(values, labels, 3) == pytest.approx(
        stats.f_oneway(*(values[labels == own] for own in range(3))).pvalue
    )


def test_scrat_is_the_self_organising_map(three_types):
    assert repr(cluster(three_types, method="scrat", clusters=5)) == repr(
        cluster(three_types, method="som", clusters=5)
    )


def best_match(found, rare):
    return max((own & rare).sum() / (own | rare).sum() for own in found.codes == np.arange(found.count)[:, None])


@pytest.mark.parametrize("name", ["raceid", "giniclust"])
def test_a_rare_population_that_k_means_misses_is_found_and_marked(name):
    data, rng = planted([1200, 800, 500], 1000), np.random.default_rng(1)
    counts, rare = data.X.toarray(), (np.cumsum(data.obs["type"] == "type 0") <= 25) & (data.obs["type"] == "type 0")
    counts[:, 500:506] = rng.poisson(np.where(rare.to_numpy()[:, None], 25, 0.2), (2500, 6))
    counts[:, 600:700] = rng.poisson(
        2 * rng.lognormal(0, 0.5, (2500, 1)), (2500, 100)
    )  # a state that all cells vary in
    data.X, rare = sparse.csr_matrix(counts), rare.to_numpy()
    found = cluster(data, method=name, clusters=3)
    assert best_match(cluster(data, method="kmeans", clusters=4), rare) < 0.1 and best_match(found, rare) > 0.9
    assert found.findings.marked[rare].mean() > 0.9 and found.findings.marked[~rare].mean() < 0.01
    assert any(set(own.genes) == set(range(500, 506)) for own in found.findings.lists)


@pytest.mark.parametrize("name", ["raceid", "giniclust"])
def test_real_rare_cells_get_a_cluster_of_their_own(name):
    own = stages(anndata.read_h5ad(outside("datasets/jurkat_293t_rare.h5ad")), method=name)
    labels = own.data.categories["label"]
    assert best_match(engine.get(own.clusters), labels.codes == labels.sizes.argmin()) > 0.8


def test_findings_are_written_and_saved(three_types, tmp_path):
    first = explorer.Project(three_types, method="celltree", topics=3, layout="pca").export(tmp_path)
    again = explorer.Project(tmp_path / "project.microscope").result()
    assert first.cells[["topic_1", "topic_2", "topic_3"]].sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-4)
    assert again.cells.equals(first.cells) and again.summary["gene_lists"] == first.summary["gene_lists"]
    assert "departs from the published" in (tmp_path / "methods.md").read_text()
