import platform
import sys
from functools import partial
from importlib.metadata import version

from benchmarks import (
    browser,
    everything,
    kernels,
    methods,
    million,
    pipelines,
    reading,
    reference,
    robustness,
    room,
    splits,
    whole,
)
from explorer.core.parallel import THREADS

BENCHMARKS = {
    "whole": whole.whole_job,
    "stages": whole.stages,
    "million": million.million,
    "reading": reading.reading,
    "harmony": kernels.harmony,
    "neighbors": kernels.neighbors,
    "partitions": kernels.partitions,
    "markers": kernels.markers,
    "umap": kernels.umap,
    "tsne": kernels.tsne,
    "methods": methods.methods,
    "pipelines": pipelines.pipelines,
    "sweep": methods.sweep,
    "recipes": methods.recipes,
    "robustness": robustness.robustness,
    "stability": robustness.stability,
    "splits": splits.splits,
    "reference": reference.reference,
    "slider": browser.slider,
    "first-frame": browser.first_frame,
    "start": browser.start,
    "room": room.room,
}

narrowing = [word for word in sys.argv[1:] if word in everything.WORDS]
BENCHMARKS["everything"] = partial(everything.everything, *narrowing)
names = [word for word in sys.argv[1:] if word not in narrowing]

if unknown := set(names) - BENCHMARKS.keys():
    sys.exit(f"There is no benchmark {min(unknown)}. There are: {', '.join(BENCHMARKS)}.")
peers = ", ".join(f"{name} {version(name)}" for name in ("scranpy", "scanpy", "igraph", "umap-learn"))
print(f"{THREADS} cores, Python {platform.python_version()}, {peers}")
for name in names or BENCHMARKS:
    print(f"\n{name}")
    for line in BENCHMARKS[name]():
        print(f"  {line}", flush=True)
