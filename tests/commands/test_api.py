import anndata
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import explorer
from explorer.core.cluster.registry import USUAL
from tests.support.data import planted
from tests.support.outside import outside


def agreement(result, labels):
    found = result.cells.set_index("cell")["cluster"]
    both = found.index.intersection(labels.index)
    assert len(both) > 0.85 * len(labels)
    return adjusted_rand_score(found[both], labels[both])


@pytest.mark.parametrize("method", [method.name for method in USUAL])
def test_every_method_finds_the_planted_types_and_their_markers(three_types, method):
    result = explorer.run(three_types, method=method, clusters=3)
    assert agreement(result, three_types.obs["type"]) == 1
    for cluster, genes in result.markers.groupby("cluster")["gene"]:
        assert {int(gene[1:]) // 20 for gene in genes[:10]} == {cluster - 1}


def test_the_input_is_left_unchanged(three_types):
    data = three_types.copy()
    explorer.run(data)
    assert (data.X != three_types.X).nnz == 0 and data.X.data.flags.writeable
    assert list(data.obs) == ["type"] and not data.obsm


def test_the_sample_agrees_with_its_published_labels():
    labels = anndata.read_h5ad(outside("datasets/pbmc3k_seurat.h5ad")).obs["label"]
    result = explorer.run()
    result.cells["cell"], labels.index = result.cells["cell"].str[:14], labels.index.str[:14]
    assert agreement(result, labels) >= 0.65


def test_the_sample_shows_its_well_known_markers():
    best = explorer.run().markers.groupby("cluster").head(10).groupby("cluster")["gene"].agg(set)
    for pair in ({"CD79A", "CD74"}, {"LYZ", "S100A9"}, {"GNLY", "NKG7"}):
        assert any(pair <= genes for genes in best)


def test_simulated_types_are_recovered():
    data = explorer.simulate(4000, seed=7)
    assert 1100 < data.X.nnz / 4000 < 1600
    assert agreement(explorer.run(data, resolution=1), data.obs["type"]) >= 0.8


def test_the_defaults_suit_fifty_cells():
    data = planted([25, 15, 10])
    assert agreement(explorer.run(data), data.obs["type"]) == 1


def test_results_do_not_depend_on_what_was_done_before(three_types):
    for options in ({"neighbors": 60}, {"resolution": 4}, {"pcs": 50}, {"layout": "tsne"}):
        explorer.run(three_types, **options)
    assert explorer.run(three_types, resolution=3).cells.equals(
        explorer.run(three_types, resolution=3, cache=False).cells
    )


def test_a_graph_in_three_parts_has_finite_maps_and_three_clusters(three_types):
    result = explorer.run(three_types, neighbors=15, resolution=0.01, layout="tsne")
    assert result.summary["clusters"] == 3
    assert np.isfinite(result.cells[["umap_1", "umap_2", "tsne_1", "tsne_2"]]).all(axis=None)


@pytest.mark.parametrize("option", ["clusters", "neighbors", "pcs", "perplexity"])
def test_settings_beyond_the_data_are_lowered_with_a_note(three_types, option):
    result = explorer.run(three_types[:100].copy(), layout="tsne", **{option: 500})
    assert any("lowered from 500" in note for note in result.summary["notes"])


def test_one_cluster_has_no_silhouettes_or_markers(three_types):
    result = explorer.run(three_types, clusters=1)
    assert result.cells["silhouette"].isna().all() and result.markers.empty
    assert any("not defined" in note for note in result.summary["notes"])


def test_single_cell_clusters_work(three_types):
    result = explorer.run(three_types, resolution=50)
    assert result.cells["cluster"].value_counts().min() == 1
    assert result.markers["cluster"].nunique() == result.summary["clusters"]


def test_identical_cells_stay_together(three_types):
    with pytest.warns(UserWarning, match="not unique"):
        data = three_types[[*range(300), *[0] * 20]].copy()
    cells = explorer.run(data, layout="tsne", qc=False).cells
    assert np.isfinite(cells.drop(columns="cell")).all(axis=None)
    assert cells["cell"].tolist() == data.obs_names.tolist()
    assert cells[cells["cell"] == "cell-0"]["cluster"].nunique() == 1


def test_clusters_that_share_no_sample_are_marked_as_confounded(three_types):
    data = three_types.copy()
    data.obs["donor"] = pd.Categorical(np.where(data.obs["type"] == "type 2", "b", "a"))
    markers = explorer.run(data, block="donor", clusters=3).markers
    assert markers.groupby("cluster")["confounded_with"].first().tolist() == ["3", "3", "1 2"]
    assert markers["mean_auc"].notna().all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "magic"}, "one of leiden"),
        ({"resolution": float("nan")}, "Resolution must be a number"),
        ({"neighbors": 2.5}, "whole number"),
        ({"colour": 1}, "no option 'colour'"),
        ({"block": "nothing"}, "They have: type"),
    ],
)
def test_bad_options_are_refused_in_words(three_types, options, cause):
    with pytest.raises(explorer.Refusal, match=cause):
        explorer.run(three_types, **options)
