"""Times a click in Chromium."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from tests.support.screen import Screen

# For the last click or key: when the next frame was painted, and when the server's first and last news were.
_CLOCK = """() => {
    const clock = window.clock = {}, painted = (note) => requestAnimationFrame(() => setTimeout(note))
    for (const kind of ["click", "keydown"]) addEventListener(kind, (event) => {
        const own = window.clock = {started: event.timeStamp, heard: performance.now()}
        painted(() => own.response = performance.now() - own.started)
    }, {capture: true})
    const document = Bokeh.documents[0], apply = document.apply_json_patch
    // Searching the page for it, again and again, would take a quarter of a core from the work.
    const bar = [...document.all_models].find((model) => model.class_name == "ProgressBar")
    window.quietFor = () => bar.visible ? 0 : (performance.now() - window.clock.heard) / (window.clock.answer ? 1 : 5)
    document.apply_json_patch = function (patch, ...rest) {
        const own = window.clock
        apply.call(this, patch, ...rest)
        if (patch.events.every((event) => ["value_throttled", "tip"].includes(event.attr))) return
        own.heard = performance.now()
        painted(() => own.answer ??= own.done = performance.now() - own.started)
        painted(() => own.done = performance.now() - own.started)
    }
}"""
_QUIET_MS = 400
_LONGEST_SECONDS = 900


@dataclass(frozen=True)
class Timing:
    feature: str
    seconds: float  # until it is done
    response: float | None = None  # ms to the frame that shows the click, or the server's answer if only that does
    answer: float | None = None  # ms to the server's first answer on the screen
    gigabytes: float | None = None


def clicked(screen: Screen, feature: str, action: Callable[[], object], on_canvas: bool = False) -> Timing:
    action()
    page, deadline = screen.page, time.monotonic() + _LONGEST_SECONDS
    alerts = page.get_by_role("alert").locator("visible=true")
    while page.evaluate("quietFor()") < _QUIET_MS:
        assert time.monotonic() < deadline, feature
        page.wait_for_timeout(150)
    assert not (alerts.count() or screen.faults), (feature, alerts.all_inner_texts(), screen.faults)
    clock = page.evaluate("clock")
    response = clock.get("answer" if on_canvas else "response")
    return Timing(feature, clock.get("done", 0) / 1000, response, clock.get("answer"))


def start_clock(screen: Screen) -> None:
    screen.page.evaluate(_CLOCK)
