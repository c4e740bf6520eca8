"""Every feature through the browser, the command line and Python, on each kind and size of data."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

import explorer
from benchmarks.clicks import Timing
from benchmarks.inputs import SHAPES, WORK, real, simulated, timed
from benchmarks.tour import in_the_browser
from benchmarks.whole import measured
from tests.support.command import COMMAND

SIZES = "1000", "10000", "100000"
_COMMANDS = {
    "run": ("run", "--no-cache"),
    "run, filling the cache": ("run",),
    "run, from the cache": ("run",),
    "sweep": ("sweep",),
    "validate": ("validate",),
    "export": ("run", "--bundle", "--details"),
    "robustness": ("robustness",),
}
_METHODS = "louvain", "walktrap", "kmeans", "ward", "hdbscan", "sc3"


def on_the_command_line(path: Path) -> Iterator[Timing]:
    with tempfile.TemporaryDirectory() as home:
        for number, (feature, words) in enumerate(_COMMANDS.items()):
            out = Path(home, str(number))
            seconds, peak = measured(COMMAND, *words, path, "--out", out, CLUSTER_MICROSCOPE_HOME=home)
            yield Timing(feature, seconds, gigabytes=peak)


def _calls(path: Path, folder: str) -> Iterator[tuple[str, Callable[[], object]]]:
    yield "run", lambda: explorer.run(path)
    yield "another resolution", lambda: explorer.run(path, resolution=0.9)
    for method in _METHODS:
        yield f"method {method}", lambda method=method: explorer.run(path, method=method)
    if "sample" in explorer.run(path).cells:
        yield "batch correction", lambda: explorer.run(path, batch=explorer.run(path).summary["settings"]["sample"])
    yield "t-SNE", lambda: explorer.run(path, layout="tsne")
    yield "details", lambda: explorer.run(path, details=True)
    yield "sweep", lambda: explorer.sweep(path)
    yield "validate", lambda: explorer.validate(path)
    yield "robustness", lambda: explorer.robustness(path)
    project = explorer.Project(path)
    yield "zoom and name", lambda: (project.zoom("A", clusters=[1]), project.name("B", clusters=[1]), project.result())
    yield "export", lambda: project.export(Path(folder, "export"))


def in_python(path: Path) -> Iterator[Timing]:
    """One new process, in which each call finds the earlier ones' results."""
    with tempfile.TemporaryDirectory() as home:
        words, environment = (
            [sys.executable, "-m", __name__, path, home],
            os.environ | {"CLUSTER_MICROSCOPE_HOME": home},
        )
        with subprocess.Popen(words, env=environment, stdout=subprocess.PIPE) as process:
            yield from (Timing(*json.loads(line)) for line in process.stdout)
        assert process.returncode == 0


INTERFACES = {"browser": in_the_browser, "command": on_the_command_line, "python": in_python}
WORDS = (*INTERFACES, *SHAPES, "real", *SIZES)


def everything(*words: str) -> Iterator[str]:
    """All of it takes hours. Words narrow it to some interfaces, shapes or sizes."""
    interfaces, shapes, sizes = (
        [w for w in own if w in words] or own for own in (INTERFACES, [*SHAPES, "real"], SIZES)
    )
    inputs = [(s, n, simulated(int(n), s)) for s in shapes if s != "real" for n in sizes]
    inputs += [(path.stem, "real", path) for path in real("kang_ifnb", "baron_mouse1") if "real" in shapes]
    for interface in interfaces:
        rows = []
        for shape, size, path in inputs:
            rows += [vars(own) | {"data": shape, "cells": size} for own in INTERFACES[interface](path)]
            table = pd.DataFrame(rows).assign(interface=interface)
            table.to_csv(WORK / f"everything_{interface}.csv", index=False)
        for value in (own for own in ("seconds", "gigabytes", "response", "answer") if table[own].notna().any()):
            is_ms = value in ("response", "answer")
            wide = table.pivot_table(value, "feature", ["data", "cells"], sort=False)
            for shape in (own for own in shapes if not is_ms and {(own, n) for n in SIZES[1:]} <= set(wide)):
                wide[shape, "growth"] = wide[shape, SIZES[2]] / wide[shape, SIZES[1]]
            yield f"{interface}: {value}{' (ms)' * is_ms}"
            yield from wide.to_string(float_format=("{:.0f}" if is_ms else "{:.2f}").format).splitlines()


if __name__ == "__main__":
    for feature, call in _calls(Path(sys.argv[1]), sys.argv[2]):
        print(json.dumps([feature, timed(call, 1)[0]]), flush=True)
