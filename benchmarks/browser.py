"""What the user waits for, timed in Chromium."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.inputs import SIZES, simulated
from explorer.resources import SAMPLE
from tests.support.command import COMMAND
from tests.support.screen import MODEL, Screen, launch, serving

# From the next key press or click to the first frame after the map's dots have changed.
_WATCH = f"""(source) => {{
    const dots = ({MODEL})(source), before = JSON.stringify(Object.values(dots.data)[0].slice(0, 2000))
    window.waited = new Promise((resolve) => {{
        let started
        for (const kind of ["keydown", "click"]) addEventListener(kind, (e) => started = e.timeStamp, {{capture: true}})
        dots.change.connect(() => {{
            if (JSON.stringify(Object.values(dots.data)[0].slice(0, 2000)) !== before) {{
                requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - started)))
            }}
        }})
        setTimeout(() => resolve(null), 3000)
    }})
}}"""


@contextmanager
def dashboard(path: Path, **environment: str) -> Iterator[tuple[Screen, float]]:
    """A new server with an empty cache, and when its command was given."""
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        browser, started = launch(playwright), time.perf_counter()
        with serving(COMMAND, path, "--no-browser", **{"CLUSTER_MICROSCOPE_HOME": home} | environment) as url:
            yield Screen(browser, url), started


def waited(screen: Screen, source: str, action: Callable[[], None]) -> float | None:
    """Milliseconds, or None if the action changed nothing."""
    screen.page.evaluate(_WATCH, source)
    action()
    return screen.page.evaluate("window.waited")


def slider(sizes: tuple[int, ...] = SIZES) -> Iterator[str]:
    for path in (SAMPLE, *map(simulated, sizes)):
        with dashboard(path) as (screen, _):
            keys, handle = ["ArrowRight"] * 10 + ["ArrowLeft"] * 10, screen.ready().slider("Resolution")
            handle.press("End")  # the farthest stop is the last to be computed ahead
            screen.settled("Leiden, resolution 5,").page.wait_for_timeout(20_000 if path != SAMPLE else 2000)
            times = []
            for key in keys[::-1]:
                times.append(waited(screen, "map paint", lambda key=key, handle=handle: handle.press(key)))
                screen.page.wait_for_timeout(700)
            changed = [ms for ms in times if ms]
            yield f"{path.stem}: median {median(changed):.0f} ms, worst {max(changed):.0f} ms, of {len(changed)} moves"


def first_frame() -> Iterator[str]:
    with dashboard(path := simulated(SIZES[0])) as (screen, _):
        screen.ready().page.wait_for_timeout(5000)
        yield f"t-SNE of {path.stem}: {waited(screen, 'map spots', lambda: screen.choose('Map', 't-SNE')):.0f} ms"


def start() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as compiled:
        both = {"CLUSTER_MICROSCOPE_HOME": home, "NUMBA_CACHE_DIR": compiled}
        for case, environment in (
            ("the first ever", both),
            ("a later one", both),
            ("with an empty cache", {"NUMBA_CACHE_DIR": compiled}),
        ):
            with dashboard(SAMPLE, **environment) as (screen, started):
                screen.until(lambda screen=screen: screen.labels())
                yield f"{case}: coloured after {time.perf_counter() - started:.1f} s"
                screen.ready().page.wait_for_timeout(3000)
