"""The workshop's server."""

import asyncio
import gc
import socket
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import panel as pn

from explorer.core import memory
from explorer.core.errors import Refusal
from explorer.engine.cache import Cache
from explorer.engine.jobs import Engine
from explorer.engine.offers import Offer, key_of, offers
from explorer.engine.reading import reading
from explorer.engine.shelf import project_among
from explorer.state.opening import Opening
from explorer.state.room import JOIN, Room
from explorer.state.scene import perhaps
from explorer.teaching.lesson import BUILT_IN, Lesson, by_number
from explorer.ui.drawer import lessons_from
from explorer.ui.page import page_for
from explorer.ui.server import Server, free_port
from explorer.ui.shortcuts import take_more_shortcuts
from explorer.ui.workshop.door import door
from explorer.ui.workshop.network import own_addresses
from explorer.ui.workshop.rehearsal import rehearsal

_EVERYWHERE = "0.0.0.0"
_MOST_TABS = 8  # of one student; a closed one counts for some seconds more
_CACHE, _CACHE_FOR_A_VALUE = 600 * 10**6, 40  # bytes
_QUIET = 5  # seconds after the last tab has gone, at which their memory is given back
_LARGEST_MESSAGE = 6 * 2**20  # a piece of an upload


class Workshop(Server):
    def __init__(
        self, inputs: Sequence[Path], lessons: Sequence[str], address: str | None, port: int, fresh: bool,
        say: Callable[[str], None],
    ) -> None:  # fmt: skip
        """Each input is one data set, and each lesson a file or the number of a built-in one."""
        known = own_addresses()
        if not (known or address not in (None, _EVERYWHERE)):
            raise Refusal(
                "This computer is on no network. Join one or start a hotspot; to try it alone, give --address "
                "127.0.0.1."
            )
        address = address or known[0]
        host, port = known[0] if address == _EVERYWHERE else address, free_port(address, port)
        offered, self._lessons = _offers(inputs), lessons_from(list(map(_lesson_file, lessons)) or BUILT_IN)
        _check_data(self._lessons, offered)
        engine = _engine(inputs)
        _prepare(engine, offered, self._lessons, say)
        self.room, self._tabs = Room(engine, offered, fresh), Counter[str]()
        self._tidying: asyncio.TimerHandle | None = None
        self.url = f"http://{host}:{port}{JOIN}{self.room.secret}"
        memory.give_back()
        gc.freeze()  # or each closed tab would have all that is loaded searched for garbage
        sys.setswitchinterval(0.001)  # how long a job may keep the interpreter from the students' clicks
        take_more_shortcuts()
        name = socket.gethostname().lower()
        hosts = [host, *(known if address == _EVERYWHERE else ()), "localhost", name, f"{name}.local"]
        super().__init__(
            self._page, address, port, hosts, websocket_max_message_size=_LARGEST_MESSAGE, **door(self.room)
        )

    def _page(self) -> Any:
        if not (student := pn.state.user):
            return pn.pane.Str("Open the link that your teacher gave you.")
        if self._tabs[student] >= _MOST_TABS:
            return pn.pane.Str("You have many tabs of this workshop open. Close some, wait 20 seconds, and reload.")
        self._tabs[student] += 1
        pn.state.curdoc.on_session_destroyed(lambda _: self._leave(student))
        first = Opening(next(iter(self.room.offers.values())).paths)
        return page_for(self.room.seat(student), first, {}, self._lessons)

    def _leave(self, student: str) -> None:
        self._tabs[student] -= 1
        if self._tidying:
            self._tidying.cancel()
        self._tidying = self._loop.call_later(_QUIET, memory.give_back)


def _offers(inputs: Sequence[Path]) -> dict[str, Offer]:
    for path in inputs:
        if project_among([path]):
            raise Refusal(f"{path.name} is saved work. Offer the data themselves, and share your view by a link.")
    return offers([[path] for path in inputs])


def _engine(inputs: Sequence[Path]) -> Engine:
    """The teacher's computer has other work too, so the cache gets no more memory than the data call for."""
    reader = Engine(Cache.default(1))
    sizes = [len(reader.get(stage).matrix.data) for stage in [reading([path]) for path in inputs]]
    reader.cache.flush()
    return Engine(Cache.default(_CACHE + _CACHE_FOR_A_VALUE * sum(sizes)))


def _lesson_file(given: str) -> Path:
    built_in = {path.name: path for path in BUILT_IN}
    return built_in[name] if (name := by_number(given, built_in)) else Path(given).expanduser()


def _check_data(lessons: list[Lesson], offered: dict[str, Offer]) -> None:
    for lesson in lessons:
        for setup in (setup for step in lesson.steps for setup in step.setups):
            if (key := setup.scene.word("data")) and key_of(key) not in offered:
                raise Refusal(f"{lesson.place(setup.line)}: No data {key!r} are offered.{perhaps(key, offered)}")


def _prepare(engine: Engine, offered: dict[str, Offer], lessons: list[Lesson], say: Callable[[str], None]) -> None:
    """What students see first comes last, so that it stays in memory."""
    first, *others = offered
    with rehearsal(engine, offered) as own:
        for lesson in lessons:
            say(f"Preparing the lesson “{lesson.title}”")
            for doubt in own.play(lesson, first):
                say(f"  Check {doubt}")
        for key in [*(key for key in others if key != "sample" and not offered[key].recipe), first]:
            say(f"Preparing {offered[key].title}")
            own.open(key, offered[key].title)
    engine.cache.flush()
