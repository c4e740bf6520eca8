"""Runs parcels on a Dask cluster."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from uuid import uuid4

from explorer.core.errors import Refusal
from explorer.engine.parcel import Parcel
from explorer.engine.stage import Stage, code_digest

_CONNECT_SECONDS, _POLL = 10, 0.05


class Scheduler:
    def __init__(self, address: str) -> None:
        """A wrong address is refused now, not after the data are read."""
        self._address = address
        with self._client():
            pass

    @contextmanager
    def _client(self) -> Iterator[Any]:
        try:
            from distributed import Client
        except ImportError as error:
            raise Refusal('--scheduler needs Dask. Install it with: pip install ".[dask]"') from error
        try:
            client = Client(self._address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise Refusal(f"No Dask scheduler answers at {self._address} ({error}).") from error
        with client:
            yield client

    def run(self, parcels: Sequence[Parcel], tell: Callable[[float | None], None]) -> Iterator[tuple[Stage[Any], Any]]:
        """The wanted stages with their results, as they come. `tell` hears the progress, and stops all by raising."""
        if not parcels:
            return
        with self._client() as client, ExitStack() as cleanup:
            from explorer.engine.worker import Goods, work

            goods, name = dict[str, bytes](), f"cluster-microscope-{uuid4().hex}"
            packed = [parcel.packed(goods) for parcel in parcels]
            while not client.nthreads():  # a batch system may take its time
                tell(None)
                time.sleep(10 * _POLL)
            # The scheduler gives a plugin to each worker once, also to one that replaces another. Scattered data
            # would be thinned out to one copy, and lost with that worker.
            cleanup.callback(_withdraw, client, name)
            with _blamed_on_the_cluster():
                client.register_plugin(Goods(goods), name)
            sent = {
                client.submit(work, name, code_digest(), own, pure=False): p
                for own, p in zip(packed, parcels, strict=True)
            }
            cleanup.callback(sent.clear)
            while sent:
                tell(1 - len(sent) / len(parcels))
                time.sleep(_POLL)
                for future in [own for own in sent if own.done()]:
                    with _blamed_on_the_cluster(), suppress(TimeoutError):  # lost with its worker, and made again
                        results = future.result(_CONNECT_SECONDS)
                        yield from zip(sent.pop(future).wanted, results, strict=True)


def _withdraw(client: Any, name: str) -> None:
    with suppress(Exception):  # the cluster may be gone
        client.unregister_worker_plugin(name)


@contextmanager
def _blamed_on_the_cluster() -> Iterator[None]:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    try:
        yield
    except KilledWorker as error:
        raise Refusal(
            "One job ended several workers in turn, most likely for lack of memory. Give them more."
        ) from error
    except ImportError as error:
        raise Refusal(f"The scheduler and each worker need Cluster Microscope installed ({error}).") from error
    except (CancelledError, OSError) as error:
        raise Refusal("The Dask scheduler was lost. What was finished is in the cache, so run it again.") from error
