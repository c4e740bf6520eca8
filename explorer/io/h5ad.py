"""AnnData, in memory or in a file. Only the matrix that is chosen is read."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import anndata
import h5py

from explorer.core.errors import Refusal
from explorer.io.source import Layer, Source


def from_anndata(data: anndata.AnnData, name: str) -> Source:
    layers = {"X": Layer(data.X, data.var)} if data.X is not None else {}
    layers |= {f"layers/{key}": Layer(values, data.var) for key, values in data.layers.items() if key}
    if data.raw is not None:
        layers["raw/X"] = Layer(data.raw.X, data.raw.var)
    return Source(name, data.obs, layers)


@contextmanager
def open_h5ad(path: Path) -> Iterator[Source]:
    with (
        h5py.File(path) as file,
        warnings.catch_warnings(action="ignore"),
    ):  # of old layouts and repeated names
        if "obs" not in file or "var" not in file:
            raise Refusal(f"{path.name} is an HDF5 file, but not AnnData: it has no table of cells or of genes.")
        if file.attrs.get("encoding-type") != "anndata":  # from before 2022; anndata converts it whole
            yield from_anndata(anndata.read_h5ad(path), path.stem)
            return
        var = anndata.io.read_elem(file["var"])
        names = ["X", *(f"layers/{key}" for key in file.get("layers", ()))]
        layers = {name: Layer(_on_disk(file[name]), var) for name in names if _is_matrix(file.get(name))}
        if isinstance(file.get("raw"), h5py.Group) and _is_matrix(file.get("raw/X")):
            layers["raw/X"] = Layer(_on_disk(file["raw/X"]), anndata.io.read_elem(file["raw/var"]))
        yield Source(path.stem, anndata.io.read_elem(file["obs"]), layers)


def _is_matrix(element: Any) -> bool:
    return element is not None and element.attrs.get("encoding-type") != "null"


def _on_disk(element: Any) -> Any:
    return anndata.io.sparse_dataset(element) if isinstance(element, h5py.Group) else element
