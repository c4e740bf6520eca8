"""Each of our kernels against the best library, on the same input, with the quality of both."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import anndata
import harmonypy
import igraph
import knncolle
import numpy as np
import scranpy
from sklearn.neighbors import NearestNeighbors

from benchmarks.inputs import SIZES, engine, pipeline, real, simulated, timed
from benchmarks.peers import THREADS, scranpy_logs
from explorer.core.embed.layout import Layout
from explorer.core.embed.tsne import Tsne
from explorer.core.embed.umap import Umap, umap_learn
from explorer.core.graph import modularity
from explorer.core.graph.neighbors import Neighbors, find_neighbors
from explorer.core.grouping import Grouping
from explorer.core.markers.gene_index import index_genes
from explorer.core.markers.scores import Comparisons
from explorer.core.parallel import repeatable_blas
from explorer.core.preprocess.harmony import Harmony
from explorer.core.preprocess.pca import Components
from explorer.engine.pipeline import TOP_GENES
from tests.support.data import shared_neighbors

REAL = "pbmc3k_seurat", "zheng_sorted10", "kang_ifnb"


def versus(ours: float, theirs: float, peer: str) -> str:
    return f"{ours:.2f} s, {peer} {theirs:.2f} s ({theirs / ours:.1f}x)"


def neighbors() -> Iterator[str]:
    for path in map(simulated, SIZES):
        pcs = engine.get(pipeline(path).components).scores
        ours, found = timed(partial(find_neighbors, pcs, 20))
        theirs, exact = timed(partial(NearestNeighbors(n_neighbors=20).fit(pcs).kneighbors, return_distance=False), 1)
        recall = shared_neighbors(found.indices, exact)
        yield f"{path.stem}: {versus(ours, theirs, 'scikit-learn')}, recall {recall:.3f}"


def harmony() -> Iterator[str]:
    """Simulated cells are dealt to four batches, each shifted at random."""
    for path in (*real("kang_ifnb"), *map(simulated, SIZES)):
        stages, rng = pipeline(path), np.random.default_rng(0)
        pcs, batches = engine.get(stages.components).scores, stages.samples
        if batches:
            batches = batches.take(engine.get(stages.kept).rows)
        else:
            batches = Grouping.by_size(rng.integers(4, size=len(pcs)))
            pcs = pcs + rng.normal(0, 1, (4, pcs.shape[1])).astype(np.float32)[batches.codes]
        with repeatable_blas():
            ours, found = timed(partial(Harmony("batch").run, Components(pcs), batches, 0))
        theirs, peer = timed(partial(harmonypy.run_harmony, pcs, {"batch": batches.codes}, "batch", verbose=False))
        alike = np.corrcoef((found.scores - pcs).ravel(), (peer.Z_corr - pcs).ravel())[0, 1]
        yield f"{path.stem}: {versus(ours, theirs, 'harmonypy')}, the corrections correlate at {alike:.4f}"


def partitions() -> Iterator[str]:
    random.seed(0)  # igraph draws from Python's generator
    for path in (*real("kang_ifnb"), *map(simulated, SIZES)):
        graph = engine.get(pipeline(path).graph)
        pairs, weights = graph.edges()
        peer = igraph.Graph(graph.nodes, pairs, edge_attrs={"weight": weights})
        for kernel, library in (
            (modularity.leiden, partial(peer.community_leiden, "modularity", "weight")),
            (modularity.louvain, partial(peer.community_multilevel, "weight")),
        ):
            (ours, labels), (theirs, expected) = timed(partial(kernel, graph, 1, 0)), timed(library)
            scores = " and ".join(f"{peer.modularity(found, 'weight'):.4f}" for found in (labels, expected))
            yield f"{path.stem} {kernel.__name__}: {versus(ours, theirs, 'igraph')}, modularity {scores}"


def markers() -> Iterator[str]:
    for path in map(simulated, SIZES):
        yield _markers(path)


def _markers(path: Path) -> str:
    stages = pipeline(path)
    clusters, expression = engine.get(stages.clusters), engine.get(stages.expression)
    once, index = timed(lambda: index_genes(expression), 1)
    with repeatable_blas():
        ours, _ = timed(lambda: Comparisons.of(index, clusters, None, 0).top_table(TOP_GENES), 5)
    logs = scranpy_logs(anndata.read_h5ad(path).X[expression.rows])
    theirs, _ = timed(lambda: scranpy.score_markers(logs, clusters.codes, num_threads=THREADS), 1)
    return f"{path.stem}, all {len(clusters)} clusters: {versus(ours, theirs, 'scranpy')}; sorting once {once:.2f} s"


def _maps(paths: list[Path], layout: Layout, peer: str, theirs: Callable[..., np.ndarray]) -> Iterator[str]:
    """Both get the same components and neighbours. Quality is over each cell's 15 nearest on the map."""
    for number, path in enumerate([paths[0], *paths]):
        stages = pipeline(path)
        pcs, categories = engine.get(stages.components).scores, stages.data.categories
        labels = categories["label" if "label" in categories else "type"].codes[engine.get(stages.kept).rows]
        found, before, seconds, quality = find_neighbors(pcs, layout.reach), find_neighbors(pcs, 15).indices, [], []
        for draw in (lambda *given: layout.run(*given, 0).xy, theirs):
            with repeatable_blas():
                taken, xy = timed(partial(draw, pcs, found), 1)
            near = find_neighbors(xy, 15).indices
            seconds.append(taken)
            quality.append(f"kept {shared_neighbors(before, near):.3f}, purity {(labels == labels[near].T).mean():.3f}")
        if number:  # the first round compiles
            yield f"{path.stem}: {versus(*seconds, peer)}; {' against '.join(quality)}"


def umap() -> Iterator[str]:
    yield from _maps(
        [*real(*REAL), *map(simulated, SIZES)],
        Umap(),
        "umap-learn",
        lambda pcs, found: umap_learn(pcs, found, Umap().min_dist, 0),
    )


def tsne() -> Iterator[str]:
    def in_scranpy(pcs: np.ndarray, found: Neighbors) -> np.ndarray:
        given = knncolle.FindKnnResults(found.indices.astype(np.uint32), found.distances.astype(np.float64))
        return scranpy.run_tsne(given, num_threads=THREADS)

    yield from _maps([*real(*REAL), simulated(SIZES[0])], Tsne(), "scranpy", in_scranpy)
