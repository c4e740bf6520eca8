"""Marks on the map that show a method's working: one cell's neighbours and edges, and the centres of k-means."""

from typing import Any

import numpy as np
from bokeh import models

from explorer.core.graph.graph import Graph
from explorer.core.graph.neighbors import Neighbors
from explorer.core.grouping import Grouping
from explorer.core.theme import theme
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui.map_view import MapView
from explorer.ui.parts import Text, number

_MARKS, _LINES = ("x", "y", "marker", "size", "width"), ("x0", "y0", "x1", "y1", "width")


class Sketch:
    def __init__(self, session: Session, view: MapView) -> None:
        self._session, self._map, self._slot = session, view, session.slot()
        self._sources: list[models.ColumnDataSource] = []
        self._glyphs: list[Any] = []
        self._drawn: tuple[object, ...] = ()
        self.view = Text("note")
        session.watch(self.refresh, "probed", "centres")

    def refresh(self) -> None:
        session, picture = self._session, self._map.drawn
        if not self._sources and session.probed is None and session.centres is None:
            return
        shown, xy = session.shown, picture.xy if picture else np.empty((0, 2))
        state = shown, xy, session.probed, session.centres, session.dark
        if self._drawn and all(new is old for new, old in zip(state, self._drawn, strict=True)):
            return
        self._drawn, self.view.text, session.readings[self] = state, "", {}
        self._slot.drop()
        self._draw([], [])
        if not shown or len(xy) != len(shown.kept.rows):
            return
        if session.centres is not None and len(session.centres) == len(xy):
            centres = Grouping.by_size(session.centres)
            self._draw([(*place, "x", 18, 4) for place in centres.means(xy)[: centres.count]], [])
        elif session.probed is not None and session.probed in shown.kept.rows:
            cell, pipeline = int(np.searchsorted(shown.kept.rows, session.probed)), shown.pipeline
            stages = pipeline.neighbors(pipeline.settings.graph.neighbors), pipeline.graph
            self._slot.want(stages, lambda *found: self._draw_cell(shown, xy, cell, *found), session.complain)

    def _draw_cell(self, shown: Partition, xy: np.ndarray, cell: int, found: Neighbors, graph: Graph) -> None:
        nearest, codes = shown.pipeline.settings.graph.nearest(found)[0][cell], shown.clusters.groups.codes
        own = slice(*graph.indptr[cell : cell + 2])
        others, weights = graph.indices[own], graph.weights[own]
        heaviest, out = float(weights.max(initial=0)), int((codes[others] != codes[cell]).sum())
        self._draw(
            [(*xy[cell], "circle", 15, 3), *((*xy[other], "circle", 7, 1) for other in nearest)],
            [(*xy[cell], *xy[other], 0.2 + 1.5 * w / heaviest) for other, w in zip(others, weights, strict=True)],
        )
        self.view.text = (
            f"This cell's {len(nearest)} nearest are ringed. It has {len(others)} edges, of weight "
            f"{number(weights.min(initial=heaviest))} to {number(heaviest)}; {out} lead to other clusters. "
            "Scroll to look closer."
        )
        figures = {"nearest": len(nearest), "edges": len(others), "edges_out": out, "heaviest": heaviest}
        self._session.readings[self] = figures

    def _draw(self, marks: list[tuple[Any, ...]], lines: list[tuple[Any, ...]]) -> None:
        if not self._sources:  # most tabs never need them
            self._sources = [
                models.ColumnDataSource({key: [] for key in keys}, name=f"sketch {name}")
                for name, keys in (("marks", _MARKS), ("lines", _LINES))
            ]
            plot, (of_marks, of_lines) = self._map.plot, self._sources
            self._glyphs = [
                plot.segment(source=of_lines, line_width="width", line_alpha=0.35).glyph,
                plot.scatter(source=of_marks, marker="marker", size="size", line_width="width", fill_color=None).glyph,
            ]
        for source, keys, entries in zip(self._sources, (_MARKS, _LINES), (marks, lines), strict=True):
            source.data = {key: [entry[place] for entry in entries] for place, key in enumerate(keys)}
        for glyph in self._glyphs:
            glyph.line_color = theme(self._session.dark).text
