"""An .h5ad file whose matrices are written piece by piece, so that they need not fit in memory."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from scipy import sparse

from explorer.core.simulate import Simulation

_CHUNK = 2**16


def write_h5ad(path: Path, made: Any, matrices: dict[str, Iterable[sparse.csr_matrix]]) -> None:
    """An AnnData, and the rows of more matrices, such as X or layers/counts. Whole or not at all."""
    import anndata
    import h5py

    draft = path.with_name(f".{uuid4().hex}.part")
    try:
        with anndata.settings.override(allow_write_nullable_strings=True):
            made.write_h5ad(draft)
        with h5py.File(draft, "a") as file:
            for name, pieces in matrices.items():
                _write_rows(file.create_group(name), made.shape, pieces)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _write_rows(group: Any, shape: tuple[int, int], pieces: Iterable[sparse.csr_matrix]) -> None:
    group.attrs.update({"encoding-type": "csr_matrix", "encoding-version": "0.1.0", "shape": shape})
    kinds, lengths = {"data": np.float32, "indices": np.int32}, [np.zeros(1, np.int64)]
    columns = {
        name: group.create_dataset(name, (0,), kinds[name], maxshape=(None,), chunks=(_CHUNK,)) for name in kinds
    }
    for piece in pieces:
        for name, column in columns.items():
            column.resize((used := len(column)) + piece.nnz, 0)
            column[used:] = getattr(piece, name)
        lengths.append(np.diff(piece.indptr))
    ends = np.concatenate(lengths).cumsum()
    group["indptr"] = ends.astype(np.int32) if ends[-1] < 2**31 else ends


def write_simulated(path: Path, drawn: Simulation) -> None:
    write_h5ad(path, drawn.annotated(None), {"X": drawn.pieces()})
