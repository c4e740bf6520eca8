"""The workshop's server."""

import gc
import socket
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import panel as pn

from explorer.core.errors import Refusal
from explorer.engine.jobs import shared_engine
from explorer.engine.offers import Offer, key_of, offers
from explorer.engine.reading import reading
from explorer.engine.shelf import project_among
from explorer.state.opening import Opening
from explorer.state.room import JOIN, Room
from explorer.state.scene import perhaps
from explorer.teaching.lesson import BUILT_IN, Lesson
from explorer.ui.drawer import lessons_from
from explorer.ui.page import page_for
from explorer.ui.server import Server, free_port
from explorer.ui.shortcuts import forgo_busy_indicator
from explorer.ui.workshop.door import door
from explorer.ui.workshop.network import own_addresses
from explorer.ui.workshop.rehearsal import rehearsal

_EVERYWHERE = "0.0.0.0"
_MOST_TABS = 8  # of one student; a closed one counts for some seconds more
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
        _prepare(offered, self._lessons, say)
        self.room, self._tabs = Room(shared_engine(), offered, fresh), Counter[str]()
        self.url = f"http://{host}:{port}{JOIN}{self.room.secret}"
        gc.collect()
        gc.freeze()  # or each closed tab would have all that is loaded searched for garbage
        sys.setswitchinterval(0.001)  # how long a job may keep the interpreter from the students' clicks
        forgo_busy_indicator()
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
        pn.state.curdoc.on_session_destroyed(lambda _: self._tabs.subtract([student]))
        first = Opening(next(iter(self.room.offers.values())).paths)
        return page_for(self.room.seat(student), first, {}, self._lessons)


def _offers(inputs: Sequence[Path]) -> dict[str, Offer]:
    for path in inputs:
        if project_among([path]):
            raise Refusal(f"{path.name} is saved work. Offer the data themselves, and share your view by a link.")
        reading([path])  # refuses a wrong path at once
    return offers([[path] for path in inputs])


def _lesson_file(given: str) -> Path:
    return next((path for path in BUILT_IN if path.name.startswith(f"{given}-")), Path(given).expanduser())


def _check_data(lessons: list[Lesson], offered: dict[str, Offer]) -> None:
    for lesson in lessons:
        for setup in (setup for step in lesson.steps for setup in step.setups):
            if (key := setup.scene.word("data")) and key_of(key) not in offered:
                raise Refusal(f"{lesson.place(setup.line)}: No data {key!r} are offered.{perhaps(key, offered)}")


def _prepare(offered: dict[str, Offer], lessons: list[Lesson], say: Callable[[str], None]) -> None:
    first, *others = offered
    with rehearsal(shared_engine(), offered) as own:
        for key in [*(key for key in others if key != "sample" and not offered[key].recipe), first]:
            say(f"Preparing {offered[key].title}")
            own.open(key, offered[key].title)
        for lesson in lessons:
            say(f"Preparing the lesson “{lesson.title}”")
            for doubt in (doubt for step in lesson.steps for doubt in own.play(lesson, step)):
                say(f"  Check {doubt}")
    shared_engine().cache.flush()
