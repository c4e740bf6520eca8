"""robin's comparison of Louvain and Leiden, by our kernels and through python-igraph; and the other checks."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context

import numpy as np

import explorer
from benchmarks.inputs import SIZES, engine, pipeline, simulated, timed
from explorer.core.cluster.leiden import Leiden
from explorer.core.cluster.louvain import Louvain
from explorer.core.parallel import THREADS
from explorer.core.validate.robustness import LEVELS, REPLICATES, replicate
from explorer.engine.robustness import curves, one_replicate
from explorer.engine.stability import thinning
from explorer.engine.twin import Twin
from explorer.engine.verdicts import judging
from explorer.resources import SAMPLE


def _in_igraph(nodes: int, pairs: np.ndarray, level: float) -> None:
    import igraph

    graph = igraph.Graph(nodes, pairs)
    graph.rewire(round(level * len(pairs)))
    graph.community_multilevel()
    graph.community_leiden("modularity")


def robustness() -> Iterator[str]:
    """Unweighted, since igraph's rewiring drops weights. igraph does one replicate, and no distances."""
    explorer.robustness(resolution=2, cache=False)  # compiles
    seconds, _ = timed(lambda: explorer.robustness(cache=False), 1)
    yield f"The sample against a random graph, from its file: {seconds:.1f} s"
    graph, methods = (
        engine.get(pipeline(simulated(29_000), neighbors=20, weights="seurat").graph),
        (Louvain(1), Leiden(1)),
    )
    graph = replace(graph, weights=np.ones_like(graph.weights))
    before, pairs = [method.run(graph, 0) for method in methods], graph.edges()[0]
    ours, _ = timed(lambda: [replicate(graph, methods, before, (0, number)) for number in range(REPLICATES)], 1)
    with ProcessPoolExecutor(THREADS, get_context("fork")) as pool:
        theirs = (
            REPLICATES * timed(lambda: list(pool.map(partial(_in_igraph, graph.nodes, pairs), LEVELS[:0:-1])), 1)[0]
        )
    yield f"{graph.nodes:,} cells, {len(pairs):,} edges: {ours:.1f} s, igraph {theirs:.0f} s ({theirs / ours:.1f}x)"


def stability() -> Iterator[str]:
    """What the Validate tab and the cluster list wait for, once the clusters and their markers are there."""
    for path in (SAMPLE, *map(simulated, SIZES)):
        stages = pipeline(path, resolution=0.5)
        groups, some = engine.get(stages.clusters), curves(stages.data, {"resolution": 0.5}, {"random": "random"}, True)
        engine.get(stages.comparisons(groups))
        jobs = {
            "suggestion": stages.survey,
            "first verdicts": judging(stages, groups, False),
            "full verdicts": judging(stages, groups, True),
            "twin": Twin.of(stages).clusters,
            "thinning to half": thinning(stages, 0.5),
            "one replicate of rewiring": one_replicate(some, 0),
        }
        times = (f"{name} {timed(partial(engine.get, job), 1)[0]:.2f} s" for name, job in jobs.items())
        yield f"{path.stem}: {', '.join(times)}"
