import io
import shutil
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest

from explorer.core import memory
from explorer.core.errors import Refusal
from explorer.io import limits
from tests.support.data import as_table, planted
from tests.support.files import assert_same, read, values_of, write_10x, write_10x_h5

A, B = planted([20], 100, 1), planted([30], 100, 2)  # their cells have the same names


def labels(data, name):
    return np.take(data.categories[name].names, data.categories[name].codes).tolist()


def assert_both(data, names):
    assert np.array_equal(values_of(data), np.vstack([A.X.toarray(), B.X.toarray()]))
    assert data.cells.tolist() == [*A.obs_names, *B.obs_names]
    assert labels(data, data.sample) == [names[0]] * 20 + [names[1]] * 30


@pytest.fixture
def study(tmp_path):
    """As Cell Ranger leaves it: each sample filtered and raw, as a folder and as HDF5, among other tables."""
    for name, data in (("s2", A), ("s10", B)):
        outs = tmp_path / "study" / name / "outs"
        write_10x(outs / "filtered_feature_bc_matrix", data, gzipped=True)
        write_10x(outs / "raw_feature_bc_matrix", planted([99], 100))
        write_10x_h5(outs / "filtered_feature_bc_matrix.h5", data)
        for other in ("molecule_info.h5", "metrics_summary.csv", "analysis/clusters.csv", "probe_set.csv"):
            (outs / other).parent.mkdir(exist_ok=True)
            (outs / other).write_text("a,b")
    return tmp_path / "study"


def test_a_parent_folder_its_archive_and_a_list_of_inputs_give_the_same_samples(study):
    assert_both(read(study), ["s2", "s10"])
    assert_both(read(shutil.make_archive(study.parent / "all", "zip", study)), ["s2", "s10"])
    assert_both(read(study / "s2", study / "s10/outs/filtered_feature_bc_matrix"), ["s2", "s10"])
    assert_same(read(*(study / "s2/outs/filtered_feature_bc_matrix").iterdir()), A)
    assert not list(memory.scratch_space().glob("tmp*/s2"))


def test_geo_puts_all_samples_in_one_tar(tmp_path):
    for prefix, data in (("GSM1_lung_", A), ("GSM2_gut_", B)):
        write_10x(tmp_path / "in", data, prefix, gzipped=True)
    assert_both(read(shutil.make_archive(tmp_path / "GSE1_RAW", "tar", tmp_path / "in")), ["GSM1_lung", "GSM2_gut"])


def test_files_of_one_name_are_told_apart_by_their_folders(tmp_path):
    for name, data in (("a", A), ("b", B[:, ::-1])):
        (tmp_path / name).mkdir()
        as_table(data).to_csv(tmp_path / name / "counts.csv")
    assert_both(read(tmp_path), ["a", "b"])


def test_genes_that_one_input_lacks_are_kept_but_do_not_shape_the_clusters(tmp_path):
    paths = write_10x(tmp_path / "a", A[:, :90].copy()), write_10x(tmp_path / "b", B[:, 5:].copy())
    data = read(*paths)
    assert data.genes.tolist() == A.var_names.tolist() and np.flatnonzero(data.comparable).tolist() == list(
        range(5, 90)
    )
    assert values_of(data).sum() == A.X[:, :90].sum() + B.X[:, 5:].sum()
    assert np.array_equal(values_of(read(*paths, shared_genes=True)), values_of(data)[:, 5:90])


@pytest.mark.parametrize("cause", ["no genes in common", "holds counts and b holds log-normalised"])
def test_inputs_that_do_not_belong_together_are_refused(tmp_path, cause):
    other = B.copy()
    if "genes" in cause:
        other.var_names = other.var_names.str.lower()
    else:
        other.X = other.X.log1p()
    other.write_h5ad(tmp_path / "b.h5ad")
    with pytest.raises(Refusal, match=cause):
        read(write_10x(tmp_path / "a", A), tmp_path / "b.h5ad")


@pytest.mark.parametrize("name", ["../out.csv", "/out.csv", "a/../../out.csv", "..\\out.csv", "C:/out.csv"])
@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_an_archive_cannot_write_outside_its_folder(tmp_path, name, kind):
    if kind == "zip":
        with zipfile.ZipFile(tmp_path / "x.zip", "w") as archive:
            archive.writestr(name, "x")
    else:
        with tarfile.open(tmp_path / "x.tar", "w") as archive:
            archive.addfile(tarfile.TarInfo(name), io.BytesIO())
    with pytest.raises(Refusal, match="outside its folder"):
        read(tmp_path / f"x.{kind}")


def test_links_in_an_archive_are_not_followed(tmp_path):
    (target := tmp_path / "target").mkdir()
    link = tarfile.TarInfo("link")
    link.type, link.linkname = tarfile.SYMTYPE, str(target)
    with tarfile.open(tmp_path / "x.tar", "w") as archive:
        archive.addfile(link)
        archive.add(write_10x(tmp_path / "in", A), "link")
    assert_same(read(tmp_path / "x.tar"), A)
    assert not list(target.iterdir())


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_that_unpacks_beyond_the_limit_is_refused(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(limits, "MAX_UNPACKED", 5000)
    with pytest.raises(Refusal, match="unpacks to more than the limit"):
        read(shutil.make_archive(tmp_path / "x", kind, write_10x(tmp_path / "in", A)))


@pytest.mark.parametrize("form", ["plain", "R", "semicolons", "xlsx", "no header"])
def test_a_table_joins_by_name_in_any_order_and_says_how_many_matched(tmp_path, form):
    table = pd.DataFrame({"kind": ["T cell", "B"] * 10, "score": np.arange(20) / 4}, index=A.obs_names)
    given, path = table[:1:-1].rename({"cell-2": "stranger"}), tmp_path / ("t.xlsx" if form == "xlsx" else "t.txt")
    if form == "R":
        given.set_axis(given.index.str.replace("-", ".")).to_csv(path, sep=" ", index_label=False)
    elif form == "semicolons":
        path.write_text(
            "Labels of May;;\n\n" + given.reset_index().iloc[:, ::-1].to_csv(sep=";", decimal=",", index=False)
        )
    elif form == "no header":
        given.to_csv(path, header=False)
    else:
        (given.to_excel if form == "xlsx" else given.to_csv)(path)
    data = read(write_10x(tmp_path / "a", A), annotations=[path])
    kind, score = ("column 2", "column 3") if form == "no header" else ("kind", "score")
    assert labels(data, kind) == ["(missing)"] * 3 + table["kind"][3:].tolist()
    assert np.array_equal(data.numbers[score][3:], table["score"][3:])
    assert "17 of 20 cells matched, and 1 of its rows matched none" in data.notes[-1]


def test_a_spreadsheets_quirks_do_not_change_the_annotations(tmp_path):
    text = 'cell,kind,n,\ncell-0,"T\ncell",1.5,\ncell-1,T\u00a0cell ,#DIV/0!,\n,,,\ncell-2,T cell,3,\n'
    (tmp_path / "t.csv").write_text(text, "utf-8")
    data = read(write_10x(tmp_path / "a", A), annotations=[tmp_path / "t.csv"])
    assert labels(data, "kind")[:3] == ["T cell"] * 3 and list(data.numbers) == ["n"]
    assert np.array_equal(data.numbers["n"][:3], [1.5, np.nan, 3], equal_nan=True)


def test_repeated_names_are_placed_by_their_sample_or_refused(study):
    table = pd.DataFrame(
        {"cell": [*A.obs_names, *B.obs_names], "from": ["s2"] * 20 + ["s10"] * 30, "n": np.arange(50.0)}
    )
    path = study.parent / "t.csv"
    for given in (table, table.assign(cell=table["from"] + "_" + table["cell"]).drop(columns="from")):
        given[::-1].to_csv(path, index=False)
        assert read(study, annotations=[path]).numbers["n"].tolist() == list(range(50))
    for given in (table[["cell", "n"]], table[["cell", "n"]][20:]):
        given.to_csv(path, index=False)
        with pytest.raises(Refusal, match="more than once"):
            read(study, annotations=[path])
    path.write_text("id,condition\ns10,treated\ns2,control\n")
    assert labels(read(study, annotations=[path]), "condition") == ["control"] * 20 + ["treated"] * 30
    path.write_text("id,condition\nx,treated\n")
    with pytest.raises(Refusal, match="None of its columns"):
        read(study, annotations=[path])
