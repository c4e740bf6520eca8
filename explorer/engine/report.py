"""One whole analysis, gathered into tables."""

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
from explorer.core.grouping import Grouping
from explorer.core.markers.scores import COLUMNS
from explorer.engine.jobs import Engine, Progress, Request
from explorer.engine.pipeline import Pipeline
from explorer.engine.reading import Inputs, reading
from explorer.engine.settings import Settings, split_options
from explorer.engine.stage import Stage, versions
from explorer.io.results import Result

T = TypeVar("T")
Start = Callable[[Stage[Any]], Request[Any]]


def analyse(
    engine: Engine,
    inputs: Inputs,
    options: dict[str, Any],
    details: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
) -> Result:
    requests: list[Request[Any]] = []

    def start(stage: Stage[T]) -> Request[T]:
        requests.append(engine.submit(stage, on_progress))
        return requests[-1]

    started = time.perf_counter()
    choices, options = split_options(options)
    try:
        data = start(reading(inputs, choices)).result()
        pipeline = Pipeline(data, Settings.of(data, **options))
        result = _gather(start, pipeline)
        if details:
            _add_details(start, pipeline, result)
    finally:
        for request in requests:
            request.cancel()
    engine.cache.flush()

    used = pipeline.settings.options()
    if not pipeline.are_counts:
        del used["normalization"]
    result.summary["notes"] += [f"The option {name} has no effect here." for name in options if name not in used]
    used |= {
        name: value for name, value in dataclasses.asdict(choices).items() if value != choices.settings()[name].default
    }
    seconds = sum((Counter(request.seconds) for request in requests), Counter[str]())
    seconds["Total"] = time.perf_counter() - started  # type: ignore[assignment]
    result.summary.update(settings=used, versions=versions(), seconds={k: round(s, 3) for k, s in seconds.items()})
    return result


def _gather(start: Start, pipeline: Pipeline) -> Result:
    data, settings = pipeline.data, pipeline.settings
    maps = {name: start(stage) for name, stage in _maps(pipeline).items()}
    clusters, kept, quality, components = (
        start(stage).result() for stage in (pipeline.clusters, pipeline.kept, pipeline.quality, pipeline.components)
    )
    labels = np.array(clusters.names, object if settings.reuse.reuse_labels else int)
    notes = [*data.notes, *kept.notes, *components.notes, *clusters.notes]
    widths = np.full(len(kept.rows), np.nan)
    markers = pd.DataFrame(columns=["cluster", "gene", *COLUMNS, "confounded_with"])
    if len(clusters) == 1:
        notes.append("There is one cluster, so silhouettes and markers are not defined.")
    else:
        fit = start(pipeline.silhouette(clusters)).result()
        widths = fit.widths
        notes.append(
            f"Silhouette widths are {'exact' if fit.exact else 'approximated from the centroids, as in bluster'}."
        )
        markers = pd.DataFrame(start(pipeline.top_markers(clusters)).result())
        markers["cluster"], markers["gene"] = labels[markers["cluster"] - 1], data.genes[markers["gene"]]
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
        cells.insert(5, "sample", _names(samples)[kept.rows])
    total = float(quality.total.sum())
    summary = {
        "cells": len(data.cells),
        "genes": len(data.genes),
        "total_counts": int(total) if total.is_integer() else total,
        "values": data.values,
        "mitochondrial_genes": int(data.mitochondrial.sum()),
        "cells_kept": len(cells),
        "clusters": len(clusters),
        "notes": notes,
    }
    return Result(cells, markers, summary)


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


def _add_details(start: Start, pipeline: Pipeline, result: Result) -> None:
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
        cells[["s_score", "g2m_score"]], cells["phase"] = cycle.scores, _names(cycle.phases)
    summary["suggested_pcs"] = start(pipeline.elbow).result().suggested
    flags = start(pipeline.cluster_quality(clusters, doublets is not None)).result().flags
    summary["flags"] = {name: own for name, own in zip(clusters.names, flags, strict=True) if own}


def _names(groups: Grouping) -> np.ndarray:
    return np.array(groups.names, object)[groups.codes]
