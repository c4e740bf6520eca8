"""Run library code in another process, because it holds the GIL or cannot be interrupted."""

import multiprocessing
import threading
from collections.abc import Callable
from concurrent.futures import wait
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from loky import BrokenProcessPool, ProcessPoolExecutor

from explorer.core.errors import Refusal
from explorer.core.parallel import THREADS, yield_to_the_screen
from explorer.core.progress import report

R = TypeVar("R")

_IDLE_SECONDS = 300  # an idle worker is kept this long, with its imports and compiled code
_idle: SimpleQueue[ProcessPoolExecutor] = SimpleQueue()
_places = threading.Semaphore(THREADS + 3)  # each process holds its own libraries


def run_isolated(function: Callable[..., R], *args: Any) -> R:
    """Return function(*args). Cancelling ends the process."""
    if multiprocessing.current_process().daemon:  # as a Dask worker is, which may start no process
        return function(*args)
    while not _places.acquire(timeout=0.05):
        report()
    try:
        return _run(function, *args)
    finally:
        _places.release()


def _run(function: Callable[..., R], *args: Any) -> R:
    try:
        worker = _idle.get_nowait()
    except Empty:
        worker = ProcessPoolExecutor(max_workers=1, timeout=_IDLE_SECONDS, initializer=yield_to_the_screen)
    try:
        future = worker.submit(function, *args)
        while not wait([future], timeout=0.05).done:
            report()
        result: R = future.result()
    except BrokenProcessPool as error:
        raise Refusal("The computation was ended by the system, most likely for lack of memory.") from error
    except BaseException:
        worker.shutdown(kill_workers=True)
        raise
    _idle.put(worker)
    return result
