"""The resolution tree, which is also a control."""

from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
from bokeh import events, models

from explorer.core.compare.overlap import Overlap
from explorer.core.compare.splits import SplitTree
from explorer.core.errors import Refusal
from explorer.core.theme import theme
from explorer.engine.stage import Stage
from explorer.engine.sweep import ladder
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui.dispatch import on
from explorer.ui.grid_plot import pane, plain_figure
from explorer.ui.parts import Text
from explorer.ui.tab import Tab
from explorer.ui.tree.fork import Fork

_MOST_CLUSTERS = 120
_MARGIN = 0.2  # left of the tree, for the levels' names
_SOURCES = {
    "bands": "top bottom colour",
    "edges": "x0 y0 x1 y1 width alpha",
    "nodes": "x y size colour tip",
    "forks": "x y",
    "names": "x y text",
}


class Splits(Tab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._drawn: tuple[Partition, str, list[Any], SplitTree] | None = None
        self._plot = plot = plain_figure("tree")
        plot.axis.visible = False
        plot.x_range.update(start=-_MARGIN, end=1.03)
        self._sources = sources = {
            name: models.ColumnDataSource({key: [] for key in keys.split()}, name=f"tree {name}")
            for name, keys in _SOURCES.items()
        }
        plot.quad(-_MARGIN, 1.03, "top", "bottom", source=sources["bands"], fill_color="colour", line_color=None)
        plot.segment(source=sources["edges"], line_width="width", line_alpha="alpha", line_color="grey")
        nodes = plot.scatter(source=sources["nodes"], size="size", fill_color="colour", line_color=None)
        self._forks = plot.scatter(source=sources["forks"], marker="diamond", size=11, line_width=1.3).glyph
        self._names = plot.text(source=sources["names"], anchor="center_left", text_font_size="11px").glyph
        plot.add_tools(models.HoverTool(renderers=[nodes], tooltips="@tip"))
        on(plot, events.Tap, lambda tap: self._tapped(tap.x, tap.y))
        self._hint, self._fork = Text("hint"), Fork(session)
        self.body.objects = [self._hint, pane(plot), self._fork.view]

    def update(self, shown: Partition) -> None:
        pipeline, live = shown.pipeline, shown.clusters.groups
        try:
            ((option, values),) = ladder(pipeline.settings).items()
        except Refusal as refusal:
            self.say(str(refusal))
            return
        methods = [replace(pipeline.settings.method, **{"clusters": None, option: value}) for value in values]
        tree = Stage(
            "Growing the tree",
            lambda first, *rest: SplitTree.of((first, *takewhile(lambda level: len(level) <= _MOST_CLUSTERS, rest))),
            tuple(map(pipeline.clusters_by, methods)),
        )

        def mostly_in(found: SplitTree) -> np.ndarray:
            return np.concatenate([Overlap.of(level, live).counts.argmax(axis=1) for level in found.levels])

        colouring = Stage(tree.label, mostly_in, (tree,), live)
        self.compute((tree, colouring), lambda found, homes: self._draw(shown, option, list(values), found, homes))

    def _draw(self, shown: Partition, option: str, values: list[Any], tree: SplitTree, homes: np.ndarray) -> None:
        if not self._drawn or self._drawn[3] is not tree:
            self._fork.hide()
        self._drawn, colours, cells = (shown, option, values, tree), theme(self.session.dark), len(shown.kept.rows)
        named = "resolution (clusters)" if option == "resolution" else "number of clusters"
        self._hint.text = (
            f"Each row is a {named}; green rows hardly change, which does not make them real. Click a row to go there, "
            "a dot to select its cells, and a ◇ to see what divides that fork."
        )
        bands = [(first - 0.45, last + 0.45, "#009e7326") for first, last in tree.stable]
        now = shown.pipeline.settings.options().get(option) or (option == "clusters" and shown.clusters.groups.count)
        if now and values[0] <= now <= values[len(tree.levels) - 1]:
            at = float(np.interp(np.log(now), np.log(values), range(len(values))))
            bands.append((at - 0.45, at + 0.45, "#56b4e966"))
        self._fill("bands", bands)
        places, sizes = tree.places, [level.sizes for level in tree.levels]
        edges = [
            (
                places[at][a],
                at,
                places[at + 1][b],
                at + 1,
                0.7 + 5 * np.sqrt(shared / cells),
                0.7 * shared / sizes[at + 1][b],
            )
            for at, a, b, shared in tree.edges.tolist()
        ]
        self._fill("edges", edges)
        paint = iter(np.take(shown.clusters.colours, homes).tolist())
        nodes = [
            (
                place,
                at,
                4 + 15 * np.sqrt(size / cells),
                next(paint),
                f"{option} {values[at]:g}, cluster {name}: {size:,} cells",
            )
            for at, level in enumerate(tree.levels)
            for place, name, size in zip(places[at], level.names, level.sizes, strict=True)
        ]
        self._fill("nodes", nodes)
        self._fill(
            "forks", [((places[at][a] + places[at + 1][[b, c]].mean()) / 2, at + 0.5) for at, a, b, c in tree.forks]
        )
        names = [
            f"{value:g}" + f" ({level.count})" * (option == "resolution")
            for value, level in zip(values, tree.levels, strict=False)
        ]
        self._fill("names", [(0.01 - _MARGIN, at, name) for at, name in enumerate(names)])
        self._forks.update(fill_color=colours.background, line_color=colours.text)
        self._names.text_color = colours.text
        self._plot.y_range.update(start=len(tree.levels) - 0.4, end=-0.6)

    def _fill(self, name: str, entries: list[Any]) -> None:
        self._sources[name].data = {
            key: [entry[i] for entry in entries] for i, key in enumerate(_SOURCES[name].split())
        }

    def _tapped(self, x: float, y: float) -> None:
        if not self._drawn or self._drawn[0] is not self.session.shown:
            return
        shown, option, values, tree = self._drawn
        at = int(np.clip(round(y), 0, len(tree.levels) - 1))
        forks = self._sources["forks"].data
        to_fork = np.hypot((np.array(forks["x"]) - x) / 0.025, (np.array(forks["y"]) - y) / 0.3)
        to_node = np.abs(tree.places[at] - x) / (0.012 + 0.022 * np.sqrt(tree.levels[at].sizes / len(shown.kept.rows)))
        if to_fork.min(initial=2) < 1:
            level, _, *children = tree.forks[to_fork.argmin()].tolist()
            left, right = sorted(children, key=lambda child: tree.places[level + 1][child])
            self._fork.show(shown, tree.levels[level + 1], left, right, f"{option} {values[level + 1]:g}")
        elif to_node.min() < 1:
            groups, node = tree.levels[at], int(to_node.argmin())
            self.session.select_cells(f"Cluster {groups.names[node]} at {option} {values[at]:g}", groups.codes == node)
        else:
            self.session.update(**{option: values[at]})
