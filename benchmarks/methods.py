"""Every method's accuracy and time, a sweep against scanpy, and the recipes against the tools that they follow."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import anndata
import numpy as np
import psutil
from sklearn.metrics import adjusted_rand_score

import explorer
from benchmarks.inputs import SIZES, engine, pipeline, real, simulated, timed
from explorer.core.cluster.leiden import Leiden
from explorer.core.cluster.registry import METHODS, PUBLISHED
from explorer.engine.cache import Cache
from explorer.engine.jobs import Engine
from explorer.engine.pipeline import Pipeline
from explorer.engine.reading import reading
from explorer.engine.report import Run, analyse_grid
from tests.support.outside import FOLDER, PANEL, Reference

TABLE = Path(__file__).parents[1] / "docs" / "accuracy.md"


def accuracy(path: Path, **options: object) -> float:
    stages = pipeline(path, **{"qc": False, "resolution": None} | options)
    truth = stages.data.categories["label" if "label" in stages.data.categories else "type"]
    return adjusted_rand_score(truth.codes[engine.get(stages.kept).rows], engine.get(stages.clusters).codes)


def _prepared(stages: Pipeline) -> Engine:
    """An engine that holds all that the first view would have left, but no partition."""
    fresh = Engine(Cache(None))
    for stage in (stages.kept, stages.expression, stages.genes, stages.components, stages.graph):
        fresh.cache.put(stage, engine.get(stage))
    return fresh


def cost(path: Path, method: str) -> tuple[float, float]:
    """Seconds, and the further gigabytes at the peak, with child processes."""
    stages, process = pipeline(path, qc=False, resolution=None, method=method), psutil.Process()
    fresh, done, used = _prepared(stages), threading.Event(), list[int]()

    def watch() -> None:
        while not used or not done.wait(0.05):
            with suppress(psutil.NoSuchProcess):
                used.append(sum(part.memory_info().rss for part in (process, *process.children())))

    threading.Thread(target=watch).start()
    time.sleep(0.05)
    seconds, found = timed(lambda: fresh.get(stages.clusters), 1)
    done.set()
    engine.cache.put(stages.clusters, found)
    return seconds, (max(used) - used[0]) / 1e9


def methods() -> Iterator[str]:
    """Rewrites the table in the docs."""
    heads = [
        "Method",
        "Mean",
        *(name.replace("_", " ") for name in PANEL),
        "10,000 cells",
        "100,000 cells",
        "ARI there",
    ]
    lines = [heads, ["---"] * len(heads)]
    for name in (name for name, method in METHODS.items() if method not in PUBLISHED):
        found = [accuracy(path, method=name) for path in real(*PANEL)]
        (small, _), (large, memory) = (cost(simulated(cells), name) for cells in SIZES)
        times = f"{small:.1f} s", f"{large:.1f} s, {memory:.1f} GB", f"{accuracy(simulated(SIZES[1]), method=name):.2f}"
        lines.append([f"`{name}`", f"**{np.mean(found):.2f}**", *(f"{ari:.2f}" for ari in found), *times])
        yield " ".join(lines[-1])
    best = [max(accuracy(path, resolution=stop) for stop in Leiden().stops) for path in real(*PANEL)]
    lines.append(["`leiden`, best stop", f"**{np.mean(best):.2f}**", *(f"{ari:.2f}" for ari in best), "", "", ""])
    yield " ".join(lines[-1])
    rewrite(TABLE, "| Method |", lines)


def rewrite(page: Path, begin: str, lines: list[list[str]]) -> None:
    """The table that begins so."""
    before, _, rest = page.read_text("utf-8").partition(begin)
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    page.write_text(f"{before}{table}\n\n{rest.partition(chr(10) * 2)[2]}".rstrip() + "\n", "utf-8")


def sweep() -> Iterator[str]:
    """Both start from their own neighbour graph of the same components. Ours scores each partition too."""
    import scanpy as sc

    stages, stops = pipeline(path := simulated(SIZES[1])), Leiden().stops[-20:]
    fresh = _prepared(stages)
    fresh.get(reading([path]))
    ours, _ = timed(lambda: analyse_grid(Run(fresh, {}, None), [path], {"resolution": stops}), 1)
    data = anndata.AnnData(np.array(engine.get(stages.components).scores))
    sc.pp.neighbors(data, 15)
    theirs, _ = timed(lambda: [sc.tl.leiden(data, stop, flavor="igraph", n_iterations=2) for stop in stops], 1)
    yield f"{len(stops)} stops at {SIZES[1]:,} cells: {ours:.1f} s, scanpy {theirs:.1f} s ({theirs / ours:.1f}x)"


def recipes() -> Iterator[str]:
    import scanpy as sc

    def leiden(data: anndata.AnnData, seed: int) -> np.ndarray:
        sc.tl.leiden(data, flavor="igraph", n_iterations=2, rng=seed)
        return np.array(data.obs["leiden"])

    (blood,) = real("pbmc3k_seurat")
    alike = [accuracy(blood, preset="seurat", resolution=0.5, seed=seed) for seed in range(3)]
    yield f"Seurat, against its tutorial's clusters, with three seeds: {np.round(alike, 2)}"
    for path in real("pbmc3k_seurat", "zheng_sorted10", "baron_mouse1"):
        data = anndata.read_h5ad(path)
        sc.pp.normalize_total(data)
        sc.pp.log1p(data)
        sc.pp.highly_variable_genes(data, n_top_genes=2000)
        sc.pp.pca(data, 50)
        sc.pp.neighbors(data, 15)
        first, second = (leiden(data, seed) for seed in (0, 1))
        ours = explorer.run(path, preset="scanpy", qc=False, layout="pca", cache=False).cells["cluster"]
        alike = [adjusted_rand_score(first, other) for other in (ours, second)]
        yield f"scanpy, {path.stem}: {alike[0]:.2f}; scanpy against itself with another seed: {alike[1]:.2f}"
    reference = Reference(Path(FOLDER or "", "reference"))
    data = anndata.AnnData(reference.matrix("input_counts"))
    ours = explorer.run(data, preset="bioconductor", pcs=20, qc=False, layout="pca", cache=False).cells["cluster"]
    score = adjusted_rand_score(reference.table("memberships")["walktrap"], ours)
    yield f"Bioconductor, against bluster's Walktrap in R: {score:.2f}"
