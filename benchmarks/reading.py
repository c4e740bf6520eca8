"""Each format against scanpy's reader. Ours includes every check, and ends with the packed matrix."""

import shutil
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import anndata
import loompy
import numpy as np
import scanpy.io

from benchmarks.inputs import SIZES, WORK, simulated, timed
from benchmarks.kernels import versus
from explorer.core.parallel import spans
from tests.support.data import as_table
from tests.support.files import r_sparse, read, write_10x, write_10x_h5, write_loom, write_rds

_MOST_FOR_DENSE_PEER = 10_000  # cells; scanpy holds a table dense, twice, and 100,000 would need 15 GB
_SHEET = 1000  # cells; a sheet has 16,384 columns at most


def _write_table(path: Path, data: anndata.AnnData) -> None:
    by_gene, words = data.X.T.tocsr(), np.array([str(n) for n in range(int(data.X.max()) + 1)], object)
    with path.open("w") as file:
        file.write(",".join(["", *data.obs_names]) + "\n")
        for genes in spans(data.n_vars, 100):
            for name, row in zip(data.var_names[genes], by_gene[genes].toarray().astype(int), strict=True):
                file.write(f"{name},{','.join(words[row].tolist())}\n")


def _read_loom(path: Path) -> Any:
    """As scanpy did, before its reader was removed."""
    with loompy.connect(path, "r", validate=False) as file:
        return file.layers[""].sparse().T.tocsr()


_FORMATS: dict[str, tuple[Callable[[Path, anndata.AnnData], object], Callable[[Path], Any] | None]] = {
    "x.h5ad": (lambda path, data: data.write_h5ad(path), anndata.read_h5ad),
    "x.zarr": (lambda path, data: data.write_zarr(path), anndata.read_zarr),
    "x.h5": (
        lambda path, data: write_10x_h5(path, data, compression=1, shuffle=True, chunks=True),
        scanpy.io.read_10x_h5,
    ),
    "10x": (lambda path, data: write_10x(path, data, gzipped=True), scanpy.io.read_10x_mtx),
    "x.loom": (lambda path, data: write_loom(path, data, compression=1), _read_loom),
    "x.rds": (lambda path, data: write_rds(path, r_sparse(data)), None),
    "x.csv": (_write_table, scanpy.io.read_csv),
}


def _compare(path: Path, cells: int, peer: Callable[[Path], Any] | None) -> str:
    repeats = 3 if cells <= SIZES[0] or path.suffix in (".h5ad", ".zarr") else 1
    ours, found = timed(lambda: read(path), repeats)
    if len(found.cells) != cells:
        raise RuntimeError(f"{path} was misread")
    if peer is None or (path.suffix == ".csv" and cells > _MOST_FOR_DENSE_PEER):
        return f"{ours:.2f} s"
    theirs, _ = timed(lambda: peer(path), repeats if path.suffix in (".h5ad", ".zarr", ".h5") else 1)
    return versus(ours, theirs, "loompy" if path.suffix == ".loom" else "scanpy")


def reading(sizes: tuple[int, ...] = SIZES) -> Iterator[str]:
    folder = WORK / "formats"
    for cells in sizes:
        data = anndata.read_h5ad(simulated(cells))
        for name, (write, peer) in _FORMATS.items():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            with warnings.catch_warnings(action="ignore"):
                write(folder / name, data)
                line = _compare(folder / name, cells, peer)
            yield f"{cells:,} cells, {name}: {line}"
    as_table(data[:_SHEET, :_SHEET]).T.to_excel(sheet := folder / "x.xlsx")
    yield f"{_SHEET:,} cells and genes, x.xlsx: {_compare(sheet, _SHEET, lambda path: scanpy.io.read_excel(path, 0))}"
    shutil.rmtree(folder)
