"""A Bokeh plot drawn again by Matplotlib, glyph by glyph. Bokeh's own export needs a browser, and cannot make PDF."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from bokeh import models

from explorer.io.figures import POINTS_PER_PIXEL, add_areas, add_key, add_scale
from explorer.ui.parts import Legend

_RASTERISED_ABOVE = 500  # points


@dataclass(frozen=True)
class Copy:
    """Plain values, taken on the screen's thread so that another can draw them."""

    layers: list[tuple[str, dict[str, Any]]]
    axes: list[dict[str, Any]]
    legend: tuple[dict[str, str], Any, tuple[float, ...]]

    @classmethod
    def of(cls, plot: Any, legend: Legend | None) -> "Copy":
        layers = [(type(own.glyph).__name__, _columns(own)) for own in plot.renderers]
        axes = [
            {
                "limits": (limits.start, limits.end),
                "log": isinstance(scale, models.LogScale),
                "visible": axis.visible,
                "title": axis.axis_label or "",
                "names": list(axis.ticker.tags) or None,
                "above": axis in plot.above,
                "upright": axis.major_label_orientation == "vertical",
            }
            for axis, limits, scale in (
                (plot.xaxis[0], plot.x_range, plot.x_scale),
                (plot.yaxis[0], plot.y_range, plot.y_scale),
            )
        ]
        return cls(
            layers, axes, (legend.meanings, legend.scale, legend.areas) if legend and legend.object else ({}, None, ())
        )

    def draw(self, figure: Any) -> None:
        axes, (meanings, scale, areas) = figure.subplots(), self.legend
        for letter, own in zip("xy", self.axes, strict=True):
            axes.set(**{f"{letter}scale": "log" if own["log"] else "linear", f"{letter}label": own["title"]})
            axis = getattr(axes, f"{letter}axis")
            if own["names"]:
                size = min(7, 40 * figure.get_size_inches()["xy".index(letter)] / len(own["names"]))
                axis.set_ticks(range(len(own["names"])), own["names"], rotation=90 * own["upright"], size=size)
            elif own["log"]:
                axis.set_major_formatter("{x:,g}")
                axis.set_minor_formatter("")
            if own["above"]:
                axis.set(ticks_position="top", label_position="top")
            axis.set_visible(own["visible"])
            axes.set(**{f"{letter}lim": own["limits"]})
        axes.set_frame_on(all(own["visible"] and not own["names"] for own in self.axes))
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(length=2 * axes.get_frame_on(), width=0.5)
        if meanings:
            add_key(axes, meanings)
        if scale:
            add_scale(axes, *scale)
        if areas:
            add_areas(axes, areas, 0.92 * _points_per_unit(axes))
        for kind, columns in self.layers:
            if columns:
                _LAYERS[kind](axes, columns)


def _columns(renderer: Any) -> dict[str, Any]:
    """Each property's value for each item."""
    data = renderer.data_source.data
    count = max(map(len, data.values()), default=0)
    if not count:
        return {}
    return {
        name: list(data[value.field]) if hasattr(value, "field") else [getattr(value, "value", value)] * count
        for name, value in renderer.glyph.properties_with_values().items()
        if not hasattr(value, "field") or value.field in data
    }


def _points_per_unit(axes: Any) -> float:
    axes.figure.draw_without_rendering()
    steps = np.ptp(axes.transData.transform([(0, 0), (1, 1)]), axis=0)
    return float(steps.min() * 72 / axes.figure.dpi)


def _colours(own: dict[str, Any], part: str) -> list[Any]:
    from matplotlib.colors import to_rgba

    colours = map(to_rgba, (colour or "none" for colour in own[f"{part}_color"]))
    return [(*rgba[:3], rgba[3] * alpha) for rgba, alpha in zip(colours, own[f"{part}_alpha"], strict=True)]


def _widths(own: dict[str, Any]) -> np.ndarray:
    return POINTS_PER_PIXEL * np.array(own["line_width"], float)


def _dots(axes: Any, own: dict[str, Any], sizes: np.ndarray) -> None:
    marker = "d" if own.get("marker", [""])[0] == "diamond" else "o"
    looks = {"edgecolors": _colours(own, "line"), "linewidths": _widths(own), "zorder": 1}
    axes.scatter(
        own["x"], own["y"], sizes**2, _colours(own, "fill"), marker, rasterized=len(sizes) > _RASTERISED_ABOVE, **looks
    )


def _shapes(axes: Any, own: dict[str, Any], xs: Any, ys: Any) -> None:
    from matplotlib.collections import PolyCollection

    outlines = [np.column_stack(both) for both in zip(xs, ys, strict=True)]
    looks: Any = {"facecolors": _colours(own, "fill"), "edgecolors": _colours(own, "line"), "linewidths": _widths(own)}
    axes.add_collection(PolyCollection(outlines, **looks), autolim=False)


def _boxes(axes: Any, own: dict[str, Any], left: Any, right: Any, low: Any, high: Any) -> None:
    _shapes(axes, own, np.column_stack([left, right, right, left]), np.column_stack([low, low, high, high]))


def _rects(axes: Any, own: dict[str, Any]) -> None:
    x, y, across, down = (np.array(own[name], float) for name in ("x", "y", "width", "height"))
    _boxes(axes, own, x - across / 2, x + across / 2, y - down / 2, y + down / 2)


def _lines(axes: Any, own: dict[str, Any], xs: Any, ys: Any) -> None:
    from matplotlib.collections import LineCollection

    lines = [np.column_stack(both) for both in zip(xs, ys, strict=True)]
    dashes = ["dashed" if dash == "dashed" else "solid" for dash in own["line_dash"]]
    looks: Any = {"colors": _colours(own, "line"), "linewidths": _widths(own), "linestyles": dashes, "zorder": 1}
    axes.add_collection(LineCollection(lines, **looks), autolim=False)


def _texts(axes: Any, own: dict[str, Any]) -> None:
    for x, y, text, anchor, size, colour in zip(
        *(own[name] for name in ("x", "y", "text", "anchor", "text_font_size")), _colours(own, "text"), strict=True
    ):
        if text:
            looks = {"size": POINTS_PER_PIXEL * float(size.removesuffix("px")), "color": colour, "in_layout": False}
            axes.text(x, y, text, ha=anchor.split("_")[-1], va="center", **looks)


def _images(axes: Any, own: dict[str, Any]) -> None:
    limits = {"xlim": axes.get_xlim(), "ylim": axes.get_ylim()}
    for image, x, y, across, down in zip(*(own[name] for name in ("image", "x", "y", "dw", "dh")), strict=True):
        pixels = np.ascontiguousarray(image).view(np.uint8).reshape(*image.shape, 4)
        axes.imshow(pixels, extent=(x, x + across, y + down, y), aspect="auto", interpolation="nearest")
    axes.set(**limits)


_LAYERS: dict[str, Any] = {
    "Scatter": lambda axes, own: _dots(axes, own, POINTS_PER_PIXEL * np.array(own["size"], float)),
    "Circle": lambda axes, own: _dots(axes, own, 2 * _points_per_unit(axes) * np.array(own["radius"], float)),
    "Patches": lambda axes, own: _shapes(axes, own, own["xs"], own["ys"]),
    "Quad": lambda axes, own: _boxes(axes, own, own["left"], own["right"], own["bottom"], own["top"]),
    "Rect": _rects,
    "MultiLine": lambda axes, own: _lines(axes, own, own["xs"], own["ys"]),
    "Segment": lambda axes, own: _lines(
        axes, own, np.transpose([own["x0"], own["x1"]]), np.transpose([own["y0"], own["y1"]])
    ),
    "VSpan": lambda axes, own: _lines(axes, own, [[x, x] for x in own["x"]], [axes.get_ylim()] * len(own["x"])),
    "Text": _texts,
    "ImageRGBA": _images,
}
