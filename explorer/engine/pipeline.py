"""The stages from a partition to its scores and markers, and the map.

What follows a partition is keyed by the partition itself: neighbouring resolutions often give the same one.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.core.cluster.kmeans import within_squares
from explorer.core.embed.layout import Positions
from explorer.core.graph.graph import Graph
from explorer.core.graph.neighbors import Neighbors
from explorer.core.grouping import Grouping
from explorer.core.lanes import WIDTH
from explorer.core.markers.gene_index import GeneIndex
from explorer.core.markers.scores import Comparisons, Scores, batches
from explorer.core.preprocess import qc
from explorer.core.preprocess.doublets import DoubletScores
from explorer.core.preprocess.pca import Components
from explorer.core.validate.artefacts import ClusterQuality, assess
from explorer.core.validate.links import modularity
from explorer.core.validate.scatter import gap
from explorer.core.validate.silhouette import Silhouette, silhouette
from explorer.core.validate.split_test import Split, split_tests
from explorer.engine.clustering import Clustering
from explorer.engine.stage import Stage, digest

TOP_GENES = 100


@dataclass(frozen=True, eq=False)
class Pipeline(Clustering):
    @cached_property
    def scores(self) -> Stage[dict[str, float]]:
        """Of the partition as a whole. NaN is not defined."""
        with_gap, seed = self.settings.method.has_centres and not self.settings.reuse.reuse_labels, self.settings.seed

        def score(groups: Grouping, pcs: Components, graph: Graph) -> dict[str, float]:
            return {
                "clusters": groups.count,
                "unassigned": len(groups.codes) - len(groups.assigned),
                "silhouette": float(np.nanmean(silhouette(pcs.scores, groups).widths)) if groups.count > 1 else np.nan,
                "modularity": modularity(graph, groups),
                "wss": within_squares(pcs.scores, groups),
                "gap": gap(pcs.scores, groups, seed) if with_gap else np.nan,
            }

        return Stage("Scoring the partition", score, (self.clusters, self.components, self.graph), on_disk=True)

    @cached_property
    def positions(self) -> Stage[Positions]:
        return self.or_saved(self._laid_out())

    def _laid_out(self) -> Stage[Positions]:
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

    def splits(self, groups: Grouping, chosen: tuple[int, int] | None = None) -> Stage[list[Split]]:
        """Of each cluster and its nearest, or of two that were chosen."""
        samples, seed = self.samples, self.settings.seed

        def test(pcs: Components, near: Neighbors, kept: qc.KeptCells, genes: Comparisons) -> list[Split]:
            own = samples and samples.take(kept.rows)
            return split_tests(pcs.scores, near.indices, groups, genes.average, own, seed, chosen)

        if groups.count < 2:
            return Stage[list[Split]]("Looking for gaps", list)
        parents = self.components, self.neighbors(1), self.kept, self.comparisons(groups)
        return Stage("Looking for gaps", test, parents, (groups, samples, seed, chosen))

    def comparisons(self, groups: Grouping) -> Stage[Comparisons]:
        """For the markers of any grouping of the cells kept."""
        step, blocks = self.settings.markers, self.annotation(self.settings.markers.block)

        def compare(index: GeneIndex, kept: qc.KeptCells) -> Comparisons:
            return Comparisons.of(index, groups, blocks and blocks.take(kept.rows), step.lfc)

        return Stage(step.label, compare, (self.gene_index, self.kept), (groups, blocks, step.lfc))

    def markers(self, groups: Grouping, group: int, against: int | None = None) -> Stage[Scores]:
        """The scores of one group, against one other or all."""
        label, comparisons = self.settings.markers.label, self.comparisons(groups)
        batch = next(batch for batch in batches(len(groups), len(self.data.genes), WIDTH) if group < batch.stop)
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
