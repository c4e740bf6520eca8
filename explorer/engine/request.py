"""A wish for a stage's result, and whose turn it is when there are several."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np

from explorer.core import progress
from explorer.engine.stage import Stage

T = TypeVar("T")

_LONG, _SLICE = 1.0, 0.5  # seconds after which a job must share the processor, and for which it has it


class Cancelled(BaseException):
    """Nobody wants this result any more. Not an Exception, so that no library swallows it."""


@dataclass(frozen=True)
class Progress:
    stage: Stage[Any]
    fraction: float | None  # None if unknown
    preview: np.ndarray | None = None


@dataclass(eq=False)
class Request(Generic[T]):
    stage: Stage[T]
    ahead: bool
    on_progress: Callable[[Progress], None] | None
    owner: str = ""
    cancelled: bool = False
    started: float = math.inf
    seconds: dict[str, float] = field(default_factory=dict)  # of the stages that this request computed
    future: Future[T] = field(init=False)

    def cancel(self) -> None:
        self.cancelled = True

    def result(self) -> T:
        try:
            while not wait([self.future], 0.1).done:
                progress.report()  # a stage that waits here can be cancelled
            return self.future.result()
        finally:
            self.cancel()  # after Ctrl-C, the work must not go on


def may_run(wanting: list[Request[Any]], live: list[Request[Any]]) -> bool:
    """Whether a stage may go on that some of the live requests want."""
    if not (urgent := [request for request in wanting if not request.ahead]):
        return all(request.ahead for request in live)
    now = time.monotonic()
    busy = sorted({request.owner for request in live if not request.ahead and now - request.started > _LONG})
    turn = busy[int(now / _SLICE) % len(busy)] if busy else None
    return any(now - request.started <= _LONG or request.owner == turn for request in urgent)
