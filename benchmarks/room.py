"""A full room on loopback. Each student is a program that says to the server what a browser says.

Thirty browsers would not fit on the server's two cores, and in a class they run on the students' own computers.
"""

import asyncio
import json
import random
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from urllib.parse import urljoin
from uuid import uuid4

import numpy as np
import psutil
from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect

from explorer.core.cluster.survey import STOPS
from tests.support.command import COMMAND
from tests.support.screen import serving

STUDENTS, SECONDS, PAUSE = 30, 300, 3
_ECHOES = 20  # changes that a browser reports while it lays the page out
_HEAVY = (
    "?data=sample&panel=Sweep&sweep=method=sc3,simlr,gmm,spectral+seed=1:50",
    "?data=sample&panel=Sweep&sweep=method=leiden,walktrap+pcs=5:50+genes=500,1000,3000",
    "?data=simulated-nested&layout=umap-learn&twin=twin&panel=Validate/Rewiring&show=Run",
)


class Student:
    def __init__(self) -> None:
        self.errors: list[str] = []
        self._awaited: list[tuple[str, asyncio.Future[str]]] = []

    async def join(self, link: str, query: str = "") -> None:
        """Until the map is coloured and the markers are listed."""
        http = AsyncHTTPClient(max_clients=200)
        door = await http.fetch(link, follow_redirects=False, raise_error=False)
        headers = {"Cookie": "; ".join(own.partition(";")[0] for own in door.headers.get_list("Set-Cookie"))}
        page = (await http.fetch(root := urljoin(link, "/") + query, headers=headers, request_timeout=60)).body.decode()
        files = set(re.findall(r'"[./]*(static/[^"]+)"', page))
        fetching = (http.fetch(urljoin(link, f"/{own}"), request_timeout=60) for own in files)
        await asyncio.gather(*fetching)
        request = HTTPRequest(urljoin(root, "/ws").replace("http", "ws", 1), headers=headers, request_timeout=60)
        self._socket = await websocket_connect(request, subprotocols=["bokeh", re.search(r'"token":"(.+?)"', page)[1]])
        self._socket.protocol.set_nodelay(True)  # as browsers do
        greeted, pulled = self.sees('"ACK"'), self.sees('{"doc":')
        shown = [] if query else [self.sees("Leiden, resolution"), self.sees("Markers of cluster 1")]
        self._listening = asyncio.create_task(self._listen())
        await greeted
        self._send("PULL-DOC-REQ", {})
        models = list(_models(json.loads(await pulled)))
        self._slider = next(own["id"] for own in models if own["attributes"].get("label") == "Resolution")
        plot = next(own["id"] for own in models if own["attributes"].get("name") == "map")
        for size in range(_ECHOES):
            self._change(plot, "inner_width", 600 + size)
        ready = {"type": "event", "name": "document_ready", "values": {"type": "map"}}
        self._send("PATCH-DOC", {"events": [{"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": ready}]})
        await asyncio.gather(*shown)

    async def move(self, stop: int) -> float:
        """Seconds until the map's new colours are here. If the clusters stay the same, only its caption comes."""
        answered, started = self.sees(f"Leiden, resolution {STOPS[stop]:g}, "), time.perf_counter()
        coloured = self.sees('["colour",')
        self._change(self._slider, "value", stop)
        self._change(self._slider, "value_throttled", stop)
        try:
            await asyncio.wait_for(answered, 20)
            captioned = time.perf_counter()
            done, _ = await asyncio.wait([coloured], timeout=1)
        except TimeoutError:
            self.errors.append("A move was not answered.")
            return 20
        return (time.perf_counter() if done else captioned) - started

    def leave(self) -> None:
        self._listening.cancel()
        self._socket.close()

    def sees(self, text: str) -> asyncio.Future[str]:
        self._awaited.append((text, asyncio.get_running_loop().create_future()))
        return self._awaited[-1][1]

    async def _listen(self) -> None:
        while (message := await self._socket.read_message()) is not None:
            if isinstance(message, str):
                self.errors += re.findall(r'"ERROR"|(?:This|Your work) could not be', message)
                for text, future in self._awaited:
                    if text in message and not future.done():
                        future.set_result(message)
                self._awaited = [own for own in self._awaited if not own[1].done()]
        self.errors.append("The server hung up.")

    def _change(self, model: str, name: str, value: object) -> None:
        self._send(
            "PATCH-DOC", {"events": [{"kind": "ModelChanged", "model": {"id": model}, "attr": name, "new": value}]}
        )

    def _send(self, kind: str, content: dict[str, Any]) -> None:
        for part in ({"msgid": uuid4().hex, "msgtype": kind}, {}, content):
            self._socket.write_message(json.dumps(part))


def _models(stored: Any) -> Iterator[dict[str, Any]]:
    if isinstance(stored, dict) and "attributes" in stored:
        yield stored
    for part in stored.values() if isinstance(stored, dict) else stored if isinstance(stored, list) else ():
        yield from _models(part)


async def lesson_hour(link: str, held: Callable[[], float], seconds: float, heavy: Sequence[str]) -> list[str]:
    """Each student goes to a random stop, every few seconds. Some more open the `heavy` links."""
    students, before, peak = [Student() for _ in range(STUDENTS)], held(), 0.0
    started, waits = time.perf_counter(), list[float]()
    await asyncio.gather(*(student.join(link) for student in students))
    joined, toiling = time.perf_counter() - started, [Student() for _ in heavy]
    await asyncio.gather(*(student.join(link, query) for student, query in zip(toiling, heavy, strict=True)))
    ends = time.perf_counter() + seconds

    async def slide(student: Student, rng: random.Random) -> None:
        nonlocal peak
        stop, due = STOPS.index(0.5), time.perf_counter() + rng.uniform(0, PAUSE)
        while due < ends:
            await asyncio.sleep(due - time.perf_counter())
            stop, due = rng.choice([own for own in range(len(STOPS)) if own != stop]), due + PAUSE
            waits.append(await student.move(stop))
            peak = max(peak, held())

    await asyncio.gather(*(slide(own, random.Random(number)) for number, own in enumerate(students)))
    for student in students + toiling:
        student.leave()
    await asyncio.sleep(30)
    median, most, worst = 1000 * np.percentile(waits, [50, 95, 100])
    return [
        f"{STUDENTS} joined in {joined:.1f} s; {len(waits):,} moves: median {median:.0f} ms, 95% within {most:.0f} ms, "
        f"worst {worst:.0f} ms; {sum(len(student.errors) for student in students)} errors",
        f"memory: {before:.2f} GB before, {peak:.2f} GB at most, {held():.2f} GB half a minute after they left",
    ]


def room() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as home:
        started, flags = time.perf_counter(), ("--address", "127.0.0.1", "--port", 0)
        with serving(COMMAND, "workshop", *flags, CLUSTER_MICROSCOPE_HOME=home) as link:
            yield f"prepared in {time.perf_counter() - started:.0f} s"

            def held() -> float:
                return sum(own.memory_info().rss for own in psutil.Process().children(recursive=True)) / 1e9

            yield from asyncio.run(lesson_hour(link, held, SECONDS, ()))
            yield "again for a minute, while three more students run long jobs:"
            yield from asyncio.run(lesson_hour(link, held, 60, _HEAVY))
