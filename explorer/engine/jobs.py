"""Runs stages in the background: each once, and only while someone wants it."""

import copy
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from explorer.core import memory, progress
from explorer.core.errors import Refusal
from explorer.core.parallel import THREADS, repeatable_blas, yield_to_the_screen
from explorer.engine.cache import Cache
from explorer.engine.parcel import parcels_of
from explorer.engine.request import Cancelled, Progress, Request, may_run
from explorer.engine.scheduler import Scheduler
from explorer.engine.stage import Stage

T = TypeVar("T")

_POLL = 0.02
_LONGEST_TURN = 1.0
_JOBS_OF_ONE = 4


class _NoRoom(Refusal):
    pass


class Engine:
    def __init__(self, cache: Cache) -> None:
        self.cache, self._owner = cache, ""
        self.scheduler: Scheduler | None = None
        self._lock = threading.Lock()
        self._requests: set[Request[Any]] = set()
        self._running: dict[str, Future[Any]] = {}
        self._pool = ThreadPoolExecutor(64, thread_name_prefix="request")
        self._ahead_pool = ThreadPoolExecutor(1, "ahead", yield_to_the_screen)

    def lent_to(self, owner: str) -> "Engine":
        """For one of several users. They share results; each runs only a few jobs at once, and long ones take turns."""
        lent = copy.copy(self)
        lent._owner, lent._pool = owner, ThreadPoolExecutor(_JOBS_OF_ONE, "request", yield_to_the_screen)
        return lent

    def using(self, address: str | None) -> "Engine":
        """With independent jobs sent to the Dask scheduler at this address, if there is one."""
        engine = copy.copy(self)
        engine.scheduler = Scheduler(address) if address else None
        return engine

    def get(self, stage: Stage[T]) -> T:
        return self.submit(stage).result()

    def submit(
        self, stage: Stage[T], on_progress: Callable[[Progress], None] | None = None, *,
        ahead: bool = False, turn: "threading.Lock | None" = None,
    ) -> Request[T]:  # fmt: skip
        """Work done `ahead` pauses while anyone waits for something else.

        Requests that share a `turn` start one after another, so that a burst of them, each
        cancelling the last, does not pile up in kernels that cannot be interrupted.
        """
        request = Request(stage, ahead, on_progress, self._owner)
        with self._lock:
            self._requests.add(request)
        request.future = (self._ahead_pool if ahead else self._pool).submit(self._serve, request, turn)
        return request

    def _serve(self, request: Request[T], turn: "threading.Lock | None") -> T:
        request.started = time.monotonic()
        mine, deadline = False, request.started + _LONGEST_TURN
        try:
            while turn and not (mine or request.cancelled) and time.monotonic() < deadline:
                mine = turn.acquire(timeout=_POLL)
            return self._resolve(request.stage, request)
        finally:
            if turn and mine:
                turn.release()
            with self._lock:
                self._requests.discard(request)

    def _resolve(self, stage: Stage[T], request: Request[Any]) -> T:
        while True:
            if request.cancelled or not threading.main_thread().is_alive():
                raise Cancelled
            if (value := self.cache.get(stage)) is not None:
                return value
            done = self._resolve_jobs(stage, request) if stage.apart else {}
            inputs = [done[own.key] if own.key in done else self._resolve(own, request) for own in stage.parents]
            with self._lock:
                if (value := self.cache.peek(stage)) is not None:
                    return value
                job = self._running.setdefault(stage.key, mine := Future[Any]())
            if job is mine:
                self._compute(stage, inputs, request, job)
            while not (request.cancelled or wait([job], _POLL).done):
                pass
            if job.done() and not isinstance(job.exception(), Cancelled):
                return job.result()

    def _resolve_jobs(self, stage: Stage[Any], request: Request[Any]) -> dict[str, Any]:
        """The results of its parents, by their keys. Work done ahead is in no hurry, and leaves the cores alone."""

        def resolve(job: tuple[Stage[Any], ...]) -> dict[str, Any]:
            return {own.key: self._resolve(own, request) for own in job}

        def at_a_time(count: int) -> dict[str, Any]:
            with ThreadPoolExecutor(count, "request") as pool:
                try:
                    return {key: value for found in pool.map(resolve, stage.jobs) for key, value in found.items()}
                finally:
                    pool.shutdown(cancel_futures=True)

        if self.scheduler:
            return self._send_jobs(self.scheduler, stage, request)
        if not request.ahead:
            with suppress(_NoRoom):
                return at_a_time(THREADS)
            memory.give_back()
        return at_a_time(1)

    def _send_jobs(self, scheduler: Scheduler, stage: Stage[Any], request: Request[Any]) -> dict[str, Any]:
        """Others who want a job's result wait for it, as for any."""
        parcels = parcels_of(stage, self.cache, lambda own: self._resolve(own, request))
        awaited, done = dict[str, Future[Any]](), {}
        with self._lock:
            for key in {own.key for parcel in parcels for own in parcel.wanted} - self._running.keys():
                awaited[key] = self._running[key] = Future()

        def tell(fraction: float | None) -> None:
            self._checkpoint(Progress(stage, fraction))

        try:
            for own, value in scheduler.run(parcels, tell):
                self.cache.put(own, value)
                done[own.key] = value
                if own.key in awaited:
                    awaited[own.key].set_result(value)
        finally:
            with self._lock:
                for key, job in awaited.items():
                    del self._running[key]
                    if not job.done():
                        job.set_exception(Cancelled())
        return done

    def _compute(self, stage: Stage[Any], inputs: list[Any], request: Request[Any], job: Future[Any]) -> None:
        listening = progress.listener.set(
            lambda fraction, preview: self._checkpoint(Progress(stage, fraction, preview))
        )
        try:
            progress.report()
            started = time.perf_counter()
            with repeatable_blas():
                value = stage.compute(*inputs)
            request.seconds[stage.label] = request.seconds.get(stage.label, 0) + time.perf_counter() - started
            self.cache.put(stage, value)
            job.set_result(value)
        except memory.Shortage as shortage:
            needed, free = (f"{size / 1e9:,.1f} GB" for size in shortage.args)
            figures = f"{stage.label} needs at least {needed} of memory, and {free} are to be had."
            job.set_exception(_NoRoom(f"{figures} Close other programs, or zoom into fewer cells."))
        except MemoryError:
            job.set_exception(Refusal(f"{stage.label} needs more memory than this computer has free."))
        except BaseException as error:
            job.set_exception(error)
        finally:
            progress.listener.reset(listening)  # or the idle thread would keep the stage, and a closed tab, alive
            with self._lock:
                del self._running[stage.key]

    def _checkpoint(self, news: Progress) -> None:
        """Pass on a job's progress, stop it if it is unwanted, and hold it while more urgent work runs."""
        while True:
            with self._lock:
                live = [request for request in self._requests if not request.cancelled]
            wanting = [request for request in live if news.stage.key in request.stage.lineage]
            if not (wanting and threading.main_thread().is_alive()):
                raise Cancelled
            if may_run(wanting, live):
                break
            time.sleep(_POLL)
        memory.make_room()
        for request in wanting:
            if request.on_progress:
                request.on_progress(news)


@cache
def shared_engine() -> Engine:
    """The one engine of this process, for all browser tabs and API calls."""
    return Engine(Cache.default())
