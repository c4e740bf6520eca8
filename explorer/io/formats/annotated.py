"""AnnData: in memory, as .h5ad or as zarr."""

from functools import cache, partial
from pathlib import Path
from typing import Any

import anndata

from explorer.core.errors import Refusal
from explorer.io.formats.stored_rows import StoredRows
from explorer.io.limits import check_memory, check_shape
from explorer.io.source import MOST_DIMENSIONS, Contents, Layer, Source, is_velocity


def from_anndata(data: anndata.AnnData) -> Source:
    layers = {"X": Layer.of(data.X, data.obs, data.var)} if data.X is not None else {}
    for key, values in data.layers.items():
        if key:
            layers[f"layers/{key}"] = Layer.of(values, data.obs, data.var, is_velocity(key))
    if data.raw is not None:
        layers["raw/X"] = Layer.of(data.raw.X, data.obs, data.raw.var)
    return Source(layers, dict(data.obsm))


def from_zarr(path: Path) -> Source:
    import zarr

    root = zarr.open_group(path, mode="r")
    if "obs" not in root:
        raise Refusal("It is a zarr store, but not of AnnData: it has no table of cells.")
    return from_store(root, partial(anndata.read_zarr, path))


def from_store(root: Any, read_whole: Any) -> Source:
    """Of an HDF5 file or a zarr store, only what is needed is read."""
    names = ["X", *(f"layers/{key}" for key in root.get("layers", ())), "raw/X"]
    matrices = {name: root[name] for name in names if name in root and _shape(root[name])}
    for matrix in matrices.values():
        check_shape(*_shape(matrix))
    if root.attrs.get("encoding-type") != "anndata":  # from before 2022; anndata converts it whole
        check_memory(sum(getattr(matrix, "nbytes", 0) for matrix in matrices.values()))
        return from_anndata(read_whole())
    table = cache(lambda name: anndata.io.read_elem(root[name]))

    def contents(name: str) -> Contents:
        values = matrices[name]
        if values.attrs.get("encoding-type") == "csr_matrix":
            values = StoredRows(values, _shape(values))
        elif not hasattr(values, "shape"):
            values = anndata.io.sparse_dataset(values)
        return Contents(values, table("obs"), table("raw/var" if name == "raw/X" else "var"))

    layers = {name: Layer(partial(contents, name), is_velocity(name.removeprefix("layers/"))) for name in matrices}
    spaces = {key: root["obsm"][key] for key in root.get("obsm", ())}
    narrow = [key for key, space in spaces.items() if max(_shape(space)[1:], default=0) <= MOST_DIMENSIONS]
    return Source(layers, {key: anndata.io.read_elem(spaces[key]) for key in narrow})


def _shape(element: Any) -> tuple[int, ...]:
    """Empty for a placeholder."""
    declared = element.attrs.get("shape", element.attrs.get("h5sparse_shape", getattr(element, "shape", None)))
    return () if declared is None else tuple(map(int, declared))
