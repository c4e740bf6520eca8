"""A byte-limited cache in memory over a size-limited one on disk."""

import dataclasses
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from cachetools import LRUCache

from explorer.core import memory
from explorer.core.mapped import mapping_of
from explorer.engine.disk import DiskCache
from explorer.engine.stage import Stage

DISK_LIMIT, MEMORY_LIMIT = 20 * 2**30, min(memory.TOTAL // 3, 4 * 10**9)


class Cache:
    def __init__(self, disk: DiskCache | None, memory_limit: int = MEMORY_LIMIT) -> None:
        self._disk = disk
        # A result larger than the limit is still kept, alone: the next stage is about to need it.
        self._memory = LRUCache[str, Any](memory_limit, lambda value: min(_bytes(value), memory_limit))
        self._lock = threading.Lock()
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="cache")
        memory.ask_when_tight(self)

    @classmethod
    def default(cls, memory_limit: int = MEMORY_LIMIT) -> "Cache":
        return cls(DiskCache(memory.cache_folder(), DISK_LIMIT), min(memory_limit, MEMORY_LIMIT))

    def peek(self, stage: Stage[Any]) -> Any | None:
        """From memory only, so it never waits."""
        with self._lock:
            return self._memory.get(stage.key)

    def get(self, stage: Stage[Any]) -> Any | None:
        value = self.peek(stage)
        if value is None and stage.on_disk and self._disk and (value := self._disk.load(stage.key)) is not None:
            self._remember(stage, value)
        return value

    def put(self, stage: Stage[Any], value: Any) -> None:
        if not stage.transient:
            self._remember(stage, value)
        if stage.on_disk and self._disk:
            self._writer.submit(self._disk.save, stage.key, value)

    def shed(self) -> bool:
        """Forget the older half, unless there is little."""
        with self._lock:
            if (held := self._memory.currsize) < self._memory.maxsize / 20:
                return False
            while self._memory.currsize > held / 2:
                self._memory.popitem()
        return True

    def flush(self) -> None:
        """Wait until all that was put is on disk."""
        self._writer.submit(lambda: None).result()

    def _remember(self, stage: Stage[Any], value: Any) -> None:
        for array in _arrays(value):
            array.setflags(write=False)
        with self._lock:
            self._memory[stage.key] = value


def _arrays(value: Any) -> Iterator[np.ndarray]:
    """The arrays that a result owns. A field declared as shared belongs to a parent's result."""
    if isinstance(value, np.ndarray):
        yield value
    elif dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            if not field.metadata.get("shared"):
                yield from _arrays(getattr(value, field.name))
    elif isinstance(value, dict | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _arrays(item)


def _bytes(value: Any) -> int:
    """Mapped arrays count for nothing, since the system can drop them."""
    return 1000 + sum(0 if mapping_of(array) else array.nbytes for array in _arrays(value))
