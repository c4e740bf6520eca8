"""Genes against clusters: a dot plot, a heatmap or violins."""

from collections.abc import Callable

import numpy as np

from explorer.core.colours import Coloured
from explorer.core.markers.profiles import Profiles
from explorer.core.theme import Theme
from explorer.ui.grid_plot import MOST_GROUPS, Axis, GridPlot
from explorer.ui.parts import Legend, column, number, percent

HINTS = {
    "Dot plot": "Area: the share of cells that express the gene. Colour: the mean, relative to the highest cluster's.",
    "Heatmap": "Each cluster's mean log expression, less the gene's mean over the clusters.",
    "Violins": "Each row runs from zero up to the gene's highest log expression; wide means many cells.",
}


class GenePlots:
    def __init__(self, on_gene: Callable[[str], None]) -> None:
        self._genes: list[str] = []
        self._grid, self._legend = GridPlot("genes", lambda row, _: on_gene(self._genes[row])), Legend()
        self.view = column(self._grid.view, self._legend)

    def show(self, kind: str, genes: list[str], found: Profiles, clusters: Coloured, theme: Theme) -> None:
        self._genes, shown = genes, np.arange(min(clusters.groups.count, MOST_GROUPS))
        mean, detected = found.mean[:, shown], found.detected[:, shown]
        title = "Cluster" if len(shown) == clusters.groups.count else f"The {MOST_GROUPS} largest clusters"
        rows, columns = Axis("", genes), Axis.of(title, clusters, shown)

        def tip(row: int, column: int) -> str:
            return (
                f"{genes[row]} in {columns.names[column]}: mean {number(mean[row, column])}, "
                f"in {percent(detected[row, column])} of cells; highest anywhere {number(found.highest[row])}"
            )

        if kind == "Dot plot":
            scale, shade = theme.scales["expression"], found.relative[:, shown]
            self._grid.show(rows, columns, theme, tip, shade=shade, scale=scale, dots=detected)
            self._legend.show_scale("Relative mean", 0, 1, scale, areas=(0.1, 0.5, 1))
        elif kind == "Heatmap":
            centred = mean - mean.mean(axis=1, keepdims=True)
            scale, limit = theme.scales["diverging"][::-1], max(np.abs(centred).max(), 1e-12)
            self._grid.show(rows, columns, theme, tip, shade=0.5 + centred / (2 * limit), scale=scale)
            self._legend.show_scale("Centred mean", -limit, limit, scale)
        else:
            self._grid.show(rows, columns, theme, tip, violins=found.density[:, shown])
            self._legend.object = ""
