"""A job, packed for another computer. What it shares with other jobs stays outside, and is sent once."""

import io
import pickle
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from explorer.core.matrix import Matrix
from explorer.core.parallel import repeatable_blas
from explorer.engine.cache import Cache
from explorer.engine.stage import Stage
from explorer.io.dataset import Dataset


@dataclass(frozen=True)
class _Shared:
    key: str
    value: Any


@dataclass(frozen=True, eq=False)
class Parcel:
    wanted: Sequence[Stage[Any]]
    steps: dict[str, Any]  # by their keys, parents first: a shared result, or a function and its parents' keys

    @classmethod
    def of(cls, wanted: Sequence[Stage[Any]], shared: set[str], resolve: Callable[[Stage[Any]], Any]) -> "Parcel":
        steps: dict[str, Any] = {}

        def add(stage: Stage[Any]) -> None:
            if stage.key in shared:
                steps[stage.key] = _Shared(stage.key, resolve(stage))
            elif stage.key not in steps:
                for parent in stage.parents:
                    add(parent)
                steps[stage.key] = stage.compute, [parent.key for parent in stage.parents]

        for stage in wanted:
            add(stage)
        return cls(wanted, steps)

    def packed(self, goods: dict[str, bytes]) -> bytes:
        """What it shares is added to the `goods`, unless it is there."""
        return _pack((self.steps, [stage.key for stage in self.wanted]), goods)


def parcels_of(stage: Stage[Any], cache: Cache, resolve: Callable[[Stage[Any]], Any]) -> list[Parcel]:
    """Of the jobs that are still to be done. What several of them need is resolved here."""
    counts = Counter(key for job in stage.jobs for key in frozenset().union(*(own.lineage for own in job)))
    shared = {key for key, count in counts.items() if count > 1}
    jobs = [[own for own in job if own.key not in shared and cache.get(own) is None] for job in stage.jobs]
    return [Parcel.of(job, shared, resolve) for job in jobs if job]


def _pack(thing: Any, goods: dict[str, bytes]) -> bytes:
    import cloudpickle

    class Packer(cloudpickle.Pickler):
        def persistent_id(self, part: Any) -> str | None:
            if part is thing or not isinstance(part, _Shared | Matrix | Dataset):
                return None
            if (key := part.key if isinstance(part, _Shared) else f"object {id(part)}") not in goods:
                goods[key] = _pack(part, goods)
            return key

    Packer(packed := io.BytesIO()).dump(thing)
    return packed.getvalue()


def unpack(packed: bytes, fetch: Callable[[str], Any]) -> Any:
    """Only for what came from the user's own command, through their own cluster."""

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, key: str) -> Any:
            return fetch(key)

    return Unpacker(io.BytesIO(packed)).load()


def carry_out(packed: bytes, fetch: Callable[[str], Any]) -> list[Any]:
    """The results of the stages that a parcel wants."""
    (steps, wanted), results = unpack(packed, fetch), dict[str, Any]()
    with repeatable_blas():
        for key, step in steps.items():
            results[key] = step.value if isinstance(step, _Shared) else step[0](*map(results.get, step[1]))
    return [results[key] for key in wanted]
