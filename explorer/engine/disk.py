"""Results on disk: a folder each, of JSON and arrays that are mapped back. Nothing is unpickled."""

import dataclasses
import json
import logging
import math
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from explorer.core import mapped

_MAPPED_ABOVE = 2**25  # bytes; each mapped array holds a file open
_LARGEST_SHARE = 0.65  # of the limit; the sorted genes must leave room for the data, which are half their size
_OVERHEAD = 2**20  # charged to each entry, which bounds their number
_log = logging.getLogger(__name__)


class DiskCache:
    """Several processes may share the folder: an entry appears whole, by renaming, or not at all."""

    def __init__(self, folder: Path, limit: int) -> None:
        self.folder, self.limit = folder, limit
        self._room = 0  # free bytes, as last counted

    def load(self, key: str) -> Any | None:
        entry = self.folder / key
        if not entry.exists():
            return None
        try:
            os.utime(entry)
            return _decode(json.loads((entry / "value.json").read_bytes()), entry)
        except (OSError, ValueError, KeyError, TypeError, EOFError):  # damaged, or evicted just now
            shutil.rmtree(entry, ignore_errors=True)
            return None

    def save(self, key: str, value: Any) -> None:
        arrays: list[np.ndarray] = []
        text = json.dumps(_encode(value, arrays))
        size = _OVERHEAD + sum(array.nbytes for array in arrays)
        try:
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            unwritten = sum(array.nbytes for array in arrays if not mapped.mapping_of(array))
            if size > _LARGEST_SHARE * self.limit or unwritten > shutil.disk_usage(self.folder).free // 2:
                return
            if size > self._room:
                self._make_room(size)
            self._room -= size
            with tempfile.TemporaryDirectory(dir=self.folder) as draft:
                for number, array in enumerate(arrays):
                    mapped.store(array, Path(draft, str(number)))
                mapped.store(np.frombuffer(text.encode(), np.uint8), Path(draft, "value.json"))
                Path(draft).rename(self.folder / key)
        except OSError as error:
            if not (self.folder / key).exists():
                _log.warning("A result could not be cached: %s", error)

    def _make_room(self, size: int) -> None:
        """Evict the entries that were used least recently."""
        entries = []
        for entry in os.scandir(self.folder):
            with suppress(OSError):
                entries.append((entry.stat().st_mtime, sum(f.stat().st_size for f in os.scandir(entry)), entry.path))
        self._room = self.limit - sum(_OVERHEAD + taken for _, taken, _ in entries)
        for _, taken, path in sorted(entries):
            if self._room >= size:
                break
            shutil.rmtree(path, ignore_errors=True)
            self._room += _OVERHEAD + taken


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"texts": value.tolist()}
        arrays.append(value)
        return {"array": len(arrays) - 1, "type": value.dtype.str, "shape": value.shape}
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"class": [type(value).__module__, type(value).__name__], "fields": _encode(fields, arrays)}
    if isinstance(value, dict):
        return {"dict": {key: _encode(item, arrays) for key, item in value.items()}}
    return [_encode(item, arrays) for item in value] if isinstance(value, tuple) else value


def _decode(stored: Any, entry: Path) -> Any:
    match stored:
        case {"texts": texts}:
            return np.array(texts, object)
        case {"array": int(number), "type": str(kind), "shape": shape}:
            path, dtype = entry / str(number), np.dtype(kind)
            if dtype.hasobject:
                raise ValueError("Objects are never read from bytes")
            if path.stat().st_size > _MAPPED_ABOVE:
                return mapped.load(path, dtype, shape)
            return np.fromfile(path, dtype, math.prod(shape)).reshape(shape)
        case {"class": [module, name], "fields": fields}:
            kind = vars(sys.modules[module])[name]
            if not (
                isinstance(kind, type) and dataclasses.is_dataclass(kind) and kind.__module__.startswith("explorer.")
            ):
                raise ValueError(f"{name} is not a result")
            return kind(**_decode(fields, entry))
        case {"dict": items}:
            return {key: _decode(item, entry) for key, item in items.items()}
        case list():
            return tuple(_decode(item, entry) for item in stored)
    return stored
