"""One whole analysis, or a sweep, gathered into tables."""

import dataclasses
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from explorer.core.embed.umap import Umap
from explorer.core.errors import Refusal
from explorer.core.findings import Findings
from explorer.core.grouping import Grouping
from explorer.core.markers.scores import COLUMNS
from explorer.engine.jobs import Engine
from explorer.engine.pipeline import Pipeline
from explorer.engine.reading import Inputs, reading
from explorer.engine.request import Progress, Request
from explorer.engine.settings import Settings, split_options
from explorer.engine.stage import Stage, side_by_side, versions
from explorer.engine.sweep import Grid, agreement, points
from explorer.io.results import Result, Sweep

T = TypeVar("T")
Start = Callable[[Stage[Any]], Request[Any]]


class Run:
    """The requests of one command, which end with it, and what its summary says of them."""

    def __init__(self, engine: Engine, options: dict[str, Any], on_progress: Callable[[Progress], None] | None) -> None:
        self._engine, self._on_progress, self._started = engine, on_progress, time.perf_counter()
        self._requests: list[Request[Any]] = []
        self.choices, self.options = split_options(options)

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        for request in self._requests:
            request.cancel()
        if failure is None:
            self._engine.cache.flush()

    def start(self, stage: Stage[T]) -> Request[T]:
        self._requests.append(self._engine.submit(stage, self._on_progress))
        return self._requests[-1]

    def pipeline(self, inputs: Inputs) -> Pipeline:
        data = self.start(reading(inputs, self.choices)).result()
        return resolved(self.start, Pipeline(data, Settings.of(data, **self.options)))

    def conclude(self, pipeline: Pipeline, summary: dict[str, Any]) -> None:
        """Add the settings that were used, and a note on those that were not."""
        used = pipeline.settings.options() | {name: self.options[name] for name in self.options.keys() & {"preset"}}
        if not pipeline.are_counts:
            del used["normalization"]
        if pipeline.suggested:
            summary["notes"].append(
                f"Resolution {used['resolution']:g} was suggested by the data, as a starting point."
            )
        summary["notes"] += [f"The option {name} has no effect here." for name in self.options if name not in used]
        summary.update(self.record(used))

    def record(self, used: dict[str, Any]) -> dict[str, Any]:
        declared = self.choices.settings()
        chosen = {
            name: value for name, value in dataclasses.asdict(self.choices).items() if value != declared[name].default
        }
        seconds = sum((Counter(request.seconds) for request in self._requests), Counter[str]())
        times = {**seconds, "Total": time.perf_counter() - self._started}
        return {
            "settings": used | chosen,
            "versions": versions(),
            "seconds": {k: round(s, 3) for k, s in times.items()},
        }


def resolved(start: Start, pipeline: Pipeline) -> Pipeline:
    """With the suggested resolution, if it has none."""
    return pipeline.following(start(pipeline.survey).result()) if pipeline.lacks_resolution else pipeline


def analyse(run: Run, inputs: Inputs, details: bool = False) -> Result:
    with run:
        pipeline = run.pipeline(inputs)
        result = gather(run.start, pipeline)
        if details:
            add_details(run.start, pipeline, result)
    run.conclude(pipeline, result.summary)
    return result


def analyse_grid(run: Run, inputs: Inputs, grid: Grid) -> Sweep:
    with run:
        data = run.start(reading(inputs, run.choices)).result()
        settings = points(data, run.options, grid)
        jobs = [(own.kept, own.components, own.clusters, own.scores) for own in (point.pipeline for point in settings)]
        kept, components, found, scores = zip(*run.start(side_by_side("Sweeping", jobs)).result(), strict=True)
    names, rows = [point.name for point in settings], np.unique(np.concatenate([own.rows for own in kept]))
    columns = {name: pd.Series(_labels(g)[g.codes], own.rows) for name, own, g in zip(names, kept, found, strict=True)}
    partitions = pd.DataFrame(
        {"cell": data.cells[rows]} | {n: c.convert_dtypes().reindex(rows) for n, c in columns.items()}, rows
    )
    if data.sample and len(set(data.cells)) < len(data.cells):  # the names alone would not say which cell is which
        partitions["sample"] = data.categories[data.sample].labels[rows]
    table = pd.DataFrame(
        {"setting": point.name, "method": point.pipeline.settings.method.name}
        | {
            f"{name}_asked" if name in own else name: point.varied.get(name)
            for name in grid or point.varied
            if name != "method"
        }
        | own
        for point, own in zip(settings, scores, strict=True)
    )
    alike = pd.DataFrame(agreement([(own.rows, groups) for own, groups in zip(kept, found, strict=True)]), names, names)
    notes = [*data.notes, *kept[0].notes, *components[0].notes]
    notes += [f"{name}: {note}" for name, groups in zip(names, found, strict=True) for note in groups.notes]
    summary = {"cells": len(data.cells), "genes": len(data.genes), "values": data.values, "notes": notes}
    fixed = {
        name: value for name, value in settings[0].pipeline.settings.options().items() if name not in settings[0].varied
    }
    return Sweep(
        partitions.reset_index(drop=True), table, alike.reset_index(names="setting"), summary | run.record(fixed)
    )


def _labels(groups: Grouping) -> np.ndarray:
    """Numbers, if all are."""
    numbered = groups.is_numbered and groups.count == len(groups)
    return np.array(groups.names, int if numbered else object)


def gather(start: Start, pipeline: Pipeline) -> Result:
    data, settings = pipeline.data, pipeline.settings
    maps = {name: start(stage) for name, stage in _maps(pipeline).items()}
    clusters, kept, quality, components = (
        start(stage).result() for stage in (pipeline.clusters, pipeline.kept, pipeline.quality, pipeline.components)
    )
    labels = _labels(clusters)
    notes = [*data.notes, *kept.notes, *components.notes, *clusters.notes]
    widths = np.full(len(kept.rows), np.nan)
    markers = pd.DataFrame(columns=["cluster", "gene", *COLUMNS, "confounded_with"])
    if clusters.count < len(clusters):
        notes.append(f"{clusters.sizes[-1]:,} cells are unassigned, and left out of silhouettes and markers.")
    if clusters.count < 2:
        notes.append(f"There is {('no', 'one')[clusters.count]} cluster, so silhouettes and markers are not defined.")
    else:
        fit = start(pipeline.silhouette(clusters)).result()
        widths = fit.widths
        notes.append(
            f"Silhouette widths are {'exact' if fit.exact else 'approximated from the centroids, as in bluster'}."
        )
        markers = marker_table(start, pipeline, clusters)
        if block := settings.markers.block:
            notes.append(f"Markers compare cells within each {block}.")
        if markers["confounded_with"].any():
            notes.append(f"Some clusters share no {block}: they were compared unblocked, and are confounded.")

    cells = pd.DataFrame({"cell": data.cells[kept.rows], "cluster": labels[clusters.codes]})
    for name, request in maps.items():
        positions = request.result()
        cells[[f"{name}_1", f"{name}_2"]] = positions.xy
        notes += positions.notes
    cells.insert(4, "silhouette", widths)
    if samples := pipeline.annotation(data.sample) or pipeline.samples:
        cells.insert(5, "sample", samples.labels[kept.rows])
    findings = clusters.findings or Findings()
    for name, values in findings.measures.items():
        cells[name.lower().replace(" ", "_")] = values
    if findings.marked is not None:
        cells["rare"] = findings.marked
    total = float(quality.total.sum())
    summary = {
        "cells": len(data.cells),
        "genes": len(data.genes),
        "total_counts": int(total) if total.is_integer() else total,
        "values": data.values,
        "mitochondrial_genes": int(data.mitochondrial.sum()),
        "cells_kept": len(cells),
        "clusters": clusters.count,
        "notes": notes,
    }
    if findings.lists:
        summary["gene_lists"] = [
            {"title": own.title, "cluster": clusters.names[clusters.codes[own.cell]] if own.cell >= 0 else None}
            | {"genes": data.genes[own.genes].tolist()}
            for own in findings.lists
        ]
    return Result(cells, markers, summary)


def marker_table(start: Start, pipeline: Pipeline, groups: Grouping) -> pd.DataFrame:
    markers = pd.DataFrame(start(pipeline.top_markers(groups)).result())
    return markers.assign(cluster=_labels(groups)[markers["cluster"] - 1], gene=pipeline.data.genes[markers["gene"]])


def _maps(pipeline: Pipeline) -> dict[str, Stage[Any]]:
    """The UMAP columns are always there; another map adds its own."""
    settings, stored = pipeline.settings, pipeline.settings.reuse.reuse_map
    if "umap" in (stored or settings.layout.name).lower():
        return {"umap": pipeline.positions}
    plain = replace(settings, layout=Umap(), reuse=replace(settings.reuse, reuse_map=None))
    return {
        "umap": Pipeline(pipeline.data, plain).positions,
        "map" if stored else settings.layout.name: pipeline.positions,
    }


def add_details(start: Start, pipeline: Pipeline, result: Result) -> None:
    """What the Data and Samples panels show."""
    rows, quality, clusters = (start(s).result() for s in (pipeline.kept, pipeline.quality, pipeline.clusters))
    rows, cells, summary = rows.rows, result.cells, result.summary

    def if_possible(stage: Stage[T]) -> T | None:
        try:
            return start(stage).result()
        except Refusal as refusal:
            summary["notes"].append(str(refusal))
            return None

    cells["genes_detected"] = quality.detected[rows]
    if pipeline.are_counts:
        cells["total_counts"], cells["mito_percent"] = quality.total[rows], quality.mito_percent[rows]
    if doublets := if_possible(pipeline.doublets):
        cells["doublet_score"] = doublets.cells[rows]
    if cycle := if_possible(pipeline.cycle):
        cells[["s_score", "g2m_score"]], cells["phase"] = cycle.scores, cycle.phases.labels
    summary["suggested_pcs"] = start(pipeline.elbow).result().suggested
    flags = start(pipeline.cluster_quality(clusters, doublets is not None)).result().flags
    summary["flags"] = {name: own for name, own in zip(clusters.names, flags, strict=True) if own}
