"""The bundle."""

import json
import re
import runpy
import shutil
import subprocess
import sys

import anndata
import numpy as np
import pandas as pd
import pytest

import explorer
from tests.commands.test_sweep import invoke
from tests.support.data import planted, two_batches

ODD = "=1+1 <img src=x> $a$ '\"\\ *b*"


def replay(folder, out, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["replay.py", str(out)])
    runpy.run_path(str(folder / "replay.py"))
    return (out / "cells.csv").read_bytes()


@pytest.fixture(scope="module")
def samples():
    """Two samples with the same barcodes."""
    barcodes = ["".join(letters) + "-1" for letters in np.random.default_rng(0).choice(list("ACGT"), (150, 12))]
    both = planted([150, 100, 50])
    both.obs["cluster"] = np.arange(300) % 7
    parts = {"a": both[:150].copy(), "b": both[150:].copy()}
    for name, own in parts.items():
        own.obs_names, own.obs["treated"] = barcodes, name == "b"
    return parts


@pytest.fixture(scope="module")
def bundle(samples, tmp_path_factory):
    project = explorer.Project(samples, qc=False)
    project.drop("first few", rows="0-4")
    project.name(ODD, clusters=[1])
    project.note(ODD, gate={"G45": (3, None)})
    project.zoom("../rest", clusters=[2, 3])
    project.use(qc=False, method="kmeans", clusters=4)
    project.merge([3, 4])
    project.name("picked", rows=range(100, 200, 3))
    project.name("merged", clusters=[2])
    project.pin("mine", {"x": "0-149", "y": "150-299"})
    project.zoom("voted", clusters=[1, 2])
    project.use(qc=False, method="consensus", voters=["mine"], clusters=2)
    project.export(folder := tmp_path_factory.mktemp("export"))
    return folder


def test_the_script_writes_the_same_cells_from_anywhere(bundle, tmp_path, monkeypatch):
    moved = shutil.copytree(bundle, tmp_path / "moved")
    assert replay(moved, tmp_path / "again", monkeypatch) == (bundle / "cells.csv").read_bytes()
    cells = pd.read_csv(bundle / "cells.csv")
    assert len(cells) == 295 and set(cells["name"].dropna()) == {f"'{ODD}", "picked", "merged"}
    assert pd.read_csv(bundle / "dropped.csv")[["sample", "reason"]].to_numpy().tolist() == [["a", "first few"]] * 5


def test_pseudobulk_counts_are_the_cells_sums(bundle, samples):
    cells, counts = pd.read_csv(bundle / "cells.csv"), pd.read_csv(bundle / "pseudobulk_by_cluster.csv", index_col=0)
    design = pd.read_csv(bundle / "pseudobulk_by_cluster_design.csv", index_col=0)
    assert list(design.index) == list(counts) and len(design) == 6
    for pool, own in design.iterrows():
        chosen = cells.query("cluster == @own.cluster and sample == @own['sample']")["cell"]
        assert counts[pool].tolist() == samples[own["sample"]][chosen].X.toarray().sum(axis=0).tolist()
        assert own["treated"] == (own["sample"] == "b") and own["cells"] == len(chosen)


def test_the_h5ad_has_the_results_and_replaces_nothing(bundle):
    made, cells = anndata.read_h5ad(bundle / "annotated.h5ad"), pd.read_csv(bundle / "cells.csv")
    assert made.obs_names.is_unique and made.obs["cell"].tolist() == cells["cell"].tolist()
    assert made.obs["cluster"].tolist() == (np.arange(5, 300) % 7).tolist()
    assert made.obs["cluster_microscope"].astype(int).tolist() == cells["cluster"].tolist()
    assert (
        len(made.uns["cluster_microscope_colors"]) == 3 and len(made.uns["name_colors"]) == made.obs["name"].nunique()
    )
    assert made.obsm["X_umap"] == pytest.approx(cells[["umap_1", "umap_2"]].to_numpy(), abs=1e-3)
    assert ODD in made.obs["name"].cat.categories and made.layers["counts"].max() > made.X.max()


def test_text_stays_text_and_the_methods_say_what_was_done(bundle):
    page, methods = ((bundle / name).read_text(encoding="utf-8") for name in ("report.html", "methods.md"))
    assert "&lt;img src=x&gt;" in page and not re.search("<script|<img src=x|https?://", page)
    assert r"\<img src=x\>" in methods and "not filtered by quality" in methods and "5 cells were excluded" in methods
    assert re.search(r"k-means \(Lloyd[^)]*run by scikit-learn \d.*gave 4 clusters.*left 3", methods)
    assert b"/FontFile2" in (pdf := (bundle / "figure.pdf").read_bytes()) and b"/Subtype /Image" in pdf
    assert all(bundle in path.parents for path in bundle.rglob("*")) and (bundle / "markers_zoom1_rest.csv").exists()


def snippet(bundle, language):
    return re.search(rf"```{language}\n(.*?)```", (bundle / "joining.md").read_text(), re.DOTALL)[1]


def test_the_python_snippet_joins_by_barcode_and_sample(bundle, samples, monkeypatch):
    adata = anndata.concat(samples, label="sample", index_unique="_")[::-1].copy()
    monkeypatch.chdir(bundle)
    exec(snippet(bundle, "python"), {"adata": adata})
    found = adata.obs[::-1]
    assert found["microscope_cluster"][:5].isna().all() and ODD in set(found["microscope_name"])
    assert found["microscope_cluster"][5:].astype(int).tolist() == pd.read_csv("cells.csv")["cluster"].tolist()


@pytest.mark.parametrize(
    ("package", "making"),
    [
        ("SeuratObject", "CreateSeuratObject(m); object$orig.ident <- s"),
        ("SingleCellExperiment", "SingleCellExperiment(list(counts = m)); object$Sample <- s"),
    ],
)
def test_the_r_snippet_joins_by_barcode_and_sample(bundle, package, making):
    if not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", f"find.package('{package}')"]).returncode:
        pytest.skip(f"R with {package} is not installed")
    program = f"""library({package}); x <- read.csv("cells.csv"); s <- rev(x$sample)
        m <- matrix(1, 2, nrow(x), dimnames = list(c("g", "h"), paste0(s, "_", rev(x$cell)))); object <- {making}
        {snippet(bundle, "r")}
        stopifnot(rev(object$microscope_cluster) == x$cluster, any(grepl("^=1", object$microscope_name)))"""
    done = subprocess.run(["Rscript", "-"], input=program, text=True, cwd=bundle, capture_output=True)
    assert done.returncode == 0, done.stderr


def test_the_command_bundles_a_run_and_keeps_the_files_own_object(three_types, tmp_path, monkeypatch):
    data = three_types.copy()
    data.var["id"], data.obsm["X_umap"], data.obs["name"] = range(300), np.ones((300, 2)), "mine"
    data.write_h5ad(path := tmp_path / "in.h5ad")
    assert invoke("run", path, "--out", tmp_path / "out", "--bundle", "--details", "--clusters", 1).exit_code == 0
    made = anndata.read_h5ad(tmp_path / "out/annotated.h5ad")
    assert (made.X != data.X).nnz == 0 and list(made.var) == ["id"] and set(made.obs["name"]) == {"mine"}
    assert (made.obsm["X_umap"] == 1).all() and "X_umap_microscope" in made.obsm
    assert replay(tmp_path / "out", tmp_path / "again", monkeypatch) == (tmp_path / "out/cells.csv").read_bytes()
    assert invoke("run", tmp_path / "out/project.microscope", "--out", tmp_path / "plain").exit_code == 0
    assert json.loads((tmp_path / "plain/summary.json").read_text())["clusters"] == 1


@pytest.mark.parametrize(("name", "message"), [("annotated.h5ad", "is an input"), ("figure.pdf", "no export wrote")])
def test_an_export_replaces_neither_an_input_nor_a_strangers_file(three_types_file, tmp_path, name, message):
    shutil.copy(three_types_file, tmp_path / name)
    project = explorer.Project(tmp_path / name if name.endswith("h5ad") else three_types_file, clusters=1)
    with pytest.raises(explorer.Refusal, match=message):
        project.export(tmp_path)
    assert [own.name for own in tmp_path.iterdir()] == [name]
    assert (tmp_path / name).read_bytes() == three_types_file.read_bytes()


def test_a_second_export_keeps_what_was_changed_and_clears_what_is_outdated(three_types, tmp_path, monkeypatch):
    for name, part in (("a", three_types[::2]), ("b", three_types[1::2])):
        part.copy().write_h5ad(tmp_path / f"{name}.h5ad")
    out, project = tmp_path / "within the input", explorer.Project(tmp_path, layout="pca", clusters=1)
    project.drop("some", gate={"G1": (np.float64(4), np.inf)})
    project.export(out)
    first = (out / "cells.csv").read_bytes()
    (out / "methods.md").write_text("mine")
    assert replay(out, out, monkeypatch) == first and (out / "methods (earlier).md").read_text() == "mine"
    opened, again = (out / "project.microscope").read_bytes(), explorer.Project(out / "project.microscope")
    again.restore("some")
    again.export(out)
    assert (out / "project.microscope").read_bytes() == opened and (out / "project-2.microscope").exists()
    assert not (out / "dropped.csv").exists()
    with pytest.raises(explorer.Refusal, match="is an input"):
        project.export(tmp_path)


def test_a_zoom_with_a_batch_of_its_own_is_told_truly_and_opens_again(tmp_path):
    data = two_batches()
    data.X = data.X.multiply(np.where(data.obs["run"] == "a", 1, 4)[:, None]).tocsr()
    project = explorer.Project(data, layout="pca", mads=1, pcs=50)
    project.zoom("few", rows=range(0, 60, 2))
    project.use(layout="pca", mads=1, pcs=50, batch="run")
    cells = project.export(tmp_path).cells
    inside = (cells["subcluster"] != "").sum()
    zoom = next(own for own in (tmp_path / "methods.md").read_text().splitlines() if "“few”" in own)
    assert f"The {inside} cells" in zoom and f"to {inside - 1} principal" in zoom and "nothing was corrected" in zoom
    assert explorer.Project(tmp_path / "project.microscope").result().cells.equals(cells)
    settings = explorer.Project(tmp_path / "project.microscope", preset="seurat").result().summary["settings"]
    assert (settings["method"], settings["pcs"], settings["mads"]) == ("louvain", 10, 1)
