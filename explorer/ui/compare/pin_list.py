"""The pins, with their scores, and labels from a table."""

from dataclasses import replace

import numpy as np

from explorer.core.compare.overlap import Overlap
from explorer.core.graph.graph import Graph
from explorer.core.validate.links import modularity
from explorer.core.validate.silhouette import Silhouette
from explorer.engine.pins import Pin
from explorer.engine.stage import Stage
from explorer.state import editing
from explorer.state.opening import Upload
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui import widgets
from explorer.ui.data.drop_zone import DropZone
from explorer.ui.parts import Button, Table, Text, number, row
from explorer.ui.tab import Tab

_TITLES = {
    "Pin": "",
    "Clusters": "",
    "Silhouette": "The mean width, in the present components.",
    "Modularity": "In the present graph.",
    "ARI": "Against the live clusters.",
}


class PinList(Tab):
    follows = (*Tab.follows, "pins")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._table = Table("Pins", choose=self._choose)
        self._name = widgets.text_input("Name", "Type another, and press Enter.", self._rename)
        self._joined = Text("hint")
        keep = Button("Pin these", "Keep the present clusters.", lambda: editing.pin(session))
        restore = Button("Restore", "Go back to this pin's settings.", self._restore, look="contained low")
        self._actions = row(self._name.view, restore, Button("Remove", "Forget this pin.", self._remove, look="low"))
        drop = DropZone(session, "Drop a CSV of labels to compare with", self._join)
        self.body.objects = [
            row(Text("hint", "Pins can be compared, restored, and vote in a consensus."), keep),
            self._table,
        ]
        self.body.extend([self._actions, drop, self._joined])

    @property
    def _chosen(self) -> Pin | None:
        return next((pin for pin in self.session.pins if pin.name == self._table.chosen), None)

    def _choose(self, name: str | None) -> None:
        self._table.chosen = name
        self._actions.visible = self._chosen is not None
        self._name.set(name or "")

    def _restore(self) -> None:
        if self._chosen and self._chosen.options is not None:
            self.session.restore(self._chosen.options)

    def _rename(self, name: str) -> None:
        session, name = self.session, name.strip()
        if (pin := self._chosen) and session.data and name not in ("", pin.name):
            if name in session.data.pins or name in session.data.categories:
                session.complain(f"There is a pin or an annotation called {name} already.")
                return
            self._table.chosen = name
            session.edit(lambda work: work.with_pin(pin.name, replace(pin, name=name)))

    def _remove(self) -> None:
        if pin := self._chosen:
            self.session.edit(lambda work: work.with_pin(pin.name, None))

    def _join(self, upload: Upload) -> None:
        """Its columns become annotations, which A and B can be."""
        if opened := self.session.opened:
            self.session.keeper.open(opened.choosing(upload, annotations=(*opened.choices.annotations, *upload.paths)))

    def update(self, shown: Partition) -> None:
        pins, pipeline, live = self.session.pins, shown.pipeline, shown.clusters.groups

        def scoring(pin: Pin) -> Stage[tuple[float, ...]]:
            groups = pin.of(shown.kept.rows).groups

            def score(graph: Graph, *fit: Silhouette) -> tuple[float, ...]:
                width = float(np.nanmean(fit[0].widths)) if fit else np.nan
                return width, modularity(graph, groups), Overlap.of(groups, live).adjusted_rand()

            fit = (pipeline.silhouette(groups),) * (groups.count > 1)
            return Stage("Scoring the pins", score, (pipeline.graph, *fit), (groups, live))

        def draw(*scores: tuple[float, ...]) -> None:
            rows = [
                {
                    "key": pin.name,
                    "cells": [
                        {"text": pin.name, "under": pin.coloured.title},
                        str(pin.coloured.groups.count),
                        *map(number, own),
                    ],
                }
                for pin, own in zip(pins, scores, strict=True)
            ]
            self._table.show([{"title": title, "tip": tip} for title, tip in _TITLES.items()], rows)
            self._choose(self._chosen.name if self._chosen else pins[-1].name if pins else None)

        joined = "\n".join(note for note in pipeline.data.notes if " was joined " in note)
        self._joined.text = self.session.seat.conceal(joined)
        self.compute(tuple(map(scoring, pins)), draw)
