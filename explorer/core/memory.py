"""The memory and the folders that this program may use."""

import ctypes
import gc
import os
import platform
from contextlib import suppress
from pathlib import Path

import platformdirs
import psutil


def _total() -> int:
    """The computer's, or less where a container or a batch system allows less."""
    limits, root = [psutil.virtual_memory().total], Path("/sys/fs/cgroup")
    with suppress(OSError, IndexError):
        group = Path(Path("/proc/self/cgroup").read_text().split("0::/")[1].strip())
        files = [root / own / "memory.max" for own in (group, *group.parents)]
        limits += [int(text) for file in files if file.exists() and (text := file.read_text().strip()).isdecimal()]
    return min(limits)


TOTAL = _total()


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


def give_back() -> None:
    """Free what is no longer used. glibc keeps freed memory for itself until it is asked."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
