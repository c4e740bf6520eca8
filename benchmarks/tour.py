"""Every feature of the dashboard, used in turn."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.browser import dashboard
from benchmarks.clicks import Timing, clicked, start_clock
from explorer.resources import SAMPLE
from tests.support.screen import Screen

_PAGES = {
    "Markers": ("Dot plot", "Heatmap", "Violins", "Table"),
    "Silhouette": (),
    "Names": ("Reference", "Gate", "Gene sets", "Record"),
    "Validate": ("Twin", "Bootstrap", "Thinning", "Rewiring", "Split test"),
    "Tree": ("Steps",),
    "Samples": (),
    "Data": ("QC", "Doublets", "Normalise", "Genes", "Cycle", "PCs", "Batch"),
    "Sweep": ("Run", "Silhouette", "Agreement"),
}
_COMPARISONS = "Jaccard", "Flow", "Rand", "Purity", "Modularity", "Pins"


def on_the_map(screen: Screen) -> Iterator[Timing]:
    do, gene = partial(clicked, screen), screen.column("Marker genes")[0]
    spot = screen.place("map", *screen.dots()[0])
    yield do("click a cluster on the map", lambda: screen.page.mouse.click(*spot), on_canvas=True)
    yield do("clear the selection", lambda: screen.press("Clear"))
    yield do("click a cluster in the list", screen.rows("Clusters").nth(1).click)
    do("", lambda: screen.press("Clear"))
    yield do("paint a marker", screen.rows("Marker genes").first.click)
    yield do("paint a typed gene", lambda: screen.type("Gene", gene.lower()))
    yield do("colour by cluster", lambda: screen.choose("Colour by", "Clusters"))


def _markers(screen: Screen) -> Iterator[Timing]:
    do, page = partial(clicked, screen), screen.page
    yield do("sort the markers", page.get_by_role("columnheader", name="Cohen's d").click)
    yield do("another summary", lambda: screen.choose("Summary", "Min-rank"))
    yield do("markers against the nearest", lambda: screen.choose("Against", "The nearest"))
    do("", lambda: screen.choose("Against", "All others"))
    yield do("the markers' options", lambda: screen.press("Options"))
    yield do("p-values", page.get_by_label("Show p-values").check)
    do("", page.get_by_label("Show p-values").uncheck)


def panels(screen: Screen) -> Iterator[Timing]:
    for tab, pages in _PAGES.items():
        if tab != "Markers":
            yield clicked(screen, tab, partial(screen.tab, tab))
        for page in pages:
            yield clicked(screen, f"{tab}: {page}", partial(screen.press, page))
    clicked(screen, "", partial(screen.tab, "Markers"))


def _comparing(screen: Screen) -> Iterator[Timing]:
    do = partial(clicked, screen)
    yield do("pin", lambda: screen.press("Pin as A"))
    for method in ("Louvain", "k-means", "Ward", "Leiden"):
        yield do(f"method {method}", partial(screen.choose, "Method", method))
    for label in (*_COMPARISONS, "Unpin", "Noise twin", "Plain shuffle", "Hide twin"):
        yield do(label, partial(screen.press, label))
    do("", partial(screen.tab, "Markers"))


def _working(screen: Screen) -> Iterator[Timing]:
    do, gene = partial(clicked, screen), screen.column("Marker genes")[0]
    do("", partial(screen.tab, "Names"))
    do("", lambda: screen.press("Gate"))
    yield do("gate", lambda: screen.type("First gene", gene))
    do("", partial(screen.tab, "Markers"))
    do("", lambda: screen.select(1, 2))
    yield do("merge", lambda: screen.press("Merge"))
    yield do("undo", lambda: screen.press("Undo"))
    do("", lambda: screen.select(3))
    yield do("name", lambda: screen.type("Name these cells", "A type"))
    yield do("note", lambda: screen.type("Add a note", "A note"))
    do("", lambda: screen.press("Hold"))
    yield do("markers between two selections", lambda: screen.select(1))
    do("", lambda: screen.press("Release"))
    yield do("zoom", lambda: screen.press("Zoom"))
    yield do("leave the zoom", lambda: screen.press("All cells"))
    yield do("export dialog", lambda: screen.press("Export"))
    with tempfile.TemporaryDirectory() as folder:
        screen.type("Folder", folder)
        yield do("write a plot", lambda: screen.press("Write plot"))
        yield do("export", lambda: screen.press("Write all"))
    screen.page.keyboard.press("Escape")


def tour(screen: Screen) -> Iterator[Timing]:
    do = partial(clicked, screen)
    yield do("a new resolution, with markers", lambda: screen.type("Resolution, typed", 0.9))
    for part in (on_the_map, _markers, panels):
        yield from part(screen)
    yield do("other neighbours", lambda: screen.type("Neighbours (k), typed", 15))
    yield from _comparing(screen)
    yield from _working(screen)
    for label in ("Link", "Lessons", "More settings", "Panel", "Both"):
        yield do(label, partial(screen.press, label))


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
