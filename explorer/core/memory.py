"""Room for arrays that grow with the number of non-zero values."""

import ctypes
import gc
import os
import platform
import tempfile
from pathlib import Path

import numpy as np
import platformdirs
import psutil
from numpy.typing import DTypeLike

TOTAL = psutil.virtual_memory().total


def cache_folder() -> Path:
    home = os.environ.get("CLUSTER_MICROSCOPE_HOME")
    return Path(home, "cache") if home else platformdirs.user_cache_path("cluster-microscope")


def work_folder() -> Path:
    """Where work is saved. It is never within the cache."""
    home = os.environ.get("CLUSTER_MICROSCOPE_HOME")
    return Path(home or platformdirs.user_data_path("cluster-microscope"), "projects")


def scratch_space() -> Path:
    """Where large temporary files go. The system's temporary folder is often memory itself."""
    cache_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
    return cache_folder()


def large_empty(length: int, dtype: DTypeLike) -> np.ndarray:
    """An array in memory or, if it would crowd memory, mapped from a file that goes when it does."""
    if length * np.dtype(dtype).itemsize <= TOTAL // 6:
        return np.empty(length, dtype)
    with tempfile.TemporaryFile(dir=scratch_space()) as file:
        return np.asarray(np.memmap(file, dtype, "w+", shape=length))


def shortened(array: np.ndarray, length: int) -> np.ndarray:
    """The start of a `large_empty` of which there are no views. A slice would keep the rest too."""
    if array.flags.owndata:
        array.resize(length, refcheck=False)
    return array[:length]


def give_back() -> None:
    """Free what is no longer used. glibc keeps freed memory for itself until it is asked."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
