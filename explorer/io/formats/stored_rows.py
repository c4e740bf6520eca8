"""A sparse matrix that stays on disk, and is read by several threads as it is sliced."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy import sparse


class StoredRows:
    """Compressed rows in a group of an HDF5 file or a zarr store."""

    def __init__(self, group: Any, shape: tuple[int, ...]) -> None:
        self._data, self._indices = _unlocked(group["data"]), _unlocked(group["indices"])
        self.shape, self.nnz = shape, group["data"].size
        if group["indptr"].shape != (shape[0] + 1,):
            raise ValueError("its matrix does not have the size that it declares")
        self._indptr = group["indptr"][:].astype(np.int64)
        if np.any(np.diff(self._indptr, prepend=0, append=self.nnz) < 0):
            raise ValueError("its matrix has rows outside its own values")

    def __getitem__(self, span: slice) -> sparse.csr_matrix:
        indptr = self._indptr[span.start : span.stop + 1]
        stored = slice(int(indptr[0]), int(indptr[-1]))
        parts = self._data[stored], self._indices[stored], indptr - indptr[0]
        return sparse.csr_matrix(parts, (len(indptr) - 1, self.shape[1]))


def _unlocked(values: Any) -> Any:
    """h5py lets one thread read at a time. Chunks that are stored as they are need no library to read them."""
    if not (isinstance(values, h5py.Dataset) and values.chunks) or values.id.get_create_plist().get_nfilters():
        return values
    chunks: list[Any] = []
    values.id.chunk_iter(chunks.append)
    whole = [chunk.chunk_offset[0] for chunk in chunks] == list(range(0, len(values), values.chunks[0]))
    return (
        _PlainChunks(values, [chunk.byte_offset for chunk in chunks])
        if whole and not values.file.userblock_size
        else values
    )


class _PlainChunks:
    def __init__(self, values: h5py.Dataset, offsets: list[int]) -> None:
        self._path, self._dtype, self._length, self._offsets = (
            Path(values.file.filename),
            values.dtype,
            values.chunks[0],
            offsets,
        )

    def __getitem__(self, span: slice) -> np.ndarray:
        values, done = np.empty(span.stop - span.start, self._dtype), 0
        with self._path.open("rb", buffering=0) as file:
            while done < len(values):
                chunk, within = divmod(span.start + done, self._length)
                file.seek(self._offsets[chunk] + within * values.itemsize)
                part = values[done : done + self._length - within]
                if file.readinto(part.view(np.uint8).data) < part.nbytes:
                    raise EOFError("it ends early")
                done += len(part)
        return values
