"""Writes data as other programs do, and reads it back through the product."""

import gzip
import struct
from pathlib import Path

import h5py
import numpy as np
from scipy import io, sparse

from explorer.io.annotations import join
from explorer.io.choices import Choices
from explorer.io.read import read_files


def read(*paths, annotations=(), **choices):
    data = read_files(list(map(Path, paths)), Choices(**choices))
    return join(data, list(annotations)) if annotations else data


def values_of(data):
    return data.matrix.rows(np.arange(data.matrix.cells)).toarray()


def assert_same(data, expected):
    assert np.allclose(values_of(data), sparse.csr_matrix(expected.X).toarray(), rtol=1e-6, atol=0)
    assert (data.cells.tolist(), data.genes.tolist()) == (expected.obs_names.tolist(), expected.var_names.tolist())


def write_10x(folder, data, prefix="", gzipped=False):
    folder.mkdir(parents=True, exist_ok=True)
    io.mmwrite(folder / f"{prefix}matrix.mtx", data.X.T.astype(int))
    (folder / f"{prefix}barcodes.tsv").write_text("".join(f"{name}\n" for name in data.obs_names))
    (folder / f"{prefix}features.tsv").write_text(
        "".join(f"ID{name}\t{name}\tGene Expression\n" for name in data.var_names)
    )
    for file in list(folder.glob(f"{prefix}*.[tm]??")) if gzipped else ():
        file.with_name(f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes(), 1))
        file.unlink()
    return folder


def write_10x_h5(path, data, **storage):
    with h5py.File(path, "w") as file:
        group, names = file.create_group("matrix"), np.array(data.var_names, "S")
        for name, kind in (("data", np.int32), ("indices", np.int64), ("indptr", np.int64)):
            group.create_dataset(name, data=getattr(data.X, name), dtype=kind, **storage)
        group["shape"], group["barcodes"] = np.int32(data.shape[::-1]), np.array(data.obs_names, "S")
        group["features/id"], group["features/name"], group["features/genome"] = (
            names,
            names,
            np.full(len(names), b"any"),
        )
        group["features/feature_type"] = np.array(data.var.get("type", ["Gene Expression"] * data.n_vars), "S")
    return path


def write_loom(path, data, **storage):
    with h5py.File(path, "w") as file:
        matrix = file.create_dataset("matrix", data.shape[::-1], np.float32, chunks=(64, 64), **storage)
        for start in range(0, data.n_obs, 1024):
            matrix[:, start : start + 1024] = data.X[start : start + 1024].toarray().T
        file["row_attrs/Gene"], file["col_attrs/CellID"] = np.array(data.var_names, "S"), np.array(data.obs_names, "S")
        file.attrs["LOOM_SPEC_VERSION"] = "2.0.1"
        for name in ("layers", "row_graphs", "col_graphs"):
            file.create_group(name)
    return path


def r(value=None, **attributes):
    """R's serialisation of an array, a list of strings, a dict as a named list or, with no value, an S4 object."""

    def integers(*numbers):
        return struct.pack(f">{len(numbers)}i", *numbers)

    def string(text):
        return integers(0x8009, len(text.encode())) + text.encode()

    if value is None:
        kind, body = 25, b""
    elif isinstance(value, dict):
        kind, body, attributes = (
            19,
            integers(len(value)) + b"".join(value.values()),
            {"names": r(list(value)), **attributes},
        )
    elif isinstance(value, list):
        kind, body = 16, integers(len(value)) + b"".join(map(string, value))
    else:
        kind, code = {"b": (10, ">i4"), "i": (13, ">i4"), "f": (14, ">f8")}[value.dtype.kind]
        body = integers(value.size) + value.astype(code).tobytes("F")
        attributes = ({"dim": r(np.array(value.shape))} if value.ndim > 1 else {}) | attributes
    pairs = b"".join(integers(0x402, 1) + string(name) + item for name, item in attributes.items())
    return integers(kind | 0x200 * bool(pairs)) + body + (pairs and pairs + integers(254))


def r_names(rows, columns):
    return r({"rows": r(list(rows)), "columns": r(list(columns))})


def r_sparse(data):
    parts = {"i": data.X.indices, "p": data.X.indptr, "x": data.X.data, "Dim": np.array(data.shape[::-1])}
    return r(**{name: r(part) for name, part in parts.items()}, Dimnames=r_names(data.var_names, data.obs_names))


def write_rds(path, saved):
    path.write_bytes(gzip.compress(b"X\n" + struct.pack(">3i", 2, 0x40200, 0x20300) + saved, 1))
    return path
