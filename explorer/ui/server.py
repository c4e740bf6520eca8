"""The dashboard's own server, on a background thread."""

import asyncio
import socket
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import Any

from panel.io.server import get_server

from explorer.core.errors import Refusal
from explorer.engine.jobs import Engine
from explorer.engine.reading import Inputs, reading
from explorer.engine.settings import split_options
from explorer.state.opening import Opening
from explorer.ui.page import TITLE, build_page

_LOOPBACK = "127.0.0.1"
_SWEEP_MS = 2000  # between looks for closed tabs


class Server:
    def __init__(self, page: Callable[[], Any], address: str, port: int, hosts: Sequence[str], **more: Any) -> None:
        """`hosts` are the names that browsers may know it by, and `more` goes to Panel."""
        started = Future[Any]()

        async def serve() -> None:
            try:
                server = get_server(
                    page, port=port, address=address, title=TITLE, websocket_origin=[f"{h}:{port}" for h in hosts],
                    check_unused_sessions_milliseconds=_SWEEP_MS, **more,
                )  # fmt: skip
                server.start()
            except OSError as error:
                started.set_exception(Refusal(f"Port {port} cannot be used: {error.strerror}."))
                return
            started.set_result((asyncio.get_running_loop(), stopping := asyncio.Event()))
            await stopping.wait()
            server.stop()

        self._thread = threading.Thread(target=lambda: asyncio.run(serve()), daemon=True)
        self._thread.start()
        self._loop, self._stopping = started.result()

    def wait(self) -> None:
        """Block until `stop` or Ctrl-C."""
        while self._thread.is_alive():
            time.sleep(0.05)  # Ctrl-C during a join would mark the thread as ended

    def stop(self) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self.wait()


class Dashboard(Server):
    """A running dashboard, for this computer only. In a notebook it displays itself."""

    def __init__(self, engine: Engine, inputs: Inputs, options: dict[str, Any], port: int = 0) -> None:
        choices, options = split_options(options)
        source = reading(inputs, choices)  # refuses a wrong path here, not in the browser
        # An AnnData is read now, since the caller may go on to change it.
        opening = Opening(inputs, choices, read=engine.get(source) if isinstance(inputs, Mapping) else None)
        port = port or free_port(_LOOPBACK)
        self.url = f"http://localhost:{port}/"
        super().__init__(lambda: build_page(engine, opening, options), _LOOPBACK, port, ["localhost", _LOOPBACK])

    def _repr_html_(self) -> str:
        frame = f'<iframe src="{self.url}" title="{TITLE}" style="width: 100%; height: 720px; border: 0"></iframe>'
        return f'{frame}<a href="{self.url}" target="_blank">Open in a tab of its own</a>'


def free_port(address: str, wanted: int = 0) -> int:
    try:
        with socket.create_server((address, wanted)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise Refusal(f"Port {wanted} cannot be used at {address}: {error.strerror}.") from error
