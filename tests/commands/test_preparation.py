import anndata
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import explorer
from explorer.core.cluster.leiden import Leiden
from explorer.engine.jobs import shared_engine
from explorer.engine.pipeline import Pipeline
from explorer.engine.reading import reading
from explorer.engine.settings import Settings
from tests.support.command import command
from tests.support.data import planted, two_batches
from tests.support.files import write_10x
from tests.support.outside import outside


def agreement(result, labels):
    return adjusted_rand_score(result.cells["cluster"], labels[result.cells["cell"]])


@pytest.mark.parametrize(
    "options",
    [{"normalization": name} for name in ("median", "seurat", "pooled")]
    + [{"variation": name} for name in ("cv2", "gini")]
    + [{"scale": name} for name in ("none", "unit")]
    + [{"regress": ["depth", "mito"]}, {"drop_doublets": True}],
    ids=str,
)
def test_every_preparation_changes_the_result_and_keeps_the_types(three_types, options):
    plain, result = explorer.run(three_types, genes=150), explorer.run(three_types, genes=150, **options)
    assert agreement(result, three_types.obs["type"]) > 0.95
    assert (result.summary["notes"], result.cells["silhouette"].sum()) != (
        plain.summary["notes"],
        plain.cells["silhouette"].sum(),
    )


def test_batches_are_corrected_only_on_request_and_markers_are_then_blocked():
    data = two_batches()
    plain, result = explorer.run(data, qc=False), explorer.run(data, qc=False, batch="run")
    assert agreement(plain, data.obs["type"]) < 0.8 and agreement(result, data.obs["type"]) == 1
    assert result.summary["settings"]["block"] == "run"
    assert any("removes the treatment's effect" in note for note in result.summary["notes"])
    data.obs["found"] = pd.Categorical(result.cells["cluster"].astype(str))
    uncorrected = explorer.run(data, qc=False, reuse_labels="found", block="run")
    assert np.allclose(result.markers["mean_cohen"], uncorrected.markers["mean_cohen"])


def test_a_numeric_column_can_be_regressed_out():
    data = two_batches()
    data.obs["dose"] = (data.obs["run"] == "b") * 2.5
    assert agreement(explorer.run(data, regress="dose", clusters=3), data.obs["type"]) == 1
    assert explorer.run(data, regress="dose").summary["clusters"] == 3
    with pytest.raises(explorer.Refusal, match="They have: depth, mito, dose"):
        explorer.run(data, regress="cycle")


def test_a_finished_analysis_is_not_filtered_and_is_reused_only_on_request(three_types):
    data, rng = three_types.copy(), np.random.default_rng(0)
    data.X = data.X.multiply(np.where(np.arange(300) < 5, 0.1, 1)[:, None]).floor().tocsr() + data.X.sign()
    data.obs["half"] = pd.Categorical(["left", "right"] * 150)
    data.obsm.update(
        X_umap=rng.normal(size=(300, 2)), X_scvi=rng.normal(size=(300, 8)) + 30 * (np.arange(300) % 2)[:, None]
    )
    plain = explorer.run(data)
    assert len(plain.cells) == 300 > len(explorer.run(data, qc=True).cells)
    assert agreement(plain, data.obs["type"]) > 0.9
    assert agreement(explorer.run(data, reuse_pcs="X_scvi", clusters=2), data.obs["half"]) == 1
    result = explorer.run(data, reuse_map="X_umap", reuse_labels="type")
    assert np.allclose(result.cells[["umap_1", "umap_2"]], data.obsm["X_umap"], atol=1e-6)
    assert result.cells["cluster"].tolist() == data.obs["type"].tolist()
    assert int(result.markers.set_index("cluster").loc["type 2", "gene"].iloc[0][1:]) // 20 == 2


def test_several_inputs_from_the_command_line(tmp_path):
    data = two_batches()
    for name in "ab":
        part = data[data.obs["run"] == name].copy()
        part.obs_names = [f"cell-{i}" for i in range(150)]
        write_10x(tmp_path / name, part)
    (tmp_path / "about.csv").write_text("sample,day\na,Monday\nb,Friday\n")
    inputs = tmp_path / "a", tmp_path / "b", "--annotations", tmp_path / "about.csv"
    done = command("run", *inputs, "--batch", "day", "--no-qc", "--details", "--out", tmp_path / "out")
    assert (done.returncode, done.stderr) == (0, "") and "300 of 300 cells matched" in done.stdout
    cells = pd.read_csv(tmp_path / "out/cells.csv")
    assert (
        cells["cell"].tolist() == part.obs_names.tolist() * 2 and cells["sample"].tolist() == ["a"] * 150 + ["b"] * 150
    )
    assert adjusted_rand_score(cells["cluster"], data.obs.sort_values("run", kind="stable")["type"]) == 1
    assert cells["doublet_score"].between(0, 1).all() and cells["total_counts"].sum() == data.X.sum()


def test_clusters_of_one_sample_are_flagged():
    data = planted([140, 60])
    in_b = (data.obs["type"] == "type 0") & (np.arange(200) % 2 == 0)
    summary = explorer.run({"a": data[~in_b], "b": data[in_b]}, details=True).summary
    assert summary["flags"] == {"2": {"one sample": "100% of its cells are from a"}}


@pytest.mark.parametrize(("name", "wanted"), [("kang_ifnb", 0.77), ("mixology_3cl_2protocols", 0.93)])
def test_real_batches_are_mixed_and_their_cell_types_found(name, wanted):
    engine, path = shared_engine(), outside(f"datasets/{name}.h5ad")
    data = engine.get(reading([path]))
    pipeline = Pipeline(data, Settings.of(data, batch="batch"))
    truth = anndata.read_h5ad(path, backed="r").obs.iloc[engine.get(pipeline.kept).rows]
    found = [engine.get(pipeline.clusters_by(Leiden(stop))).codes for stop in Leiden().stops]
    best = max(found, key=lambda codes: adjusted_rand_score(truth["label"], codes))
    assert adjusted_rand_score(truth["label"], best) >= wanted and adjusted_rand_score(truth["batch"], best) <= 0.03
