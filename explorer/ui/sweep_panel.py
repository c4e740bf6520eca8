"""A grid of methods and settings, computed in the background, as curves and as a heatmap of agreement."""

from typing import Any

import numpy as np
from bokeh import events

from explorer.core.cluster.registry import METHODS
from explorer.core.colours import PALETTE
from explorer.core.errors import Refusal
from explorer.core.theme import theme
from explorer.engine.settings import OPTIONS
from explorer.engine.stage import Stage
from explorer.engine.sweep import COUNTS, agreement, parse_values
from explorer.state.scene import Scene, as_word
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.state.sweeping import Done, Sweeping
from explorer.ui import widgets
from explorer.ui.chart import Chart, Line
from explorer.ui.dispatch import on
from explorer.ui.grid_plot import MOST_GROUPS, Axis, GridPlot
from explorer.ui.parts import Button, Legend, Text, column, number, row
from explorer.ui.tab import Tab

_SCORES = {
    "Clusters": ("clusters", "A plateau is a number of clusters that many settings agree on."),
    "Silhouette": ("silhouette", "The mean width. It favours few, round clusters."),
    "Modularity": ("modularity", "How much more the clusters are linked within than chance predicts."),
    "WSS": ("wss", "The within-cluster sum of squares always falls; look for where it stops falling fast."),
    "Gap": ("gap", "How much tighter the clusters are than in uniform noise; for methods with centres."),
    "Agreement": ("", "The adjusted Rand index between all settings. A solid block is a stable range."),
}
_SWEPT = {"weights", "normalization", "variation", "scale", "seed", "neighbors", "pcs", "genes", "theta", "mads"} | {
    name for method in METHODS.values() for name in method.settings() if name != "voters"
}


def sweep_of(scene: Scene) -> dict[str, str]:
    """The options that a scene sweeps, with their values as typed: the methods, and one or two more."""
    grid = {name: values for name, _, values in (word.partition("=") for word in scene.word("sweep").split())}
    for name, values in grid.items():
        parse_values(name, values)
    axes = [name for name in grid if name != "method"]
    if len(axes) not in (1, 2) or not set(axes) <= _SWEPT or OPTIONS[axes[0]].kind not in (int, float):
        raise Refusal('A sweep varies a number, and at most one more setting: sweep="method=leiden,ward clusters=2:6".')
    return grid


class SweepPanel(Tab):
    words = tuple(_SCORES)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._sweeping = Sweeping(session, self.refresh)
        self._grid_run: dict[str, Any] = {}
        self._along, self._dots = "", list[tuple[float, float, Done]]()
        self._methods = widgets.several("Methods", "Each gets its own curve.", lambda _: None)
        self._methods.set(
            [session.settings.method.name], options={method.label: name for name, method in METHODS.items()}
        )
        labels = {OPTIONS[name].label: name for name in OPTIONS if name in _SWEPT}
        numeric = {label: name for label, name in labels.items() if OPTIONS[name].kind in (int, float)}
        self._axes = [
            self._axis("Vary", "The setting along the curves.", numeric, "Values"),
            self._axis(
                "And", "A second setting: each value gets its own curve.", {"Nothing else": ""} | labels, "Its values"
            ),
        ]
        self._axes[0][0].set("resolution" if session.settings.method.stops else "clusters")
        self._suggest(*self._axes[0])
        self._score = widgets.switch("Score", list(_SCORES), lambda _: self.refresh(), room=6)
        self._hint, self._legend = Text("hint"), Legend()
        self._charts = {log: Chart(f"sweep {log}".strip(), log=log) for log in ("", "x")}
        for chart in self._charts.values():
            on(chart.plot, events.Tap, lambda tap: self._tapped(tap.x, tap.y))
        self._grid = GridPlot("agreement", lambda place, _: session.restore(self._sweeping.done[place].point.options))
        views = {log: chart.view for log, chart in self._charts.items()} | {"grid": self._grid.view}
        self._pictures = {key: column(view, visible=False) for key, view in views.items()}
        start = Button("Run", "Compute every combination in the background.", self._start, look="contained low")
        self.view[:0] = [
            row(self._methods.view, start),
            *(row(menu.view, values.view) for menu, values in self._axes),
            row(self._score.view, height=40),
        ]
        self.body.objects = [self._hint, *self._pictures.values(), self._legend]

    def arrange(self, scene: Scene) -> None:
        self._score.set([*scene.shows(_SCORES), "Clusters"][0])
        if scene.word("sweep"):
            grid = sweep_of(scene)
            self._methods.set(parse_values("method", grid.pop("method", self.session.settings.method.name)))
            for (menu, box), (name, values) in zip(self._axes, [*grid.items(), ("", "")], strict=False):
                menu.set(name)
                box.set(values, value_input=values)
            self._start()

    @property
    def arrangement(self) -> dict[str, str]:
        swept = " ".join(f"{name}={','.join(map(as_word, values))}" for name, values in self._grid_run.items())
        return {"show": self._score.value, "sweep": swept * bool(self._sweeping.total)}

    def _axis(
        self, label: str, tip: str, options: dict[str, str], values_label: str
    ) -> tuple[widgets.Field, widgets.Field]:
        values = widgets.text_input(
            values_label, "Divided by commas; 2:10 stands for all whole numbers between.", lambda _: None, "value_input"
        )
        menu: widgets.Field = widgets.select(label, tip, options, lambda _: self._suggest(menu, values), width=165)
        return menu, values

    def _suggest(self, menu: widgets.Field, values: widgets.Field) -> None:
        name, usual = menu.value, list[Any]()
        if name in ("resolution", "clusters"):
            usual = list(
                (self.session.settings.method.stops or METHODS["leiden"]().stops)[::2]
                if name == "resolution"
                else COUNTS
            )
        elif name:
            declared = OPTIONS[name]
            usual = list(declared.choices or ()) or (stops := declared.stops())[:: max(1, len(stops) // 4)]
        values.set(text := ", ".join(v if isinstance(v, str) else f"{v:g}" for v in usual), value_input=text)

    def _start(self) -> None:
        try:
            grid = {"method": self._methods.value or [self.session.settings.method.name]}
            grid |= {
                menu.value: parse_values(menu.value, box.widget.value_input) for menu, box in self._axes if menu.value
            }
            self._along = self._axes[0][0].value
            self._sweeping.start(grid)
            self._grid_run = grid
        except Refusal as refusal:
            self.say(str(refusal))

    def update(self, shown: Partition) -> None:
        done, (score, how) = self._sweeping.done, _SCORES[self._score.value]
        if not done:
            self.say(
                "Computing…"
                if self._sweeping.total
                else "Choose methods and values, and press Run. The other settings stay as they are."
            )
            return
        progress = f"{len(done)} of {self._sweeping.total} are done. " * (len(done) < self._sweeping.total)
        self._hint.text = f"{progress}{how} Click {'a point' if score else 'a row'} to load it."
        wanted = "x" * (self._along == "resolution") if score else "grid"
        for key, picture in self._pictures.items():
            picture.visible = key == wanted
        if score:
            self.slot.drop()
            self.read()
            self.reveal()
            self._draw_curves(self._charts[wanted], done, score, shown)
        else:
            some = done[:MOST_GROUPS]
            alike = Stage(
                "Comparing",
                lambda: agreement([(d.rows, d.groups) for d in some]),
                (),
                [d.point.pipeline.clusters.key for d in some],
            )
            self.compute((alike,), lambda found: self._draw_agreement(some, found))

    def _series(self, done: Done) -> str:
        others = (OPTIONS[name].said(value) for name, value in done.point.varied.items() if name != self._along)
        return ", ".join(others)

    def _draw_curves(self, chart: Chart, done: list[Done], score: str, shown: Partition) -> None:
        """A method without the varied setting is a level line."""
        xs = [x for d in done if (x := d.point.varied.get(self._along)) is not None] or [1]
        colours = {name: PALETTE[i % len(PALETTE)] for i, name in enumerate(dict.fromkeys(map(self._series, done)))}
        self._dots = [
            (d.point.varied.get(self._along, min(xs)), d.scores[score], d)
            for d in done
            if not np.isnan(d.scores[score])
        ]
        lines = []
        for name, colour in colours.items():
            if own := sorted((dot for dot in self._dots if self._series(dot[2]) == name), key=lambda dot: dot[0]):
                level = self._along not in own[0][2].point.varied
                lines.append(
                    Line(
                        [min(xs), max(xs)] if level else [dot[0] for dot in own],
                        [dot[1] for dot in own] * (1 + level),
                        colour,
                        level,
                    )
                )
        if self._dots and len(done) == self._sweeping.total:
            lowest, highest = (extreme(self._dots, key=lambda dot: dot[1]) for extreme in (min, max))
            best = highest[2].point.pipeline.settings.method.label
            self.read(swept=self._score.value, sweep_lowest=lowest[1], sweep_highest=highest[1], sweep_best=best)
        key, ink = shown.pipeline.clusters.key, theme(self.session.dark).text
        paint = [ink if d.point.pipeline.clusters.key == key else colours[self._series(d)] for *_, d in self._dots]
        chart.show(
            (OPTIONS[self._along].label, self._score.value),
            [dot[0] for dot in self._dots],
            [dot[1] for dot in self._dots],
            paint,
            lines,
        )
        self._legend.show_colours({colour: name for name, colour in colours.items()} | {ink: "on the map"})

    def _draw_agreement(self, done: list[Done], found: np.ndarray) -> None:
        several = len(set(map(self._series, done))) > 1
        names = [f"{self._series(d) * several} {d.point.varied.get(self._along, '')}".strip() for d in done]
        colours, axis = theme(self.session.dark), Axis("", names)
        self._grid.show(
            axis, axis, colours, lambda a, b: f"{names[a]} and {names[b]}: {number(found[a, b])}",
            shade=found, scale=colours.scales["count"], counts=found if len(done) <= 13 else None,
        )  # fmt: skip
        self._legend.show_scale("Adjusted Rand index", 0, 1, colours.scales["count"])

    def _tapped(self, x: float, y: float) -> None:
        if self._dots:
            places = np.array([(x, y), *(dot[:2] for dot in self._dots)], float)
            if self._along == "resolution":
                places[:, 0] = np.log(places[:, 0])
            apart = np.linalg.norm((places[1:] - places[0]) / (np.ptp(places, axis=0) + 1e-12), axis=1)
            self.session.restore(self._dots[apart.argmin()][2].point.options)
