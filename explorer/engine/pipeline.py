"""The stages from a data set to its clusters, map and markers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import xxhash

from explorer.core.cluster.method import TreeMethod
from explorer.core.embed.layout import Positions
from explorer.core.errors import Refusal
from explorer.core.graph.graph import Graph
from explorer.core.graph.neighbors import Neighbors, find_neighbors
from explorer.core.grouping import Grouping
from explorer.core.markers.gene_index import GeneIndex, index_genes
from explorer.core.markers.scores import Comparisons, Scores, batches
from explorer.core.preprocess import qc
from explorer.core.preprocess.normalize import Expression, log_normalize
from explorer.core.preprocess.pca import Components
from explorer.core.preprocess.variable_genes import GeneVariance, model_variance
from explorer.core.validate.silhouette import Silhouette, silhouette
from explorer.engine.settings import Settings
from explorer.engine.stage import Stage
from explorer.io.dataset import Dataset

T = TypeVar("T")

# One search serves every k up to its size, and which one serves depends on k alone.
_SEARCH_SIZES = (20, 50, 90, 200, 500, 1500)
_MOST_NEIGHBORS = 200_000_000


@dataclass(frozen=True, eq=False)
class Pipeline:
    data: Dataset
    settings: Settings

    @cached_property
    def quality(self) -> Stage[qc.Quality]:
        data = self.data
        return Stage("Measuring quality", lambda: qc.measure(data.matrix, data.mitochondrial), (), data.digest, True)

    @cached_property
    def kept(self) -> Stage[qc.KeptCells]:
        step = self.settings.filter
        return Stage(step.label, lambda q: step.run(q, self.data.values == "counts"), (self.quality,), step, True)

    @cached_property
    def expression(self) -> Stage[Expression]:
        def normalize(kept: qc.KeptCells, quality: qc.Quality) -> Expression:
            if self.data.values == "counts":
                return log_normalize(self.data.matrix, kept.rows, quality.total)
            needs_log = self.data.values in ("per_million", "normalized")
            return Expression(self.data.matrix, kept.rows, np.full(len(kept.rows), float(needs_log)))

        return Stage("Normalising", normalize, (self.kept, self.quality))

    @cached_property
    def variance(self) -> Stage[GeneVariance]:
        return Stage(self.settings.genes.label, model_variance, (self.expression,), on_disk=True)

    @cached_property
    def components(self) -> Stage[Components]:
        genes, pca, seed = self.settings.genes, self.settings.pca, self.settings.seed

        def reduce(expression: Expression, variance: GeneVariance) -> Components:
            chosen = genes.run(variance)
            return pca.run(expression, chosen, variance.mean[chosen], seed)

        return Stage(pca.label, reduce, (self.expression, self.variance), (genes, pca, seed), True)

    def neighbors(self, at_least: int) -> Stage[Neighbors]:
        size, seed = next(size for size in _SEARCH_SIZES if size >= at_least), self.settings.seed

        def search(pcs: Components) -> Neighbors:
            cells = len(pcs.scores)
            if cells * size > _MOST_NEIGHBORS:
                raise Refusal(f"{at_least} neighbours for each of {cells:,} cells are too many to hold. Choose fewer.")
            return find_neighbors(pcs.scores, min(size, cells - 1), seed)

        return Stage("Finding neighbours", search, (self.components,), (size, seed), True)

    @cached_property
    def graph(self) -> Stage[Graph]:
        step = self.settings.graph
        return Stage(step.label, step.run, (self.neighbors(step.neighbors),), step)

    @cached_property
    def clusters(self) -> Stage[Grouping]:
        """Its notes include those of the graph."""
        method, seed, on_graph = self.settings.method, self.settings.seed, self.settings.method.input == "graph"
        fits = Stage("Checking the size", lambda kept: method.check_size(len(kept.rows)) or True, (self.kept,), method.name)
        source = self.graph if on_graph else self.components

        def on_input(work: Callable[[Any], T]) -> Callable[[bool, Any], T]:
            return lambda _, given: work(given if on_graph else given.scores)

        def noted(clusters: Grouping, given: Graph | Components) -> Grouping:
            return replace(clusters, notes=(*(given.notes if on_graph else ()), *clusters.notes))

        label = f"Clustering with {method.label}"
        if isinstance(method, TreeMethod):
            tree = Stage(label, on_input(method.tree), (fits, source), replace(method, clusters=1), True)
            return Stage("Cutting the tree", lambda t, given: noted(method.cut(t), given), (tree, source), method, True)
        run = on_input(lambda given: method.run(given, seed))
        return Stage(label, lambda ok, given: noted(run(ok, given), given), (fits, source), (method, seed), True)

    @cached_property
    def positions(self) -> Stage[Positions]:
        layout, seed = self.settings.layout, self.settings.seed
        parents = self.components, self.neighbors(layout.reach)
        return Stage(f"Drawing the {layout.label} map", lambda p, n: layout.run(p.scores, n, seed), parents, (layout, seed), True)

    @cached_property
    def silhouette(self) -> Stage[Silhouette]:
        return Stage("Measuring silhouettes", lambda p, c: silhouette(p.scores, c), (self.components, self.clusters))

    @cached_property
    def gene_index(self) -> Stage[GeneIndex]:
        return Stage("Sorting genes", index_genes, (self.expression,), on_disk=True)

    @cached_property
    def comparisons(self) -> Stage[Comparisons]:
        step = self.settings.markers
        blocks = None if step.block is None else self.annotation(step.block)

        def compare(clusters: Grouping, index: GeneIndex, kept: qc.KeptCells) -> Comparisons:
            return Comparisons.of(index, clusters, blocks and blocks.take(kept.rows), step.lfc)

        settings = step.lfc, blocks and xxhash.xxh3_128_hexdigest(blocks.codes.data)
        return Stage(step.label, compare, (self.clusters, self.gene_index, self.kept), settings)

    def markers(self, cluster: int, of: int, against: Sequence[int] | None = None) -> Stage[Scores]:
        """The scores of one cluster, out of `of`."""
        label = self.settings.markers.label
        batch = next(batch for batch in batches(of, len(self.data.genes)) if cluster < batch.stop)
        auc = Stage(label, lambda comparisons: comparisons.auc(batch), (self.comparisons,), batch)
        return Stage(
            label, lambda comparisons, areas: comparisons.score(cluster, areas[cluster - batch.start], against),
            (self.comparisons, auc), (cluster, against),
        )  # fmt: skip

    def annotation(self, name: str) -> Grouping:
        if name not in self.data.categories:
            known = ", ".join(self.data.categories) or "none"
            raise Refusal(f"The cells have no annotation {name!r} that divides them into groups. They have: {known}.")
        return self.data.categories[name]
