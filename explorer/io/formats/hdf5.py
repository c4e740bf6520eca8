"""HDF5 files, told apart by what they hold: AnnData, loom, or Cell Ranger's matrices, old and new."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from explorer.core.errors import Refusal
from explorer.io.formats.stored_rows import StoredRows
from explorer.io.limits import check_shape
from explorer.io.source import MOST_DIMENSIONS, Contents, Layer, Source, is_velocity

_LOOM_CELLS = ("cellid", "obs_names", "cell_id", "cell", "barcode", "cell_names", "cellname")
_LOOM_GENES = ("accession", "var_names", "gene", "gene_names")


@contextmanager
def open_hdf5(path: Path) -> Iterator[Source]:
    if not h5py.is_hdf5(path):
        raise Refusal("It is not an HDF5 file, whatever its name says. Check the download, or correct its suffix.")
    with h5py.File(path) as file:
        if "obs" in file and "var" in file:
            from explorer.io.formats import annotated  # anndata is slow to import

            yield annotated.from_store(file, partial(annotated.anndata.read_h5ad, path))
        elif "row_attrs" in file and "matrix" in file:
            yield _loom(file)
        elif groups := [g for g in file.values() if isinstance(g, h5py.Group) and {"barcodes", "indptr"} <= set(g)]:
            groups.sort(key=lambda group: -group["data"].size)  # Cell Ranger 2 has one for each genome
            yield Source({g.name[1:]: Layer(partial(_cell_ranger, g), g is not groups[0]) for g in groups})
        else:
            raise Refusal(
                "It is an HDF5 file, but holds no matrix of AnnData, loom or Cell Ranger. "
                "Of Cell Ranger's files, open filtered_feature_bc_matrix.h5."
            )


def _cell_ranger(group: h5py.Group) -> Contents:
    genes, cells = map(int, group["shape"][:])
    check_shape(max(cells, len(group["barcodes"])), genes, group["data"].size)
    if "features" in group:
        table = _table(group["features"], genes, ("id",)).rename(columns={"name": "symbol"})
    else:
        table = pd.DataFrame({"symbol": _read(group["gene_names"])}, index=_read(group["genes"]))
    return Contents(StoredRows(group, (cells, genes)), pd.DataFrame(index=_read(group["barcodes"])), table)


def _loom(file: h5py.File) -> Source:
    genes, cells = file["matrix"].shape
    check_shape(cells, genes)
    tables = _table(file["col_attrs"], cells, _LOOM_CELLS), _table(file["row_attrs"], genes, _LOOM_GENES)
    layers = {"matrix": Layer.of(_Transposed(file["matrix"]), *tables)}
    for key, values in file.get("layers", {}).items():
        layers[f"layers/{key}"] = Layer.of(_Transposed(values), *tables, secondary=is_velocity(key))
    spaces = {key: item for key, item in file["col_attrs"].items() if item.ndim == 2}
    return Source(layers, {key: item[:] for key, item in spaces.items() if item.shape[1] <= MOST_DIMENSIONS})


class _Transposed:
    def __init__(self, values: h5py.Dataset) -> None:
        self._values, self.shape, self.chunks = values, values.shape[::-1], values.chunks and values.chunks[::-1]

    def __getitem__(self, span: slice) -> np.ndarray:
        return self._values[:, span].T


def _table(group: h5py.Group, length: int, names: tuple[str, ...]) -> pd.DataFrame:
    """A group's columns, with the first of `names` that it has as the index."""
    columns = {key: _read(item) for key, item in group.items() if getattr(item, "shape", ()) == (length,)}
    index = next((key for name in names for key in columns if key.lower() == name), None)
    table = pd.DataFrame(columns, index=np.arange(1, length + 1))
    return table.set_index(index) if index else table


def _read(column: h5py.Dataset) -> Any:
    return column.asstr("utf-8")[:] if h5py.check_string_dtype(column.dtype) else column[:]
