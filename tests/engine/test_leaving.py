import threading

from explorer.engine.cache import Cache
from explorer.engine.jobs import Engine
from explorer.engine.stage import Stage
from explorer.state.seat import Seat
from explorer.state.session import Session


def test_a_closed_tab_gives_up_all_its_jobs_and_tells_none_of_its_parts():
    session, release, told = (
        Session(Seat(Engine(Cache(None)), {}), lambda action, delay=0: None, {}),
        threading.Event(),
        [],
    )
    for number in range(3):
        session.slot().want((Stage("Long", lambda: release.wait(10), (), number),), told.append, told.append)
    session.stopped = True
    session.watch(lambda: told.append("the header"), "activity", "stopped")
    session.leave()
    release.set()
    assert not told and not session.is_busy(with_ahead=True)
