"""Every control and panel of the dashboard, pressed in turn and timed in Chromium."""

import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.browser import dashboard
from explorer.resources import SAMPLE
from tests.support.screen import Screen

# For the last click or key: when the next frame was painted, and when the server's first and last news were.
_CLOCK = """() => {
    const clock = window.clock = {}, painted = (note) => requestAnimationFrame(() => setTimeout(note))
    for (const kind of ["click", "keydown"]) addEventListener(kind, (event) => {
        const own = window.clock = {started: event.timeStamp, heard: performance.now()}
        painted(() => own.response = performance.now() - own.started)
    }, {capture: true})
    const document = Bokeh.documents[0], apply = document.apply_json_patch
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
_PAGES = {
    "Markers": ("Dot plot", "Heatmap", "Violins", "Table"),
    "Silhouette": (),
    "Names": ("Gate", "Record"),
    "Validate": ("Bootstrap", "Thinning", "Split test"),
    "Tree": ("Steps",),
    "Samples": (),
    "Data": ("QC", "Doublets", "Normalise", "Genes", "PCs", "Batch"),
    "Sweep": ("Run", "Agreement"),
}


@dataclass(frozen=True)
class Timing:
    feature: str
    seconds: float  # until it is done
    response: float | None = None  # ms to the frame that shows the click, or the server's answer if only that does
    answer: float | None = None  # ms to the server's first answer on the screen
    gigabytes: float | None = None


def clicked(screen: Screen, feature: str, action: Callable[[], object], on_canvas: bool = False) -> Timing:
    action()
    busy = screen.page.get_by_role("button", name="Cancel")
    while (
        screen.page.evaluate("(performance.now() - clock.heard) / (clock.answer ? 1 : 5)") < _QUIET_MS or busy.count()
    ):
        screen.page.wait_for_timeout(150)
    clock = screen.page.evaluate("clock")
    assert not screen.page.get_by_role("alert").count() or not screen.page.get_by_role("alert").first.is_visible(), (
        feature
    )
    return Timing(
        feature, clock.get("done", 0) / 1000, clock.get("answer" if on_canvas else "response"), clock.get("answer")
    )


def on_the_map(screen: Screen) -> Iterator[Timing]:
    do, gene = partial(clicked, screen), screen.column("Marker genes")[0]
    spot = screen.place("map", *screen.dots()[0])
    yield do("click a cluster on the map", lambda: screen.page.mouse.click(*spot), on_canvas=True)
    yield do("click a cluster in the list", screen.rows("Clusters").nth(1).click)
    yield do("clear the selection", lambda: screen.press("Clear"))
    yield do("paint a marker", screen.rows("Marker genes").first.click)
    yield do("paint a typed gene", lambda: screen.type("Gene", gene.lower()))
    yield do("colour by cluster", lambda: screen.choose("Colour by", "Clusters"))


def tour(screen: Screen) -> Iterator[Timing]:
    do = partial(clicked, screen)
    yield do("a new resolution, with markers", lambda: screen.type("Resolution, typed", 0.9))
    yield from on_the_map(screen)
    for tab, pages in _PAGES.items():
        if tab != "Markers":
            yield do(tab, partial(screen.tab, tab))
        for page in pages:
            yield do(f"{tab}: {page}", partial(screen.press, page))
    screen.tab("Markers")
    yield do("other neighbours", lambda: screen.type("Neighbours (k), typed", 15))
    yield do("pin", lambda: screen.press("Pin as A"))
    for method in ("Louvain", "k-means", "Ward", "Leiden"):
        yield do(f"method {method}", partial(screen.choose, "Method", method))
    for page in ("Flow", "Purity", "Modularity", "Unpin", "Noise twin", "Hide twin", "Lessons", "Link"):
        yield do(page, partial(screen.press, page))
    do("", partial(screen.tab, "Markers"))
    do("", screen.rows("Clusters").first.click)
    yield do("name", lambda: screen.type("Name these cells", "A type"))
    yield do("zoom", lambda: screen.press("Zoom"))
    yield do("undo", lambda: screen.press("Undo"))
    yield do("export dialog", lambda: screen.press("Export"))
    with tempfile.TemporaryDirectory() as folder:
        screen.type("Folder", folder)
        yield do("export", lambda: screen.press("Write all"))
    screen.page.keyboard.press("Escape")


def start_clock(screen: Screen) -> None:
    screen.page.set_default_timeout(0)
    screen.page.evaluate(_CLOCK)


def in_the_browser(path: Path) -> Iterator[Timing]:
    def since(started: float, screen: Screen) -> float:
        screen.until(screen.labels)
        return time.perf_counter() - started

    with tempfile.TemporaryDirectory() as home:
        with dashboard(path, CLUSTER_MICROSCOPE_HOME=home) as (screen, started):
            yield Timing("first map, from the command", since(started, screen))
            start_clock(screen.ready())
            yield from tour(screen)
            screen.press("Open data")
            clicked(screen, "", partial(screen.press, "Files"))
            clicked(screen, "", partial(screen.type, "Path", SAMPLE))
            yield clicked(screen, "open it again", partial(screen.type, "Path", path))
        with dashboard(path, CLUSTER_MICROSCOPE_HOME=home) as (screen, started):
            yield Timing("open it again, from the command", since(started, screen))
