"""How well each cluster comes back from other draws of the cells, and from shallower sequencing."""

from collections.abc import Sequence

import numpy as np

from explorer.core.theme import theme
from explorer.core.validate.stability import DEPTHS, DRAWS, Stability
from explorer.engine.stability import bootstrap, thinning
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui.grid_plot import MOST_GROUPS, Axis, GridPlot
from explorer.ui.parts import Button, Table, Text, number, percent, row
from explorer.ui.tab import Tab

_JACCARD = "A Jaccard index above 0.75 means that a cluster comes back, and below 0.5 that it dissolves."
_MOST_ROWS = 300


class _Scores(Tab):
    def __init__(self, session: Session, name: str, how: str) -> None:
        super().__init__(session)
        self._table = Table(name, choose=lambda cluster: session.toggle_cluster(int(cluster)))
        self.body.objects = [Text("hint", f"{how} {_JACCARD} Stable does not mean real."), self._table]

    def list_scores(self, shown: Partition, titles: Sequence[str], found: Sequence[Stability]) -> None:
        groups, rows = shown.clusters.groups, []
        for cluster, scores in enumerate(np.column_stack([own.clusters for own in found])[:_MOST_ROWS].tolist()):
            name = {"text": shown.clusters.label(cluster), "swatch": shown.clusters.colours[cluster]}
            bars = [{"text": number(score), "bar": float(np.nan_to_num(score))} for score in scores]
            rows.append({"key": str(cluster), "cells": [name, f"{groups.sizes[cluster]:,}", *bars]})
        self._table.show([{"title": title} for title in ("Cluster", "Cells", *titles)], rows)


class Bootstrap(_Scores):
    def __init__(self, session: Session) -> None:
        super().__init__(
            session, "Bootstrap", f"The cells are drawn {DRAWS} times with replacement, and clustered anew."
        )
        self._grid = GridPlot("bootstrap", lambda cluster, _: session.toggle_cluster(cluster))
        paint = Button(
            "Colour the map", "Show how far each cell keeps its company.",
            lambda: session.param.update(colour_by=("stability", "")),
        )  # fmt: skip
        how = Text("hint", "Near 1 on the diagonal, a cluster holds together; near 1 off it, the two stay apart.")
        self.body.extend([row(how, paint), self._grid.view])

    def update(self, shown: Partition) -> None:
        def draw(found: Stability) -> None:
            self.list_scores(shown, ["Jaccard"], [found])
            self.read(least_stable=float(np.nanmin(found.clusters)))
            ratios, colours = found.ratios[:MOST_GROUPS, :MOST_GROUPS], theme(self.session.dark)
            axis = Axis.of("", shown.clusters, np.arange(len(ratios)))
            self._grid.show(
                axis, axis, colours, lambda a, b: f"{axis.names[a]} and {axis.names[b]}: {number(ratios[a, b])}",
                shade=np.clip(ratios, 0, 1), scale=colours.scales["count"], counts=ratios,
            )  # fmt: skip

        if shown.clusters.groups.count < 2:
            self.say("Stability needs at least two clusters: one always comes back.")
        else:
            self.compute((bootstrap(shown.pipeline),), draw)


class Thinning(_Scores):
    def __init__(self, session: Session) -> None:
        how = "What shallower sequencing would lose: a share of the counts is kept, and the analysis is done again."
        super().__init__(session, "Thinning", how)

    def update(self, shown: Partition) -> None:
        titles, stages = [f"At {percent(s)}" for s in DEPTHS], tuple(thinning(shown.pipeline, s) for s in DEPTHS)
        self.compute(stages, lambda *found: self.list_scores(shown, titles, found))
