import threading
import time

import pytest

from explorer.core import progress
from explorer.core.errors import Refusal
from explorer.core.isolated import run_isolated
from explorer.engine.cache import Cache
from explorer.engine.jobs import Engine
from explorer.engine.request import Cancelled
from explorer.engine.stage import Stage

PATIENCE = 20


class Gated:
    """A stage that reports progress until it is let go."""

    def __init__(self, label):
        self.started, self.release, self.runs = threading.Event(), threading.Event(), 0
        self.stage = Stage(label, self._compute)

    def _compute(self):
        self.runs += 1
        self.started.set()
        while not self.release.wait(0.002):
            progress.report()
        return "done"


@pytest.fixture
def engine():
    return Engine(Cache(None))


def test_equal_requests_run_once_and_survive_the_first_ones_cancelling(engine):
    work = Gated("work")
    first = engine.submit(work.stage)
    assert work.started.wait(PATIENCE)
    second = engine.submit(Stage("child", str.upper, (work.stage,)))
    first.cancel()
    work.release.set()
    assert (second.future.result(PATIENCE), work.runs) == ("DONE", 1)


def test_unwanted_work_stops_and_can_be_asked_for_again(engine):
    work = Gated("work")
    request = engine.submit(work.stage)
    assert work.started.wait(PATIENCE)
    request.cancel()
    assert isinstance(request.future.exception(PATIENCE), Cancelled)
    work.release.set()
    assert (engine.get(work.stage), work.runs) == ("done", 2)


def test_cancelling_ends_an_isolated_process(engine):
    heard = threading.Semaphore(0)
    request = engine.submit(Stage("sleep", lambda: run_isolated(time.sleep, 600)), lambda _: heard.release())
    assert heard.acquire(timeout=PATIENCE) and heard.acquire(timeout=PATIENCE)
    request.cancel()
    assert isinstance(request.future.exception(PATIENCE), Cancelled)


def test_work_ahead_waits_for_what_the_user_waits_for(engine):
    urgent, order = Gated("urgent"), []
    waiting = engine.submit(urgent.stage)
    assert urgent.started.wait(PATIENCE)
    ahead = engine.submit(Stage("ahead", lambda: order.append(urgent.release.is_set()) or "ahead"), ahead=True)
    with pytest.raises(TimeoutError):
        ahead.future.result(0.2)
    urgent.release.set()
    assert (waiting.result(), ahead.result(), order) == ("done", "ahead", [True])


def test_a_failure_reaches_the_caller_and_is_not_cached(engine):
    outcomes = iter([MemoryError(), None])

    def compute():
        if error := next(outcomes):
            raise error
        return 1

    with pytest.raises(Refusal, match="more memory"):
        engine.get(stage := Stage("Trying", compute))
    assert engine.get(stage) == 1
