"""Every change to a tab runs on the server's loop, under the document's lock, and is sent as one update."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import groupby
from typing import Any

import panel as pn
from bokeh.models import ColumnDataSource
from panel.io.state import set_curdoc
from tornado.websocket import WebSocketClosedError

from explorer.state.slot import Dispatch

# Panel does not await its writes, so closing a tab in the middle of an update would print a traceback.
logging.getLogger("asyncio").addFilter(
    lambda record: not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))
)


def dispatcher(document: Any) -> Dispatch:
    """Call this on the server's loop. Without a visitor, nothing is done."""
    if not document.session_context:
        return lambda action, delay=0: None
    loop = asyncio.get_running_loop()

    def dispatch(action: Callable[[], object], delay: float = 0) -> None:
        def run() -> None:
            # Until the page has loaded Panel would discard changes, though the browser may have its copy already.
            pn.state._connected[document] = True
            # Bokeh's own hold: Panel's writer can strand an update that it queues while the last is being sent.
            document.hold("combine")
            try:
                with set_curdoc(document), pn.io.hold(document):
                    action()
                # BokehJS takes in data asynchronously, but paints at once when a later change moves the layout.
                document.callbacks._held_events.sort(key=_changes_data)
            finally:
                with _together(document):
                    document.unhold()

        def queue() -> None:
            if document.session_context and not document.session_context.destroyed:
                document.add_next_tick_callback(run)

        # Bokeh lets other threads add a callback, but can lose one that comes while it holds or builds the page.
        with suppress(RuntimeError):  # the server has stopped
            loop.call_soon_threadsafe(partial(loop.call_later, delay, queue) if delay else queue)

    return dispatch


@contextmanager
def _together(document: Any) -> Iterator[None]:
    """Bokeh would send each change on its own, and the browser would lay the page out after each."""
    changes: dict[Any, list[Any]] = {connection: [] for connection in _connections(document)}

    def hold_back(own: list[Any], change: Any) -> Awaitable[None]:
        own.append(change)
        return asyncio.sleep(0)

    for connection, own in changes.items():
        connection.send_patch_document = partial(hold_back, own)
    try:
        yield
    finally:
        for connection, own in changes.items():
            del connection.send_patch_document
            # Data go apart, since BokehJS must first finish redrawing the glyphs that changed.
            messages = [connection.protocol.create("PATCH-DOC", list(run)) for _, run in groupby(own, _changes_data)]
            document.session_context.session._pending_writes[:0] = map(connection._socket.send_message, messages)


def _connections(document: Any) -> list[Any]:
    session = document.session_context and document.session_context.session
    return list(session._subscribed_connections) if session else []


def _changes_data(event: Any) -> bool:
    return isinstance(getattr(event, "model", None), ColumnDataSource)


def on(plot: Any, kind: type, action: Callable[[Any], object]) -> None:
    """Answer an event of a Bokeh plot."""
    plot.on_event(kind, lambda event: soon(lambda: action(event)))


def soon(action: Callable[[], object]) -> None:
    """For Panel's own callbacks, which run without the lock that Bokeh's models need."""
    dispatcher(pn.state.curdoc)(action)


def send_at_once(document: Any) -> None:
    """Bokeh sends an update in several small pieces, and TCP would hold the later ones back for 40 ms."""
    for connection in _connections(document):
        connection._socket.set_nodelay(True)
