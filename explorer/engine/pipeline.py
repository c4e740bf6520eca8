"""The stages from prepared cells to their clusters, map and markers.

What follows a partition is keyed by the partition itself: neighbouring resolutions often give the same one.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from explorer.core.cluster.method import Method, TreeMethod
from explorer.core.embed.layout import Positions
from explorer.core.errors import Refusal
from explorer.core.graph.graph import Graph
from explorer.core.graph.neighbors import Neighbors, find_neighbors
from explorer.core.grouping import Grouping
from explorer.core.markers.gene_index import GeneIndex
from explorer.core.markers.scores import Comparisons, Scores, batches
from explorer.core.preprocess import qc
from explorer.core.preprocess.doublets import DoubletScores
from explorer.core.preprocess.pca import Components
from explorer.core.validate.artefacts import ClusterQuality, assess
from explorer.core.validate.silhouette import Silhouette, silhouette
from explorer.engine.preparation import Preparation
from explorer.engine.stage import Stage, digest

# One search serves every k up to its size, and which one serves depends on k alone.
_SEARCH_SIZES = (20, 50, 90, 200, 500, 1500)
_MOST_NEIGHBORS = 200_000_000
TOP_GENES = 100


@dataclass(frozen=True, eq=False)
class Pipeline(Preparation):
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
        if (labels := self.annotation(name := self.settings.reuse.reuse_labels)) is None:
            return self.clusters_by(self.settings.method)
        notes = (f"The clusters are the file's own {name}.",)
        return Stage(
            self.settings.reuse.label,
            lambda kept: replace(labels.take(kept.rows), notes=notes),
            (self.kept,),
            (name, labels),
        )

    def clusters_by(self, method: Method) -> Stage[Grouping]:
        """The result's notes include the graph's."""
        seed, label = self.settings.seed, f"Clustering with {method.label}"
        # First among the parents, so that too many cells are refused before a graph is built.
        fits = Stage("Checking the size", lambda kept: method.check_size(len(kept.rows)), (self.kept,), method.name)
        source = self.graph if method.input == "graph" else self.components

        def data(given: Graph | Components) -> Any:
            return given if isinstance(given, Graph) else given.scores

        def noted(clusters: Grouping, given: Graph | Components) -> Grouping:
            return replace(clusters, notes=given.notes + clusters.notes) if isinstance(given, Graph) else clusters

        if isinstance(method, TreeMethod):
            uncut = replace(method, clusters=1)
            tree = Stage(label, lambda _, given: uncut.tree(data(given)), (fits, source), uncut, True)
            return Stage("Cutting the tree", lambda t, given: noted(method.cut(t), given), (tree, source), method, True)
        return Stage(
            label,
            lambda _, given: noted(method.run(data(given), seed), given),
            (fits, source),
            (method, seed),
            True,
        )

    @cached_property
    def positions(self) -> Stage[Positions]:
        if name := self.settings.reuse.reuse_map:
            stored = self.data.embeddings[name]
            return Stage(
                self.settings.reuse.label, lambda kept: Positions(stored[kept.rows, :2]), (self.kept,), digest(stored)
            )
        layout, seed = self.settings.layout, self.settings.seed
        parents = self.components, self.neighbors(layout.reach)
        return Stage(
            f"Drawing the {layout.label} map",
            lambda p, n: layout.run(p.scores, n, seed),
            parents,
            (layout, seed),
            True,
        )

    def silhouette(self, groups: Grouping) -> Stage[Silhouette]:
        return Stage("Measuring silhouettes", lambda pcs: silhouette(pcs.scores, groups), (self.components,), groups)

    def comparisons(self, groups: Grouping) -> Stage[Comparisons]:
        """For the markers of any grouping of the cells kept."""
        step, blocks = self.settings.markers, self.annotation(self.settings.markers.block)

        def compare(index: GeneIndex, kept: qc.KeptCells) -> Comparisons:
            return Comparisons.of(index, groups, blocks and blocks.take(kept.rows), step.lfc)

        return Stage(step.label, compare, (self.gene_index, self.kept), (groups, blocks, step.lfc))

    def markers(self, groups: Grouping, group: int, against: int | None = None) -> Stage[Scores]:
        """The scores of one group, against one other or all."""
        label, comparisons = self.settings.markers.label, self.comparisons(groups)
        batch = next(batch for batch in batches(len(groups), len(self.data.genes)) if group < batch.stop)
        auc = Stage(label, lambda given: given.auc(batch), (comparisons,), batch)

        def score(given: Comparisons, areas: np.ndarray) -> Scores:
            return given.score(group, areas[group - batch.start], None if against is None else [against])

        return Stage(label, score, (comparisons, auc), (group, against))

    def top_markers(self, groups: Grouping) -> Stage[dict[str, np.ndarray]]:
        parents = (self.comparisons(groups),)
        return Stage(self.settings.markers.label, lambda given: given.top_table(TOP_GENES), parents, "top", True)

    def cluster_quality(self, groups: Grouping, with_doublets: bool) -> Stage[ClusterQuality]:
        samples, limit = self.samples, self.settings.doublets.doublet_limit

        def judge(kept: qc.KeptCells, quality: qc.Quality, scores: DoubletScores | None = None) -> ClusterQuality:
            own = qc.Quality(**{name: getattr(quality, name)[kept.rows] for name in qc.MEASURES})
            called = scores.cells[kept.rows] > limit if scores and len(scores.simulated) else None
            return assess(groups, own, self.are_counts, samples and samples.take(kept.rows), called)

        doublets = (self.doublets,) if with_doublets and self.are_counts else ()
        return Stage("Checking the clusters", judge, (self.kept, self.quality, *doublets), (groups, limit))
