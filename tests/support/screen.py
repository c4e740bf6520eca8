"""The dashboard in a real browser, for tests and benchmarks."""

import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import numpy as np
import psutil
from playwright.sync_api import expect

PATIENCE = float(os.environ.get("CLUSTER_MICROSCOPE_TEST_PATIENCE", 60))  # seconds
expect.set_options(timeout=PATIENCE * 1000)

MODEL = "(name) => window.Bokeh?.documents[0]?.get_model_by_name(name)"


# News from the server can overwrite a box in the middle of typing.
_LISTEN = """{
    let last = 0
    const Plain = WebSocket
    window.WebSocket = class extends Plain {
        constructor(...given) {
            super(...given)
            this.addEventListener("message", () => last = performance.now())
        }
    }
    window.untilQuiet = async () => {
        for (let turn = 0; turn < 8 && (turn == 0 || performance.now() - last < 200); turn++) {
            await new Promise((resolve) => setTimeout(resolve, 100))
        }
    }
}"""


def chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=chromium(), args=["--disable-background-networking"])


@contextmanager
def serving(*command, before=None, **environment):
    """Start a server, and give the address that it prints. The lines `before` that are added to a list."""
    with subprocess.Popen(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | environment,
    ) as process:
        try:
            lines = [] if before is None else before
            while not (found := re.search(r"http://(localhost|127.0.0.1):\S+", line := process.stdout.readline())):
                assert line, "".join(lines)
                lines.append(line)
            yield found[0]
        finally:
            for part in (*psutil.Process(process.pid).children(recursive=True), process):
                part.kill()
            print(said := process.stdout.read())
    assert "Traceback" not in said


class Screen:
    def __init__(self, browser, url, width=1366, height=768, **context):
        self.page = page = browser.new_page(viewport={"width": width, "height": height}, **context)
        page.set_default_timeout(PATIENCE * 1000)
        self.faults = faults = []
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(re.sub(r"\?v=\w+", "", error.stack)))
        page.on(
            "request",
            lambda request: (
                urlsplit(request.url).hostname in (None, "localhost", "127.0.0.1") or faults.append(request.url)
            ),
        )
        page.add_init_script(_LISTEN)
        page.goto(url)

    def until(self, check, failure=""):
        """Wait for a true answer, and return it."""
        deadline = time.monotonic() + PATIENCE
        while not (answer := check()):
            assert time.monotonic() < deadline and not self.faults, self.faults or failure
            self.page.wait_for_timeout(70)
        return answer

    def data(self, source, column):
        """What a plot holds, by the name of its data source."""
        return self.page.evaluate(
            f"([name, column]) => Array.from(({MODEL})(name)?.data[column] ?? [])", [source, column]
        )

    def pixels(self, name="map"):
        """How many pixels of the map have each colour, most first, without the background."""
        counts = self.page.evaluate(
            f"""(name) => {{
                const counts = {{}}
                for (const pixel of ({MODEL})(name)?.data.image[0] ?? []) counts[pixel] = (counts[pixel] ?? 0) + 1
                return Object.values(counts)
            }}""",
            f"{name} image",
        )
        return sorted(counts, reverse=True)[1:]

    def colours(self, name="map"):
        """Each dot's colour, without its opacity."""
        return np.array(self.data(f"{name} paint", "colour"), np.uint32) & 0xFFFFFF

    def lit(self):
        """How many dots are not greyed out."""
        return int((np.array(self.data("map paint", "colour"), np.uint32) >> 24 >= 96).sum())

    def labels(self, name="map"):
        return self.data(f"{name} labels", "text")

    def _showing(self, text):
        return self.page.get_by_text(text).locator("visible=true").count()

    # Playwright's own assertions come to look only once a second.
    def sees(self, text):
        self.until(lambda: self._showing(text), f"{text!r} is not on the screen")

    def misses(self, text):
        self.until(lambda: not self._showing(text), f"{text!r} is still on the screen")

    def settled(self, caption="Leiden"):
        """Wait for a finished map of the partition whose caption begins so."""
        wanted = re.compile(rf"^(B: )?{re.escape(caption)}(?!.*not finished)")
        self.until(self.page.locator(".caption", has_text=wanted).count, f"No caption begins with {caption!r}")
        self.until(self.pixels)
        return self

    def ready(self):
        """Wait for the whole first view."""
        self.settled().sees("Markers of cluster 1")
        return self

    def press(self, label):
        self.page.get_by_role("button", name=re.compile(rf"^{re.escape(label)}(:|$)")).click()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=re.compile(rf"^{re.escape(label)} ")).click()
        self.page.get_by_role("menuitem", name=option, exact=True).click()
        self.page.mouse.move(0, 0)  # or it might rest on a cluster's row, and light that up

    def type(self, label, text):
        box = self.page.get_by_label(label, exact=True).and_(self.page.locator("input"))
        box.wait_for()
        self.page.evaluate("untilQuiet()")
        box.fill(str(text))
        box.press("Enter")

    def select(self, *clusters):
        """By their places in the list, from 1."""
        for place, cluster in enumerate(clusters):
            self.rows("Clusters").nth(cluster - 1).click(modifiers=["Shift"] * bool(place))
        self.page.mouse.move(0, 0)
        self.sees(re.compile(f"^Clusters? {', '.join(map(str, sorted(clusters)))}: "))

    def name(self, text):
        self.type("Name these cells", text)
        self.until(lambda: text in self.labels())

    def slider(self, label):
        return self.page.get_by_role("slider", name=label)

    def rows(self, table):
        return self.page.get_by_role("table", name=table).locator("tbody tr")

    def column(self, table, number=0):
        return self.rows(table).locator(f"td:nth-child({number + 1})").all_inner_texts()

    def place(self, plot, x, y):
        """Where a point of a plot is on the screen."""
        return self.page.evaluate(
            f"""([name, x, y]) => {{
                const view = Bokeh.index.find_one(({MODEL})(name)), box = view.canvas_view.el.getBoundingClientRect()
                return [box.left + view.frame.x_scale.compute(x), box.top + view.frame.y_scale.compute(y)]
            }}""",
            [plot, x, y],
        )

    def dots(self):
        """Read in one step: the map may change between two."""
        both = f"() => ['x', 'y'].map(axis => Array.from(({MODEL})('map spots')?.data[axis] ?? []))"
        return np.column_stack(self.page.evaluate(both))

    def drag(self, points):
        self.page.mouse.move(*points[0])
        self.page.mouse.down()
        for point in points[1:]:
            self.page.mouse.move(*point, steps=6)
        self.page.mouse.up()
