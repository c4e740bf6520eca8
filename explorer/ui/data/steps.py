"""From counts to components: normalisation, variable genes, the cell cycle and the elbow."""

import numpy as np

from explorer.core.colours import Coloured
from explorer.core.preprocess.cell_cycle import CellCycle
from explorer.core.preprocess.elbow import Elbow
from explorer.core.preprocess.normalize import Expression
from explorer.core.preprocess.qc import Quality
from explorer.core.preprocess.variable_genes import GeneScores
from explorer.core.theme import theme
from explorer.io.values import KINDS
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui.chart import Chart, Line, some
from explorer.ui.data.page import DROPPED, KEPT, Page
from explorer.ui.parts import Button, percent

_FORMULAS = {
    "library": "log2(1 + count / size factor), with the cell's total as its factor",
    "median": "ln(1 + count), after scaling each cell to the median total",
    "seurat": "ln(1 + count), after scaling each cell to a total of 10,000",
    "pooled": "log2(1 + count / size factor), with factors from pools of similar cells",
}


class NormalizationPage(Page):
    controls = (("normalization",),)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._chart = Chart("size factors", log="xy")
        self.lay_out(self._chart.view)

    def update(self, shown: Partition) -> None:
        pipeline = shown.pipeline
        if pipeline.are_counts:
            self.compute((pipeline.quality, pipeline.expression), lambda *found: self._draw(shown, *found))
        else:
            self.say(f"The file holds {KINDS[pipeline.data.values]}, so they are not normalised again.")

    def _draw(self, shown: Partition, quality: Quality, expression: Expression) -> None:
        cells, clusters = some(expression.cells), shown.clusters
        self.heading.text = _FORMULAS[shown.pipeline.settings.normalization.normalization]
        self.hint.text = (
            "Each dot is a cell, in its cluster's colour. Only pooled factors leave the line: they do where a few "
            "genes take up much of one cell type's counts."
        )
        colours = np.array(clusters.colours)[clusters.groups.codes[cells]]
        self._chart.show(
            ("Total counts", "Size factor"), quality.total[expression.rows[cells]], 1 / expression.scale[cells], colours
        )


class GenePage(Page):
    controls = (("variation", "genes"), ("scale",))

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._chart = Chart("variable genes")
        self.lay_out(self._chart.view)

    def update(self, shown: Partition) -> None:
        if space := shown.pipeline.settings.reuse.reuse_pcs:
            self.say(f"No genes are chosen while the file's own {space} is used; see PCs.")
        else:
            self.compute((shown.pipeline.gene_scores, shown.pipeline.genes), lambda *found: self._draw(shown, *found))

    def _draw(self, shown: Partition, scores: GeneScores, chosen: np.ndarray) -> None:
        pipeline, colours = shown.pipeline, theme(self.session.dark)
        best = pipeline.data.genes[chosen[np.argsort(-scores.score[chosen])[:10]]]
        by_sample = pipeline.samples and pipeline.settings.genes.variation == "trend"
        self.heading.text = f"{len(chosen):,} genes shape the clusters"
        self.hint.text = (
            f"They lie farthest above the line of their abundance{', fitted within each sample' * bool(by_sample)}. "
            f"Markers are sought among all genes. The first are {', '.join(best)}."
        )
        rest = np.setdiff1d(np.flatnonzero(~np.isnan(scores.score)), chosen)
        genes = np.append(rest[some(len(rest))], chosen)
        along = genes[np.argsort(scores.abundance[genes])]
        trend = Line(scores.abundance[along], scores.expected[along], colours.text)
        paint = np.where(np.isin(genes, chosen), DROPPED, colours.grey)
        self._chart.show(scores.axes, scores.abundance[genes], scores.variation[genes], paint, [trend])
        self.legend.show_colours({DROPPED: "chosen", colours.grey: "others"})


class CyclePage(Page):
    controls = (("regress",),)
    colouring = ("cycle", "Cell-cycle phase")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._chart = Chart("cycle")
        self.lay_out(self._chart.view, beside_legend=(self.paint_button(),))

    def update(self, shown: Partition) -> None:
        self.compute((shown.pipeline.cycle,), self._draw)

    def _draw(self, cycle: CellCycle) -> None:
        cells = some(len(cycle.scores))
        phases = Coloured.of("Phase", cycle.phases.take(np.arange(len(cycle.scores))))
        shares = zip(phases.groups.names, phases.groups.sizes / len(cycle.scores), strict=True)
        self.heading.text = ", ".join(f"{percent(share)} {name}" for name, share in shares)
        self.hint.text = (
            f"Scored by {cycle.genes[0]} S and {cycle.genes[1]} G2/M genes (Tirosh et al. 2016). Scores are "
            "relative, so "
            "resting cells get phases too: only those far from zero are dividing. Regress the cycle out if it splits "
            "one cell type, not if dividing cells are the question."
        )
        self._chart.show(
            ("S score", "G2/M score"),
            cycle.scores[cells, 0],
            cycle.scores[cells, 1],
            np.array(phases.colours)[phases.groups.codes[cells]],
        )
        self.legend.show_groups(phases)


class ComponentPage(Page):
    controls = (("reuse_pcs", "pcs"), ("reduction", "topics"), ("regress",))

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._chart, self._suggested = Chart("elbow", log="y"), 0
        use = Button(
            "Use the suggestion", "Keep the components above the noise.", lambda: session.update(pcs=self._suggested)
        )
        self.lay_out(self._chart.view, beside_legend=(use,))

    def update(self, shown: Partition) -> None:
        if space := shown.pipeline.settings.reuse.reuse_pcs:
            dimensions = shown.pipeline.data.embeddings[space].shape[1]
            self.say(f"The cells are compared in all {dimensions} dimensions of the file's own {space}.")
        else:
            self.compute((shown.pipeline.elbow,), lambda found: self._draw(shown, found))

    def _draw(self, shown: Partition, elbow: Elbow) -> None:
        colours, numbers, self._suggested = theme(self.session.dark), np.arange(len(elbow.shares)) + 1, elbow.suggested
        at_least = "At least " * (elbow.above_noise == len(numbers))
        self.heading.text = (
            f"{at_least}{elbow.above_noise} component{'s' * (elbow.above_noise != 1)} stand out from the noise"
        )
        self.hint.text = (
            "The dashed line is a fifth above what permuted data reach"
            + (f", among {elbow.cells:,} cells" if elbow.cells < len(shown.kept.rows) else "")
            + ". Too few components lose rare types; a few too many do little harm."
        )
        paint = np.where(numbers <= shown.pipeline.settings.pca.pcs, KEPT, colours.grey)
        noise = Line(numbers[[0, -1]], [100 * elbow.noise] * 2, colours.text, True)
        self._chart.show(("Component", "Share of the variance, %"), numbers, 100 * elbow.shares, paint, [noise])
        self.legend.show_colours({KEPT: "in use", colours.grey: "left out"})
