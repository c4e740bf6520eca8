"""robin's comparison of Louvain and Leiden, by our kernels and through python-igraph."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context

import numpy as np

import explorer
from benchmarks.inputs import engine, pipeline, simulated, timed
from explorer.core.cluster.leiden import Leiden
from explorer.core.cluster.louvain import Louvain
from explorer.core.parallel import THREADS
from explorer.core.validate.robustness import LEVELS, REPLICATES, replicate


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
