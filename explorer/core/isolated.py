"""Run library code in another process, because it holds the GIL or cannot be interrupted."""

from collections.abc import Callable
from concurrent.futures import wait
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from loky import BrokenProcessPool, ProcessPoolExecutor

from explorer.core.errors import Refusal
from explorer.core.progress import report

R = TypeVar("R")

_IDLE_SECONDS = 300  # an idle worker is kept this long, with its imports and compiled code
_idle: SimpleQueue[ProcessPoolExecutor] = SimpleQueue()


def run_isolated(function: Callable[..., R], *args: Any) -> R:
    """Return function(*args). Cancelling ends the process."""
    try:
        worker = _idle.get_nowait()
    except Empty:
        worker = ProcessPoolExecutor(max_workers=1, timeout=_IDLE_SECONDS)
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
