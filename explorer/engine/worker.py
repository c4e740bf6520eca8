"""What runs on a Dask worker."""

import threading
from typing import Any

from distributed import WorkerPlugin, get_worker

from explorer.core.errors import Refusal
from explorer.engine.parcel import carry_out, unpack
from explorer.engine.stage import code_digest

_unpacking = threading.RLock()


class Goods(WorkerPlugin):
    """What the jobs of one run share."""

    def __init__(self, packed: dict[str, bytes]) -> None:
        self.packed, self._unpacked = packed, dict[str, Any]()

    def fetch(self, key: str) -> Any:
        with _unpacking:
            if key not in self._unpacked:
                self._unpacked[key] = unpack(self.packed[key], self.fetch)
                del self.packed[key]
            return self._unpacked[key]


def work(goods: str, code: str, parcel: bytes) -> list[Any]:
    if code != code_digest():
        raise Refusal(
            "A worker has another version of Cluster Microscope or of its libraries, and might find other clusters. "
            "Start the workers from the same environment."
        )
    own: Any = get_worker().plugins[goods]
    return carry_out(parcel, own.fetch)
