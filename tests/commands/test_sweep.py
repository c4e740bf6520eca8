import anndata
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import adjusted_rand_score

import explorer
from explorer.cli.main import main
from explorer.core.cluster.leiden import Leiden
from explorer.core.cluster.registry import METHODS
from explorer.engine.cache import Cache
from explorer.engine.jobs import Engine
from explorer.engine.pipeline import Pipeline
from explorer.engine.reading import reading
from explorer.engine.settings import Settings
from tests.support.outside import PANEL, outside


def invoke(*args):
    return CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)


def test_with_no_grid_the_sliders_stops_are_run(three_types_file, tmp_path):
    assert invoke("sweep", three_types_file, "--out", tmp_path, "--no-qc", "--neighbors", 12).exit_code == 0
    partitions, scores = (pd.read_csv(tmp_path / name) for name in ("partitions.csv", "scores.csv"))
    assert list(partitions) == ["cell", *scores["setting"]] and tuple(scores["resolution"]) == Leiden().stops
    alone = explorer.run(three_types_file, qc=False, neighbors=12, resolution=2.5).cells
    assert (
        partitions[["cell", "leiden_resolution_2.5"]].to_numpy().tolist()
        == alone[["cell", "cluster"]].to_numpy().tolist()
    )
    assert scores.set_index("resolution").loc[2.5, "silhouette"] == pytest.approx(alone["silhouette"].mean(), 1e-4)


def test_a_grid_gives_each_method_only_the_settings_that_it_has(three_types_file, tmp_path):
    invoke(
        "sweep", three_types_file, "--out", tmp_path, "--grid", "method=KMeans,ward,hdbscan", "--grid", "clusters=2:4"
    )
    partitions, scores, alike = (
        pd.read_csv(tmp_path / f"{name}.csv", index_col=0) for name in ("partitions", "scores", "agreement")
    )
    assert list(scores.index) == [f"{name}_clusters_{k}" for name in ("kmeans", "ward") for k in (2, 3, 4)] + [
        "hdbscan"
    ]
    assert scores["gap"].notna().tolist() == [True] * 3 + [False] * 4 and scores["wss"][:3].is_monotonic_decreasing
    assert alike.iloc[0, 5] == pytest.approx(adjusted_rand_score(partitions.iloc[:, 0], partitions.iloc[:, 5]), 1e-5)


def test_settings_that_keep_other_cells_leave_gaps(three_types):
    found = explorer.sweep(three_types, {"mads": [1, 3]}).partitions
    assert found["leiden_mads_1.0"].isna().sum() > 0 == found["leiden_mads_3.0"].isna().sum()


@pytest.mark.parametrize(
    ("grid", "cause"), [("colour=1", "no option"), ("resolution=x", "must be a number"), ("seed=0:999", "1 to 400")]
)
def test_a_bad_grid_is_refused(three_types_file, tmp_path, grid, cause):
    done = invoke("sweep", three_types_file, "--out", tmp_path, "--grid", grid)
    assert done.exit_code and cause in done.stderr


def test_methods_are_listed_name_first():
    assert [line.split()[0] for line in invoke("methods").stdout.splitlines()] == list(METHODS)


def test_unassigned_cells_are_written_so_and_change_no_score(three_types, tmp_path):
    data = three_types.copy()
    data.obsm["space"] = np.random.default_rng(0).normal(size=(300, 3)) + 20 * np.eye(3)[data.obs["type"].cat.codes]
    data.obsm["space"][:4] = -100 * np.arange(1, 5)[:, None]
    result = explorer.run(data, method="dbscan", reuse_pcs="space", radius=98)
    result.write(tmp_path)
    cells = pd.read_csv(tmp_path / "cells.csv")
    stray = cells["cluster"] == "unassigned"
    assert stray[:4].all() and cells["silhouette"].isna().equals(stray) and result.summary["clusters"] == 3
    assert set(result.markers["cluster"]) == {"1", "2", "3"}
    best = result.markers.iloc[0]
    expressed = data[:, best["gene"]].X.toarray().ravel() > 0
    assert best["other_detected"] == pytest.approx(
        np.mean([expressed[cells["cluster"] == name].mean() for name in "23"]), 1e-5
    )


def test_the_seurat_recipe_finds_the_tutorials_genes_and_types():
    path = outside("datasets/pbmc3k_seurat.h5ad")
    cells = explorer.run(path, preset="seurat", resolution=0.5, qc=False, layout="pca").cells
    assert adjusted_rand_score(anndata.read_h5ad(path).obs["label"], cells["cluster"]) > 0.8
    engine = Engine(Cache(None))
    data = engine.get(reading([path]))
    stages = Pipeline(data, Settings.of(data, variation="vst", genes=10, qc=False))
    printed = {"PPBP", "LYZ", "S100A9", "IGLL5", "GNLY", "FTL", "PF4", "FTH1", "GNG11", "S100A8"}
    assert len(printed.intersection(data.genes[engine.get(stages.genes)])) >= 9  # its trend is a loess of degree 2


def test_the_best_stop_finds_the_published_types():
    best = []
    for name in PANEL:
        labels = anndata.read_h5ad(path := outside(f"datasets/{name}.h5ad"), backed="r").obs["label"]
        partitions = explorer.sweep(path, qc=False).partitions.filter(like="leiden")
        best.append(max(adjusted_rand_score(labels, partitions[column]) for column in partitions))
    assert np.mean(best) >= 0.79


def test_a_consensus_never_divides_cells_that_all_voters_join(three_types):
    result = explorer.run(three_types, method="consensus", voters=["type"], clusters=5, qc=False, layout="pca")
    assert adjusted_rand_score(three_types.obs["type"], result.cells["cluster"]) == 1
    assert any("number of clusters" in note for note in result.summary["notes"])
