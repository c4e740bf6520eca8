"""Simulated counts as an .h5ad file, written piece by piece, so that they need not fit in memory."""

from pathlib import Path
from uuid import uuid4

import numpy as np

from explorer.core.simulate import Simulation

_CHUNK = 2**18


def write_simulated(path: Path, drawn: Simulation) -> None:
    """Whole or not at all."""
    import h5py

    draft = path.with_name(f".{uuid4().hex}.part")
    try:
        drawn.annotated(None).write_h5ad(draft)
        with h5py.File(draft, "a") as file:
            group, lengths = file.create_group("X"), [np.zeros(1, np.int64)]
            shape = len(drawn.draws), drawn.genes
            group.attrs.update({"encoding-type": "csr_matrix", "encoding-version": "0.1.0", "shape": shape})
            for name, kind in (("data", np.float32), ("indices", np.int32)):
                group.create_dataset(name, (0,), kind, maxshape=(None,), chunks=(_CHUNK,))
            for piece in drawn.pieces():
                for name in ("data", "indices"):
                    group[name].resize((used := len(group[name])) + piece.nnz, 0)
                    group[name][used:] = getattr(piece, name)
                lengths.append(np.diff(piece.indptr))
            group["indptr"] = np.concatenate(lengths).cumsum()
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
