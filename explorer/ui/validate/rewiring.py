"""How far the clusters move as the graph is rewired, beside rivals and yardsticks."""

from dataclasses import dataclass, field

import numpy as np

from explorer.core.colours import PALETTE
from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping
from explorer.core.validate.curve_tests import SIGNIFICANT, Difference, areas, ranks
from explorer.core.validate.robustness import LEVELS, MEASURES, REPLICATES
from explorer.engine.presets import PRESETS
from explorer.engine.robustness import (
    GRAPH_METHODS,
    Curve,
    Rival,
    all_replicates,
    curves,
    one_replicate,
    parse_rivals,
    testing,
)
from explorer.state.scene import Scene
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui import widgets
from explorer.ui.chart import Chart, Line
from explorer.ui.parts import Button, Table, Text, column, row
from explorer.ui.tab import Tab

_USUAL = {"Random graph": "random", "Noise twin": "twin"}
_USUAL |= {method.label: name for name, method in GRAPH_METHODS.items()}
_USUAL |= {f"{label} recipe": name for name, (label, _) in PRESETS.items()}
_TESTS = (
    "Rank 1 moves least; equal ranks are a tie. Against the first row: GP above 3 says that the curves' ratio changes "
    "with the level, and Intervals counts the stretches, of 9, where they differ. Even one cloud beats a random graph "
    "(clustered at resolution 1 or more), so stable does not mean real. One cluster has no rank."
)
_TITLES = ("Curve", "Clusters", "Area", "Rank", "GP", "Intervals")


@dataclass(eq=False)
class _Trial:
    of_data: str
    title: str
    curves: list[Curve]
    before: tuple[Grouping, ...] = ()
    replicates: list[np.ndarray] = field(default_factory=list)


class Rewiring(Tab):
    follows = (*Tab.follows, "pins")
    words = ("Run",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._trial: _Trial | None = None
        self._running, self._elsewhere = session.slot(), session.slot()
        tip = "Yardsticks, methods and recipes. To compare any other settings, pin them first."
        self._against = widgets.several("Against", tip, lambda _: None)
        self._against.set(["Random graph"], options=list(_USUAL))
        self._measure = widgets.switch("Distance", [label for label, _ in MEASURES.values()], lambda _: self.refresh())
        self._plain = widgets.checkbox("Unweighted", "Give all edges one weight, at the next Run.", lambda _: None)
        start = Button("Run", "Rewire and cluster 120 times for each curve.", self._start, look="contained low")
        self._hint, self._chart, self._table = Text("hint"), Chart("rewiring"), Table("Curves", choose=lambda _: None)
        self._ranking = column(self._table)
        self.view[:0] = [row(self._against.view, start), row(self._measure.view, self._plain.view, height=40)]
        self.body.objects = [self._hint, self._chart.view, self._ranking, Text("hint", _TESTS)]

    def arrange(self, scene: Scene) -> None:
        self._trial = None
        self._against.set(["Random graph"])
        if scene.shows(self.words):
            self._start()

    @property
    def arrangement(self) -> dict[str, str]:
        return (
            {"show": "Run"} if self._trial and [own.name for own in self._trial.curves[1:]] == ["Random graph"] else {}
        )

    def _rivals(self) -> dict[str, Rival]:
        rivals = {label: parse_rivals(name)[name] for label, name in _USUAL.items()}
        unset = dict.fromkeys(self.session.options)
        return rivals | {pin.name: unset | pin.options for pin in self.session.pins if pin.options is not None}

    def _start(self) -> None:
        if not ((shown := self.session.shown) and (data := self.session.data)):
            return
        rivals = {name: rival for name, rival in self._rivals().items() if name in self._against.value}
        try:
            some = curves(data, shown.options, rivals, not self._plain.value)
        except Refusal as refusal:
            self.say(str(refusal))
            return
        self._trial = _Trial(data.in_view, shown.clusters.title + ", unweighted" * self._plain.value, some)
        if self.session.engine.scheduler:
            self._elsewhere.want((all_replicates(some),), lambda _: None, self.say)
        self._next(self._trial)
        self.refresh()

    def _next(self, trial: _Trial) -> None:
        def take(found: np.ndarray, *before: Grouping) -> None:
            trial.before = before
            trial.replicates.append(found)
            self.session.dispatch(lambda: self._next(trial))
            self.refresh()

        if trial is self._trial and len(trial.replicates) < REPLICATES:
            stages = one_replicate(trial.curves, len(trial.replicates)), *(curve.before for curve in trial.curves)
            self._running.want(stages, take, self.say)

    def update(self, shown: Partition) -> None:
        rivals = list(self._rivals())
        self._against.set([name for name in self._against.value if name in rivals], options=rivals)
        trial = self._trial
        if trial is None or trial.of_data != shown.pipeline.data.in_view:
            self.say("Run swaps more and more of the graph's edges at random, and shows how far the clusters move.")
            return
        if not trial.replicates:
            self.say("Computing…")
            return
        place, (label, meaning) = next(own for own in enumerate(MEASURES.values()) if own[1][0] == self._measure.value)
        found, done = np.stack(trial.replicates, axis=2)[:, place], len(trial.replicates)
        progress = f"{done} of {REPLICATES} replicates are done. " * (done < REPLICATES)
        self._hint.text = f"{progress}Of {trial.title}. {meaning} Lower is more stable."
        colours, x = PALETTE[: len(found)], np.broadcast_to(100 * LEVELS, found.shape).ravel()
        lines = [Line(100 * LEVELS, own.mean(axis=0), colour) for own, colour in zip(found, colours, strict=True)]
        titles = "Swap trials (% of the edges)", f"Distance ({label})"
        self._chart.show(titles, x, found.ravel(), np.repeat(colours, found[0].size), lines)
        self.slot.drop()
        self.reveal()
        self._list(trial, list(found), None)
        if done == REPLICATES:
            self.slot.want((testing(list(found)),), lambda tested: self._list(trial, list(found), tested), self.say)

    def _list(self, trial: _Trial, found: list[np.ndarray], tests: dict[tuple[int, int], Difference] | None) -> None:
        rows, places = [], ranks(found, tests, [own.count for own in trial.before]) if tests else []
        for place, (curve, groups, own) in enumerate(zip(trial.curves, trial.before, found, strict=True)):
            test = tests.get((0, place)) if tests else None
            cells = [
                {"text": curve.name if place else curve.asked.label, "swatch": PALETTE[place]},
                str(groups.count),
                f"{areas(own).mean():.4f}",
                f"{places[place]}{' (tie)' * (places.count(places[place]) > 1)}" if places and places[place] else "",
                f"{test.gp_log_bayes_factor:z.1f}" if test else "",
                str(sum(p < SIGNIFICANT for p in test.interval_p_adjusted)) if test else "",
            ]
            rows.append({"key": str(place), "cells": cells})
        self._table.show([{"title": title} for title in _TITLES], rows)
        figures = zip(("area", "rival_area"), (float(areas(own).mean()) for own in found), strict=False)
        self.read(**dict(figures) if tests else {})
        self._ranking.styles = self._ranking.styles | {"flex": f"0 0 {28 + 25 * len(rows)}px"}
