"""A million cells: the command from the file, and then the dashboard on what that left in the cache."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import anndata
import pandas as pd
import psutil
from sklearn.metrics import adjusted_rand_score

from benchmarks.browser import dashboard
from benchmarks.clicks import start_clock
from benchmarks.inputs import WORK, simulated
from benchmarks.tour import on_the_map
from benchmarks.whole import measured
from explorer.resources import SAMPLE
from tests.support.command import COMMAND
from tests.support.screen import Screen

_AHEAD_SECONDS = 75  # for the stops next to the last, where each move changes the clusters
_LAPTOP_GIGABYTES = 8


@contextmanager
def _as_a_laptop() -> Iterator[dict[str, str]]:
    """Another process holds the rest of the memory, or the system's file cache would serve the mapped files."""
    rest = max(psutil.virtual_memory().available - _LAPTOP_GIGABYTES * 10**9, 0)
    holding = [sys.executable, "-c", f"held = b'x' * {rest}; print(flush=True); open(0).read()"]
    with subprocess.Popen(holding, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        yield {"CLUSTER_MICROSCOPE_MEMORY": str(_LAPTOP_GIGABYTES)}
        assert holder.poll() is None, "The system ended the process that held the memory."


def million() -> Iterator[str]:
    path = simulated(1_000_000)
    with tempfile.TemporaryDirectory(dir=WORK) as home, _as_a_laptop() as laptop:
        environment = laptop | {"CLUSTER_MICROSCOPE_HOME": home}
        seconds, peak = measured(COMMAND, "run", path, "--out", out := Path(home, "out"), **environment)
        cells, truth = pd.read_csv(out / "cells.csv"), anndata.read_h5ad(path, backed="r").obs["type"]
        agreement = adjusted_rand_score(truth[cells["cell"]], cells["cluster"])
        yield f"run: {seconds:.0f} s, {peak:.1f} GB, ARI {agreement:.3f}"
        yield str(json.loads((out / "summary.json").read_text())["seconds"])
        for own in (SAMPLE, path):
            with dashboard(own, **environment) as (screen, started):
                screen.until(screen.labels)
                yield f"{own.stem}: on the screen after {time.perf_counter() - started:.1f} s"
                screen.ready().slider("Resolution").press("End")
                screen.settled("Leiden, resolution 5,")
                screen.page.wait_for_timeout(1000 * (_AHEAD_SECONDS if own == path else 5))
                yield from _feel(screen)
                server = next(p for p in psutil.Process().children() if "--no-browser" in p.cmdline())
                yield f"  the server holds {server.memory_info().rss / 1e9:.1f} GB"


def _feel(screen: Screen) -> Iterator[str]:
    moves, handle = [], screen.slider("Resolution")
    for key in (["ArrowLeft"] * 2 + ["ArrowRight"] * 2) * 3:
        screen.page.evaluate("untilQuiet()")
        moves.append(_painted(screen, lambda key=key: handle.press(key)))
    yield f"  a stop computed ahead: {median(moves):.0f} ms, at worst {max(moves):.0f}"
    x, y = screen.place("map", *screen.dots()[0])
    screen.page.mouse.move(x, y)
    yield f"  a turn of the wheel: {_painted(screen, lambda: screen.page.mouse.wheel(0, -300), 'wheel'):.0f} ms"
    screen.page.mouse.down()
    yield f"  a step of a pan: {_painted(screen, lambda: screen.page.mouse.move(x + 40, y), 'pointermove'):.0f} ms"
    screen.page.mouse.up()
    screen.press("Reset view")
    screen.page.wait_for_timeout(2000)
    start_clock(screen)
    yield from (
        f"  {own.feature}: answered in {own.answer or 0:.0f} ms, done in {own.seconds:.2f} s"
        for own in on_the_map(screen)
    )


def _painted(screen: Screen, action: Callable[[], object], event: str = "keydown") -> float:
    """Milliseconds from the event to the frame after the map has changed."""
    screen.page.evaluate(
        """(kind) => {
            const image = Bokeh.documents[0].get_model_by_name("map image")
            window.waited = new Promise((resolve) => addEventListener(kind, ({timeStamp}) => {
                const done = () => resolve(performance.now() - timeStamp)
                image.change.connect(() => requestAnimationFrame(() => setTimeout(done)))
            }, {capture: true, once: true}))
        }""",
        event,
    )
    action()
    return screen.page.evaluate("window.waited")
