"""Serial numba kernels, run over chunks on a thread pool.

numba's own threading layers abort under concurrent calls or after a fork. Chunks never depend on
the number of threads and are joined in order, so neither does any result.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import count, islice
from typing import Any, TypeVar

import numba
from loky import cpu_count
from threadpoolctl import ThreadpoolController

from explorer.core.mapped import let_go
from explorer.core.progress import report

T = TypeVar("T")
R = TypeVar("R")

THREADS = max(1, int(os.environ.get("CLUSTER_MICROSCOPE_THREADS") or cpu_count()))


def yield_to_the_screen() -> None:
    """Let the browser and the server's loop go before this thread. Only Linux has a priority for each thread."""
    if sys.platform == "linux":
        os.nice(10)


_pool = ThreadPoolExecutor(THREADS, "kernel", yield_to_the_screen)

kernel: Callable[[Callable[..., Any]], Any] = numba.njit(
    nogil=True, cache=True, error_model="numpy", no_cfunc_wrapper=True
)


def spans(length: int, size: int) -> list[slice]:
    """Cut range(length) into consecutive slices."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def each(work: Callable[[T], R], items: Iterable[T], *, progress: bool = False) -> Iterator[R]:
    """Yield work(item) in order. Few items are queued at a time, so jobs share the pool and stop soon."""
    total = len(items) if isinstance(items, Sized) else None
    todo = iter(items)
    # Work on the pool must not wait for the pool.
    if total == 1 or threading.current_thread().name.startswith("kernel"):
        yield from map(work, todo)
        return
    running: deque[Future[R]] = deque()
    for done in count(1):
        running.extend(_pool.submit(work, item) for item in islice(todo, 2 * THREADS - len(running)))
        if not running:
            return
        yield running.popleft().result()
        let_go()
        report(done / total if progress and total else None)


def run_each(work: Callable[[T], object], items: Iterable[T], *, progress: bool = False) -> None:
    """Like `each`, for work that writes into its own part of an array."""
    deque(each(work, items, progress=progress), maxlen=0)


_blas = ThreadpoolController().select(user_api="blas")
_blas_lock = threading.Lock()
_blas_limits = ExitStack()
_blas_users = 0


@contextmanager
def repeatable_blas() -> Iterator[None]:
    """Hold BLAS to one thread, since its rounding depends on the count. The limit is process-wide."""
    global _blas_users
    with _blas_lock:
        _blas_limits.enter_context(_blas.limit(limits=1))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limits.close()
