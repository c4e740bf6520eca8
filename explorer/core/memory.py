"""The memory and the folders that this program may use."""

import ctypes
import gc
import os
import platform
import sys
import weakref
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import platformdirs
import psutil


def _total() -> int:
    """The computer's, or less where a container, a batch system or the user allows less."""
    allowed = float(os.environ.get("CLUSTER_MICROSCOPE_MEMORY") or "inf") * 1e9
    return int(min(psutil.virtual_memory().total, allowed, *group_limits(Path("/"))))


def group_limits(root: Path) -> Iterator[int]:
    """Of this process's control groups, of either version, and of all above them."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, kind, path = line.split(":", 2)
            if name := {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(kind):
                group = Path(path.lstrip("/"))
                files = [root / "sys/fs/cgroup" / kind / own / name for own in (group, *group.parents)]
                yield from (
                    int(text) for own in files if own.exists() and (text := own.read_text().strip()).isdecimal()
                )


TOTAL = _total()
_MOST_RESERVED = 10**9
_holders = weakref.WeakSet["Holder"]()


class Holder(Protocol):
    def shed(self) -> bool:
        """Let go of some of what can be made again, and say whether there was any."""


class Shortage(MemoryError):
    """Raised in time, since the system would end the whole program without a word. It has the bytes needed and free."""


def ask_when_tight(holder: Holder) -> None:
    _holders.add(holder)


def make_room(size: int = 0) -> None:
    """For so many more bytes, or for work that grows bit by bit: a reserve stays free for its next steps."""
    while True:
        used, free = _used_and_free()
        reserve = min(used // 6, _MOST_RESERVED)
        if free - size >= 2 * reserve or size > used + free or not any(own.shed() for own in list(_holders)):
            break
        give_back()
    if free - size < reserve:
        raise Shortage(used + size + reserve, used + free)


def _used_and_free() -> tuple[int, int]:
    """The pages of files count as free, since the system can drop them."""
    own = psutil.Process().memory_info()
    used = own.rss - getattr(own, "shared", 0)
    free = TOTAL - used
    if sys.platform == "linux" and (left := psutil.virtual_memory().available) < free:  # the others add swap at need
        free = min(free, left + psutil.swap_memory().free)
    return used, free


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
