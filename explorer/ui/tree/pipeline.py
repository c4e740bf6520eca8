"""What a published pipeline finds besides its clusters, and where it departs from its paper."""

from functools import partial

import numpy as np
from bokeh import events, models

from explorer.core.findings import Findings, Heatmap
from explorer.core.theme import levels, packed, theme
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui.dispatch import on
from explorer.ui.grid_plot import name_ticks, pane, plain_figure, set_names
from explorer.ui.parts import Legend, Links, Table, Text, column
from explorer.ui.tab import Tab

_STRIP = 0.03  # of the heatmap's height, for the clusters' colours


class PipelinePage(Tab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._heading, self._departures, self._title = Text("heading"), Text("hint"), Text("hint")
        self._actions, self._legend, self._genes = Links("plain"), Legend(height=20), list[str]()
        self._plot = plot = plain_figure("heatmap")
        plot.xaxis.visible = False
        name_ticks(plot.yaxis[0])
        self._image = models.ColumnDataSource({key: [] for key in ("image", "y", "dh")}, name="heatmap image")
        plot.image_rgba(source=self._image, image="image", x=0, y="y", dw=1, dh="dh")  # its first row is at the least y
        on(plot, events.Tap, lambda tap: self._tapped(round(tap.y)))
        self._picture = column(self._title, pane(plot), self._legend, styles={"flex": "2 1 0"})
        self._table = Table("Its genes", choose=lambda key: self._paint("gene", key.partition(" ")[2]))
        self.body.objects = [self._heading, self._departures, self._actions, self._picture, self._table]

    def _paint(self, kind: str, name: str) -> None:
        if name:
            self.session.colour_by = kind, name

    def _tapped(self, row: int) -> None:
        if 0 <= row < len(self._genes):
            self._paint("gene", self._genes[row])

    def update(self, shown: Partition) -> None:
        method, groups, genes = shown.pipeline.settings.method, shown.clusters.groups, shown.pipeline.data.genes
        if not method.departures or shown.pipeline.settings.reuse.reuse_labels:
            self.say("Choose one of the published pipelines under Method to see what else it finds.")
            return
        self.reveal()
        findings = groups.findings or Findings()
        self._heading.text = f"{method.label}, {method.citation}"
        self._departures.text = f"This is not the authors' code, and it departs from theirs. {method.departures}"
        actions = [(name, partial(self._paint, "finding", name)) for name in findings.measures]
        items = ["Paint:", *actions] if actions else []
        if (marked := findings.marked) is not None:
            select = "Select them", partial(self.session.select_cells, "Singled out", marked)
            items += [f"{marked.sum():,} cells are singled out, and ringed on the map.", select]
        self._actions.show(items)  # type: ignore[arg-type]
        self._picture.visible, self._table.visible = findings.heatmap is not None, bool(findings.lists)
        if findings.heatmap:
            self._draw(shown, findings.heatmap)
        rows = []
        for place, own in enumerate(findings.lists):
            cell = {"text": own.title, "under": ", ".join(genes[own.genes]) or "None"}
            if own.cell >= 0:
                cluster = groups.codes[own.cell]
                cell |= {
                    "text": f"{shown.clusters.label(cluster)}: {own.title}",
                    "swatch": shown.clusters.colours[cluster],
                }
            rows.append({"key": f"{place} {''.join(genes[own.genes[:1]])}", "cells": [cell]})
        self._table.show([{"title": "Its genes; a click paints the first"}], rows)

    def _draw(self, shown: Partition, heatmap: Heatmap) -> None:
        scale, rows = theme(self.session.dark).scales["count"], len(heatmap.values)
        strip = packed(shown.clusters.colours)[shown.clusters.groups.codes[heatmap.cells]][None]
        images = [own | np.uint32(0xFF000000) for own in (packed(scale)[levels(heatmap.values, 0, 1)], strip)]
        self._image.data = {"image": images, "y": [-0.5, -0.5 - 1.2 * _STRIP * rows], "dh": [rows, _STRIP * rows]}
        self._plot.y_range.update(start=rows - 0.5, end=-0.5 - 1.2 * _STRIP * rows)
        self._genes = [] if heatmap.genes is None else shown.pipeline.data.genes[heatmap.genes].tolist()
        set_names(self._plot.yaxis[0], "", self._genes)
        self._plot.yaxis.visible = bool(self._genes)
        self._title.text = f"{heatmap.title}, for {len(heatmap.cells)} of the cells."
        self._legend.show_scale("Of the highest" if self._genes else "Share", 0, 1, scale)
