"""One whole analysis, gathered into tables."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from explorer.core.embed.umap import Umap
from explorer.core.markers.scores import COLUMNS
from explorer.engine.jobs import Engine, Progress, Request
from explorer.engine.pipeline import Pipeline
from explorer.engine.settings import Settings
from explorer.engine.stage import Stage, versions
from explorer.io.dataset import Dataset
from explorer.io.results import Result

T = TypeVar("T")


def analyse(
    engine: Engine,
    source: Stage[Dataset],
    options: dict[str, Any],
    on_progress: Callable[[Progress], None] | None = None,
) -> Result:
    requests: list[Request[Any]] = []

    def start(stage: Stage[T]) -> Request[T]:
        requests.append(engine.submit(stage, on_progress))
        return requests[-1]

    started = time.perf_counter()
    Settings.of(**options)  # refuse bad options before a long read
    try:
        data = start(source).result()
        settings = Settings.of(data, **options)
        result = _gather(start, Pipeline(data, settings))
    finally:
        for request in requests:
            request.cancel()
    engine.cache.flush()

    used = settings.options()
    unused = [name for name, value in options.items() if value is not None and name not in used]
    result.summary["notes"] += [f"The option {name} has no effect with these settings." for name in unused]
    seconds = sum((Counter(request.seconds) for request in requests), Counter[str]())
    seconds["Total"] = time.perf_counter() - started  # type: ignore[assignment]
    result.summary.update(settings=used, versions=versions(), seconds={k: round(s, 3) for k, s in seconds.items()})
    return result


def _gather(start: Callable[[Stage[Any]], Request[Any]], pipeline: Pipeline) -> Result:
    data, settings = pipeline.data, pipeline.settings
    _ = pipeline.blocks  # refuses an unknown block before any work is done
    # The UMAP columns are always there; another layout adds its own.
    layouts = (
        {"umap": settings.layout}
        if isinstance(settings.layout, Umap)
        else {"umap": Umap(), settings.layout.name: settings.layout}
    )
    maps = {name: start(Pipeline(data, replace(settings, layout=layout)).positions) for name, layout in layouts.items()}
    clusters, kept, quality, components = (
        start(stage).result() for stage in (pipeline.clusters, pipeline.kept, pipeline.quality, pipeline.components)
    )
    notes = [*data.notes, *kept.notes, *components.notes, *clusters.notes]
    widths, markers = (
        np.full(len(kept.rows), np.nan),
        pd.DataFrame(columns=["cluster", "gene", *COLUMNS, "confounded_with"]),
    )
    if len(clusters) == 1:
        notes.append("There is one cluster, so silhouettes and markers are not defined.")
    else:
        fit = start(pipeline.silhouette(clusters)).result()
        widths = fit.widths
        notes.append(
            f"Silhouette widths are {'exact' if fit.exact else 'approximated from the centroids, as in bluster'}."
        )
        markers = pd.DataFrame(start(pipeline.top_markers(clusters)).result())
        markers["gene"] = data.genes[markers["gene"]]
        if markers["confounded_with"].any():
            notes.append(
                f"Some clusters share no {settings.markers.block}: they were compared unblocked, and are confounded."
            )

    cells = pd.DataFrame({"cell": data.cells[kept.rows], "cluster": clusters.codes + 1})
    for name, request in maps.items():
        positions = request.result()
        cells[[f"{name}_1", f"{name}_2"]] = positions.xy
        notes += positions.notes
    cells.insert(4, "silhouette", widths)
    total = float(quality.total.sum())
    summary = {
        "cells": len(data.cells),
        "genes": len(data.genes),
        "total_counts": int(total) if total.is_integer() else total,
        "values": data.values,
        "cells_kept": len(cells),
        "clusters": len(clusters),
        "notes": notes,
    }
    return Result(cells, markers, summary)
