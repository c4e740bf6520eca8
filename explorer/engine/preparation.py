"""The stages from a data set to the space in which its cells are clustered."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from explorer.core.cluster.leiden import Leiden
from explorer.core.errors import Refusal
from explorer.core.graph.modularity import merge_down
from explorer.core.graph.neighbors import find_neighbors
from explorer.core.graph.snn import NeighborGraph
from explorer.core.grouping import Grouping
from explorer.core.markers.gene_index import GeneIndex, index_genes
from explorer.core.preprocess import qc
from explorer.core.preprocess.cca import align
from explorer.core.preprocess.cell_cycle import CellCycle, cell_cycle, phase_genes
from explorer.core.preprocess.doublets import DoubletScores, doublet_scores
from explorer.core.preprocess.elbow import Elbow, elbow
from explorer.core.preprocess.normalize import Expression, already_normalized
from explorer.core.preprocess.pca import Components
from explorer.core.preprocess.pooling import LEAST_GROUP, SizeFactors, pooled_factors
from explorer.core.preprocess.variable_genes import GeneScores, by_cv2, by_dispersion, by_gini, by_trend, by_vst
from explorer.engine.settings import Settings
from explorer.engine.stage import Stage, digest
from explorer.io.dataset import Dataset

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Preparation:
    data: Dataset
    settings: Settings

    @property
    def are_counts(self) -> bool:
        return self.data.values == "counts"

    def annotation(self, name: str | None) -> Grouping | None:
        return None if name is None else self.data.categories[name]

    @property
    def samples(self) -> Grouping | None:
        return self.annotation(self.settings.filter.sample)

    # Cells

    @cached_property
    def quality(self) -> Stage[qc.Quality]:
        data = self.data
        return Stage("Measuring quality", lambda: qc.measure(data.matrix, data.mitochondrial), (), data.digest, True)

    @cached_property
    def passed(self) -> Stage[qc.KeptCells]:
        """The cells that pass quality control."""
        step, samples = self.settings.filter, self.samples
        return Stage(
            step.label, lambda q: step.run(q, self.are_counts, samples), (self.quality,), (step, samples), True
        )

    @cached_property
    def doublets(self) -> Stage[DoubletScores]:
        samples, seed = self.samples, self.settings.seed

        def score(passed: qc.KeptCells, quality: qc.Quality) -> DoubletScores:
            if not self.are_counts:
                raise Refusal("Doublets are simulated by adding counts, and these data hold none.")
            return doublet_scores(
                self.data.matrix, passed.rows, quality.total, samples and samples.take(passed.rows), seed
            )

        return Stage(self.settings.doublets.label, score, (self.passed, self.quality), seed, True)

    @cached_property
    def kept(self) -> Stage[qc.KeptCells]:
        step, focus, stage = self.settings.doublets, self.data.focus, self.passed
        if step.drop_doublets:
            stage = Stage(step.label, step.run, (self.passed, self.doublets), step, True)
        if (rows := focus.rows) is not None:

            def narrow(kept: qc.KeptCells) -> qc.KeptCells:
                return replace(kept, rows=np.intersect1d(kept.rows, rows, True), notes=(*kept.notes, focus.note))

            stage = Stage("Choosing cells", narrow, (stage,), (focus.digest, focus.note))
        return self.or_saved(stage)

    def or_saved(self, stage: Stage[T]) -> Stage[T]:
        """What a project file holds stands in for what would be computed now."""
        return self.data.focus.saved.get(stage.key, stage)

    # Values

    @cached_property
    def expression(self) -> Stage[Expression]:
        step, data = self.settings.normalization, self.data
        if not self.are_counts:
            return Stage(step.label, lambda kept: already_normalized(data.matrix, kept.rows, data.values), (self.kept,))
        if step.normalization == "pooled":
            return Stage(
                step.label,
                lambda kept, pooled: replace(step.run(data.matrix, kept.rows, pooled.factors), notes=pooled.notes),
                (self.kept, self._pooled),
            )
        return Stage(
            step.label,
            lambda kept, q: step.run(data.matrix, kept.rows, q.total[kept.rows]),
            (self.kept, self.quality),
            step,
        )

    @property
    def _pooled(self) -> Stage[SizeFactors]:
        """Cells are pooled within rough clusters, as by scran's quickCluster."""
        settings, seed = self.settings, self.settings.seed
        rough = Preparation(
            self.data, replace(Settings.of(self.data, seed=seed), filter=settings.filter, doublets=settings.doublets)
        )

        def pool(kept: qc.KeptCells, quality: qc.Quality, pcs: Components) -> SizeFactors:
            step = NeighborGraph()
            graph = step.run(find_neighbors(pcs.scores, min(step.neighbors, len(kept.rows) - 1), seed))
            groups = Leiden(0.5).run(graph, seed)
            while len(groups) > 1 and groups.sizes.min() < LEAST_GROUP:
                count = max(1, min(len(groups) - 1, len(kept.rows) // LEAST_GROUP))
                groups = Grouping.by_size(merge_down(graph, groups.codes, count))
            return pooled_factors(self.data.matrix, kept.rows, quality.total[kept.rows], groups)

        return Stage("Pooling cells", pool, (self.kept, self.quality, rough.uncorrected), seed, True)

    @cached_property
    def gene_index(self) -> Stage[GeneIndex]:
        return Stage("Sorting genes", index_genes, (self.expression,), on_disk=True)

    @cached_property
    def cycle(self) -> Stage[CellCycle]:
        sets = phase_genes(self.data.genes)
        return Stage(
            "Scoring the cell cycle", lambda given: cell_cycle(given, sets), (self.expression,), digest(*sets), True
        )

    # Genes

    @cached_property
    def gene_scores(self) -> Stage[GeneScores]:
        step, samples = self.settings.genes, self.samples

        def trend(expression: Expression) -> GeneScores:
            return by_trend(expression, samples and samples.take(expression.rows))

        compute: Any = {"trend": trend, "cv2": by_cv2, "gini": by_gini, "dispersion": by_dispersion, "vst": by_vst}[
            step.variation
        ]
        parents = (self.expression, self.gene_index) if step.variation == "gini" else (self.expression,)
        return Stage(step.label, compute, parents, step.variation, True)

    @cached_property
    def genes(self) -> Stage[np.ndarray]:
        step = self.settings.genes
        return Stage(step.label, lambda scores: step.run(scores, self.data.comparable), (self.gene_scores,), step)

    # Components

    @cached_property
    def _covariates(self) -> tuple[Stage[np.ndarray], ...]:
        """None, or the stage of cells by covariates. A missing number counts as the mean."""
        names = self.settings.pca.regress
        given = [self.data.numbers[name] for name in names if name not in ("cycle", "depth", "mito")]

        def gather(kept: qc.KeptCells, quality: qc.Quality, *cycle: CellCycle) -> np.ndarray:
            known = {
                "depth": np.log1p(quality.total if self.are_counts else quality.detected),
                "mito": quality.mito_percent,
            }
            columns = [values[kept.rows] for values in (*given, *(known[name] for name in names if name in known))]
            table = np.ma.masked_invalid(np.column_stack([*columns, *(found.scores for found in cycle)]))
            return np.ma.filled(table - table.mean(axis=0), 0).astype(np.float64)

        if not names:
            return ()
        parents = (self.kept, self.quality, self.cycle) if "cycle" in names else (self.kept, self.quality)
        return (Stage("Gathering covariates", gather, parents, (names, digest(*given))),)

    @cached_property
    def uncorrected(self) -> Stage[Components]:
        pca, seed = self.settings.pca, self.settings.seed
        if name := self.settings.reuse.reuse_pcs:
            space, note = self.data.embeddings[name], f"The cells are compared in the file's own {name}."
            return Stage(
                pca.label, lambda kept: Components(space[kept.rows], (note,)), (self.kept,), (name, digest(space))
            )

        def reduce(expression: Expression, genes: np.ndarray, *covariates: np.ndarray) -> Components:
            found = pca.run(expression, genes, seed, *covariates)
            return replace(found, notes=expression.notes + found.notes)

        pcs = Stage(pca.label, reduce, (self.expression, self.genes, *self._covariates), (pca, seed), True)
        if (step := self.settings.reduction).reduction == "pca":
            return pcs
        parents = self.expression, self.genes, pcs
        return Stage(
            step.label, lambda values, genes, own: step.run(values, genes, own, seed), parents, (step, seed), True
        )

    @cached_property
    def components(self) -> Stage[Components]:
        step, seed = self.settings.harmony, self.settings.seed
        if (batches := self.annotation(step.batch)) is None:
            return self.uncorrected

        def correct(pcs: Components, kept: qc.KeptCells) -> Components:
            if len(own := batches.take(kept.rows)) == 1 < len(batches):
                return replace(pcs, notes=(*pcs.notes, f"These cells are of one {step.batch}: nothing was corrected."))
            return align(pcs, own, str(step.batch)) if way == "cca" else step.run(pcs, own, seed)

        way = self.settings.correction.correction
        return Stage(step.label, correct, (self.uncorrected, self.kept), (step, way, batches, seed), True)

    @cached_property
    def elbow(self) -> Stage[Elbow]:
        pca, seed = self.settings.pca, self.settings.seed
        pca = replace(pca, pcs=50 * -(-pca.pcs // 50))  # the same plot serves nearby counts
        return Stage(
            "Testing the components",
            lambda expression, genes, *covariates: elbow(pca, expression, genes, seed, *covariates),
            (self.expression, self.genes, *self._covariates), (pca, seed), True,
        )  # fmt: skip
