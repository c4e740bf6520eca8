"""From the file to clusters, UMAP and markers, as a whole process."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import anndata
import pandas as pd
import psutil
from sklearn.metrics import adjusted_rand_score

from benchmarks.inputs import SIZES, WORK, simulated, timed
from explorer.engine.cache import Cache
from explorer.engine.jobs import Engine
from explorer.engine.pipeline import Pipeline
from explorer.engine.reading import reading
from explorer.engine.settings import Settings
from tests.support.command import COMMAND


def measured(*command: object, **environment: str) -> tuple[float, float]:
    """Seconds, and the peak resident gigabytes of the process and its children."""
    started, peak = time.perf_counter(), 0
    with psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, env=os.environ | environment) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children(recursive=True))))
            time.sleep(0.05)
    if process.returncode:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - started, peak / 1e9


def run(tool: str, path: Path) -> tuple[float, float]:
    if tool == "ours":
        return measured(COMMAND, "run", path, "--out", WORK / tool, "--resolution", 1, "--no-cache")
    return measured(sys.executable, Path(__file__).with_name("peers.py"), tool, path, WORK / tool)


def whole_job() -> Iterator[str]:
    for tool in ("ours", "scanpy"):  # both compile on their first run
        run(tool, simulated(SIZES[0]))
    for path in map(simulated, SIZES):
        truth, ours = anndata.read_h5ad(path, backed="r").obs["type"], None
        for tool in ("ours", "scranpy", "scanpy"):
            seconds, peak = run(tool, path)
            ours, cells = ours or seconds, pd.read_csv(WORK / tool / "cells.csv")
            agreement = adjusted_rand_score(truth[cells["cell"]], cells["cluster"])
            stages = json.loads((WORK / tool / "summary.json").read_text())["seconds"]
            yield f"{path.stem} {tool}: {seconds:.1f} s ({seconds / ours:.1f}x), {peak:.2f} GB, ARI {agreement:.3f}"
            yield "    " + ", ".join(f"{stage} {taken:.1f}" for stage, taken in stages.items() if taken > 0.05)


def stages() -> Iterator[str]:
    """On small data, where imports and compiling would hide them: each tool's second run in one process."""
    for path in map(simulated, (1000, SIZES[0])):
        found = {"ours": [_our_stages(path) for _ in range(2)][-1]}
        for peer in ("scranpy", "scanpy"):
            measured(sys.executable, Path(__file__).with_name("peers.py"), peer, simulated(1000), path, WORK / peer)
            found[peer] = json.loads((WORK / peer / "summary.json").read_text())["seconds"]
        for stage in found["ours"]:
            yield f"{path.stem}, {stage}: " + ", ".join(f"{tool} {own[stage]:.2f} s" for tool, own in found.items())


def _our_stages(path: Path) -> dict[str, float]:
    engine = Engine(Cache(None))
    read, data = timed(lambda: engine.get(reading([path])), 1)
    own = Pipeline(data, Settings.of(data, resolution=1))
    steps = {
        "genes": lambda: engine.get(own.genes),
        "pca": lambda: engine.get(own.components),
        "clusters and umap": lambda: (engine.get(own.clusters), engine.get(own.positions)),
        "markers": lambda: engine.get(own.top_markers(engine.get(own.clusters))),
    }
    return {"read": read} | {name: timed(step, 1)[0] for name, step in steps.items()}
