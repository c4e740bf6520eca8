"""Files as users bring them, each with its stated outcome."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import explorer
from explorer.core.errors import Refusal
from explorer.io.choices import Choices
from explorer.io.locate import Input, format_of, locate
from explorer.io.read import read_input
from tests.support.files import read, values_of
from tests.support.outside import FOLDER, outside


def cases(kind):
    table = pd.read_csv(Path(FOLDER, "inputs", kind, "cases.csv")) if FOLDER else pd.DataFrame()
    return pytest.mark.parametrize("case", list(table.itertuples()), ids=lambda case: getattr(case, "path", ""))


@cases("forms")
def test_one_matrix_in_every_form(case):
    path, truth = outside("inputs/forms") / case.path, pd.read_csv(outside("inputs/forms/truth.csv"))
    if case.expect == "refuse":
        with pytest.raises(Refusal, match=f"(?i){case.cause_regex}"):
            explorer.run(path)
        return
    result = explorer.run(path, qc=False, layout="pca")
    summary, cells = result.summary, result.cells
    assert (summary["cells"], summary["genes"], summary["values"], len(cells)) == (240, case.genes, case.values, 240)
    assert summary["mitochondrial_genes"] == 13
    assert np.isnan(case.total_counts) or summary["total_counts"] == case.total_counts
    if case.match == "barcode":
        truth = truth.set_index(truth["cell"].str[:16]).loc[cells["cell"].str.extract("([ACGT]{16})")[0]]
    assert adjusted_rand_score(truth["group"], cells["cluster"]) == 1
    if case.values == "lognorm":  # they pass through unchanged
        data, best = read(path), result.markers.iloc[0]
        assert best["average"] == pytest.approx(
            values_of(data)[cells["cluster"] == 1, data.find_gene(best["gene"])].mean(), 1e-4
        )


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("raw_feature_bc_matrix.h5", "4,000 of 4,240 barcodes"),
        ("citeseq.h5", "10 of the type Antibody Capture"),
        ("two_genomes_v2.h5", "from hg19.*Not read: GRCm38"),
        ("saved_by_excel.csv", "8 gene names look like dates"),
        ("duplicate_names.h5ad", "3 repeated gene names.*15 cell names occur again"),
    ],
)
def test_what_was_chosen_is_said(name, said):
    assert re.search(said, " ".join(read(outside("inputs/forms") / name).notes))


@cases("public")
def test_other_projects_files(case):
    path = outside("inputs/public") / case.path
    if case.expected.startswith("refuse"):
        with pytest.raises(Refusal, match="no X|NaN|all values are zero"):
            explorer.run(path)
    elif "then explain" in case.expected:
        with pytest.raises(Refusal, match=f"{case.cells:,} cells and {case.genes:,} genes.*too (few|sparse)"):
            explorer.run(path)
        item = locate([path], None).inputs[0] if path.is_dir() else Input(path, format_of(path), ())
        assert (
            read_input(item, Choices(matrix="hg19_chr21" if "genomes" in case.path else None)).matrix.data.sum()
            == case.sum
        )
    else:
        result = explorer.run(path, layout="pca")
        total = float(stated[1]) if (stated := re.search(r"\.raw \(sum ([\d.]+)", case.expected)) else case.sum
        assert [result.summary[key] for key in ("cells", "genes", "total_counts")] == pytest.approx(
            [case.cells, case.genes, total], abs=0.05
        )
        assert len(result.cells) > case.cells / 3 and np.isfinite(result.cells["umap_1"]).all()


@pytest.mark.parametrize("kind", ["sce", "seurat4", "seurat5"])
def test_r_objects_hold_the_reference_input(reference, kind):
    data = read(outside(f"inputs/rds/pbmc500_{kind}.rds"))
    assert np.array_equal(values_of(data), reference.matrix("input_counts").toarray())
    assert (data.cells.tolist(), data.genes.tolist()) == (reference.cells["cell"].tolist(), reference.genes.tolist())
    assert repr(data.categories["cluster"]) == repr(reference.clusters)
    assert np.allclose(next(iter(data.embeddings.values())), reference.pcs, atol=1e-5)


@pytest.mark.parametrize("name", ["pbmc_small", "pbmc_small_sce", "pbmc_small_v5"])
def test_r_objects_match_their_text_table(name):
    data, table = (
        read(outside(f"inputs/rds/{name}.rds")),
        pd.read_csv(outside("inputs/public/seurat/pbmc_raw.txt"), sep="\t"),
    )
    assert np.array_equal(values_of(data), table.loc[data.genes, data.cells].T)


def test_of_a_multiome_object_the_genes_are_read():
    data = read(outside("inputs/rds/multiome_small.rds"))
    assert "120 cells and 100 genes from RNA/counts" in data.notes[0]
    assert not any(gene.startswith("chr") for gene in data.genes)


def test_two_plates_with_repeated_names_get_their_own_annotations():
    folder = outside("inputs/plates")
    counts, tables = (sorted(folder.glob(f"*{kind}*")) for kind in ("count", "metadata"))
    expected = pd.concat(map(pd.read_csv, tables))
    for data in (read(folder), read(*counts, annotations=tables)):
        assert data.cells.tolist() == expected.index.tolist()
        assert np.array_equal(data.numbers["mapped_to_exon"], expected["mapped_to_exon"])
        assert data.matrix.data.sum() == sum(pd.read_csv(file).to_numpy().sum() for file in counts)
    cells = explorer.run(folder, qc=False, clusters=5).cells
    assert not cells.duplicated(["cell", "sample"]).any()
    assert adjusted_rand_score(expected["cell_line_demuxlet"], cells["cluster"]) > 0.7
