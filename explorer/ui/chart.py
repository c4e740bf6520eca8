"""A plain plot of dots and lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from bokeh import models

from explorer.ui.grid_plot import name_ticks, pane, plain_figure, set_names

MOST_DOTS = 6000
_ROUND = [float(f"{digit}e{power}") for power in range(-3, 9) for digit in (1, 3)]


@dataclass(frozen=True)
class Line:
    x: Any
    y: Any
    colour: str
    dashed: bool = False


def some(count: int) -> np.ndarray:
    """As many of some things as are worth drawing, in a fixed random order."""
    return np.random.default_rng(0).choice(count, min(count, MOST_DOTS), replace=False)


class Chart:
    def __init__(self, name: str, log: str = "", rows: bool = False, bare: bool = False) -> None:
        """`log` names the logarithmic axes. With `rows`, the places 0, 1, ... down the side have names."""
        self._log = log
        self.plot = plot = plain_figure(name, **{f"{axis}_axis_type": "log" for axis in log})
        self._dots = models.ColumnDataSource({"x": [], "y": [], "colour": []}, name=f"{name} dots")
        self._lines = models.ColumnDataSource({"xs": [], "ys": [], "colour": [], "dash": []}, name=f"{name} lines")
        self._marks = plot.scatter(source=self._dots, x="x", y="y", fill_color="colour", line_color=None).glyph
        plot.multi_line(source=self._lines, line_color="colour", line_dash="dash", line_width=1.5)
        for axis in log:
            formatter = models.CustomJSTickFormatter(code="return tick.toLocaleString('en')")
            getattr(plot, f"{axis}axis").update(ticker=models.FixedTicker(ticks=_ROUND), formatter=formatter)
        if rows:
            name_ticks(plot.yaxis[0])
        for grid in plot.xgrid if rows else plot.grid:
            grid.update(visible=not bare, grid_line_color="grey", grid_line_alpha=0.15)
        plot.axis.visible = not bare
        self.view = pane(plot)

    def show(
        self, titles: tuple[str, str], x: Any = (), y: Any = (), colours: Any = "grey", lines: Sequence[Line] = (),
        rows: Sequence[str] = (),
    ) -> None:  # fmt: skip
        x, y = np.asarray(x, np.float32), np.asarray(y, np.float32)
        self._dots.data = {"x": x, "y": y, "colour": np.broadcast_to(colours, x.shape).tolist()}
        self._marks.update(size=float(np.interp(len(x), [100, 3000], [7, 3])), fill_alpha=0.9 if len(x) < 500 else 0.6)
        self._lines.data = {
            "xs": [np.asarray(line.x, np.float32) for line in lines],
            "ys": [np.asarray(line.y, np.float32) for line in lines],
            "colour": [line.colour for line in lines],
            "dash": ["dashed" if line.dashed else "solid" for line in lines],
        }
        self.plot.xaxis.axis_label, self.plot.yaxis.axis_label = (title or None for title in titles)
        self.plot.x_range.update(**_span([x, *self._lines.data["xs"]], "x" in self._log))
        self.plot.y_range.update(
            **(
                {"start": len(rows) - 0.5, "end": -0.5}
                if rows
                else _span([y, *self._lines.data["ys"]], "y" in self._log)
            )
        )
        if rows:
            set_names(self.plot.yaxis[0], "", rows)


def _span(parts: list[np.ndarray], log: bool) -> dict[str, float]:
    values = np.concatenate(parts).astype(float)
    values = np.log(values[values > 0]) if log else values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    ends = np.array([low, high]) + np.array([-1, 1]) * (0.04 * (high - low) or 0.5)
    return dict(zip(("start", "end"), (np.exp(ends) if log else ends).tolist(), strict=True))
