import gzip
import shutil

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import io, sparse

from explorer.core.errors import Refusal
from explorer.io.genes import distinct
from explorer.io.values import MIXED, judge
from tests.support.data import planted, seeds
from tests.support.files import (
    assert_same,
    r,
    r_names,
    r_sparse,
    read,
    values_of,
    write_10x,
    write_10x_h5,
    write_loom,
    write_rds,
)


def as_anndata(path, data, storage):
    data = data.copy()
    data.X = storage(data.X.toarray())
    (data.write_zarr if path.suffix == ".zarr" else data.write_h5ad)(path)
    return path


def gzipped(path):
    path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes(), 1))
    return path.with_name(f"{path.name}.gz")


WRITERS = {
    "10x": lambda folder, data: write_10x(folder / "x", data),
    "10x matrix file": lambda folder, data: (
        write_10x(folder / "x", data, "GSM1_a_", gzipped=True) / "GSM1_a_matrix.mtx.gz"
    ),
    "tar": lambda folder, data: shutil.make_archive(folder / "x", "gztar", write_10x(folder / "in", data)),
    "zip": lambda folder, data: shutil.make_archive(folder / "x", "zip", write_10x(folder / "in", data, gzipped=True)),
    "10x h5": lambda folder, data: write_10x_h5(folder / "x.H5", data),
    "loom": lambda folder, data: write_loom(folder / "x.loom", data),
    "h5ad": lambda folder, data: as_anndata(folder / "x.h5ad", data, sparse.csr_matrix),
    "h5ad by columns, gzipped": lambda folder, data: gzipped(as_anndata(folder / "x.h5ad", data, sparse.csc_matrix)),
    "dense h5ad": lambda folder, data: as_anndata(folder / "x.h5ad", data, np.asarray),
    "zarr": lambda folder, data: as_anndata(folder / "x.zarr", data, sparse.csr_matrix),
    "dense zarr": lambda folder, data: as_anndata(folder / "x.zarr", data, np.asarray),
    "rds": lambda folder, data: write_rds(folder / "x.rds", r_sparse(data)),
}


@given(seeds, st.integers(64, 150), st.integers(64, 150), st.sampled_from(list(WRITERS)))
@pytest.mark.filterwarnings("ignore")
def test_every_format_gives_back_what_was_written(tmp_path_factory, seed, cells, genes, form):
    data = planted([cells], genes, seed)
    assert_same(read(WRITERS[form](tmp_path_factory.mktemp("data"), data)), data)


@pytest.mark.parametrize("form", ["10x matrix file", "tar", "zip", "10x h5", "loom", "h5ad", "rds"])
@pytest.mark.parametrize("share", [0.02, 0.5, 0.97])
def test_a_file_that_was_cut_short_is_refused(tmp_path, three_types, form, share):
    with open(path := WRITERS[form](tmp_path, three_types), "r+b") as file:  # noqa: PTH123
        file.truncate(int(share * file.seek(0, 2)))
    with pytest.raises(Refusal, match="damaged or incomplete"):
        read(path)


@pytest.mark.parametrize(
    ("matrix", "cells", "genes", "header"),
    [
        ("quants_mat.mtx", "quants_mat_rows.txt", "quants_mat_cols.txt", False),
        ("cells_x_genes.mtx", "cells_x_genes.barcodes.txt", "cells_x_genes.genes.txt", False),
        ("count_matrix.mtx", "cell_metadata.csv", "all_genes.csv", True),
    ],
)
def test_other_pipelines_put_cells_in_rows(tmp_path, matrix, cells, genes, header):
    data = planted([40], 40 if "_x_" in matrix else 50)
    io.mmwrite(tmp_path / matrix, data.X)
    data.obs_names.to_frame(name="bc_wells").to_csv(tmp_path / cells, index=False, header=header)
    data.var_names.to_frame(name="gene_name").to_csv(tmp_path / genes, index=False, header=header)
    assert_same(read(tmp_path), data)


def test_files_that_a_browser_unpacked_and_names_that_look_like_headings(tmp_path):
    data = planted([40], 39)
    data.obs_names, data.var_names = [f"cell_{i}" for i in range(40)], [f"gene_{i}" for i in range(39)]
    for file in list(write_10x(tmp_path, data).iterdir()):
        file.rename(f"{file}.gz")
    assert_same(read(tmp_path), data)


def test_other_features_are_set_aside_unless_they_are_asked_for(tmp_path, three_types):
    data = three_types.copy()
    data.var["type"] = ["Antibody Capture"] * 20 + ["Gene Expression"] * 270 + ["Peaks"] * 10
    path = write_10x_h5(tmp_path / "x.h5", data)
    assert_same(read(path), data[:, 20:290])
    assert_same(read(path, features="Antibody Capture"), data[:, :20])
    assert_same(read(path, features="all"), data)
    data.var["feature_type"] = ["protein_coding", "lncRNA"] * 150  # as data portals use that column
    data.write_h5ad(tmp_path / "x.h5ad")
    assert_same(read(tmp_path / "x.h5ad"), data)


def test_counts_are_preferred_wherever_they_are_and_each_choice_can_be_overruled(tmp_path, three_types):
    data = three_types.copy()
    data.layers.update(spliced=data.X * 2, mask=data.X.sign(), umi=data.X)
    data.X, data.var["symbol"] = data.X.log1p(), data.var_names.str.lower()
    data.write_h5ad(path := tmp_path / "x.h5ad")
    assert np.array_equal(values_of(found := read(path)), three_types.X.toarray())
    assert (found.values, found.genes[0]) == ("counts", "g0")
    assert_same(found := read(path, matrix="X", gene_names="index"), data)
    assert (found.values, read(path, matrix="X", values="normalized").values) == ("lognorm", "normalized")
    totals = three_types.X.toarray().sum(axis=1)
    assert len(read(path, min_counts=500).cells) == (totals >= 500).sum() < 300
    with pytest.raises(Refusal, match="no matrix 'Y'. It has: X, "):
        read(path, matrix="Y")


@given(seeds, st.sampled_from([0.3, 3, 300]))
def test_the_kind_of_values_is_judged_from_the_numbers(seed, depth):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(depth * rng.lognormal(0, 1.3, 900) * rng.uniform(0.5, 2, (60, 1))).astype(float)
    shares, lengths = counts / counts.sum(axis=1, keepdims=True), rng.uniform(0.5, 4, 900)
    by_size_factor = counts / rng.uniform(0.5, 2, (60, 1))
    forms = {
        "counts": [counts, counts + (counts > 0) * (rng.random(counts.shape) < 0.2) * rng.random(counts.shape)],
        "per_million": [1e6 * shares, (1e6 * shares).round(), 1e6 * shares[:, counts.sum(axis=0).argsort()[200:]]],
        "normalized": [1e4 * shares, 1e6 * shares / lengths],
        "log2_per_million": [np.log2(1 + 1e6 * shares)],
        "lognorm": [
            np.log1p(1e4 * shares),
            np.log2(1 + by_size_factor).round(2),
            np.log1p(counts),
            np.log10(1 + counts),
        ],
        "scaled": [counts - counts.mean(axis=0)],
        MIXED: [np.vstack([counts, np.log1p(1e4 * shares)])],
    }
    forms["normalized"] += [by_size_factor] * (depth < 300)
    for kind, examples in forms.items():
        assert [judge(example.astype(np.float32)) for example in examples] == [kind] * len(examples)


@given(st.lists(st.sampled_from(["A", "A-1", "A-2", "B", ""]), min_size=1))
def test_repeated_gene_names_become_distinct_and_the_first_keeps_its_own(names):
    renamed = distinct(np.array(names, object)).tolist()
    assert len(set(renamed)) == len(names)
    assert all(renamed[names.index(name)] == name for name in names)


def test_seurat_layers_that_are_split_by_sample_are_joined_in_the_order_of_the_cells(tmp_path, three_types):
    data = three_types.copy()
    cells, genes = np.arange(300)[:, None] % 2 == [0, 1], np.arange(300)[:, None] >= [0, 10]
    layers = {name: r_sparse(data[cells[:, i], genes[:, i]].copy()) for i, name in enumerate(["counts.a", "counts.b"])}
    assay = r(
        layers=r(layers), cells=r(cells, dimnames=r_names(data.obs_names, layers)),
        features=r(genes, dimnames=r_names(data.var_names, layers)), **{"meta.data": r({})},
    )  # fmt: skip
    about = r({"orig.ident": r(np.arange(300) % 2 + 1, levels=r(["a", "é"]))}, **{"row.names": r(list(data.obs_names))})
    found = read(write_rds(tmp_path / "x.rds", r(assays=r({"RNA": assay}), reductions=r({}), **{"meta.data": about})))
    data.X = data.X.toarray() * (cells @ genes.T)
    assert_same(found, data)
    assert (found.sample, found.categories["orig.ident"].names) == ("orig.ident", ("a", "é"))


def test_r_objects_of_other_kinds_are_refused_with_the_way_out(tmp_path):
    with pytest.raises(Refusal, match="holds an R lm.*write10xCounts"):
        read(write_rds(tmp_path / "x.rds", r({"a": r(["b"])}, **{"class": r(["lm"])})))
    (tmp_path / "x.RData").write_text("anything")
    with pytest.raises(Refusal, match="saveRDS"):
        read(tmp_path / "x.RData")


def test_sizes_beyond_the_limits_and_entries_beyond_the_matrix_are_refused(tmp_path, three_types):
    with h5py.File(path := write_loom(tmp_path / "x.loom", three_types), "r+") as file:
        del file["matrix"]
        file.create_dataset("matrix", (30_000, 10**9), "f4", chunks=(64, 64))
    with pytest.raises(Refusal, match="declares 1,000,000,000 cells, and the limit is"):
        read(path)
    with h5py.File(path := write_10x_h5(tmp_path / "x.h5", three_types), "r+") as file:
        file["matrix/indices"][5] = 10**6
    with pytest.raises(Refusal, match="entries outside"):
        read(path)
    lines = (path := write_10x(tmp_path / "x", three_types) / "matrix.mtx").read_text().splitlines()
    path.write_text("\n".join([*lines[:2], "300 300 40000000000", *lines[3:]]))
    with pytest.raises(Refusal, match="GB of memory"):
        read(path)
