"""Arrays too large for memory. They lie in files, and the system reads their pages as they are needed."""

import mmap
import os
import shutil
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import psutil
from numpy.typing import DTypeLike

from explorer.core import memory
from explorer.core.errors import Refusal

_LARGEST_IN_MEMORY = 1.5e9  # bytes
_SCRATCH = ".scratch"
_HELD_SECONDS = 0.4


class Mapping(mmap.mmap):
    scratch: Path | None = None  # its file, while that is temporary


_large = weakref.WeakValueDictionary[int, Mapping]()
_last_let_go = 0.0


def is_large(size: int) -> bool:
    return size > min(memory.TOTAL // 8, _LARGEST_IN_MEMORY)


def large_empty(length: int, dtype: DTypeLike) -> np.ndarray:
    """An array in memory or, if it would crowd memory, mapped from a file that goes when it does."""
    if not is_large(size := length * np.dtype(dtype).itemsize):
        return np.empty(length, dtype)
    folder = memory.scratch_space()
    for left in folder.glob(f"{_SCRATCH}.*.*"):  # by a process that was killed
        if not psutil.pid_exists(int(left.suffixes[0][1:])):
            _remove(left)
    check_disk(size)
    with (path := folder / f"{_SCRATCH}.{os.getpid()}.{uuid4().hex}").open("w+b") as file:
        file.truncate(size)
        mapping = _mapped(file.fileno(), mmap.ACCESS_WRITE)
        mapping.scratch = path
        weakref.finalize(mapping, _remove, path)
        if hasattr(os, "posix_fallocate"):  # a disk that filled up later would kill the process
            os.posix_fallocate(file.fileno(), 0, size)
    return np.ndarray(length, dtype, mapping)


def check_disk(size: int) -> None:
    if size > (free := shutil.disk_usage(memory.scratch_space()).free):
        raise Refusal(
            f"These data need {size / 1e9:,.1f} GB of disk for the cache, and {free / 1e9:,.1f} GB are free. Make "
            "room, "
            "or set CLUSTER_MICROSCOPE_HOME to a folder on a larger disk."
        )


def shortened(array: np.ndarray, length: int) -> np.ndarray:
    """The start of a `large_empty` of which there are no views. A slice would keep the rest too."""
    if array.flags.owndata:
        array.resize(length, refcheck=False)
    return array[:length]


def store(array: np.ndarray, path: Path) -> None:
    """As bare bytes. An array that lies in a temporary file is not written again: the file is moved."""
    mapping = mapping_of(array)
    if (
        mapping
        and mapping.scratch
        and array.flags.c_contiguous
        and array.ctypes.data == np.frombuffer(mapping, "B").ctypes.data
    ):
        with suppress(OSError):
            mapping.flush()
            mapping.scratch.rename(path)
            mapping.scratch = None
            return
    with path.open("wb") as file:
        array.tofile(file)
        file.flush()
        os.fsync(file.fileno())  # or a power cut could leave zeros under the final name


def load(path: Path, dtype: DTypeLike, shape: tuple[int, ...]) -> np.ndarray:
    with path.open("rb") as file:
        return np.ndarray(shape, dtype, _mapped(file.fileno(), mmap.ACCESS_READ))


def mapping_of(array: Any) -> Mapping | None:
    return mapping_of(array.base) if isinstance(array, np.ndarray) else array if isinstance(array, Mapping) else None


def let_go() -> None:
    """Now and then, hand the pages that were read back to the system's file cache.

    Nothing is lost. Held, they would count as our memory, and a pass over the data would seem to need all of it.
    """
    global _last_let_go
    if _large and hasattr(mmap, "MADV_DONTNEED") and time.monotonic() - _last_let_go > _HELD_SECONDS:
        _last_let_go = time.monotonic()
        for reference in _large.valuerefs():
            if mapping := reference():
                mapping.madvise(mmap.MADV_DONTNEED)


def _mapped(descriptor: int, access: int) -> Mapping:
    mapping = Mapping(descriptor, 0, access=access)
    if is_large(len(mapping)):
        _large[id(mapping)] = mapping
    return mapping


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
