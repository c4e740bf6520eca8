"""The figure for the paper, and the page for a colleague."""

import base64
from typing import Any

import numpy as np

from explorer.core.embed.geometry import fit_square
from explorer.core.embed.picture import MapPicture
from explorer.core.markers.profiles import profiles
from explorer.core.markers.scores import best_of_each
from explorer.core.preprocess.gene_sets import ribosomal
from explorer.core.theme import theme
from explorer.engine.export.gathered import Gathered
from explorer.engine.report import Start
from explorer.engine.verdicts import judging
from explorer.io.figures import draw_dots, draw_map, render
from explorer.resources import ASSETS

_MOST_GENES, _MOST_CLUSTERS, _LISTED_GENES = 27, 60, 8
_FULL_VERDICTS_UP_TO = 15_000  # cells
_EVERYWHERE = 0.8  # of the other clusters' cells; such a gene makes a row of equal dots


def figure(start: Start, gathered: Gathered, view: str, form: str) -> bytes:
    """The labelled map, with the dot plot of its clusters' markers."""
    pipeline, found, colours = gathered.pipelines[view], gathered.found[view], theme(False)
    data, clusters, groups = pipeline.data, found.clusters, found.clusters.groups
    picture = MapPicture(fit_square(np.asarray(found.xy)), clusters, clusters)
    title = f"{pipeline.settings.reuse.reuse_map or pipeline.settings.layout.label} of {len(picture.xy):,} cells"
    if groups.count < 2:
        return render(lambda page: draw_map(page.subplots(), picture, title, colours), 110, 110, form, colours)
    top, index = start(pipeline.top_markers(groups)).result(), start(pipeline.gene_index).result()
    usable = ~(data.mitochondrial | ribosomal(data.genes))
    usable[top["gene"][top["other_detected"] > _EVERYWHERE]] = False
    shown = min(groups.count, _MOST_CLUSTERS)
    genes = best_of_each(top, usable, shown, _MOST_GENES)
    if len(genes) < shown:  # as in deep data, where most genes are seen in every cell
        genes = best_of_each(top, np.ones_like(usable), shown, _MOST_GENES)

    def draw(page: Any) -> None:
        left, right = page.subfigures(1, 2, width_ratios=(1.15, 1))
        draw_map(left.subplots(), picture, title, colours)
        draw_dots(right.subplots(), data.genes[genes].tolist(), profiles(index, groups, genes), clusters, colours)

    return render(draw, 183, max(125, 40 + 2.6 * len(genes)), form, colours)


def page(start: Start, gathered: Gathered, methods: list[str]) -> str:
    """It needs no other file, and runs no script."""
    from jinja2 import Template

    work, views = gathered.work, []
    for name, found in gathered.found.items():
        pipeline, groups = gathered.pipelines[name], found.clusters.groups
        in_full, many = len(groups.codes) <= _FULL_VERDICTS_UP_TO, groups.count > 1
        judged = start(judging(pipeline, groups, in_full)).result() if many else []
        top = (
            start(pipeline.top_markers(groups)).result() if many else {"cluster": np.empty(0), "gene": np.empty(0, int)}
        )
        clusters = [
            {
                "label": found.clusters.label(cluster),
                "colour": colour,
                "cells": f"{groups.sizes[cluster]:,}",
                "verdict": judged[cluster] if cluster < len(judged) else None,
                "genes": pipeline.data.genes[top["gene"][top["cluster"] == cluster + 1][:_LISTED_GENES]],
            }
            for cluster, colour in enumerate(found.clusters.colours)
        ]
        image = base64.b64encode(figure(start, gathered, name, "png")).decode()
        trail = " › ".join(work.go_to(name).trail)
        views.append(
            {"trail": trail, "title": found.clusters.title, "image": image, "clusters": clusters, "in_full": in_full}
        )
    names = gathered.result.cells["name"]
    return Template((ASSETS / "report.html").read_text(encoding="utf-8"), autoescape=True).render(
        name=gathered.whole.data.name, views=views, methods=methods, notes=gathered.result.summary["notes"],
        names=names[names != ""].value_counts().items() if len(work.names) > 1 else None,
        remarks=[(text, len(rows)) for text, rows in work.notes],
    )  # fmt: skip
