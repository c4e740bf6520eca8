"""A plot of named rows and columns, whose cells hold tiles, dots or shapes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import panel as pn
from bokeh import events, models
from bokeh.plotting import figure

from explorer.core.colours import PALETTE, Coloured
from explorer.core.theme import Theme, levels
from explorer.ui.dispatch import on

MOST_GROUPS = len(PALETTE)
_LONGEST_NAME = 22


@dataclass(frozen=True)
class Axis:
    title: str
    names: Sequence[str]
    colours: Sequence[str] = ()

    @classmethod
    def of(cls, title: str, coloured: Coloured, groups: Sequence[int] | np.ndarray) -> "Axis":
        colours = coloured.colours
        return cls(title, [coloured.label(g) for g in groups], [colours[g] for g in groups])


def plain_figure(name: str, **more: object) -> figure:
    plot = figure(
        name=name, tools=[], toolbar_location=None, sizing_mode="stretch_both", outline_line_width=0, min_border=4,
        background_fill_alpha=0, border_fill_alpha=0, x_range=(0, 1), y_range=(1, 0), context_menu=None, **more,
    )  # fmt: skip
    plot.grid.visible = False
    for axis in plot.axis:
        axis.update(axis_line_alpha=0, major_tick_line_alpha=0, minor_tick_line_alpha=0, major_tick_out=0)
        axis.update(minor_tick_out=0, axis_label_text_font_style="normal", axis_label_text_font_size="12px")
    return plot


def name_ticks(axis: models.Axis) -> None:
    """Ticks at 0, 1, ... are named by the formatter's tags. Label overrides would be read as TeX."""
    axis.ticker = models.FixedTicker()
    axis.formatter = models.CustomJSTickFormatter(code="return names.tags[tick] ?? ''", args={"names": axis.ticker})


def set_names(axis: models.Axis, title: str, names: Sequence[str]) -> None:
    short = [name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…" for name in names]
    axis.ticker.update(tags=short, ticks=list(range(len(names))))
    axis.update(
        axis_label=title or None,
        major_label_text_font_size="12px" if len(names) <= 20 else "10px" if len(names) <= 40 else "8px",
    )  # fmt: skip


def pane(plot: figure) -> pn.pane.Bokeh:
    return pn.pane.Bokeh(plot, sizing_mode="stretch_both", margin=0, styles={"min-height": "0"})


class GridPlot:
    def __init__(self, name: str, on_tap: Callable[[int, int], None]) -> None:
        """`on_tap` gets a row and a column."""
        self._plot = plot = plain_figure(name, x_axis_location="above")
        self._shape = 0, 0
        for axis in plot.axis:
            name_ticks(axis)
        self._tiles = models.ColumnDataSource(_empty("x y colour tip text ink"), name=f"{name} tiles")
        self._dots = models.ColumnDataSource(_empty("x y radius colour"), name=f"{name} dots")
        self._shapes = models.ColumnDataSource(_empty("xs ys colour"), name=f"{name} shapes")
        self._strips = models.ColumnDataSource(_empty("x y width height colour"))
        tiles = plot.rect("x", "y", 0.96, 0.96, source=self._tiles, fill_color="colour", line_color=None)
        self._numbers = plot.text(source=self._tiles, text_color="ink", anchor="center").glyph
        plot.circle("x", "y", "radius", source=self._dots, color="colour", radius_dimension="min")
        plot.patches(source=self._shapes, color="colour", line_width=0.5)
        plot.rect("x", "y", "width", "height", source=self._strips, fill_color="colour", line_color=None)
        plot.add_tools(models.HoverTool(renderers=[tiles], tooltips="@tip"))
        on(plot, events.Tap, lambda tap: self._tapped(round(tap.y), round(tap.x), on_tap))
        self.view = pane(plot)

    def _tapped(self, row: int, column: int, action: Callable[[int, int], None]) -> None:
        if 0 <= row < self._shape[0] and 0 <= column < self._shape[1]:
            action(row, column)

    def show(
        self, rows: Axis, columns: Axis, theme: Theme, tip: Callable[[int, int], str], *,
        shade: np.ndarray | None = None, scale: Sequence[str] = (), counts: np.ndarray | None = None,
        dots: np.ndarray | None = None, violins: np.ndarray | None = None,
    ) -> None:  # fmt: skip
        """`shade`, from 0 to 1, colours the tiles, or the `dots` if their areas are given. `counts` are written in."""
        self._shape = len(rows.names), len(columns.names)
        y, x = np.indices(self._shape).reshape(2, -1)
        colours = np.full(len(x), "#00000000") if shade is None else np.array(scale)[levels(shade.ravel(), 0, 1)]
        tiles = {
            "x": x,
            "y": y,
            "tip": list(map(tip, y.tolist(), x.tolist())),
            "text": [""] * len(x),
            "ink": [theme.text] * len(x),
        }
        tiles["colour"] = colours.tolist() if dots is None else ["#00000000"] * len(x)
        if counts is not None and shade is not None and max(self._shape) <= 20:
            tiles["text"] = [_short(count) for count in counts.ravel().tolist()]
            tiles["ink"] = np.where(shade.ravel() > 0.55, theme.background, theme.text).tolist()
        self._tiles.data = tiles
        self._numbers.text_font_size = "11px" if max(self._shape) <= 13 else "8px"
        self._dots.data = (
            _empty("x y radius colour") if dots is None
            else {"x": x, "y": y, "radius": 0.46 * np.sqrt(dots.ravel()), "colour": colours.tolist()}
        )  # fmt: skip
        self._shapes.data = _empty("xs ys colour") if violins is None else _violins(x, y, violins, columns.colours)
        self._frame(rows, columns)

    def _frame(self, rows: Axis, columns: Axis) -> None:
        """The axes, with a strip of each cluster's colour beside its name."""
        height, width = self._shape
        across, down = 0.02 * width * bool(rows.colours), 0.02 * height * bool(columns.colours)
        strips: list[tuple] = [(-0.5 - 0.7 * across, i, across, 0.96, colour) for i, colour in enumerate(rows.colours)]
        strips += [(i, -0.5 - 0.7 * down, 0.96, down, colour) for i, colour in enumerate(columns.colours)]
        self._strips.data = {name: [strip[i] for strip in strips] for i, name in enumerate(self._strips.data)}
        self._plot.x_range.update(start=-0.5 - 1.2 * across, end=width - 0.5)
        self._plot.y_range.update(start=height - 0.5, end=-0.5 - 1.2 * down)
        self._plot.max_height = 110 + 50 * height
        set_names(self._plot.yaxis[0], rows.title, rows.names)
        set_names(self._plot.xaxis[0], columns.title, columns.names)
        self._plot.xaxis.major_label_orientation = (
            "vertical" if max(map(len, columns.names)) * width > 70 else "horizontal"
        )


def _violins(x: np.ndarray, y: np.ndarray, density: np.ndarray, colours: Sequence[str]) -> dict[str, list]:
    heights = np.linspace(0.44, -0.44, density.shape[-1])
    shapes: dict[str, list] = _empty("xs ys colour")
    for column, row in zip(x, y, strict=True):
        used = np.flatnonzero(density[row, column] > 0.005)
        half, level = 0.44 * density[row, column, used[0] : used[-1] + 1], heights[used[0] : used[-1] + 1]
        shapes["xs"].append((column + np.append(half, -half[::-1])).round(3).tolist())
        shapes["ys"].append((row + np.append(level, level[::-1])).round(3).tolist())
        shapes["colour"].append(colours[column])
    return shapes


def _short(count: float) -> str:
    if isinstance(count, float):  # a score
        return (
            ""
            if not abs(count) >= 0.005
            else f"{count:.2f}".replace("0.", ".")
            if abs(count) < 0.995
            else f"{count:.2g}"
        )
    return "" if count == 0 else str(count) if count < 1000 else f"{count / 1000:.{int(count < 9950)}f}k"


def _empty(columns: str) -> dict[str, list]:
    return {name: [] for name in columns.split()}
