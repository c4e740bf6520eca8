"""What gives each cell its colour on the map."""

from collections.abc import Callable
from typing import Any
from uuid import uuid4

import numpy as np

from explorer.core.colours import Coloured, Measure, Painting
from explorer.core.grouping import UNNAMED, Grouping
from explorer.core.markers.gene_index import GeneIndex
from explorer.core.preprocess.cell_cycle import CellCycle, can_score, phase_genes
from explorer.core.preprocess.qc import MEASURES
from explorer.engine.naming import gene_number
from explorer.engine.stability import bootstrap
from explorer.engine.stage import Stage
from explorer.io.dataset import Dataset
from explorer.state.shown import Partition

BY_CLUSTER = ("clusters", "")
_CYCLE = ("S score", "G2/M score")


def measures(data: Dataset) -> list[str]:
    """The quality measures that mean something for these data."""
    if data.values != "counts":
        return ["detected"]
    return [name for name in MEASURES if name != "mito_percent" or data.mitochondrial.any()]


def colourings(data: Dataset) -> dict[str, tuple[str, str]]:
    """The choices other than a gene, by label."""
    choices = {"Clusters": BY_CLUSTER, "Names": ("names", ""), "Sub-clusters": ("subclusters", "")}
    choices["Silhouette width"] = "silhouette", ""
    choices["Bootstrap stability"] = "stability", ""
    choices |= {MEASURES[name]: ("quality", name) for name in measures(data)}
    if data.values == "counts":
        choices["Doublet score"] = "doublets", ""
    if can_score(phase_genes(data.genes)):
        choices |= {name: ("cycle", name) for name in ("Cell-cycle phase", *_CYCLE)}
    numbers = [name for name in data.numbers if name not in data.categories]
    for kind, columns in (("category", list(data.categories)), ("number", numbers)):
        choices |= {f"{name} (annotation)" if name in choices else name: (kind, name) for name in columns}
    return choices


def found_measures(shown: Partition | None) -> dict[str, np.ndarray]:
    """What the method itself says of each cell, such as its pseudotime."""
    findings = shown.clusters.groups.findings if shown else None
    return findings.measures if findings else {}


def painting(shown: Partition, kind: str, name: str) -> Stage[Painting]:
    """Any colouring but that by cluster, which is at hand."""
    pipeline, rows = shown.pipeline, shown.kept.rows
    data = pipeline.data

    def gene(index: GeneIndex) -> Measure:
        return Measure.of(name, index.values(gene_number(data, name)), "expression")

    def texts(title: str, labels: np.ndarray) -> Coloured:
        found, codes = np.unique(np.where(labels == "", UNNAMED, labels), return_inverse=True)
        return Coloured.of(title, Grouping(codes.astype(np.int32), tuple(found)), shown.clusters)

    def cycle(found: CellCycle) -> Painting:
        if name in _CYCLE:
            return Measure.of(name, found.scores[:, _CYCLE.index(name)])
        return Coloured.of(name, found.phases.take(np.arange(len(rows))))

    if kind == "stability":  # its stages are many, so they are named only when wanted
        return Stage(
            "Colouring",
            lambda own: Measure("Bootstrap stability", own.cells, 0, 1),
            (bootstrap(pipeline),),
            transient=True,
        )
    recipes: dict[str, tuple[Callable[[Any], Painting], Stage[Any]]] = {
        "names": (lambda _: Coloured.of("Names", shown.names, shown.clusters), pipeline.kept),
        "finding": (lambda _: Measure.of(name, found_measures(shown)[name]), pipeline.clusters),
        "subclusters": (lambda _: texts("Sub-clusters", shown.work.subclusters[rows]), pipeline.kept),
        "cycle": (cycle, pipeline.cycle),
        "doublets": (lambda scores: Measure.of("Doublet score", scores.cells[rows]), pipeline.doublets),
        "gene": (gene, pipeline.gene_index),
        "silhouette": (
            lambda fit: Measure.of("Silhouette width", fit.widths, "diverging"),
            pipeline.silhouette(shown.clusters.groups),
        ),
        "quality": (
            lambda quality: Measure.of(MEASURES[name], getattr(quality, name)[rows]),
            pipeline.quality,
        ),
        "number": (lambda _: Measure.of(name, data.numbers[name][rows]), pipeline.kept),
        "category": (lambda _: Coloured.of(name, data.categories[name].take(rows)), pipeline.kept),
    }
    compute, parent = recipes[kind]
    of_work = kind in ("names", "subclusters") and uuid4()
    return Stage("Colouring", compute, (parent,), (kind, name, id(data), pipeline.kept.key, of_work), transient=True)
