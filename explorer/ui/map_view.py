"""One map: a Bokeh plot that pans, zooms and lassoes, with the cells stamped on it by the browser."""

from collections.abc import Callable
from typing import Any

import numpy as np
from bokeh import events, models
from bokeh.plotting import figure

from explorer.core.colours import Coloured, Painting, cell_colours
from explorer.core.embed.picture import MapPicture, map_labels, marks
from explorer.core.theme import Theme, packed
from explorer.ui.dispatch import on
from explorer.ui.grid_plot import pane
from explorer.ui.parts import Text, asset, column
from explorer.ui.raster import Picks

_STAMP, _POINTER = asset("stamp.js"), asset("pointer.js")
_FAINT = 90  # the opacity of grey cells; below 96 the browser draws them first


class MapView:
    plot: figure

    def __init__(
        self, name: str, describe: Callable[[int], str], on_tap: Callable[[int | None, bool], None],
        on_lasso: Callable[[np.ndarray], None], linked_to: "MapView | None" = None,
    ) -> None:  # fmt: skip
        """`on_tap` gets the cell, and whether a key such as Shift was held."""
        self._describe = describe
        self._picks: Picks | None = None
        self._places = np.empty((2, 0), np.float32)
        self._labelled: tuple[object, object] = None, None
        self._reach = 0.02
        self.drawn: MapPicture | None = None
        self._spots = models.ColumnDataSource({"x": [], "y": []}, name=f"{name} spots")
        self._paint = models.ColumnDataSource(
            {"colour": []}, tags=[{"cells": 1, "background": 0, "home": 0, "extent": [1, 1]}], name=f"{name} paint"
        )
        self._labels = models.ColumnDataSource({"x": [], "y": [], "text": [], "dy": []}, name=f"{name} labels")
        self._tip = models.ColumnDataSource(_NO_TIP, name=f"{name} tip")
        image = models.ColumnDataSource(
            {key: [] for key in ("image", "x", "y", "dw", "dh")}, syncable=False, name=f"{name} image"
        )

        x_range, y_range = (
            (linked_to.plot.x_range, linked_to.plot.y_range)
            if linked_to
            else (models.Range1d(-1, 1, syncable=False) for _ in "xy")
        )
        self._pan, zoom = models.PanTool(), models.WheelZoomTool(zoom_on_axis=False)
        self._lasso = models.LassoSelectTool(continuous=False, renderers=[])
        self.plot = plot = figure(
            name=name, x_range=x_range, y_range=y_range, tools=[self._pan, zoom, self._lasso], toolbar_location=None,
            active_scroll=zoom, active_drag=self._pan, x_axis_location=None, y_axis_location=None, min_border=0,
            outline_line_width=0, sizing_mode="stretch_both", context_menu=None,
        )  # fmt: skip
        plot.grid.visible = False
        plot.image_rgba(source=image, image="image", x="x", y="y", dw="dw", dh="dh")
        self._rings = models.ColumnDataSource({"x": [], "y": []}, name=f"{name} rings")
        self._edges = models.ColumnDataSource({"xs": [], "ys": []}, name=f"{name} edges")
        self._inked = (
            plot.scatter(source=self._rings, size=9, fill_color=None, line_alpha=0.7).glyph,
            plot.multi_line(source=self._edges, line_width=2).glyph,
        )
        text = {"border_radius": 4}
        self._label_text = plot.text(
            source=self._labels,
            y_offset="dy",
            anchor="center",
            text_font_size="13px",
            text_font_style="bold",
            padding=(4, 1),
            background_fill_alpha=0.72,
            **text,
        ).glyph
        self._tip_text = plot.text(
            source=self._tip, anchor={"field": "anchor"}, x_offset="dx", y_offset="dy", text_font_size="12px",
            padding=6, text_line_height=1.3, background_fill_alpha=0.95, **text,
        ).glyph  # fmt: skip

        shared = {
            "plot": plot,
            "spots": self._spots,
            "paint": self._paint,
            "image": image,
            "leads": linked_to is None,
        }
        stamp = models.CustomJS(args=shared, code=_STAMP)
        for model, names in (
            (plot, "inner_width inner_height"),
            (x_range, "start end"),
            (y_range, "start end"),
            (self._paint, "data tags"),
        ):
            for attribute in names.split():
                model.js_on_change(attribute, stamp)
        pointer = models.CustomJS(args={"plot": plot, "pointer": self._tip}, code=_POINTER)
        for event in (events.MouseMove, events.MouseLeave):
            plot.js_on_event(event, pointer)
        self._tip.on_change("tags", lambda attr, old, new: self._hover(new))
        on(plot, events.Tap, lambda tap: on_tap(self._cell_at(tap.x, tap.y), any((tap.modifiers or {}).values())))
        on(
            plot,
            events.SelectionGeometry,
            lambda drawn: (
                on_lasso(np.column_stack([drawn.geometry["x"], drawn.geometry["y"]])) if drawn.final else None
            ),
        )
        self.caption = Text("caption")
        self.view = column(self.caption, pane(plot), styles={"flex": "1 1 0"})

    def use_lasso(self, lasso: bool) -> None:
        self.plot.toolbar.active_drag = self._lasso if lasso else self._pan

    def show_whole(self) -> None:
        self._tell(home=self._paint.tags[0]["home"] + 1)

    def clear(self) -> None:
        if self._picks:
            self._picks, self._labelled, self.caption.text = None, (None, None), ""
            self.drawn = None
            for source in (self._spots, self._paint, self._labels, self._rings, self._edges):
                source.data = {key: [] for key in source.data}

    def draw(self, picks: Picks, painting: Painting, named: Coloured, lit: np.ndarray | None, theme: Theme) -> None:
        """Paint the picked cells, grey but for those `lit`, and write the names of the `named` groups."""
        if picks is not self._picks:
            self._picks, self._places = picks, picks.xy[picks.cells].T.copy()
            self._spots.data = {"x": self._places[0], "y": self._places[1]}
            self._tell(extent=np.abs(self._places).max(axis=1).clip(0.1).tolist())
        self._paint.data = {"colour": _colours(picks, painting, lit, theme)}
        self._tell(cells=len(picks.xy), background=int(packed([theme.background])[0]) | 0xFF000000)
        if picks.xy is not self._labelled[0] or named is not self._labelled[1]:
            self._labelled, placed = (picks.xy, named), map_labels(picks.xy, named)
            self._labels.data = {"x": placed.x, "y": placed.y, "text": placed.text, "dy": placed.down}
            rings, edges = marks(picks.xy, named.groups)
            if len(rings) or len(self._rings.data["x"]):
                self._rings.data = dict(zip("xy", rings.T.copy(), strict=True))
            if len(edges) or self._edges.data["xs"]:
                self._edges.data = {"xs": edges[..., 0].tolist(), "ys": edges[..., 1].tolist()}
        for glyph in self._inked:
            glyph.line_color = theme.text
        self.drawn = MapPicture(picks.xy, painting, named, lit)
        self._label_text.update(text_color=theme.text, background_fill_color=theme.background)
        self._tip_text.update(text_color=theme.background, background_fill_color=theme.text)

    def _tell(self, **facts: object) -> None:
        self._paint.tags = [self._paint.tags[0] | facts]

    def _cell_at(self, x: float, y: float) -> int | None:
        squares = np.square(self._places[0] - np.float32(x)) + np.square(self._places[1] - np.float32(y))
        if self._picks is None or squares.min() > self._reach**2:
            return None
        return int(self._picks.cells[squares.argmin()])

    def _hover(self, pointer: list[float]) -> None:
        if pointer:
            x, y, self._reach, across, down = pointer
            if (cell := self._cell_at(x, y)) is not None:
                anchor = f"{'bottom' if down > 0.5 else 'top'}_{'right' if across > 0.5 else 'left'}"
                offsets = {"dx": [-10 if across > 0.5 else 14], "dy": [-10 if down > 0.5 else 14]}
                self._tip.data = {
                    "x": [x],
                    "y": [y],
                    "text": [self._describe(cell)],
                    "anchor": [anchor],
                    **offsets,
                }
                return
        if self._tip.data["x"]:
            self._tip.data = _NO_TIP


_NO_TIP: dict[str, Any] = {key: [] for key in ("x", "y", "text", "anchor", "dx", "dy")}


def _colours(picks: Picks, painting: Painting, lit: np.ndarray | None, theme: Theme) -> np.ndarray:
    """A dot is as opaque as the cells beneath it would be together, so density shows."""
    colours, grey = cell_colours(painting, picks.cells, lit, theme)
    one_cell = 0.85 if len(picks.xy) < 50_000 else 0.5
    opacity = (255 * (1 - (1 - one_cell) ** np.arange(256))).astype(np.uint32)[picks.counts]
    return colours | np.where(grey, np.uint32(_FAINT), opacity) << 24
