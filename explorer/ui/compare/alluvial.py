"""Ribbons of cells from A's groups to B's."""

import numpy as np
from bokeh import events, models

from explorer.core.colours import Coloured
from explorer.core.compare.overlap import Overlap
from explorer.core.theme import theme
from explorer.state.session import Session
from explorer.ui.compare.pair import PairPage
from explorer.ui.dispatch import on
from explorer.ui.grid_plot import MOST_GROUPS, pane, plain_figure

_GAPS, _BAR = 0.2, 0.04  # of the height, and of the width
_ALONG = np.linspace(0, 1, 24)


def _ease(x: np.ndarray | float) -> np.ndarray | float:
    return x * x * (3 - 2 * x)


class Alluvial(PairPage):
    how = "A is on the left, and B on the right. Click a ribbon to select its cells."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._plot = plot = plain_figure("flow")
        plot.axis.visible = False
        self._shapes = models.ColumnDataSource(
            {key: [] for key in ("xs", "ys", "colour", "alpha", "tip")}, name="flow ribbons"
        )
        self._names = models.ColumnDataSource({key: [] for key in ("x", "y", "text", "anchor")})
        shapes = plot.patches(source=self._shapes, fill_color="colour", fill_alpha="alpha", line_color=None)
        self._text = plot.text(source=self._names, anchor={"field": "anchor"}, text_font_size="11px").glyph
        plot.add_tools(models.HoverTool(renderers=[shapes], tooltips="@tip", point_policy="follow_mouse"))
        plot.y_range.update(start=1.01, end=-0.01)
        on(plot, events.Tap, lambda tap: self._tapped(tap.x, tap.y))
        self._ribbons: list[tuple[int, int, float, float, float]] = []  # groups, tops at both ends, thickness
        self.body.append(pane(plot))

    def draw(self, a: Coloured, b: Coloured, overlap: Overlap) -> None:
        rows, columns, counts = overlap.ordered(MOST_GROUPS)
        heights = (1 - _GAPS) * counts / max(counts.sum(), 1)
        left, right = _tops(heights), _tops(heights.T).T
        shapes, names, self._ribbons, colours = [], [], [], a.colours
        for r, c in sorted(np.argwhere(counts).tolist(), key=lambda place: -counts[tuple(place)]):
            top = left[r, c] + (right[r, c] - left[r, c]) * _ease(_ALONG)
            tip = f"{counts[r, c]:,} cells from {a.groups.names[rows[r]]} to {b.groups.names[columns[c]]}"
            shapes.append(
                (np.append(_ALONG, _ALONG[::-1]), np.append(top, top[::-1] + heights[r, c]), colours[rows[r]], 0.5, tip)
            )
            self._ribbons.append((rows[r], columns[c], left[r, c], right[r, c], heights[r, c]))
        for side, order, tops, sums, x, outer in (
            (a, rows, left[:, 0], heights.sum(axis=1), 0, -_BAR),
            (b, columns, right[0], heights.sum(axis=0), 1, 1 + _BAR),
        ):
            for group, colour, top, height in zip(
                order, np.take(side.colours, order).tolist(), tops, sums, strict=True
            ):
                name, ys = side.groups.names[group], np.array([top, top, top + height, top + height])
                shapes.append(
                    (np.array([x, outer, outer, x]), ys, colour, 1, f"{name}: {side.groups.sizes[group]:,} cells")
                )
                if height + _GAPS / len(order) > 0.02:
                    names.append(
                        (outer + (x - 0.5) * _BAR, top + height / 2, name[:16], "center_left" if x else "center_right")
                    )
        for source, entries in ((self._shapes, shapes), (self._names, names)):
            source.data = {key: [entry[i] for entry in entries] for i, key in enumerate(source.data)}
        margins = [0.1 + 0.03 * min(16, max(map(len, side.groups.names))) for side in (a, b)]
        self._plot.x_range.update(start=-margins[0], end=1 + margins[1])
        self._text.text_color = theme(self.session.dark).text

    def _tapped(self, x: float, y: float) -> None:
        """Thin ribbons lie on top, and are given a little room."""
        along = _ease(min(max(x, 0), 1))
        for in_a, in_b, left, right, height in self._ribbons[::-1]:
            if -0.002 <= y - left - (right - left) * along <= height + 0.002:
                self.select(in_a, None if x < 0 else in_b)
                return


def _tops(heights: np.ndarray) -> np.ndarray:
    """Of each row's ribbons, one under another, with gaps between the rows."""
    return (
        heights.cumsum().reshape(heights.shape)
        - heights
        + _GAPS * (np.arange(len(heights))[:, None] + 0.5) / len(heights)
    )
